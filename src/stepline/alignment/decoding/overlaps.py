"""Where two steps' spans may overlap, and where they may not."""

from itertools import combinations

import numpy as np

from stepline._support.arrays import Floats, Mask
from stepline.alignment.constants import LIKELY
from stepline.alignment.decoding.spans import Placement


def parted(placements: list[list[Placement]], mass: Floats) -> list[list[Placement]]:
    """Where two likely placements overlap, move their boundary to where the likelier step changes.

    Each was chosen alone, and so may have hedged. Doubtful ones are left to do so. `mass` [M, T] is
    how much of each bin each step is expected to have.
    """
    claims = mass / (mass.sum(axis=1, keepdims=True) + 1e-12)
    placements = list(map(list, placements))
    takes = [
        (step, index)
        for step, some in enumerate(placements)
        for index, placement in enumerate(some)
        if placement.probability >= LIKELY
    ]
    takes.sort(key=lambda take: sum(placements[take[0]][take[1]][:2]))
    for (step, index), (other, other_index) in combinations(takes, 2):
        early, late = placements[step][index], placements[other][other_index]
        if not early.first <= late.first < early.end <= late.end:
            continue
        low, high = max(late.first, early.first + 1), min(early.end, late.end - 1)
        if low <= high:
            leads = np.append(0, (claims[step] - claims[other])[low:high].cumsum())
            edge = low + int(leads.argmax())
            placements[step][index] = early._replace(end=edge)
            placements[other][other_index] = late._replace(first=edge)
    return placements


def extended(placements: list[list[Placement]], under_way: Floats) -> list[list[Placement]]:
    """The placements, grown over the bins in which their step goes on beside another.

    A path has one step at a time, so it gives their common time to only one of them. `under_way`
    [M, T] are probabilities that need not add up to 1 in a bin.
    """
    is_likely = under_way > LIKELY
    is_shared = is_likely & (is_likely.sum(axis=0) > 1)
    return list(map(_extended, placements, under_way, is_shared))


def _extended(placements: list[Placement], under_way: Floats, is_shared: Mask) -> list[Placement]:
    runs = np.flatnonzero(np.diff(is_shared, prepend=False, append=False)).reshape(-1, 2).tolist()
    for first, end in runs:
        if parts := [part for part in placements if part.first <= end and first <= part.end]:
            firsts, ends, probabilities = zip(*parts, strict=True)
            first, end = min(first, *firsts), max(end, *ends)
            # The paths were split over which of the steps to show, and so doubt them too much.
            joined = Placement(first, end, max(*probabilities, float(under_way[first:end].min())))
            placements = [*(part for part in placements if part not in parts), joined]
    return placements
