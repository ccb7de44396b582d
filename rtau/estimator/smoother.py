"""The Laplacian smoother: min Σ (y_t - s_t)² + Σ (s_t - s_{t-1})² / q_t, with q_t = 4 sinh²(Δ_t / 2τ)."""

import math
from collections.abc import Sequence

import numpy as np

from rtau.kernels import kernel
from rtau.results import Floats
from rtau.tracking.clock import RESTART_S

LOOK_AHEAD = 20  # time constants; later frames weigh less than 1e-8
_FORGOTTEN = 80  # time constants
_BLINK_SHARE = 0.45  # eye closure gets this share of the time constant, or blinks would be flattened


def smoothing_shares(names: Sequence[str]) -> list[float]:
    """Each output's share of the time constant."""
    return [_BLINK_SHARE if name == "AU45" else 1.0 for name in names]


def time_constants(names: Sequence[str], smooth_ms: float) -> Floats:
    """τ in seconds for each output."""
    return np.array(smoothing_shares(names)) * smooth_ms / 1000


@kernel
def _forward(values: Floats, step: float, taus: Floats, weight: Floats, level: Floats, out: Floats) -> None:
    """g = 1 / (1 + qW),  W ← 1 + gW,  f ← f + (y - f) / W.  `out` (2, channels) receives f and g."""
    for c in range(len(values)):
        gain = 0.0
        if step < _FORGOTTEN * taus[c]:
            root = 2 * math.sinh(step / (2 * taus[c]))
            gain = 1 / (1 + root * root * weight[c])
        weight[c] = 1 + gain * weight[c]
        level[c] = level[c] + (values[c] - level[c]) / weight[c] if gain > 0 else values[c]
        out[0, c], out[1, c] = level[c], gain


@kernel
def _backward(steps: Floats, out: Floats) -> None:
    """s_{t-1} = f_{t-1} + g_t (s_t - f_{t-1}). Takes `out` from the last of `steps` (n, 2, channels) to the first."""
    for t in range(len(steps) - 1, 0, -1):
        for c in range(len(out)):
            level = steps[t - 1, 0, c]
            out[c] = level + steps[t, 1, c] * (out[c] - level)


class Smoother:
    """A queue. The more values are pushed before the oldest is popped, the further ahead its estimate looks."""

    def __init__(self, taus: Floats) -> None:
        self._taus = taus
        self._weight, self._level = np.ones(len(taus)), np.zeros(len(taus))
        self._steps = np.empty((8, 2, len(taus)))
        self._first = self._end = 0
        self._time = -math.inf

    def push(self, time: float, values: Floats, restart: bool = False) -> None:
        """`time` is in seconds, and must increase."""
        step, self._time = time - self._time, time
        if not step > 0:
            raise ValueError(f"the time {time} does not increase")
        if self._end == len(self._steps):
            waiting = self._steps[self._first :]
            self._steps = np.concatenate([waiting, np.empty((len(waiting) + 64, *waiting.shape[1:]))])
            self._first, self._end = 0, len(waiting)
        step = math.inf if restart or step > RESTART_S else float(step)
        _forward(values, step, self._taus, self._weight, self._level, self._steps[self._end])
        self._end += 1

    def pop(self) -> Floats:
        out = self._level.copy()
        if self._first + 1 < self._end:
            _backward(self._steps[self._first : self._end], out)
        self._first += 1
        if self._first == self._end:
            self._first = self._end = 0
        return out


def smooth_clip(times: Floats, values: Floats, taus: Floats) -> Floats:
    """The exact solution for a whole clip of values (n, channels). A row with NaN is missing, and stays NaN."""
    kept = np.flatnonzero(np.isfinite(values).all(axis=1))
    smoothed = np.full(values.shape, np.nan)
    steps, (weight, level) = np.empty((len(kept), 2, len(taus))), np.ones((2, len(taus)))
    _solve(
        np.asarray(times, np.float64)[kept], np.ascontiguousarray(values[kept], np.float64), taus, weight, level, steps
    )
    smoothed[kept] = steps[:, 0]
    return smoothed


@kernel
def _solve(times: Floats, values: Floats, taus: Floats, weight: Floats, level: Floats, steps: Floats) -> None:
    for t in range(len(values)):
        step = times[t] - times[t - 1]
        _forward(values[t], step if t > 0 and 0 < step <= RESTART_S else np.inf, taus, weight, level, steps[t])
    for t in range(len(values) - 1, 0, -1):
        _backward(steps[t - 1 : t + 1], level)
        for c in range(len(taus)):
            steps[t - 1, 0, c] = level[c]
