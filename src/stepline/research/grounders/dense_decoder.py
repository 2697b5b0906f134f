"""Decodes per-row step probabilities into each step's spans."""

from typing import NamedTuple

import numpy as np

from stepline._support.arrays import Floats
from stepline.alignment.decoding.spans import choose_placements, choose_runners_up
from stepline.research.grounders import segment_priors as priors
from stepline.research.grounders.baselines import each_step_alone
from stepline.research.grounders.lattice import Posterior, SegmentModel, longest_segment_bins
from stepline.research.grounders.predictions import Prediction

# Neighbouring rows are correlated, so those of an average step count as this many observations.
_INDEPENDENT_ROWS_PER_STEP = 6.0
_NATS_AGAINST_BACKGROUND = 1.2
# As a row's top probability rises from the first value to the second, debiasing fades out.
_SURE_PROBABILITIES = (0.6, 0.95)
_BACKGROUND_PROBABILITY = 0.7
# Log-normal length priors. Medians are fractions of the mean step's length.
_BACKGROUND_MEDIAN, _BACKGROUND_SPREAD = 0.2, 1.0
_STEP_MEDIAN, _STEP_SPREAD, _LEARNT_SPREAD = 0.6, 0.8, 0.5
# Training shows only some orders, so the manual's order and a uniform prior keep some weight.
_LEARNT_SHARE, _ANY_ORDER_SHARE = 0.6, 0.1
_MIN_EXPECTED_COUNT = 0.1
_RUNNER_UP_COUNT = 4


class StepPriors(NamedTuple):
    """Priors on the lengths and the order of a manual's steps.

    Attributes:
        lengths: [M] each step's median length, as a share of the mean step's.
        successors: [M, M] the probability that the column's step directly follows the row's.
    """

    lengths: Floats
    successors: Floats


def decode_jointly(
    log_probabilities: Floats, boundary_logits: Floats, step_priors: StepPriors | None
) -> list[Prediction]:
    """Each step's spans from the `joint_posterior`."""
    step_count, row_count = log_probabilities[1:].shape
    posterior = joint_posterior(log_probabilities, boundary_logits, step_priors)
    edges = np.linspace(0, 1, row_count + 1)
    return [_prediction(posterior.segment_probabilities(step), edges) for step in range(step_count)]


def joint_posterior(
    log_probabilities: Floats, boundary_logits: Floats, step_priors: StepPriors | None
) -> Posterior:
    """Forward-backward over all segmentations of the video.

    Args:
        log_probabilities: [1 + M, T] of a row showing the background or each step.
        boundary_logits: [T] the log-odds of a step beginning or ending in a row.
        step_priors: Learnt priors, or None for generic ones.
    """
    step_count, row_count = log_probabilities[1:].shape
    edges = np.linspace(0, 1, row_count + 1)
    log_odds = _debiased(log_probabilities) - log_probabilities[0]
    weight = _INDEPENDENT_ROWS_PER_STEP * step_count / row_count

    max_rows = longest_segment_bins(step_count, row_count)
    boundaries = np.pad((boundary_logits[1:] + boundary_logits[:-1]) / 2, 1)
    ending, lengths = priors.ending_log_probabilities(edges, boundaries, max_rows)
    pauses = priors.length_log_density(lengths, _BACKGROUND_MEDIAN / step_count, _BACKGROUND_SPREAD)
    medians = step_priors.lengths if step_priors else np.full(step_count, _STEP_MEDIAN)
    spread = _LEARNT_SPREAD if step_priors else _STEP_SPREAD
    return Posterior(
        SegmentModel(
            (log_odds + _NATS_AGAINST_BACKGROUND) * weight,
            ending,
            ending + pauses,
            _order_prior(step_count, step_priors),
            _BACKGROUND_PROBABILITY,
            priors.length_log_density(lengths[:1], medians[:, None] / step_count, spread),
        )
    )


def decode_alone(log_probabilities: Floats) -> list[Prediction]:
    """Decode each step independently, as the run of rows around its peak."""
    probabilities = np.exp(log_probabilities[1:])
    spans = each_step_alone(probabilities, np.linspace(0, 1, probabilities.shape[1] + 1))
    peaks = probabilities.max(axis=1, keepdims=True)
    return [Prediction(np.array([span]), peak, 1) for span, peak in zip(spans, peaks, strict=True)]


def _debiased(log_probabilities: Floats) -> Floats:
    """[M, T] log probabilities, with each step's mean level in this video divided out.

    Rows with a confident prediction are left as they are, or an absent step would be detected.
    """
    probabilities = np.exp(log_probabilities)
    step_means = probabilities[1:].mean(axis=1, keepdims=True) + 1e-9
    uncertainty = np.interp(probabilities.max(axis=0), _SURE_PROBABILITIES, [1, 0])
    return log_probabilities[1:] - uncertainty * np.log(step_means / step_means.mean())


def _order_prior(step_count: int, step_priors: StepPriors | None) -> Floats:
    odds = priors.onward_odds(step_count)
    probabilities = odds / odds.sum(axis=1, keepdims=True)
    if step_priors:
        between_steps = probabilities[1:, :-1]
        learnt = step_priors.successors * between_steps.sum(axis=1, keepdims=True)
        between_steps += _LEARNT_SHARE * (learnt - between_steps)
    probabilities += _ANY_ORDER_SHARE * (1 / len(probabilities) - probabilities)
    return probabilities


def _prediction(probabilities: Floats, edges: Floats) -> Prediction:
    reported = choose_placements(probabilities, edges, _MIN_EXPECTED_COUNT)
    reported.sort(key=lambda placement: -placement.probability)
    others = choose_runners_up(probabilities, edges, reported, _RUNNER_UP_COUNT) if reported else []
    ranked = np.array([*reported, *others]).reshape(-1, 3)
    return Prediction(ranked[:, :2] / (len(edges) - 1), ranked[:, 2], len(reported))
