"""A disk cache of arrays that are slow to compute, keyed by everything that they depend on."""

import hashlib
import json
import logging
import os
import time
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from stepline._support.arrays import read_arrays
from stepline._support.files import TEMPORARY_PREFIX, file_digest, replacing
from stepline._support.outputs import is_as_written, recorded_files

_logger = logging.getLogger(__name__)

_FORMAT_FOLDER = "v1"
# Hashing a smaller file takes no noticeable time.
_REMEMBER_DIGEST_BYTES = 100_000_000
# No checksum covers a ZIP's directory, so damage there can hide an array.
_COUNT_KEY = "array count"
# A temporary file older than this was left by a run that was killed.
_ABANDONED_SECONDS = 24 * 3600

Arrays = dict[str, NDArray[Any]]


@dataclass
class Cache:
    """A folder of entries. With no folder, nothing is found and nothing is kept.

    A key is a kind (the subfolder) followed by any values that JSON can hold. Entries are
    replaced in one step, so processes can share a cache.
    """

    folder: Path | None

    @classmethod
    def open(cls, enabled: bool = True) -> Self:
        """The user's cache, at `STEPLINE_CACHE` if that is set."""
        if not enabled:
            return cls(None)
        folder = os.environ.get("STEPLINE_CACHE") or user_cache_path("stepline", appauthor=False)
        return cls(Path(folder).expanduser() / _FORMAT_FOLDER)

    def load(self, kind: str, *key: object) -> Arrays | None:
        """The stored arrays, or None if the entry is missing or damaged."""
        path = self._path(kind, key)
        if path is None:
            return None
        try:
            with path.open("rb") as file:
                arrays = read_arrays(file)
        except Exception:  # A changed byte in a ZIP's or an array's header can raise anything.
            return None
        # The time of last use, for `trim`.
        with suppress(OSError):
            os.utime(path)
        return arrays if arrays.pop(_COUNT_KEY, None) == len(arrays) else None

    def store(self, arrays: Arrays, kind: str, *key: object) -> None:
        """Store `arrays`. If the cache cannot be written, warn and continue without it."""
        path = self._path(kind, key)
        if path is None:
            return
        try:
            with replacing(path) as temporary:
                np.savez(temporary, allow_pickle=False, **arrays, **{_COUNT_KEY: len(arrays)})
        except OSError as error:
            _logger.warning("%s: working without this cache (%s)", self.folder, error.strerror)
            self.folder = None

    def digest(self, path: Path) -> str:
        """A file's content hash. A large file is read again only after it has been touched."""
        status = path.stat()
        if status.st_size < _REMEMBER_DIGEST_BYTES:
            return file_digest(path)
        key = (str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        entry = self.load("digests", *key)
        if entry is None:
            entry = {"digest": np.array(file_digest(path))}
            self.store(entry, "digests", *key)
        return str(entry["digest"])

    def sizes(self) -> dict[str, list[int]]:
        """The size of each entry in bytes, grouped by kind."""
        sizes: dict[str, list[int]] = {}
        for path, status in sorted(self._files().items()):
            sizes.setdefault(path.parent.name, []).append(status.st_size)
        return sizes

    def trim(self, max_bytes: float) -> None:
        """Delete the entries that were used longest ago, until the rest fit."""
        files = self._files()
        excess = sum(status.st_size for status in files.values()) - max_bytes
        for path, status in sorted(
            files.items(), key=lambda path_and_status: path_and_status[1].st_mtime
        ):
            if path.name.startswith(TEMPORARY_PREFIX):
                should_delete = time.time() - status.st_mtime > _ABANDONED_SECONDS
            else:
                should_delete = excess > 0 and (_is_entry(path) or is_as_written(path))
            if should_delete:
                path.unlink(missing_ok=True)
                excess -= status.st_size

    def _files(self) -> dict[Path, os.stat_result]:
        """The files that stepline wrote here. The folder may hold other files too."""
        files = {}
        for kind in self.folder.glob("*/") if self.folder else ():
            recorded = recorded_files(kind)
            for path in kind.glob("*"):
                if path in recorded or path.name.startswith(TEMPORARY_PREFIX) or _is_entry(path):
                    with suppress(FileNotFoundError):
                        files[path] = path.stat()
        return files

    def _path(self, kind: str, key: tuple[object, ...]) -> Path | None:
        if self.folder is None:
            return None
        name = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()
        return self.folder / kind / f"{name}.npz"


def _is_entry(path: Path) -> bool:
    """Whether `Cache.store` wrote this file, judged by its content."""
    if path.suffix != ".npz":
        return False
    try:
        with zipfile.ZipFile(path) as entry:
            return f"{_COUNT_KEY}.npy" in entry.namelist()
    except Exception:  # As in `Cache.load`.
        return False
