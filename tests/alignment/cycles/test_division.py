"""From scores for each bin to cycles."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepline.alignment.cycles.division import Scores, divide


def scores(phases):
    """Sure of the phase of each bin, which is a digit. Each digit lasts for four bins."""
    shown = np.repeat(list(map(int, phases)), 4)
    sure = np.where(shown[:, None] == np.arange(4), 0, -20.0)
    return Scores(sure, np.full((len(shown), 2), -1.0), np.zeros(len(shown)))


@pytest.mark.parametrize(
    ("phases", "cycles"),
    [
        ("123", [(0, 3)]),
        ("000", []),
        ("0123123001233", [(1, 4), (4, 7), (9, 13)]),
        ("1200023", [(0, 7)]),
        ("2312312", [(0, 2), (2, 5), (5, 7)]),
    ],
    ids=["one", "none", "several", "a break", "cut off"],
)
def test_cycles_pass_through_their_phases(phases, cycles):
    assert divide(scores(phases)) == [(4 * first, 4 * end) for first, end in cycles]


@given(st.text("0123", min_size=6, max_size=20), st.integers(1, 6))
def test_a_given_count_is_met_whatever_the_scores(phases, count):
    cycles = divide(scores(phases), count)
    assert len(cycles) == count
    assert list(np.ravel(cycles)) == sorted(np.ravel(cycles))
