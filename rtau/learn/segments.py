"""Segments: runs of frames, ordered so that intensity rises along them."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from rtau.errors import SettingError
from rtau.learn.arrays import Floats, Indices

MIN_RISE = 1.0  # of the scores along a segment, on the scale of 0-5
TRIM_SHARE = 0.05  # the share of a rise, at each end, in which the order of frames is mostly noise
MAX_PAIRED = 64  # frames of one segment in `all_pairs`


def find_segments(scores: ArrayLike, min_rise: float = MIN_RISE, min_length: int = 5) -> list[Indices]:
    """The frames of each rise or fall in smoothed `scores` (n,), from low to high. None crosses a NaN."""
    if not min_rise > 0:
        raise SettingError(f"min_rise is {min_rise}, but it must be above 0")
    values = np.asarray(scores, dtype=np.float64)
    edges = np.flatnonzero(np.diff(np.isfinite(values), prepend=False, append=False))
    segments = []
    for start, stop in edges.reshape(-1, 2):  # each stretch without a NaN
        for first, last in pairwise(_turning_points(values[start:stop].tolist(), min_rise)):
            segment = _rising_part(values, np.arange(start + first, start + last + 1))
            if len(segment) >= min_length:
                segments.append(segment)
    return segments


def stack_segments(frames: Floats, segments: Sequence[Indices]) -> tuple[Floats, list[int]]:
    """The segments' rows of `frames`, end to end, and their lengths: the form that `fit_basis` takes."""
    return frames[_join(segments)], [len(segment) for segment in segments]


def consecutive_segments(lengths: Sequence[int]) -> list[Indices]:
    """The row numbers of segments that lie end to end."""
    return [np.arange(end - length, end) for end, length in zip(np.cumsum(lengths), lengths, strict=True)]


def ordered_pairs(segments: Sequence[Indices], gaps: Iterable[int]) -> tuple[Indices, Indices, Indices]:
    """(lower row, higher row, gap) of every two frames of one segment that are one of `gaps` apart."""
    rows = _join(segments)
    frames_after = _join([np.arange(len(segment))[::-1] for segment in segments])  # in its own segment
    firsts_by_gap = {gap: np.flatnonzero(frames_after >= gap) for gap in gaps}
    firsts = _join(list(firsts_by_gap.values()))
    distances = _join([np.full(len(found), gap) for gap, found in firsts_by_gap.items()])
    return rows[firsts], rows[firsts + distances], distances


def all_pairs(segments: Sequence[Indices]) -> tuple[Indices, Indices, Indices]:
    """`ordered_pairs` at every gap. Their number is quadratic, so a long segment is first thinned evenly."""
    return ordered_pairs([_thinned(segment) for segment in segments], range(1, MAX_PAIRED))


def _thinned(segment: Indices) -> Indices:
    places = np.linspace(0, len(segment) - 1, min(len(segment), MAX_PAIRED))
    return segment[places.round().astype(np.intp)]


def _join(parts: Sequence[Indices]) -> Indices:
    """The parts end to end, even if there are none."""
    return np.concatenate([np.empty(0, np.intp), *parts]).astype(np.intp, copy=False)


def _turning_points(values: list[float], min_rise: float) -> list[int]:
    """Lows and highs in turn, each at least `min_rise` from the one before."""
    points: list[int] = []
    low = high = 0  # the places of the extremes since the last turn
    direction = 0  # 1 while rising, -1 while falling, and 0 before the first turn
    for index, value in enumerate(values):
        if value < values[low]:
            low = index
        if value > values[high]:
            high = index
        if direction <= 0 and value - values[low] >= min_rise:
            points.append(low)
            direction = 1
            high = index
        elif direction >= 0 and values[high] - value >= min_rise:
            points.append(high)
            direction = -1
            low = index
    if points:
        points.append(high if direction > 0 else low)
    return points


def _rising_part(values: Floats, run: Indices) -> Indices:
    """Turn a run between two turning points upwards, and cut off its flat ends."""
    if values[run[0]] > values[run[-1]]:
        run = run[::-1]
    progress = (values[run] - values[run[0]]) / (values[run[-1]] - values[run[0]])
    last = np.flatnonzero(progress >= 1 - TRIM_SHARE)[0]
    first = np.flatnonzero(progress[:last] <= TRIM_SHARE)[-1]
    return run[first : last + 1]
