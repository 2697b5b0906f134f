"""How far to believe the evidence, against the priors on order and length."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.special import logsumexp

from stepline._arrays import Floats
from stepline.grounding.priors import step_shares

# Murky evidence. Neighbouring frames share their errors, so a whole step counts as few looks.
_MURKY_NATS_PER_STEP = 2.0
_MAX_MURKY_NATS = 10.0
_BACKGROUND_LEVEL = 0.3
# A moment that resembles many steps says less about each.
_COMPETITION = 0.4
# Chance matches are seldom strong, and seldom far ahead of every other step.
_STRONG_LEVEL = 1.0
_LEAD_WEIGHT, _LEAD_FLOOR = 2.0, 0.7

# Distinct evidence, where a single cell is enough to find a short step.
_DISTINCT_NATS_PER_STEP = 40.0
_MIN_SHARE_OF_STEP = 1 / 8
_SMOOTHING_SHARE_OF_STEP = 0.45
# Between matches and mismatches, in standard deviations. Noise gives 2 to 3, real video up to 4.
_MURKY_SEPARATION, _DISTINCT_SEPARATION = 4.3, 5.2


class Trust(NamedTuple):
    """Evidence as log-odds.

    Attributes:
        log_odds: [M, T] for a cell showing a step rather than background.
        distinctness: From 0, where matches fade into mismatches, to 1, where they stand apart.
        margins: [M, T] 1 at the level of a match and -1 at that of a mismatch.
    """

    log_odds: Floats
    distinctness: float
    margins: Floats


def weigh(evidence: Floats, edges: Floats) -> Trust:
    """Weigh `evidence` [M, T] for the cells between `edges` [T + 1]."""
    share_of_step = step_shares(edges, len(evidence))
    murky = _capped(_MURKY_NATS_PER_STEP * _murky_scores(evidence) * share_of_step)
    margins, separation = _two_levels(evidence)
    if separation < _DISTINCT_SEPARATION:
        # Noise that is independent from cell to cell hides levels that a whole step would reveal.
        window = 2 * int(_SMOOTHING_SHARE_OF_STEP * evidence.shape[1] / len(evidence) / 2) + 1
        smooth = _two_levels(ndimage.median_filter(evidence, (1, min(window, 9)), mode="nearest"))
        margins, separation = max((margins, separation), smooth, key=lambda levels: levels[1])
    distinct = _DISTINCT_NATS_PER_STEP * margins * np.maximum(share_of_step, _MIN_SHARE_OF_STEP)
    distinctness = float(np.interp(separation, [_MURKY_SEPARATION, _DISTINCT_SEPARATION], [0, 1]))
    return Trust(murky + distinctness * (distinct - murky), distinctness, margins)


def _murky_scores(evidence: Floats) -> Floats:
    """[M, T] positive where a step is likelier than background."""
    rivals = (logsumexp(2 * evidence, axis=0) - np.log(len(evidence))) / 2
    runner_up = np.sort(np.pad(evidence, ((0, 1), (0, 0))), axis=0)[-2]
    lead = np.maximum(evidence - np.maximum(runner_up, _LEAD_FLOOR), 0)
    strength = np.maximum(evidence - _STRONG_LEVEL, 0)
    return evidence - _BACKGROUND_LEVEL - _COMPETITION * rivals + strength + _LEAD_WEIGHT * lead


def _capped(log_odds: Floats) -> Floats:
    """Limit what one step can gain: minutes of the same view are one observation, not hundreds."""
    gains = np.maximum(log_odds, 0)
    excess = np.maximum(gains.sum(axis=1, keepdims=True) / _MAX_MURKY_NATS, 1)
    return log_odds - gains + gains / excess


def _two_levels(evidence: Floats) -> tuple[Floats, float]:
    """Explain the evidence as a high level for each cell's best step, and a low one for each step.

    Returns margins [M, T], which are 1 and -1 at those levels, and the levels' separation.
    """
    usual_peak = np.quantile(evidence.max(axis=1), 0.75)
    is_high = (evidence == evidence.max(axis=0)) & (evidence > 0.6 * usual_peak)
    if is_high.all(axis=1).any() or usual_peak < 0.1:
        return np.zeros_like(evidence), 0.0
    high, lows = evidence[is_high].mean(), evidence.mean(axis=1, where=~is_high, keepdims=True)
    gaps = np.maximum(high - lows, 1e-9)
    scatter = (evidence - np.where(is_high, high, lows)).std()
    margins = np.clip(2 * (evidence - lows) / gaps - 1, -1.5, 1.5)
    return margins, float(gaps.mean() / (scatter + 1e-9))
