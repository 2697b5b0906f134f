"""A PDF, a Word document, a folder of pictures, a text, Markdown or JSON, read into a `Manual`."""

import os
from collections.abc import Iterable, Mapping, Set
from pathlib import Path
from typing import TypeAlias

from stepline._support.cache import Cache
from stepline._support.files import StrPath, require_file
from stepline.errors import InputError
from stepline.manual import Manual, Step
from stepline.manual.core import require_step_count
from stepline.manual.readers.folder import MANUAL_FILE_NAME, steps_from_folder
from stepline.manual.readers.markdown import markdown_blocks
from stepline.manual.readers.plain_text import text_blocks
from stepline.manual.structure.lists import steps_from_blocks
from stepline.media.pictures import load_picture

__all__ = ["ManualLike", "as_manual", "check_pictures", "read_manual"]

# In a list, a string is a step's sentence and a path is its picture.
ManualLike: TypeAlias = Manual | StrPath | Iterable[str | Path | Step]


def read_manual(
    path: StrPath,
    *,
    pages: str | Iterable[int] | None = None,
    password: str | None = None,
    cache: bool = True,
) -> Manual:
    """Read a manual and check that each of its pictures opens.

    Args:
        path: A PDF, a Word document, a text or Markdown list, JSON, or a folder of pictures.
        pages: Those of a PDF to read, as numbers from 1 or like `"3-10,14"`.
        password: For a locked PDF.
        cache: Whether the steps cut from a PDF are looked up and kept in the cache.

    The pictures from a document are temporary files that last as long as the process. Saving the
    manual, or a timeline made from it, copies them.

    Raises:
        InputError: The manual is missing, unreadable or has no steps.
    """
    path = Path(path)
    if not path.is_dir():
        require_file(path)
    if not path.is_dir() and (path.suffix.lower() == ".pdf" or _starts_like_pdf(path)):
        from stepline.manual.readers.pdf import steps_from_pdf
        from stepline.manual.readers.pdf.selection import read_ranges

        manual = _counted(
            steps_from_pdf(path, read_ranges(pages), password, Cache.open(cache)), path
        )
    elif pages is not None:
        raise InputError(path, "this is no PDF, so it has no pages to choose")
    else:
        manual = _read(path)
    check_pictures(manual, str(path))
    return manual


def as_manual(
    given: ManualLike,
    *,
    pages: str | Iterable[int] | None = None,
    password: str | None = None,
    cache: bool = True,
) -> Manual:
    """A checked manual from any form that a caller may give. The options are `read_manual`'s."""
    if isinstance(given, str | os.PathLike):
        return read_manual(given, pages=pages, password=password, cache=cache)
    if pages is not None:
        raise InputError("the manual", "this is no PDF, so it has no pages to choose")
    if not isinstance(given, Manual):
        if not isinstance(given, Iterable) or isinstance(given, Mapping | Set | bytes):
            expected = "a path, a Manual or a list of sentences"
            raise InputError("the manual", f"expected {expected}, got {type(given).__name__}")
        steps = [_listed_step(step, number) for number, step in enumerate(given, 1)]
        given = _counted(steps, "the manual")
    check_pictures(given, "the manual")
    return given


def check_pictures(manual: Manual, name: str) -> None:
    """Raise `InputError` unless every picture of the manual called `name` opens."""
    for step in manual.steps:
        try:
            if step.image is not None:
                load_picture(step.image)
        except InputError as error:
            role = f"the picture of step {step.number} in {name}"
            raise InputError(error.source, f"{error.cause} ({role})") from error


def _read(path: Path) -> Manual:
    suffix = path.suffix.lower()
    if path.is_dir():
        if (path / MANUAL_FILE_NAME).is_file():
            return Manual.load(path / MANUAL_FILE_NAME)
        steps = steps_from_folder(path)
    elif suffix == ".json":
        return Manual.load(path)
    elif suffix in (".md", ".markdown"):
        steps = steps_from_blocks(markdown_blocks(path), path)
    elif suffix == ".docx":
        from stepline.manual.readers.word import word_blocks

        steps = steps_from_blocks(word_blocks(path), path)
    elif suffix in (".txt", ".text", ""):
        steps = steps_from_blocks(text_blocks(path), path)
    else:
        kinds = "a PDF, a .docx, .txt, .md or .json file or a folder"
        raise InputError(path, f"a manual is {kinds}, not a {suffix} file")
    return _counted(steps, path)


def _listed_step(given: object, number: int) -> Step:
    if isinstance(given, Step):
        step = Step.model_validate(dict(given) | {"number": number})
    elif isinstance(given, str):
        step = Step(number=number, text=str(given))
    elif isinstance(given, Path):
        step = Step(number=number, image=given.absolute())
    else:
        cause = f"step {number} should be a sentence, but is {type(given).__name__}"
        raise InputError("the manual", cause)
    if step.text is None and step.image is None:
        raise InputError("the manual", f"step {number} is empty")
    return step


def _counted(steps: list[Step], source: StrPath) -> Manual:
    require_step_count(len(steps), source)
    return Manual(steps=steps)


def _starts_like_pdf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(5) == b"%PDF-"
