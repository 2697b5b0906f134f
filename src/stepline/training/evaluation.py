"""`stepline evaluate`: a run's figures on one split."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from stepline._files import StrPath
from stepline._progress import progress_bar, showing_progress
from stepline.datasets.annotated import SPLITS_BY_NAME, Split
from stepline.datasets.check import check_rows, warn_of
from stepline.datasets.examples import Example
from stepline.datasets.extracted import encoder_key
from stepline.datasets.loading import DataSet
from stepline.encoders.spaces import Part
from stepline.errors import InputError
from stepline.grounding.guesses import Guess, guessed_timeline
from stepline.timeline import Timeline, Video
from stepline.training.config import read_config
from stepline.training.runs import CONFIG_FILE_NAME, Run

if TYPE_CHECKING:
    from stepline.grounding.models.grounder import Grounder

_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    """How a run did on one split.

    Attributes:
        figures: By the names that `stepline evaluate --json` prints.
        intervals: Each figure's 95% interval, from resampling videos. One video gives none.
        timelines: What the model found, by the id of each video.
        stand_in: Whether the features were noise, so that the figures say nothing of accuracy.
    """

    split: str
    figures: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    true_span_count: int
    timelines: dict[str, Timeline]
    stand_in: bool

    def as_dict(self) -> dict[str, object]:
        """What `stepline evaluate --json` prints."""
        return {
            **self.figures,
            "intervals": self.intervals,
            "split": self.split,
            "videos": len(self.timelines),
            "true_spans": self.true_span_count,
            "stand_in": self.stand_in,
        }


@dataclass(frozen=True)
class Trial:
    """An evaluation with what it came from, for drawing."""

    evaluation: Evaluation
    run: Run
    grounder: "Grounder"
    examples: list[Example]
    guesses: list[list[Guess]]


def evaluate(
    run: StrPath,
    data: StrPath,
    *,
    split: str | None = None,
    overrides: Mapping[str, object] | None = None,
    device: str = "auto",
    progress: bool = True,
) -> Evaluation:
    """Score a trained grounder on a data set.

    Args:
        run: A run folder.
        data: The data set's folder, which is read as the run's configuration says.
        split: `train`, `val` or `test`. By default `test`, or `val` if the data set has no test.
        overrides: Other values for the configuration's `data.` keys.
        device: As for `align`.
        progress: Whether progress is shown on standard error.

    Raises:
        InputError: The run or the data cannot be read, or the features are not the run's kind.
    """
    with showing_progress(progress):
        return run_trial(Path(run), Path(data), split, overrides or {}, device).evaluation


def run_trial(
    folder: Path,
    data: Path,
    split_name: str | None,
    overrides: Mapping[str, object],
    device: str,
    video_id: str | None = None,
) -> Trial:
    """`evaluate`, keeping the model, the examples and the guesses. `video_id` must be there."""
    run = Run.open(folder)
    config = read_config(folder / CONFIG_FILE_NAME, overrides)
    if fixed := [key for key in overrides if not key.startswith("data.")]:
        raise InputError("--set", f"only data. keys can change after training, not {fixed[0]}")
    data_set = DataSet(config.data, data, device, _pinned_encoders(run, overrides))
    split = _choose_split(split_name, data_set)
    features = data_set.load([split], like=run.record.features)
    warn_of(check_rows(features.survey()), data)
    features.require_spans(split, config.data.min_span_seconds, data, "to score")
    examples = features.examples
    ids = [example.video.id for example in examples]
    if video_id is not None and video_id not in ids:
        some = ", ".join(ids[:5])
        raise InputError("--video", f"the {split} split has no {video_id}; it has {some}")
    _warn_of_doubts(run, examples, split)

    from stepline.training.predictions import predict, summarise, true_spans

    grounder, guesses = run.load_grounder(device), []
    with progress_bar(f"Grounding {len(examples)} videos", len(examples)) as report:
        for example in examples:
            guesses.append(predict(grounder, example, features.space.seconds_per_row))
            report(len(guesses))
    estimates = summarise(examples, guesses, config)
    videos = [example.video for example in examples]
    evaluation = Evaluation(
        split=split,
        figures={name: own.value for name, own in estimates.items()},
        intervals={name: own.interval for name, own in estimates.items() if own.interval},
        true_span_count=sum(len(own) for video in videos for own in true_spans(video, config)),
        timelines={
            video.id: guessed_timeline(
                Video(path=video.path, duration=video.duration_seconds), video.steps, own
            )
            for video, own in zip(videos, guesses, strict=True)
        },
        stand_in=config.data.stand_in,
    )
    return Trial(evaluation, run, grounder, examples, guesses)


def _pinned_encoders(run: Run, overrides: Mapping[str, object]) -> dict[Part, str]:
    """The very models that the run was trained with, except where `overrides` names others."""
    return {
        part: origin.encoder
        for part, origin in run.record.features.origins.items()
        if origin.encoder and encoder_key(part) not in overrides
    }


def _choose_split(name: str | None, data_set: DataSet) -> Split:
    if name is None:
        if any(video.split == "test" for video in data_set.videos):
            return "test"
        _logger.warning("%s: with no test split, scoring the one that chose the run", data_set.path)
        return "val"
    if name.lower() not in SPLITS_BY_NAME:
        raise InputError("split", f"expected train, val or test, got {name!r}")
    return SPLITS_BY_NAME[name.lower()]


def _warn_of_doubts(run: Run, examples: list[Example], split: Split) -> None:
    if run.config.data.stand_in:
        _logger.warning("%s: trained on stand-in noise, so no figure is an accuracy", run.folder)
    trained_on = set(run.record.training_videos)
    seen = [own.video.id for own in examples if own.video.video_id in trained_on]
    if seen and split != "train":
        _logger.warning(
            "%s: %d of these videos were trained on, such as %s", run.folder, len(seen), seen[0]
        )
