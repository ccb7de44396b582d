"""A range of values along a chart's side, with its ticks."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

MAX_TICKS = 6
MIN_LENGTH = 1.0  # of an axis around data, so that noise does not look like an effect


@dataclass(frozen=True)
class Axis:
    """The values from `low` to `high`."""

    low: float
    high: float
    is_count: bool = False  # its ticks are whole numbers

    @classmethod
    def around(cls, values: ArrayLike) -> "Axis":
        """An axis that holds 0 and every value that is not NaN, and ends on ticks."""
        with_zero = np.append(values, 0.0)
        low = np.nanmin(with_zero)
        high = np.nanmax(with_zero)
        if low < 0:
            low = min(low, -MIN_LENGTH / 2)
            high = max(high, MIN_LENGTH / 2)
        high = max(high, low + MIN_LENGTH)
        step = cls(low, high).step
        return cls(step * math.floor(low / step), step * math.ceil(high / step))

    @property
    def step(self) -> float:
        """The distance between ticks: 1, 2 or 5 times a power of ten."""
        finest = 1 if self.is_count else 1e-6
        least = max((self.high - self.low) / (MAX_TICKS - 1), finest)
        power = 10.0 ** math.floor(math.log10(least))
        return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least * 0.999)

    @property
    def ticks(self) -> list[float]:
        """The multiples of `step` on the axis, and any that misses an end by only a hundredth of a step."""
        step = self.step
        first = math.ceil(self.low / step - 0.01)
        last = math.floor(self.high / step + 0.01)
        return [step * multiple for multiple in range(first, last + 1)]

    def position(self, value: float, start: float, end: float) -> float:
        """Where `value` is drawn if the axis runs from `start` to `end`. One beyond the axis is drawn at its end."""
        length = self.high - self.low or 1
        share = min(max((value - self.low) / length, 0), 1)
        return round(float(start + (end - start) * share), 1)
