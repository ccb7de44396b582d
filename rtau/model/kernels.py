"""The live path from features to scores. Arrays are contiguous."""

import numpy as np

from rtau.kernels import kernel
from rtau.results import Floats


@kernel
def affine(weights: Floats, bias: Floats, inputs: Floats, floor: float, out: Floats) -> None:
    """out = max(floor, weights @ inputs + bias): a layer's units, the projection φ = E z, and the heads w·φ + b."""
    for row in range(len(out)):
        total = np.float32(0)
        for i in range(len(inputs)):
            total += np.float32(weights[row, i]) * inputs[i]
        out[row] = max(total + bias[row], floor)


@kernel
def halves(right: Floats, left: Floats, mean: Floats, difference: Floats) -> None:
    """The mean of the two sides, and half of right minus left."""
    for i in range(len(mean)):
        mean[i], difference[i] = (right[i] + left[i]) / 2, (right[i] - left[i]) / 2
