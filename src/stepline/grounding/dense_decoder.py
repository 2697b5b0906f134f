"""From a trained network's chances for each row to every step's spans."""

from typing import NamedTuple

import numpy as np

from stepline._arrays import Floats
from stepline.grounding import priors
from stepline.grounding.baselines import each_step_alone
from stepline.grounding.guesses import Guess
from stepline.grounding.lattice import Posterior, SegmentModel, longest_segment_cells
from stepline.grounding.spans import choose_placements, choose_runners_up

# Neighbouring rows are no independent witnesses: those of a mean step count as this many.
_WITNESSES_PER_STEP = 6.0
_NATS_AGAINST_BACKGROUND = 1.2
# From this chance for a row's favourite to that one, the row comes to be taken at its word.
_SURE_CHANCES = (0.6, 0.95)
_BACKGROUND_CHANCE = 0.7
# Lengths as shares of the mean step; spreads of the logarithm.
_BACKGROUND_MEDIAN, _BACKGROUND_SPREAD = 0.2, 1.0
_STEP_MEDIAN, _STEP_SPREAD, _LEARNT_SPREAD = 0.6, 0.8, 0.5
# A few videos do not show every order, so the manual's own order and any order keep a share.
_LEARNT_SHARE, _ANY_ORDER_SHARE = 0.6, 0.1
_MIN_PRESENCE = 0.1
_RUNNER_UP_COUNT = 4


class Habits(NamedTuple):
    """How people tend to go through a manual.

    Attributes:
        lengths: [M] each step's median length, as a share of the mean step's.
        successors: [M, M] the chance of each step coming next after each other.
    """

    lengths: Floats
    successors: Floats


def decode_jointly(log_chances: Floats, changes: Floats, habits: Habits | None) -> list[Guess]:
    """Each step's spans from the `joint_posterior`."""
    step_count, row_count = log_chances[1:].shape
    posterior = joint_posterior(log_chances, changes, habits)
    edges = np.linspace(0, 1, row_count + 1)
    return [_guess(posterior.segment_chances(step), edges) for step in range(step_count)]


def joint_posterior(log_chances: Floats, changes: Floats, habits: Habits | None) -> Posterior:
    """Forward-backward over all divisions of the video.

    Args:
        log_chances: [1 + M, T] of a row showing the background or each step.
        changes: [T] the log-odds of a step beginning or ending in a row.
        habits: None for the same expectations of every manual.
    """
    step_count, row_count = log_chances[1:].shape
    edges = np.linspace(0, 1, row_count + 1)
    log_odds = _levelled(log_chances) - log_chances[0]
    weight = _WITNESSES_PER_STEP * step_count / row_count

    max_rows = longest_segment_cells(step_count, row_count)
    boundaries = np.pad((changes[1:] + changes[:-1]) / 2, 1)
    ending, lengths = priors.ending_log_chances(edges, boundaries, max_rows)
    pauses = priors.length_log_density(lengths, _BACKGROUND_MEDIAN / step_count, _BACKGROUND_SPREAD)
    medians = habits.lengths if habits else np.full(step_count, _STEP_MEDIAN)
    spread = _LEARNT_SPREAD if habits else _STEP_SPREAD
    return Posterior(
        SegmentModel(
            (log_odds + _NATS_AGAINST_BACKGROUND) * weight,
            ending,
            ending + pauses,
            _order(step_count, habits),
            _BACKGROUND_CHANCE,
            priors.length_log_density(lengths[:1], medians[:, None] / step_count, spread),
        )
    )


def decode_alone(log_chances: Floats) -> list[Guess]:
    """The run of rows around each step's peak."""
    chances = np.exp(log_chances[1:])
    spans = each_step_alone(chances, np.linspace(0, 1, chances.shape[1] + 1))
    peaks = chances.max(axis=1, keepdims=True)
    return [Guess(np.array([span]), peak, 1) for span, peak in zip(spans, peaks, strict=True)]


def _levelled(log_chances: Floats) -> Floats:
    """[M, T] a step that this video makes likely everywhere, or nowhere, loses that bias.

    Rows that the network is sure of are left alone, or an absent step would be conjured up.
    """
    chances = np.exp(log_chances)
    levels = chances[1:].mean(axis=1, keepdims=True) + 1e-9
    doubts = np.interp(chances.max(axis=0), _SURE_CHANCES, [1, 0])
    return log_chances[1:] - doubts * np.log(levels / levels.mean())


def _order(step_count: int, habits: Habits | None) -> priors.OrderPrior:
    odds = priors.onward_odds(step_count)
    chances = odds / odds.sum(axis=1, keepdims=True)
    if habits:
        between_steps = chances[1:, :-1]
        learnt = habits.successors * between_steps.sum(axis=1, keepdims=True)
        between_steps += _LEARNT_SHARE * (learnt - between_steps)
    chances += _ANY_ORDER_SHARE * (1 / len(chances) - chances)
    return priors.OrderPrior(np.arange(step_count), chances)


def _guess(chances: Floats, edges: Floats) -> Guess:
    reported = choose_placements(chances, edges, _MIN_PRESENCE)
    reported.sort(key=lambda placement: -placement.chance)
    others = choose_runners_up(chances, edges, reported, _RUNNER_UP_COUNT) if reported else []
    ranked = np.array([*reported, *others]).reshape(-1, 3)
    return Guess(ranked[:, :2] / (len(edges) - 1), ranked[:, 2], len(reported))
