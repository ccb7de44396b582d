"""Agreement between labels and predictions. A frame counts when it has both; an undefined figure is NaN.

Every metric follows from seven sums over the frames. They are kept by subject, which makes the jackknife behind the
intervals cheap.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rtau.learn.arrays import Floats
from rtau.learn.intervals import MIN_SUBJECTS, estimate_mean, mean_of_known

_TERMS = 7  # of a frame: 1, y, p, y², p², yp and |y - p|, for the label y and the prediction p
_ROUNDING_SHARE = 1e-12  # of a sum of squares


@dataclass(frozen=True)
class MetricIntervals:
    """The low and the high end of one metric's 95% intervals, or NaN where there is none."""

    outputs: Floats  # (outputs, 2)
    mean: Floats  # (2,), of the mean over the outputs that have a figure


@dataclass(frozen=True)
class _Scale:
    """A scale on which a metric has no bounds, and its errors are nearly symmetric."""

    forward: Callable[[Floats], Floats]
    back: Callable[[Floats], Floats]


_FISHER_Z = _Scale(np.arctanh, np.tanh)
_SCALES = {"icc": _FISHER_Z, "pcc": _FISHER_Z, "mae": _Scale(np.log, np.exp)}


def pcc(truth: ArrayLike, predicted: ArrayLike) -> float:
    """Pearson's correlation of labels and predictions, both (frames,)."""
    return _pooled("pcc", truth, predicted)


def icc(truth: ArrayLike, predicted: ArrayLike) -> float:
    """ICC(3,1) of labels and predictions, both (frames,). It forgives an offset but not a gain."""
    return _pooled("icc", truth, predicted)


def mae(truth: ArrayLike, predicted: ArrayLike) -> float:
    """The mean absolute error of predictions against labels, both (frames,)."""
    return _pooled("mae", truth, predicted)


def intervals(truth: ArrayLike, predicted: ArrayLike, subjects: ArrayLike) -> dict[str, MetricIntervals]:
    """The 95% intervals of "icc", "pcc" and "mae" over pooled frames, by a jackknife over subjects.

    A figure has none if too few subjects have labels for it, or if it is undefined or perfect without one of them.

    Args:
        truth: (frames,) or (frames, outputs), with NaN where there is no label.
        predicted: shaped like `truth`.
        subjects: (frames,) whose frame each is.
    """
    subject_sums = _sums_by_subject(truth, predicted, subjects)
    frame_counts = subject_sums[:, :, 0]
    with_everyone = _metrics(subject_sums.sum(axis=0))
    without_one = _metrics(_sums_of_others(subject_sums))

    found = {}
    for name, scale in _SCALES.items():
        figures = with_everyone[name]
        partial_figures = without_one[name]
        of_outputs = _jackknife(figures, partial_figures, frame_counts, scale)
        of_mean = _jackknife_mean(figures, partial_figures, frame_counts, scale)
        found[name] = MetricIntervals(outputs=of_outputs, mean=of_mean)
    return found


def _jackknife(figures: Floats, partial_figures: Floats, frame_counts: Floats, scale: _Scale) -> Floats:
    """The ends (..., 2) of the intervals around `figures` (...).

    `partial_figures` (subjects, ...) are the figures without each subject, who gave `frame_counts` (subjects, ...).
    """
    takes_part = frame_counts > 0
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        partial = np.where(takes_part, scale.forward(partial_figures), np.nan)
        is_defined = (np.isfinite(partial) == takes_part).all(axis=0)
        # A pseudo-value is what one subject says the figure is. These are centred on the figure itself.
        influence = (takes_part.sum(axis=0) - 1) * (mean_of_known(partial) - partial)
        pseudo_values = np.where(is_defined, scale.forward(figures) + influence, np.nan)
        estimate = estimate_mean(pseudo_values, sizes=frame_counts)
        return scale.back(np.stack([estimate.low, estimate.high], axis=-1))


def _jackknife_mean(figures: Floats, partial_figures: Floats, frame_counts: Floats, scale: _Scale) -> Floats:
    """As `_jackknife`, for the mean over the outputs that have a figure. Each of them needs enough subjects."""
    frame_counts = frame_counts[:, np.isfinite(figures)]
    if (np.count_nonzero(frame_counts, axis=0) < MIN_SUBJECTS).any():
        return np.full(2, np.nan)
    partial_means = mean_of_known(partial_figures, axis=1)
    return _jackknife(mean_of_known(figures), partial_means, frame_counts.sum(axis=1), scale)


def _sums_by_subject(truth: ArrayLike, predicted: ArrayLike, subjects: ArrayLike) -> Floats:
    """(subjects, outputs, _TERMS)"""
    names, subject_of_frame = np.unique(np.asarray(subjects), return_inverse=True)
    true_columns = np.column_stack([np.asarray(truth)]).T
    predicted_columns = np.column_stack([np.asarray(predicted)]).T
    sums = np.zeros((len(names), len(true_columns), _TERMS))
    for output, (true_column, predicted_column) in enumerate(zip(true_columns, predicted_columns, strict=True)):
        np.add.at(sums[:, output], subject_of_frame, _terms(true_column, predicted_column))
    return sums


def _sums_of_others(subject_sums: Floats) -> Floats:
    """For each subject, the sums of everyone else. Taken from the total, they would keep that subject's rounding."""
    others = np.zeros_like(subject_sums)
    others[1:] += np.cumsum(subject_sums[:-1], axis=0)
    others[:-1] += np.cumsum(subject_sums[:0:-1], axis=0)[::-1]
    return others


def _pooled(metric: str, truth: ArrayLike, predicted: ArrayLike) -> float:
    sums = _terms(truth, predicted).sum(axis=0)
    return float(_metrics(sums)[metric])


def _terms(truth: ArrayLike, predicted: ArrayLike) -> Floats:
    """(frames, _TERMS), with zeros for a frame that does not count."""
    pairs = np.stack([np.asarray(truth, dtype=np.float64), np.asarray(predicted, dtype=np.float64)])
    has_both = np.isfinite(pairs).all(axis=0)
    terms = np.zeros((pairs.shape[1], _TERMS))
    pairs = pairs[:, has_both]
    errors = np.abs(pairs[0] - pairs[1])
    y, p = pairs - pairs[:, :1]  # a shift keeps the sums of squares small, and a constant exactly 0
    terms[has_both] = np.column_stack([np.ones_like(y), y, p, y * y, p * p, y * p, errors])
    return terms


def _metrics(sums: Floats) -> dict[str, Floats]:
    """Each metric (...) from the sums (..., _TERMS) of its frames' terms."""
    count, y, p, yy, pp, yp, error = np.moveaxis(sums, -1, 0)
    label_squares = _centred_squares(yy, y, count)
    prediction_squares = _centred_squares(pp, p, count)
    products = yp - _ratio(y * p, count)
    return {
        "icc": np.clip(_ratio(2 * products, label_squares + prediction_squares), -1, 1),
        "pcc": np.clip(_ratio(products, np.sqrt(label_squares * prediction_squares)), -1, 1),
        "mae": _ratio(error, count),
    }


def _centred_squares(squares: Floats, total: Floats, count: Floats) -> Floats:
    """A sum of squares about the mean, and 0 where only rounding is left of it."""
    centred = squares - _ratio(total * total, count)
    return np.where(centred > _ROUNDING_SHARE * squares, centred, 0.0)


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return top / np.where(bottom > 0, bottom, np.nan)
