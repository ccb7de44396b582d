"""A model laid out for the kernels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rtau.face.features import FEATURES
from rtau.model import kernels
from rtau.model.frozen import Model
from rtau.results import SIDED_AUS, Floats


class Prediction(NamedTuple):
    scores: Floats  # unclipped: one for each output, then half of right minus left for each sided AU
    codes: Floats  # φ of the first block, or its z if it has no basis
    residual: float  # the gauge's


class _Row(NamedTuple):
    start: int  # in the signal
    weights: Floats
    bias: float = 0.0
    rest: float = 0.0


class Predictor:
    """The first block predicts from its codes; later ones are folded into one affine map each. Not for two threads."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.sided = tuple(name for name in SIDED_AUS if name in model.names)
        first, layer = model.blocks[0], model.layer
        weights, bias = (layer.weights, layer.bias) if layer else (_zeros(0, FEATURES), _zeros(0))
        self._columns, spans = _read_by_units(weights)
        self._gathered, units = _zeros(2, len(self._columns)), len(bias)
        self._layer = self._gathered, weights[weights != 0], spans, bias
        starts, codes_start = {"layer": 0, "mean": 2 * units, "both": 2 * units}, 2 * units + 2 * FEATURES

        outputs: dict[str, _Row] = {}
        asymmetries = {name: _Row(0, _zeros(0)) for name in self.sided}
        for block in model.blocks:
            start, (slopes, offsets) = starts[block.view], block.folded()
            for at, name in enumerate(block.names):
                if block is first:
                    outputs[name] = _Row(codes_start, block.weights[at], block.bias[at], block.rest[at])
                else:
                    outputs[name] = _Row(start, slopes[at], offsets[at], block.rest[at])
                if name in asymmetries and block.view != "both":
                    asymmetries[name] = _Row(start + len(block.mean), slopes[at])
        rows = [*outputs.values(), *asymmetries.values()]
        self._rows = np.zeros((len(rows), max(len(row.weights) for row in rows)))
        for padded, row in zip(self._rows, rows, strict=True):
            padded[: len(row.weights)] = row.weights
        self._spans = np.array([(row.start, row.start + len(row.weights)) for row in rows], np.int64)
        self._bias = np.array([row.bias for row in rows], np.float64)
        self.rest = np.array([row.rest for row in rows], np.float64)  # the scores of an ordinary resting face

        self._signal = _zeros(codes_start + first.weights.shape[1])
        self._codes = self._signal[codes_start:]
        inputs = self._signal[starts[first.view] :][: len(first.mean)]
        encoder, z = (_zeros(0, 0), self._codes) if first.encoder is None else (first.encoder, _zeros(len(inputs)))
        self._projection = inputs, first.mean, first.scale, encoder, z, self._codes
        self._gauge = model.gauge.mean, model.gauge.scale, model.gauge.basis, _zeros(2, FEATURES)

    def predict(self, features: Floats) -> Prediction:
        """`features` is (2, FEATURES) float32."""
        scores = np.empty(len(self._bias))
        kernels.gather(features, self._columns, self._gathered)
        kernels.fill_signal(features, *self._layer, self._signal)
        kernels.project(*self._projection)
        kernels.predict(self._signal, self._rows, self._spans, self._bias, scores)
        return Prediction(scores, self._codes.copy(), kernels.residual(features, *self._gauge))


def _read_by_units(weights: Floats) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """The features that each group of units reads, end to end, and each unit's span of those."""
    groups: dict[bytes, tuple[int, int]] = {}
    columns: list[int] = []
    for reads in weights != 0:
        if reads.tobytes() not in groups:
            groups[reads.tobytes()] = len(columns), len(columns) + int(reads.sum())
            columns += np.flatnonzero(reads).tolist()
    spans = [groups[reads.tobytes()] for reads in weights != 0]
    return np.array(columns, np.uint32), np.array(spans, np.int64).reshape(-1, 2)


def _zeros(*shape: int) -> Floats:
    return np.zeros(shape, np.float32)
