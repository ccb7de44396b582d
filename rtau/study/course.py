"""The mean time course of each condition, from each trial's start or marker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rtau.results import Floats
from rtau.study.compare import estimate, subjects_of
from rtau.study.trial_table import TrialTable

KNOTS = 200  # kept of each trial
STEPS = 80  # of a course


@dataclass(frozen=True)
class Trace:
    """A trial's clear frames in little memory: running integrals, from which the mean over any stretch follows."""

    outputs: list[str]
    times: Floats  # (knots,) seconds
    totals: Floats  # (knots, outputs): of intensity over time
    seconds: Floats  # (knots,): of clear time

    @classmethod
    def of(cls, recording: TrialTable) -> "Trace":
        face_id = recording.face_ids[0]
        rows = recording.clear(face_id)
        starts, lasts = np.maximum.accumulate(recording.time)[rows], recording.durations[rows]
        times = np.linspace(recording.time[0], recording.time[-1] + recording.durations[-1], KNOTS)
        areas = np.column_stack([np.nan_to_num(recording.intensities[rows]), np.ones(len(lasts))]) * lasts[:, None]
        sums = np.zeros((KNOTS, areas.shape[1]))
        if rows.any():
            frame = np.maximum(np.searchsorted(starts, times, "right") - 1, 0)
            unspent = 1 - np.clip((times - starts[frame]) / np.maximum(lasts[frame], 1e-9), 0, 1)
            sums = np.cumsum(areas, axis=0)[frame] - unspent[:, None] * areas[frame]
        return cls(recording.outputs, times, sums[:, :-1], sums[:, -1])

    def between(self, edges: Floats, outputs: Sequence[str]) -> Floats:
        """(steps, outputs): the means, or NaN where less than half of a step was clear."""
        seconds = np.diff(np.interp(edges, self.times, self.seconds))
        seconds[seconds < np.diff(edges) / 2] = np.nan
        totals = dict(zip(self.outputs, self.totals.T, strict=True))
        absent = np.full(len(self.times), np.nan)
        areas = [np.diff(np.interp(edges, self.times, totals.get(name, absent))) for name in outputs]
        return np.array(areas).T / seconds[:, None]


@dataclass(frozen=True)
class Course:
    edges: Floats  # (steps + 1,) seconds
    estimates: Floats  # (outputs, 3, steps): the mean over subjects, and the ends of its interval


def course(trials: pd.DataFrame, traces: Mapping[int, Trace], outputs: Sequence[str]) -> Course | None:
    """Over the stretch that at least half of `trials` last. `traces` has those with a clock, by their row's index."""
    trials = trials[trials.index.isin(list(traces))]
    if trials.empty:
        return None
    start, end = np.median([traces[row].times[[0, -1]] for row in trials.index], axis=0)
    edges = np.linspace(start, end, STEPS + 1)
    subjects = []
    for rows in trials.groupby(subjects_of(trials)).groups.values():
        means = np.array([traces[row].between(edges, outputs) for row in rows])
        with np.errstate(invalid="ignore"):
            subjects.append(np.nansum(means, axis=0) / np.isfinite(means).sum(axis=0))
    estimates = [estimate(values) for values in np.array(subjects).transpose(2, 0, 1)]
    return Course(edges, np.array(estimates))
