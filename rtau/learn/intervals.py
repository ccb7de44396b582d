"""The 95% interval of a mean over subjects. Every interval that rtau gives comes from here.

It is Student's t interval, with one end moved out if the subjects' values are skewed. They often are: most people
hardly show a given AU, and a few show it strongly. `python -m benchmarks.intervals` measures the coverage.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from rtau.learn.arrays import Floats

LEVEL = 0.95

# Fewer subjects cannot show their skew. In benchmarks/intervals.py, where half of the people do not respond, the
# interval holds the true mean in 74% of studies of two subjects, 87% of three, 92% of four and 96% of five.
MIN_SUBJECTS = 5

# Values that are this close, relative to their size, differ only by rounding.
_ROUNDING_SHARE = 1e-9


@dataclass(frozen=True)
class MeanEstimate:
    """Several means over subjects, each with its interval. Every array has the same shape."""

    mean: Floats  # NaN where no subject has a value
    low: Floats  # NaN where there is no interval
    high: Floats


def mean_of_known(values: Floats, axis: int = 0) -> Floats:
    """The mean of the values that are not NaN. Unlike `np.nanmean`, it does not warn where there is none."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=axis) / np.isfinite(values).sum(axis=axis)


def estimate_mean(values: Floats, sizes: Floats | None = None) -> MeanEstimate:
    """The mean over subjects, and its interval.

    There is no interval from fewer than `MIN_SUBJECTS` subjects. Nor is there one if they all have the same value,
    because one of no width would claim certainty.

    Args:
        values: (subjects, ...), with NaN where a subject has no value.
        sizes: shaped like `values`. If the values come from pooled frames, how many each subject gave. A few large
            subjects then count as few, which widens the interval.
    """
    subjects = np.isfinite(values).sum(axis=0)
    mean = mean_of_known(values)
    deviations = np.nan_to_num(values - mean)
    with np.errstate(invalid="ignore", divide="ignore"):
        spread = np.sqrt((deviations**2).sum(axis=0) / (subjects - 1))
        standard_error = spread / np.sqrt(subjects)
        effective_subjects = subjects if sizes is None else sizes.sum(axis=0) ** 2 / (sizes**2).sum(axis=0)  # Kish's
        quantile = stdtrit(np.maximum(effective_subjects - 1, 1), (1 + LEVEL) / 2)
        skew_of_mean = _skewness(deviations / spread, subjects) / np.sqrt(subjects)
        reach_down = np.maximum(quantile, _skewed_quantile(quantile, skew_of_mean))
        reach_up = np.maximum(quantile, _skewed_quantile(quantile, -skew_of_mean))

    subjects_differ = spread > _ROUNDING_SHARE * np.abs(mean)
    has_interval = (subjects >= MIN_SUBJECTS) & subjects_differ
    return MeanEstimate(
        mean=mean,
        low=np.where(has_interval, mean - reach_down * standard_error, np.nan),
        high=np.where(has_interval, mean + reach_up * standard_error, np.nan),
    )


def interval_text(low: float, high: float) -> str:
    """Such as "[0.72, 0.91]", with more decimals if two would make the ends look the same."""
    decimals = 2
    while decimals < 6 and round(low, decimals) == round(high, decimals):
        decimals += 1
    return f"[{low:z.{decimals}f}, {high:z.{decimals}f}]"


def _skewness(standard_scores: Floats, subjects: Floats) -> Floats:
    """The sample skewness down each column, with the usual correction for a small sample."""
    return (standard_scores**3).sum(axis=0) * subjects / np.maximum((subjects - 1) * (subjects - 2), 1)


def _skewed_quantile(quantile: Floats, skew_of_mean: Floats) -> Floats:
    """Where a quantile of the t statistic lies for skewed data: the inverse of Hall's cubic transformation.

    The usual form is (root - 1) / (2 shift). This one is equal to it, and also holds where there is no skew.
    """
    shift = skew_of_mean / 6
    root = np.cbrt(1 + 6 * shift * (quantile - shift))
    return 3 * (quantile - shift) / (root**2 + root + 1)
