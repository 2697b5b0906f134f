"""What a person can do to one step's times and words. Each edit makes a new timeline."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from stepline.errors import InputError
from stepline.timeline import AlignedStep, Cue, Span, Status, Timeline
from stepline.timeline.core import Edited

_MAX_SPANS, _MAX_TEXT_LETTERS = 1000, 20_000

_Seconds = Annotated[float, Field(ge=0)]


class StepEdit(BaseModel):
    """An edit of the step with the number `step`."""

    model_config = ConfigDict(allow_inf_nan=False, extra="forbid")

    step: int

    def target(self, timeline: Timeline) -> AlignedStep:
        if not 1 <= self.step <= len(timeline.steps):
            raise InputError(f"step {self.step}", "the timeline has no such step")
        return timeline.steps[self.step - 1]

    def changed(self, timeline: Timeline, mark: Edited, **fields: object) -> Timeline:
        """With the step's `fields` replaced, and the `mark` that a person did it."""
        step, steps = self.target(timeline), list(timeline.steps)
        edited = list(dict.fromkeys([*step.edited, mark]))
        steps[self.step - 1] = AlignedStep.model_validate(dict(step) | {"edited": edited} | fields)
        return timeline.model_copy(update={"steps": steps})


class SetSpans(StepEdit):
    """Dragging, adding, splitting, deleting and confirming all come to this. None is absent."""

    do: Literal["spans"]
    spans: list[tuple[_Seconds, _Seconds]] = Field(max_length=_MAX_SPANS)

    def apply(self, timeline: Timeline) -> Timeline:
        step, joined = self.target(timeline), list[list[float]]()
        for start, end in sorted(self.spans):
            end = min(end, timeline.video.duration)
            if joined and start < joined[-1][1]:
                joined[-1][1] = max(joined[-1][1], end)
            else:
                joined.append([start, end])
        spans = [Span(start=start, end=end) for start, end in joined]
        is_still_kept = "still" in step.edited or any(
            span.start <= (step.still or 0) < span.end for span in spans
        )
        return self.changed(
            timeline,
            "times",
            spans=spans,
            status=Status.FOUND if spans else Status.ABSENT,
            cues=[Cue.PIN],
            pinned_at=None,
            still=step.still if is_still_kept else None,
        )


class PinAt(StepEdit):
    """The step is under way at this moment. The decoder then finds its edges."""

    do: Literal["pin"]
    seconds: _Seconds

    def apply(self, timeline: Timeline) -> Timeline:
        step = self.target(timeline)
        has_set_edges = "times" in step.edited and step.pinned_at is None
        # The person has said so already, and more exactly.
        if has_set_edges and any(span.start <= self.seconds <= span.end for span in step.spans):
            return timeline
        return self.changed(timeline, "times", pinned_at=min(self.seconds, timeline.video.duration))


class Release(StepEdit):
    """The step's times are stepline's to find again."""

    do: Literal["release"]

    def apply(self, timeline: Timeline) -> Timeline:
        others = [mark for mark in self.target(timeline).edited if mark != "times"]
        return self.changed(timeline, "times", edited=others, pinned_at=None, cues=[])


class Rename(StepEdit):
    do: Literal["rename"]
    text: str = Field(max_length=_MAX_TEXT_LETTERS)

    def apply(self, timeline: Timeline) -> Timeline:
        if not self.text.strip() and self.target(timeline).image is None:
            raise InputError(f"step {self.step}", "a step without a picture needs a text")
        return self.changed(timeline, "text", text=self.text)


class SetStill(StepEdit):
    do: Literal["still"]
    seconds: _Seconds

    def apply(self, timeline: Timeline) -> Timeline:
        return self.changed(timeline, "still", still=min(self.seconds, timeline.video.duration))
