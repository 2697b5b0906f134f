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
from stepline._quality import EFFORTS
from stepline.media.sampling import Cells, Changes, divide_into_cells
from stepline.media.skimming import estimated_differences
from stepline.media.video import VideoReader

_logger = logging.getLogger(__name__)

# Part of the cache key: raise it when the scan's results change.
_VERSION = 2
_THUMBNAIL_PX = 48
_MIN_INTERVAL_SECONDS = 1 / 31
_SOUND_OVERHANG_SECONDS = 0.5
_MIN_DECODED_KEY_SHARE = 0.9


@dataclass(frozen=True)
class ScannedVideo:
    """A video file and what was measured from its content.

    Attributes:
        digest: The hash of the file's content.
        changes: Between all its frames, up to about 30 a second.
        key_frame_times: [K] where decoding can start.
        is_skimmed: Whether the changes are estimates, for which only key frames were decoded.
    """

    path: Path
    digest: str
    changes: Changes
    key_frame_times: Floats
    is_skimmed: bool = False

    def cells(self, period_seconds: float) -> Cells:
        """A video that was too long to decode is seen through its key frames where possible."""
        cheap_times = self.key_frame_times if self.is_skimmed else None
        return divide_into_cells(self.changes, period_seconds, cheap_times)

    def pictures_at(self, times: Iterable[float], max_side_px: int) -> Iterator[Image.Image]:
        """The picture on screen at each of `times`, which must not decrease."""
        with VideoReader(self.path) as reader:
            yield from reader.pictures_at(times, max_side_px, self.key_frame_times.tolist())


def scan_video(
    path: Path, cache: Cache, decoded_pixels: float = EFFORTS["balanced"].decoded_pixels
) -> ScannedVideo:
    """Scan a video, or find its scan in the cache. One with more pixels in all is skimmed."""
    with VideoReader(path) as reader:
        is_long = reader.header_pixels > decoded_pixels
    digest = cache.digest(path)
    key = (_VERSION, digest, _THUMBNAIL_PX, _MIN_INTERVAL_SECONDS, is_long)
    scan = cache.load("scans", *key)
    if scan is None:
        scan = (_skim(path) if is_long else None) or _scan(path)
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
    return ScannedVideo(path, digest, changes, scan["keys"], "skimmed" in scan)


def _scan(path: Path, only_keys: bool = False) -> Arrays:
    times, differences, keys = array("d"), array("d"), array("d")
    scaler, work = VideoReformatter(), "Skimming the video" if only_keys else "Decoding the video"
    previous, duration = None, 0.0
    with (
        VideoReader(path) as reader,
        progress_bar(work, claimed := reader.header_duration_seconds) as report,
    ):
        for start, end, frame in reader.frames(only_keys):
            duration = max(duration, end)
            if frame.key_frame:
                keys.append(start)
            if frame.is_corrupt:
                reader.damaged_seconds.append(start)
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
    duration = _with_sound(duration, reader)
    return {
        "durations": np.array([duration, claimed or duration]),
        "times": np.array(times),
        "differences": np.array(differences),
        "keys": np.array(keys),
        "damaged": np.array(reader.damaged_seconds),
    }


def _skim(path: Path) -> Arrays | None:
    """None for a file that is damaged or odd in any way: decoding all of it sorts that out."""
    with VideoReader(path) as reader:
        packets, claimed = reader.packets(), reader.header_duration_seconds
    if packets is None or not packets.can_be_skimmed:
        return None
    scan, key_times = _scan(path, only_keys=True), packets.times[packets.keys]
    if len(scan["damaged"]) or len(scan["times"]) < _MIN_DECODED_KEY_SHARE * len(key_times):
        return None
    key_differences = np.interp(key_times, scan["times"], scan["differences"])
    duration = _with_sound(packets.end_seconds, reader)
    return scan | {
        "durations": np.array([duration, claimed or duration]),
        "times": packets.times,
        "differences": estimated_differences(packets, key_differences),
        "skimmed": np.array(True),
    }


def _with_sound(seconds: float, reader: VideoReader) -> float:
    """Screen recorders write no frames while nothing moves, and a player holds the last one."""
    is_longer = reader.sound_end_seconds > seconds + _SOUND_OVERHANG_SECONDS
    return reader.sound_end_seconds if is_longer else seconds
