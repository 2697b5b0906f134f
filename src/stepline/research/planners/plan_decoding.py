"""Decodes a plan and its window from many sampled timelines of one video."""

from typing import NamedTuple

import numpy as np

from stepline._support.arrays import Floats, Integers

# The weight of a window whose first or last step does not match the query.
_MISMATCH = 1e-3


class DecodedPlan(NamedTuple):
    """The best plan for a query in one video.

    Attributes:
        support: The expected share of its windows that fit the query.
        steps: [T, 3] each step's action, first edge and last edge.
    """

    support: float
    steps: Integers


class Windows:
    """All runs of T steps in `paths` [S, L, 3] of (action, first edge, last edge)."""

    def __init__(self, paths: Integers, horizon: int) -> None:
        padded = np.pad(paths, ((0, 0), (0, horizon), (0, 0)), constant_values=-1)
        runs = np.lib.stride_tricks.sliding_window_view(padded, horizon, axis=1)
        self._steps = runs[runs[:, :, 0, -1] >= 0].swapaxes(1, 2)
        self._plans, self._plan_of = np.unique(self._steps[:, :, 0], axis=0, return_inverse=True)
        self._shares = np.bincount(self._plan_of.ravel()) / max(len(self._steps), 1)

    def decode(self, end_probabilities: Floats, prior_plan: Integers) -> DecodedPlan | None:
        """The best plan, given `end_probabilities` [2, N] of the first and the last action.

        If no timeline has a window with those two ends, the plan is `prior_plan` [T], with the
        times of the windows most similar to it. The result is None if there is no window at all.
        """
        if not len(self._plans):
            return None
        first, last = (
            end_probabilities[0, self._plans[:, 0]],
            end_probabilities[1, self._plans[:, -1]],
        )
        support = float(self._shares @ ((first + _MISMATCH) * (last + _MISMATCH)))
        best = (self._shares * first * last).argmax()
        plan = self._plans[best]
        if first[best] * last[best] < _MISMATCH * end_probabilities.max(axis=1).prod():
            plan = prior_plan
            best = ((self._plans == plan).sum(axis=1) + self._shares).argmax()
        edges = np.median(self._steps[self._plan_of.ravel() == best, :, 1:], axis=0)
        return DecodedPlan(support, np.column_stack([plan, edges.round().astype(int)]))
