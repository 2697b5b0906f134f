"""What a person says about a step, which the decoder must keep."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

from stepline._support.arrays import Floats
from stepline.alignment.evidence import covered_shares
from stepline.timeline import Span
from stepline.timeline.metrics import Interval

_MIN_SECONDS = 1e-3


class Pin(NamedTuple):
    """The step has exactly these `spans`, and one around each moment. With neither it is absent."""

    spans: tuple[Interval, ...] = ()
    moments: tuple[float, ...] = ()


# By the step's index.
Pins: TypeAlias = Mapping[int, Pin]


def bin_at(seconds: float, edges: Floats) -> int:
    """The index of the bin that holds this moment."""
    return int(np.clip(np.searchsorted(edges, seconds, side="right") - 1, 0, len(edges) - 2))


def pin_marks(pins: Pins, step_count: int, edges: Floats) -> Floats:
    """[1 + M, T] for background and each step: 1 where it must be, -1 where it cannot, else 0."""
    marks = np.zeros((1 + step_count, len(edges) - 1))
    for step, pin in pins.items():
        marks[1 + step] = 0 if pin.moments else -1
        marks[1 + step, covered_shares([list(pin.spans)], edges)[0] > 0.5] = 1
        for seconds in (*pin.moments, *(sum(span) / 2 for span in pin.spans)):
            marks[1 + step, bin_at(seconds, edges)] = 1
    return np.where((marks > 0).any(axis=0) & (marks <= 0), -1, marks)


def keep_pins(spans: list[list[Span]], pins: Pins, edges: Floats) -> list[list[Span]]:
    """Each step's spans with the pins holding to the second, where bins made them hold roughly."""
    taken = [span for pin in pins.values() for span in pin.spans]
    kept = []
    for step, own in enumerate(spans):
        if (pin := pins.get(step)) is None:
            kept.append([part for span in own if (part := _outside(span, taken))])
            continue
        held = [Span(start=start, end=end) for start, end in pin.spans]
        for moment in pin.moments:
            time_bin = bin_at(moment, edges)
            alone = Span(start=edges[time_bin], end=edges[time_bin + 1], confidence=0)
            around = next((at for at in [*held, *own] if at.start <= moment <= at.end), alone)
            held += [around] * (around not in held)
        kept.append(held)
    return kept


def _outside(span: Span, taken: list[Interval]) -> Span | None:
    """The longer part that each of the intervals leaves of it."""
    start, end = span.start, span.end
    for first, last in taken:
        if first < end and start < last:
            start, end = (start, first) if first - start >= end - last else (last, end)
        if end - start < _MIN_SECONDS:
            return None
    return Span(start=start, end=end, confidence=span.confidence)
