"""A folder with one picture a step."""

import logging
from pathlib import Path

from stepline._support.files import natural_order, read_prose
from stepline.errors import InputError
from stepline.manual import Step
from stepline.media.pictures import PICTURE_SUFFIXES

_logger = logging.getLogger(__name__)

MANUAL_FILE_NAME = "manual.json"


def steps_from_folder(folder: Path) -> list[Step]:
    """The pictures in natural order. `03.txt` beside `03.png` is that step's text."""
    try:
        files = [file for file in folder.absolute().iterdir() if not file.name.startswith(".")]
    except OSError as error:
        raise InputError(folder, f"the folder cannot be read ({error.strerror})") from error
    pictures = [file for file in files if file.suffix.lower() in PICTURE_SUFFIXES]
    if not pictures:
        raise InputError(folder, "the folder holds no pictures, such as PNG or JPEG files")
    for file in files:
        if file.suffix.lower() == ".svg":
            _logger.warning("%s: left out; save it as PNG or JPEG to make it a step", file)
    captions = {
        file.stem: " ".join(read_prose(file).split())
        for file in files
        if file.suffix.lower() == ".txt" and file.stat().st_size
    }
    return [
        Step(number=number, image=picture, text=captions.get(picture.stem))
        for number, picture in enumerate(sorted(pictures, key=_order), 1)
    ]


def _order(file: Path) -> tuple[list[str | int], str]:
    return natural_order(file.stem)[0], file.name
