"""Pins: times that a person has fixed for a step, which the decoder must keep."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from stepline._support.arrays import Floats
from stepline.alignment.evidence import covered_shares
from stepline.timeline import Cycle, Span
from stepline.timeline.cycles import cycle_at
from stepline.timeline.metrics import Interval

_MIN_SECONDS = 1e-3


class Pin(NamedTuple):
    """A step has exactly these `spans`, plus one around each moment. With neither, it is absent.

    That holds only in the cycles in which they lie. It is absent in those that hold one of the
    moments in `absences`. A pin with no times at all holds for every cycle.
    """

    spans: tuple[Interval, ...] = ()
    moments: tuple[float, ...] = ()
    absences: tuple[float, ...] = ()


# By the step's index.
Pins: TypeAlias = Mapping[int, Pin]


def bin_at(seconds: float, edges: Floats) -> int:
    """The index of the bin that holds this moment."""
    return int(np.clip(np.searchsorted(edges, seconds, side="right") - 1, 0, len(edges) - 2))


def pin_marks(pins: Pins, step_count: int, edges: Floats) -> Floats:
    """[1 + M, T] constraints on background and each step: 1 required, -1 forbidden, 0 free."""
    marks = np.zeros((1 + step_count, len(edges) - 1))
    for step, pin in pins.items():
        marks[1 + step] = 0 if pin.moments else -1
        marks[1 + step, covered_shares([list(pin.spans)], edges)[0] > 0.5] = 1
        for seconds in (*pin.moments, *(sum(span) / 2 for span in pin.spans)):
            marks[1 + step, bin_at(seconds, edges)] = 1
    return np.where((marks > 0).any(axis=0) & (marks <= 0), -1, marks)


def keep_pins(spans: list[list[Span]], pins: Pins, edges: Floats) -> list[list[Span]]:
    """Make each step's spans obey the pins exactly. Decoding obeys them only to the bin."""
    taken = [span for pin in pins.values() for span in pin.spans]
    kept = []
    for step, step_spans in enumerate(spans):
        if (pin := pins.get(step)) is None:
            kept.append([part for span in step_spans if (part := _outside(span, taken))])
            continue
        pinned_spans = [Span(start=start, end=end) for start, end in pin.spans]
        for moment in pin.moments:
            time_bin = bin_at(moment, edges)
            bin_span = Span(start=edges[time_bin], end=edges[time_bin + 1], confidence=0)
            around = next(
                (span for span in [*pinned_spans, *step_spans] if span.start <= moment <= span.end),
                bin_span,
            )
            pinned_spans += [around] * (around not in pinned_spans)
        kept.append(pinned_spans)
    return kept


def _outside(span: Span, taken: list[Interval]) -> Span | None:
    """Cut the `taken` intervals out of a span, keeping the longer remainder each time."""
    start, end = span.start, span.end
    for first, last in taken:
        if first < end and start < last:
            start, end = (start, first) if first - start >= end - last else (last, end)
        if end - start < _MIN_SECONDS:
            return None
    return Span(start=start, end=end, confidence=span.confidence)


def pins_by_cycle(pins: Pins, cycles: Sequence[Cycle]) -> list[Pins]:
    """What the pins say of each cycle. A time between two cycles counts for the nearer."""
    parted: list[dict[int, Pin]] = [{} for _ in cycles]
    for step, pin in pins.items():
        numbers = [[cycle_at(cycles, float(np.mean(place))) for place in places] for places in pin]
        for number in set().union(*numbers) or range(1, len(cycles) + 1):
            spans = (span for span, at in zip(pin.spans, numbers[0], strict=True) if at == number)
            moments = (
                time for time, at in zip(pin.moments, numbers[1], strict=True) if at == number
            )
            parted[number - 1][step] = Pin(tuple(spans), tuple(moments))
    return list(parted)


def pins_between(pins: Pins, start: float, end: float) -> Pins:
    """What the pins say of one stretch of the video. A moment elsewhere says nothing."""
    inside = {}
    for step, pin in pins.items():
        spans = tuple(span for span in pin.spans if start <= sum(span) / 2 <= end)
        moments = tuple(moment for moment in pin.moments if start <= moment <= end)
        if spans or moments or not pin.moments:
            inside[step] = Pin(spans, moments)
    return inside
