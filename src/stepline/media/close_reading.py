"""One read of a skimmed video, in the background, for its samples and its cuts together."""

import math
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from av.codec.hwaccel import HWAccel

from stepline._support.arrays import Floats, Integers, Mask
from stepline._support.devices import core_count
from stepline._support.progress import progress_bar
from stepline.errors import InputError
from stepline.media.hardware import hardware_decoder
from stepline.media.held_pictures import SIDE_PX
from stepline.media.sampling import Changes, may_be_hard_cut
from stepline.media.scan import ScannedVideo
from stepline.media.skimming import Packets, stretches_of
from stepline.media.thumbnails import Thumbnails
from stepline.media.video import Decoder, VideoReader

# Parts differ in their cost, so each decoder gets several.
_PARTS_PER_DECODER, _MAX_DECODERS = 6, 16
_REPORT_INTERVAL_SECONDS = 0.1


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
        self._is_cancelled, self._damaged_seconds = threading.Event(), list[float]()
        # A joined file cannot be sought in, so each part would read all that comes before it.
        count = 1 if video.is_joined else min(core_count(), _MAX_DECODERS)
        inner = samples.copy()
        inner[packets.keys] = False
        parts = _parts(wanted, inner, 1 if video.is_joined else _PARTS_PER_DECODER * count)
        # How many of its frames each part has passed, by its first.
        self._reached = {int(part.frames[0]): 0 for part in parts}
        count = max(min(count, len(parts)), 1)
        self._thread_count = max(core_count() // count, 1)
        hardware = hardware_decoder(video.path, device_name) if parts else None
        self._pool = ThreadPoolExecutor(count)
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
        strengths = np.zeros(len(self._wanted))
        for thumbnails in (future.result() for future in self._futures):
            frames, found = self._measured(thumbnails)
            strengths[frames] = found
        return strengths, np.array(self._damaged_seconds)

    def cancel(self) -> None:
        """Stop the decoders."""
        self._is_cancelled.set()
        self._pool.shutdown(cancel_futures=True)

    def _read(self, part: _Part, hardware: HWAccel | None) -> Thumbnails:
        if hardware:
            with suppress(InputError):
                thumbnails, damaged_seconds = self._decode(part, hardware)
                if not damaged_seconds:
                    return thumbnails
        thumbnails, damaged_seconds = self._decode(part, None)
        self._damaged_seconds += damaged_seconds
        return thumbnails

    def _decode(self, part: _Part, hardware: HWAccel | None) -> tuple[Thumbnails, list[float]]:
        video, packets, thumbnails = self._video, self._packets, Thumbnails(is_rough=True)
        decoder, shots = Decoder(self._thread_count, part.is_rough, hardware), set[int]()
        with VideoReader(video.path, video.is_joined, decoder) as reader:
            for start, _, frame in reader.frames_at(packets.times[part.frames].tolist()):
                if self._is_cancelled.is_set():
                    break
                thumbnails.add(start, frame)
                index = int(packets.indices(start))
                self._reached[int(part.frames[0])] = int(part.frames.searchsorted(index))
                if index and self._wanted[index - 1] and may_be_hard_cut(thumbnails.differences):
                    shots.add(packets.soon_after(index))
                is_new = (self._samples[index] or index in shots) and packets.times[
                    index
                ] not in video.held
                # Deinterlacing would need the next frame, which may have been skipped.
                if is_new and not part.is_rough and not frame.interlaced_frame:
                    video.held.add(packets.times[index], reader.display.picture(frame, SIDE_PX))
        return thumbnails, reader.damaged_seconds

    def _measured(self, thumbnails: Thumbnails) -> tuple[Integers, Floats]:
        """The indices of the frames, and the strength of a cut at each."""
        times, differences = np.array(thumbnails.times), np.array(thumbnails.differences)
        frames = self._packets.indices(times)
        is_first = np.diff(np.cumsum(~self._wanted)[frames], prepend=-1) > 0
        # The first frame of a stretch was compared with the last frame of another.
        strengths = [
            np.append(0, Changes(0, times[some], differences[some]).cut_strengths())
            for stretch in np.split(np.arange(len(frames)), np.flatnonzero(is_first))[1:]
            for some in [stretch[1:]]
        ]
        return frames, np.concatenate([[], *strengths])


def _parts(wanted: Mask, samples: Mask, count: int) -> list[_Part]:
    """About `count`, each of whole stretches, in the order of time."""
    stretches, parts = stretches_of(wanted), []
    size = math.ceil(wanted.sum() / count)
    for is_rough in (False, True):
        alike = [frames for frames in stretches if samples[frames].any() != is_rough]
        numbers = np.cumsum([0, *map(len, alike)])[:-1] // max(size, 1)
        for number in np.unique(numbers):
            members = (alike[at] for at in np.flatnonzero(numbers == number))
            parts.append(_Part(np.concatenate(list(members)), is_rough))
    return sorted(parts, key=lambda part: part.frames[0])
