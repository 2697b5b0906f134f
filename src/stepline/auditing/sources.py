"""Gathering the timelines of an audit, and lining up their steps with one manual's."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple, TypeAlias

from stepline._support.files import StrPath, natural_order
from stepline.errors import InputError
from stepline.timeline import TIMELINE_FILE_NAME, AlignedStep, Timeline
from stepline.timeline.finding import is_folder_of_results, timeline_files
from stepline.timeline.formats import read_timeline
from stepline.timeline.origins import with_origins

Timelines: TypeAlias = (
    Timeline | StrPath | Iterable[Timeline | StrPath] | Mapping[object, Timeline | StrPath]
)


class Source(NamedTuple):
    """A timeline with its steps' origins, its `file`, and its video's short `name`."""

    timeline: Timeline
    file: Path | None
    name: Path

    @property
    def label(self) -> Path:
        """For messages."""
        return self.file or self.timeline.video.path or self.name


def listed(given: Timelines) -> list[Timeline | StrPath]:
    """At least one timeline or path, from any form that a caller may give."""
    if isinstance(given, Timeline | str | os.PathLike):
        return [given]
    if not (items := list(given.values() if isinstance(given, Mapping) else given)):
        raise InputError("timelines", "expected at least one")
    return items


def read_sources(given: Timelines) -> list[Source]:
    """In the order of their videos' names. A file that is named twice counts once."""
    timelines, files = list[tuple[Timeline, Path | None]](), dict[Path, Path]()
    for item in listed(given):
        if isinstance(item, Timeline):
            timelines.append((item, None))
        elif is_folder_of_results(path := Path(item)):
            files |= {file.resolve(): file for file in timeline_files(path)}
        else:
            file = path / TIMELINE_FILE_NAME if path.is_dir() else path
            files[file.resolve()] = file
    timelines += [(read_timeline(file), file) for file in files.values()]
    places = [_place(timeline.video.path, file and file.resolve()) for timeline, file in timelines]
    sources = [
        Source(with_origins(timeline), file, name)
        for (timeline, file), name in zip(timelines, _short_names(places), strict=True)
    ]
    return sorted(sources, key=lambda source: list(map(natural_order, source.name.parts)))


def shared_steps(sources: Sequence[Source]) -> dict[str, AlignedStep]:
    """The manual's steps by origin. A person may have merged or dropped some for some videos.

    `line_up` puts those that a person added among them.
    """
    manuals = [
        {origin: step for step in source.timeline.steps for origin in step.origins}
        for source in sources
    ]
    origins = [{*steps, *one.timeline.dropped} for steps, one in zip(manuals, sources, strict=True)]
    for source, names in zip(sources, origins, strict=True):
        if names != origins[0]:
            cause = f"its steps are not those of {sources[0].label}; all must be of one manual"
            raise InputError(source.label, cause)
    fullest = max(manuals, key=lambda steps: (len(steps), len(set(map(id, steps.values())))))
    order, found = list(fullest), dict(fullest)
    for steps in manuals:
        # A step that the fullest lacks comes before the one that it precedes in its own timeline.
        place = len(order)
        for origin, step in reversed(steps.items()):
            if origin not in found:
                order.insert(place, origin)
                found[origin] = step
            place = order.index(origin)
    return {origin: found[origin] for origin in order}


def _place(video: Path | None, file: Path | None) -> Path | None:
    """The app keeps a copy of the video inside its result, and those folders make no group."""
    if video and file and video.parent == file.with_name("video"):
        return file.parent.parent / video.name
    return video or file


def _short_names(places: Sequence[Path | None]) -> list[Path]:
    """Below the folder that holds all. Those that are missing or alike are numbered."""
    folders = [place.absolute().parent.parts for place in places if place]
    shared = takewhile(lambda parts: len(set(parts)) == 1, zip(*folders, strict=False))
    depth = max(len(list(shared)), 1)
    names, seen = [], Counter[Path]()
    for number, place in enumerate(places, 1):
        name = Path(*place.absolute().parts[depth:]) if place else Path(f"timeline {number}")
        seen[name] += 1
        names.append(name.with_name(f"{name.name} ({seen[name]})") if seen[name] > 1 else name)
    return names
