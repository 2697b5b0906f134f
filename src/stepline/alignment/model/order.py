"""Where steps lie if nothing but their order is known."""

import numpy as np
from scipy.special import expit

from stepline._support.arrays import Floats

# Of a mean step.
_EDGE_BLUR = 0.1


def even_probabilities(shares: Floats, marks: Floats) -> Floats | None:
    """[M, T] with the time between pins divided evenly. None if the pins are out of order.

    `shares` [T] are the bins' lengths, and `marks` [1 + M, T] are from `pin_marks`.
    """
    edges, is_open = np.append(0, shares.cumsum()), (marks[1:] >= 0).any(axis=1)
    ranks = np.append(0, is_open.cumsum())
    known = [(0.0, 0.0)]
    for step, step_marks in enumerate(marks[1:]):
        if len(bins := np.flatnonzero(step_marks > 0)):
            times = edges[[bins[0], bins[-1] + 1]]
            # A pinned moment is taken for the middle of its step.
            is_moment = (step_marks == 0).any()
            known += (
                [(ranks[step] + 0.5, times.mean())]
                if is_moment
                else zip(ranks[step : step + 2], times, strict=True)
            )
    places, times = np.array([*known, (ranks[-1], edges[-1])]).T
    if (np.diff(times) < 0).any():
        return None
    middles = (edges[:-1] + edges[1:]) / 2
    begun = expit((middles - np.interp(ranks, places, times)[:, None]) / _EDGE_BLUR)
    begun[ranks == 0], begun[ranks == ranks[-1]] = 1, 0
    return np.where(marks[1:] == 0, -np.diff(begun, axis=0), marks[1:] > 0)
