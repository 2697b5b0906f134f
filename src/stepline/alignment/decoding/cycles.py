"""For a repeating video: mapping pins into the first cycle, and spans out to the others."""

import numpy as np

from stepline.alignment.decoding.pins import Pin, Pins, bin_at
from stepline.features.cycles import Cycles
from stepline.timeline import Span

# Spans are predicted in the first cycle and only copied to the others, so the copies rank lower.
_REPEAT_CONFIDENCE_SHARE = 0.95


def fold_pins(pins: Pins, cycles: Cycles) -> Pins:
    """Map pins into the first cycle.

    A step that is pinned there keeps those spans. Otherwise its first pinned span is moved there.
    """
    cycle_end, folded = cycles.lead_seconds, {}

    def in_first_cycle(seconds: float) -> float:
        return (
            float(cycles.twins[bin_at(seconds, cycles.edges)]) if seconds >= cycle_end else seconds
        )

    for step, pin in pins.items():
        spans = [
            (start, min(end, cycle_end)) for start, end in pin.spans if start + end < 2 * cycle_end
        ]
        for start, end in [] if spans else pin.spans[:1]:
            middle = in_first_cycle((start + end) / 2)
            spans = [
                (max(middle - (end - start) / 2, 0), min(middle + (end - start) / 2, cycle_end))
            ]
        folded[step] = Pin(tuple(spans), tuple(map(in_first_cycle, pin.moments)))
    return folded


def repeat_spans(spans: list[Span], cycles: Cycles) -> list[Span]:
    """One step's spans in the first cycle, followed by their repeats in the later cycles."""
    matched_times, edges = (
        cycles.twins[cycles.lead_count :],
        cycles.edges[cycles.lead_count :].round(6),
    )
    repeats = []
    for span in spans:
        is_inside = (span.start <= matched_times) & (matched_times < span.end)
        runs = np.flatnonzero(np.diff(is_inside, prepend=False, append=False)).reshape(-1, 2)
        confidence = round(_REPEAT_CONFIDENCE_SHARE * span.confidence, 3)
        repeats += [
            Span(start=start, end=end, confidence=confidence) for start, end in edges[runs].tolist()
        ]
    return [*spans, *repeats]
