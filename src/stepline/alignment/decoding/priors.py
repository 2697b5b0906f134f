"""Priors on the order, the lengths and the boundaries of steps."""

from typing import NamedTuple

import numpy as np

from stepline._support.arrays import Floats, Integers
from stepline.media.sampling import Bins

BACKGROUND_PROBABILITY = 0.2

# The odds of each kind of transition, relative to going on to the next step.
_SKIP_ODDS = 0.05
_SWAP_ODDS = 0.05
_STEP_BACK_ODDS = 0.03
_RESUME_ODDS = 0.015
_DECAY_PER_STEP = 0.5
# Shared among all steps: a jump to anywhere, and a video that starts late or stops early.
_FAR_JUMP_ODDS = 0.015
_EXCERPT_ODDS = 0.1

# Medians are shares of the mean step's length. Spreads are those of the length's logarithm.
_STEP_MEDIAN, _STEP_SPREAD = 0.85, 0.55
_BACKGROUND_MEDIAN, _BACKGROUND_SPREAD = 0.4, 1.0

_NATS_PER_CUT_STRENGTH = 1.4


class OrderPrior(NamedTuple):
    """A Markov chain over S states, each of which shows one of the steps.

    Attributes:
        steps: [S] the index of the step that each state shows.
        probabilities: [S + 1, S + 1] transitions. Row 0 is the video's start, and row s + 1 is
            state s. Column s is state s, and column S is the video's end.
    """

    steps: Integers
    probabilities: Floats


def order_prior(step_count: int) -> OrderPrior:
    """The prior on transitions. Any step can follow any other: order is never a constraint.

    With one state per step, two swapped neighbours would cost a skip, a step back and another skip.
    So each pair of neighbours has two extra states, for doing the second step early and then the
    first one late. A swap then counts as one event.
    """
    steps = np.arange(step_count)
    pairs = steps[:-1]
    early, late = step_count + pairs, 2 * step_count - 1 + pairs
    onward = onward_odds(step_count)
    odds = np.zeros((3 * step_count - 1,) * 2)
    # After a swap, the transitions are those of the pair's second step.
    rows = np.concatenate([[0], steps + 1, late + 1])
    as_after = np.concatenate([[0], steps + 1, pairs + 2])
    odds[np.ix_(rows, np.append(steps, -1))] = onward[as_after]
    odds[np.ix_(rows, early)] = _SWAP_ODDS * onward[np.ix_(as_after, pairs)]
    odds[early + 1, late] = 1.0
    return OrderPrior(
        np.concatenate([steps, pairs + 1, pairs]), odds / odds.sum(axis=1, keepdims=True)
    )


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


def step_shares(edges: Floats, step_count: int) -> Floats:
    """[T] each bin's length as a share of the mean step's."""
    return np.diff(edges) / edges[-1] * step_count


def cut_log_odds(bins: Bins) -> Floats:
    """[T + 1] the log-odds of a step boundary at each edge. Steps tend to change at cuts."""
    return _NATS_PER_CUT_STRENGTH * bins.cut_strengths


def segment_log_probabilities(
    edges: Floats, boundaries: Floats, step_count: int, max_bins: int
) -> tuple[Floats, Floats]:
    """[T, max_bins] log-priors of a segment over bins i to i + d: for a step, for background.

    `boundaries` [T + 1] are the log-odds of a change at each edge.
    """
    ending, seconds = ending_log_probabilities(edges, boundaries, max_bins)
    mean_step = edges[-1] / step_count
    return (
        ending + length_log_density(seconds, _STEP_MEDIAN * mean_step, _STEP_SPREAD),
        ending + length_log_density(seconds, _BACKGROUND_MEDIAN * mean_step, _BACKGROUND_SPREAD),
    )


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
