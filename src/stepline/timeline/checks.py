"""Checking the numbers and times that a caller gives for an edit."""

import math
from numbers import Integral, Real
from typing import Any

from stepline.errors import InputError
from stepline.timeline.steps import Stretch

# A time that was rounded for display may lie just past the end.
_END_TOLERANCE_SECONDS = 0.5


def checked_number(number: object, count: int, noun: str) -> int:
    """That of one of `count` steps or cycles, from 1."""
    if not isinstance(number, Integral) or not 1 <= int(number) <= count:
        cause = f"the timeline has no such {noun}; its {noun}s are 1 to {count}"
        raise InputError(f"{noun} {number if isinstance(number, Real) else repr(number)}", cause)
    return int(number)


def checked_intervals(spans: Any, video_seconds: float, source: str) -> list[tuple[float, float]]:
    """Pairs, spans or cycles, as pairs that lie in the video."""
    try:
        given = [(span.start, span.end) if isinstance(span, Stretch) else span for span in spans]
        pairs = [(start, end) for start, end in given]
    except (TypeError, ValueError):
        cause = "expected a list of (start, end) pairs in seconds, such as [(12, 41.5)]"
        raise InputError(source, cause) from None
    intervals = []
    for pair in pairs:
        start, end = (checked_seconds(seconds, video_seconds, source) for seconds in pair)
        if start == video_seconds:
            raise _outside_video(pair[0], video_seconds, source)
        if end <= start:
            raise InputError(source, f"the end ({end:g}) must come after the start ({start:g})")
        intervals.append((start, end))
    return intervals


def checked_seconds(given: Any, video_seconds: float, source: str) -> float:
    """A moment of the video."""
    if not isinstance(given, Real) or not math.isfinite(seconds := float(given)):
        raise InputError(source, f"expected a time in seconds, got {given!r}")
    if not 0 <= seconds <= video_seconds + _END_TOLERANCE_SECONDS:
        raise _outside_video(seconds, video_seconds, source)
    return min(seconds, video_seconds)


def _outside_video(seconds: float, video_seconds: float, source: str) -> InputError:
    return InputError(
        source, f"{seconds:g} s is outside the video, which lasts {video_seconds:g} s"
    )
