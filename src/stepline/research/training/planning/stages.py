"""The stages of training OSEF or a planner, each chosen on validation episodes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np
import torch
from torch import Tensor

from stepline.research.cvspp.answering import answer
from stepline.research.cvspp.episodes import Episode
from stepline.research.cvspp.features import Features
from stepline.research.cvspp.metrics import summarise
from stepline.research.cvspp.tables import QuestionTable, targets_of
from stepline.research.datasets.annotated import States
from stepline.research.planners.batches import Question, Targets
from stepline.research.planners.network import Knowledge, PlanningNetwork, Scenes
from stepline.research.planners.osef import Osef
from stepline.research.planners.system import PlanningSystem
from stepline.research.planners.timelines import TimelinePlanner
from stepline.research.planners.viterbi import transition_counts
from stepline.research.training.loop import Stage, Validation
from stepline.research.training.planning.samples import TimelineSamples
from stepline.research.training.runs import PlanningRecord
from stepline.research.training.settings import PlanningConfig

_VALIDATION_METRICS = ("r1", "macc", "plan_sr", "full_sr", "full@0.3")


@dataclass(frozen=True)
class TrainingData:
    """The training and validation data of a run. Only the published planners have `states`."""

    train: list[Episode]
    val: list[Episode]
    features: Features
    states: dict[str, States]
    record: PlanningRecord

    def targets(self, episodes: list[Episode], device: torch.device) -> Targets:
        """The targets of `episodes`, as one batch."""
        record = self.record
        return targets_of(episodes, self.features, record.actions, record.tasks, device)


def prepare(system: PlanningSystem, data: TrainingData, front_end: PlanningSystem | None) -> None:
    """Set the weights that are not learnt by gradient, from the training data or `front_end`."""
    if front_end is None:
        clips = {candidate.clip: None for episode in data.train for candidate in episode.candidates}
        cells = np.concatenate([data.features.cells[clip].rows for clip in clips])
        system.video_projection.fit(torch.from_numpy(cells))
        queries = sorted({half for episode in data.train for half in episode.query})
        system.text_projection.fit(torch.from_numpy(data.features.text_rows(queries)))
    else:
        for name in ("video_projection", "text_projection", "lattice"):
            getattr(system, name).load_state_dict(getattr(front_end, name).state_dict())
    if not isinstance(system.network, Osef):
        _learn_tables(system.network.knowledge, system, data)


def system_stages(
    system: PlanningSystem, data: TrainingData, config: PlanningConfig
) -> Iterator[Stage]:
    """A planner's first stage if it has one, and then the network."""
    train, val = (
        QuestionTable(episodes, data.features, system, config.episodes.cells)
        for episodes in (data.train, data.val)
    )
    network = system.network

    def validate() -> dict[str, float]:
        figures = summarise(data.val, answer(system, val, data.record.actions).responses)
        return {name: figures[name].value for name in _VALIDATION_METRICS}

    if isinstance(network, TimelinePlanner):
        record = data.record
        samples = TimelineSamples(data.train, data.features, system, record.actions, record.tasks)
        samples.fit_priors()
        yield Stage(
            "planning", network, config.training, len(samples), samples.batch, validate, "full_sr"
        )
        return

    targets = data.targets(data.train, system.device)
    if isinstance(network, Osef):

        def questions(indices: Sequence[int]) -> tuple[Question, Targets]:
            return train.question(indices), Targets(*(target[indices] for target in targets))

        yield Stage(
            "planning", network, config.training, len(train), questions, validate, "full_sr"
        )
        return

    def stage(name: str, planner: PlanningNetwork, check: Validation, chosen_by: str) -> Stage:
        # The evidence is frozen, so each episode's scenes are found once.
        scenes = _scenes(system, planner, train)

        def batch(indices: Sequence[int]) -> tuple[Scenes, Targets]:
            return Scenes(*(tensor[indices] for tensor in scenes)), Targets(
                *(target[indices] for target in targets)
            )

        is_last = planner is network
        return Stage(name, planner, config.training, len(train), batch, check, chosen_by, is_last)

    if first := network.first_stage():
        yield stage("ends", first, _end_validation(system, first, val, data), "ends")
    yield stage("planning", network, validate, "full_sr")


def _end_validation(
    system: PlanningSystem, planner: PlanningNetwork, val: QuestionTable, data: TrainingData
) -> Validation:
    """The share of validation plans whose first and last actions are both right."""
    scenes = _scenes(system, planner, val)
    plans = data.targets(data.val, system.device).plan

    @torch.no_grad()
    def validate() -> dict[str, float]:
        parts = (Scenes(*(tensor[indices] for tensor in scenes)) for indices in val.batches())
        is_right = torch.cat([planner.plan(part) for part in parts]) == plans
        return {"ends": 100 * float(is_right[:, [0, -1]].all(dim=1).float().mean())}

    return validate


@torch.no_grad()
def _scenes(system: PlanningSystem, planner: PlanningNetwork, table: QuestionTable) -> Scenes:
    questions = (table.question(indices) for indices in table.batches())
    chains = [system.hard_chain(question, system.locate(question)) for question in questions]
    return Scenes(torch.cat(chains), torch.cat([planner.eval().hints(chain) for chain in chains]))


def _learn_tables(knowledge: Knowledge, system: PlanningSystem, data: TrainingData) -> None:
    def encoded(texts: list[str]) -> Tensor:
        rows = torch.from_numpy(data.features.text_rows(texts))
        return system.text_projection(rows.to(system.device))

    # Each window once, however often its candidates were drawn.
    windows = {(episode.footage, episode.spans): episode for episode in data.train}
    targets = data.targets(list(windows.values()), system.device)
    actions = data.record.actions
    knowledge.transition_counts.copy_(transition_counts(targets.plan, len(actions)))
    knowledge.task_actions[targets.task[:, None], targets.plan] = 1
    knowledge.names.copy_(encoded(actions))
    sides = (side for label in actions for side in data.states.get(label, ()))
    sentences = [text for side in sides for text in islice(cycle(side), data.record.sentences)]
    if sentences:
        knowledge.descriptions.copy_(encoded(sentences).view_as(knowledge.descriptions))
