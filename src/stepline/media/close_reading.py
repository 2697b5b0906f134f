"""One read of a skimmed video, in the background, for its samples and its cuts together."""

import math
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from av.codec.hwaccel import HWAccel

from stepline._support.arrays import Floats, Integers, Mask
from stepline._support.devices import core_count
from stepline._support.progress import progress_bar
from stepline.errors import InputError
from stepline.media.hardware import hardware_decoder
from stepline.media.held_pictures import SIDE_PX
from stepline.media.opening import Decoder
from stepline.media.sampling import Changes, may_be_hard_cut
from stepline.media.scan import ScannedVideo
from stepline.media.skimming import Packets, around_cuts, stretches_of
from stepline.media.thumbnails import Thumbnails
from stepline.media.video import VideoReader

# Parts differ in their cost, so each decoder gets several.
_PARTS_PER_DECODER, _MAX_DECODERS = 12, 16
_REPORT_INTERVAL_SECONDS, _NICENESS = 0.1, 6


class _Part(NamedTuple):
    """The indices of the `frames` that one decoder reads. It `is_rough` if none is a sample."""

    frames: Integers
    is_rough: bool


class CloseReading:
    """Decodes the `wanted` [N] frames, and has the video hold the `samples` [N] among them.

    It begins at once, and the caller must end it with `cut_strengths` or `cancel`.
    """

    def __init__(
        self, video: ScannedVideo, packets: Packets, wanted: Mask, samples: Mask, device_name: str
    ) -> None:
        self._video, self._packets, self._wanted, self._samples = video, packets, wanted, samples
        near_cuts = around_cuts(packets, video.changes.cut_strengths(), samples.sum() // 2)
        self._near_cuts = set(packets.times[near_cuts].tolist())
        self._is_cancelled, self._damaged_seconds = threading.Event(), list[float]()
        # A joined file cannot be sought in, so each part would read all that comes before it.
        count = 1 if video.is_joined else min(core_count(), _MAX_DECODERS)
        parts = _parts(
            packets, wanted, samples, 1 if video.is_joined else _PARTS_PER_DECODER * count
        )
        # How many of its frames each part has passed, by its first.
        self._reached = {int(part.frames[0]): 0 for part in parts}
        count = max(min(count, len(parts)), 1)
        self._thread_count = max(core_count() // count, 1)
        hardware = hardware_decoder(video.path, device_name) if parts else None
        self._pool = ThreadPoolExecutor(count, initializer=_give_way)
        self._futures = [self._pool.submit(self._read, part, hardware) for part in parts]
        self._pool.shutdown(wait=False)

    def cut_strengths(self) -> tuple[Floats, Floats]:
        """[N] zero for frames that were not decoded, and the times of damaged ones. This waits."""
        try:
            with progress_bar("Decoding between key frames", int(self._wanted.sum())) as report:
                while wait(self._futures, _REPORT_INTERVAL_SECONDS).not_done:
                    report(sum(self._reached.values()))
        finally:
            self.cancel()
        differences, strengths = np.full(len(self._wanted), np.nan), np.zeros(len(self._wanted))
        for frames, measured in (future.result() for future in self._futures):
            differences[frames] = measured
        for stretch in stretches_of(self._wanted):
            if len(frames := stretch[~np.isnan(differences[stretch])]):
                changes = Changes(0, self._packets.times[frames], differences[frames])
                strengths[frames] = changes.cut_strengths()
        return strengths, np.array(self._damaged_seconds)

    def cancel(self) -> None:
        """Stop the decoders."""
        self._is_cancelled.set()
        self._pool.shutdown(cancel_futures=True)

    def _read(self, part: _Part, hardware: HWAccel | None) -> tuple[Integers, Floats]:
        """The frames that were compared with one just before them, and their differences."""
        thumbnails, damaged_seconds = None, list[float]()
        if hardware:
            with suppress(InputError):
                thumbnails, damaged_seconds = self._decode(part, hardware)
        if thumbnails is None or damaged_seconds:
            thumbnails, damaged_seconds = self._decode(part, None)
        self._damaged_seconds += damaged_seconds
        frames = self._packets.indices(np.array(thumbnails.times))
        # Frames of one run are as far apart in the video as they are in the part.
        runs = frames - part.frames.searchsorted(frames)
        follows = np.diff(runs, prepend=-1) == 0
        return frames[follows], np.array(thumbnails.differences)[follows]

    def _decode(self, part: _Part, hardware: HWAccel | None) -> tuple[Thumbnails, list[float]]:
        video, packets, thumbnails = self._video, self._packets, Thumbnails(is_rough=True)
        decoder, shots = Decoder(self._thread_count, part.is_rough, hardware), set[int]()
        with VideoReader(video.path, video.is_joined, decoder) as reader:
            times = packets.times[part.frames].tolist()
            for start, _, frame in reader.frames_at(times, self._near_cuts):
                if self._is_cancelled.is_set():
                    break
                thumbnails.add(start, frame)
                index = int(packets.indices(start))
                self._reached[int(part.frames[0])] = int(part.frames.searchsorted(index))
                if index and self._wanted[index - 1] and may_be_hard_cut(thumbnails.differences):
                    shots.add(packets.soon_after(index))
                if frame.is_corrupt:
                    reader.damaged_seconds.append(start)
                # Deinterlacing would need the next frame, which may have been skipped.
                is_exact = not part.is_rough and not frame.interlaced_frame
                is_wanted, seconds = self._samples[index] or index in shots, packets.times[index]
                if is_exact and is_wanted and seconds not in video.held:
                    video.held.add(seconds, reader.display.picture(frame, SIDE_PX))
        return thumbnails, reader.damaged_seconds


def _give_way() -> None:
    """To the first look, which then comes sooner. Only Linux has a niceness for each thread."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(_NICENESS)


def _parts(packets: Packets, wanted: Mask, samples: Mask, count: int) -> list[_Part]:
    """About `count`, in the order of time. Two that meet both have the key frame between them."""
    is_key = np.isin(np.arange(len(wanted)), packets.keys)
    groups = [
        stretch[first : last + 1]
        for stretch in stretches_of(wanted)
        for first, last in pairwise([*np.flatnonzero(is_key[stretch]), len(stretch)])
    ]
    size, parts = max(math.ceil(wanted.sum() / count), 1), []
    for is_rough in (False, True):
        alike = [one for one in groups if (samples[one] & ~is_key[one]).any() != is_rough]
        numbers = np.cumsum([0, *map(len, alike)])[:-1] // size
        for number in np.unique(numbers):
            members = [alike[at] for at in np.flatnonzero(numbers == number)]
            parts.append(_Part(np.unique(np.concatenate(members)), is_rough))
    return sorted(parts, key=lambda part: part.frames[0])
