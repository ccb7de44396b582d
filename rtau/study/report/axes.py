"""A range of values along a chart's side."""

import math
from dataclasses import dataclass

import numpy as np

from rtau.results import Floats

MAX_TICKS = 6


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    whole: bool = False  # it counts things

    @classmethod
    def around(cls, values: Floats) -> "Axis":
        """From 0 or below, and at least 1 long, so that noise does not look like an effect."""
        known = np.append(values[np.isfinite(values)], 0.0)
        low, high = known.min(), known.max()
        if low < 0:
            low, high = min(low, -0.5), max(high, 0.5)
        step = cls(low, max(high, low + 1)).step
        return cls(step * math.floor(low / step), step * math.ceil(max(high, low + 1) / step))

    @property
    def step(self) -> float:
        least = max((self.high - self.low) / (MAX_TICKS - 1), 1 if self.whole else 1e-6)
        power = 10.0 ** math.floor(math.log10(least))
        return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least * 0.999)

    @property
    def ticks(self) -> list[float]:
        step = self.step
        return [step * n for n in range(math.ceil(self.low / step - 0.01), math.floor(self.high / step + 0.01) + 1)]

    def at(self, value: float, start: float, end: float) -> float:
        """Where `value` falls if the axis is drawn from `start` to `end`."""
        return round(float(start + (end - start) * (value - self.low) / (self.high - self.low or 1)), 1)
