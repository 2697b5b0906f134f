"""Carrying pins into a repeating video's first cycle, and spans from there into the others."""

import numpy as np

from stepline.alignment.decoding.pins import Pin, Pins, bin_at
from stepline.features.cycles import Cycles
from stepline.timeline import Span

# The first cycle's spans were seen more closely, and so come first.
_TWIN_CONFIDENCE_SHARE = 0.95


def fold_pins(pins: Pins, cycles: Cycles) -> Pins:
    """The pins as they hold for the first cycle, which has room for one of a step's later spans."""
    lead, folded = cycles.lead_seconds, {}

    def twin(seconds: float) -> float:
        return float(cycles.twins[bin_at(seconds, cycles.edges)]) if seconds >= lead else seconds

    for step, pin in pins.items():
        spans = [(start, min(end, lead)) for start, end in pin.spans if start + end < 2 * lead]
        for start, end in [] if spans else pin.spans[:1]:
            middle = twin((start + end) / 2)
            spans = [(max(middle - (end - start) / 2, 0), min(middle + (end - start) / 2, lead))]
        folded[step] = Pin(tuple(spans), tuple(map(twin, pin.moments)))
    return folded


def repeat_spans(spans: list[Span], cycles: Cycles) -> list[Span]:
    """One step's spans in the first cycle, followed by their twins in the later ones."""
    later, edges = cycles.twins[cycles.lead_count :], cycles.edges[cycles.lead_count :].round(6)
    twins = []
    for span in spans:
        is_inside = (span.start <= later) & (later < span.end)
        runs = np.flatnonzero(np.diff(is_inside, prepend=False, append=False)).reshape(-1, 2)
        confidence = round(_TWIN_CONFIDENCE_SHARE * span.confidence, 3)
        twins += [
            Span(start=start, end=end, confidence=confidence) for start, end in edges[runs].tolist()
        ]
    return [*spans, *twins]
