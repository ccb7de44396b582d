"""Conditions side by side. The subject is the unit: each counts once, however many trials they gave.

`trials` is always some rows of `Study.trials`, with one row for each trial.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rtau.learn.intervals import estimate_mean
from rtau.results import MAX_INTENSITY

# What each of an output's measures can be. An interval is cut there, which costs it no coverage.
_OUTPUT_RANGES = {
    "mean": (0.0, MAX_INTENSITY),
    "peak": (0.0, MAX_INTENSITY),
    "speaking": (0.0, MAX_INTENSITY),
    "silent": (0.0, MAX_INTENSITY),
    "active": (0.0, 1.0),
    "change": (-MAX_INTENSITY, MAX_INTENSITY),
}
_UNBOUNDED = (-math.inf, math.inf)


@dataclass(frozen=True)
class ConditionMean:
    """One measure in one condition. `low` and `high` are the ends of its 95% interval, or NaN if it has none."""

    by_subject: dict[str, float]
    mean: float
    low: float
    high: float


def subjects_of(trials: pd.DataFrame) -> pd.Series:
    """Each trial's subject. Where a trial names none, its video stands for one."""
    return trials["subject"].where(trials["subject"] != "", trials["video"])


def condition_means(trials: pd.DataFrame, columns: list[str]) -> dict[str, ConditionMean]:
    """For the trials of one condition, the mean over subjects of each of `columns` that is not empty."""
    subject_means = trials[columns].astype(float).groupby(subjects_of(trials), sort=False).mean()
    means = {}
    for column in columns:
        values = subject_means[column].dropna()
        if values.empty:
            continue
        estimate = estimate_mean(values.to_numpy())
        low, high = np.clip([estimate.low, estimate.high], *_possible_range(column, trials)).tolist()
        means[column] = ConditionMean(values.to_dict(), float(estimate.mean), low, high)
    return means


def compare(trials: pd.DataFrame, column: str) -> pd.DataFrame:
    """A row for each condition that has values in `column`: its subjects, their mean, and its 95% interval."""
    rows = []
    for condition, condition_trials in trials.groupby("condition", sort=False):
        found = condition_means(condition_trials, [column]).get(column)
        if found is not None:
            rows.append([condition, len(found.by_subject), found.mean, found.low, found.high])
    return pd.DataFrame(rows, columns=["condition", "subjects", "mean", "low", "high"])


def _possible_range(column: str, trials: pd.DataFrame) -> tuple[float, float]:
    """The least and the greatest value that a column can hold, as far as that is known."""
    is_users_own = trials.columns.get_loc(column) < trials.columns.get_loc("table")
    if is_users_own:
        return _UNBOUNDED
    if column.endswith(("_per_min", "_count", "_sd")):
        return 0.0, math.inf
    if column.endswith("_share"):
        return 0.0, 1.0
    name, _, kind = column.rpartition("_")
    is_of_output = f"{name}_peak" in trials  # the head's pose, say, has a mean but no peak
    return _OUTPUT_RANGES.get(kind, _UNBOUNDED) if is_of_output else _UNBOUNDED
