"""A model's backbone: the learnt, rectified units between a face's features and the head groups."""

from dataclasses import dataclass

import numpy as np

from rtau.face.feature_sets import ACTIVATION_COLUMNS, FACE_1, FACE_2, FACE_3, PATCH_COLUMNS, sides_of
from rtau.face.features import FEATURES
from rtau.face.mesh import ACTIVATIONS
from rtau.face.patches import PATCH_UNITS
from rtau.model.part import Part
from rtau.model.unread import UnreadArray
from rtau.results import SIDED_AUS, Floats


@dataclass(frozen=True, eq=False)
class Backbone(Part):
    """Three kinds of unit, each of which is max(0, weights @ input + bias).

    The S *side units* read one side of a face, and are averaged over both sides. The W *whole units* read the landmark
    network's activations. The J *joint units* read all of those.

    A backbone on `face-1` has side units alone, and none of the optional arrays. One on `face-2` has all but the
    last. One on `face-3` has that too, and passes the patch network's units on after its own.
    """

    weights: Floats | UnreadArray  # (S, FEATURES), of the side units
    bias: Floats  # (S,)
    whole_weights: Floats | UnreadArray | None = None  # (W, ACTIVATIONS)
    whole_bias: Floats | None = None  # (W,)
    joint_weights: Floats | UnreadArray | None = None  # (J, S + W)
    joint_bias: Floats | None = None  # (J,)
    sided: Floats | None = None  # (len(SIDED_AUS), S): what one side's units say of that side
    stand_in: Floats | UnreadArray | None = None  # (W, S + 1): see `migrations.current_features`
    spread: Floats | None = None  # (FEATURES,): each side feature's standard deviation over many faces
    patch_stand_in: Floats | UnreadArray | None = None  # (PATCH_UNITS, S + W + J + 1): likewise

    @property
    def feature_set(self) -> str:
        """The name of the oldest feature set that holds all that it reads."""
        if self.has_patch_units:
            return FACE_3.name
        return FACE_1.name if self.whole_weights is None else FACE_2.name

    @property
    def has_patch_units(self) -> bool:
        return self.patch_stand_in is not None

    @property
    def knows_one_sided_faces(self) -> bool:
        """Whether `sided` was trained on faces whose sides differ, as it is from `face-3` on."""
        return self.has_patch_units

    @property
    def width(self) -> int:
        """The number of units."""
        own_units = sum(len(bias) for bias in (self.bias, self.whole_bias, self.joint_bias) if bias is not None)
        return own_units + PATCH_UNITS if self.has_patch_units else own_units

    @property
    def whole_and_joint_layers(self) -> list[tuple[Floats, Floats]]:
        """The weights and the bias of the whole units, then those of the joint units. Empty on `face-1`."""
        if self.whole_weights is None:
            return []
        arrays = self.arrays()
        return [(arrays["whole_weights"], arrays["whole_bias"]), (arrays["joint_weights"], arrays["joint_bias"])]

    def check(self) -> None:
        """Raise a `ValueError` if the arrays do not fit together, or a `KeyError` that names a missing one."""
        side = len(self.bias)
        self.expect(weights=(side, FEATURES), bias=(side,))
        optional = [value for name, value in vars(self).items() if name not in ("weights", "bias")]
        if all(array is None for array in optional):
            return
        if self.whole_bias is None or self.joint_bias is None:
            raise KeyError("whole_bias" if self.whole_bias is None else "joint_bias")
        whole = len(self.whole_bias)
        joint = len(self.joint_bias)
        self.expect(
            whole_weights=(whole, ACTIVATIONS),
            whole_bias=(whole,),
            joint_weights=(joint, side + whole),
            joint_bias=(joint,),
            sided=(len(SIDED_AUS), side),
            stand_in=(whole, side + 1),
            spread=(FEATURES,),
        )
        if self.has_patch_units:
            self.expect(patch_stand_in=(PATCH_UNITS, side + whole + joint + 1))

    def side_units(self, features: Floats) -> Floats:
        """(n, 2, S): the units of the right and the left side of n faces, from any feature set."""
        sides = sides_of(features).reshape(-1, FEATURES)
        return _rectified(sides, np.asarray(self.weights), self.bias).reshape(-1, 2, len(self.bias))

    def units(self, features: Floats) -> Floats:
        """(n, width): all the units of n faces, from its feature set or a newer one."""
        own_units = self.own_units(features)
        return np.hstack([own_units, features[:, PATCH_COLUMNS]]) if self.has_patch_units else own_units

    def own_units(self, features: Floats) -> Floats:
        """(n, S + W + J): the `units` but the patch network's."""
        side_units = self.side_units(features).mean(axis=1)
        if not self.whole_and_joint_layers:
            return side_units
        whole, joint = self.whole_and_joint_layers
        side_and_whole = np.hstack([side_units, _rectified(features[:, ACTIVATION_COLUMNS], *whole)])
        return np.hstack([side_and_whole, _rectified(side_and_whole, *joint)])


def _rectified(inputs: Floats, weights: Floats, bias: Floats) -> Floats:
    return np.maximum(inputs @ weights.T + bias, 0)
