"""The results and the libraries in the app's folder, as its home page lists them."""

import base64
import hashlib
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from stepline._support.files import natural_order
from stepline.errors import InputError, SteplineError
from stepline.export.report import frames_in_report
from stepline.manual.file_titles import title_from_name
from stepline.media.pictures import jpeg_bytes, load_picture
from stepline.timeline import TIMELINE_FILE_NAME, Timeline
from stepline.timeline.cycles import split_cycles
from stepline.timeline.edits import is_unchecked
from stepline.timeline.origins import with_origins

# The app may be opened on a whole home folder, and must still answer at once.
_MAX_FOLDERS = 5000
_LIBRARY_FILE_NAME = "library.json"
_THUMBNAIL_PX = 320

_Item = TypeVar("_Item")


class Result(NamedTuple):
    """A folder that `align` or `draft` wrote.

    Attributes:
        procedure: The same for all results of one manual, which can be audited together.
        has_own_title: Whether a person has given it its `title`.
        facts: What the page shows of it.
    """

    folder: Path
    procedure: str
    title: str
    has_own_title: bool
    video: Path | None
    facts: dict[str, Any]


class Contents(NamedTuple):
    """Results and libraries are known to the page by an id, and never by a path.

    Attributes:
        results: The one that was saved last comes first.
        unreadable: Why a timeline could not be opened.
        is_complete: False if there were too many folders to look into.
    """

    results: dict[str, Result]
    libraries: dict[str, Path]
    unreadable: list[InputError]
    is_complete: bool

    def procedures(self) -> dict[str, dict[str, Result]]:
        """The results, grouped by their manual."""
        groups: dict[str, dict[str, Result]] = {}
        for name, result in self.results.items():
            groups.setdefault(result.procedure, {})[name] = result
        return groups


def title_of(results: Iterable[Result]) -> str:
    """Of their procedure. It stays the same whichever was saved last."""
    return min(results, key=lambda result: (not result.has_own_title, result.folder)).title


def id_of(folder: Path) -> str:
    """Safe in a URL, whatever the folder is called."""
    return _short_hash([str(folder)])


class Catalogue:
    """Looks ids up in the contents as they were last read, and reads them again for a new one."""

    def __init__(self, root: Path) -> None:
        self._root, self._known = root, Contents({}, {}, [], True)

    def read(self) -> Contents:
        self._known = contents = _read_contents(self._root)
        return contents

    def result(self, name: str) -> Result:
        if (known := self._known.results.get(name)) and not known.folder.is_dir():
            self.read()
        return self._found(name, lambda contents: contents.results)

    def library(self, name: str) -> Path:
        return self._found(name, lambda contents: contents.libraries)

    def procedure(self, name: str) -> list[Result]:
        return list(self._found(name, Contents.procedures).values())

    def _found(self, name: str, among: Callable[[Contents], Mapping[str, _Item]]) -> _Item:
        if found := among(self._known).get(name) or among(self.read()).get(name):
            return found
        raise SteplineError("It has been moved, renamed or deleted.")


def _read_contents(root: Path) -> Contents:
    """Of `root` and its subfolders, the nearest first. Hidden ones and links are passed over."""
    results, libraries, unreadable, count = [], [], [], 0
    for count, (folder, names) in enumerate(_folders(root), 1):
        if count > _MAX_FOLDERS:
            break
        if _LIBRARY_FILE_NAME in names:
            libraries.append(folder)
        elif TIMELINE_FILE_NAME in names:
            file = folder / TIMELINE_FILE_NAME
            try:
                status = file.stat()
                results.append((status.st_mtime, _result(file, status.st_mtime_ns, status.st_size)))
            except InputError as error:
                unreadable.append(error)
            except OSError as error:
                unreadable.append(InputError(file, f"it cannot be read ({error.strerror})"))
    results.sort(key=lambda dated: -dated[0])
    libraries.sort(key=lambda folder: natural_order(str(folder)))
    return Contents(
        {id_of(result.folder): result for _, result in results},
        {id_of(folder): folder for folder in libraries},
        unreadable,
        count <= _MAX_FOLDERS,
    )


def thumbnail(folder: Path) -> bytes | None:
    """A JPEG: the middle one of the report's frames, or else a picture from the manual."""
    timeline = Timeline.load(folder)
    if frames := sorted((frames_in_report(timeline, folder) or {}).items()):
        return base64.b64decode(frames[len(frames) // 2][1].partition(",")[2])
    picture = next((step.image for step in timeline if step.image and step.image.is_file()), None)
    return jpeg_bytes(load_picture(picture, _THUMBNAIL_PX)) if picture else None


def _folders(root: Path) -> Iterator[tuple[Path, set[str]]]:
    """Each with the names in it."""
    waiting = deque([root])
    while waiting:
        folder, entries = waiting.popleft(), []
        with suppress(OSError), os.scandir(folder) as found:
            entries = [entry for entry in found if not entry.name.startswith(".")]
        yield folder, (names := {entry.name for entry in entries})
        if _LIBRARY_FILE_NAME not in names:
            waiting += sorted(Path(one) for one in entries if one.is_dir(follow_symlinks=False))


@lru_cache(_MAX_FOLDERS)
def _result(file: Path, *version: int) -> Result:
    """The `version` of the file makes the cache follow it."""
    timeline = with_origins(Timeline.load(file))
    origins = {*timeline.dropped, *(origin for step in timeline for origin in step.origins)}
    name = (timeline.video.path or file.parent).name
    facts = {
        "name": name,
        "duration": timeline.video.duration,
        "stepCount": len(timeline),
        "cycleCount": len(timeline.cycles),
        "uncheckedCount": sum(
            is_unchecked(step) for part in split_cycles(timeline) for step in part
        ),
        "isDraft": timeline.drafted,
        "mismatch": timeline.mismatch,
        "stamp": _short_hash(map(str, version)),
    }
    title = timeline.title or title_from_name(timeline.manual) or file.parent.name
    procedure, video = _short_hash(sorted(origins)), timeline.video.path
    return Result(file.parent, procedure, title, "title" in timeline.edited, video, facts)


def _short_hash(parts: Iterable[str]) -> str:
    return hashlib.sha256(b"\0".join(map(os.fsencode, parts))).hexdigest()[:16]
