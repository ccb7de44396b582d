"""A head group: named linear heads that share one input, one scaler and, optionally, one basis."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from rtau.face.feature_sets import CURRENT_FEATURES, FEATURE_SETS, sides_of
from rtau.face.features import FEATURES
from rtau.model.backbone import Backbone
from rtau.model.part import Part
from rtau.model.unread import UnreadArray
from rtau.results import Floats

# A *view* is the vector that a head group reads of a face. Model files store these names.
#   "layer": the backbone's units.
#   "mean":  the side features, averaged over the face's two sides.
#   "both":  that average, then half of right minus left, which one-sided gestures need.
#   "all":   "both", then "layer".
View = Literal["layer", "mean", "both", "all"]

_MIN_SCALE = 1e-12


@dataclass(frozen=True, eq=False)
class HeadGroup(Part):
    """H named heads on z = (view - mean) / scale or, if there is a basis, on the codes φ = encoder @ z.

    F is the width of the view, and K the size of the basis.
    """

    names: tuple[str, ...]
    view: View
    mean: Floats  # (F,)
    scale: Floats  # (F,)
    weights: Floats  # (H, K), or (H, F) without a basis
    bias: Floats  # (H,)
    rest: Floats  # (H,) the scores of an ordinary resting face, against which a person's own are measured
    basis: Floats | UnreadArray | None = None  # (K, F)
    encoder: Floats | None = None  # (K, F)
    anchor: Floats | UnreadArray | None = None  # (rows, F + 1): stands in for the training frames in a warm start
    settings: Mapping[str, Any] = field(default_factory=dict)  # how it was fitted; a warm start uses the same
    feature_set: str = CURRENT_FEATURES.name  # of the features that it was fitted on

    def check(self, backbone: Backbone | None) -> None:
        """Raise a `ValueError` if the arrays do not fit each other, or the model's `backbone`."""
        if self.feature_set not in FEATURE_SETS:
            raise ValueError(f"a head group reads the features {self.feature_set!r}, which are unknown")
        width = view_width(self.view, backbone)
        heads = len(self.names)
        codes = width if self.encoder is None else len(self.encoder)
        self.expect(mean=(width,), scale=(width,), weights=(heads, codes), bias=(heads,), rest=(heads,))
        if not np.all(self.scale > _MIN_SCALE):
            raise ValueError("a head group's scale is not positive")
        needs_basis = any(array is not None for array in (self.basis, self.encoder, self.anchor))
        if needs_basis:
            self.expect(basis=(codes, width), encoder=(codes, width))
        if self.anchor is not None:
            self.expect(anchor=(len(self.anchor), width + 1))

    def scaled(self, features: Floats, backbone: Backbone | None) -> Floats:
        """z (n, F), from the features of n faces."""
        return (view_of(features, self.view, backbone) - self.mean) / self.scale

    def folded(self) -> tuple[Floats, Floats]:
        """Scaler, encoder and heads as one affine map in float64: scores = slopes (H, F) @ view + offsets (H,)."""
        weights = self.weights.astype(np.float64)
        if self.encoder is not None:
            weights = weights @ self.encoder
        slopes = weights / self.scale
        return slopes, self.bias - slopes @ self.mean


def view_width(view: View, backbone: Backbone | None) -> int:
    """F, the length of a view. A view that a model with this `backbone` cannot give is a `ValueError`."""
    widths = {"mean": FEATURES, "both": 2 * FEATURES}
    if backbone:
        widths["layer"] = backbone.width
        widths["all"] = 2 * FEATURES + backbone.width
    if view not in widths:
        raise ValueError(f"a head group reads {view!r}, which the model does not have")
    return widths[view]


def view_of(features: Floats, view: View, backbone: Backbone | None = None) -> Floats:
    """A head group's input (n, F), from the features of n faces."""
    features = features.astype(np.promote_types(features.dtype, np.float32), copy=False)
    if view == "all":
        return np.hstack([view_of(features, "both"), view_of(features, "layer", backbone)])
    if view == "layer" and backbone:
        return backbone.units(features)
    sides = sides_of(features)
    mean = (sides[:, 0] + sides[:, 1]) / 2
    if view == "both":
        return np.hstack([mean, sides[:, 0] - mean])
    return mean
