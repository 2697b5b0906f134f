"""A library's LanceDB tables: their columns, their upkeep, and search in them.

A video's rows in all tables share a token that is never used again. Its row in `videos` is written
last and removed first, so the others count only while that one stands.
"""

import math
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal, TypeAlias

import lancedb
import numpy as np
import pyarrow as pa
from lancedb.index import BTree, IvfFlat

from stepline._arrays import Floats
from stepline.catalogue.header import HEADER_FILE_NAME, Header
from stepline.errors import InputError

Index: TypeAlias = Literal["pictures", "sentences"]

INDEXES: tuple[Index, ...] = ("pictures", "sentences")

_CACHE_BYTES = 2**28
_MAX_SMALL_FRAGMENTS = 32
# Full fragments are never written again, so upkeep costs the same in a library of any size.
_FRAGMENT_ROWS = {"videos": 2**16, "contents": 2**7, "pictures": 2**14, "sentences": 2**15}
# A reader may still be using a version this old.
_KEPT_VERSIONS = timedelta(minutes=2)
# Below this a scan is as quick as an index.
_MIN_INDEXED_ROWS = 20_000
_PARTITION_ROWS = 1024
_MIN_PROBES, _PROBED_SHARE = 24, 0.1


class Tables:
    """`videos` and `contents` have a row a video; `pictures` and `sentences` a row a vector."""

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
        """Empty ones, in place of whatever a stopped first attempt left."""
        present = self._database.list_tables().tables
        if "videos" in present and self._database.open_table("videos").count_rows():
            raise InputError(self._folder, f"this library has lost its {HEADER_FILE_NAME}")
        for name, schema in self._schemas.items():
            if name in present:
                self._database.drop_table(name)
            self._open[name] = self._database.create_table(name, schema=schema)

    def select(
        self, name: str, columns: list[str], where: str | None = None
    ) -> list[dict[str, Any]]:
        query = self[name].search().select(columns).limit(None)
        return (query.where(where) if where else query).to_arrow().to_pylist()

    def arrow(self, name: str, rows: list[dict[str, Any]]) -> pa.Table:
        return pa.Table.from_pylist(rows, self._schemas[name])

    def add_vectors(self, index: Index, rows_by_token: dict[str, Floats]) -> None:
        tokens = [token for token, rows in rows_by_token.items() for _ in rows]
        if tokens:
            rows = np.concatenate(list(rows_by_token.values()), dtype=np.float16)
            vectors = pa.FixedSizeListArray.from_arrays(rows.ravel(), rows.shape[1])
            self[index].add(pa.table([tokens, vectors], schema=self._schemas[index]))

    def nearest(self, index: Index, vector: Floats, count: int, exact: bool = False) -> list[str]:
        """The tokens of the `count` nearest vectors, the nearest first."""
        partitions = self[index].count_rows() / _PARTITION_ROWS
        query = self[index].search(vector.astype(np.float32), "vector").limit(count)
        query = query.select(["token", "_distance"])
        probes = max(_MIN_PROBES, math.ceil(_PROBED_SHARE * partitions))
        query = query.bypass_vector_index() if exact else query.nprobes(probes)
        return query.to_arrow()["token"].to_pylist()

    def keep_up(self) -> None:
        """Join small fragments and index what is new, where enough has piled up."""
        for name, fragment_rows in _FRAGMENT_ROWS.items():
            table = self[name]
            stats = table.stats()
            small = stats["fragment_stats"]["num_fragments"] - stats["num_rows"] // fragment_rows
            indexed = {own.columns[0]: table.index_stats(own.name) for own in table.list_indices()}
            waiting = max((own.num_unindexed_rows for own in indexed.values()), default=0)
            if (
                small > _MAX_SMALL_FRAGMENTS + stats["num_rows"] // fragment_rows // 2
                or waiting > fragment_rows
            ):
                options = {"target_rows_per_fragment": fragment_rows}
                table.optimize(cleanup_older_than=_KEPT_VERSIONS, compaction_options=options)
            if name == "contents" and not indexed and stats["num_rows"] > fragment_rows:
                table.create_index("token", config=BTree())
            if name in INDEXES and stats["num_rows"] >= _MIN_INDEXED_ROWS:
                self._retrain_if_outgrown(table, stats["num_rows"])

    def _retrain_if_outgrown(self, table: Any, row_count: int) -> None:
        """Each time that the rows have doubled. The index's name says how many there were."""
        size = int(math.log2(row_count / _MIN_INDEXED_ROWS))
        names = [own.name for own in table.list_indices()]
        if not any(int(name.rpartition("_")[2]) >= size for name in names):
            config = IvfFlat(
                num_partitions=row_count // _PARTITION_ROWS, max_iterations=10, sample_rate=64
            )
            for name in names:
                table.drop_index(name)
            table.create_index("vector", config=config, name=f"vectors_{size}")


def among(column: str, values: Sequence[str]) -> str:
    """A filter. Only ids and tokens go into one, and never a user's text."""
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
        **{
            name: pa.schema({"token": text, "vector": pa.list_(pa.float16(), width)})
            for name, width in widths.items()
        },
    }
