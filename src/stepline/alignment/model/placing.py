"""From each bin's probability of showing a step to that step's spans."""

from itertools import combinations

import numpy as np

from stepline._support.arrays import Floats
from stepline.alignment.decoding.spans import Placement

_MAX_REPEATS, _MAX_ITERATIONS = 8, 20
# A further span needs this mean probability, and this length in mean steps.
_MIN_REPEAT_PROBABILITY, _MIN_REPEAT_STEPS = 0.6, 0.2
_NEAR_STEPS, _LEAST_POWER, _SHARPENING = 1.0, 1.2, 3.0
# Two runs that are each this likely, with a gap this unlikely, are two spans and not one hedge.
_CLEAR_PROBABILITY, _GAP_PROBABILITY, _MIN_GAP_STEPS = 0.6, 0.15, 0.2


def place_step(probabilities: Floats, shares: Floats) -> list[Placement]:
    """For `probabilities` [T] of bins that are `shares` [T] of a mean step long.

    A placement's `probability` is its expected IoU, were there no other.
    """
    left = _sharpened(probabilities, shares)
    placements: list[Placement] = []
    while len(placements) < _MAX_REPEATS:
        best = _best_overlap(left, shares)
        first, end = _clearest_part(left, shares, *best[:2])
        length = shares[first:end].sum()
        mean = left[first:end] @ shares[first:end] / length
        if placements and (mean < _MIN_REPEAT_PROBABILITY or length < _MIN_REPEAT_STEPS):
            break
        placements.append(Placement(first, end, best.probability))
        left[max(first - 1, 0) : end + 1] = 0
    return placements


def parted(placements: list[list[Placement]], mass: Floats) -> list[list[Placement]]:
    """Where two placements overlap, move their boundary to where the likelier step changes.

    `mass` [M, T] is how much of each bin each step is expected to have.
    """
    claims = mass / (mass.sum(axis=1, keepdims=True) + 1e-12)
    placements = list(map(list, placements))
    takes = [
        (step, index)
        for step, step_placements in enumerate(placements)
        for index in range(len(step_placements))
    ]
    takes.sort(key=lambda take: sum(placements[take[0]][take[1]][:2]))
    for (step, index), (other, other_index) in combinations(takes, 2):
        early, late = placements[step][index], placements[other][other_index]
        if not early.first <= late.first < early.end <= late.end:
            continue
        low, high = max(late.first, early.first + 1), min(early.end, late.end - 1)
        if low <= high:
            edge = low + int(
                np.append(0, (claims[step] - claims[other])[low:high].cumsum()).argmax()
            )
            placements[step][index] = early._replace(end=edge)
            placements[other][other_index] = late._replace(first=edge)
    return placements


def _sharpened(probabilities: Floats, shares: Floats) -> Floats:
    """Probability that lies scattered far from the peak would widen the span, and gain nothing."""
    places, mass = shares.cumsum(), probabilities * shares + 1e-15
    is_far = np.abs(places - places[probabilities.argmax()]) > _NEAR_STEPS + mass.sum()
    power = _LEAST_POWER + _SHARPENING * (mass @ is_far) / mass.sum()
    return (probabilities / (probabilities.max() + 1e-15)) ** power * probabilities.max() + 1e-15


def _best_overlap(probabilities: Floats, shares: Floats) -> Placement:
    """The run with the most expected intersection over expected union, by Dinkelbach's method."""
    mass, lengths = (np.append(0, amounts.cumsum()) for amounts in (probabilities * shares, shares))
    peak = int(probabilities.argmax())
    first, end, ratio = peak, peak + 1, -1.0
    for _ in range(_MAX_ITERATIONS):
        inside = mass[end] - mass[first]
        earlier, ratio = ratio, inside / (lengths[end] - lengths[first] + mass[-1] - inside)
        if ratio <= earlier + 1e-9:
            break
        gains = (1 + ratio) * mass - ratio * lengths
        end = int((gains[1:] - np.minimum.accumulate(gains[:-1])).argmax()) + 1
        first = int(gains[:end].argmin())
    return Placement(first, end, float(ratio))


def _clearest_part(probabilities: Floats, shares: Floats, first: int, end: int) -> tuple[int, int]:
    inside = probabilities[first:end]
    runs = np.flatnonzero(np.diff(inside < _GAP_PROBABILITY, prepend=False, append=False)) + first
    for begin, finish in runs.reshape(-1, 2).tolist():
        sides = [(first, begin), (finish, end)]
        is_clear = all(
            probabilities[slice(*side)].max(initial=0) > _CLEAR_PROBABILITY for side in sides
        )
        if is_clear and shares[begin:finish].sum() > _MIN_GAP_STEPS:
            longer = max(sides, key=lambda side: probabilities[slice(*side)] @ shares[slice(*side)])
            return _clearest_part(probabilities, shares, *longer)
    return first, end
