"""From the probabilities of a step's segments to the spans that are reported."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from stepline._support.arrays import Floats, Integers
from stepline.timeline.metrics import pairwise_ious

# Below this expected count a step is absent.
MIN_PRESENCE = 0.25
_CANDIDATE_COUNT = 256
_MIN_MARGIN_OF_UNPLACED_RUN = 2.0
# Two simultaneous steps each have a margin near 0, midway between a match and a mismatch.
_HALF_SHOWN = -0.25


class Placement(NamedTuple):
    """Bins from `first` up to `end`, and the probability of a segment within IoU 0.5 of them."""

    first: int
    end: int
    probability: float


def choose_placements(
    probabilities: Floats, edges: Floats, min_presence: float = MIN_PRESENCE
) -> list[Placement]:
    """One placement per expected occurrence of a step, from segment `probabilities` [T, D].

    Each placement maximises the expected IoU. When the boundaries are uncertain, that is safer than
    taking the most probable segment.
    """
    segments, weights = _segments(probabilities)
    expected_count = weights.sum()
    placements: list[Placement] = []
    while len(placements) < max(round(expected_count), 1) and weights.sum() >= min_presence:
        placements.append(chosen := _best_placement(segments, weights, edges))
        weights = weights * ((segments[:, 1] <= chosen.first) | (segments[:, 0] >= chosen.end))
    return placements


def choose_runners_up(
    probabilities: Floats, edges: Floats, placements: list[Placement], count: int
) -> list[Placement]:
    """Up to `count` alternatives, each best for the segments not yet matched at IoU 0.5."""
    segments, weights = _segments(probabilities)
    chosen = list(placements)
    while len(chosen) < len(placements) + count:
        taken = edges[np.array([(first, end) for first, end, _ in chosen])]
        unmatched = weights * (pairwise_ious(edges[segments], taken) < 0.5).all(axis=1)
        if not unmatched.any():
            break
        chosen.append(_best_placement(segments, unmatched, edges))
    return chosen[len(placements) :]


def _segments(probabilities: Floats) -> tuple[Integers, Floats]:
    """The first and end bins [N, 2] of the possible segments, and their probabilities [N]."""
    firsts, extra_bins = np.nonzero(probabilities > 1e-9)
    return np.stack([firsts, firsts + extra_bins + 1], axis=1), probabilities[firsts, extra_bins]


def _best_placement(segments: Integers, weights: Floats, edges: Floats) -> Placement:
    # Evenly spaced quantiles approximate the distribution without random sampling.
    cumulative = weights.cumsum()
    quantiles = (np.arange(_CANDIDATE_COUNT) + 0.5) / _CANDIDATE_COUNT * cumulative[-1]
    picks, counts = np.unique(np.searchsorted(cumulative, quantiles), return_counts=True)
    candidates = edges[segments[picks]]
    ious = pairwise_ious(candidates, candidates)
    best = (ious @ counts).argmax()
    probability = (ious[best] >= 0.5) @ counts / _CANDIDATE_COUNT * cumulative[-1]
    first, end = segments[picks[best]].tolist()
    return Placement(first, end, min(probability, 1.0))


def add_overlaps(placements: list[Placement], margins: Floats) -> list[Placement]:
    """Extend a step's placements over the matching runs of bins that they touch.

    A path has one step at a time, so simultaneous steps split their common time, or one gets none.
    `margins` [T] are the step's row of `distinct_margins`.
    """
    runs = (
        np.flatnonzero(np.diff(margins > _HALF_SHOWN, prepend=False, append=False))
        .reshape(-1, 2)
        .tolist()
    )
    if not placements:
        clear = [run for run in runs if margins[slice(*run)].sum() > _MIN_MARGIN_OF_UNPLACED_RUN]
        return [Placement(first, end, 0.5) for first, end in clear]
    # Join two placements if the step stays partly visible between them.
    runs += [
        [early.end - 1, late.first + 1]
        for early, late in pairwise(sorted(placements))
        if early.end == late.first or margins[early.end : late.first].mean() > _HALF_SHOWN
    ]
    for first, end in runs:
        parts = [part for part in placements if part.first < end and first < part.end]
        if parts:
            whole = Placement(
                min(first, *(part.first for part in parts)),
                max(end, *(part.end for part in parts)),
                max(part.probability for part in parts),
            )
            placements = [whole, *(other for other in placements if other not in parts)]
    return sorted(placements)
