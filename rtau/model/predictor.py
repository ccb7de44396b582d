"""Scoring one face at a time, fast: features ─► backbone ─► codes ─► heads.

`Backbone.units` and `HeadGroup.scaled` do the same in plain NumPy, for many faces at once.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from rtau.face.feature_sets import ACTIVATION_COLUMNS, CURRENT_FEATURES, PATCH_COLUMNS, sides_of
from rtau.face.features import FEATURES
from rtau.model import migrations
from rtau.model.backbone import Backbone
from rtau.model.frozen import Model
from rtau.model.head_group import HeadGroup, view_width
from rtau.model.part import Part
from rtau.model.profile import Profile
from rtau.model.quantised import DenseLayer, QuantisedWeights, dense_layer, quantise
from rtau.model.unread import UnreadArray
from rtau.results import AUXILIARY_OUTPUTS, MOUTH_AUS, SIDED_AUS, Floats

# A head reads one of the four views that `head_group.View` lists, or one of these vectors.
_CODES = "codes"  # of the first head group
_BASE_UNITS = "base units"  # of the base model's backbone, where that is not the model's own
_UNIT_ASYMMETRY = "unit asymmetry"  # half of right minus left, of the backbone's side units
_FEATURE_ASYMMETRY = "feature asymmetry"  # the same, of the side features

# Each of these multiplies the rows [right, left].
_MEAN_AND_ASYMMETRY = np.array([[0.5, 0.5], [0.5, -0.5]], np.float32)
_ASYMMETRY_AND_MEAN = _MEAN_AND_ASYMMETRY[::-1].copy()


class Prediction(NamedTuple):
    """What a model makes of one face."""

    scores: Floats  # float32, unclipped, in the order that `Predictor` describes
    codes: Floats  # φ of the first head group, or its z if it has no basis


class Predictor:
    """A model made ready for the live path. It works in buffers that it makes once, so each thread needs its own.

    A prediction's scores are those of `names`, then half of right minus left for each of `sided`, then the auxiliary
    outputs.

    Attributes:
        model: the model that it runs.
        names: the model's outputs, then the mouth actions that it takes from the auxiliary heads.
        sided: those of its outputs that are also read for each side of the face.
        rest: the scores of an ordinary resting face, without the auxiliary outputs.
        auxiliary_index: the place of each auxiliary output among the scores.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.names = (*model.names, *(name for name in MOUTH_AUS if name not in model.names))
        self.sided = tuple(name for name in SIDED_AUS if name in model.names)

        heads = _heads_by_name(model)
        scored = [heads[name] for name in self.names] + [_asymmetry_head(model, name) for name in self.sided]
        self.rest = np.array([head.rest for head in scored], np.float64)
        self.auxiliary_index = {name: place for place, name in enumerate(AUXILIARY_OUTPUTS, len(scored))}
        scored += [heads[name] for name in AUXILIARY_OUTPUTS]

        first_group = model.head_groups[0]
        self._views = _Views(model, needed={first_group.view, *(head.reads for head in scored)})
        self._encoder = _Encoder(first_group, self._views.vectors[first_group.view])
        self._heads = _OutputLayers(scored, self._views.vectors | {_CODES: self._encoder.codes})

    def predict(self, features: Floats) -> Prediction:
        """Score one face, whose `features` are the `CURRENT_FEATURES`."""
        self._views.update(features)
        self._encoder.update()
        return Prediction(self._heads.scores(), self._encoder.codes.copy())

    def resting(self, profile: Profile) -> Floats:
        """A person's own `rest`: the median over their profile's frames, which a blink among them does not move."""
        frames = migrations.current_features(profile, self.model.base_model.backbone)
        scores = [self.predict(frame).scores[: len(self.rest)] for frame in frames]
        return np.median(scores, axis=0).astype(np.float64)


@dataclass(frozen=True)
class _Head:
    """One score: weights @ the vector that it reads + bias."""

    reads: str
    weights: Floats
    bias: float = 0.0
    rest: float = 0.0  # the score of an ordinary resting face


def _heads_by_name(model: Model) -> dict[str, _Head]:
    """A head for every output. The first group's read its codes; the others are folded, and read their views."""
    base = model.base_model
    assert base.auxiliary_heads
    auxiliary_reads = base.auxiliary_heads.view if base.backbone is model.backbone else _BASE_UNITS
    heads = _named_heads(base.auxiliary_heads, auxiliary_reads, *base.auxiliary_heads.folded())
    first, *later = model.head_groups
    heads |= _named_heads(first, _CODES, first.weights, first.bias)
    for group in later:
        heads |= _named_heads(group, group.view, *group.folded())
    return heads


def _named_heads(group: HeadGroup, reads: str, weights: Floats, bias: Floats) -> dict[str, _Head]:
    return {name: _Head(reads, weights[row], bias[row], group.rest[row]) for row, name in enumerate(group.names)}


def _asymmetry_head(model: Model, name: str) -> _Head:
    """The head that gives half of right minus left for one output."""
    group = next(group for group in reversed(model.head_groups) if name in group.names)
    if group.view in ("both", "all"):  # it reads the asymmetry as evidence, so it has no score for one side alone
        return _Head(_FEATURE_ASYMMETRY, np.zeros(FEATURES))
    if group.view == "layer" and model.backbone and model.backbone.sided is not None:
        return _Head(_UNIT_ASYMMETRY, model.backbone.sided[SIDED_AUS.index(name)])
    # The score is linear in the mean of the sides, so the same slopes serve their difference.
    slopes, _ = group.folded()
    reads = _UNIT_ASYMMETRY if group.view == "layer" else _FEATURE_ASYMMETRY
    return _Head(reads, slopes[group.names.index(name)])


class _Views:
    """Step 1: from a face's features to those of the `vectors` that are `needed`, by name."""

    def __init__(self, model: Model, needed: set[str]) -> None:
        self._features = _zeros(*CURRENT_FEATURES.shape)
        self._sides = sides_of(self._features)
        self._both = _zeros(2, FEATURES)
        self._needs_sides = bool(needed & {"mean", "both", "all", _FEATURE_ASYMMETRY})
        self._backbones = []
        self.vectors = {"mean": self._both[0], _FEATURE_ASYMMETRY: self._both[1], "both": self._both.ravel()}

        if model.backbone and needed & {"layer", "all"}:
            own = _BackboneUnits(model.backbone, self._features)
            self._backbones.append(own)
            self.vectors["layer"] = own.units
            self.vectors[_UNIT_ASYMMETRY] = own.asymmetry
        if model.base_model.backbone and _BASE_UNITS in needed:
            base = _BackboneUnits(model.base_model.backbone, self._features)
            self._backbones.append(base)
            self.vectors[_BASE_UNITS] = base.units
        if "all" in needed:
            self.vectors["all"] = _zeros(view_width("all", model.backbone))

    def update(self, features: Floats) -> None:
        self._features[:] = features
        for backbone in self._backbones:
            backbone.update()
        if self._needs_sides:
            _MEAN_AND_ASYMMETRY.dot(self._sides, self._both)
        if "all" in self.vectors:
            np.concatenate([self.vectors["both"], self.vectors["layer"]], out=self.vectors["all"])


class _BackboneUnits:
    """`Backbone.units` of the face in the buffer `features`, and the `asymmetry` of its side units."""

    def __init__(self, backbone: Backbone, features: Floats) -> None:
        side = len(backbone.bias)
        values = _zeros(side + backbone.width)  # side by side, so that one product fills the first two parts
        self.asymmetry = values[:side]
        self.units = values[side:]
        self._asymmetry_and_mean = values[: 2 * side].reshape(2, side)
        self._sides = _zeros(2, side)

        self._right, self._left = self._sides
        self._right_features, self._left_features = sides_of(features)
        self._activations = features[ACTIVATION_COLUMNS]
        self._side_layer = _shared_layer(backbone, "weights", backbone.bias, rectify=True)
        whole_bias = backbone.whole_bias
        joint_bias = backbone.joint_bias
        self._has_whole_units = whole_bias is not None
        if whole_bias is not None and joint_bias is not None:
            ends = np.cumsum([side + len(whole_bias), len(joint_bias)])
            self._side_and_whole, self._joint, self._patch_units = np.split(self.units, ends)
            self._patch_features = features[PATCH_COLUMNS][: len(self._patch_units)]  # empty on `face-2`
            self._whole_layer = _shared_layer(backbone, "whole_weights", whole_bias, rectify=True)
            self._joint_layer = _shared_layer(backbone, "joint_weights", joint_bias, rectify=True)
            self._whole = self._side_and_whole[side:]

    def update(self) -> None:
        self._side_layer(self._right_features, self._right)
        self._side_layer(self._left_features, self._left)
        _ASYMMETRY_AND_MEAN.dot(self._sides, self._asymmetry_and_mean)
        if self._has_whole_units:
            self._whole_layer(self._activations, self._whole)
            self._joint_layer(self._side_and_whole, self._joint)
            self._patch_units[:] = self._patch_features


class _Encoder:
    """Step 2: the `codes` φ = E z, with z = (view - mean) / scale. E holds the ridge solve (BBᵀ + diag(p))⁻¹B."""

    def __init__(self, group: HeadGroup, view: Floats) -> None:
        self._group = group
        self._view = view
        self._z = _zeros(len(view))
        self._layer = None
        self.codes = self._z
        if group.encoder is not None:
            self.codes = _zeros(len(group.encoder))
            self._layer = _shared_layer(group, "encoder", bias=_zeros(len(group.encoder)))

    def update(self) -> None:
        np.subtract(self._view, self._group.mean, self._z)
        self._z /= self._group.scale
        if self._layer:
            self._layer(self._z, self.codes)


class _OutputLayers:
    """Step 3: the heads, as one layer for each of the `vectors` that some of them read."""

    def __init__(self, heads: list[_Head], vectors: dict[str, Floats]) -> None:
        places_by_vector = defaultdict(list)
        for place, head in enumerate(heads):
            places_by_vector[head.reads].append(place)

        self._outputs = _zeros(len(heads))  # layer by layer
        self._layers = []
        place_of_output: list[int] = []
        for reads, places in places_by_vector.items():
            weights = quantise(np.array([heads[place].weights for place in places], np.float32))
            bias = np.array([heads[place].bias for place in places])
            out = self._outputs[len(place_of_output) :][: len(places)]
            self._layers.append((dense_layer(weights, bias), vectors[reads], out))
            place_of_output += places
        self._output_of_place = np.argsort(place_of_output)

    def scores(self) -> Floats:
        """A new array, in the order of the heads."""
        for layer, vector, out in self._layers:
            layer(vector, out)
        return self._outputs[self._output_of_place]


# Quantising is slow, and a refitted or a taught model shares most of its parts with the model that it came from.
_QUANTISED: WeakKeyDictionary[Part, dict[str, QuantisedWeights]] = WeakKeyDictionary()


def _shared_layer(part: Part, array_name: str, bias: Floats, rectify: bool = False) -> DenseLayer:
    """A layer whose weights, one of the part's arrays, are quantised only once however many predictors use them."""
    quantised = _QUANTISED.setdefault(part, {})
    if array_name not in quantised:
        weights = getattr(part, array_name)
        quantised[array_name] = quantise(weights.read() if isinstance(weights, UnreadArray) else weights)
    return dense_layer(quantised[array_name], bias, rectify)


def _zeros(*shape: int) -> Floats:
    return np.zeros(shape, np.float32)
