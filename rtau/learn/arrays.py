"""The array types of this layer, and the large products that keep float32 input in float32."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]

BLOCK_ROWS = 4096  # long arrays are worked on in blocks of this many rows, to bound the memory of temporaries


def as_floats(values: ArrayLike) -> Floats:
    """`values` as float32 if they are that already, else as float64."""
    array = np.asarray(values)
    return array if array.dtype == np.float32 else array.astype(np.float64, copy=False)


def row_blocks(count: int) -> list[slice]:
    """Slices that cover `count` rows, each small enough that a copy of it costs little memory."""
    return [slice(first, first + BLOCK_ROWS) for first in range(0, count, BLOCK_ROWS)]


def cross(left: Floats, right: Floats) -> Floats:
    """leftᵀ right in float64. Blocks multiply in their own precision, so rounding does not grow with the rows."""
    total = np.zeros(left.shape[1:] + right.shape[1:])
    for rows in row_blocks(len(left)):
        total += left[rows].T @ right[rows]
    return total


def times(frames: Floats, small: Floats) -> Floats:
    """frames @ small in the precision of `frames`, which NumPy would otherwise copy to float64."""
    return frames @ small.astype(frames.dtype, copy=False)


def bordered_gram(rows: Floats, column: Floats) -> Floats:
    """AᵀA in float64 for A = [rows, column], without building A."""
    edge = cross(rows, column.astype(rows.dtype, copy=False))
    corner = np.square(column, dtype=np.float64).sum()
    return np.block([[cross(rows, rows), edge[:, None]], [edge, corner]])


def as_columns(values: ArrayLike) -> Floats:
    """(n, H) float64, from (n, H) or from (n,) for a single column."""
    return np.column_stack([np.asarray(values, dtype=np.float64)])
