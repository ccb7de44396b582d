"""Feature scaling: z = (x - mean) / scale has unit variance in total, however many features there are."""

import numpy as np
from numpy.typing import ArrayLike

from rtau.errors import InputError
from rtau.learn.arrays import Floats, as_floats, row_blocks

MIN_SPREAD_SHARE = 0.1  # of the median spread: a nearly constant feature must not have its noise magnified


def fit_scaler(x: ArrayLike) -> tuple[Floats, Floats]:
    """The mean and scale, each (D,) float64, of frames `x` (n, D). scale = sd · √(features that vary)."""
    frames = as_floats(x)
    if not len(frames) or not np.isfinite(frames).all():
        raise InputError("the features are empty or hold NaN or infinity; leave out the frames without a face")
    varies = frames.max(axis=0) > frames.min(axis=0)
    if not varies.any():
        raise InputError(f"the features are the same in all {len(frames)} frames; give frames that differ")
    mean = frames.mean(axis=0, dtype=np.float64)
    squares = np.sum([np.square(frames[rows] - mean).sum(axis=0) for rows in row_blocks(len(frames))], axis=0)
    spread = np.sqrt(squares / len(frames))
    min_spread = MIN_SPREAD_SHARE * np.median(spread[varies])
    spread = np.where(varies, np.maximum(spread, min_spread), 1.0)
    return mean, spread * np.sqrt(varies.sum())
