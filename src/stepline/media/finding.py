"""Which files in a folder are videos."""

from collections.abc import Iterable
from pathlib import Path

from stepline._support.files import files_below
from stepline.errors import InputError

VIDEO_SUFFIXES = frozenset(
    {".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts"}
    | {".ogv", ".ts", ".webm", ".wmv"}
)


def videos_among(files: Iterable[Path]) -> list[Path]:
    """The files that have a video's suffix."""
    return [file for file in files if file.suffix.lower() in VIDEO_SUFFIXES]


def video_files(given: Iterable[Path]) -> list[Path]:
    """The given files, with each folder replaced by the videos anywhere below it."""
    paths = []
    for path in given:
        if not path.is_dir():
            paths.append(path)
        elif videos := videos_among(files_below(path)):
            paths += videos
        else:
            raise InputError(path, "there is no video in this folder or below it")
    return list(dict.fromkeys(paths))
