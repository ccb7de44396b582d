"""The Laplacian smoother, which finds the s that minimises  Σ (y_t - s_t)² + Σ (s_t - s_{t-1})² / q_t.

Here y are the values, and q_t = 4 sinh²(Δ_t / 2τ) for a step of Δ_t seconds and the time constant τ. A forward pass
gives each frame a filtered level f and a gain g. A backward pass over later frames then turns f into s.
"""

import math
from collections.abc import Sequence

import numpy as np

from rtau.kernels import kernel
from rtau.results import Floats
from rtau.tracking.clock import RESTART_S

LOOK_AHEAD_TIME_CONSTANTS = 20  # later frames weigh less than 1e-8
_FORGOTTEN_TIME_CONSTANTS = 80  # after a longer step the past has no weight
_BLINK_SHARE = 0.45  # eye closure gets this share of the time constant, or blinks would be flattened
_FIRST_CAPACITY_FRAMES = 8
_SPARE_CAPACITY_FRAMES = 64


def smoothing_shares(names: Sequence[str]) -> list[float]:
    """Each output's share of the time constant."""
    return [_BLINK_SHARE if name == "AU45" else 1.0 for name in names]


def time_constants(names: Sequence[str], smooth_ms: float) -> Floats:
    """τ in seconds for each output."""
    return np.array(smoothing_shares(names)) * smooth_ms / 1000


class Smoother:
    """A queue of vectors. The more are pushed before the oldest is popped, the further ahead its estimate looks.

    `taus` holds each channel's time constant in seconds.
    """

    def __init__(self, taus: Floats) -> None:
        self._taus = taus
        self._weight = np.ones(len(taus))
        self._level = np.zeros(len(taus))
        self._filtered = np.empty((_FIRST_CAPACITY_FRAMES, 2, len(taus)))  # f and g of each frame
        self._oldest = 0  # the frames that wait are `_filtered[_oldest:_end]`
        self._end = 0
        self._time = -math.inf

    def push(self, time: float, values: Floats, restart: bool = False) -> None:
        """Add the values (channels,) at `time`, in seconds, which must increase. `restart` cuts them from the past."""
        step_s = time - self._time
        self._time = time
        if not step_s > 0:
            raise ValueError(f"the time {time} does not increase")
        if restart or step_s > RESTART_S:
            step_s = math.inf
        if self._end == len(self._filtered):
            self._make_room()
        _forward(values, float(step_s), self._taus, self._weight, self._level, self._filtered[self._end])
        self._end += 1

    def pop(self) -> Floats:
        """The oldest values, smoothed with the help of all that were pushed."""
        smoothed = self._level.copy()
        if self._end - self._oldest > 1:
            _backward(self._filtered[self._oldest : self._end], smoothed)
        self._oldest += 1
        if self._oldest == self._end:
            self._oldest = 0
            self._end = 0
        return smoothed

    def _make_room(self) -> None:
        waiting = self._filtered[self._oldest :]
        room = np.empty((len(waiting) + _SPARE_CAPACITY_FRAMES, *waiting.shape[1:]))
        self._filtered = np.concatenate([waiting, room])
        self._oldest = 0
        self._end = len(waiting)


def load_smoother_kernels(with_look_ahead: bool) -> None:
    """Compile or load what a `Smoother` will run, so that no frame has to wait for it."""
    ones = np.ones(1)
    smoother = Smoother(ones)
    smoother.push(0.0, ones)
    if with_look_ahead:
        smoother.push(1.0, ones)
    smoother.pop()


def smooth_clip(times: Floats, values: Floats, taus: Floats) -> Floats:
    """The exact solution for a whole clip: `times` (n,) in seconds, `values` (n, channels) and `taus` (channels,).

    A row with NaN is missing, and stays NaN.
    """
    present = np.flatnonzero(np.isfinite(values).all(axis=1))
    present_times = np.asarray(times, np.float64)[present]
    present_values = np.ascontiguousarray(values[present], np.float64)
    filtered = np.empty((len(present), 2, len(taus)))
    _solve(present_times, present_values, taus, np.ones(len(taus)), np.ones(len(taus)), filtered)
    smoothed = np.full(values.shape, np.nan)
    smoothed[present] = filtered[:, 0]
    return smoothed


@kernel
def _forward(values: Floats, step_s: float, taus: Floats, weight: Floats, level: Floats, out: Floats) -> None:
    """g = 1 / (1 + qW),  W ← 1 + gW,  f ← f + (y - f) / W.  `out` (2, channels) receives f and g."""
    for c in range(len(values)):
        gain = 0.0
        if step_s < _FORGOTTEN_TIME_CONSTANTS * taus[c]:
            root = 2 * math.sinh(step_s / (2 * taus[c]))
            gain = 1 / (1 + root * root * weight[c])
        weight[c] = 1 + gain * weight[c]
        level[c] = level[c] + (values[c] - level[c]) / weight[c] if gain > 0 else values[c]
        out[0, c] = level[c]
        out[1, c] = gain


@kernel
def _backward(filtered: Floats, out: Floats) -> None:
    """s_{t-1} = f_{t-1} + g_t (s_t - f_{t-1}), from the last of `filtered` (n, 2, channels) to the first, in `out`."""
    for t in range(len(filtered) - 1, 0, -1):
        for c in range(len(out)):
            level = filtered[t - 1, 0, c]
            out[c] = level + filtered[t, 1, c] * (out[c] - level)


@kernel
def _solve(times: Floats, values: Floats, taus: Floats, weight: Floats, level: Floats, filtered: Floats) -> None:
    """Both passes over a clip. `weight` and `level` are scratch space, and `filtered[:, 0]` receives s."""
    for t in range(len(values)):
        step_s = times[t] - times[t - 1]
        follows_on = t > 0 and 0 < step_s <= RESTART_S
        _forward(values[t], step_s if follows_on else np.inf, taus, weight, level, filtered[t])
    for t in range(len(values) - 1, 0, -1):
        _backward(filtered[t - 1 : t + 1], level)
        for c in range(len(taus)):
            filtered[t - 1, 0, c] = level[c]
