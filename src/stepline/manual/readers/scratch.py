"""Files for the pictures that come out of a document. They last as long as the process."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from stepline._support.files import write_bytes


def scratch_picture(document: str, number: int, png: bytes) -> Path:
    """Write a picture and return its path. `document` must change when the pictures do."""
    path = Path(_folder().name) / document / f"{number:02d}.png"
    write_bytes(path, png)
    return path


@cache
def _folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="stepline-")
