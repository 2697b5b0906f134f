"""Priors on the order, the lengths and the boundaries of steps."""

import numpy as np

from stepline._support.arrays import Floats

# The odds of each kind of transition, relative to going on to the next step.
_SKIP_ODDS = 0.05
_STEP_BACK_ODDS = 0.03
_RESUME_ODDS = 0.015
_DECAY_PER_STEP = 0.5
# Shared among all steps: a jump to anywhere, and a video that starts late or stops early.
_FAR_JUMP_ODDS = 0.015
_EXCERPT_ODDS = 0.1


def onward_odds(step_count: int) -> Floats:
    """[M + 1, M + 1] transition odds from the start or a step, to a step or the end."""
    ahead = np.arange(step_count + 1) - np.arange(step_count + 1)[:, None]
    odds = np.select(
        [ahead == 0, ahead > 0, ahead == -1],
        [1.0, _SKIP_ODDS * _DECAY_PER_STEP ** np.abs(ahead - 1), _RESUME_ODDS],
        _STEP_BACK_ODDS * _DECAY_PER_STEP ** np.abs(ahead + 2),
    )
    odds += _FAR_JUMP_ODDS / step_count
    odds[0, :-1] += _EXCERPT_ODDS / step_count
    odds[1:, -1] += _EXCERPT_ODDS / step_count
    return odds


def ending_log_probabilities(
    edges: Floats, boundaries: Floats, max_bins: int
) -> tuple[Floats, Floats]:
    """For segments over bins i to i + d: the log-prior of ending there, and the seconds.

    Both arrays are [T, max_bins].
    """
    bin_count = len(edges) - 1
    ends = np.arange(bin_count)[:, None] + np.arange(1, max_bins + 1)
    is_inside = ends <= bin_count
    ends = np.minimum(ends, bin_count)

    # An edge stands for the time around it. Cuts redistribute the probability of a boundary among
    # the edges, but do not raise its total.
    widths = np.pad(np.diff(edges), 1, mode="edge")
    ending = np.log((widths[:-1] + widths[1:]) / 2)
    if bin_count > 1:
        ending[1:-1] += boundaries[1:-1] - np.log(np.exp(boundaries[1:-1]).mean())
    return np.where(is_inside, ending[ends], -np.inf), edges[ends] - edges[:-1, None]


def length_log_density(lengths: Floats, median: Floats | float, spread: float) -> Floats:
    """Student's t with five degrees of freedom on the logarithm: extreme lengths stay possible."""
    deviations = np.log(lengths / median) / spread
    return np.log(8 / (3 * np.pi * np.sqrt(5)) / (1 + deviations**2 / 5) ** 3 / (spread * lengths))
