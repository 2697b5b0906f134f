from collections import Counter

import numpy as np
import pytest

from stepline.grounding import priors
from stepline.grounding.lattice import Posterior, SegmentModel


def all_paths(model, edge=0, state=-1, paused=False):
    """Every way on from `edge`, as (weight, [(step, first cell, extra cells)])."""
    cell_count, max_cells = model.step_log_chances.shape
    steps, chances = model.order
    leaving = model.background_chance if paused else 1 - model.background_chance
    if edge == cell_count:
        yield leaving * chances[state + 1, -1], []
    for extra in range(min(max_cells, cell_count - edge)):
        end = edge + extra + 1
        if not paused:
            for weight, rest in all_paths(model, end, state, paused=True):
                yield np.exp(model.background_log_chances[edge, extra]) * weight, rest
        for following, step in enumerate(steps):
            chance = leaving * chances[state + 1, following]
            if chance and (paused or state < 0 or step != steps[state]):
                score = model.step_log_chances[edge, extra] + model.log_odds[step, edge:end].sum()
                if model.length_log_odds is not None:
                    score += model.length_log_odds[step, extra]
                for weight, rest in all_paths(model, end, following):
                    yield chance * np.exp(score) * weight, [(step, edge, extra), *rest]


@pytest.mark.parametrize(("step_count", "max_cells"), [(1, 5), (2, 5), (3, 5), (3, 2)])
@pytest.mark.parametrize("own_lengths", [False, True])
def test_chances_and_samples_equal_those_from_listing_every_path(
    step_count, max_cells, own_lengths
):
    random = np.random.default_rng(step_count)
    edges = np.cumsum([0, *random.uniform(0.5, 2, 5)])
    model = SegmentModel(
        2 * random.normal(size=(step_count, 5)),
        *priors.segment_log_chances(edges, random.normal(size=6), step_count, max_cells),
        priors.order_prior(step_count),
        0.3,
        random.normal(size=(step_count, max_cells)) if own_lengths else None,
    )
    expected, total = np.zeros((step_count, 5, max_cells)), 0
    path_weights = Counter()
    for weight, segments in all_paths(model):
        total += weight
        path_weights[tuple((step, at, at + extra + 1) for step, at, extra in segments)] += weight
        for segment in segments:
            expected[segment] += weight
    posterior = Posterior(model)
    found = [posterior.segment_chances(step) for step in range(step_count)]
    np.testing.assert_allclose(found, expected / total, atol=1e-12)
    samples = posterior.sample_paths(20_000, random).tolist()
    drawn = Counter(tuple(tuple(own) for own in path if own[0] >= 0) for path in samples)
    assert drawn.keys() <= path_weights.keys()
    assert max(abs(drawn[path] / 20_000 - own / total) for path, own in path_weights.items()) < 0.01


def test_the_next_step_is_likeliest_and_none_is_impossible():
    chances = priors.order_prior(6).chances
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert chances[:7].argmax(axis=1).tolist() == [0, 1, 2, 3, 4, 5, len(chances) - 1]
    assert chances[:7, :6].min() > 0
