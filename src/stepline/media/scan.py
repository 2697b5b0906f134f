"""One cheap pass over a whole video: its true length, its key frames, and how it changes."""

import logging
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image

from stepline._support.arrays import Floats
from stepline._support.cache import Arrays, Cache
from stepline._support.progress import progress_bar
from stepline._support.quality import EFFORTS, Effort
from stepline.media.bars import bar_shares, measure_bars, without_bars
from stepline.media.sampling import Bins, Changes, divide_into_bins
from stepline.media.skimming import estimated_changes, frames_to_decode, measured_cuts
from stepline.media.video import VideoReader, require_length

_logger = logging.getLogger(__name__)

# Part of the cache key: raise it when the scan's results change.
_VERSION = 6
_THUMBNAIL_PX = 48
_MIN_INTERVAL_SECONDS = 1 / 31
_SOUND_OVERHANG_SECONDS = 0.5
_MIN_DECODED_KEY_SHARE = 0.9
_BAR_FRAMES = 8


@dataclass(frozen=True)
class ScannedVideo:
    """A video file and what was measured from its content.

    Attributes:
        digest: The hash of the file's content.
        changes: The differences between its frames, up to about 30 a second.
        key_frame_times: [K] where decoding can start.
        bars: The shares of width and height that a black bar takes at each side.
        is_joined: Whether its timestamps start again or leap, as those of joined recordings do.
    """

    path: Path
    digest: str
    changes: Changes
    key_frame_times: Floats
    bars: tuple[float, float] = (0.0, 0.0)
    is_joined: bool = False

    @property
    def is_skimmed(self) -> bool:
        """Whether only the key frames and the likely cuts were decoded."""
        return self.changes.known_cuts is not None

    def bins(self, period_seconds: float) -> Bins:
        """The video's time bins. A skimmed video is sampled at key frames where possible."""
        cheap_times = self.key_frame_times if self.is_skimmed else None
        return divide_into_bins(self.changes, period_seconds, cheap_times)

    def reader(self) -> VideoReader:
        """Open the file."""
        return VideoReader(self.path, self.is_joined)

    def pictures_at(self, times: Iterable[float], max_side_px: int) -> Iterator[Image.Image]:
        """The picture on screen at each of `times`, which must not decrease."""
        with self.reader() as reader:
            yield from reader.pictures_at(times, max_side_px, self.key_frame_times.tolist())

    def contents_at(self, times: Iterable[float], max_side_px: int) -> Iterator[Image.Image]:
        """`pictures_at` without black bars, as encoders see them."""
        pictures = self.pictures_at(times, max_side_px)
        return (without_bars(picture, self.bars) for picture in pictures)


def scan_video(path: Path, cache: Cache, effort: Effort = EFFORTS["balanced"]) -> ScannedVideo:
    """Scan a video, or find its scan in the cache. One too long for the `effort` is skimmed."""
    with VideoReader(path) as reader:
        share = effort.decoded_share if reader.header_pixels > effort.decoded_pixels else 1
    digest = cache.digest(path)
    key = (_VERSION, digest, _THUMBNAIL_PX, _MIN_INTERVAL_SECONDS, share)
    scan = cache.load("scans", *key)
    if scan is None:
        scan = (_skim(path, share) if share < 1 else None) or _scan(path)
        scan = _without_bars(scan, path)
        cache.store(scan, "scans", *key)
    if len(damaged := scan["damaged"]):
        _logger.warning(
            "%s: skipped damaged data between %.1f s and %.1f s", path, damaged.min(), damaged.max()
        )
    duration, claimed = scan["durations"].tolist()
    is_joined = bool(scan["is_joined"])
    if claimed > 1.02 * duration + 1 and not is_joined:
        _logger.warning(
            "%s: the pictures end at %.1f s of %.1f s; is the file whole?", path, duration, claimed
        )
    changes = Changes(duration, scan["times"], scan["differences"], scan.get("cuts"))
    return ScannedVideo(
        path, digest, changes, scan["keys"], tuple(scan["bars"].tolist()), is_joined
    )


def _scan(path: Path, only: Floats | None = None, work: str = "Decoding the video") -> Arrays:
    times, differences, keys = array("d"), array("d"), array("d")
    scaler = VideoReformatter()
    previous, duration = None, 0.0
    brightest = np.zeros((_THUMBNAIL_PX, _THUMBNAIL_PX, 3), np.int16)
    with (
        VideoReader(path) as reader,
        progress_bar(work, claimed := reader.header_duration_seconds) as report,
    ):
        for start, end, frame in reader.frames(None if only is None else set(only.tolist())):
            require_length(path, duration := max(duration, end))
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
            previous, brightest = pixels, np.maximum(brightest, pixels)
            report(start)
    duration = _with_sound(duration, reader)
    return {
        "durations": np.array([duration, claimed or duration]),
        "times": np.array(times),
        "differences": np.array(differences),
        "keys": np.array(keys),
        "brightest": brightest,
        "damaged": np.array(reader.damaged_seconds),
        "is_joined": np.array(bool(reader.join_seconds)),
    }


def _skim(path: Path, share: float) -> Arrays | None:
    """Scan only key frames and likely cuts. None for a damaged or odd file: decode it all."""
    with VideoReader(path) as reader:
        packets, claimed = reader.packets(), reader.header_duration_seconds
    if packets is None or not packets.can_be_skimmed:
        return None
    key_times = packets.times[packets.keys]
    scan = _scan(path, key_times, "Skimming the video")
    if len(scan["damaged"]) or len(scan["times"]) < _MIN_DECODED_KEY_SHARE * len(key_times):
        return None
    estimate = estimated_changes(packets, np.interp(key_times, scan["times"], scan["differences"]))
    wanted = frames_to_decode(packets, estimate.cut_strengths(), share)
    closer = _scan(path, packets.times[wanted], "Checking likely cuts")
    if len(closer["damaged"]):
        return None
    duration = _with_sound(packets.end_seconds, reader)
    return scan | {
        "durations": np.array([duration, claimed or duration]),
        "times": packets.times,
        "differences": estimate.differences,
        "cuts": measured_cuts(packets, wanted, Changes(0, closer["times"], closer["differences"])),
    }


def _without_bars(scan: Arrays, path: Path) -> Arrays:
    """Measure black bars. Thumbnails show whether there are any, and full frames their size."""
    bars = (0.0, 0.0)
    if any(bar_shares(scan.pop("brightest"))):
        times = np.linspace(0.05, 0.95, _BAR_FRAMES) * scan["durations"][0]
        with VideoReader(path, bool(scan["is_joined"])) as reader:
            bars = measure_bars(reader.pictures_at(times.tolist(), 1024, scan["keys"].tolist()))
    picture_share = (1 - 2 * bars[0]) * (1 - 2 * bars[1])
    return scan | {"bars": np.array(bars), "differences": scan["differences"] / picture_share}


def _with_sound(seconds: float, reader: VideoReader) -> float:
    """The duration, extended to the end of the sound if that is clearly later.

    Screen recorders write no frames while nothing moves, and a player holds the last one.
    """
    is_longer = reader.sound_end_seconds > seconds + _SOUND_OVERHANG_SECONDS
    return reader.sound_end_seconds if is_longer else seconds
