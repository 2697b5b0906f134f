"""A library's LanceDB tables: their schemas, maintenance and search.

A video's rows in all tables share a token, which is never reused. Its row in `videos` is written
last and removed first. Its other rows are valid only while that row exists.
"""

import errno
import os
import warnings
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, TypeAlias

import lancedb
import numpy as np
import pyarrow as pa
from lancedb.index import FTS, BTree, IvfFlat
from lancedb.query import MatchQuery

from stepline._support.arrays import Floats
from stepline.errors import InputError
from stepline.library.storage.header import HEADER_FILE_NAME, Header

Index: TypeAlias = Literal["pictures", "sentences"]

INDEXES: tuple[Index, ...] = ("pictures", "sentences")

_CACHE_BYTES = 2**28
_MAX_SMALL_FRAGMENTS = 32
# Full fragments are never written again, so upkeep costs the same in a library of any size.
_FRAGMENT_ROWS = {"videos": 2**16, "contents": 2**7, "words": 2**7} | dict.fromkeys(INDEXES, 2**12)
# A reader may still be using a version this old.
_KEPT_VERSIONS = timedelta(minutes=2)
# LanceDB rewrites a whole index to add to it. So vectors go into shards. A shard is searched
# exhaustively until it is full, and is then indexed once.
_SHARD_ROWS = 2**16
_PARTITIONS, _PROBES = 64, 8


class Tables:
    """`pictures` and `sentences` have a row for each vector, and the others one for each video.

    A library of version 2 or less has no `words` until `add_words` is called.
    """

    def __init__(self, folder: Path, header: Header) -> None:
        session = lancedb.Session(_CACHE_BYTES, _CACHE_BYTES // 4)
        self._database = lancedb.connect(
            folder.absolute(), read_consistency_interval=timedelta(0), session=session
        )
        self._folder, self._schemas = folder, _schemas(header)
        self._open: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self._open:
            self._open[name] = self._database.open_table(name)
        return self._open[name]

    def create(self) -> None:
        """Create empty tables, replacing any that an interrupted attempt left."""
        present = self._database.list_tables().tables
        if "videos" in present and self._database.open_table("videos").count_rows():
            raise InputError(self._folder, f"this library has lost its {HEADER_FILE_NAME}")
        for name, schema in self._schemas.items():
            if name in present:
                self._database.drop_table(name)
            self._open[name] = self._database.create_table(name, schema=schema)
        self._index_words()

    @property
    def has_words(self) -> bool:
        """False too while the table is being made, or if that was interrupted."""
        with suppress(ValueError):
            return (self._folder / "words.lance").exists() and bool(self["words"].list_indices())
        return False

    def add_words(self) -> None:
        """Make the table that version 3 added."""
        self._open["words"] = self._database.create_table(
            "words", schema=self._schemas["words"], exist_ok=True
        )
        self._index_words()

    def select(
        self, name: str, columns: list[str], where: str | None = None
    ) -> list[dict[str, Any]]:
        query = self[name].search().select(columns).limit(None)
        return _run(query.where(where) if where else query, self[name]).to_pylist()

    def arrow(self, name: str, rows: list[dict[str, Any]]) -> pa.Table:
        return pa.Table.from_pylist(rows, self._schemas[name])

    def add_vectors(self, index: Index, rows_by_token: dict[str, Floats]) -> None:
        tokens = [token for token, rows in rows_by_token.items() for _ in rows]
        if tokens:
            rows = np.concatenate(list(rows_by_token.values()), dtype=np.float16)
            vectors = pa.FixedSizeListArray.from_arrays(rows.ravel(), rows.shape[1])
            self._shards(index)[-1].add(pa.table([tokens, vectors], schema=self._schemas[index]))

    def nearest(self, index: Index, vector: Floats, count: int, exact: bool = False) -> list[str]:
        """The tokens of the `count` nearest vectors, the nearest first."""
        found = []
        for shard in self._shards(index):
            query = shard.search(vector.astype(np.float32), "vector").limit(count)
            query = query.select(["token", "_distance"])
            query = query.bypass_vector_index() if exact else query.nprobes(_PROBES)
            found.append(_run(query, shard))
        return pa.concat_tables(found).sort_by("_distance")["token"][:count].to_pylist()

    def mentioning(self, text: str, count: int) -> list[str]:
        """The tokens of the `count` videos whose words fit those of `text` best, by BM25."""
        # A plain string would be read as a query, with quotes and operators.
        words = MatchQuery(text, "text")  # type: ignore[call-arg]
        query = self["words"].search(words).select(["token", "_score"])
        return _run(query.limit(count), self["words"])["token"].to_pylist()

    def delete(self, tokens: Sequence[str]) -> None:
        """Delete the rows with these tokens from all tables except `videos`."""
        for table in [
            self["contents"],
            self["words"],
            *(shard for name in INDEXES for shard in self._shards(name)),
        ]:
            table.delete(among("token", tokens))

    def erase_deleted(self) -> None:
        """Erase deleted rows from the disk. LanceDB only marks them, and keeps old versions.

        The caller must be the only writer, because files of unfinished writes are erased too.
        """
        # The index would keep the words of deleted rows.
        self._index_words()
        for name, fragment_rows in _FRAGMENT_ROWS.items():
            options = {
                "target_rows_per_fragment": fragment_rows,
                "materialize_deletions_threshold": 0.0,
            }
            for table in self._shards(name):
                # LanceDB warns that this can break readers. Ours retry: see `_run`.
                with warnings.catch_warnings(action="ignore", category=UserWarning):
                    table.optimize(
                        cleanup_older_than=timedelta(0),
                        delete_unverified=True,
                        compaction_options=options,
                    )

    def keep_up(self) -> None:
        """Compact small fragments and index full shards, once enough have accumulated."""
        for name, fragment_rows in _FRAGMENT_ROWS.items():
            table = self._shards(name)[-1] if name in INDEXES else self[name]
            stats = table.stats()
            full = stats["num_rows"] // fragment_rows
            if stats["fragment_stats"]["num_fragments"] > _MAX_SMALL_FRAGMENTS + 1.5 * full:
                _compact(table, name)
            if name == "contents" and full and not table.list_indices():
                table.create_index("token", config=BTree())
            if name in INDEXES and stats["num_rows"] >= _SHARD_ROWS:
                self._close_shard(name)

    def _index_words(self) -> None:
        self["words"].create_index("text", config=FTS(), replace=True)

    def _shards(self, index: str) -> list[Any]:
        """The tables named `index`, `index_2` and so on. Only the last takes new rows."""
        shards = [self[index]]
        # A crash while a shard is being created leaves a folder that is not yet a table.
        with suppress(ValueError):
            while (self._folder / f"{index}_{len(shards) + 1}.lance").exists():
                shards.append(self[f"{index}_{len(shards) + 1}"])
        return shards

    def _close_shard(self, index: str) -> None:
        shards = self._shards(index)
        # The previous shard still holds the versions that were too recent to delete when it closed.
        for shard in shards[-2:]:
            _compact(shard, index)
        config = IvfFlat(num_partitions=_PARTITIONS, max_iterations=10, sample_rate=64)
        shards[-1].create_index("vector", config=config)
        self._database.create_table(
            f"{index}_{len(shards) + 1}", schema=self._schemas[index], exist_ok=True
        )


def require_hard_links(folder: Path) -> None:
    """Raise `InputError` unless `folder` supports hard links, which LanceDB needs to commit."""
    existing = next(place for place in (folder, *folder.parents) if place.exists())
    with TemporaryDirectory(prefix=".stepline-", dir=existing) as scratch:
        Path(scratch, "file").touch()
        try:
            os.link(Path(scratch, "file"), Path(scratch, "link"))
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise InputError(
                folder,
                "a library needs hard links, which this drive lacks, as exFAT and FAT32 do. "
                "Keep the library on another drive; its videos can stay here",
            ) from error


def _run(query: Any, table: Any) -> pa.Table:
    """Run a query, and retry if a removal has erased the version that it was reading."""
    while True:
        version = table.version
        try:
            return query.to_arrow()
        except (RuntimeError, ValueError, OSError):
            if table.version == version:
                raise


def _compact(table: Any, name: str) -> None:
    options = {"target_rows_per_fragment": _FRAGMENT_ROWS[name]}
    table.optimize(cleanup_older_than=_KEPT_VERSIONS, compaction_options=options)


def among(column: str, values: Sequence[str]) -> str:
    """An SQL filter for `column` in `values`. Only for ids and tokens, never a user's text."""
    if not all(value.isascii() and value.isalnum() for value in values):
        raise ValueError(f"not ids: {values}")
    return f"{column} IN ({', '.join(repr(value) for value in values)})"


def _schemas(header: Header) -> dict[str, pa.Schema]:
    text, files = pa.string(), pa.list_(pa.binary())
    widths = {
        "pictures": header.picture_encoders[0].width,
        "sentences": header.sentence_encoder.width,
    }
    return {
        "videos": pa.schema(
            {"id": text, "token": text, "path": pa.binary(), "near_path": pa.binary()}
            | {"size_bytes": pa.int64(), "duration": pa.float64(), "step_count": pa.int32()}
            | {"steps_from": text, "steps_digest": text}
        ),
        "contents": pa.schema(
            {"token": text, "steps": text, "vectors": pa.binary()}
            | {"take_pictures": files, "manual_pictures": files}
        ),
        "words": pa.schema({"token": text, "text": text, "said": text, "vectors": pa.binary()}),
        **{
            name: pa.schema({"token": text, "vector": pa.list_(pa.float16(), width)})
            for name, width in widths.items()
        },
    }
