"""Making confidence the probability that a span is right at IoU 0.5."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from stepline._support.arrays import Floats
from stepline._support.progress import progress_bar
from stepline.alignment.model.prediction import CONFIDENCE_KEY, Model, Reading
from stepline.timeline.metrics import span_ious
from tools.default_model.fitting import Lesson

_NEWTON_STEPS = 25


def calibrated(weights: dict[str, Floats], source: Iterator[Lesson], lesson_count: int) -> Model:
    """The network's `weights`, with a logistic regression fitted on new lessons."""
    signs, outcomes = [], []
    with progress_bar("Calibrating confidence", lesson_count) as report:
        for done in range(lesson_count):
            evidence, truth, pins = next(source)
            reading = Reading(Model(weights), evidence, pins)
            for step in (own for own in range(len(truth)) if own not in pins):
                for placement in reading.placements[step]:
                    start, end = reading.bins.edges[list(placement[:2])]
                    signs.append(reading.signs(step, placement))
                    outcomes.append(max(span_ious([(start, end)], [truth[step]]), default=0) >= 0.5)
            report(done + 1)
    return Model(weights | {CONFIDENCE_KEY: _regression(np.array(signs), np.array(outcomes))})


def _regression(signs: Floats, outcomes: Floats) -> Floats:
    """[N] for `signs` [P, N], under a standard normal prior."""
    weights = np.zeros(signs.shape[1])
    for _ in range(_NEWTON_STEPS):
        probabilities = expit(signs @ weights)
        curvature = (signs.T * probabilities * (1 - probabilities)) @ signs + np.eye(len(weights))
        weights += np.linalg.solve(curvature, signs.T @ (outcomes - probabilities) - weights)
    return weights.astype(np.float32)
