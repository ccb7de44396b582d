"""The difference operator Γ of segments that lie end to end, and the transform that diagonalises L = ΓᵀΓ."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import fft

from rtau.learn.arrays import Floats


class Chains:
    """Operators along the first axis of arrays that have a row for each frame of the segments.

    Args:
        lengths: the number of frames in each segment.

    Attributes:
        frames: the number of frames in all.
        earlier: the first row of each pair of neighbours in a segment.
        eigenvalues: (frames,) those of L, in the row order of `dct`.
    """

    def __init__(self, lengths: Sequence[int]) -> None:
        sizes = np.array([length for length in lengths if length], dtype=np.intp)
        starts = np.cumsum(sizes) - sizes
        self.frames = int(sizes.sum())
        place_in_segment = np.arange(self.frames) - np.repeat(starts, sizes)
        size_of_segment = np.repeat(sizes, sizes)
        self.earlier = np.flatnonzero(place_in_segment < size_of_segment - 1)
        self.eigenvalues = 2 - 2 * np.cos(np.pi * place_in_segment / size_of_segment)
        # Segments of one length are transformed in one call. Each entry is their rows, (segments, length).
        self._rows_by_length = [starts[sizes == length, None] + np.arange(length) for length in np.unique(sizes)]

    def drops(self, values: Floats) -> Floats:
        """Γ values: each frame minus the next one in its segment."""
        return values[self.earlier] - values[self.earlier + 1]

    def spread(self, drops: Floats) -> Floats:
        """Γᵀ drops: each drop is added to its earlier frame, and taken from its later one."""
        values = np.zeros((self.frames, *drops.shape[1:]), drops.dtype)
        values[self.earlier] = drops
        values[self.earlier + 1] -= drops
        return values

    def dct(self, values: Floats) -> Floats:
        """The orthonormal DCT-II of each segment along time."""
        return self._transform_segments(fft.dct, values)

    def inverse_dct(self, values: Floats) -> Floats:
        """The inverse of `dct`."""
        return self._transform_segments(fft.idct, values)

    def _transform_segments(self, transform: Callable[..., Floats], values: Floats) -> Floats:
        result = np.empty_like(values)
        for rows in self._rows_by_length:
            result[rows] = transform(values[rows], axis=1, norm="ortho", overwrite_x=True)
        return result
