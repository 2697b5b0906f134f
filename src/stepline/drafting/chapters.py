"""Steps from chapters: those in a video's file, or a list of times as video sites show it."""

import re
from itertools import pairwise
from pathlib import Path

from stepline._support.files import read_text, without_invisibles
from stepline._support.times import format_clock, parse_seconds
from stepline.drafting.sketch import Sketch, until_the_next
from stepline.errors import InputError
from stepline.manual.core import require_step_count
from stepline.media.containers import open_media, origin_seconds
from stepline.timeline import Cue

Chapters = list[tuple[float, str | None]]

_CONFIDENCE = 0.99
_MAX_LIST_BYTES, _MAX_LINE_LETTERS = 10**6, 1000
_TIME = r"\d{1,3}(?::\d\d){1,2}(?:[.,]\d{1,3})?"
_DASHES = "\\-\u2013\u2014"
_STAMP = rf"[(\[]?(?P<time>{_TIME})(?: ?[{_DASHES}] ?{_TIME})?[)\]]?"
_BULLET = r"(?:[^\w\s(\[]+ ?|\d{1,3}[.)] )?"
_LINES = (
    re.compile(rf"{_BULLET}{_STAMP}(?![\d:])(?P<title>.*)"),
    re.compile(rf"{_BULLET}(?P<title>.*?)(?<![\d:]){_STAMP}"),
)
_SEPARATORS = " -\u2013\u2014:|,;"
# What cameras, disc writers and editors call a chapter that nobody has named.
_NAMELESS = re.compile(r"(?:chapter|kapitel|chapitre|capítulo)?[ \d:.]*", re.IGNORECASE)


def read_chapter_list(given: Path | str) -> Chapters:
    """From a file or from pasted text. A chapter's line starts or ends with its time."""
    source = given if isinstance(given, Path) else "the chapters"
    text = read_text(given, _MAX_LIST_BYTES) if isinstance(given, Path) else given
    chapters: Chapters = []
    for number, line in enumerate(without_invisibles(text).splitlines(), 1):
        line = " ".join(line.split())
        matches = (form.fullmatch(line) for form in _LINES if len(line) <= _MAX_LINE_LETTERS)
        if not (match := next(filter(None, matches), None)):
            # Copied from a player's list, each title stands below its time.
            if line and chapters and chapters[-1][1] is None:
                chapters[-1] = (chapters[-1][0], line)
            continue
        if (seconds := parse_seconds(match["time"])) is None:
            raise InputError(source, f'line {number}: "{match["time"]}" is no time')
        if chapters and seconds <= chapters[-1][0]:
            raise InputError(source, f"line {number}: {match['time']} is not after the time before")
        chapters.append((seconds, match["title"].strip(_SEPARATORS) or None))
    if not chapters:
        raise InputError(source, 'expected lines such as "1:23 Fit the back", but found none')
    require_step_count(len(chapters), source)
    return chapters


def listed_steps(chapters: Chapters, video: Path, duration_seconds: float) -> list[Sketch]:
    """Raises `InputError` if the list goes on after the video."""
    if (last := chapters[-1][0]) >= duration_seconds:
        end, late = map(format_clock, (duration_seconds, last))
        raise InputError(video, f"it ends at {end}, but the chapters have one at {late}")
    return until_the_next(chapters, duration_seconds, Cue.CHAPTER, _CONFIDENCE)


def embedded_steps(video: Path, duration_seconds: float) -> list[Sketch]:
    """None if the file has only one chapter, or only nameless ones at fixed intervals."""
    with open_media(video) as media:
        origin, stored = origin_seconds(media), media.chapters()
    sketches = []
    for chapter in stored:
        unit = float(chapter["time_base"] or 0)
        title = " ".join(chapter["metadata"].get("title", "").split())
        start = max(chapter["start"] * unit - origin, 0)
        end = min(chapter["end"] * unit - origin, duration_seconds)
        text = None if _NAMELESS.fullmatch(title) else title
        sketches += [Sketch(start, end, Cue.CHAPTER, _CONFIDENCE, text)] * (start < end)
    sketches.sort(key=lambda sketch: sketch.start)
    intervals = {round(late.start - early.start) for early, late in pairwise(sketches)}
    is_mechanical = len(sketches) > 2 and len(intervals) == 1 and not any(s.text for s in sketches)
    return [] if len(sketches) < 2 or is_mechanical else sketches
