"""Learnt features: rectified units between a recipe's features and a block's basis."""

from dataclasses import dataclass

import numpy as np

from rtau.face.feature_sets import FACE_1, FACE_2, sides_of
from rtau.face.features import FEATURES
from rtau.face.mesh import ACTIVATIONS
from rtau.model.part import Part
from rtau.results import SIDED_AUS, Floats


@dataclass(frozen=True, eq=False)
class Backbone(Part):
    """Each kind of unit is max(0, weights @ input + bias). A layer on `face-1` has only the first kind.

    Side units read one side of a face, and are averaged over both. Whole units read the landmark network's
    activations. Joint units read all of those.
    """

    weights: Floats  # (S, FEATURES)
    bias: Floats
    whole_weights: Floats | None = None  # (W, ACTIVATIONS)
    whole_bias: Floats | None = None
    joint_weights: Floats | None = None  # (J, S + W)
    joint_bias: Floats | None = None
    sided: Floats | None = None  # (len(SIDED_AUS), S): what one side's units say of that side
    stand_in: Floats | None = None  # (W, S + 1): the whole units' sums, guessed from [side units, 1]
    spread: Floats | None = None  # (FEATURES,) each side feature's standard deviation over many faces

    @property
    def feature_set(self) -> str:
        return FACE_1.name if self.whole_weights is None else FACE_2.name

    @property
    def width(self) -> int:
        return sum(len(bias) for bias in (self.bias, self.whole_bias, self.joint_bias) if bias is not None)

    def check(self) -> None:
        side = len(self.bias)
        self.expect(weights=(side, FEATURES), bias=(side,))
        if len(parts := self.arrays()) > 2:
            whole, joint = len(parts["whole_bias"]), len(parts["joint_bias"])
            self.expect(whole_weights=(whole, ACTIVATIONS), whole_bias=(whole,), stand_in=(whole, side + 1))
            self.expect(joint_weights=(joint, side + whole), joint_bias=(joint,))
            self.expect(sided=(len(SIDED_AUS), side), spread=(FEATURES,))

    def side_units(self, features: Floats) -> Floats:
        """(n, 2, S) for n faces under either recipe."""
        sides = sides_of(features)
        return np.maximum(sides.reshape(-1, FEATURES) @ self.weights.T + self.bias, 0).reshape(-1, 2, len(self.bias))

    def units(self, features: Floats) -> Floats:
        """(n, width) for n faces under its recipe or a newer one."""
        side, parts = self.side_units(features).mean(axis=1), self.arrays()
        if self.whole_weights is None:
            return side
        both = np.hstack(
            [side, np.maximum(features[:, 2 * FEATURES :] @ self.whole_weights.T + parts["whole_bias"], 0)]
        )
        return np.hstack([both, np.maximum(both @ parts["joint_weights"].T + parts["joint_bias"], 0)])

    def completed(self, features: Floats) -> Floats:
        """`face-2` features for n faces of which only `face-1`'s were kept, as in a profile of version 1.

        The activations are the least that give the whole units their guessed sums, so they serve this layer alone.
        """
        activations = np.zeros((len(features), ACTIVATIONS))
        if self.whole_weights is not None and self.stand_in is not None:
            guessed = self.side_units(features).mean(axis=1) @ self.stand_in[:, :-1].T + self.stand_in[:, -1]
            weights = self.whole_weights.astype(np.float64)
            activations = np.linalg.lstsq(weights @ weights.T, (guessed - self.whole_bias).T)[0].T @ weights
        return np.hstack([features.reshape(len(features), -1), activations], dtype=np.float32)
