"""A person's edits of where the cycles lie, and of one cycle's steps."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from stepline.errors import InputError
from stepline.timeline.checks import checked_intervals, checked_number
from stepline.timeline.cycles import join_cycles, split_cycles
from stepline.timeline.origins import TimelineT, with_origins
from stepline.timeline.steps import AlignedStep, Cue, Cycle, Span, status_of


def set_cycles(timeline: TimelineT, given: Iterable[tuple[float, float] | Cycle]) -> TimelineT:
    """Divide the video anew. Each span goes to the cycle that has most of it, and is cut to fit."""
    intervals = sorted(checked_intervals(given, timeline.video.duration, "cycles"))
    if not intervals:
        raise InputError("cycles", "a timeline needs at least one cycle")
    if any(late[0] < early[1] for early, late in pairwise(intervals)):
        raise InputError("cycles", "two of them overlap")
    cycles = [Cycle(start=start, end=end, edited=True) for start, end in intervals]
    parts = split_cycles(with_origins(timeline))
    return join_cycles([_part_for(cycle, cycles, parts) for cycle in cycles])


def move_cycle(timeline: TimelineT, number: int, start: float, end: float) -> TimelineT:
    """Give a cycle other edges. Its neighbours make room."""
    number = checked_number(number, len(timeline.cycles), "cycle")
    [(start, end)] = checked_intervals([(start, end)], timeline.video.duration, f"cycle {number}")
    others = [(cycle.start, min(cycle.end, start)) for cycle in timeline.cycles[: number - 1]]
    others += [(max(cycle.start, end), cycle.end) for cycle in timeline.cycles[number:]]
    if any(last <= first for first, last in others):
        raise InputError(f"cycle {number}", "this would cover another cycle; join the two instead")
    return set_cycles(timeline, [*others, (start, end)])


def edit_cycle(
    timeline: TimelineT, number: int, edit: Callable[[TimelineT], TimelineT]
) -> TimelineT:
    """Edit one cycle as a timeline of its own. It grows to hold the spans that it then has."""
    number = checked_number(number, len(timeline.cycles), "cycle")
    parts = split_cycles(with_origins(timeline))
    edited = edit(parts[number - 1])
    [cycle], spans = edited.cycles, [span for step in edited.steps for span in step.spans]
    start = min(some.start for some in (cycle, *spans))
    end = min(max(some.end for some in (cycle, *spans)), timeline.video.duration)
    if start < cycle.start or end > cycle.end:
        moved = move_cycle(timeline, number, start, end)
        parts = split_cycles(moved)
        edited = edited.model_copy(update={"cycles": parts[number - 1].cycles})
    return join_cycles([*parts[: number - 1], edited, *parts[number:]], number - 1)


def _part_for(cycle: Cycle, cycles: Sequence[Cycle], parts: Sequence[TimelineT]) -> TimelineT:
    touched = [part for part in parts if _shared_seconds(part.cycles[0], cycle) > 0]
    if [(part.cycles[0].start, part.cycles[0].end) for part in touched] == [
        (cycle.start, cycle.end)
    ]:
        return touched[0].model_copy(update={"cycles": [cycle]})
    steps = [
        _step_for(cycle, cycles, step, [(part.cycles[0], part.steps[index]) for part in touched])
        for index, step in enumerate(parts[0].steps)
    ]
    return parts[0].model_copy(update={"steps": steps, "cycles": [cycle], "suggested_pin": None})


def _step_for(
    cycle: Cycle,
    cycles: Sequence[Cycle],
    step: AlignedStep,
    earlier: Sequence[tuple[Cycle, AlignedStep]],
) -> AlignedStep:
    """The `step` in a changed cycle, from what it was in the `earlier` ones that overlap this."""
    sources = [
        (source, span)
        for _, source in earlier
        for span in source.spans
        if _shared_seconds(span, cycle) > 0
        and max(cycles, key=lambda other: _shared_seconds(span, other)) is cycle
    ]
    sources = [pair for pair in sources if "times" in pair[0].edited] or sources
    spans = [
        span.model_copy(
            update={"start": max(span.start, cycle.start), "end": min(span.end, cycle.end)}
        )
        for _, span in sources
    ]
    # That a step was skipped holds only for much the same stretch of video.
    same = [
        source
        for old, source in earlier
        if not source.spans and _shared_seconds(old, cycle) > max(old.duration, cycle.duration) / 2
    ]
    grounds = [source for source, _ in sources] or same
    is_set = any("times" in source.edited for source in grounds)
    cues = [Cue.PIN] if is_set else grounds[0].cues if grounds else []
    stills = [step.still] if "still" in step.edited else [source.still for source, _ in sources]
    fields = {
        "spans": spans,
        "status": status_of(spans, cues),
        "cues": cues,
        "still": next((still for still in stills if still is not None), None),
        "edited": [mark for mark in step.edited if mark != "times"] + ["times"] * is_set,
        "pinned_at": None,
        "unsure_cycles": [1] * (not grounds or any(source.unsure_cycles for source in grounds)),
    }
    return AlignedStep.model_validate(dict(step) | fields)


def _shared_seconds(one: Cycle | Span, other: Cycle) -> float:
    return min(one.end, other.end) - max(one.start, other.start)
