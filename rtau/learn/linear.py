"""What a fitted method is: something that scores frames, and at best one linear map."""

from dataclasses import dataclass
from typing import Protocol

from rtau.learn.arrays import Floats, times


class Regressor(Protocol):
    """What any method learns for one output."""

    def predict(self, z: Floats) -> Floats:
        """Unclipped scores (n,) of scaled frames (n, D)."""


@dataclass(frozen=True)
class Linear:
    """A regressor that is one linear map, and so can be frozen and run live."""

    weights: Floats  # (D,)
    bias: float

    def predict(self, z: Floats) -> Floats:
        """Unclipped scores (n,) of scaled frames (n, D)."""
        return times(z, self.weights) + self.bias
