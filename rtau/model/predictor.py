"""A model laid out for the kernels: a list of steps over buffers that are made once."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from rtau.face.feature_sets import FACE_2
from rtau.face.features import FEATURES
from rtau.model import kernels
from rtau.model.backbone import Backbone
from rtau.model.frozen import Model
from rtau.model.head_group import HeadGroup, View
from rtau.model.profile import Profile
from rtau.results import AUXILIARY_OUTPUTS, MOUTH_AUS, SIDED_AUS, Floats

_Packed = tuple[np.ndarray, ...]  # the first four arguments of `kernels.affine`
_PACKED: WeakKeyDictionary[Backbone | HeadGroup, dict[str, _Packed]] = WeakKeyDictionary()  # models share their parts
_HALVES = np.array([[0.5, 0.5], [0.5, -0.5]], np.float32)  # the mean of the two sides, and half of right minus left
_LEAST = 1e-20  # weights below this, as of a unit that died in training, become 0


class Prediction(NamedTuple):
    scores: Floats  # unclipped: `Predictor.names`, half of right minus left for each of `sided`, the auxiliary outputs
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
        self._laid_out: dict[Backbone | None, tuple[Floats, Floats]] = {}
        self._all: Floats | None = None

        lender, first = model.base_model, model.head_groups[0]
        assert lender.auxiliary_heads
        auxiliary_heads = self._rows(lender.auxiliary_heads, lender.backbone)
        self._codes = self._project(first, self._view(first.view, model.backbone)[0])
        outputs = dict(auxiliary_heads)
        asymmetries: dict[str, _Row] = {}
        for head_group in model.head_groups:
            rows = self._rows(head_group, model.backbone)
            asymmetries |= {name: self._asymmetry(name, head_group, rows[name]) for name in self.sided if name in rows}
            if head_group is first:
                heads = map(partial(_Row, self._codes), head_group.weights, head_group.bias, head_group.rest)
                rows = dict(zip(head_group.names, heads, strict=True))
            outputs |= rows
        scored = [*(outputs[name] for name in self.names), *(asymmetries[name] for name in self.sided)]
        self.rest = np.array([row.rest for row in scored], np.float64)  # the scores of an ordinary resting face
        self.auxiliary_index = {
            name: at for at, name in enumerate(AUXILIARY_OUTPUTS, len(scored))
        }  # where each is among the scores
        self._scores, self._order = self._score([*scored, *(auxiliary_heads[name] for name in AUXILIARY_OUTPUTS)])

    def predict(self, features: Floats) -> Prediction:
        """`features` are one face's under `face-2`."""
        self._features[:] = features
        for step in self._steps:
            step()
        return Prediction(self._scores[self._order], self._codes.copy())

    def resting(self, profile: Profile) -> Floats:
        """A person's own `rest`: the median over their profile's frames, which a blink among them does not move."""
        frames = profile.features
        if profile.feature_set != FACE_2.name:
            backbone = self.model.base_model.backbone
            assert backbone
            frames = backbone.completed(frames)
        return np.median([self.predict(frame).scores[: len(self.rest)] for frame in frames], axis=0).astype(np.float64)

    def _rows(self, head_group: HeadGroup, backbone: Backbone | None) -> dict[str, _Row]:
        inputs = self._view(head_group.view, backbone)[0]
        return dict(
            zip(head_group.names, map(partial(_Row, inputs), *head_group.folded(), head_group.rest), strict=True)
        )

    def _asymmetry(self, name: str, head_group: HeadGroup, row: _Row) -> _Row:
        backbone = self.model.backbone
        differences = self._view(head_group.view, backbone)[1]
        if head_group.view == "layer" and backbone and backbone.sided is not None:
            return _Row(differences, backbone.sided[SIDED_AUS.index(name)])
        return _Row(differences, _zeros(FEATURES) if head_group.view in ("both", "all") else row.weights)

    def _view(self, view: View, backbone: Backbone | None) -> tuple[Floats, Floats]:
        """The buffers of a block's input, and of half the difference between the sides' own."""
        if view == "all":
            (both, differences), (units, _) = self._view("both", None), self._view("layer", backbone)
            if self._all is None:
                self._all = _zeros(len(both) + len(units))
                self._steps.append(partial(np.concatenate, (both, units), out=self._all))
            return self._all, differences
        source = backbone if view == "layer" else None
        if source not in self._laid_out:
            self._laid_out[source] = self._units(source) if source else self._plain()
        inputs, differences = self._laid_out[source]
        return inputs[:FEATURES] if view == "mean" else inputs, differences

    def _plain(self) -> tuple[Floats, Floats]:
        both = _zeros(2, FEATURES)
        self._steps.append(partial(_HALVES.dot, self._features[: 2 * FEATURES].reshape(2, -1), both))
        return both.ravel(), both[1]

    def _units(self, backbone: Backbone) -> tuple[Floats, Floats]:
        def rectify(kind: str, inputs: Floats, out: Floats) -> Callable[[], object]:
            return _affine(_packed_once(backbone, f"{kind}weights"), getattr(backbone, f"{kind}bias"), inputs, out, 0.0)

        side, features = len(backbone.bias), self._features
        sides, values = _zeros(2, side), _zeros(side + backbone.width)
        differences, units = values[:side], values[side:]
        self._steps += [
            rectify("", features[:FEATURES], sides[0]),
            rectify("", features[FEATURES : 2 * FEATURES], sides[1]),
            partial(_HALVES[::-1].copy().dot, sides, values[: 2 * side].reshape(2, side)),
        ]
        if backbone.whole_bias is not None:
            both = side + len(backbone.whole_bias)
            self._steps += [
                rectify("whole_", features[2 * FEATURES :], units[side:both]),
                rectify("joint_", units[:both], units[both:]),
            ]
        return units, differences

    def _project(self, head_group: HeadGroup, inputs: Floats) -> Floats:
        """φ = E z, with z = (x - mean) / scale. E holds the ridge solve (BBᵀ + diag(p))⁻¹B."""
        z = codes = _zeros(len(inputs))
        self._steps += [partial(np.subtract, inputs, head_group.mean, z), partial(np.divide, z, head_group.scale, z)]
        if head_group.encoder is not None:
            codes = _zeros(len(head_group.encoder))
            self._steps.append(_affine(_packed_once(head_group, "encoder"), _zeros(len(codes)), z, codes))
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
            self._steps.append(_affine(_packed(weights), bias, rows[group[0]].inputs, out[: len(group)]))
        return scores, np.argsort(order)


def _affine(packed: _Packed, bias: Floats, inputs: Floats, out: Floats, least: float = -np.inf) -> Callable[[], object]:
    return partial(kernels.affine, *packed, bias, least, _zeros(len(packed[0])), inputs, out)


def _packed_once(part: Backbone | HeadGroup, name: str) -> _Packed:
    packed = _PACKED.setdefault(part, {})
    packed[name] = packed.get(name) or _packed(getattr(part, name))
    return packed[name]


def _packed(weights: Floats) -> _Packed:
    """Fetching weights takes longer than using them, so they get 16 bits."""
    reads = weights != 0
    firsts = np.flatnonzero((reads[1:] != reads[:-1]).any(axis=1)) + 1  # of each run of units that read alike
    columns, steps, numbers, spans, held = [], [], [], [], 0
    for group in np.split(weights, firsts):
        read = np.flatnonzero(group[0])
        spans += [(held, len(read))] * len(group)
        held += len(read)
        columns.append(read.astype(np.uint32))
        steps.append(np.abs(group[:, read]).max(axis=0, initial=_LEAST) / np.float32(np.iinfo(np.int16).max))
        numbers.append(np.rint(group[:, read] / steps[-1]).astype(np.int16).ravel())
    return *map(np.concatenate, (columns, steps, numbers)), np.array(spans, np.uint64)


def _zeros(*shape: int) -> Floats:
    return np.zeros(shape, np.float32)
