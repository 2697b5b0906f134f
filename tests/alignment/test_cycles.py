import numpy as np
import pytest
from scipy import ndimage

import stepline
from stepline.alignment.arrays import array_evidence
from stepline.features.cycles import find_cycles
from stepline.timeline.metrics import best_intervals, span_ious
from tests.support.making import intervals

STEP_COUNT, STEP_ROWS = 6, 12
CYCLE_ROWS = STEP_COUNT * STEP_ROWS


def one_cycle(seed):
    """Rows that drift, and that resemble their steps only faintly."""
    steps = np.random.default_rng(99).normal(size=(STEP_COUNT, 64))
    drift = ndimage.gaussian_filter1d(
        np.random.default_rng(seed).normal(size=(CYCLE_ROWS, 64)), 1.5, axis=0
    )
    return np.repeat(steps, STEP_ROWS, axis=0) + 11 * drift, steps


def lead_seconds(video):
    evidence = array_evidence(video, one_cycle(0)[1])
    cycles = find_cycles(evidence.bins, evidence.embeddings[0], STEP_COUNT)
    return cycles and cycles.lead_seconds


@pytest.mark.parametrize("cycles", [1.4, 2, 3.3])
@pytest.mark.parametrize("pace", [1, 1.1])
def test_the_first_cycle_is_found(cycles, pace):
    video = one_cycle(0)[0]
    later = (np.arange((cycles - 1) * CYCLE_ROWS) * pace).astype(int) % CYCLE_ROWS
    assert lead_seconds(np.vstack([video, video[later]])) == pytest.approx(CYCLE_ROWS, abs=2)


def test_other_videos_have_no_cycles():
    first, other = one_cycle(0)[0], one_cycle(1)[0]
    a_part_twice = np.vstack([first[:30], first[:30], first[30:]])
    for video in (first, a_part_twice, np.vstack([first, other]), np.ones((99, 64))):
        assert lead_seconds(video) is None


def test_a_loop_gives_the_spans_of_one_cycle_and_their_twins():
    video, steps = one_cycle(0)
    once, twice = (stepline.align_features(np.tile(video, (count, 1)), steps) for count in (1, 2))
    assert np.mean(span_ious(best_intervals(twice), intervals(once))) > 0.8
    for spans in np.array(intervals(twice)):
        np.testing.assert_allclose(spans[1], spans[0] + CYCLE_ROWS)


def test_a_pin_in_a_later_cycle_holds_and_moves_the_first():
    video, steps = one_cycle(0)
    moment = 3 * STEP_ROWS + 6
    plain = stepline.align_features(np.tile(video, (2, 1)), steps)
    assert any(start <= moment < end for start, end in intervals(plain)[3])
    pinned = stepline.align_features(
        np.tile(video, (2, 1)),
        steps,
        pins={3: (CYCLE_ROWS + 2 * STEP_ROWS, CYCLE_ROWS + 4 * STEP_ROWS)},
    )
    assert intervals(pinned)[2] == [(CYCLE_ROWS + 2 * STEP_ROWS, CYCLE_ROWS + 4 * STEP_ROWS)]
    assert not any(start <= moment < end for start, end in intervals(pinned)[3])
