"""Decoding frames on other cores while the last ones are being encoded."""

import math
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from PIL import Image

from stepline._support.devices import core_count
from stepline.media.held_pictures import SIDE_PX
from stepline.media.scan import ScannedVideo

_BATCH = 8
# Each decoder uses several threads.
_CORES_PER_DECODER, _MAX_DECODERS, _MIN_FRAMES_PER_DECODER = 2, 8, 32

Batch = dict[float, Image.Image]


def decoded_ahead(video: ScannedVideo, times: list[float], holds: bool) -> Iterator[Batch]:
    """Yield the frames at increasing `times` in batches, each a dict by time.

    Each decoder works through a separate part of the video, and a batch has frames from every part.
    More cores therefore also mean larger batches, which suits a GPU.
    """
    decoder_count = min(core_count() // _CORES_PER_DECODER, _MAX_DECODERS)
    size = max(math.ceil(len(times) / max(decoder_count, 1)), _MIN_FRAMES_PER_DECODER)
    with ExitStack() as stack:
        parts = [
            stack.enter_context(closing(_batches(video, times[first : first + size], holds)))
            for first in range(0, len(times), size)
        ]
        pool = stack.enter_context(ThreadPoolExecutor(len(parts) or 1))
        futures = [pool.submit(next, part, None) for part in parts]
        while batch := {
            time: picture for future in futures for time, picture in (future.result() or {}).items()
        }:
            futures = [pool.submit(next, part, None) for part in parts]
            yield batch


def _batches(video: ScannedVideo, times: list[float], holds: bool) -> Generator[Batch]:
    pictures = video.contents_at(times, SIDE_PX, holds)
    for first in range(0, len(times), _BATCH):
        yield dict(zip(times[first : first + _BATCH], pictures, strict=False))
