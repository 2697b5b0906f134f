"""WebVTT chapters."""

import html
import re
from collections.abc import Iterable
from pathlib import Path

from stepline._support.files import read_text
from stepline._support.times import parse_seconds
from stepline.errors import InputError
from stepline.timeline.formats.labels import Legend, Mark

_NOTE = "NOTE stepline "


def text(chapters: Iterable[tuple[int, int, str]], legend: Legend) -> str:
    """The WebVTT file. Each chapter is a start and an end in milliseconds, and a title."""
    cues = [
        f"{_stamp(start)} --> {_stamp(end)}\n{html.escape(title, quote=False)}"
        for start, end, title in chapters
    ]
    return "\n\n".join(["WEBVTT", _NOTE + legend.to_line(), *cues]) + "\n"


def read(path: Path) -> tuple[list[Mark], Legend]:
    """A mark for each cue."""
    content, marks, legend = read_text(path).lstrip(), [], Legend()
    if not content.startswith("WEBVTT"):
        raise InputError(path, 'this is no WebVTT file: it does not begin with "WEBVTT"')
    for block in re.split(r"\n\s*\n|\n(?=[^\n]*-->)", content):
        timing, *lines = block.strip().split("\n")
        if block.startswith(_NOTE):
            legend = Legend.parse(block.removeprefix(_NOTE), path)
        elif "-->" in timing:
            sides = (side.split() for side in timing.split("-->", 1))
            start, end = (parse_seconds(side[0]) if side else None for side in sides)
            if start is None or end is None:
                raise InputError(path, f'cannot read the times "{timing}"')
            marks.append(
                Mark.titled(html.unescape(re.sub(r"<[^<>]*>", "", " ".join(lines))), start, end)
            )
    return marks, legend


def _stamp(milliseconds: int) -> str:
    minutes, rest = divmod(milliseconds, 60_000)
    return f"{minutes // 60:02d}:{minutes % 60:02d}:{rest / 1000:06.3f}"
