"""A model laid out for the kernels: a list of steps over buffers that are made once."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from rtau.face.features import FEATURES
from rtau.face.recipes import FACE_2
from rtau.model import kernels
from rtau.model.blocks import Block, View
from rtau.model.frozen import Model
from rtau.model.layer import Layer
from rtau.model.profile import Profile
from rtau.results import CUES, MOUTH_AUS, SIDED_AUS, Floats

_PACKED: WeakKeyDictionary[Layer, list[tuple[Floats, Floats]]] = WeakKeyDictionary()  # refitted models share a layer


class Prediction(NamedTuple):
    scores: Floats  # unclipped: `Predictor.names`, then half of right minus left for each of `sided`, then the `CUES`
    codes: Floats  # φ of the first block, or its z if it has no basis


class _Row(NamedTuple):
    """One score: weights @ inputs + bias."""

    inputs: Floats
    weights: Floats
    bias: float = 0.0
    rest: float = 0.0


class Predictor:
    """The first block predicts from its codes; later ones are folded into one affine map each. Not for two threads."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.names = (*model.names, *(name for name in MOUTH_AUS if name not in model.names))
        self.sided = tuple(name for name in SIDED_AUS if name in model.names)
        self._features = _zeros(*FACE_2.shape)
        self._steps: list[Callable[[], object]] = []
        self._laid_out: dict[Layer | None, tuple[Floats, Floats]] = {}
        self._all: Floats | None = None

        lender, first = model.aided, model.blocks[0]
        assert lender.aids
        aids = self._rows(lender.aids, lender.layer)
        self._codes = self._project(first, self._view(first.view, model.layer)[0])
        outputs, asymmetries = dict(aids), {}
        for block in model.blocks:
            rows = self._rows(block, model.layer)
            asymmetries |= {name: self._asymmetry(name, block, rows[name]) for name in self.sided if name in rows}
            if block is first:
                heads = map(partial(_Row, self._codes), block.weights, block.bias, block.rest)
                rows = dict(zip(block.names, heads, strict=True))
            outputs |= rows
        scored = [*(outputs[name] for name in self.names), *(asymmetries[name] for name in self.sided)]
        self.rest = np.array([row.rest for row in scored], np.float64)  # the scores of an ordinary resting face
        self.cues = {name: at for at, name in enumerate(CUES, len(scored))}  # where each is among the scores
        self._scores, self._order = self._score([*scored, *(aids[name] for name in CUES)])

    def predict(self, features: Floats) -> Prediction:
        """`features` are one face's under `face-2`."""
        self._features[:] = features
        for step in self._steps:
            step()
        return Prediction(self._scores[self._order], self._codes.copy())

    def resting(self, profile: Profile) -> Floats:
        """A person's own `rest`: the median over their profile's frames, which a blink among them does not move."""
        frames = profile.features
        if profile.recipe != FACE_2.name:
            layer = self.model.aided.layer
            assert layer
            frames = layer.completed(frames)
        return np.median([self.predict(frame).scores[: len(self.rest)] for frame in frames], axis=0).astype(np.float64)

    def _rows(self, block: Block, layer: Layer | None) -> dict[str, _Row]:
        inputs = self._view(block.view, layer)[0]
        return dict(zip(block.names, map(partial(_Row, inputs), *block.folded(), block.rest), strict=True))

    def _asymmetry(self, name: str, block: Block, row: _Row) -> _Row:
        layer = self.model.layer
        differences = self._view(block.view, layer)[1]
        if block.view == "layer" and layer and layer.sided is not None:
            return _Row(differences, layer.sided[SIDED_AUS.index(name)])
        return _Row(differences, _zeros(FEATURES) if block.view in ("both", "all") else row.weights)

    def _view(self, view: View, layer: Layer | None) -> tuple[Floats, Floats]:
        """The buffers of a block's input, and of half the difference between the sides' own."""
        if view == "all":
            (both, differences), (units, _) = self._view("both", None), self._view("layer", layer)
            if self._all is None:
                self._all = _zeros(len(both) + len(units))
                self._steps.append(partial(np.concatenate, (both, units), out=self._all))
            return self._all, differences
        source = layer if view == "layer" else None
        if source not in self._laid_out:
            self._laid_out[source] = self._units(source) if source else self._plain()
        inputs, differences = self._laid_out[source]
        return inputs[:FEATURES] if view == "mean" else inputs, differences

    def _plain(self) -> tuple[Floats, Floats]:
        both = _zeros(2, FEATURES)
        self._steps.append(partial(kernels.halves, *self._features[: 2 * FEATURES].reshape(2, -1), *both))
        return both.ravel(), both[1]

    def _units(self, layer: Layer) -> tuple[Floats, Floats]:
        """Reading the weights from memory takes longer than multiplying by them, so they are held in 16 bits."""
        if layer not in _PACKED:
            _PACKED[layer] = [_packed(each) for each in (layer.weights, layer.whole_weights) if each is not None]
        (weights, steps), *whole = _PACKED[layer]
        steps = np.concatenate([steps, steps, *(steps for _, steps in whole)])
        scaled, units, count = _zeros(len(steps)), _zeros(layer.width), len(layer.bias)
        right, left, differences = _zeros(3, count)
        self._steps += [
            partial(np.multiply, self._features[: len(steps)], steps, scaled),
            partial(kernels.affine, weights, layer.bias, scaled[:FEATURES], 0.0, right),
            partial(kernels.affine, weights, layer.bias, scaled[FEATURES : 2 * FEATURES], 0.0, left),
            partial(kernels.halves, right, left, units[:count], differences),
        ]
        for weights, _ in whole:
            end = count + len(weights)
            self._steps += [
                partial(kernels.affine, weights, layer.whole_bias, scaled[2 * FEATURES :], 0.0, units[count:end]),
                partial(kernels.affine, layer.joint_weights, layer.joint_bias, units[:end], 0.0, units[end:]),
            ]
        return units, differences

    def _project(self, block: Block, inputs: Floats) -> Floats:
        """φ = E z, with z = (x - mean) / scale. E holds the ridge solve (BBᵀ + diag(p))⁻¹B."""
        z = codes = _zeros(len(inputs))
        self._steps += [partial(np.subtract, inputs, block.mean, z), partial(np.divide, z, block.scale, z)]
        if block.encoder is not None:
            codes = _zeros(len(block.encoder))
            self._steps.append(partial(kernels.affine, block.encoder, _zeros(len(codes)), z, -math.inf, codes))
        return codes

    def _score(self, rows: list[_Row]) -> tuple[Floats, np.ndarray]:
        """One step for each buffer that the rows read. Returns their scores, and where each row's is."""
        groups: dict[tuple[int, int], list[int]] = {}
        for at, row in enumerate(rows):
            groups.setdefault((row.inputs.ctypes.data, len(row.inputs)), []).append(at)
        scores, order = _zeros(len(rows)), [at for group in groups.values() for at in group]
        for group in groups.values():
            weights = np.array([rows[at].weights for at in group], np.float32)
            bias, out = np.array([rows[at].bias for at in group], np.float32), scores[order.index(group[0]) :]
            self._steps.append(
                partial(kernels.affine, weights, bias, rows[group[0]].inputs, -math.inf, out[: len(group)])
            )
        return scores, np.argsort(order)


def _packed(weights: Floats) -> tuple[Floats, Floats]:
    """Whole numbers, and the size of a step in each column."""
    steps = np.maximum(np.abs(weights).max(axis=0), 1e-20) / np.float32(np.iinfo(np.int16).max)
    return np.rint(weights / steps).astype(np.int16), steps


def _zeros(*shape: int) -> Floats:
    return np.zeros(shape, np.float32)
