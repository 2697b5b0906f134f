"""A route is one time through a video's steps: its takes in order, and the steps that it skips."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stepline._support.arrays import Floats, Integers, Mask
from stepline.library.storage.entry import Entry


class Stop(NamedTuple):
    """The indices of a step and of its take in the entry. A step that is not shown has no take."""

    step: int
    take: int | None


@dataclass(frozen=True, eq=False)
class Route:
    """The n stops of one cycle, which lasts `between` two times.

    Boundary b is the state before stop b, so boundary n is the state after the last.
    """

    entry: Entry
    stops: list[Stop]
    between: tuple[float, float]

    @cached_property
    def steps(self) -> Integers:
        """[n] the index of each stop's step."""
        return np.array([stop.step for stop in self.stops])

    @cached_property
    def is_shown(self) -> Mask:
        """[n]."""
        return np.array([stop.take is not None for stop in self.stops])

    @cached_property
    def spans(self) -> Floats:
        """[n, 2] in seconds. A step that is not shown has its start after its end."""
        shown = (self.entry.takes[take].span for _, take in self.stops if take is not None)
        spans = np.tile([np.inf, -np.inf], (len(self.stops), 1))
        spans[self.is_shown] = [(span.start, span.end) for span in shown]
        return spans

    def holds(self, times: Floats) -> Mask:
        """[N] whether `times` [N] lie in its cycle."""
        return (self.between[0] <= times) & (times < self.between[1])

    def window(self, first: int, end: int) -> tuple[float, float]:
        """The time from boundary `first` to boundary `end`."""
        return float(self.spans[first:end, 0].min()), float(self.spans[first:end, 1].max())


def routes_of(entry: Entry) -> Iterator[Route]:
    """One for each cycle that shows a step. From one into the next, the work would go backwards."""
    cycles: dict[int, list[Stop]] = {}
    for index, (step, span) in enumerate(entry.takes):
        cycles.setdefault(span.cycle, []).append(Stop(step, index))
    starts = [entry.takes[stops[0].take or 0].span.start for stops in cycles.values()]
    edges = [-np.inf, *starts[1:], np.inf]
    for index, stops in enumerate(cycles.values()):
        shown = {stop.step for stop in stops}
        for step, described in enumerate(entry.steps):
            if step not in shown and not described.optional:
                before = (at for at, stop in enumerate(stops, 1) if stop.step == step - 1)
                earlier = (at for at, stop in enumerate(stops, 1) if stop.step < step)
                stops.insert(max(before, default=max(earlier, default=0)), Stop(step, None))
        yield Route(entry, stops, (edges[index], edges[index + 1]))
