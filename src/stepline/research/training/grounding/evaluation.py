"""Evaluating a grounder."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from stepline._support.progress import progress_bar
from stepline.research.datasets.annotated import Split
from stepline.research.datasets.check import check_rows, warn_of
from stepline.research.datasets.examples import Example
from stepline.research.datasets.loading import DataSet
from stepline.research.grounders.predictions import Prediction, predicted_timeline
from stepline.research.training.runs import Run
from stepline.research.training.settings import GroundingConfig
from stepline.research.training.trials import (
    Request,
    reopen,
    require_shown,
    split_named,
    warn_of_doubts,
)
from stepline.timeline import Timeline, Video

if TYPE_CHECKING:
    from stepline.research.grounders.grounder import Grounder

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
    run: Run[GroundingConfig]
    grounder: "Grounder"
    examples: list[Example]
    predictions: list[list[Prediction]]


def run_trial(folder: Path, request: Request) -> Trial:
    """Ground each whole manual of a split in its whole video."""
    run, data = Run.open(folder, GroundingConfig), request.data
    config, data_set = reopen(run, request, ("data.",))
    split = split_named(request.split) if request.split else _usual_split(data_set)
    features = data_set.load([split], like=run.record.features)
    warn_of(check_rows(features.survey()), data)
    features.require_spans(split, config.data.min_span_seconds, data, "to score")
    examples = features.examples
    require_shown(request, (example.video.id for example in examples), split)
    warn_of_doubts(run, {own.video.video_id: own.video.id for own in examples}, split)

    from stepline.research.training.grounding.predictions import predict, summarise, true_spans

    grounder, predictions = run.load_grounder(request.device), []
    with progress_bar(f"Grounding {len(examples)} videos", len(examples)) as report:
        for example in examples:
            predictions.append(predict(grounder, example, features.space.seconds_per_row))
            report(len(predictions))
    estimates = summarise(examples, predictions, config)
    videos = [example.video for example in examples]
    evaluation = Evaluation(
        split=split,
        figures={name: own.value for name, own in estimates.items()},
        intervals={name: own.interval for name, own in estimates.items() if own.interval},
        true_span_count=sum(len(own) for video in videos for own in true_spans(video, config)),
        timelines={
            video.id: predicted_timeline(
                Video(path=video.path, duration=video.duration_seconds), video.steps, own
            )
            for video, own in zip(videos, predictions, strict=True)
        },
        stand_in=config.data.stand_in,
    )
    return Trial(evaluation, run, grounder, examples, predictions)


def _usual_split(data_set: DataSet) -> Split:
    if any(video.split == "test" for video in data_set.videos):
        return "test"
    _logger.warning("%s: with no test split, scoring the one that chose the run", data_set.path)
    return "val"
