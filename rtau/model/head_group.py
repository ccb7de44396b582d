"""A block of a model: a scaler, an optional basis, and named heads."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from rtau.face.feature_sets import FACE_1, FEATURE_SETS, sides_of
from rtau.face.features import FEATURES
from rtau.model.backbone import Backbone
from rtau.model.part import Part
from rtau.results import Floats

# What a block reads: the layer's units; the `face-1` features, averaged over the face's two sides; or that average
# followed by half their difference, right minus left, which one-sided gestures need; or "both" and then "layer".
View = Literal["layer", "mean", "both", "all"]


@dataclass(frozen=True, eq=False)
class HeadGroup(Part):
    """Named heads on z = (input - mean) / scale or, if there is a basis, on the codes φ = encoder @ z."""

    names: tuple[str, ...]
    view: View
    mean: Floats  # (F,)
    scale: Floats  # (F,)
    weights: Floats  # (outputs, K), or (outputs, F) without a basis
    bias: Floats  # (outputs,)
    rest: Floats  # (outputs,) the scores of an ordinary resting face, against which a person's own are measured
    basis: Floats | None = None  # (K, F)
    encoder: Floats | None = None  # (K, F)
    # The refit's anchor. A matrix of second moments is kept as a factor R, with moments = RᵀR.
    anchor: Floats | None = None  # (rows, F + 1), of [z, 1] over the training frames
    label_anchor: Floats | None = None  # (rows, F + 2), of [z, 1, y] over the labelled ones
    label_counts: Floats | None = None  # (outputs,)
    label_sd: Floats | None = None  # (outputs,)
    settings: Mapping[str, Any] = field(default_factory=dict)  # how it was fitted; a refit uses the same
    feature_set: str = FACE_1.name  # of the features that it reads

    def check(self, backbone: Backbone | None) -> None:
        if self.feature_set not in FEATURE_SETS:
            raise ValueError(f"a block reads the features {self.feature_set!r}, which are unknown")
        width, outputs = view_width(self.view, backbone), (len(self.names),)
        codes = width if self.encoder is None else len(self.encoder)
        self.expect(mean=(width,), scale=(width,), weights=(*outputs, codes), bias=outputs, rest=outputs)
        if any(part is not None for part in (self.basis, self.encoder, self.anchor)):
            self.expect(basis=(codes, width), encoder=(codes, width))
        if self.anchor is not None:
            self.expect(anchor=(len(self.anchor), width + 1), label_counts=outputs, label_sd=outputs)
        if self.label_anchor is not None:
            self.expect(label_anchor=(len(self.label_anchor), width + 2), bias=(1,))

    def scaled(self, features: Floats, backbone: Backbone | None) -> Floats:
        """z (n, F) of n faces' features."""
        return (view_of(features, self.view, backbone) - self.mean) / self.scale

    def folded(self) -> tuple[Floats, Floats]:
        """Scaler, encoder and heads as one affine map in float64: scores = slopes @ input + offsets."""
        weights = self.weights.astype(np.float64)
        slopes = (weights if self.encoder is None else weights @ self.encoder) / self.scale
        return slopes, self.bias - slopes @ self.mean


def view_width(view: View, backbone: Backbone | None) -> int:
    widths = {"mean": FEATURES, "both": 2 * FEATURES} | (
        {"layer": backbone.width, "all": 2 * FEATURES + backbone.width} if backbone else {}
    )
    if view not in widths:
        raise ValueError(f"a block reads {view!r}, which the model does not have")
    return widths[view]


def view_of(features: Floats, view: View, backbone: Backbone | None = None) -> Floats:
    """A block's input (n, F) from the features of n faces."""
    features = features.astype(np.promote_types(features.dtype, np.float32), copy=False)
    if view == "all":
        return np.hstack([view_of(features, "both"), view_of(features, "layer", backbone)])
    if backbone and view == "layer":
        return backbone.units(features)
    sides = sides_of(features)
    mean = (sides[:, 0] + sides[:, 1]) / 2
    return np.hstack([mean, sides[:, 0] - mean]) if view == "both" else mean
