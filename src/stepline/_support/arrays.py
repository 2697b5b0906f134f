"""Type aliases for arrays, and L2 normalisation. Shapes are given in docstrings."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]


def unit_rows(rows: Floats) -> Floats:
    """L2-normalise `rows` [N, D]. Rows that are zero except for rounding stay near zero."""
    rows = np.asarray(rows, dtype=np.float64)
    return rows / np.maximum(np.sqrt(np.einsum("nd,nd->n", rows, rows)), 1e-6)[:, None]
