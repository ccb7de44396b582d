"""The One Euro filter (Casiez, Roussel and Vogel, 2012): it smooths much at rest, and lags little in motion."""

import math

import numpy as np

from rtau.results import Floats

_SPEED_CUTOFF_HZ = 1.0  # the usual value


class OneEuroFilter:
    """A low-pass filter whose cutoff rises with the speed of a point.

    Args:
        start: (axes,) where the point is at first.
        min_cutoff_hz: the cutoff at rest.
        beta: how far the cutoff rises, in Hz, for each unit a second of speed.

    Attributes:
        value: (axes,) the filtered point.
    """

    def __init__(self, start: Floats, min_cutoff_hz: float, beta: float) -> None:
        self.value = start
        self._min_cutoff_hz = min_cutoff_hz
        self._beta = beta
        self._velocity = np.zeros_like(start)

    def update(self, point: Floats, step_s: float) -> None:
        """Take the next point, which comes `step_s` seconds after the last."""
        way = point - self.value
        self._velocity = self._velocity + _share(_SPEED_CUTOFF_HZ, step_s) * (way / step_s - self._velocity)
        cutoff_hz = self._min_cutoff_hz + self._beta * math.hypot(*self._velocity)
        self.value = self.value + _share(cutoff_hz, step_s) * way


def _share(cutoff_hz: float, step_s: float) -> float:
    """How much of the way to a new value a first-order low-pass filter goes in one step."""
    time_constant_s = 1 / (math.tau * cutoff_hz)
    return step_s / (step_s + time_constant_s)
