"""The one matrix product of the live path: an affine map whose weights are sparse and have 16 bits.

Fetching weights from memory takes longer than multiplying by them, so the fewer bytes the better.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rtau.kernels import kernel
from rtau.results import Floats

DenseLayer = Callable[[Floats, Floats], None]

_MAX_LEVEL = np.float32(np.iinfo(np.int16).max)
_NEGLIGIBLE_WEIGHT = 1e-20  # weights far below this, as of a unit that died in training, become 0


class QuantisedWeights(NamedTuple):
    """A matrix (outputs, inputs) in few bytes.

    Neighbouring rows that read the same inputs form a *run*. A run keeps only the columns that it reads. Each of those
    has a step, and each weight is a whole number of its column's steps.
    """

    columns: NDArray[np.uint32]  # the inputs that each run reads, end to end
    steps: Floats  # one for each of those
    levels: NDArray[np.int16]  # the rows' weights in steps, end to end
    spans: NDArray[np.uint64]  # (outputs, 2): the start and the length of each row's part of `columns`


def quantise(weights: Floats) -> QuantisedWeights:
    """Round a float32 matrix (outputs, inputs) to 16 bits, and leave out its zeros."""
    columns = []
    steps = []
    levels = []
    spans = []
    columns_so_far = 0
    for run in _runs(weights):
        read = np.flatnonzero(run[0])
        step = np.abs(run[:, read]).max(axis=0, initial=_NEGLIGIBLE_WEIGHT) / _MAX_LEVEL
        columns.append(read.astype(np.uint32))
        steps.append(step)
        levels.append(np.rint(run[:, read] / step).astype(np.int16).ravel())
        spans += [(columns_so_far, len(read))] * len(run)
        columns_so_far += len(read)
    return QuantisedWeights(
        np.concatenate(columns), np.concatenate(steps), np.concatenate(levels), np.array(spans, np.uint64)
    )


def dense_layer(weights: QuantisedWeights, bias: Floats, rectify: bool = False) -> DenseLayer:
    """A function `layer(inputs, out)` that sets out = weights @ inputs + bias, raised to 0 if `rectify`.

    Both of its arguments are contiguous float32 vectors. It has a scratch array, so each thread needs its own.
    """
    floor = 0.0 if rectify else -np.inf
    scratch = np.zeros(len(weights.columns), np.float32)
    return partial(_affine, *weights, np.array(bias, np.float32), floor, scratch)


def _runs(weights: Floats) -> list[Floats]:
    """The rows, split wherever one reads other inputs than the row before it."""
    reads = weights != 0
    differs = (reads[1:] != reads[:-1]).any(axis=1)
    return np.split(weights, np.flatnonzero(differs) + 1)


@kernel
def _affine(
    columns: NDArray[np.uint32],
    steps: Floats,
    levels: NDArray[np.int16],
    spans: NDArray[np.uint64],
    bias: Floats,
    floor: float,
    gathered: Floats,
    inputs: Floats,
    out: Floats,
) -> None:
    """out = max(floor, weights @ inputs + bias). `gathered` receives the `columns` of the inputs times their steps."""
    for i in range(len(columns)):
        gathered[i] = inputs[columns[i]] * steps[i]
    first_level = np.uint64(0)
    for row in range(len(out)):
        first_input = spans[row, 0]
        count = spans[row, 1]
        total = bias[row]
        for j in range(count):
            total += np.float32(levels[first_level + j]) * gathered[first_input + j]
        out[row] = floor if total < floor else total
        first_level += count
