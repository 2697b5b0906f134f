"""Decoding without the network, when similarities form two well separated levels.

With matches and mismatches that far apart, a single bin is enough to find a short step, and two
steps can be found at the same time.
"""

import numpy as np
from scipy import ndimage

from stepline._support.arrays import Floats, Integers, unit_rows
from stepline.alignment.decoding import priors
from stepline.alignment.decoding.lattice import Posterior, SegmentModel, longest_segment_bins
from stepline.alignment.decoding.spans import Placement, add_overlaps, choose_placements
from stepline.media.sampling import Bins

_NATS_PER_STEP = 40.0
_MIN_SHARE_OF_STEP = 1 / 8
_SMOOTHING_SHARE_OF_STEP = 0.45
# The gap between the levels, in standard deviations. Noise gives 2 to 3, real video up to 4.
_MIN_SEPARATION = 4.75
_LOOK_ALIKE_CORRELATION = 0.95
_PIN_NATS = 1000.0
_MAX_FULL_RATE_PAIRS = 10_000


def distinct_margins(similarity: Floats) -> Floats | None:
    """[M, T] margins: 1 for a match, -1 for a mismatch. None if the two levels overlap."""
    margins, separation = _two_levels(similarity)
    if separation < _MIN_SEPARATION:
        # Noise in single bins can hide the levels, so try again after smoothing over time.
        window = 2 * int(_SMOOTHING_SHARE_OF_STEP * similarity.shape[1] / len(similarity) / 2) + 1
        smooth = ndimage.median_filter(similarity, (1, min(window, 9)), mode="mirror")
        margins, separation = _two_levels(smooth)
    return margins if separation >= _MIN_SEPARATION else None


def place_distinct(
    similarity: Floats, margins: Floats, bins: Bins, marks: Floats
) -> list[list[Placement]]:
    """Each step's placements, by the semi-Markov model.

    `similarity` and `margins` are [M, T]. `marks` [1 + M, T] come from `pin_marks`.
    """
    step_count = len(similarity)
    shares = np.maximum(priors.step_shares(bins.edges, step_count), _MIN_SHARE_OF_STEP)
    odds = np.where(marks[1:], _PIN_NATS * marks[1:], _NATS_PER_STEP * margins * shares)
    kept = _possible_boundaries(odds, bins)
    edges, order = bins.edges[kept], priors.order_prior(step_count)
    max_bins = longest_segment_bins(len(order.steps), len(kept) - 1)
    boundaries = priors.cut_log_odds(bins)[kept]
    posterior = Posterior(
        SegmentModel(
            np.add.reduceat(odds, kept[:-1], axis=1),
            *priors.segment_log_probabilities(edges, boundaries, step_count, max_bins),
            order,
            priors.BACKGROUND_PROBABILITY,
        )
    )
    # Steps that look alike can be told apart only by order, so their spans are not extended.
    profiles = unit_rows(similarity - similarity.mean(axis=1, keepdims=True))
    has_look_alike = (profiles @ profiles.T > _LOOK_ALIKE_CORRELATION).sum(
        axis=1, keepdims=True
    ) > 1
    margins = np.where(has_look_alike | (marks[1:] < 0), -1.0, margins)
    placed = []
    for step, step_margins in enumerate(margins):
        chosen = choose_placements(posterior.segment_probabilities(step), edges)
        placed.append(
            add_overlaps(
                [
                    Placement(kept[placement.first], kept[placement.end], placement.probability)
                    for placement in chosen
                ],
                step_margins,
            )
        )
    return placed


def _possible_boundaries(odds: Floats, bins: Bins) -> Integers:
    """The indices of the bin edges at which a step may start or end.

    These are all edges, unless the problem is large. Then they are the cuts, the edges where the
    best step changes, and the midpoints between those, where a look-alike step may take over.
    """
    if odds.size <= _MAX_FULL_RATE_PAIRS:
        return np.arange(len(bins.edges))
    best = np.where(odds.max(axis=0) > 0, odds.argmax(axis=0), -1)
    changes = np.flatnonzero(np.diff(best, prepend=-2, append=-2))
    cuts = np.flatnonzero(bins.cut_strengths > 1)
    return np.unique(np.concatenate([changes, (changes[:-1] + changes[1:]) // 2, cuts]))


def _two_levels(similarity: Floats) -> tuple[Floats, float]:
    """Fit one high level to each bin's best step, and a low level for each step to the rest.

    Returns margins [M, T], which are 1 and -1 at those levels, and the gap between the levels in
    standard deviations.
    """
    usual_peak = np.quantile(similarity.max(axis=1), 0.75)
    is_high = (similarity == similarity.max(axis=0)) & (similarity > 0.6 * usual_peak)
    if is_high.all(axis=1).any() or usual_peak < 0.1:
        return np.zeros_like(similarity), 0.0
    high, lows = similarity[is_high].mean(), similarity.mean(axis=1, where=~is_high, keepdims=True)
    gaps = np.maximum(high - lows, 1e-9)
    scatter = (similarity - np.where(is_high, high, lows)).std()
    margins = np.clip(2 * (similarity - lows) / gaps - 1, -1.5, 1.5)
    return margins, float(gaps.mean() / (scatter + 1e-9))
