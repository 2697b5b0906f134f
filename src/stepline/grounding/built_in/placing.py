"""From each cell's chance of showing a step to that step's spans."""

import numpy as np

from stepline._arrays import Floats
from stepline.grounding.spans import Placement

_MAX_REPEATS, _MAX_ROUNDS = 8, 20
# A further span needs this mean chance, and this length in mean steps.
_MIN_REPEAT_CHANCE, _MIN_REPEAT_STEPS = 0.6, 0.2
# Two runs that are each this likely, with a gap this unlikely, are two spans and not one hedge.
_CLEAR_CHANCE, _GAP_CHANCE, _MIN_GAP_STEPS = 0.6, 0.15, 0.2


def place_step(chances: Floats, shares: Floats) -> list[Placement]:
    """For `chances` [T] of cells that are `shares` [T] of a mean step long.

    A placement's `chance` is its expected IoU, were there no other.
    """
    left = chances.copy()
    placements: list[Placement] = []
    while len(placements) < _MAX_REPEATS:
        best = _best_overlap(left, shares)
        first, end = _clearest_part(left, shares, *best[:2])
        length = shares[first:end].sum()
        mean = left[first:end] @ shares[first:end] / length
        if placements and (mean < _MIN_REPEAT_CHANCE or length < _MIN_REPEAT_STEPS):
            break
        placements.append(Placement(first, end, best.chance))
        left[max(first - 1, 0) : end + 1] = 0
    return placements


def _best_overlap(chances: Floats, shares: Floats) -> Placement:
    """The run with the most expected intersection over expected union, by Dinkelbach's method."""
    held, lengths = (np.append(0, own.cumsum()) for own in (chances * shares, shares))
    peak = int(chances.argmax())
    first, end, ratio = peak, peak + 1, -1.0
    for _ in range(_MAX_ROUNDS):
        inside = held[end] - held[first]
        earlier, ratio = ratio, inside / (lengths[end] - lengths[first] + held[-1] - inside)
        if ratio <= earlier + 1e-9:
            break
        gains = (1 + ratio) * held - ratio * lengths
        end = int((gains[1:] - np.minimum.accumulate(gains[:-1])).argmax()) + 1
        first = int(gains[:end].argmin())
    return Placement(first, end, float(ratio))


def _clearest_part(chances: Floats, shares: Floats, first: int, end: int) -> tuple[int, int]:
    inside = chances[first:end]
    runs = np.flatnonzero(np.diff(inside < _GAP_CHANCE, prepend=False, append=False)) + first
    for begin, finish in runs.reshape(-1, 2).tolist():
        sides = [(first, begin), (finish, end)]
        is_clear = all(chances[slice(*own)].max(initial=0) > _CLEAR_CHANCE for own in sides)
        if is_clear and shares[begin:finish].sum() > _MIN_GAP_STEPS:
            longer = max(sides, key=lambda own: chances[slice(*own)] @ shares[slice(*own)])
            return _clearest_part(chances, shares, *longer)
    return first, end
