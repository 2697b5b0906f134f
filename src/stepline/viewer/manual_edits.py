"""Mending how a manual was cut: moving, adding, merging and dropping steps."""

import hashlib
import threading
from pathlib import Path
from typing import Annotated, Literal

from PIL import Image
from pydantic import Field

from stepline._files import write_bytes
from stepline.errors import InputError
from stepline.manual import require_step_count
from stepline.media.pictures import load_picture, png_bytes
from stepline.timeline import AlignedStep, Status, Timeline
from stepline.viewer.step_edits import Release, SetSpans, StepEdit

_MIN_BOX_SHARE = 0.01

_Share = Annotated[float, Field(ge=0, le=1)]
_Box = tuple[_Share, _Share, _Share, _Share]
# PDFium must not be entered from two threads at once.
_PDFIUM = threading.Lock()


def page_count(timeline: Timeline) -> int:
    """Zero unless its steps were cut from a PDF that is still there."""
    from stepline.manuals.pdf.pages import open_pages

    if (
        timeline.manual is None
        or not timeline.manual.is_file()
        or not any(own.page for own in timeline.steps)
    ):
        return 0
    try:
        with _PDFIUM, open_pages(timeline.manual) as pages:
            return len(pages)
    except InputError:
        return 0


def render_page(timeline: Timeline, number: int) -> Image.Image:
    """A page of its PDF."""
    from stepline.manuals.pdf.pages import open_pages

    if timeline.manual is None or not 1 <= number <= page_count(timeline):
        raise InputError(f"page {number}", "the manual has no such page")
    with _PDFIUM, open_pages(timeline.manual) as pages:
        return pages[number - 1].render()


class MoveBox(StepEdit):
    do: Literal["box"]
    page: int
    box: _Box

    def apply(self, timeline: Timeline, folder: Path) -> Timeline:
        image = _cut(timeline, self.page, self.box, folder)
        return self.changed(timeline, "picture", page=self.page, box=self.box, image=image)


class AddStep(StepEdit):
    """After `step`, or with zero before the first."""

    do: Literal["add"]
    page: int
    box: _Box

    def apply(self, timeline: Timeline, folder: Path) -> Timeline:
        require_step_count(len(timeline.steps) + 1, "the timeline")
        if self.step:
            self.target(timeline)
        image = _cut(timeline, self.page, self.box, folder)
        new = AlignedStep(
            number=1,
            image=image,
            page=self.page,
            box=self.box,
            status=Status.ABSENT,
            edited=["picture"],
        )
        return _renumbered(
            timeline, [*timeline.steps[: self.step], new, *timeline.steps[self.step :]]
        )


class Merge(StepEdit):
    """With the step after it."""

    do: Literal["merge"]

    def apply(self, timeline: Timeline, folder: Path) -> Timeline:
        first, second = self.target(timeline), StepEdit(step=self.step + 1).target(timeline)
        box, image = first.box, first.image or second.image
        if (
            first.page
            and first.page == second.page
            and first.box
            and second.box
            and page_count(timeline)
        ):
            left, top, right, bottom = zip(first.box, second.box, strict=True)
            box = (min(left), min(top), max(right), max(bottom))
            image = _cut(timeline, first.page, box, folder)
        elif first.image and second.image:
            image = _stored(_stacked(load_picture(first.image), load_picture(second.image)), folder)
        text = " ".join(filter(None, [first.text, second.text]))
        origins, spans = first.origins + second.origins, first.spans + second.spans
        status = first.status if first.spans else second.status
        merged = self.changed(
            timeline,
            "picture",
            text=text,
            box=box,
            image=image,
            origins=origins,
            spans=spans,
            status=status,
        )
        if "times" in first.edited and "times" in second.edited:
            times = [(own.start, own.end) for own in spans]
            merged = SetSpans(do="spans", step=self.step, spans=times).apply(merged)
        else:
            merged = Release(do="release", step=self.step).apply(merged)
        return _renumbered(merged, [*merged.steps[: self.step], *merged.steps[self.step + 1 :]])


class Drop(StepEdit):
    do: Literal["drop"]

    def apply(self, timeline: Timeline, folder: Path) -> Timeline:
        gone = self.target(timeline)
        if len(timeline.steps) == 1:
            raise InputError(f"step {self.step}", "a timeline needs at least one step")
        timeline = timeline.model_copy(update={"dropped": timeline.dropped + gone.origins})
        return _renumbered(timeline, [own for own in timeline.steps if own is not gone])


def _renumbered(timeline: Timeline, steps: list[AlignedStep]) -> Timeline:
    steps = [own.model_copy(update={"number": number}) for number, own in enumerate(steps, 1)]
    return timeline.model_copy(update={"steps": steps, "suggested_pin": None})


def _cut(timeline: Timeline, page: int, box: _Box, folder: Path) -> Path:
    left, top, right, bottom = box
    if min(right - left, bottom - top) < _MIN_BOX_SHARE:
        raise InputError(f"page {page}", "the box is too small")
    picture = render_page(timeline, page)
    width, height = picture.size
    return _stored(
        picture.crop((left * width, top * height, right * width, bottom * height)), folder
    )


def _stacked(upper: Image.Image, lower: Image.Image) -> Image.Image:
    both = Image.new("RGB", (max(upper.width, lower.width), upper.height + lower.height), "white")
    both.paste(upper)
    both.paste(lower, (0, upper.height))
    return both


def _stored(picture: Image.Image, folder: Path) -> Path:
    """Named by its content, so that undoing finds the earlier picture where it was."""
    png = png_bytes(picture)
    path = folder.resolve() / "steps" / f"cut-{hashlib.sha256(png).hexdigest()[:12]}.png"
    write_bytes(path, png)
    return path
