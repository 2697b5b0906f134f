"""Placing the steps of one cycle."""

from collections.abc import Sequence

from stepline._support.arrays import Floats
from stepline.alignment import constants
from stepline.alignment.decoding.pins import Pins, keep_pins
from stepline.alignment.evidence import Evidence
from stepline.alignment.judging import read_and_judge
from stepline.alignment.model.network import AlignmentModel
from stepline.alignment.model.presence import PresenceJudge
from stepline.alignment.outcome import Placed
from stepline.alignment.reading import Reading
from stepline.timeline import Cue, Cycle, Span


def place_cycle(
    model: AlignmentModel,
    judge: PresenceJudge,
    evidence: Evidence,
    cycle: Cycle,
    cycles: Sequence[Cycle],
    pins: Pins,
    match_probability: float,
) -> tuple[Placed, Reading]:
    """Of one `cycle` among all `cycles` of the evidence, with the `pins` that lie in it."""
    seen = evidence.during(cycle.start, cycle.end)
    reading, unsure = read_and_judge(model, judge, seen, pins)
    unsure |= _maybe_outside(reading) if len(cycles) > 1 else set()
    if not pins and (beside := _read_beside(model, evidence, cycle, cycles, reading)):
        reading, unsure = beside, set()
    return _placed(cycle, reading, unsure, pins, match_probability, seen.bins.edges), reading


def _read_beside(
    model: AlignmentModel,
    evidence: Evidence,
    cycle: Cycle,
    cycles: Sequence[Cycle],
    alone: Reading,
) -> Reading | None:
    """Of a cycle that the video cuts off, together with its neighbour, if that fits it better.

    Read `alone`, the few steps that are left would be divided among all of the manual's.
    """
    edges = evidence.bins.edges
    is_first, is_last = cycle.start <= edges[1], cycle.end >= edges[-2]
    if len(cycles) < 2 or not (is_first or is_last):
        return None
    other = cycles[1 if is_first else -2]
    if cycle.duration > constants.CUT_OFF_SHARE * other.duration:
        return None
    start, end = min(cycle.start, other.start), max(cycle.end, other.end)
    reading = Reading(model, evidence.during(start, end), {})
    first, last = reading.evidence.bins.indices(cycle.start, cycle.end)
    gain = reading.agreements()[first:last].mean() - alone.agreements().mean()
    return reading if gain > constants.MIN_SUPPORT else None


def _maybe_outside(reading: Reading) -> set[int]:
    """The missing first and last steps that no example shows. The finder may have cut them off."""
    placed = [step for step, placements in enumerate(reading.placements) if placements]
    inner = range(min(placed, default=0), max(placed, default=-1) + 1)
    _, has_example = reading.example_scores()
    return {step for step, is_known in enumerate(has_example) if not is_known and step not in inner}


def _placed(
    cycle: Cycle, reading: Reading, unsure: set[int], pins: Pins, match: float, edges: Floats
) -> Placed:
    found = [reading.takes(step, match) for step in range(len(reading.presences))]
    inside = [[part for span, _ in takes if (part := _inside(span, cycle))] for takes in found]
    spans = keep_pins(inside, pins, edges)
    cues = [
        max(takes, key=lambda take: take[0].confidence)[1] if step_spans and takes else []
        for takes, step_spans in zip(found, spans, strict=True)
    ]
    cues = [[Cue.PIN] if step in pins else step_cues for step, step_cues in enumerate(cues)]
    # A step that was seen, and that only lost its time to a pin, is not known to be skipped.
    unsure = unsure | {step for step, takes in enumerate(found) if takes and not spans[step]}
    if match <= constants.MIN_MATCH_PROBABILITY:
        unsure = set(range(len(spans)))
    return Placed(cycle, (reading.edges[0], reading.edges[-1]), spans, cues, unsure - set(pins))


def _inside(span: Span, cycle: Cycle) -> Span | None:
    """Cut to the cycle, whose edges need not be those of bins. None if most lies outside."""
    start, end = max(span.start, round(cycle.start, 6)), min(span.end, round(cycle.end, 6))
    is_inside = end - start > span.duration / 2
    return span.model_copy(update={"start": start, "end": end}) if is_inside else None
