import numpy as np
import pytest

from stepline.research.planners.plan_decoding import Windows


def paths(*timelines):
    """Each step lasts 10 edges, and is delayed by its timeline's index in the list."""
    padded = np.full((len(timelines), 5, 3), -1)
    for timeline, actions in enumerate(timelines):
        for position, action in enumerate(actions):
            padded[timeline, position] = (
                action,
                10 * position + timeline,
                10 * position + timeline + 10,
            )
    return padded


WINDOWS = Windows(paths([0, 1, 3, 4], [0, 2, 3], [0, 1, 3], [4, 0]), 3)


def test_the_commonest_plan_between_the_asked_ends_is_decoded_with_its_median_times():
    decoded = WINDOWS.decode(np.eye(5)[[0, 3]], np.array([0, 2, 3]))
    assert decoded.steps.tolist() == [[0, 1, 11], [1, 11, 21], [3, 21, 31]]
    assert decoded.support == pytest.approx(3 / 4, abs=0.01)


def test_where_no_timeline_fits_the_prior_plan_takes_the_times_of_the_nearest():
    decoded = WINDOWS.decode(np.eye(5)[[2, 4]], np.array([2, 3, 4]))
    assert decoded.steps.tolist() == [[2, 10, 20], [3, 20, 30], [4, 30, 40]]
    assert decoded.support < 1e-3


def test_timelines_shorter_than_the_horizon_give_no_plan():
    assert Windows(paths([0, 1]), 3).decode(np.eye(5)[[0, 1]], np.array([0, 1, 1])) is None
