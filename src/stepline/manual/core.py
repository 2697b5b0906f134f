"""A manual: steps in their printed order, and its file form."""

import logging
from collections.abc import Iterable
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    field_validator,
    model_validator,
)

from stepline._support import documents
from stepline._support.files import StrPath, write_text
from stepline._support.progress import counted
from stepline._support.times import parse_seconds
from stepline.errors import InputError
from stepline.manual.sequence import StepSequence
from stepline.manual.shortening import shortened

_logger = logging.getLogger(__name__)

MANUAL_FORMAT = "stepline.manual/1"
MAX_STEPS = 500
# The fields that describe a whole manual, which its timelines have too.
FRONT_MATTER = ("title", "tools", "parts")

_MAX_LABEL_LETTERS = 40


def is_unset(value: object) -> bool:
    """Whether a field is empty, and can be left out of a file."""
    return not value


def _blank_as_none(value: object) -> object:
    return (value.strip() or None) if isinstance(value, str) else value


def _listed(value: object) -> list[object]:
    """A person may write one item without its brackets, and null or a blank for none."""
    items = value if isinstance(value, list | tuple) else [value]
    stripped = (item.strip() if isinstance(item, str) else item for item in items)
    return [item for item in stripped if item not in (None, "")]


# For fields that a person may type into a file.
TYPED_TEXT, TYPED_LIST = BeforeValidator(_blank_as_none), BeforeValidator(_listed)


class Step(BaseModel):
    """One instruction of a manual.

    Attributes:
        number: Its place in the manual, from 1.
        text: All that it says, if anything, with its title and its cautions.
        image: The file of its first picture, if it has one.
        page: The PDF page or the slide that it was cut from, from 1.
        box: Its left, top, right and bottom on that page, as fractions of the page as displayed.
        label: The number that the manual prints for it, such as "12" or "2.3".
        title: Its heading, if it has one.
        section: The heading that it stands under.
        cautions: The warnings, notes and tips in its text.
        more_images: The files of its pictures after the first.
        optional: Whether a cycle may leave it out.
        any_order: Whether it may be done at any point of a cycle.
        min_seconds: The least time that it may take.
        target_seconds: The time that it should take.
        max_seconds: The greatest time that it may take.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    number: int = Field(ge=1)
    text: str | None = None
    image: Path | None = None
    page: int | None = Field(default=None, ge=1)
    box: tuple[float, float, float, float] | None = None
    label: str | None = Field(default=None, exclude_if=is_unset, coerce_numbers_to_str=True)
    title: str | None = Field(default=None, exclude_if=is_unset, coerce_numbers_to_str=True)
    section: str | None = Field(default=None, exclude_if=is_unset, coerce_numbers_to_str=True)
    cautions: tuple[str, ...] = Field(default=(), exclude_if=is_unset)
    more_images: tuple[Path, ...] = Field(default=(), exclude_if=is_unset)
    optional: bool = Field(default=False, exclude_if=is_unset)
    any_order: bool = Field(default=False, exclude_if=is_unset)
    min_seconds: PositiveFloat | None = Field(default=None, exclude_if=is_unset)
    target_seconds: PositiveFloat | None = Field(default=None, exclude_if=is_unset)
    max_seconds: PositiveFloat | None = Field(default=None, exclude_if=is_unset)

    @property
    def images(self) -> list[Path]:
        """The files of all its pictures, in their printed order."""
        return [*filter(None, [self.image]), *self.more_images]

    def __repr__(self) -> str:
        return f"<Step {step_label(self)}>"

    def __str__(self) -> str:
        return repr(self)

    @field_validator("text", "image", "label", "title", "section", mode="before")
    @classmethod
    def _blank_is_none(cls, value: object) -> object:
        return _blank_as_none(value)

    @field_validator("cautions", "more_images", mode="before")
    @classmethod
    def _typed_list(cls, value: object) -> object:
        return _listed(value)

    @model_validator(mode="before")
    @classmethod
    def _first_picture_is_image(cls, fields: Any) -> Any:
        """If a person deletes "image", the next picture takes its place."""
        if not isinstance(fields, dict) or _listed(fields.get("image")):
            return fields
        more = _listed(fields.get("more_images"))
        return fields | {"image": more[0], "more_images": more[1:]} if more else fields

    @field_validator("min_seconds", "target_seconds", "max_seconds", mode="before")
    @classmethod
    def _typed_time(cls, value: object) -> object:
        """A person may write "1:30" or "20 s". A time of zero sets no limit."""
        if isinstance(value, bool):
            raise ValueError("expected a time in seconds")
        seconds = parse_seconds(value or "0") if isinstance(value, str) else None
        value = value if seconds is None else seconds
        return None if value == 0 else value

    @model_validator(mode="after")
    def _times_in_order(self) -> Self:
        times = [
            (name, seconds)
            for name in ("min_seconds", "target_seconds", "max_seconds")
            if (seconds := getattr(self, name))
        ]
        for (low, least), (high, most) in pairwise(times):
            if least > most:
                raise ValueError(f"{low} ({least:g}) is above {high} ({most:g})")
        return self


class Selection(BaseModel):
    """How a manual's steps were picked out of its document.

    Attributes:
        unit: What each step is in the document, such as "numbered item" or "slide".
        left_out: The names of the parts that are in no step.
        doubts: What may be wrong, and should be checked.
    """

    model_config = ConfigDict(frozen=True)

    unit: str
    left_out: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()


_StepT = TypeVar("_StepT", bound=Step)


class Manual(StepSequence[Step]):
    """The instructions that a video is aligned with.

    A manual has a length, and can be iterated, indexed and sliced like its list of steps. Indices
    count from 0, so `manual[0]` is step number 1.

    Attributes:
        steps: From 1 to 500 steps, in their printed order.
        title: Its document's title.
        tools: The tools that it lists.
        parts: The parts, materials or ingredients that it lists.
        selection: What was taken from its document and what was not, if it came from one.
    """

    model_config = ConfigDict(frozen=True)

    title: str | None = Field(default=None, exclude_if=is_unset)
    tools: tuple[str, ...] = Field(default=(), exclude_if=is_unset)
    parts: tuple[str, ...] = Field(default=(), exclude_if=is_unset)
    selection: Selection | None = Field(default=None, exclude_if=is_unset)
    steps: list[Step] = Field(min_length=1, max_length=MAX_STEPS)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a JSON manual. For any other kind of document, use `read_manual`.

        Args:
            path: The JSON file.

        Returns:
            The manual. Its steps are numbered in the file's order, whatever numbers it gives.

        Raises:
            InputError: The file is missing, or is not a valid manual.
        """
        path = Path(path)
        content = documents.read_json(path)
        if isinstance(content, dict) and "format" in content:
            documents.require_format(path, content["format"], MANUAL_FORMAT)
        entries = content.get("steps") if isinstance(content, dict) else content
        if not isinstance(entries, list):
            raise InputError(path, 'expected {"steps": [{"text": ..., "image": ...}]}')
        require_step_count(len(entries), path)
        steps = [_numbered(entry, number, path) for number, entry in enumerate(entries, 1)]
        keys = {key for step in steps if isinstance(step, dict) for key in step}
        # A truth.json, with its spans, is a manual too.
        if unknown := sorted(keys - {*Step.model_fields, "spans"}):
            known = get_close_matches(unknown[0], Step.model_fields, 1)
            hint = f'did you mean "{known[0]}"?' if known else 'steps have "text" and "image"'
            _logger.warning('%s: ignored the key "%s"; %s', path, unknown[0], hint)
        given = content if isinstance(content, dict) else {}
        details = {key: given[key] for key in cls.model_fields if given.get(key)}
        manual = documents.validate(cls, details | {"steps": steps}, path)
        for step in manual.steps:
            if step.text is None and step.image is None:
                raise InputError(path, f'step {step.number} has neither a "text" nor an "image"')
        return manual

    def save(self, path: StrPath) -> None:
        """Write a JSON manual. Pictures outside its folder are copied to `steps/` beside it.

        Args:
            path: The file to write.
        """
        write_text(Path(path), manual_json(self, Path(path).parent))

    def __repr__(self) -> str:
        texts = sum(step.text is not None for step in self.steps)
        pictures = sum(step.image is not None for step in self.steps)
        steps = counted(len(self), "step")
        return f"<Manual of {steps}: {texts} with text, {pictures} with a picture>"

    def __str__(self) -> str:
        return repr(self)


def front_matter(source: BaseModel) -> dict[str, Any]:
    """The title, tools and parts of a manual, a timeline or a legend."""
    return {name: getattr(source, name) for name in FRONT_MATTER}


def step_label(step: Step) -> str:
    """A step's number and its first words, or else its picture's name, for a `repr`."""
    if step.text:
        return f"{step.number} {shortened(step.text, _MAX_LABEL_LETTERS)!r}"
    return f"{step.number} ({step.image.name})" if step.image else str(step.number)


def with_images(step: _StepT, images: Iterable[Path]) -> _StepT:
    """A copy of `step` that has these pictures in place of its own."""
    first, *more = list[Path | None](images) or [None]
    return step.model_copy(update={"image": first, "more_images": tuple(more)})


def with_resolved_images(step: _StepT, document: Path) -> _StepT:
    """A step as `document` stores it, with absolute paths in place of its pictures' names."""
    files = (documents.resolve_named_file(name, document).resolve() for name in step.images)
    return with_images(step, files)


def picture_stem(number: int, place: int) -> str:
    """`03` for the first picture of step 3, and `03-2` for its second."""
    return f"{number:02d}-{place}" if place > 1 else f"{number:02d}"


def manual_json(manual: Manual, folder: Path) -> str:
    """The JSON for a file in `folder`. This copies the steps' pictures into that folder."""
    steps = [stored_step(step, folder) for step in manual.steps]
    details = manual.model_dump(mode="json", exclude={"steps"})
    return documents.to_json({"format": MANUAL_FORMAT, **details, "steps": steps})


def stored_step(step: Step, folder: Path) -> dict[str, Any]:
    """A step as a file in `folder` stores it. This copies its pictures into that folder."""
    names = [
        documents.place_picture(image, picture_stem(step.number, place), folder)
        for place, image in enumerate(step.images, 1)
    ]
    stored = step.model_dump(mode="json") | {"image": names[0] if names else None}
    return stored | ({"more_images": names[1:]} if step.more_images else {})


def require_step_count(count: int, source: StrPath) -> None:
    """Raise `InputError` if a manual has no steps or too many."""
    if count == 0:
        raise InputError(source, "the manual has no steps")
    if count > MAX_STEPS:
        raise InputError(source, f"the manual has {count} steps, and {MAX_STEPS} is the limit")


def _numbered(entry: Any, number: int, document: Path) -> Any:
    if isinstance(entry, str):
        return {"number": number, "text": entry}
    if not isinstance(entry, dict):
        return entry
    # A person who types "Text" means "text", and ignoring it would lose the step's words.
    entry = {key.strip().lower(): value for key, value in entry.items()} | {"number": number}
    if isinstance(name := entry.get("image"), str) and name.strip():
        entry["image"] = documents.resolve_named_file(name.strip(), document)
    entry["more_images"] = [
        documents.resolve_named_file(name, document) if isinstance(name, str) else name
        for name in _listed(entry.get("more_images"))
    ]
    return entry
