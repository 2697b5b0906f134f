"""Frames that have been decoded once, kept so that no later stage decodes them again."""

import os
import shutil
import tempfile
import threading
import weakref
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import IO

from PIL import Image

# The longer side of a picture that is held, or that an encoder is given.
SIDE_PX = 768
# About 3 GB.
MAX_COUNT = 3000
# This much of the disk is left to the results, and to other programs.
_SPARE_BYTES = 1e9


class HeldPictures:
    """RGB pictures by their time, in a nameless temporary file. Several threads may use it.

    The file lies in `folder` if there is one, since the system's temporary folder may be in memory.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder or Path(tempfile.gettempdir())
        self._places: dict[float, tuple[int, tuple[int, int]]] = {}
        self._lock = threading.Lock()

    def __contains__(self, seconds: float) -> bool:
        return _key(seconds) in self._places

    def __getitem__(self, seconds: float) -> Image.Image:
        offset, (width, height) = self._places[_key(seconds)]
        with self._lock:
            self._file.seek(offset)
            return Image.frombytes("RGB", (width, height), self._file.read(3 * width * height))

    def add(self, seconds: float, picture: Image.Image) -> None:
        """Past the limit, or on a nearly full disk, it is not held, and will be decoded again."""
        content = picture.tobytes()
        with self._lock, suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            if (
                len(self._places) < MAX_COUNT
                and shutil.disk_usage(self._folder).free > _SPARE_BYTES
            ):
                offset = self._file.seek(0, os.SEEK_END)
                if self._file.write(content) == len(content):
                    self._places[_key(seconds)] = offset, picture.size

    def clear(self) -> None:
        """Forget them all."""
        self._places.clear()

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile(buffering=0, dir=self._folder)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file


def _key(seconds: float) -> float:
    """As a timeline stores a still's time."""
    return round(seconds, 6)
