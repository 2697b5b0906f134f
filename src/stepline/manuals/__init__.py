"""A PDF, a folder of pictures, a text, Markdown or JSON, read into a `Manual`."""

from pathlib import Path

from stepline._cache import Cache
from stepline._files import StrPath, require_file
from stepline.errors import InputError
from stepline.manual import Manual, require_step_count
from stepline.manuals.folder import MANUAL_FILE_NAME, steps_from_folder
from stepline.manuals.lists import steps_from_blocks
from stepline.manuals.markdown import markdown_blocks
from stepline.manuals.plain_text import text_blocks
from stepline.media.pictures import load_picture

__all__ = ["check_pictures", "read_manual"]


def read_manual(path: StrPath, *, cache: bool = True) -> Manual:
    """Read a manual and check that each of its pictures opens.

    Args:
        path: A PDF, a text or Markdown list, a JSON manual, or a folder of pictures.
        cache: Whether the steps cut from a PDF are looked up and kept in the cache.

    The pictures cut from a PDF are temporary files that last as long as the process. Saving the
    manual, or a timeline made from it, copies them.

    Raises:
        InputError: The manual is missing, unreadable or has no steps.
    """
    path = Path(path)
    manual = _read(path, cache)
    check_pictures(manual, str(path))
    return manual


def check_pictures(manual: Manual, name: str) -> None:
    """Raise `InputError` unless every picture of the manual called `name` opens."""
    for step in manual.steps:
        try:
            if step.image is not None:
                load_picture(step.image)
        except InputError as error:
            role = f"the picture of step {step.number} in {name}"
            raise InputError(error.source, f"{error.cause} ({role})") from error


def _read(path: Path, cache: bool) -> Manual:
    if not path.is_dir():
        require_file(path)
    suffix = path.suffix.lower()
    if path.is_dir():
        if (path / MANUAL_FILE_NAME).is_file():
            return Manual.load(path / MANUAL_FILE_NAME)
        steps = steps_from_folder(path)
    elif suffix == ".json":
        return Manual.load(path)
    elif suffix in (".md", ".markdown"):
        steps = steps_from_blocks(markdown_blocks(path), path)
    elif suffix == ".pdf" or _starts_like_pdf(path):
        from stepline.manuals.pdf import steps_from_pdf

        steps = steps_from_pdf(path, Cache.open(cache))
    elif suffix in (".txt", ".text", ""):
        steps = steps_from_blocks(text_blocks(path), path)
    else:
        raise InputError(
            path, f"a manual is a PDF, a .txt, .md or .json file or a folder, not a {suffix} file"
        )
    require_step_count(len(steps), path)
    return Manual(steps=steps)


def _starts_like_pdf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(5) == b"%PDF-"
