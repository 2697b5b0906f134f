"""A manual: steps in their printed order, and its file form."""

import logging
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator

from stepline._support import documents
from stepline._support.files import StrPath, write_text
from stepline.errors import InputError

_logger = logging.getLogger(__name__)

MANUAL_FORMAT = "stepline.manual/1"
MAX_STEPS = 500


class Step(BaseModel):
    """One instruction.

    Attributes:
        number: Its place in the manual, from 1.
        text: What it says, if anything.
        image: Its picture, if it has one.
        page: The PDF page that it was cut from, from 1.
        box: Left, top, right and bottom, as fractions of that page as displayed.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    number: int = Field(ge=1)
    text: str | None = None
    image: Path | None = None
    page: int | None = Field(default=None, ge=1)
    box: tuple[float, float, float, float] | None = None

    @field_validator("text", "image", mode="before")
    @classmethod
    def _blank_is_none(cls, value: object) -> object:
        return (value.strip() or None) if isinstance(value, str) else value


class Manual(BaseModel):
    """Steps in their printed order, numbered from 1."""

    model_config = ConfigDict(frozen=True)

    steps: list[Step] = Field(min_length=1, max_length=MAX_STEPS)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a JSON manual. Steps are numbered by their place, so they can be moved freely."""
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
            _logger.warning(
                '%s: ignored the key "%s"; steps have "text" and "image"', path, unknown[0]
            )
        manual = documents.validate(cls, {"steps": steps}, path)
        for step in manual.steps:
            if step.text is None and step.image is None:
                raise InputError(path, f'step {step.number} has neither a "text" nor an "image"')
        return manual

    def save(self, path: StrPath) -> None:
        """Write a JSON manual. Pictures outside its folder are copied to `steps/` beside it."""
        write_text(Path(path), manual_json(self, Path(path).parent))


def manual_json(manual: Manual, folder: Path) -> str:
    """The manual's file form, after placing its pictures in `folder`."""
    steps = [stored_step(step, folder) for step in manual.steps]
    return documents.to_json({"format": MANUAL_FORMAT, "steps": steps})


def stored_step(step: Step, folder: Path) -> dict[str, Any]:
    """A step's file form, after placing its picture in `folder`."""
    image = step.image and documents.place_picture(step.image, step.number, folder)
    return step.model_dump(mode="json") | {"image": image}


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
    return entry
