"""The page's requests to edit one step's times or text. `timeline.edits` carries them out.

A time past the video's end is cut to it here, since the page may add a span that reaches past it.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from stepline.timeline import AlignedStep, Timeline, edits
from stepline.timeline.steps import open_ends

_MAX_SPANS, _MAX_TEXT_LETTERS = 1000, 20_000
_MAX_GUESSED_CONFIDENCE = 0.99

StepText = Annotated[str, Field(max_length=_MAX_TEXT_LETTERS)]
_Seconds = Annotated[float, Field(ge=0)]
_Spans = Annotated[list[tuple[_Seconds, _Seconds]], Field(max_length=_MAX_SPANS)]


class StepEdit(BaseModel):
    """An edit of the step with the number `step`."""

    model_config = ConfigDict(allow_inf_nan=False, extra="forbid")

    step: int


class _WithSpans(StepEdit):
    spans: _Spans
    # By number, the spans of the steps that share an edge which has moved.
    neighbours: dict[int, _Spans] = Field(default_factory=dict)

    def apply(self, timeline: Timeline) -> Timeline:
        for number, spans in self.neighbours.items():
            before = edits.step_numbered(timeline, number)
            timeline = _with_spans(timeline, number, spans)
            if edits.is_unchecked(before):
                timeline = _unconfirmed(timeline, before)
        return _with_spans(timeline, self.step, self.spans)


def _with_spans(timeline: Timeline, number: int, spans: _Spans) -> Timeline:
    fitted = [(start, min(end, timeline.video.duration)) for start, end in spans]
    return timeline.with_spans(number, fitted)


def _unconfirmed(timeline: Timeline, before: AlignedStep) -> Timeline:
    """A guess that only followed its neighbour's edge keeps its confidence, and stays to check."""
    confidence = max((span.confidence for span in before.spans), default=0)
    update = {"confidence": min(confidence, _MAX_GUESSED_CONFIDENCE)}
    spans = [span.model_copy(update=update) for span in timeline[before.number - 1].spans]
    timeline = edits.change_step(timeline, before.number, "times", spans=spans)
    return edits.leave_open(timeline, before.number, open_ends(before))


class SetSpans(_WithSpans):
    """Sent when a span is dragged, added, split, deleted or confirmed. No spans means absent."""

    do: Literal["spans"]

    def apply(self, timeline: Timeline) -> Timeline:
        """The same spans again confirm an open end. A change elsewhere in the step does not."""
        before, edited = edits.step_numbered(timeline, self.step), super().apply(timeline)
        if sorted(self.spans) == sorted((span.start, span.end) for span in before.spans):
            return edited
        return edits.leave_open(edited, self.step, open_ends(before))


class Settle(_WithSpans):
    """An answer in the review, after which the cycle's other steps are placed again."""

    do: Literal["settle"]


class PinAt(StepEdit):
    """The step is under way at this time. The decoder then finds its start and end."""

    do: Literal["pin"]
    seconds: _Seconds

    def apply(self, timeline: Timeline) -> Timeline:
        return edits.pin_step(timeline, self.step, min(self.seconds, timeline.video.duration))


class Release(StepEdit):
    """Let stepline find the step's times again."""

    do: Literal["release"]

    def apply(self, timeline: Timeline) -> Timeline:
        return edits.release_step(timeline, self.step)


class Rename(StepEdit):
    """Replace the step's text."""

    do: Literal["rename"]
    text: StepText

    def apply(self, timeline: Timeline) -> Timeline:
        return timeline.with_text(self.step, self.text)


class SetStill(StepEdit):
    """Illustrate the step with the frame at this time."""

    do: Literal["still"]
    seconds: _Seconds

    def apply(self, timeline: Timeline) -> Timeline:
        return timeline.with_still(self.step, min(self.seconds, timeline.video.duration))
