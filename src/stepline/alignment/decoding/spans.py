"""From the probabilities of a step's segments to the spans that are reported."""

from typing import NamedTuple

import numpy as np

from stepline._support.arrays import Floats, Integers, Mask
from stepline.alignment import constants
from stepline.timeline.metrics import pairwise_ious

_CANDIDATE_COUNT = 256


class Placement(NamedTuple):
    """Bins from `first` up to `end`, and the probability of a segment within IoU 0.5 of them."""

    first: int
    end: int
    probability: float


def segment_times(edges: Floats, longest_bins: int) -> Floats:
    """[T, D, 2] the start and end of bins t to t + d. Past the video's end, they stop there."""
    firsts = np.arange(len(edges) - 1)[:, None]
    ends = (firsts + 1 + np.arange(longest_bins)).clip(max=len(edges) - 1)
    return edges[np.stack(np.broadcast_arrays(firsts, ends), axis=-1)]


def absent_steps(presences: Floats) -> Mask:
    """[M] whether each step is left out, from the probabilities [M] of their being shown.

    Doubt about where the task is lowers them all together, and says nothing of any one step. So
    each is measured against their mean, to which one sure step is added.
    """
    return presences < constants.MIN_RELATIVE_PRESENCE * np.append(presences, 1).mean()


def choose_placements(
    probabilities: Floats, edges: Floats, min_expected_count: float
) -> list[Placement]:
    """One placement per expected occurrence of a step, from segment `probabilities` [T, D].

    Each placement maximises the expected IoU. When the boundaries are uncertain, that is safer than
    taking the most probable segment.
    """
    segments, weights = _segments(probabilities)
    expected_count = weights.sum()
    placements: list[Placement] = []
    while len(placements) < max(round(expected_count), 1) and weights.sum() >= min_expected_count:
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
