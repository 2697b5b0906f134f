"""A person's edits of a timeline, made in the viewer or in Python. Each returns a new timeline."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from stepline.errors import InputError
from stepline.manual.outline import outline_for_text
from stepline.timeline.checks import checked_intervals, checked_number, checked_seconds
from stepline.timeline.cycles import cycle_at, is_in_doubt
from stepline.timeline.origins import TimelineT, with_origins
from stepline.timeline.steps import OPEN_END_CONFIDENCE, AlignedStep, Cue, Edited, Span, Status

if TYPE_CHECKING:
    from stepline.timeline.core import Timeline

_SAME_EDGE_SECONDS = 0.005


def set_spans(
    timeline: TimelineT, number: int, spans: Iterable[tuple[float, float] | Span]
) -> TimelineT:
    """Replace a step's spans, joining those that overlap. With none, the step is absent."""
    step, source = step_numbered(timeline, number), f"step {number}"
    joined: list[Span] = []
    for start, end in sorted(checked_intervals(spans, timeline.video.duration, source)):
        if joined and start < joined[-1].end:
            joined[-1] = Span(start=joined[-1].start, end=max(joined[-1].end, end))
        else:
            joined.append(Span(start=start, end=end))
    joined = [
        span.model_copy(update={"cycle": cycle_at(timeline.cycles, (span.start + span.end) / 2)})
        for span in joined
    ]
    is_still_kept = "still" in step.edited or any(
        span.start <= (step.still or 0) < span.end for span in joined
    )
    edited = change_step(
        timeline,
        number,
        "times",
        spans=joined,
        status=Status.FOUND if joined else Status.ABSENT,
        cues=[Cue.PIN],
        pinned_at=None,
        edited_cycles=[],
        unsure_cycles=[],
        still=step.still if is_still_kept else None,
    )
    return overrule_mismatch(edited)


def leave_open(timeline: TimelineT, number: int, ends: Collection[float]) -> TimelineT:
    """After `set_spans`, record that nobody has set these ends. The step then stays unchecked."""
    spans = [
        span.model_copy(update={"confidence": OPEN_END_CONFIDENCE})
        if any(abs(span.end - end) < _SAME_EDGE_SECONDS for end in ends)
        else span
        for span in step_numbered(timeline, number).spans
    ]
    return change_step(timeline, number, "times", spans=spans) if ends else timeline


def set_text(timeline: TimelineT, number: int, text: object) -> TimelineT:
    """Replace a step's text."""
    step, source = step_numbered(timeline, number), f"step {number}"
    if not isinstance(text, str):
        raise InputError(source, f"expected a text, got {text!r}")
    if any("\ud800" <= letter <= "\udfff" for letter in text):
        raise InputError(source, "the text is not valid Unicode")
    if not text.strip() and step.image is None:
        raise InputError(source, "a step without a picture needs a text")
    return change_step(
        timeline, number, "text", text=text, **outline_for_text(step, text)._asdict()
    )


def set_still(timeline: TimelineT, number: int, seconds: float) -> TimelineT:
    """Choose the frame that illustrates a step."""
    still = checked_seconds(seconds, timeline.video.duration, f"step {number}")
    return change_step(timeline, number, "still", still=still)


def pin_step(timeline: TimelineT, number: int, seconds: float) -> TimelineT:
    """Record that a step is under way at a time. The next alignment finds its start and end."""
    step = step_numbered(timeline, number)
    seconds = checked_seconds(seconds, timeline.video.duration, f"step {number}")
    has_set_edges = "times" in step.edited and step.pinned_at is None
    # A span that a person set around this time says more than the pin would.
    if has_set_edges and any(span.start <= seconds <= span.end for span in step.spans):
        return timeline
    return change_step(timeline, number, "times", pinned_at=seconds, unsure_cycles=[])


def release_step(timeline: TimelineT, number: int) -> TimelineT:
    """Forget that a person set a step's times, so that the next alignment finds them again."""
    other_marks = [mark for mark in step_numbered(timeline, number).edited if mark != "times"]
    return change_step(
        timeline, number, "times", edited=other_marks, edited_cycles=[], pinned_at=None, cues=[]
    )


def drop_step(timeline: TimelineT, number: int) -> TimelineT:
    """Remove a step, and record it in `dropped` so that later alignments leave it out too."""
    timeline = with_origins(timeline)
    dropped = timeline.dropped + step_numbered(timeline, number).origins
    if len(timeline.steps) == 1:
        raise InputError(f"step {number}", "a timeline needs at least one step")
    others = [*timeline.steps[: number - 1], *timeline.steps[number:]]
    return overrule_mismatch(renumbered(timeline, others).model_copy(update={"dropped": dropped}))


def is_unchecked(step: AlignedStep) -> bool:
    """Whether the editor lists a step to check. For a shift, ask of each of `split_cycles`.

    That is one that was not surely found and that nobody has set, or one with unconfirmed edges.
    """
    if "times" in step.edited:
        return has_unconfirmed_edges(step)
    return step.status is not Status.FOUND or is_in_doubt(step)


def has_unconfirmed_edges(step: AlignedStep) -> bool:
    """Whether a person has placed a step, by a pin or a mark, and left an edge to stepline."""
    # A shift does not keep the moment, but only edges that a person set have a confidence of 1.
    is_guessed = any(span.confidence < 1 for span in step.spans)
    return "times" in step.edited and (step.pinned_at is not None or is_guessed)


def step_numbered(timeline: "Timeline", number: object) -> AlignedStep:
    """The step with this number, from 1. Raises `InputError` if there is none."""
    return timeline.steps[checked_number(number, len(timeline.steps), "step") - 1]


def change_step(timeline: TimelineT, number: int, mark: Edited, /, **fields: object) -> TimelineT:
    """Replace some fields of a step, and add `mark` to its `edited`."""
    # Origins are taken before the change, or the step would no longer match the manual's.
    timeline = with_origins(timeline)
    step, steps = step_numbered(timeline, number), list(timeline.steps)
    marks = list(dict.fromkeys([*step.edited, mark]))
    steps[number - 1] = AlignedStep.model_validate(dict(step) | {"edited": marks} | fields)
    return timeline.model_copy(update={"steps": steps})


def renumbered(timeline: TimelineT, steps: list[AlignedStep]) -> TimelineT:
    """The timeline with these steps, numbered from 1."""
    steps = [step.model_copy(update={"number": number}) for number, step in enumerate(steps, 1)]
    return timeline.model_copy(update={"steps": steps, "suggested_pin": None})


def overrule_mismatch(timeline: TimelineT) -> TimelineT:
    """Clear `mismatch` once a person has placed a step, or has marked every step as absent."""
    judged = [step for step in timeline.steps if "times" in step.edited]
    if any(step.spans for step in judged) or len(judged) == len(timeline.steps):
        return timeline.model_copy(update={"mismatch": False})
    return timeline
