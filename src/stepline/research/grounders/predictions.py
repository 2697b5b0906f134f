"""A model's ranked spans for each step, and their conversion to a timeline."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stepline._support.arrays import Floats
from stepline.manual import Step
from stepline.timeline import Span, Timeline, Video, aligned_step
from stepline.timeline.metrics import Interval, pairwise_ious

# A step is absent if it is expected less often than this.
_MIN_EXPECTED_COUNT = 0.25
_MIN_REPEAT_PROBABILITY = 0.5
_MIN_LENGTH = 1e-4


class Prediction(NamedTuple):
    """A step's candidate spans, best first. There are none if it is predicted to be absent.

    Attributes:
        spans: [N, 2] starts and ends.
        confidences: [N].
        reported_count: How many are predicted occurrences. The rest are runners-up, for R@k.
    """

    spans: Floats
    confidences: Floats
    reported_count: int

    def in_seconds(self, whole_seconds: float, duration_seconds: float) -> "Prediction":
        """From fractions of `whole_seconds`, kept inside a video of `duration_seconds`."""
        shortest = _MIN_LENGTH * duration_seconds
        starts = np.clip(self.spans[:, 0] * whole_seconds, 0, duration_seconds - shortest)
        ends = np.clip(self.spans[:, 1] * whole_seconds, starts + shortest, duration_seconds)
        return self._replace(spans=np.stack([starts, ends], axis=1))

    def intervals(self) -> list[Interval]:
        """All spans, best first."""
        return [(start, end) for start, end in self.spans.tolist()]


def rank_predictions(spans: Floats, probabilities: Floats, counts_spans: bool) -> list[Prediction]:
    """A prediction for each of G steps, from `spans` [G, K, 2] and `probabilities` [G, K].

    With `counts_spans`, each probability says whether that span is an occurrence of the step. The
    step is absent if their sum is low. Every probable span that overlaps no better one is reported
    as a repeat. Without it, the probabilities only rank the spans, and the best one is reported.
    """
    predictions = []
    for step_spans, step_probabilities in zip(spans, probabilities, strict=True):
        order = np.argsort(-step_probabilities, kind="stable").tolist()
        reported = order[:1]
        if counts_spans and step_probabilities.sum() < _MIN_EXPECTED_COUNT:
            order = reported = []
        elif counts_spans:
            for query in order[1:]:
                is_likely = step_probabilities[query] >= _MIN_REPEAT_PROBABILITY
                if is_likely and not pairwise_ious(step_spans[[query]], step_spans[reported]).any():
                    reported.append(query)
        order = reported + [query for query in order if query not in reported]
        predictions.append(Prediction(step_spans[order], step_probabilities[order], len(reported)))
    return predictions


def predicted_timeline(
    video: Video, steps: Sequence[Step], predictions: Sequence[Prediction]
) -> Timeline:
    """The timeline of predictions in seconds."""

    def reported(prediction: Prediction) -> list[Span]:
        pairs = zip(
            prediction.intervals()[: prediction.reported_count],
            prediction.confidences,
            strict=False,
        )
        return [
            Span(start=round(start, 6), end=round(end, 6), confidence=round(float(confidence), 3))
            for (start, end), confidence in pairs
        ]

    return Timeline(
        video=video,
        steps=[
            aligned_step(step, reported(prediction))
            for step, prediction in zip(steps, predictions, strict=True)
        ],
    )
