"""Agreement between labels and predictions. A frame counts when it has both; an undefined figure is NaN.

Every metric follows from a few sums over the frames. They are kept by subject, which makes the jackknife behind the
intervals cheap.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rtau.learn.arrays import Floats, Indices
from rtau.learn.intervals import MIN_SUBJECTS, estimate_mean, mean_of_known
from rtau.results import MAX_INTENSITY, ON_LEVEL

# Of a frame with the label y and the prediction p: 1, y, p, y², p², yp, |y - p|, p - y, and whether the AU is present
# by y, by p and by both.
_TERMS = 11
# The least and the greatest value of each metric. Those that end at 1 are better the nearer they are to it.
RANGES = {
    "icc": (-1, 1),
    "pcc": (-1, 1),
    "mae": (0, MAX_INTENSITY),
    "icc21": (-1, 1),
    "bias": (-MAX_INTENSITY, MAX_INTENSITY),
    "f1": (0, 1),
    "kappa": (-1, 1),
}
_ROUNDING_SHARE = 1e-12  # of a sum of squares


@dataclass(frozen=True)
class MetricIntervals:
    """The low and the high end of one metric's 95% intervals, or NaN where there is none."""

    outputs: Floats  # (outputs, 2)
    mean: Floats  # (2,), of the mean over the outputs that have a figure


def pcc(truth: ArrayLike, predicted: ArrayLike) -> float:
    """Pearson's correlation of labels and predictions, both (frames,)."""
    return figures(truth, predicted)["pcc"]


def icc(truth: ArrayLike, predicted: ArrayLike) -> float:
    """ICC(3,1) of labels and predictions, both (frames,). It forgives an offset but not a gain."""
    return figures(truth, predicted)["icc"]


def mae(truth: ArrayLike, predicted: ArrayLike) -> float:
    """The mean absolute error of predictions against labels, both (frames,)."""
    return figures(truth, predicted)["mae"]


def figures(truth: ArrayLike, predicted: ArrayLike) -> dict[str, float]:
    """Every metric of `RANGES`, for labels and predictions that are both (frames,).

    "icc21" is ICC(2,1), which an offset lowers too, and "bias" is that offset. "f1" and Cohen's "kappa" are about
    presence, which begins at `ON_LEVEL`.
    """
    sums = _terms(truth, predicted).sum(axis=0)
    return {name: float(value) for name, value in _metrics(sums).items()}


def intervals(truth: ArrayLike, predicted: ArrayLike, subjects: ArrayLike) -> dict[str, MetricIntervals]:
    """The 95% intervals of every metric over pooled frames, by a jackknife over subjects.

    An output has none if too few subjects are labelled for it. Its correlations also have none if too few subjects show
    it at all, as they then rest on those few. The mean has none if an output in it lacks subjects in either way.

    Args:
        truth: (frames,) or (frames, outputs), with NaN where there is no label.
        predicted: shaped like `truth`.
        subjects: (frames,) whose frame each is.
    """
    _, subject_of_frame = np.unique(np.asarray(subjects), return_inverse=True)
    true_columns = np.column_stack([np.asarray(truth, dtype=np.float64)])
    predicted_columns = np.column_stack([np.asarray(predicted, dtype=np.float64)])
    subject_sums = _sums_by_subject(true_columns, predicted_columns, subject_of_frame)
    frame_counts = subject_sums[:, :, 0]
    labelled_subjects = np.count_nonzero(frame_counts, axis=0)
    showing_subjects = _count_showing_subjects(true_columns, predicted_columns, subject_of_frame)
    with_everyone = _metrics(subject_sums.sum(axis=0))
    without_one = _metrics(_sums_of_others(subject_sums))

    found = {}
    for name, values in with_everyone.items():
        low, high = RANGES[name]
        is_correlation = high == 1
        has_enough = (showing_subjects if is_correlation else labelled_subjects) >= MIN_SUBJECTS
        of_outputs = _jackknife(values, without_one[name], frame_counts, is_correlation)
        of_outputs[~has_enough] = np.nan

        is_in_mean = np.isfinite(values)
        partial_means = mean_of_known(without_one[name], axis=1)
        frames_in_mean = frame_counts[:, is_in_mean].sum(axis=1)
        of_mean = _jackknife(mean_of_known(values), partial_means, frames_in_mean, is_correlation)
        if not has_enough[is_in_mean].all():
            of_mean[:] = np.nan
        found[name] = MetricIntervals(outputs=of_outputs.clip(low, high), mean=of_mean.clip(low, high))
    return found


def _jackknife(figures: Floats, partial_figures: Floats, frame_counts: Floats, is_correlation: bool) -> Floats:
    """The ends (..., 2) of the intervals around `figures` (...), which are correlations or else errors.

    `partial_figures` (subjects, ...) are the figures without each subject, who gave `frame_counts` (subjects, ...).
    """
    takes_part = frame_counts > 0
    with np.errstate(divide="ignore", invalid="ignore"):
        if is_correlation:  # Fisher's z has no bounds, and its errors are nearly symmetric
            figures = np.arctanh(figures)
            partial_figures = np.arctanh(partial_figures)
        partial_figures = np.where(takes_part, partial_figures, np.nan)
        is_defined = (np.isfinite(partial_figures) == takes_part).all(axis=0)
        # A pseudo-value is what one subject says the figure is. These are centred on the figure itself.
        influence = (takes_part.sum(axis=0) - 1) * (mean_of_known(partial_figures) - partial_figures)
        pseudo_values = np.where(is_defined, figures + influence, np.nan)
        estimate = estimate_mean(pseudo_values, sizes=frame_counts)
    ends = np.stack([estimate.low, estimate.high], axis=-1)
    return np.tanh(ends) if is_correlation else ends


def _count_showing_subjects(truth: Floats, predicted: Floats, subject_of_frame: Indices) -> Indices:
    """(outputs,) how many subjects have a label above the output's lowest, from (frames, outputs)."""
    labels = np.where(np.isfinite(predicted), truth, np.nan)
    is_shown = labels > np.fmin.reduce(labels, axis=0)
    return np.array([len(np.unique(subject_of_frame[column])) for column in is_shown.T])


def _sums_by_subject(truth: Floats, predicted: Floats, subject_of_frame: Indices) -> Floats:
    """(subjects, outputs, _TERMS), from (frames, outputs)."""
    output_count = truth.shape[1]
    sums = np.zeros((subject_of_frame.max() + 1, output_count, _TERMS))
    for output in range(output_count):
        np.add.at(sums[:, output], subject_of_frame, _terms(truth[:, output], predicted[:, output]))
    return sums


def _sums_of_others(subject_sums: Floats) -> Floats:
    """For each subject, the sums of everyone else. Taken from the total, they would keep that subject's rounding."""
    others = np.zeros_like(subject_sums)
    others[1:] += np.cumsum(subject_sums[:-1], axis=0)
    others[:-1] += np.cumsum(subject_sums[:0:-1], axis=0)[::-1]
    return others


def _terms(truth: ArrayLike, predicted: ArrayLike) -> Floats:
    """(frames, _TERMS), with zeros for a frame that does not count."""
    pairs = np.stack([np.asarray(truth, dtype=np.float64), np.asarray(predicted, dtype=np.float64)])
    has_both = np.isfinite(pairs).all(axis=0)
    terms = np.zeros((pairs.shape[1], _TERMS))
    pairs = pairs[:, has_both]
    errors = pairs[1] - pairs[0]
    present = pairs >= ON_LEVEL
    y, p = pairs - pairs[:, :1]  # a shift keeps the sums of squares small, and a constant exactly 0
    moments = [np.ones_like(y), y, p, y * y, p * p, y * p]
    terms[has_both] = np.column_stack([*moments, np.abs(errors), errors, *present, present.all(axis=0)])
    return terms


def _metrics(sums: Floats) -> dict[str, Floats]:
    """Each metric (...) from the sums (..., _TERMS) of its frames' terms."""
    count, y, p, yy, pp, yp, absolute_error, error, labelled, predicted, both = np.moveaxis(sums, -1, 0)
    label_squares = _centred_squares(yy, y, count)
    prediction_squares = _centred_squares(pp, p, count)
    products = yp - _ratio(y * p, count)
    bias = _ratio(error, count)
    both_by_chance = _ratio(labelled * predicted, count)
    return {
        "icc": np.clip(_ratio(2 * products, label_squares + prediction_squares), -1, 1),
        "pcc": np.clip(_ratio(products, np.sqrt(label_squares * prediction_squares)), -1, 1),
        "mae": _ratio(absolute_error, count),
        "icc21": _absolute_agreement(count, label_squares + prediction_squares, products, bias),
        "bias": bias,
        "f1": _ratio(2 * both, labelled + predicted),
        "kappa": _ratio(2 * (both - both_by_chance), labelled + predicted - 2 * both_by_chance),
    }


def _absolute_agreement(count: Floats, squares: Floats, products: Floats, bias: Floats) -> Floats:
    """Shrout and Fleiss's ICC(2,1) for two raters, from the mean squares of their two-way table."""
    between_frames = _ratio(squares + 2 * products, 2 * (count - 1))
    residual = _ratio(squares - 2 * products, 2 * (count - 1))
    between_raters = count * bias**2 / 2
    total = between_frames + residual + _ratio(2 * (between_raters - residual), count)
    return np.clip(_ratio(between_frames - residual, total), -1, 1)


def _centred_squares(squares: Floats, total: Floats, count: Floats) -> Floats:
    """A sum of squares about the mean, and 0 where only rounding is left of it."""
    centred = squares - _ratio(total * total, count)
    return np.where(centred > _ROUNDING_SHARE * squares, centred, 0.0)


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return top / np.where(bottom > 0, bottom, np.nan)
