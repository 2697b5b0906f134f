"""The one path from videos, pictures and sentences to features, through the cache."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image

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
        try:
            _encode_into(tables, video, missing)
        finally:
            for table in tables:
                table.save()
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
        self._encoder = encoder
        self._cache = cache
        self._key = (_VERSION, encoder.identity, _MAX_SIDE_PX, video.digest)
        self._saved_at = time.monotonic()
        self.rows: dict[float, Floats] = {}
        if stored := cache.load("frames", *self._key):
            self.rows.update(zip(stored["times"].tolist(), stored["rows"], strict=True))

    def add(self, pictures: dict[float, Image.Image]) -> None:
        """Encode those of `pictures`, by time, that are new."""
        if lacking := [at for at in pictures if at not in self.rows]:
            rows = self._encoder.encode_pictures([pictures[at] for at in lacking])
            self.rows.update(zip(lacking, rows, strict=True))
        # Saving on the way lets even a killed run carry on where it stopped.
        if time.monotonic() - self._saved_at > _SAVE_INTERVAL_SECONDS:
            self.save()

    def save(self) -> None:
        self._saved_at = time.monotonic()
        if not self.rows:
            return
        arrays = {"times": np.array(list(self.rows)), "rows": np.stack(list(self.rows.values()))}
        self._cache.store(arrays, "frames", *self._key)


def _encode_into(tables: list[_FrameTable], video: ScannedVideo, times: list[float]) -> None:
    pictures = video.pictures_at(times, _MAX_SIDE_PX)
    with progress_bar(f"Encoding {len(times)} frames", len(times)) as report:
        for first in range(0, len(times), _BATCH):
            batch = dict(zip(times[first : first + _BATCH], pictures, strict=False))
            for table in tables:
                table.add(batch)
            report(first + len(batch))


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
