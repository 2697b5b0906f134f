"""From the chances of a step's segments to the spans that are reported."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from stepline._arrays import Floats
from stepline.grounding.metrics import pairwise_ious

# Below this expected count a step is absent.
_MIN_PRESENCE = 0.25
_CANDIDATE_COUNT = 256
_MIN_MARGIN_OF_OWN_RUN = 2.0
# Two steps at once each reach about 0, midway between a match and a mismatch.
_HALF_SHOWN = -0.25


class Placement(NamedTuple):
    """The cells from `first` up to `end`, and the chance of a segment within IoU 0.5 of them."""

    first: int
    end: int
    chance: float


def choose_placements(chances: Floats, edges: Floats) -> list[Placement]:
    """One placement for each time that a step is expected, from segment `chances` [T, D].

    Each has the highest expected IoU, which hedges where the likeliest segment would gamble.
    """
    firsts, extra_cells = np.nonzero(chances > 1e-9)
    ends, weights = firsts + extra_cells + 1, chances[firsts, extra_cells]
    expected_count = weights.sum()
    placements: list[Placement] = []
    while len(placements) < max(round(expected_count), 1) and weights.sum() >= _MIN_PRESENCE:
        # Evenly spaced quantiles stand for the whole distribution, with nothing random.
        cumulative = weights.cumsum()
        quantiles = (np.arange(_CANDIDATE_COUNT) + 0.5) / _CANDIDATE_COUNT * cumulative[-1]
        picks, counts = np.unique(np.searchsorted(cumulative, quantiles), return_counts=True)
        candidates = np.stack([edges[firsts[picks]], edges[ends[picks]]], axis=1)
        ious = pairwise_ious(candidates, candidates)
        best = (ious @ counts).argmax()
        chance = (ious[best] >= 0.5) @ counts / _CANDIDATE_COUNT * cumulative[-1]
        placement = Placement(int(firsts[picks[best]]), int(ends[picks[best]]), min(chance, 1.0))
        placements.append(placement)
        weights = weights * ((ends <= placement.first) | (firsts >= placement.end))
    return placements


def add_overlaps(placements: list[Placement], margins: Floats) -> list[Placement]:
    """Give a step all of each matching stretch that it holds a part of. See `Trust.margins` [T].

    A path has one step at a time, so steps done together split their common time, or one gets none.
    """
    runs = (
        np.flatnonzero(np.diff(margins > _HALF_SHOWN, prepend=False, append=False))
        .reshape(-1, 2)
        .tolist()
    )
    if not placements:
        clear = [run for run in runs if margins[slice(*run)].sum() > _MIN_MARGIN_OF_OWN_RUN]
        return [Placement(first, end, 0.5) for first, end in clear]
    # A step that still half shows while another is done inside it has not stopped.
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
                max(part.chance for part in parts),
            )
            placements = [whole, *(other for other in placements if other not in parts)]
    return sorted(placements)
