"""Making confidence the probability that a span is right at IoU 0.5."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from stepline._support.arrays import Floats
from stepline._support.progress import progress_bar
from stepline.alignment.model.prediction import CONFIDENCE_KEY, Model, Prediction
from stepline.timeline.metrics import span_ious
from tools.default_model.fitting import Sample

_NEWTON_STEPS = 25


def calibrated(weights: dict[str, Floats], source: Iterator[Sample], sample_count: int) -> Model:
    """The network's `weights`, with a logistic regression fitted on new samples."""
    features, outcomes = [], []
    with progress_bar("Calibrating confidence", sample_count) as report:
        for done in range(sample_count):
            evidence, truth, pins = next(source)
            prediction = Prediction(Model(weights), evidence, pins)
            for step in (index for index in range(len(truth)) if index not in pins):
                for placement in prediction.placements[step]:
                    start, end = prediction.bins.edges[list(placement[:2])]
                    features.append(prediction.confidence_features(step, placement))
                    outcomes.append(max(span_ious([(start, end)], [truth[step]]), default=0) >= 0.5)
            report(done + 1)
    return Model(weights | {CONFIDENCE_KEY: _regression(np.array(features), np.array(outcomes))})


def _regression(features: Floats, outcomes: Floats) -> Floats:
    """[N] for `features` [P, N], under a standard normal prior."""
    weights = np.zeros(features.shape[1])
    for _ in range(_NEWTON_STEPS):
        probabilities = expit(features @ weights)
        curvature = (features.T * probabilities * (1 - probabilities)) @ features + np.eye(
            len(weights)
        )
        weights += np.linalg.solve(curvature, features.T @ (outcomes - probabilities) - weights)
    return weights.astype(np.float32)
