"""Running an encoder on only those frames, clips, pictures and sentences that the cache lacks."""

import json
import time
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np

from stepline._support.arrays import Floats
from stepline._support.cache import Cache
from stepline._support.progress import counted, progress_bar
from stepline.features.encoders.pretrained import PretrainedEncoder
from stepline.features.encoders.protocol import ClipEncoder, Encoder
from stepline.features.text_pieces import MAX_PIECES, split_text
from stepline.media.held_pictures import SIDE_PX
from stepline.media.pictures import load_picture
from stepline.media.prefetching import decoded_ahead
from stepline.media.scan import ScannedVideo

# Part of the cache keys: raise it when frames or pictures are prepared differently.
_VERSION = 2
# Likewise, when texts are cut into pieces differently.
_PIECES_VERSION = 1
_BATCH = 8
# An encoder loads its text tower anew for each call, so a manual should take only one.
_TEXT_BATCH = 1024
_SAVE_INTERVAL_SECONDS = 30.0

_Item = TypeVar("_Item")


class Frames:
    """One video's features. Only frames that the cache lacks are decoded.

    If it `holds` those, they are not decoded again for another encoder.
    """

    def __init__(self, video: ScannedVideo, cache: Cache, holds: bool = True) -> None:
        self.video, self._cache, self._holds = video, cache, holds
        self._tables: dict[str, _RowTable] = {}

    def encode(self, times: Floats, encoders: Sequence[Encoder]) -> list[Floats]:
        """[T, D] for each encoder: the frames on screen at `times` [T], which must increase."""
        for name in {encoder.identity for encoder in encoders} - self._tables.keys():
            self._tables[name] = _RowTable(self._cache, "frames", name, self.video)
        tables = [self._tables[encoder.identity] for encoder in encoders]
        if missing := [
            at for at in times.tolist() if any(at not in table.rows for table in tables)
        ]:
            try:
                self._encode_into(list(zip(encoders, tables, strict=True)), missing)
            finally:
                for table in tables:
                    table.save()
        return [np.stack([table.rows[at] for at in times.tolist()]) for table in tables]

    def _encode_into(self, tables: list[tuple[Encoder, "_RowTable"]], times: list[float]) -> None:
        names, done = ", ".join(encoder.name for encoder, _ in tables), 0
        with progress_bar(
            f"Encoding {counted(len(times), 'frame')} ({names})", len(times)
        ) as report:
            for batch in decoded_ahead(self.video, times, self._holds):
                for encoder, table in tables:
                    if lacking := [at for at in batch if at not in table.rows]:
                        table.add(lacking, encoder.encode_pictures([batch[at] for at in lacking]))
                report(done := done + len(batch))


def encode_clips(
    video: ScannedVideo, starts: Floats, clip_seconds: float, encoder: ClipEncoder, cache: Cache
) -> Floats:
    """[T, D] for clips that do not overlap, each seen through frames spread evenly over it."""
    table = _RowTable(cache, "clips", encoder.identity, video, clip_seconds)
    if missing := [at for at in starts.tolist() if at not in table.rows]:
        count = encoder.frames_per_clip
        times = np.array(missing)[:, None] + (np.arange(count) + 0.5) / count * clip_seconds
        pictures = video.contents_at(times.ravel().tolist(), SIDE_PX)
        try:
            with progress_bar(f"Encoding {len(missing)} clips", len(missing)) as report:
                for done, at in enumerate(missing, 1):
                    table.add([at], encoder.encode_clip(list(islice(pictures, count)))[None])
                    report(done)
        finally:
            table.save()
    return np.stack([table.rows[at] for at in starts.tolist()])


def encode_pictures(paths: Sequence[Path], encoder: Encoder, cache: Cache) -> Floats:
    """[N, D] for N picture files."""

    def encode(batch: Sequence[Path]) -> Floats:
        return encoder.encode_pictures([load_picture(path, SIDE_PX) for path in batch])

    keys = [(SIDE_PX, cache.digest(path)) for path in paths]
    return _encode_missing("pictures", paths, keys, encode, _BATCH, encoder, cache)


def encode_texts(texts: Sequence[str], encoder: Encoder, cache: Cache) -> Floats:
    """[N, D] for N sentences."""
    return _encode_missing("texts", texts, texts, encoder.encode_texts, _TEXT_BATCH, encoder, cache)


def split_texts(texts: Sequence[str | None], encoder: Encoder, cache: Cache) -> list[list[str]]:
    """Each text in pieces that the encoder reads whole. Cached, as a tokenizer is slow to load.

    Of a caller's own encoder no limit is known, so it gets each text in one piece.
    """
    if not isinstance(encoder, PretrainedEncoder):
        return [[text] if text else [] for text in texts]
    key = (_PIECES_VERSION, MAX_PIECES, encoder.identity, list(texts))
    if stored := cache.load("pieces", *key):
        return json.loads(stored["json"].tobytes())
    pieces = [split_text(text, encoder.fits) if text else [] for text in texts]
    cache.store({"json": np.frombuffer(json.dumps(pieces).encode(), np.uint8)}, "pieces", *key)
    return pieces


class _RowTable:
    """All frames or clips of one video that one encoder has seen so far, by time."""

    def __init__(
        self, cache: Cache, kind: str, identity: str, video: ScannedVideo, *settings: object
    ) -> None:
        self._cache, self._kind = cache, kind
        self._key = (
            _VERSION,
            identity,
            SIDE_PX,
            video.digest,
            *settings,
            *filter(None, video.bars),
        )
        self._saved_at = time.monotonic()
        self.rows: dict[float, Floats] = {}
        if stored := cache.load(kind, *self._key):
            self.rows.update(zip(stored["times"].tolist(), stored["rows"], strict=True))

    def add(self, times: list[float], rows: Floats) -> None:
        self.rows.update(zip(times, rows, strict=True))
        # Saving on the way lets even a killed run carry on where it stopped.
        if time.monotonic() - self._saved_at > _SAVE_INTERVAL_SECONDS:
            self.save()

    def save(self) -> None:
        self._saved_at = time.monotonic()
        if not self.rows:
            return
        arrays = {"times": np.array(list(self.rows)), "rows": np.stack(list(self.rows.values()))}
        self._cache.store(arrays, self._kind, *self._key)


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
