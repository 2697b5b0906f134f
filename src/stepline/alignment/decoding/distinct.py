"""Evidence so clear that it needs no model: matches and mismatches form two separate levels.

Then a single bin is enough to find a short step, and two steps can be seen at once.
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
# Between matches and mismatches, in standard deviations. Noise gives 2 to 3, real video up to 4.
_MIN_SEPARATION = 4.75
_LOOK_ALIKE_CORRELATION = 0.95
_PIN_NATS = 1000.0
_MAX_FULL_RATE_PAIRS = 10_000


def distinct_margins(evidence: Floats) -> Floats | None:
    """[M, T] 1 at the level of a match and -1 at that of a mismatch. None if they blur."""
    margins, separation = _two_levels(evidence)
    if separation < _MIN_SEPARATION:
        # Noise that is independent from bin to bin hides levels that a whole step would reveal.
        window = 2 * int(_SMOOTHING_SHARE_OF_STEP * evidence.shape[1] / len(evidence) / 2) + 1
        smooth = ndimage.median_filter(evidence, (1, min(window, 9)), mode="mirror")
        margins, separation = _two_levels(smooth)
    return margins if separation >= _MIN_SEPARATION else None


def place_distinct(
    evidence: Floats, margins: Floats, bins: Bins, marks: Floats
) -> list[list[Placement]]:
    """Each step's placements, for `evidence` and `margins` [M, T] and `pin_marks` [1 + M, T]."""
    step_count = len(evidence)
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
    # Only order tells apart a step that has a twin in the manual.
    shapes = unit_rows(evidence - evidence.mean(axis=1, keepdims=True))
    has_twin = (shapes @ shapes.T > _LOOK_ALIKE_CORRELATION).sum(axis=1, keepdims=True) > 1
    margins = np.where(has_twin | (marks[1:] < 0), -1.0, margins)
    placed = []
    for step, own in enumerate(margins):
        chosen = choose_placements(posterior.segment_probabilities(step), edges)
        placed.append(
            add_overlaps(
                [Placement(kept[at.first], kept[at.end], at.probability) for at in chosen], own
            )
        )
    return placed


def _possible_boundaries(odds: Floats, bins: Bins) -> Integers:
    """The indices of the edges to consider: all, or for a long manual those that can matter.

    These are where the best step changes, the cuts, and the middles, where a twin may take over.
    """
    if odds.size <= _MAX_FULL_RATE_PAIRS:
        return np.arange(len(bins.edges))
    best = np.where(odds.max(axis=0) > 0, odds.argmax(axis=0), -1)
    changes = np.flatnonzero(np.diff(best, prepend=-2, append=-2))
    cuts = np.flatnonzero(bins.cut_strengths > 1)
    return np.unique(np.concatenate([changes, (changes[:-1] + changes[1:]) // 2, cuts]))


def _two_levels(evidence: Floats) -> tuple[Floats, float]:
    """Explain the evidence as a high level for each bin's best step, and a low one for each step.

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
