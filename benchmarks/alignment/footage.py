"""The video files that are made from the real ones. Each is made once, and then kept."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageOps

from benchmarks.awkward_videos import write
from stepline._support.cache import Cache
from stepline._support.files import replacing
from stepline.media.scan import scan_video

WEBM_RATES = ("64k", "256k", "1M")

_RATE, _SIZE = 15, (854, 480)


def blank(target: Path, seconds: float) -> Path:
    """A grey video, for narration that has no pictures."""
    if not target.exists():
        with replacing(target) as temporary:
            grey = Image.new("RGB", (64, 64), "grey")
            write(temporary, [grey] * round(2 * seconds), rate=2, format="mp4")
    return target


def amid(target: Path, task: Path, before: Sequence[Path], after: Sequence[Path]) -> float:
    """Put the `task` between two stretches of other work, each half as long. Returns its start."""
    count = round(_seconds(task) * _RATE)
    if not target.exists():
        parts = [(before, count // 2), ([task], count), (after, count // 2)]
        with replacing(target) as temporary:
            frames = (frame for part in parts for frame in _frames(*part))
            write(temporary, frames, rate=_RATE, format="mp4")
    return count // 2 / _RATE


def quick_webm(target: Path, source: Path, bit_rate: str) -> Path:
    """As a browser records: VP8 in real time at a low bit rate, whose key frames flicker."""
    if target.exists():
        return target
    options = {"deadline": "realtime", "cpu-used": "8", "b": bit_rate, "g": "12"}
    with (
        av.open(source) as film,
        replacing(target) as temporary,
        av.open(temporary, "w", "webm") as copy,
    ):
        original = film.streams.video[0]
        stream = copy.add_stream("libvpx", original.average_rate, options)
        stream.width, stream.height = original.width, original.height
        for frame in film.decode(original):
            frame.pict_type = 0
            copy.mux(stream.encode(frame))
        copy.mux(stream.encode())
    return target


def _seconds(video: Path) -> float:
    return scan_video(video, Cache.open()).changes.duration_seconds


def _frames(sources: Sequence[Path], count: int) -> Iterator[Image.Image]:
    """The sources one after another, and again if they are too short."""
    for source in cycle(sources):
        times = np.arange(min(round(_seconds(source) * _RATE), count)) / _RATE
        pictures = scan_video(source, Cache.open()).pictures_at(times, max(_SIZE))
        yield from (ImageOps.fit(picture, _SIZE) for picture in pictures)
        if not (count := count - len(times)):
            return
