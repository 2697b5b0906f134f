"""One cheap pass over a whole video: its true length, its key frames, and how it changes."""

import logging
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image

from stepline._arrays import Floats
from stepline._cache import Arrays, Cache
from stepline._progress import progress_bar
from stepline.media.sampling import Changes
from stepline.media.video import VideoReader

_logger = logging.getLogger(__name__)

# Part of the cache key: raise it when the scan's results change.
_VERSION = 1
_THUMBNAIL_PX = 48
_MIN_INTERVAL_SECONDS = 1 / 31
_SOUND_OVERHANG_SECONDS = 0.5


@dataclass(frozen=True)
class ScannedVideo:
    """A video file and what was measured from its content.

    Attributes:
        digest: The hash of the file's content.
        changes: Between all its frames, up to about 30 a second.
        key_frame_times: [K] where decoding can start.
    """

    path: Path
    digest: str
    changes: Changes
    key_frame_times: Floats

    def pictures_at(self, times: Iterable[float], max_side_px: int) -> Iterator[Image.Image]:
        """The picture on screen at each of `times`, which must not decrease."""
        with VideoReader(self.path) as reader:
            yield from reader.pictures_at(times, max_side_px, self.key_frame_times.tolist())


def scan_video(path: Path, cache: Cache) -> ScannedVideo:
    """Scan a video, or find its scan in the cache."""
    digest = cache.digest(path)
    key = (_VERSION, digest, _THUMBNAIL_PX, _MIN_INTERVAL_SECONDS)
    scan = cache.load("scans", *key)
    if scan is None:
        scan = _scan(path)
        cache.store(scan, "scans", *key)
    if len(damaged := scan["damaged"]):
        _logger.warning(
            "%s: skipped damaged data between %.1f s and %.1f s", path, damaged.min(), damaged.max()
        )
    duration, claimed = scan["durations"].tolist()
    if claimed > 1.02 * duration + 1:
        _logger.warning(
            "%s: the pictures end at %.1f s of %.1f s; is the file whole?", path, duration, claimed
        )
    changes = Changes(duration, scan["times"], scan["differences"])
    return ScannedVideo(path, digest, changes, scan["keys"])


def _scan(path: Path) -> Arrays:
    times, differences, keys = array("d"), array("d"), array("d")
    scaler = VideoReformatter()
    previous, duration = None, 0.0
    with (
        VideoReader(path) as reader,
        progress_bar("Decoding the video", claimed := reader.header_duration_seconds) as report,
    ):
        for start, end, frame in reader.frames():
            duration = max(duration, end)
            if frame.key_frame:
                keys.append(start)
            if times and start - times[-1] < _MIN_INTERVAL_SECONDS:
                continue
            small = scaler.reformat(
                frame, _THUMBNAIL_PX, _THUMBNAIL_PX, "rgb24", interpolation="AREA", threads=1
            )
            pixels = small.to_ndarray().astype(np.int16)
            times.append(start)
            differences.append(0 if previous is None else np.abs(pixels - previous).mean() / 255)
            previous = pixels
            report(start)
    # Screen recorders write no frames while nothing moves, and a player holds the last one.
    if reader.sound_end_seconds > duration + _SOUND_OVERHANG_SECONDS:
        duration = reader.sound_end_seconds
    return {
        "durations": np.array([duration, claimed or duration]),
        "times": np.array(times),
        "differences": np.array(differences),
        "keys": np.array(keys),
        "damaged": np.array(reader.damaged_seconds),
    }
