"""One cheap pass over a whole video: its true length, its key frames, and how it changes."""

import logging
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import av
import numpy as np
from PIL import Image

from stepline._support.arrays import Floats
from stepline._support.cache import Arrays, Cache
from stepline._support.progress import progress_bar
from stepline._support.quality import EFFORTS, Effort
from stepline.media import held_pictures
from stepline.media.bars import bar_shares, measure_bars, without_bars
from stepline.media.held_pictures import HeldPictures
from stepline.media.sampling import TOLERANCE_SECONDS, Changes, even_times
from stepline.media.skimming import Packets, cheap_samples, estimated_changes, unexplained_changes
from stepline.media.thumbnails import Thumbnails
from stepline.media.video import VideoReader, require_length

_logger = logging.getLogger(__name__)

# Part of the cache key: raise it when the scan's results change.
_VERSION = 8
_SOUND_OVERHANG_SECONDS = 0.5
_MIN_DECODED_KEY_SHARE = 0.9
_BAR_FRAMES = 8


@dataclass(frozen=True)
class ScannedVideo:
    """A video file and what was measured from its content.

    Attributes:
        digest: The hash of the file's content.
        changes: The differences between its frames, up to about 30 a second. Those of a skimmed
            video are estimates, and a `Sampler` measures its cuts.
        key_frame_times: [K] where decoding can start.
        bars: The shares of width and height that a black bar takes at each side.
        is_joined: Whether its timestamps start again or leap, as those of joined recordings do.
        packets: Its frames, if it is skimmed.
        held: The pictures that need not be decoded again.
    """

    path: Path
    digest: str
    changes: Changes
    key_frame_times: Floats
    bars: tuple[float, float] = (0.0, 0.0)
    is_joined: bool = False
    packets: Packets | None = None
    held: HeldPictures = field(default_factory=HeldPictures)

    @property
    def is_skimmed(self) -> bool:
        """Whether the scan decoded only the key frames."""
        return self.packets is not None

    def reader(self) -> VideoReader:
        """Open the file."""
        return VideoReader(self.path, self.is_joined)

    def pictures_at(
        self, times: Iterable[float], max_side_px: int, holds: bool = False
    ) -> Iterator[Image.Image]:
        """The picture on screen at each of `times`, which must not decrease.

        If it `holds` them, they are quick to get again.
        """
        # A small picture always comes from one of the held size, so that it is the same each time.
        side_px = max(max_side_px, held_pictures.SIDE_PX)
        is_small = side_px == held_pictures.SIDE_PX
        wanted = [(at, is_small and at in self.held) for at in times]
        missing = [at for at, is_held in wanted if not is_held]
        with closing(self._decoded(missing, side_px)) as decoded:
            for at, is_held in wanted:
                picture = self.held[at] if is_held else next(decoded)
                if holds and is_small and not is_held:
                    self.held.add(at, picture)
                picture.thumbnail((max_side_px, max_side_px))
                yield picture

    def contents_at(
        self, times: Iterable[float], max_side_px: int, holds: bool = False
    ) -> Iterator[Image.Image]:
        """`pictures_at` without black bars, as encoders see them."""
        pictures = self.pictures_at(times, max_side_px, holds)
        return (without_bars(picture, self.bars) for picture in pictures)

    def _decoded(self, times: list[float], max_side_px: int) -> Generator[Image.Image]:
        with self.reader() as reader:
            yield from reader.pictures_at(times, max_side_px, self.key_frame_times.tolist())


def scan_video(
    path: Path,
    cache: Cache,
    effort: Effort = EFFORTS["balanced"],
    gap_of: Callable[[float], float] | None = None,
    before_decoding: Callable[[], None] = lambda: None,
) -> ScannedVideo:
    """Scan a video, or find its scan in the cache. One too long for the `effort` is skimmed.

    `gap_of` gives how far apart samples may lie, for a video's length. The samples that the scan
    passes are then held. `before_decoding` is called unless the scan is in the cache.
    """
    with VideoReader(path) as reader:
        is_long, seconds = (
            reader.header_pixels > effort.decoded_pixels,
            reader.header_duration_seconds,
        )
    digest, held = cache.digest(path), HeldPictures(cache.folder)
    if (scan := cache.load("scans", *(key := (_VERSION, digest, is_long)))) is None:
        before_decoding()
        grid = even_times(seconds, gap_of(seconds)) if seconds and gap_of else np.empty(0)
        scan = (_skim(path, held, gap_of) if is_long else None) or _scan(path, held, grid)
        scan = _without_bars(scan, path)
        cache.store(scan, "scans", *key)
    warn_of_damage(path, scan["damaged"])
    duration, claimed = scan["durations"].tolist()
    is_joined = bool(scan["is_joined"])
    if claimed > 1.02 * duration + 1 and not is_joined:
        _logger.warning(
            "%s: the pictures end at %.1f s of %.1f s; is the file whole?", path, duration, claimed
        )
    changes, packets = Changes(duration, scan["times"], scan["differences"]), None
    if "sizes" in scan:
        sizes, is_b_frame, keys = scan["sizes"], scan["is_b_frame"], scan["key_indices"]
        packets = Packets(
            scan["times"], sizes, is_b_frame, keys, float(scan["end_seconds"]), scan["unexplained"]
        )
    bars = tuple(scan["bars"].tolist())
    return ScannedVideo(path, digest, changes, scan["keys"], bars, is_joined, packets, held)


def warn_of_damage(path: Path, damaged_seconds: Floats) -> None:
    """If there are any such times."""
    if len(damaged_seconds):
        message = "%s: skipped damaged data between %.1f s and %.1f s"
        _logger.warning(message, path, damaged_seconds.min(), damaged_seconds.max())


def _scan(
    path: Path,
    held: HeldPictures,
    samples: Floats,
    only: Floats | None = None,
    is_joined: bool = False,
) -> Arrays:
    """Of all frames, or of `only` those at some times."""
    thumbnails, keys, duration, shown = Thumbnails(), [], 0.0, None
    shown_from = 0.0
    due = deque(samples[: held_pictures.MAX_COUNT].tolist())
    work = "Decoding the video" if only is None else "Skimming the video"
    with (
        VideoReader(path, is_joined) as reader,
        progress_bar(work, claimed := reader.header_duration_seconds) as report,
    ):

        def hold_until(seconds: float, following: av.VideoFrame | None) -> None:
            while due and due[0] + TOLERANCE_SECONDS < seconds and shown:
                at = due.popleft()
                # Among chosen frames, the last may be an earlier one than is wanted, and
                # deinterlacing would need the very next.
                is_exact = at < shown_from + TOLERANCE_SECONDS and not shown.interlaced_frame
                if only is None or is_exact:
                    held.add(at, reader.display.picture(shown, held_pictures.SIDE_PX, following))

        for start, end, frame in (
            reader.frames() if only is None else reader.frames_at(only.tolist())
        ):
            require_length(path, duration := max(duration, end))
            if frame.key_frame:
                keys.append(start)
            if frame.is_corrupt:
                reader.damaged_seconds.append(start)
            hold_until(start, frame)
            thumbnails.add(start, frame)
            shown, shown_from = frame, start
            report(start)
        hold_until(duration, None)
    duration = _with_sound(duration, reader)
    return {
        "durations": np.array([duration, claimed or duration]),
        "times": np.array(thumbnails.times),
        "differences": np.array(thumbnails.differences),
        "keys": np.array(keys),
        "brightest": thumbnails.brightest,
        "damaged": np.array(reader.damaged_seconds),
        "is_joined": np.array(bool(reader.join_seconds)),
    }


def _skim(path: Path, held: HeldPictures, gap_of: Callable[[float], float] | None) -> Arrays | None:
    """Scan only key frames. None for a damaged or odd file, which has to be decoded whole."""
    with VideoReader(path) as reader:
        packets, claimed = reader.packets(), reader.header_duration_seconds
        pixels = reader.frame_pixels
    if packets is None or not packets.can_be_skimmed:
        return None
    require_length(path, duration := _with_sound(packets.end_seconds, reader))
    key_times, is_sample = packets.times[packets.keys], np.zeros(len(packets.keys), bool)
    if gap_of:
        is_sample = cheap_samples(packets, gap_of(duration))[packets.keys]
    scan = _scan(path, held, key_times[is_sample], key_times, bool(reader.join_seconds))
    if len(scan["damaged"]) or len(scan["times"]) < _MIN_DECODED_KEY_SHARE * len(key_times):
        held.clear()
        return None
    key_differences = np.interp(key_times, scan["times"], scan["differences"])
    return scan | {
        "durations": np.array([duration, claimed or duration]),
        "is_joined": np.array(bool(reader.join_seconds)),
        "times": packets.times,
        "differences": estimated_changes(packets, key_differences).differences,
        "unexplained": unexplained_changes(packets, key_differences, pixels),
        "sizes": packets.sizes,
        "is_b_frame": packets.is_b_frame,
        "key_indices": packets.keys,
        "end_seconds": np.array(packets.end_seconds),
    }


def _without_bars(scan: Arrays, path: Path) -> Arrays:
    """Measure black bars. Thumbnails show whether there are any, and full frames their size."""
    bars, keys = (0.0, 0.0), scan["keys"]
    if any(bar_shares(scan.pop("brightest"))):
        shares = np.linspace(0.05, 0.95, _BAR_FRAMES)
        times = shares * scan["durations"][0]
        if "sizes" in scan and len(keys) >= _BAR_FRAMES:
            times = keys[(shares * len(keys)).astype(int)]
        with VideoReader(path, bool(scan["is_joined"])) as reader:
            bars = measure_bars(reader.pictures_at(times.tolist(), 1024, keys.tolist()))
    picture_share = (1 - 2 * bars[0]) * (1 - 2 * bars[1])
    return scan | {"bars": np.array(bars), "differences": scan["differences"] / picture_share}


def _with_sound(seconds: float, reader: VideoReader) -> float:
    """The duration, extended to the end of the sound if that is clearly later.

    Screen recorders write no frames while nothing moves, and a player holds the last one.
    """
    is_longer = reader.sound_end_seconds > seconds + _SOUND_OVERHANG_SECONDS
    return reader.sound_end_seconds if is_longer else seconds
