"""Subtitles that count from a time code, such as a broadcast's 01:00:00, and not from zero."""

from pathlib import Path

from stepline._support.times import parse_seconds
from stepline.media.captions import Passage
from stepline.media.containers import open_media

_HOUR_SECONDS = 3600
# A title or a countdown may come before the programme starts.
_MAX_LEADER_SHARE = 0.05
# A small time code is a camera's counter. Subtitles that start near it could as well count from 0.
_MIN_TIMECODE_SECONDS = 1800


def subtitle_origin_seconds(passages: list[Passage], video: Path, duration_seconds: float) -> float:
    """The time in `passages` at which the video starts.

    That is zero, unless more passages fit when counted from the video's time code or a whole hour.
    """

    def fitting(origin: float) -> int:
        return len(on_video_clock(passages, origin, duration_seconds))

    if (unshifted := fitting(0)) == len(passages):
        return 0
    leader = max(1, int(_MAX_LEADER_SHARE * len(passages)))
    hours = {passage.end // _HOUR_SECONDS * _HOUR_SECONDS for passage in passages[: leader + 1]}
    origins = [
        origin
        for origin in [*_timecodes_seconds(video), *sorted(hours)]
        if origin >= _MIN_TIMECODE_SECONDS
        and sum(passage.end <= origin for passage in passages) <= leader
        and fitting(origin) > unshifted
        and fitting(origin) >= len(passages) / 2
    ]
    return max(origins, key=fitting, default=0)


def on_video_clock(
    passages: list[Passage], origin_seconds: float, duration_seconds: float
) -> list[Passage]:
    """Shift passages to count from the origin, and drop those outside the video."""
    return [
        Passage(max(start - origin_seconds, 0), end - origin_seconds, text)
        for start, end, text in passages
        if end > origin_seconds and start < origin_seconds + duration_seconds
    ]


def _timecodes_seconds(video: Path) -> list[float]:
    """The time codes that the file gives for its first frame, in whole seconds."""
    with open_media(video) as media:
        tags = [media.metadata, *(stream.metadata for stream in media.streams)]
    codes = [value for tag in tags for key, value in tag.items() if key.lower() == "timecode"]
    return [seconds for code in codes if (seconds := parse_seconds(code[:8])) is not None]
