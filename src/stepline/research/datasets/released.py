"""Reads precomputed features, such as those released with a data set.

A location is `FILE` or `FILE#KEY`. Both halves may hold `*` and the fields {id}, {video}, {manual}
and {split}. For steps there is also {item}: the video's key up to its first underscore.
A location may end in `|WIDTH`: an array with its WIDTH channels first is then turned into rows.
"""

import glob
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stepline._support.arrays import Floats
from stepline.errors import InputError
from stepline.research.datasets.annotated import AnnotatedVideo
from stepline.research.datasets.array_files import ArrayFile
from stepline.research.datasets.folder import DataFolder

_FIELD = re.compile(r"\{(\w+)\}")
_WIDTH = re.compile(r"\|(\d+)$")


class Found(NamedTuple):
    """`rows` [N, D], their `key` in the file, and an `identity` shared by all such files."""

    rows: Floats
    key: str | None
    identity: str


class _Location(NamedTuple):
    file: str
    key: str
    width: int | None


class ReleasedFeatures:
    """Looks arrays up in a data set's folder."""

    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder
        self._open = lru_cache(maxsize=8)(ArrayFile)

    def path(self, location: str, video: AnnotatedVideo, item: str = "") -> Path | None:
        """The file of a location, if it exists."""
        return self._folder.find(_filled(_parsed(location).file, video, item))

    def has(self, location: str, video: AnnotatedVideo) -> bool:
        """Whether there is an array for `video`. Only a file that videos share is opened."""
        path, key = self.path(location, video), _parsed(location).key
        if path is None or not _FIELD.search(key):
            return path is not None
        return self._open(path).find(_filled(key, video, "")) is not None

    def read(self, location: str, video: AnnotatedVideo, item: str = "") -> Found:
        """The array at a location, or an `InputError` that says what was looked for."""
        parts = _parsed(location)
        if (path := self.path(location, video, item)) is None:
            raise InputError(_filled(parts.file, video, item), "there is no such file")
        file, key = self._open(path), None
        if (pattern := _filled(parts.key, video, item)) and (key := file.find(pattern)) is None:
            raise InputError(path, f"there is no key {pattern}")
        rows = file.rows(key)
        if parts.width is not None and rows.shape[1] != parts.width:
            if len(rows) != parts.width:
                raise InputError(path, f"expected {parts.width} channels, got shape {rows.shape}")
            rows = np.ascontiguousarray(rows.T)
        return Found(rows, key, _general_name(parts.file, path.name, video, item))

    def read_side_by_side(self, locations: Sequence[str], video: AnnotatedVideo) -> Found:
        """Concatenate several feature streams, cut to the shortest. Optical flow has fewer rows."""
        streams = [self.read(location, video) for location in locations]
        if len(streams) == 1:
            return streams[0]
        shortest = min(len(stream.rows) for stream in streams)
        rows = np.concatenate([stream.rows[:shortest] for stream in streams], axis=1)
        return Found(rows, streams[0].key, " + ".join(stream.identity for stream in streams))


def _parsed(location: str) -> _Location:
    width = _WIDTH.search(location)
    file, _, key = _WIDTH.sub("", location).partition("#")
    return _Location(file, key, int(width[1]) if width else None)


def _filled(pattern: str, video: AnnotatedVideo, item: str) -> str:
    """Brackets in a field, as in "shelf [720p]", are escaped so that they match themselves."""
    fields = {"id": video.id, "video": video.video_id, "manual": video.manual_id}
    fields |= {"split": video.split, "item": item}
    try:
        return _FIELD.sub(lambda field: glob.escape(fields[field[1]]), pattern)
    except KeyError as error:
        known = ", ".join(f"{{{name}}}" for name in fields)
        raise InputError(pattern, f"{error} is no field; there are {known}") from None


def _general_name(pattern: str, file_name: str, video: AnnotatedVideo, item: str) -> str:
    """The file name with its `{fields}` put back. What `*` matched stays: it names the encoder."""
    pieces = Path(pattern).name.split("*")
    filled = (_filled(piece, video, item).rpartition("/")[2] for piece in pieces)
    literals = (re.escape(re.sub(r"\[(.)\]", r"\1", piece)) for piece in filled)
    found = re.fullmatch("(.*)".join(literals), file_name)
    stars = (*found.groups(), "") if found else ("*",) * (len(pieces) - 1) + ("",)
    return "the files " + "".join(piece + star for piece, star in zip(pieces, stars, strict=True))
