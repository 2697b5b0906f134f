"""How far to believe the evidence, against the priors on order and length."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from stepline._arrays import Floats, Mask

# Murky evidence. Neighbouring frames share their errors, so a whole step counts as few looks.
_NATS_PER_STEP = 2.5
_BACKGROUND_LEVEL = 0.3
# A moment that resembles many steps says less about each.
_COMPETITION = 0.4
# Distinct evidence.
_DISTINCT_NATS_PER_STEP = 40.0
_MIN_SHARE_OF_STEP = 1 / 8
# Separations in standard deviations. Noise alone gives 2 to 3.
_MURKY_SEPARATION, _DISTINCT_SEPARATION = 3.5, 5.0


class Trust(NamedTuple):
    """Evidence as log-odds.

    Attributes:
        log_odds: [M, T] for a cell showing a step rather than background.
        distinctness: From 0, where matches fade into mismatches, to 1, where they stand apart.
        is_match: [M, T] where the evidence is nearer to a match than to a mismatch.
    """

    log_odds: Floats
    distinctness: float
    is_match: Mask


def weigh(evidence: Floats, edges: Floats) -> Trust:
    """Weigh `evidence` [M, T] for the cells between `edges` [T + 1]."""
    share_of_step = np.diff(edges) / edges[-1] * len(evidence)
    rivals = (logsumexp(2 * evidence, axis=0) - np.log(len(evidence))) / 2
    murky = _NATS_PER_STEP * (evidence - _COMPETITION * rivals - _BACKGROUND_LEVEL) * share_of_step

    is_winner = (evidence == evidence.max(axis=0)) & (
        evidence > np.quantile(evidence.max(axis=1), 0.75) / 2
    )
    if is_winner.all() or not is_winner.any():
        return Trust(murky, 0.0, np.zeros_like(is_winner))
    high, low = evidence[is_winner].mean(), evidence[~is_winner].mean()
    scatter = (evidence - np.where(is_winner, high, low)).std()
    separation = (high - low) / (scatter + 1e-9)
    distinctness = float(np.interp(separation, [_MURKY_SEPARATION, _DISTINCT_SEPARATION], [0, 1]))
    margin = np.clip((2 * evidence - high - low) / max(high - low, 1e-9), -1.5, 1.5)
    distinct = _DISTINCT_NATS_PER_STEP * margin * np.maximum(share_of_step, _MIN_SHARE_OF_STEP)
    return Trust(murky + distinctness * (distinct - murky), distinctness, margin > 0)
