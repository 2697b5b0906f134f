"""A planner's training data, checked and loaded."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from stepline.research.cvspp.episodes import Episode
from stepline.research.cvspp.features import load_features
from stepline.research.cvspp.storage import episodes_digest
from stepline.research.datasets.annotated import States
from stepline.research.datasets.loading import DataSet
from stepline.research.planners.settings import OsefSettings, PlannerSettings
from stepline.research.training.planning.episode_sets import open_episodes
from stepline.research.training.planning.front_end import open_front_end
from stepline.research.training.runs import PlanningRecord, Run, RunRecord
from stepline.research.training.settings import PlanningConfig
from stepline.research.training.trials import warn_of_doubts

if TYPE_CHECKING:
    import torch

    from stepline.research.training.loop import Stage


class PlanningRecipe:
    """A `Recipe` that trains a planning model on episodes. No test video is loaded."""

    unit = "episode"

    def __init__(self, config: PlanningConfig, data_set: DataSet, folder: Path) -> None:
        self._config, self._front_end = config, open_front_end(config, folder)
        built = open_episodes(config, data_set, ["train", "val"])
        self._train, self._val = built.episodes["train"], built.episodes["val"]
        self.counts = (len(self._train), len(self._val))
        actions = sorted({label for episode in self._train for label in episode.plan})
        is_described = isinstance(config.model, PlannerSettings)
        self._states = _states_by_label(actions, self._train, data_set) if is_described else {}
        names = [] if isinstance(config.model, OsefSettings) else actions
        sentences = [text for states in self._states.values() for side in states for text in side]
        self._features = load_features(
            data_set, [*self._train, *self._val], config.episodes.cells, [*names, *sentences]
        )

        training_videos = {episode.footage for episode in self._train}
        front_end, diagnostic = None, built.summary.diagnostic
        if run := self._front_end:
            run.record.features.require_same(self._features.space, data_set.path)
            warn_of_doubts(run, {episode.footage: episode.footage for episode in self._val}, "val")
            assert isinstance(run.config.model, OsefSettings)
            front_end, diagnostic = run.config.model, diagnostic or run.planning.diagnostic
            training_videos.update(run.record.training_videos)
        self.record = RunRecord(
            finished=False,
            features=self._features.space,
            data_digest=episodes_digest([*self._train, *self._val]),
            training_videos=sorted(training_videos),
            planning=PlanningRecord(
                actions=actions,
                tasks=sorted({episode.task or "" for episode in self._train}),
                sentences=max(
                    (len(side) for states in self._states.values() for side in states), default=0
                ),
                front_end=front_end,
                diagnostic=diagnostic,
            ),
        )

    def begin(
        self, folder: Path, device: "torch.device"
    ) -> "tuple[torch.nn.Module, Iterator[Stage]]":
        from stepline.research.training.planning.stages import TrainingData, prepare, system_stages

        run = Run(folder, self._config, self.record)
        system = run.new_planner().to(device)
        data = TrainingData(self._train, self._val, self._features, self._states, run.planning)
        prepare(system, data, self._front_end.load_planner("cpu") if self._front_end else None)
        return system, system_stages(system, data, self._config)


def _states_by_label(
    labels: list[str], training: list[Episode], data_set: DataSet
) -> dict[str, States]:
    """The source's descriptions, or else a bare prompt made from the label."""
    footage = {episode.footage for episode in training}
    videos = (video for video in data_set.videos if video.video_id in footage)
    described = {
        action.label: action.states for video in videos for action in video.actions if action.states
    }
    return {
        label: described.get(label) or States((f"Before: {label}.",), (f"After: {label}.",))
        for label in labels
    }
