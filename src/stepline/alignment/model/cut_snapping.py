"""A video that is cut at its steps, and nowhere else to speak of.

The network weighs each cut separately and hedges between them. Counting them all says more.
"""

import numpy as np

from stepline._support.arrays import Floats
from stepline.alignment.decoding.spans import Placement

_CLEAR_CUT_STRENGTH = 1.0
# There must be about as many clear cuts as boundaries, and most must then be boundaries.
_MIN_CUTS_PER_BOUNDARY, _MAX_CUTS_PER_BOUNDARY, _MIN_USED_SHARE = 0.7, 1.5, 0.7
_MIN_BOUNDARIES, _PIN_NATS = 3, 1000.0
_NATS_PER_STRENGTH, _MAX_STRENGTH = 2.0, 1.5
_LEAST_PROBABILITY, _LEAST_STEP_SHARE = 0.05, 0.15


def placed_at_cuts(
    placements: list[list[Placement]],
    probabilities: Floats,
    shares: Floats,
    cuts: Floats,
    marks: Floats,
) -> list[list[Placement]]:
    """The `placements` moved onto the `cuts` [T + 1], if they are single and in order.

    `probabilities` [M, T] are the network's, for bins that are `shares` [T] of a mean step long.
    `marks` [1 + M, T] are from `pin_marks`.
    """
    shown = [
        step
        for step, step_placements in enumerate(placements)
        if step_placements and marks[1 + step].max() >= 0
    ]
    firsts = [placement.first for step in shown for placement in placements[step]]
    clear_count, boundary_count = (cuts > _CLEAR_CUT_STRENGTH).sum(), len(shown) - 1
    if (
        boundary_count < _MIN_BOUNDARIES
        or len(firsts) > len(shown)
        or firsts != sorted(firsts)
        or not _MIN_CUTS_PER_BOUNDARY <= clear_count / boundary_count <= _MAX_CUTS_PER_BOUNDARY
    ):
        return placements
    nats = (
        np.log(np.vstack([1 - probabilities.sum(axis=0), probabilities]) + _LEAST_PROBABILITY)
        * shares
    )
    nats[marks < 0] = -_PIN_NATS
    edges = _best_edges(nats[[0, *np.add(shown, 1)]], shares, cuts)
    if (cuts[edges] > _CLEAR_CUT_STRENGTH).sum() < _MIN_USED_SHARE * max(
        clear_count, boundary_count
    ):
        return placements
    moved = list(placements)
    for step, first, end in zip(shown, edges, edges[1:], strict=False):
        mass = probabilities[step] * shares
        inside = mass[first:end].sum()
        moved[step] = [
            Placement(first, end, inside / (shares[first:end].sum() + mass.sum() - inside))
        ]
    return moved


def _best_edges(nats: Floats, shares: Floats, cuts: Floats) -> list[int]:
    """[K + 1] for K steps in a row. `nats` [1 + K, T] are for idle time, at the ends, and each."""
    places = np.append(0, shares.cumsum())
    idle, *steps = np.pad(nats.cumsum(axis=1), ((0, 0), (1, 0)))
    lengths = places - places[:, None]
    # Step lengths are about log-normal.
    by_length = np.where(lengths > 0, -(np.log(lengths.clip(min=_LEAST_STEP_SHARE)) ** 2), -np.inf)
    bonus = _NATS_PER_STRENGTH * cuts.clip(max=_MAX_STRENGTH)
    # An opening or an ending needs a cut, but earns no bonus, or any first cut would make one.
    outside = np.where(cuts > _CLEAR_CUT_STRENGTH, 0, -np.inf)
    outside[[0, -1]] = 0
    totals, backpointers = idle + outside, []
    for index, cumulative in enumerate(steps):
        options = (totals + bonus * (index > 0) - cumulative)[:, None] + cumulative + by_length
        backpointers.append(options.argmax(axis=0))
        totals = options.max(axis=0)
    edges = [int((totals - idle + outside).argmax())]
    for pointers in reversed(backpointers):
        edges.append(int(pointers[edges[-1]]))
    return edges[::-1]
