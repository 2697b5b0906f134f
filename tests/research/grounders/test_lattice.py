from collections import Counter

import numpy as np
import pytest

from stepline.research.grounders.lattice import Posterior, SegmentModel
from stepline.research.grounders.segment_priors import onward_odds


def all_paths(model, edge=0, state=-1, paused=False):
    """Every way on from `edge`, as (weight, [(step, first bin, extra bins)])."""
    bin_count, max_bins = model.step_log_probabilities.shape
    probabilities = model.order
    leaving = model.background_probability if paused else 1 - model.background_probability
    if edge == bin_count:
        yield leaving * probabilities[state + 1, -1], []
    for extra in range(min(max_bins, bin_count - edge)):
        end = edge + extra + 1
        if not paused:
            for weight, rest in all_paths(model, end, state, paused=True):
                yield np.exp(model.background_log_probabilities[edge, extra]) * weight, rest
        for step in range(len(model.log_odds)):
            probability = leaving * probabilities[state + 1, step]
            if probability and (paused or step != state):
                score = (
                    model.step_log_probabilities[edge, extra] + model.log_odds[step, edge:end].sum()
                )
                if model.length_log_odds is not None:
                    score += model.length_log_odds[step, extra]
                for weight, rest in all_paths(model, end, step):
                    yield probability * np.exp(score) * weight, [(step, edge, extra), *rest]


@pytest.mark.parametrize(("step_count", "max_bins"), [(1, 5), (2, 5), (3, 5), (3, 2)])
@pytest.mark.parametrize("has_length_odds", [False, True])
def test_probabilities_and_samples_equal_those_from_listing_every_path(
    step_count, max_bins, has_length_odds
):
    random = np.random.default_rng(step_count)
    is_inside = np.add.outer(range(5), range(max_bins)) < 5
    model = SegmentModel(
        2 * random.normal(size=(step_count, 5)),
        *np.where(is_inside, random.normal(size=(2, 5, max_bins)), -np.inf),
        random.dirichlet(np.ones(step_count + 1), step_count + 1),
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
    odds = onward_odds(6)
    assert odds.argmax(axis=1).tolist() == list(range(7))
    assert odds.min() > 0
