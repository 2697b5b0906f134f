"""From a trained network's probabilities for each row to every step's spans."""

from typing import NamedTuple

import numpy as np

from stepline._support.arrays import Floats
from stepline.alignment.decoding import priors
from stepline.alignment.decoding.lattice import Posterior, SegmentModel, longest_segment_bins
from stepline.alignment.decoding.spans import choose_placements, choose_runners_up
from stepline.research.grounders.baselines import each_step_alone
from stepline.research.grounders.predictions import Prediction

# Neighbouring rows are no independent witnesses: those of a mean step count as this many.
_WITNESSES_PER_STEP = 6.0
_NATS_AGAINST_BACKGROUND = 1.2
# From this probability for a row's favourite to that one, the row comes to be taken at its word.
_SURE_PROBABILITIES = (0.6, 0.95)
_BACKGROUND_PROBABILITY = 0.7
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
        successors: [M, M] the probability of each step coming next after each other.
    """

    lengths: Floats
    successors: Floats


def decode_jointly(
    log_probabilities: Floats, changes: Floats, habits: Habits | None
) -> list[Prediction]:
    """Each step's spans from the `joint_posterior`."""
    step_count, row_count = log_probabilities[1:].shape
    posterior = joint_posterior(log_probabilities, changes, habits)
    edges = np.linspace(0, 1, row_count + 1)
    return [_prediction(posterior.segment_probabilities(step), edges) for step in range(step_count)]


def joint_posterior(log_probabilities: Floats, changes: Floats, habits: Habits | None) -> Posterior:
    """Forward-backward over all divisions of the video.

    Args:
        log_probabilities: [1 + M, T] of a row showing the background or each step.
        changes: [T] the log-odds of a step beginning or ending in a row.
        habits: None for the same expectations of every manual.
    """
    step_count, row_count = log_probabilities[1:].shape
    edges = np.linspace(0, 1, row_count + 1)
    log_odds = _levelled(log_probabilities) - log_probabilities[0]
    weight = _WITNESSES_PER_STEP * step_count / row_count

    max_rows = longest_segment_bins(step_count, row_count)
    boundaries = np.pad((changes[1:] + changes[:-1]) / 2, 1)
    ending, lengths = priors.ending_log_probabilities(edges, boundaries, max_rows)
    pauses = priors.length_log_density(lengths, _BACKGROUND_MEDIAN / step_count, _BACKGROUND_SPREAD)
    medians = habits.lengths if habits else np.full(step_count, _STEP_MEDIAN)
    spread = _LEARNT_SPREAD if habits else _STEP_SPREAD
    return Posterior(
        SegmentModel(
            (log_odds + _NATS_AGAINST_BACKGROUND) * weight,
            ending,
            ending + pauses,
            _order(step_count, habits),
            _BACKGROUND_PROBABILITY,
            priors.length_log_density(lengths[:1], medians[:, None] / step_count, spread),
        )
    )


def decode_alone(log_probabilities: Floats) -> list[Prediction]:
    """The run of rows around each step's peak."""
    probabilities = np.exp(log_probabilities[1:])
    spans = each_step_alone(probabilities, np.linspace(0, 1, probabilities.shape[1] + 1))
    peaks = probabilities.max(axis=1, keepdims=True)
    return [Prediction(np.array([span]), peak, 1) for span, peak in zip(spans, peaks, strict=True)]


def _levelled(log_probabilities: Floats) -> Floats:
    """[M, T] a step that this video makes likely everywhere, or nowhere, loses that bias.

    Rows that the network is sure of are left alone, or an absent step would be conjured up.
    """
    probabilities = np.exp(log_probabilities)
    levels = probabilities[1:].mean(axis=1, keepdims=True) + 1e-9
    doubts = np.interp(probabilities.max(axis=0), _SURE_PROBABILITIES, [1, 0])
    return log_probabilities[1:] - doubts * np.log(levels / levels.mean())


def _order(step_count: int, habits: Habits | None) -> priors.OrderPrior:
    odds = priors.onward_odds(step_count)
    probabilities = odds / odds.sum(axis=1, keepdims=True)
    if habits:
        between_steps = probabilities[1:, :-1]
        learnt = habits.successors * between_steps.sum(axis=1, keepdims=True)
        between_steps += _LEARNT_SHARE * (learnt - between_steps)
    probabilities += _ANY_ORDER_SHARE * (1 / len(probabilities) - probabilities)
    return priors.OrderPrior(np.arange(step_count), probabilities)


def _prediction(probabilities: Floats, edges: Floats) -> Prediction:
    reported = choose_placements(probabilities, edges, _MIN_PRESENCE)
    reported.sort(key=lambda placement: -placement.probability)
    others = choose_runners_up(probabilities, edges, reported, _RUNNER_UP_COUNT) if reported else []
    ranked = np.array([*reported, *others]).reshape(-1, 3)
    return Prediction(ranked[:, :2] / (len(edges) - 1), ranked[:, 2], len(reported))
