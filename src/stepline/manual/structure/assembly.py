"""Making a `Manual` of the procedure that was found in a document."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from stepline._support.files import write_bytes
from stepline._support.progress import counted, progress_bar, showing_progress
from stepline.errors import InputError
from stepline.manual.core import (
    Manual,
    Selection,
    Step,
    picture_stem,
    require_step_count,
    with_images,
)
from stepline.manual.structure.blocks import SLIDE_MARKER, Group, Kind, Picture, join_sentences
from stepline.manual.structure.caution_words import opens_caution_in_item
from stepline.manual.structure.instructions import sentences
from stepline.manual.structure.labels import parse_label, parse_outline_label
from stepline.manual.structure.procedure import Procedure
from stepline.media.pictures import load_picture, png_bytes

# A picture with less than this share of the area of a step's largest is an icon.
_ICON_SHARE = 0.03
_MANY_PICTURES = 30


class _Opened(NamedTuple):
    """A picture's file, or else its bytes as a PNG."""

    content: Path | bytes
    area_px: int


def assemble_manual(procedure: Procedure, source: Path) -> Manual:
    """A step whose picture cannot be opened keeps its text, and the manual has a doubt."""
    require_step_count(len(procedure.groups), source)
    errors: list[InputError] = []
    opened = []
    is_slow = (
        sum(len(block.pictures) for group in procedure.groups for block in group) > _MANY_PICTURES
    )
    with (
        nullcontext() if is_slow else showing_progress(False),
        progress_bar("Opening the pictures", len(procedure.groups)) as report,
    ):
        for done, group in enumerate(procedure.groups, 1):
            # A warning sign is a poor picture of a step.
            by_use = sorted(group, key=lambda block: block.kind is Kind.CAUTION)
            shown = [picture for block in by_use for picture in block.pictures]
            opened.append(list(dict.fromkeys(_open(shown, errors))))
            report(done)
    steps: list[Step] = []
    for group, section, pictures in zip(
        procedure.groups, procedure.sections, _without_decoration(opened), strict=True
    ):
        number, words = len(steps) + 1, _words(group)
        files = [
            content if isinstance(content, Path) else scratch_picture(content, number, place)
            for place, (content, _) in enumerate(pictures, 1)
        ]
        if words["text"] or files:
            step = Step(number=number, section=section, **words, **_place(group))
            steps.append(with_images(step, files))
    if errors and not steps:
        raise errors[0]
    require_step_count(len(steps), source)
    count = "a picture," if len(errors) == 1 else f"{counted(len(errors), 'picture')}, first"
    doubts = (*procedure.doubts, *(f"left out {count} {error}" for error in errors[:1]))
    selection = Selection(
        unit=procedure.unit.noun, left_out=tuple(procedure.left_out), doubts=doubts
    )
    return Manual(
        title=procedure.title,
        tools=tuple(procedure.tools),
        parts=tuple(procedure.parts),
        steps=steps,
        selection=selection,
    )


def scratch_picture(content: bytes, number: int, place: int, suffix: str = ".png") -> Path:
    """A file for the picture in `place` (from 1) of a step. It lasts as long as the process."""
    name = f"{picture_stem(number, place)}{suffix}"
    path = Path(_scratch_folder().name) / hashlib.sha256(content).hexdigest()[:16] / name
    write_bytes(path, content)
    return path


@cache
def _scratch_folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="stepline-")


def _open(pictures: Sequence[Picture], errors: list[InputError]) -> Iterator[_Opened]:
    for picture in pictures:
        try:
            loaded = picture.load()
            pixels = load_picture(loaded) if isinstance(loaded, Path) else loaded
        except InputError as error:
            errors.append(error)
        else:
            content = loaded if isinstance(loaded, Path) else png_bytes(pixels)
            yield _Opened(content, pixels.width * pixels.height)


def _without_decoration(steps: Sequence[list[_Opened]]) -> Iterator[list[_Opened]]:
    """Drop icons, and a logo that most steps show, from the steps that have another picture."""
    uses = Counter(picture for pictures in steps for picture in pictures)
    for pictures in steps:
        particular = [picture for picture in pictures if uses[picture] <= max(2, len(steps) / 2)]
        largest = max((picture.area_px for picture in particular), default=0)
        yield [each for each in particular if each.area_px >= _ICON_SHARE * largest] or pictures


def _words(group: Group) -> dict[str, Any]:
    """A step's text, label, title and cautions."""
    first, *rest = group
    opening, label = first.text, first.label or (first.kind is Kind.NUMBERED and str(first.number))
    is_heading = first.kind is Kind.HEADING
    if is_heading or first.says_step:
        parsed = parse_outline_label(opening) or parse_label(opening)
        # The heading "2 screws" has a quantity.
        is_bare = re.match(r"\d+\s+[^\W\d]", opening) and parsed and parsed.rest[0].islower()
        if parsed and not is_bare:
            opening, label = parsed.rest, parsed.printed
    cautions = [caution for block in group for caution in block.cautions or _cautions(block.text)]
    # A heading such as "Step 2 (continued)" adds nothing.
    rest = [it for it in rest if not (it.level and it.says_step and it.count == first.count)]
    return {
        "text": join_sentences([opening, *(block.text for block in rest)]),
        "label": label or None,
        "title": " ".join((opening if is_heading else first.title).split()).rstrip(":"),
        "cautions": tuple(dict.fromkeys(cautions)),
    }


def _cautions(text: str) -> list[str]:
    """The cautions inside an item. Each runs to the next, or to the item's end."""
    cautions: list[str] = []
    for sentence in sentences(" ".join(text.split())):
        if opens_caution_in_item(sentence):
            cautions.append(sentence)
        elif cautions:
            cautions[-1] += f" {sentence}"
    return cautions


def _place(group: Group) -> dict[str, Any]:
    """The page on which a step starts, and the box of what it has there in that column."""
    places = [place for block in group for place in block.places]
    if not places or places[0].box is None:
        return {"page": places[0].page} if places else {}
    page, (left, top, right, bottom) = places[0].page, places[0].box
    for other_page, box in places[1:]:
        if box and other_page == page:
            is_next_column = box[3] < top and box[0] > right
            if is_next_column and group[0].marker != SLIDE_MARKER:
                break
            left, top = min(left, box[0]), min(top, box[1])
            right, bottom = max(right, box[2]), max(bottom, box[3])
    return {"page": page, "box": (left, top, right, bottom)}
