"""The one path from videos, pictures and sentences to features, through the cache."""

import time
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np

from stepline._arrays import Floats
from stepline._cache import Cache
from stepline._progress import progress_bar
from stepline.encoders.protocol import Encoder
from stepline.media.pictures import load_picture
from stepline.media.scan import ScannedVideo

# Part of the cache keys: raise it when frames or pictures are prepared differently.
_VERSION = 1
_MAX_SIDE_PX = 768
_BATCH = 8
_SAVE_INTERVAL_SECONDS = 30.0

_Item = TypeVar("_Item")


def encode_frames(
    video: ScannedVideo, times: Floats, encoders: Sequence[Encoder], cache: Cache
) -> list[Floats]:
    """[T, D] for each encoder: the frames on screen at `times` [T], which must increase.

    Only the frames that the cache lacks are decoded, once for all encoders.
    """
    tables = [_FrameTable(video, encoder, cache) for encoder in encoders]
    missing = [at for at in times.tolist() if any(at not in table.rows for table in tables)]
    if missing:
        pictures = video.pictures_at(missing, _MAX_SIDE_PX)
        last_saved = time.monotonic()
        with progress_bar(f"Encoding {len(missing)} frames", len(missing)) as report:
            for first in range(0, len(missing), _BATCH):
                batch = dict(zip(missing[first:], islice(pictures, _BATCH), strict=False))
                for table in tables:
                    if lacking := [at for at in batch if at not in table.rows]:
                        rows = table.encoder.encode_pictures([batch[at] for at in lacking])
                        table.rows.update(zip(lacking, rows, strict=True))
                done = first + len(batch)
                # Saving on the way lets an interrupted run carry on where it stopped.
                if done == len(missing) or time.monotonic() - last_saved > _SAVE_INTERVAL_SECONDS:
                    for table in tables:
                        table.save()
                    last_saved = time.monotonic()
                report(done)
    return [np.stack([table.rows[at] for at in times.tolist()]) for table in tables]


def encode_pictures(paths: Sequence[Path], encoder: Encoder, cache: Cache) -> Floats:
    """[N, D] for N picture files."""

    def encode(batch: Sequence[Path]) -> Floats:
        return encoder.encode_pictures([load_picture(path, _MAX_SIDE_PX) for path in batch])

    keys = [(_MAX_SIDE_PX, cache.digest(path)) for path in paths]
    return _encode_missing("pictures", paths, keys, encode, _BATCH, encoder, cache)


def encode_texts(texts: Sequence[str], encoder: Encoder, cache: Cache) -> Floats:
    """[N, D] for N sentences."""
    # One batch, because an encoder loads its text tower anew for each call.
    return _encode_missing("texts", texts, texts, encoder.encode_texts, len(texts), encoder, cache)


class _FrameTable:
    """All frames of one video that one encoder has seen so far, by time."""

    def __init__(self, video: ScannedVideo, encoder: Encoder, cache: Cache) -> None:
        self.encoder = encoder
        self._cache = cache
        self._key = (_VERSION, encoder.identity, _MAX_SIDE_PX, video.digest)
        self.rows: dict[float, Floats] = {}
        if stored := cache.load("frames", *self._key):
            self.rows.update(zip(stored["times"].tolist(), stored["rows"], strict=True))

    def save(self) -> None:
        arrays = {"times": np.array(list(self.rows)), "rows": np.stack(list(self.rows.values()))}
        self._cache.store(arrays, "frames", *self._key)


def _encode_missing(
    kind: str,
    items: Sequence[_Item],
    keys: Sequence[object],
    encode: Callable[[Sequence[_Item]], Floats],
    batch_size: int,
    encoder: Encoder,
    cache: Cache,
) -> Floats:
    entries = [cache.load(kind, _VERSION, encoder.identity, key) for key in keys]
    rows = {index: entry["row"] for index, entry in enumerate(entries) if entry}
    if missing := [index for index in range(len(items)) if index not in rows]:
        with progress_bar(f"Encoding step {kind} ({encoder.name})", len(missing)) as report:
            for first in range(0, len(missing), batch_size):
                batch = missing[first : first + batch_size]
                for index, row in zip(batch, encode([items[at] for at in batch]), strict=True):
                    rows[index] = row
                    cache.store({"row": row}, kind, _VERSION, encoder.identity, keys[index])
                report(first + len(batch))
    return np.stack([rows[index] for index in range(len(items))])
