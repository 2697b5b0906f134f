import numpy as np
import pytest

from stepline.media.sampling import Changes, divide_into_bins, longest_gap_seconds, period_within


@pytest.mark.parametrize(
    ("duration", "steps", "period"),
    [(12, 12, 0.125), (255, 11, 2), (3600, 6, 8), (3600, 150, 4), (36000, 20, 64), (0.1, 5, 0.125)],
)
def test_the_period_suits_the_steps(duration, steps, period):
    assert period_within(longest_gap_seconds(duration, steps)) == period


@pytest.mark.parametrize(
    ("duration", "cycle", "period"),
    [(600, 130, 2), (28_800, 130, 2), (28_800, 5, 0.5), (20, 130, 0.25)],
)
def test_in_a_shift_it_suits_a_cycle_up_to_a_limit(duration, cycle, period):
    assert period_within(longest_gap_seconds(duration, 7, cycle_seconds=cycle)) == period


def bins_with_cuts(*cut_times, motion=0.001):
    times = np.arange(400) / 10
    differences = np.where(np.isin(times, cut_times), 0.3, motion)
    return divide_into_bins(Changes(40, times, differences), np.arange(0.0, 40, 8))


def test_an_edge_moves_onto_a_cut():
    bins = bins_with_cuts(9.3)
    assert bins.edges.tolist() == [0, 4, 9.3, 20, 28, 40]
    assert np.flatnonzero(bins.cut_strengths).tolist() == [2]


def test_a_shot_between_two_samples_gets_a_bin():
    bins = bins_with_cuts(10, 11)
    assert bins.sample_times.tolist() == [0, 8, 10.5, 16, 24, 32]
    assert bins.edges.tolist() == [0, 4, 10, 11, 20, 28, 40]


def test_steady_shaking_is_no_cut():
    assert not bins_with_cuts(9.3, motion=0.3).cut_strengths.any()


def test_an_excerpt_counts_only_the_cuts_inside_it():
    bins = bins_with_cuts(2.2, 4.4, 7.2)
    first, middle, last = np.flatnonzero(bins.cut_strengths > 1)
    assert np.flatnonzero(bins.between(first, last).cut_strengths > 1) == [middle - first]
