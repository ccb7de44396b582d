"""Summing a table up while it is written."""

from collections import defaultdict

import numpy as np

from rtau.batch.jobs import FaceSummary
from rtau.results import DOUBT_LEVEL, Face, Result, Run


class _Totals:
    def __init__(self, outputs: int) -> None:
        self._tracked = self._clear = 0
        self._sums, self._peaks = np.zeros(outputs), np.zeros(outputs)

    def add(self, face: Face) -> None:
        self._tracked += 1
        if round(face.quality, 3) >= DOUBT_LEVEL:  # as the table has it, so that users get the same means
            self._clear += 1
            intensities = np.fromiter(face.aus.values(), float)
            self._sums += intensities
            np.maximum(self._peaks, intensities, out=self._peaks)

    def summary(self, face_id: int) -> FaceSummary:
        if not self._clear:
            return FaceSummary(face_id, self._tracked, 0, [], [])
        means, peaks = np.round([self._sums / self._clear, self._peaks], 3).tolist()
        return FaceSummary(face_id, self._tracked, self._clear, means, peaks)


class Tally:
    """An output that keeps each face's counts, means and peaks. Doubtful frames are only counted."""

    def open(self, run: Run) -> None:
        self.frames = 0
        self._faces: dict[int, _Totals] = defaultdict(lambda: _Totals(len(run.names)))

    def write(self, result: Result) -> None:
        self.frames += 1
        for face in result.faces:
            self._faces[face.id].add(face)

    def close(self, finished: bool) -> None:
        """The totals stay, for `faces`."""

    def faces(self) -> list[FaceSummary]:
        """A table without any face has rows for face 0, and so has its summary."""
        return [self._faces[face_id].summary(face_id) for face_id in sorted(self._faces) or [0]]
