"""Results that are slow to compute, stored as arrays under a key of all that they depend on."""

import hashlib
import json
import logging
import os
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from stepline._files import file_digest, replacing

_logger = logging.getLogger(__name__)

_FORMAT_FOLDER = "v1"
# Hashing a smaller file takes no noticeable time.
_REMEMBER_DIGEST_BYTES = 100_000_000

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
            with path.open("rb") as file, np.load(file, allow_pickle=False) as entry:
                return dict(entry)
        except (OSError, ValueError, EOFError, NotImplementedError, zipfile.BadZipFile):
            return None

    def store(self, arrays: Arrays, kind: str, *key: object) -> None:
        """Keep `arrays`. A cache that cannot be written costs a warning, never the result."""
        path = self._path(kind, key)
        if path is None:
            return
        try:
            with replacing(path) as temporary:
                np.savez(temporary, allow_pickle=False, **arrays)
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

    def _path(self, kind: str, key: tuple[object, ...]) -> Path | None:
        if self.folder is None:
            return None
        name = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()
        return self.folder / kind / f"{name}.npz"
