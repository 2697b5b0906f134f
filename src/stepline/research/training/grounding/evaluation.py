"""Evaluating a grounder."""

import logging
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from stepline._support.progress import progress_bar
from stepline.research.datasets.annotated import Split
from stepline.research.datasets.check import check_rows, warn_of
from stepline.research.datasets.examples import Example
from stepline.research.datasets.loading import DataSet
from stepline.research.grounders.predictions import Prediction, predicted_timeline
from stepline.research.moments import MomentQuery, moment_queries, tally_moments
from stepline.research.statistics import pool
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
    """A grounder's results on one split, as `evaluate` returns them.

    Attributes:
        split: The split that was evaluated: `train`, `val` or `test`.
        figures: The metrics by name. `r1@0.5` is the recall at rank 1 and IoU 0.5, with ranks 1, 3
            and 5 and IoUs 0.3, 0.5 and 0.7. These, `miou`, `absent_recall` and `absent_precision`
            are percentages. So are `moment_r1@0.5`, `moment_r1@0.7`, `moment_map`,
            `moment_map@0.5` and `moment_map@0.75`, which follow Moment-DETR's convention. The
            others are `overlap_seconds` and `kendall_tau`. A metric that is undefined on this split
            is left out.
        intervals: Each metric's 95% confidence interval, from a bootstrap over videos. A metric
            that rests on a single video has none.
        true_span_count: The number of ground-truth spans that were scored.
        timelines: The predicted timeline of each video, by its id.
        stand_in: Whether the features were noise, so that the metrics say nothing about accuracy.
    """

    split: str
    figures: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    true_span_count: int
    timelines: dict[str, Timeline]
    stand_in: bool

    def as_dict(self) -> dict[str, object]:
        """Return the results as `stepline evaluate --json` prints them, without the timelines."""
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
    """An evaluation with the model, inputs and predictions behind it, for plotting."""

    evaluation: Evaluation
    run: Run[GroundingConfig]
    grounder: "Grounder"
    examples: list[Example]
    predictions: list[list[Prediction]]
    moments: list[MomentQuery]


def run_trial(folder: Path, request: Request) -> Trial:
    """Ground each whole manual of a split in its whole video."""
    run, data = Run.open(folder, GroundingConfig), request.data
    config, data_set = reopen(run, request, ("data.",))
    split = split_named(request.split) if request.split else _default_split(data_set)
    features = data_set.load([split], like=run.record.features)
    warn_of(check_rows(features.survey()), data)
    features.require_spans(split, config.data.min_span_seconds, data, "to score")
    examples = features.examples
    require_shown(request, (example.video.id for example in examples), split)
    warn_of_doubts(run, {example.video.video_id: example.video.id for example in examples}, split)

    from stepline.research.training.grounding.predictions import predict, summarise, true_spans

    grounder, predictions = run.load_grounder(request.device), []
    with progress_bar(f"Grounding {len(examples)} videos", len(examples)) as report:
        for example in examples:
            predictions.append(predict(grounder, example, features.space.seconds_per_row))
            report(len(predictions))
    videos = [example.video for example in examples]
    moments = [
        moment_queries(video, found, true_spans(video, config))
        for video, found in zip(videos, predictions, strict=True)
    ]
    estimates = summarise(examples, predictions, config)
    estimates |= pool(list(map(tally_moments, moments)), [video.video_id for video in videos])
    evaluation = Evaluation(
        split=split,
        figures={name: estimate.value for name, estimate in estimates.items()},
        intervals={
            name: estimate.interval for name, estimate in estimates.items() if estimate.interval
        },
        true_span_count=sum(len(spans) for video in videos for spans in true_spans(video, config)),
        timelines={
            video.id: predicted_timeline(
                Video(path=video.path, duration=video.duration_seconds),
                video.steps,
                video_predictions,
            )
            for video, video_predictions in zip(videos, predictions, strict=True)
        },
        stand_in=config.data.stand_in,
    )
    return Trial(evaluation, run, grounder, examples, predictions, list(chain(*moments)))


def _default_split(data_set: DataSet) -> Split:
    if any(video.split == "test" for video in data_set.videos):
        return "test"
    _logger.warning("%s: with no test split, scoring the one that chose the run", data_set.path)
    return "val"
