"""The live path from features to scores. Arrays are contiguous."""

import numpy as np
from numpy.typing import NDArray

from rtau.kernels import kernel
from rtau.results import Floats


@kernel
def affine(
    columns: NDArray[np.uint32],
    steps: Floats,
    weights: NDArray[np.int16],
    spans: NDArray[np.uint64],
    bias: Floats,
    least: float,
    gathered: Floats,
    inputs: Floats,
    out: Floats,
) -> None:
    """out = max(least, W @ inputs + bias), for a W of which only the parts that are not 0 are held, end to end.

    Each row reads its span of `gathered`, which receives the `columns` of the inputs, each times its step.
    """
    for i in range(len(columns)):
        gathered[i] = inputs[columns[i]] * steps[i]
    at = np.uint64(0)
    for row in range(len(out)):
        first, count, total = spans[row, 0], spans[row, 1], bias[row]
        for j in range(count):
            total += np.float32(weights[at + j]) * gathered[first + j]
        out[row] = least if total < least else total
        at += count
