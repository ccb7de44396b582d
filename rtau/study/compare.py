"""Conditions side by side. The subject is the unit: each counts once, however many trials they gave."""

from functools import lru_cache

import numpy as np
import pandas as pd

from rtau.results import Floats

RESAMPLES = 2000
LEVEL = 0.95


def subjects_of(trials: pd.DataFrame) -> pd.Series:
    """Where a trial names no subject, its video stands for one."""
    return trials["subject"].where(trials["subject"] != "", trials["video"])


def by_subject(trials: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """The mean of each subject's trials, indexed by condition and subject."""
    return trials[columns].astype(float).groupby([trials["condition"], subjects_of(trials)], sort=False).mean()


def compare(trials: pd.DataFrame, column: str) -> pd.DataFrame:
    points = by_subject(trials, [column])[column].dropna().groupby(level=0, sort=False)
    rows = [[name, len(own), *estimate(own.to_numpy()[:, None])[:, 0]] for name, own in points]
    return pd.DataFrame(rows, columns=["condition", "subjects", "mean", "low", "high"])


def estimate(values: Floats) -> Floats:
    """The mean, and the ends of its percentile bootstrap interval: (3, k) from (subjects, k), which may hold NaN.

    A column with one subject has no interval.
    """
    known, filled, draws = np.isfinite(values), np.nan_to_num(values), _draws(len(values))
    with np.errstate(invalid="ignore"):
        means = filled.sum(axis=0) / known.sum(axis=0)
        resampled = np.sort((draws @ filled / (draws @ known)).T, axis=1)  # a draw without a value sorts last
    last = np.maximum(np.isfinite(resampled).sum(axis=1) - 1, 0)
    ends = [resampled[np.arange(len(last)), np.rint(last * (1 + side * LEVEL) / 2).astype(int)] for side in (-1, 1)]
    return np.array([means, *np.where(known.sum(axis=0) > 1, ends, np.nan)])


@lru_cache(maxsize=2)
def _draws(subjects: int) -> Floats:
    """(RESAMPLES, subjects): how often each is drawn. Seeded, so that a study always gives the same intervals."""
    return np.random.default_rng(0).multinomial(subjects, np.full(subjects, 1 / subjects), RESAMPLES).astype(float)
