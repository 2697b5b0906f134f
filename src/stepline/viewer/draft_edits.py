"""Splitting and joining drafted steps, whose pictures are frames of the video."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from stepline._support.cache import Cache
from stepline._support.documents import place_picture
from stepline.drafting.outline import still_in
from stepline.drafting.stills import with_still_pictures
from stepline.errors import InputError
from stepline.manual.core import picture_stem, require_step_count, with_images
from stepline.media.scan import scan_video
from stepline.timeline import AlignedStep, Status, Timeline
from stepline.timeline.core import still_seconds
from stepline.timeline.edits import change_step, leave_open, renumbered, step_numbered
from stepline.timeline.origins import with_origins
from stepline.timeline.steps import open_ends
from stepline.viewer.step_edits import StepEdit

_MIN_STEP_SECONDS = 0.1


class Divide(StepEdit):
    """Make two steps of one at a time. The first keeps the text."""

    do: Literal["divide"]
    seconds: float = Field(ge=0)

    def apply(self, timeline: Timeline) -> Timeline:
        return divide_step(timeline, self.step, self.seconds)


class Join(StepEdit):
    """Make one step of this one and the next, with the time between them."""

    do: Literal["join"]

    def apply(self, timeline: Timeline) -> Timeline:
        parts = [step_numbered(timeline, self.step), step_numbered(timeline, self.step + 1)]
        texts = list(dict.fromkeys(part.text for part in parts if part.text))
        ended = [text + "." * text[-1].isalnum() for text in texts[:-1]]
        joined = change_step(timeline, self.step, "text", text=" ".join(ended + texts[-1:]))
        spans = [span for part in parts for span in part.spans]
        if spans:
            whole = min(span.start for span in spans), max(span.end for span in spans)
            joined = joined.with_spans(self.step, [whole])
            joined = leave_open(joined, self.step, open_ends(parts[0]) + open_ends(parts[1]))
        return renumbered(joined, [*joined.steps[: self.step], *joined.steps[self.step + 1 :]])


def divide_step(timeline: Timeline, number: int, seconds: float) -> Timeline:
    """The time from `seconds` on goes to a new step, which has no text."""
    step = step_numbered(timeline, number)
    require_step_count(len(timeline.steps) + 1, "the timeline")
    early = [(span.start, min(span.end, seconds)) for span in step.spans if span.start < seconds]
    late = [(max(span.start, seconds), span.end) for span in step.spans if span.end > seconds]
    if any(sum(end - start for start, end in part) < _MIN_STEP_SECONDS for part in (early, late)):
        raise InputError(f"step {number}", "move the playhead inside it to split it")
    new = AlignedStep(number=1, image=step.image, status=Status.ABSENT)
    steps = [*timeline.steps[:number], new, *timeline.steps[number:]]
    timeline = renumbered(timeline, steps)
    for part, spans in enumerate((early, late), number):
        timeline = leave_open(timeline.with_spans(part, spans), part, open_ends(step))
    return timeline


def as_its_own_manual(edited: Timeline, before: Timeline, folder: Path, cache: Cache) -> Timeline:
    """An edited draft with a new picture wherever a still has moved, and with new `origins`.

    Its manual.json is written from it, so its steps must be known by what they hold now.
    """
    known = {(step.image, step.still) for step in before.steps}
    steps, path = [], edited.video.path
    for step in edited.steps:
        if step.spans and step.still is None:
            step = step.model_copy(
                update={"still": still_in(step.spans[0].start, step.spans[0].end)}
            )
        if (
            step.spans
            and (step.image, still_seconds(step)) not in known
            and path
            and path.is_file()
        ):
            [pictured] = with_still_pictures([step], scan_video(path, cache))
            name = place_picture(pictured.images[0], picture_stem(step.number, 1), folder)
            step = with_images(step, [folder.resolve() / name])
        steps.append(step.model_copy(update={"origins": []}))
    return with_origins(edited.model_copy(update={"steps": steps, "dropped": []}))
