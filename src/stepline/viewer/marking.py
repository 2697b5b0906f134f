"""Marking a cycle's steps one after the other, while the video plays.

A pass can break off at any moment, so the running step is saved with an open end.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import Field

from stepline._support.times import format_clock
from stepline.errors import InputError
from stepline.timeline import AlignedStep, Span, Timeline
from stepline.timeline.cycle_edits import edit_cycle
from stepline.timeline.edits import is_unchecked, leave_open, step_numbered
from stepline.timeline.steps import MIN_FOUND_CONFIDENCE, open_ends
from stepline.viewer.draft_edits import divide_step
from stepline.viewer.step_edits import StepEdit

_MIN_SECONDS = 0.05
_SECONDS_PAST_THE_CYCLE = 1.0


class Marking(NamedTuple):
    """How far a pass through one cycle has come. Undo restores it with the timeline.

    Attributes:
        name: What the page calls this pass.
        waiting: The keys of the steps that are still to come, the next one first.
        marked: The keys of the steps that it has given a span.
        running: The key of the step that the next mark ends, if any.
        since_seconds: When that step was marked.
    """

    name: str
    cycle: int
    waiting: tuple[str, ...]
    marked: tuple[str, ...] = ()
    running: str | None = None
    since_seconds: float = 0

    def running_number(self, keys: Sequence[str]) -> int | None:
        """None too if the step was dropped or merged since."""
        return keys.index(self.running) + 1 if self.running in keys else None


class Mark(StepEdit):
    """One key press of the pass that is called `marking`.

    With "mark" the step starts at `seconds` and the running one ends there. With "skip" it is
    absent, and with "finish" it ends there. "mark new" adds a step after it, as a draft allows.
    "play out" is no key press: the video has played to the cycle's end while the step ran.
    """

    do: Literal["mark", "skip", "finish", "mark new", "play out"]
    seconds: float = Field(ge=0)
    marking: str = Field(max_length=100)

    def resumed(
        self, earlier: Marking | None, timeline: Timeline, keys: Sequence[str], cycle: int
    ) -> Marking:
        """The `earlier` pass if this mark belongs to it, or else one that begins with this step."""
        step_numbered(timeline, self.step)
        if earlier and (earlier.name, earlier.cycle) == (self.marking, cycle):
            return earlier
        return Marking(self.marking, cycle, tuple(keys[self.step - 1 :]))

    def with_cycle_left(
        self, earlier: Marking | None, timeline: Timeline, keys: Sequence[str], cycle: int
    ) -> Timeline:
        """If this takes the `earlier` pass on to another `cycle`, its running step is over."""
        if earlier is None or earlier.name != self.marking or earlier.cycle == cycle:
            return timeline
        running, since = earlier.running_number(keys), earlier.since_seconds

        def left(part: Timeline) -> Timeline:
            span = _marked_span(part[running - 1], since) if running else None
            if running and span and self.do == "mark" and self.seconds < span.end:
                return _ended(part, running, since, self.seconds)
            return _played_out(part, running, since, self.seconds)

        return edit_cycle(timeline, earlier.cycle, left)

    def advanced(self, marking: Marking, keys: Sequence[str]) -> Marking:
        """The pass after this mark. `keys` are those of the edited timeline."""
        if self.do == "play out":
            # The step may go on past the cycle's end, so it can still be ended later.
            return marking
        if self.do == "finish":
            return marking._replace(running=None)
        index = self.step - (self.do != "mark new")
        key = keys[index]
        # Steps that were passed over come round again at the end.
        others = [*keys[index + 1 :], *keys[:index]]
        marking = marking._replace(waiting=tuple(one for one in others if one in marking.waiting))
        if self.do == "skip":
            return marking._replace(running=None) if marking.running == key else marking
        return marking._replace(
            marked=(*marking.marked, key), running=key, since_seconds=self.seconds
        )

    def apply(self, timeline: Timeline, marking: Marking, keys: Sequence[str]) -> Timeline:
        """`timeline` is one cycle, and `marking` is the pass before this mark."""
        seconds = min(self.seconds, timeline.video.duration)
        running = marking.running_number(keys)
        to_come = [
            step
            for step, key in zip(timeline.steps, keys, strict=True)
            if key in marking.waiting and step.number != self.step
        ]
        if self.do == "finish":
            return _ended(timeline, self.step, marking.since_seconds, seconds)
        if self.do == "skip":
            timeline = timeline.with_absent(self.step)
            timeline = _lengthened(timeline, running, marking.since_seconds, to_come)
        if self.do in ("skip", "play out"):
            return _played_out(timeline, running, marking.since_seconds, seconds)
        if seconds > timeline.video.duration - _MIN_SECONDS:
            raise InputError("the playhead", "no step can start at the video's end")
        if self.do == "mark new":
            end = _open_end(timeline, seconds, to_come)
            timeline = _ended(timeline, self.step, marking.since_seconds, end)
            return leave_open(divide_step(timeline, self.step, seconds), self.step + 1, [end])
        step = step_numbered(timeline, self.step)
        if running:
            timeline = _ended(timeline, running, marking.since_seconds, seconds)
        elif not marking.marked:
            timeline = _with_neighbour_ended(timeline, step, seconds)
        # A step that is marked again is done a second time.
        kept = timeline[self.step - 1].spans if keys[self.step - 1] in marking.marked else []
        end = _open_end(timeline, seconds, to_come)
        if not kept and to_come and (known_end := _known_end(step, seconds, end)):
            return timeline.with_spans(self.step, [(seconds, known_end)])
        ends = [*open_ends(timeline[self.step - 1]), end]
        return leave_open(timeline.with_spans(self.step, [*kept, (seconds, end)]), self.step, ends)


def _known_end(step: AlignedStep, seconds: float, open_end: float) -> float | None:
    """A person who only corrects the start of a step that was surely found keeps its end.

    A span beyond the `open_end` is another place altogether.
    """
    sure = (span for span in step.spans if span.confidence >= MIN_FOUND_CONFIDENCE)
    ends = (
        span.end for span in sure if span.start <= open_end and span.end > seconds + _MIN_SECONDS
    )
    return None if is_unchecked(step) else min(ends, default=None)


def _open_end(timeline: Timeline, seconds: float, to_come: Sequence[AlignedStep]) -> float:
    """Until the next mark, a step runs up to the next of those to come, or to the cycle's end."""
    edges = [timeline.cycles[0].end, *(span.start for step in to_come for span in step.spans)]
    later = (edge for edge in edges if edge > seconds + _MIN_SECONDS)
    return min(min(later, default=seconds + _SECONDS_PAST_THE_CYCLE), timeline.video.duration)


def _marked_span(step: AlignedStep, since_seconds: float) -> Span | None:
    """Its start may have been dragged since, or the span deleted."""
    return min(step.spans, key=lambda span: abs(span.start - since_seconds), default=None)


def _with_end(timeline: Timeline, step: AlignedStep, span: Span, seconds: float) -> Timeline:
    others = [other for other in step.spans if other != span]
    timeline = timeline.with_spans(step.number, [*others, (span.start, seconds)])
    return leave_open(timeline, step.number, [end for end in open_ends(step) if end != span.end])


def _ended(timeline: Timeline, number: int, since_seconds: float, seconds: float) -> Timeline:
    step = step_numbered(timeline, number)
    if (span := _marked_span(step, since_seconds)) is None:
        return timeline
    if seconds < span.start + _MIN_SECONDS:
        cause = f"it starts at {format_clock(span.start)}; play on to its end, or undo its mark"
        raise InputError(f"step {number}", cause)
    return _with_end(timeline, step, span, seconds)


def _lengthened(
    timeline: Timeline, number: int | None, since_seconds: float, to_come: Sequence[AlignedStep]
) -> Timeline:
    """The running step no longer has to stop for one that was skipped."""
    if number is None or not (span := _marked_span(timeline[number - 1], since_seconds)):
        return timeline
    if (end := _open_end(timeline, span.start, to_come)) < span.end + _MIN_SECONDS:
        return timeline
    return leave_open(_with_end(timeline, timeline[number - 1], span, end), number, [end])


def _played_out(
    timeline: Timeline, number: int | None, since_seconds: float, seconds: float
) -> Timeline:
    """A step that runs to the cycle's end has that end confirmed once the playhead is there.

    One that only runs up to an unmarked step stays open: the person may have stopped watching.
    """
    if number is None or not (span := _marked_span(timeline[number - 1], since_seconds)):
        return timeline
    is_reached = timeline.cycles[0].end - _MIN_SECONDS < min(span.end, seconds)
    # A mark past the cycle's end has moved that end, which then tells nothing.
    is_made_up = span.duration < _SECONDS_PAST_THE_CYCLE + _MIN_SECONDS
    if not is_reached or (is_made_up and span.end < timeline.video.duration - _MIN_SECONDS):
        return timeline
    return _with_end(timeline, timeline[number - 1], span, span.end)


def _with_neighbour_ended(timeline: Timeline, step: AlignedStep, seconds: float) -> Timeline:
    """At a pass's first mark, the step before ends if it ran up to this one or past the mark.

    A mere guess is left alone, since it would then count as checked. An open end is set.
    """
    before = next((one for one in timeline.steps[: step.number - 1][::-1] if one.spans), None)
    if before is None or (is_unchecked(before) and not (timeline.drafted or open_ends(before))):
        return timeline
    for span in before.spans:
        is_shared = any(abs(span.end - other.start) < _MIN_SECONDS for other in step.spans)
        if span.start + _MIN_SECONDS <= seconds and (is_shared or seconds < span.end):
            return _with_end(timeline, before, span, seconds)
    return timeline
