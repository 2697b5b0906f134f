"""Taking a timeline apart into its cycles, and putting such parts together again."""

from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from stepline.timeline.origins import TimelineT
from stepline.timeline.steps import (
    AlignedStep,
    Cue,
    Cycle,
    Span,
    Status,
    is_set_in,
    open_ends,
    status_of,
)

if TYPE_CHECKING:
    from stepline.timeline.core import Timeline

_MARGIN_SHARE = 0.1


def cycle_at(cycles: Sequence[Cycle], seconds: float) -> int:
    """The number of the cycle that holds this moment, or else of the nearest."""
    return 1 + bisect([(early.end + late.start) / 2 for early, late in pairwise(cycles)], seconds)


def cycles_around(spans: Sequence[Span]) -> list[Cycle]:
    """The least cycles that hold these spans, by the spans' cycle numbers and in their order."""
    times: dict[int, list[float]] = {}
    for span in spans:
        times.setdefault(span.cycle, []).extend([span.start, span.end])
    return [Cycle(start=min(some), end=max(some)) for _, some in sorted(times.items())]


def surroundings(timeline: "Timeline", number: int) -> tuple[float, float]:
    """The stretch in which a cycle is shown: with some time on either side, or a take's all."""
    cycle, seconds = timeline.cycles[number - 1], timeline.video.duration
    margin = _MARGIN_SHARE * cycle.duration if timeline.cycles[1:] else seconds
    return max(cycle.start - margin, 0), min(cycle.end + margin, max(seconds, cycle.end))


def split_cycles(timeline: TimelineT) -> list[TimelineT]:
    """A timeline for each cycle, as if the video showed no other."""
    if (count := len(timeline.cycles)) == 1:
        return [timeline]
    by_step = [_split_step(step, count) for step in timeline.steps]
    return [
        timeline.model_copy(update={"steps": list(steps), "cycles": [cycle], "suggested_pin": None})
        for cycle, *steps in zip(timeline.cycles, *by_step, strict=True)
    ]


def join_cycles(parts: Sequence[TimelineT], like: int = 0) -> TimelineT:
    """The inverse of `split_cycles`. What is not a cycle's own comes from the part at `like`."""
    if len(parts) == 1:
        return parts[0]
    steps = [_joined_step(some, like) for some in zip(*(part.steps for part in parts), strict=True)]
    cycles = [cycle for part in parts for cycle in part.cycles]
    return parts[like].model_copy(update={"steps": steps, "cycles": cycles, "suggested_pin": None})


def is_in_doubt(step: AlignedStep) -> bool:
    """Whether nobody has said if a step of a single cycle was done, or when a marked one ends."""
    if open_ends(step):
        return True
    # A file that was corrected by hand may still hold the doubt.
    is_set = "times" in step.edited or any(span.confidence == 1 for span in step.spans)
    return not is_set and (step.status is Status.UNCERTAIN or bool(step.unsure_cycles))


def is_reviewed(part: "Timeline") -> bool:
    """Whether a person has looked at this single cycle, and left no step in doubt."""
    return any("times" in step.edited for step in part) and not any(map(is_in_doubt, part))


def _split_step(step: AlignedStep, cycle_count: int) -> list[AlignedStep]:
    by_cycle: list[list[Span]] = [[] for _ in range(cycle_count)]
    for span in step.spans:
        by_cycle[span.cycle - 1].append(span.model_copy(update={"cycle": 1}))
    found_by, parts = [cue for cue in step.cues if cue is not Cue.PIN], []
    for number, spans in enumerate(by_cycle, 1):
        is_set = is_set_in(step, number)
        cues = [Cue.PIN] if is_set or (step.cues == [Cue.PIN] and not step.edited) else found_by
        has_still = "still" in step.edited or any(
            span.start <= (step.still or 0) < span.end for span in spans
        )
        fields = {
            "spans": spans,
            "status": status_of(spans, cues),
            "cues": cues if spans or is_set else [],
            "still": step.still if has_still else None,
            "edited": [mark for mark in step.edited if mark != "times" or is_set],
            "pinned_at": None,
            "edited_cycles": [],
            "unsure_cycles": [1] * (number in step.unsure_cycles),
        }
        parts.append(step.model_copy(update=fields))
    return parts


def _joined_step(parts: Sequence[AlignedStep], like: int) -> AlignedStep:
    numbered = list(enumerate(parts, 1))
    spans = [
        span.model_copy(update={"cycle": number})
        for number, part in numbered
        for span in part.spans
    ]
    edited = [number for number, part in numbered if "times" in part.edited]
    marks = [mark for mark in parts[like].edited if mark != "times"]
    shown = sorted(
        (part for part in parts if part.spans), key=lambda part: -part.spans[0].confidence
    )
    stills = [parts[like].still] if "still" in marks else [part.still for part in shown]
    # A person's word in one cycle must not hide what placed the step in the others.
    cues = min((part.cues for part in shown or parts), key=lambda cues: Cue.PIN in cues)
    fields = {
        "spans": spans,
        "status": status_of(spans, [cue for part in shown for cue in part.cues]),
        "cues": cues,
        "still": next((still for still in stills if still is not None), None),
        "edited": marks + ["times"] * bool(edited),
        "pinned_at": None,
        "edited_cycles": edited,
        "unsure_cycles": [number for number, part in numbered if part.unsure_cycles],
    }
    return AlignedStep.model_validate(dict(parts[like]) | fields)
