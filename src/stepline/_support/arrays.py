"""Type aliases for arrays, and small things to do with them. Shapes are given in docstrings."""

import threading
from typing import Any, BinaryIO, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]

# NumPy parses a header with `ast`, which in Python 3.11 can fail if two threads use it at once.
_READING = threading.Lock()


def read_arrays(file: BinaryIO) -> dict[str, NDArray[Any]]:
    """All those of an `.npz` file, by name."""
    with _READING, np.load(file, allow_pickle=False) as arrays:
        return dict(arrays)


def unit_rows(rows: Floats) -> Floats:
    """L2-normalise `rows` [N, D]. Rows that are zero except for rounding stay near zero."""
    rows = np.asarray(rows, dtype=np.float64)
    return rows / np.maximum(np.sqrt(np.einsum("nd,nd->n", rows, rows)), 1e-6)[:, None]


def nearest_indices(values: Floats, wanted: Floats) -> Integers:
    """[K] for each of `wanted` [K], the index of the nearest of the increasing `values` [N]."""
    return np.searchsorted((values[:-1] + values[1:]) / 2, wanted)
