"""The live path from features to scores. Arrays are contiguous."""

import numpy as np
from numpy.typing import NDArray

from rtau.kernels import kernel
from rtau.results import Floats


@kernel
def rectify(
    columns: NDArray[np.uint32],
    steps: Floats,
    weights: NDArray[np.int16],
    spans: NDArray[np.int64],
    bias: Floats,
    gathered: Floats,
    inputs: Floats,
    out: Floats,
) -> None:
    """out = max(0, W @ inputs + bias), for a W of which only the parts that are not 0 are held, end to end.

    Each unit reads its span of `gathered`, which receives the `columns` of the inputs, each times its step.
    """
    for i in range(len(columns)):
        gathered[i] = inputs[columns[i]] * steps[i]
    at = np.uint64(0)  # unsigned, so that no index is checked for wrapping
    for unit in range(len(out)):
        first, count, total = np.uint64(spans[unit, 0]), np.uint64(spans[unit, 1]), bias[unit]
        for j in range(count):
            total += np.float32(weights[at + j]) * gathered[first + j]
        out[unit] = max(total, np.float32(0))
        at += count


@kernel
def affine(weights: Floats, bias: Floats, inputs: Floats, out: Floats) -> None:
    """out = weights @ inputs + bias: the projection φ = E z, and the heads w·φ + b."""
    for row in range(len(out)):
        total = bias[row]
        for i in range(len(inputs)):
            total += weights[row, i] * inputs[i]
        out[row] = total


@kernel
def halves(right: Floats, left: Floats, mean: Floats, difference: Floats) -> None:
    """The mean of the two sides, and half of right minus left."""
    for i in range(len(mean)):
        mean[i], difference[i] = (right[i] + left[i]) / 2, (right[i] - left[i]) / 2
