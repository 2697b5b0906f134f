"""Labelled footage, real or generated, and the ways in which a task lies in a longer video."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.random import Generator

from stepline._support.arrays import Floats, Integers, Mask
from stepline.timeline.metrics import Interval
from tools.default_model.chance import log_uniform, weighted


class Truth(NamedTuple):
    """What happens in a video.

    Attributes:
        spans: Each step's.
        other_work: The stretches that have nothing to do with the manual.
        turnovers: From the last step of each cycle to the first of the next.
    """

    spans: list[list[Interval]]
    other_work: Sequence[Interval] = ()
    turnovers: Sequence[Interval] = ()


class Footage(NamedTuple):
    """N moments of a video, for a manual of M steps.

    Attributes:
        rows: [N, D] their features.
        cuts: [N] the strength of the cut just before each.
        motion: [N] how much moves just before each, on any scale.
        shown: [N, M] which steps are under way.
        is_other_work: [N].
        cycles: [N] which time through the task it is.
    """

    rows: Floats
    cuts: Floats
    motion: Floats
    shown: Mask
    is_other_work: Mask
    cycles: Integers

    @classmethod
    def of(cls, rows: Floats, cuts: Floats, motion: Floats, shown: Mask) -> Self:
        """One time through the task."""
        return cls(rows, cuts, motion, shown, np.zeros(len(rows), bool), np.zeros(len(rows), int))

    def at(self, moments: slice | Integers) -> Self:
        """A copy of some moments."""
        parts: list[Any] = [part[moments].copy() for part in self]
        return type(self)(*parts)

    def truth(self, edges: Floats) -> Truth:
        """If the moments lie between these `edges` [N + 1]."""
        busy = np.flatnonzero(self.shown.any(axis=1))
        lasts = np.flatnonzero(np.diff(self.cycles[busy]))
        turnovers = [(edges[busy[last] + 1], edges[busy[last + 1]]) for last in lasts]
        spans = [runs(is_shown, edges) for is_shown in self.shown.T]
        return Truth(spans, runs(self.is_other_work, edges), turnovers)

    def truth_in_rows(self) -> Truth:
        """If each moment lasts one unit of time."""
        return self.truth(np.arange(len(self.rows) + 1.0))


def thinned(footage: Footage, stride: int) -> Footage:
    """Every so many moments. The edge before each has the strongest cut since the last."""
    kept = np.arange(0, len(footage.rows), stride)
    cuts = np.maximum.reduceat(np.pad(footage.cuts, (stride - 1, 0)), kept)
    return footage.at(kept)._replace(cuts=cuts)


def spoilt(footage: Footage, random: Generator) -> Footage:
    """One time through the task, in which steps are often left out or done in a hurry."""
    counts = (
        weighted(random, {0: 0.55, 1: 0.37, 2: 0.08}),
        weighted(random, {0: 0.5, 1: 0.4, 2: 0.1}),
    )
    steps = random.permutation(np.flatnonzero(footage.shown.any(axis=0)))[1:]
    is_kept = np.ones(len(footage.rows), bool)
    for step, is_hurried in zip(steps, np.repeat([False, True], counts), strict=False):
        moments = np.flatnonzero(footage.shown[:, step])
        length = is_hurried * max(round(len(moments) * random.uniform(0.15, 0.55)), 1)
        # Someone in a hurry either stops early, or does all of it quickly.
        reach = length if random.random() < 0.5 else len(moments)
        is_kept[moments] = False
        is_kept[moments[np.linspace(0, reach, length, endpoint=False).astype(int)]] = True
    return footage.at(np.flatnonzero(is_kept)) if footage.shown[is_kept].any() else footage


def runs(mask: Mask, edges: Floats) -> list[Interval]:
    """The times of each run of true values."""
    changes = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return [(start, end) for start, end in edges[changes].reshape(-1, 2).tolist()]


def arranged(
    perform: Callable[[], Footage], stray: Callable[[int], Footage], random: Generator
) -> Footage:
    """The task alone, amid other work, or several times.

    `perform` gives a new time through the task, and `stray` at least so many moments of another.
    """
    layout = weighted(random, {"alone": 0.75, "amid": 0.17, "cycles": 0.08})
    task = perform()
    length, step_count = task.shown.shape

    def other_work(share: float) -> Footage:
        count = max(round(share * length), 1)
        footage = stray(count)
        first = random.integers(max(len(footage.rows) - count, 0) + 1)
        footage = footage.at(slice(first, first + count))
        shown = np.zeros((len(footage.rows), step_count), bool)
        return footage._replace(shown=shown, is_other_work=~footage.is_other_work)

    if layout == "alone":
        return task
    if layout == "amid":
        places = weighted(random, {(0, 2): 0.4, (0,): 0.2, (2,): 0.25, (1,): 0.1, (0, 1, 2): 0.05})
        shares = log_uniform(random, 0.4, 2.5) * random.dirichlet([3] * len(places))
        pause = random.integers(length + 1)
        parts = [task.at(slice(pause)), task.at(slice(pause, None))] if 1 in places else [task]
        for place, share in reversed(list(zip(places, shares, strict=True))):
            parts.insert(min(place, len(parts)), other_work(share))
        return _joined(parts, random)
    parts, has_other_work = [task], random.random() < 0.3
    for cycle in range(1, weighted(random, {2: 0.45, 3: 0.3, 4: 0.15, 5: 0.1})):
        parts += [other_work(random.uniform(0.1, 0.5))] if has_other_work else []
        parts.append((again := perform())._replace(cycles=again.cycles + cycle))
    if random.random() < 0.25:
        parts[-1] = parts[-1].at(slice(round(len(parts[-1].rows) * random.uniform(0.4, 0.9))))
    return _joined(parts, random)


def _joined(parts: list[Footage], random: Generator) -> Footage:
    """Most joins are cuts, but a camera can also simply go on running."""
    parts, is_cut = [part for part in parts if len(part.rows)], random.random() < 0.7
    for part in parts[1:] if is_cut else ():
        part.cuts[0] = random.uniform(1.2, 3.2)
    return Footage(*map(np.concatenate, zip(*parts, strict=True)))
