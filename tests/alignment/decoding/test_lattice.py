from collections import Counter

import numpy as np
import pytest

from stepline.alignment.decoding import priors
from stepline.alignment.decoding.lattice import Posterior, SegmentModel


def all_paths(model, edge=0, state=-1, paused=False):
    """Every way on from `edge`, as (weight, [(step, first bin, extra bins)])."""
    bin_count, max_bins = model.step_log_probabilities.shape
    steps, probabilities = model.order
    leaving = model.background_probability if paused else 1 - model.background_probability
    if edge == bin_count:
        yield leaving * probabilities[state + 1, -1], []
    for extra in range(min(max_bins, bin_count - edge)):
        end = edge + extra + 1
        if not paused:
            for weight, rest in all_paths(model, end, state, paused=True):
                yield np.exp(model.background_log_probabilities[edge, extra]) * weight, rest
        for following, step in enumerate(steps):
            probability = leaving * probabilities[state + 1, following]
            if probability and (paused or state < 0 or step != steps[state]):
                score = (
                    model.step_log_probabilities[edge, extra] + model.log_odds[step, edge:end].sum()
                )
                if model.length_log_odds is not None:
                    score += model.length_log_odds[step, extra]
                for weight, rest in all_paths(model, end, following):
                    yield probability * np.exp(score) * weight, [(step, edge, extra), *rest]


@pytest.mark.parametrize(("step_count", "max_bins"), [(1, 5), (2, 5), (3, 5), (3, 2)])
@pytest.mark.parametrize("has_length_odds", [False, True])
def test_probabilities_and_samples_equal_those_from_listing_every_path(
    step_count, max_bins, has_length_odds
):
    random = np.random.default_rng(step_count)
    edges = np.cumsum([0, *random.uniform(0.5, 2, 5)])
    model = SegmentModel(
        2 * random.normal(size=(step_count, 5)),
        *priors.segment_log_probabilities(edges, random.normal(size=6), step_count, max_bins),
        priors.order_prior(step_count),
        0.3,
        random.normal(size=(step_count, max_bins)) if has_length_odds else None,
    )
    expected, total = np.zeros((step_count, 5, max_bins)), 0
    path_weights = Counter()
    for weight, segments in all_paths(model):
        total += weight
        path_weights[tuple((step, at, at + extra + 1) for step, at, extra in segments)] += weight
        for segment in segments:
            expected[segment] += weight
    posterior = Posterior(model)
    found = [posterior.segment_probabilities(step) for step in range(step_count)]
    np.testing.assert_allclose(found, expected / total, atol=1e-12)
    samples = posterior.sample_paths(20_000, random).tolist()
    drawn = Counter(
        tuple(tuple(segment) for segment in path if segment[0] >= 0) for path in samples
    )
    assert drawn.keys() <= path_weights.keys()
    assert (
        max(abs(drawn[path] / 20_000 - weight / total) for path, weight in path_weights.items())
        < 0.01
    )


def test_the_next_step_is_likeliest_and_none_is_impossible():
    probabilities = priors.order_prior(6).probabilities
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert probabilities[:7].argmax(axis=1).tolist() == [0, 1, 2, 3, 4, 5, len(probabilities) - 1]
    assert probabilities[:7, :6].min() > 0
