"""Finding the timelines in a folder of results."""

from pathlib import Path

from stepline._support.files import files_below
from stepline._support.outputs import is_kept_earlier
from stepline.errors import InputError
from stepline.timeline.core import TIMELINE_FILE_NAME, TIMELINE_FORMAT


def is_folder_of_results(path: Path) -> bool:
    """Whether it is a folder, but not the result of a single video."""
    return path.is_dir() and not (path / TIMELINE_FILE_NAME).exists()


def timeline_files(folder: Path) -> list[Path]:
    """Every `timeline.json` below it, and timelines with other names in folders that have none.

    Beside or below a `timeline.json`, those would be exports or earlier versions of it.
    """
    files = [file for file in files_below(folder) if file.suffix.lower() == ".json"]
    results = {file.parent for file in files if file.name == TIMELINE_FILE_NAME}
    found = [
        file
        for file in files
        if file.name == TIMELINE_FILE_NAME
        or (results.isdisjoint(file.parents[:2]) and _is_timeline(file))
    ]
    if not found:
        raise InputError(folder, "this folder holds no timeline; `stepline align` writes them")
    return found


def _is_timeline(file: Path) -> bool:
    """By its format's name, in UTF-8 or UTF-16. One that is damaged must then be reported."""
    if not file.is_file() or is_kept_earlier(file):
        return False
    return TIMELINE_FORMAT.partition("/")[0].encode() in file.read_bytes().replace(b"\0", b"")
