"""Whether two signals move together: windowed, lagged cross-correlation, tested against shuffled windows.

It follows Surrogate Synchrony (SUSY), as its R package's manual describes it. "Synchrony" in docs/method.md has
the references, and says where rtau differs.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rtau.learn.arrays import Floats, Indices

RATE_HZ = 20  # at which both signals are sampled
MIN_KNOWN_SHARE = 0.8  # of a window, in both signals
MIN_SPREAD = 0.05  # of a window, as a share of its whole signal's. A stiller one has nothing to correlate
MAX_CORRELATION = 0.999  # keeps Fisher's z finite
SHUFFLES = 999
MIN_WINDOWS = 4  # fewer have too few orders for a p below 0.05
BLOCK_WINDOWS = 30  # windows are shuffled among about this many neighbours, so that a slow drift is no synchrony


@dataclass(frozen=True)
class Synchrony:
    """The cross-correlation of two signals. At a positive lag, the second follows the first.

    The figures are NaN if the signals never move in one window, and `chance` and `p` also with too few windows.
    """

    starts_s: Floats  # (windows,) those in which both signals are known
    lags_s: Floats  # (lags,)
    correlations: Floats  # (windows, lags), with NaN where a signal is still
    curve: Floats  # (lags,) their mean over the windows, by Fisher's z
    r: float  # the curve's peak ...
    lag_s: float  # ... and where it is
    chance: float  # the mean peak, once the windows are shuffled
    p: float  # the share of the shuffles, counting the true order, that show as much synchrony


def synchrony(first: Floats, second: Floats, window_s: float, max_lag_s: float) -> Synchrony:
    """Of two signals (n,) at `RATE_HZ`, with NaN where one is not known. What is left of the last window is dropped."""
    length = round(window_s * RATE_HZ)
    reach = round(max_lag_s * RATE_HZ)
    lags = np.arange(-reach, reach + 1)
    first_windows, second_windows = (_windows(signal, length) for signal in (first, second))
    is_known = _is_mostly_known(first_windows) & _is_mostly_known(second_windows)
    starts_s = np.flatnonzero(is_known) * length / RATE_HZ
    first_windows, second_windows = (_prepared(windows[is_known]) for windows in (first_windows, second_windows))

    random = np.random.default_rng(0)
    correlations = np.empty((len(starts_s), len(lags)))
    # Both have a row for the true order, and then one for each shuffle.
    z_sums = np.zeros((1 + SHUFFLES, len(lags)))
    counts = np.zeros((1 + SHUFFLES, len(lags)))
    for block in np.array_split(np.arange(len(starts_s)), max(round(len(starts_s) / BLOCK_WINDOWS), 1)):
        pairs = _all_pairs(first_windows[block], second_windows[block], lags)
        own = np.arange(len(block))
        correlations[block] = pairs[own, own]
        orders = np.vstack([own, random.permuted(np.tile(own, (SHUFFLES, 1)), axis=1)])
        z = np.arctanh(pairs.clip(-MAX_CORRELATION, MAX_CORRELATION))[own, orders]
        z_sums += np.nansum(z, axis=1)
        counts += np.isfinite(z).sum(axis=1)
    return _summarise(starts_s, lags / RATE_HZ, correlations, z_sums, counts)


def _summarise(starts_s: Floats, lags_s: Floats, correlations: Floats, z_sums: Floats, counts: Floats) -> Synchrony:
    """The test takes each order's highest sum over the lags, which allows for the lag having been sought."""
    moving_windows = counts.max(axis=1, keepdims=True)
    curves = np.tanh(z_sums / np.maximum(moving_windows, 1))
    if not moving_windows[0]:
        return Synchrony(starts_s, lags_s, correlations, np.full(len(lags_s), np.nan), *[math.nan] * 4)
    best = int(curves[0].argmax())
    chance = p = math.nan
    if len(starts_s) >= MIN_WINDOWS:
        peaks = z_sums.max(axis=1)
        chance = float(curves[1:].max(axis=1).mean())
        p = float(np.mean(peaks >= peaks[0] - 1e-9))
    return Synchrony(starts_s, lags_s, correlations, curves[0], float(curves[0, best]), float(lags_s[best]), chance, p)


def _windows(signal: Floats, length: int) -> Floats:
    return signal[: len(signal) // length * length].reshape(-1, length)


def _is_mostly_known(windows: Floats) -> NDArray[np.bool_]:
    return np.isfinite(windows).mean(axis=1) >= MIN_KNOWN_SHARE


def _prepared(windows: Floats) -> Floats:
    """With straight lines across their gaps, and with zeros in place of those that are still."""
    steps = np.arange(windows.shape[1])
    filled = np.zeros(windows.shape)
    for row, window in enumerate(windows):
        is_known = np.isfinite(window)
        filled[row] = np.interp(steps, steps[is_known], window[is_known])
    if len(filled):
        filled[filled.std(axis=1) < MIN_SPREAD * filled.std()] = 0
    return filled


def _all_pairs(first: Floats, second: Floats, lags: Indices) -> Floats:
    """(windows, windows, lags): each of the first's windows against each of the second's, where the two overlap."""
    length = first.shape[1]
    pairs = np.empty((len(first), len(second), len(lags)))
    for index, lag in enumerate(lags.tolist()):
        earlier = first[:, max(-lag, 0) : length - max(lag, 0)]
        later = second[:, max(lag, 0) : length - max(-lag, 0)]
        pairs[:, :, index] = _unit_rows(earlier) @ _unit_rows(later).T
    return pairs


def _unit_rows(rows: Floats) -> Floats:
    """Centred and of length 1, or NaN if constant."""
    centred = rows - rows.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    return centred / np.where(lengths > 1e-9, lengths, np.nan)
