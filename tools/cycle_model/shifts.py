"""Putting takes of one task together as a camera would record a shift."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from stepline._support.arrays import Floats
from stepline.timeline.metrics import Interval
from tools.default_model.chance import log_uniform, weighted
from tools.default_model.films import mixed
from tools.default_model.footage import Footage


class Shift(NamedTuple):
    """Its `cycles` are counted in moments. One that is cut off reaches past the footage.

    A cycle is a whole take, with whatever leads up to its first step. The model trims that.
    """

    footage: Footage
    cycles: list[Interval]


def draw_shift(
    perform: Callable[[], Footage],
    stray: Callable[[int], Footage],
    cycle_count: int,
    most_moments: int,
    random: Generator,
) -> Shift:
    """`perform` gives a new take, and `stray` at least so many moments of other work."""
    gaps = _Gaps(stray, random)
    gap_share = weighted(
        random, {0: 0.45, 0.4: 0.15, 1: 0.4} if cycle_count > 1 else {0: 3, 0.7: 2}
    )
    rework_share = weighted(random, {0: 0.65, 0.3: 0.2, 1: 0.15})
    pause_share = weighted(random, {0: 0.85, 0.5: 0.15})
    moved_share = weighted(random, {0: 0.5, 0.25: 0.35, 1: 0.15})
    parts, cycles = list[Footage](), list[Interval]()
    while len(cycles) < cycle_count and _length(parts) < 1.3 * most_moments:
        take = perform()
        take = _elsewhere(take, random) if random.random() < moved_share else take
        take = _reworked(take, random) if random.random() < rework_share else take
        if not take.shown.any():
            parts.append(take)
            continue
        if random.random() < gap_share * (1 if parts else 0.6):
            parts.append(gaps.beside(parts[-1] if parts else take, -bool(parts), len(take.rows)))
        if random.random() < pause_share:
            early = take.at(slice(pause := int(random.integers(1, len(take.rows) + 1))))
            take = _joined([early, gaps.beside(early, -1, pause), take.at(slice(pause, None))])
        cycles.append((_length(parts), _length(parts) + len(take.rows)))
        parts.append(take)
    if random.random() < 0.6 * gap_share:
        parts.append(gaps.beside(take, -1, len(take.rows)))
    # Most joins are cuts, but a camera can also simply go on running.
    level = weighted(random, {0: 0.45, 0.8: 0.15, 2: 0.4})
    for part in parts[1:] if level else ():
        part.cuts[0] = level * random.uniform(0.6, 1.5)
    footage = _joined(parts)
    if random.random() < 0.2:
        footage.cuts[:] = 0
    return _cut_off(Shift(footage, cycles), most_moments, random)


class _Gaps:
    """What one camera sees while nobody does the task."""

    def __init__(self, stray: Callable[[int], Footage], random: Generator) -> None:
        self._stray, self._random, self._usual_share = stray, random, log_uniform(random, 0.06, 1.2)
        self._work_share = weighted(random, {0: 0.5, 0.5: 0.2, 1: 0.3})
        self._view = weighted(random, {"empty": 0.5, "held": 0.25, "dark": 0.25})
        self._unrest = weighted(random, {0: 0.4, 0.1: 0.3, 0.5: 0.3})
        self._direction: Floats | None = None

    def beside(self, take: Footage, moment: int, cycle_moments: int) -> Footage:
        """A gap that borders on this `moment` of the take."""
        random = self._random
        count = max(round(cycle_moments * self._usual_share * random.lognormal(0, 0.6)), 1)
        gap = take.at(np.full(count, moment))
        gap.shown[:], gap.cuts[:], gap.is_other_work[:] = False, 0, True
        if random.random() < self._work_share:
            work = self._stray(count)
            first = random.integers(max(len(work.rows) - count, 0) + 1)
            work = work.at((first + np.arange(count)) % len(work.rows))
            return gap._replace(rows=work.rows, cuts=work.cuts, motion=work.motion)
        mean, spread = take.rows.mean(axis=0), take.rows.std(axis=0).mean()
        if self._direction is None:
            self._direction = log_uniform(random, 0.5, 3) * spread * random.normal(size=len(mean))
        views = {"empty": mean + self._direction, "held": gap.rows, "dark": 3 * self._direction}
        rows = views[self._view] + self._unrest * spread * random.normal(size=gap.rows.shape)
        return gap._replace(rows=rows, motion=np.full(count, take.motion.min() - random.random()))


def _elsewhere(take: Footage, random: Generator) -> Footage:
    """By another person at another station, where the steps look only in part the same."""
    mean, width = take.rows.mean(axis=0), take.rows.shape[1]
    offsets, spread = take.rows - mean, take.rows.std(axis=0).mean()
    offsets = mixed(offsets, offsets[:, random.permutation(width)], random.uniform(0.6, 1))
    away = log_uniform(random, 0.5, 3.5) * spread * random.normal(size=width)
    return take._replace(rows=mean + away + offsets)


def _reworked(take: Footage, random: Generator) -> Footage:
    """A few steps are done again, at once or later. That is no new cycle."""
    steps = np.where(take.shown.any(axis=1), take.shown.argmax(axis=1), -1)
    starts = np.append(np.flatnonzero((np.diff(steps, prepend=-1) != 0) & (steps >= 0)), len(steps))
    if (count := min(weighted(random, {1: 0.25, 2: 0.55, 3: 0.2}), (len(starts) - 1) // 2)) < 1:
        return take
    first = weighted(random, {0: 0.2, int(random.integers(len(starts) - count)): 0.8})
    later = weighted(random, {0: 0.8, int(random.integers(len(starts) - count - first)): 0.2})
    again = take.at(
        np.tile(np.arange(starts[first], starts[first + count]), random.choice([1, 1, 2]))
    )
    noise = random.uniform(0, 0.6) * take.rows.std(axis=0).mean()
    again = again._replace(rows=again.rows + noise * random.normal(size=again.rows.shape))
    end = starts[first + count + later]
    return _joined([take.at(slice(end)), again, take.at(slice(end, None))])


def _cut_off(shift: Shift, most_moments: int, random: Generator) -> Shift:
    """The recording may begin and end in the middle of a cycle."""
    (footage, cycles), share = shift, 0.3 if len(shift.cycles) > 1 else 0.04 * len(shift.cycles)
    first, end = 0, len(footage.rows)
    if random.random() < share:
        first = int(np.interp(random.uniform(0.1, 0.8), [0, 1], cycles[0]))
    if random.random() < share and (len(cycles) > 1 or not first):
        end = int(np.interp(random.uniform(0.25, 0.9), [0, 1], cycles[-1])) + 1
    kept = footage.at(slice(first, min(end, first + most_moments)))
    cycles = [(start - first, stop - first) for start, stop in cycles]
    return Shift(kept, [cycle for cycle in cycles if cycle[0] < len(kept.rows)])


def _joined(parts: list[Footage]) -> Footage:
    return Footage(*map(np.concatenate, zip(*parts, strict=True)))


def _length(parts: list[Footage]) -> int:
    return sum(len(part.rows) for part in parts)
