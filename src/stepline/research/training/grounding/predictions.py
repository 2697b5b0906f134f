"""Predictions and metrics for annotated videos, shared by validation and evaluation."""

from collections.abc import Sequence

from stepline.research.datasets.annotated import AnnotatedVideo
from stepline.research.datasets.examples import Example
from stepline.research.grounders.grounder import Grounder
from stepline.research.grounders.predictions import Prediction
from stepline.research.statistics import Estimate, pool, tally_video
from stepline.research.training.settings import GroundingConfig
from stepline.timeline.metrics import Interval


def true_spans(video: AnnotatedVideo, config: GroundingConfig) -> list[list[Interval]]:
    """Each step's true spans that are longer than `data.min_span_seconds`."""
    shortest = config.data.min_span_seconds
    return [
        [(start, end) for start, end in spans if end - start > shortest] for spans in video.spans
    ]


def predict(grounder: Grounder, example: Example, seconds_per_row: float) -> list[Prediction]:
    """A prediction for each step of the whole manual, in the whole video."""
    duration = example.video.duration_seconds
    return grounder.predict(example.video_rows, example.step_rows, seconds_per_row, duration)


def summarise(
    examples: Sequence[Example],
    predictions: Sequence[Sequence[Prediction]],
    config: GroundingConfig,
) -> dict[str, Estimate]:
    """Every metric, with its confidence interval."""
    tallies = [
        tally_video(
            [prediction.intervals() for prediction in video_predictions],
            true_spans(example.video, config),
        )
        for example, video_predictions in zip(examples, predictions, strict=True)
    ]
    return pool(tallies, [example.video.video_id for example in examples])
