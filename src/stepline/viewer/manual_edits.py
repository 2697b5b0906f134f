"""Correcting how a manual was cut into steps: its boxes, and which steps there are."""

import hashlib
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from PIL import Image
from pydantic import BaseModel, Field

from stepline._support.documents import pictures_folder
from stepline._support.outputs import write_output
from stepline.alignment.decoding.pins import Pin, keep_pins
from stepline.errors import InputError
from stepline.manual.core import require_step_count
from stepline.manual.outline import holds, merged_outline
from stepline.media.pictures import png_bytes
from stepline.timeline import AlignedStep, Status, Timeline
from stepline.timeline.cycles import join_cycles, split_cycles
from stepline.timeline.edits import change_step, leave_open, release_step, renumbered, step_numbered
from stepline.timeline.metrics import Interval
from stepline.timeline.step_words import one_line
from stepline.timeline.steps import open_ends
from stepline.viewer.step_edits import SetSpans, StepEdit, StepText

_MIN_BOX_SHARE = 0.01
_SEAM_SECONDS = 0.05
_MAX_LIST_LETTERS = 100_000

_Share = Annotated[float, Field(ge=0, le=1)]
_Box = tuple[_Share, _Share, _Share, _Share]


def page_count(timeline: Timeline) -> int:
    """The manual's number of pages, or zero unless it is a PDF that can still be read."""
    from stepline.manual.readers.pdf.pages import open_pages

    if (
        timeline.manual is None
        or not timeline.manual.is_file()
        or not any(step.page for step in timeline.steps)
    ):
        return 0
    try:
        with open_pages(timeline.manual) as pages:
            return len(pages)
    except InputError:
        return 0


def render_page(timeline: Timeline, number: int) -> Image.Image:
    """A page of the timeline's PDF manual, from 1."""
    from stepline.manual.readers.pdf.pages import open_pages

    if timeline.manual is None or not 1 <= number <= page_count(timeline):
        raise InputError(f"page {number}", "the manual has no such page")
    with open_pages(timeline.manual) as pages:
        return pages[number - 1].render()


def boxes_of(step: AlignedStep) -> dict[int, _Box]:
    """A step's boxes by page, in the order in which its picture shows them."""
    return {step.page: step.box, **step.further_boxes} if step.page and step.box else {}


class MoveBox(StepEdit):
    """Replace the step's box on this page, or its first box if it has none there.

    The boxes become its only picture, since the others may be what the user is cutting off.
    """

    do: Literal["box"]
    page: int
    box: _Box

    def apply(self, timeline: Timeline, folder: Path) -> Timeline:
        step, moved = step_numbered(timeline, self.step), {self.page: self.box}
        boxes = boxes_of(step)
        boxes = boxes | moved if self.page in boxes else moved | step.further_boxes
        image = _cut(timeline, boxes, folder)
        fields = {"image": image, "more_images": [], **_box_fields(boxes)}
        return change_step(timeline, self.step, "picture", **fields)


class AddStep(StepEdit):
    """Add a step after the number `step`. Zero puts it before the first."""

    do: Literal["add"]
    page: int
    box: _Box

    def apply(self, timeline: Timeline, folder: Path) -> Timeline:
        require_step_count(len(timeline.steps) + 1, "the timeline")
        if self.step:
            step_numbered(timeline, self.step)
        image = _cut(timeline, {self.page: self.box}, folder)
        new = AlignedStep(
            number=1,
            image=image,
            page=self.page,
            box=self.box,
            status=Status.ABSENT,
            edited=["picture"],
        )
        return renumbered(
            timeline, [*timeline.steps[: self.step], new, *timeline.steps[self.step :]]
        )


class Cut(StepEdit):
    """Make two steps of one's words. It keeps `text`, its pictures and the times that were set.

    The `rest` becomes an added step after it, with the cautions that stand there.
    """

    do: Literal["cut"]
    text: StepText
    rest: StepText

    def apply(self, timeline: Timeline, folder: Path) -> Timeline:
        step = step_numbered(timeline, self.step)
        require_step_count(len(timeline.steps) + 1, "the timeline")
        if not (self.text.strip() and self.rest.strip()):
            raise InputError(f"step {self.step}", "a cut needs words on both of its sides")
        new = AlignedStep(
            number=1,
            section=step.section,
            cautions=tuple(caution for caution in step.cautions if holds(self.rest, caution)),
            optional=step.optional,
            any_order=step.any_order,
            status=Status.ABSENT,
        )
        timeline = timeline.with_text(self.step, self.text)
        steps = [*timeline.steps[: self.step], new, *timeline.steps[self.step :]]
        return renumbered(timeline, steps).with_text(self.step + 1, self.rest)


class Merge(StepEdit):
    """Merge the step with the one after it."""

    do: Literal["merge"]

    def apply(self, timeline: Timeline, folder: Path) -> Timeline:
        first, second = step_numbered(timeline, self.step), step_numbered(timeline, self.step + 1)
        boxes = boxes_of(first)
        for page, box in boxes_of(second).items():
            left, top, right, bottom = zip(boxes.get(page, box), box, strict=True)
            boxes[page] = (min(left), min(top), max(right), max(bottom))
        images = first.images + second.images
        if boxes_of(first) and boxes_of(second) and page_count(timeline):
            images = [_cut(timeline, boxes, folder), *first.more_images, *second.more_images]
        merged = change_step(
            timeline,
            self.step,
            "picture",
            text=" ".join(filter(None, [first.text, second.text])),
            image=images[0] if images else None,
            more_images=list(dict.fromkeys(images))[1:],
            origins=first.origins + second.origins,
            spans=first.spans + second.spans,
            status=first.status if first.spans else second.status,
            still=(second if "still" in set(second.edited) - set(first.edited) else first).still,
            edited=list(dict.fromkeys([*first.edited, *second.edited, "picture"])),
            **merged_outline([first, second])._asdict(),
            **_box_fields(boxes),
        )
        pairs = zip(split_cycles(merged), split_cycles(timeline), strict=True)
        merged = join_cycles(
            [self._with_times(new, old.steps[self.step - 1 : self.step + 1]) for new, old in pairs]
        )
        return renumbered(merged, [*merged.steps[: self.step], *merged.steps[self.step + 1 :]])

    def _with_times(self, merged: Timeline, parts: list[AlignedStep]) -> Timeline:
        """Times that a person set for either part are kept for the merged step."""
        judged = [part for part in parts if "times" in part.edited]
        placed = [part for part in judged if part.spans]
        if not placed and len(judged) < len(parts):
            return release_step(merged, self.step)
        if len(placed) == 1 and placed[0].pinned_at is not None:
            return change_step(merged, self.step, "times", pinned_at=placed[0].pinned_at)
        times = [(span.start, span.end) for part in placed for span in part.spans]
        # The other part's spans are added if it was found, and trimmed where they overlap these.
        found = [part.spans for part in parts if part not in judged and part.status is Status.FOUND]
        pins, edges = {len(found): Pin(tuple(times))}, np.array([0, merged.video.duration])
        times += [(span.start, span.end) for kept in keep_pins(found, pins, edges) for span in kept]
        merged = SetSpans(do="spans", step=self.step, spans=_without_seams(times)).apply(merged)
        return leave_open(merged, self.step, [end for part in parts for end in open_ends(part)])


class Drop(StepEdit):
    """Remove the step."""

    do: Literal["drop"]

    def apply(self, timeline: Timeline, folder: Path) -> Timeline:
        return timeline.without_step(self.step)


class Describe(BaseModel):
    """Replace the title that guides have, or one of their lists by the lines of `text`."""

    do: Literal["title", "tools", "parts"]
    text: str = Field(max_length=_MAX_LIST_LETTERS)

    def apply(self, timeline: Timeline) -> Timeline:
        lines = tuple(filter(None, map(one_line, self.text.splitlines())))
        value = (" ".join(lines) or None) if self.do == "title" else lines
        edited = tuple(dict.fromkeys([*timeline.edited, self.do]))
        return timeline.model_copy(update={self.do: value, "edited": edited})


def _without_seams(times: list[Interval]) -> list[Interval]:
    """Where one part ended as the other began, the merged step goes on."""
    joined: list[Interval] = []
    for start, end in sorted(times):
        if joined and start <= joined[-1][1] + _SEAM_SECONDS:
            joined[-1] = (joined[-1][0], max(joined[-1][1], end))
        else:
            joined.append((start, end))
    return joined


def _box_fields(boxes: dict[int, _Box]) -> dict[str, object]:
    if not boxes:
        return {}
    (page, box), *further = boxes.items()
    return {"page": page, "box": box, "further_boxes": dict(further)}


def _cut(timeline: Timeline, boxes: dict[int, _Box], folder: Path) -> Path:
    parts = []
    for page, (left, top, right, bottom) in boxes.items():
        if min(right - left, bottom - top) < _MIN_BOX_SHARE:
            raise InputError(f"page {page}", "the box is too small")
        picture = render_page(timeline, page)
        width, height = picture.size
        parts.append(picture.crop((left * width, top * height, right * width, bottom * height)))
    return _stored(parts, folder)


def _stacked(parts: list[Image.Image]) -> Image.Image:
    size = max(part.width for part in parts), sum(part.height for part in parts)
    whole, top = Image.new("RGB", size, "white"), 0
    for part in parts:
        whole.paste(part, (0, top))
        top += part.height
    return whole


def _stored(parts: list[Image.Image], folder: Path) -> Path:
    """Save the parts as one picture. Its name is its hash, so the earlier one stays for undo."""
    png = png_bytes(_stacked(parts))
    path = pictures_folder(folder.resolve()) / f"cut-{hashlib.sha256(png).hexdigest()[:12]}.png"
    write_output(path, png)
    return path
