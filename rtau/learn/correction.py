"""Learning from a few labels what one output's trained scores miss, and checking by cross-validation that it helps.

    corrected score = score + codes @ weights + gain · score + offset

A ridge holds all three terms to 0, so without labels nothing changes. The loss is censored, as in training: a label of
0 penalises only a positive score. It is also Cauchy's, which all but ignores a label that is far from every other.
"""

from dataclasses import dataclass

import numpy as np

from rtau.learn.arrays import Floats, Indices
from rtau.results import MAX_INTENSITY

# How freely each term may move, as its prior variance over that of a label's error.
# They were chosen on other draws from the people of "Adapting" in benchmarks/README.md. A penalty on jitter, the other
# outputs as inputs, and a loss that cross-validation chooses each gained under 0.005 ICC.
CODES_VARIANCE = 3.0
GAIN_VARIANCE = 0.06
OFFSET_VARIANCE = 0.04
HALF_WEIGHT_ERROR = 0.8  # a label that is this far from its corrected score counts half
# The held-out error must fall by both of these.
MIN_STANDARD_ERRORS = 0.25
MIN_GAIN = 0.002

_MAX_STEPS = 10
_SETTLED = 0.01  # no score moves by more in the last step


@dataclass(frozen=True)
class LearntCorrection:
    """What is added to one output's scores."""

    weights: Floats  # (K,)
    gain: float
    offset: float

    def apply(self, codes: Floats, scores: Floats) -> Floats:
        """The corrected scores (n,) of frames with these codes (n, K)."""
        return scores + codes @ self.weights + self.gain * scores + self.offset


@dataclass(frozen=True)
class CrossValidation:
    """One output's mean absolute error on labels that its correction was not fitted to."""

    label_count: int
    error_before: float
    error_after: float
    standard_error: float  # of the difference between the two

    @property
    def is_better(self) -> bool:
        return self.error_before - self.error_after > max(MIN_STANDARD_ERRORS * self.standard_error, MIN_GAIN)


def fit_correction(codes: Floats, scores: Floats, labels: Floats) -> LearntCorrection:
    """Iteratively reweighted ridge regression.

    Args:
        codes: (n, K), with a total variance of 1 over the training frames.
        scores: (n,) unclipped, of the trained model.
        labels: (n,) what they should have been.
    """
    spreads = np.sqrt([*[CODES_VARIANCE] * codes.shape[1], GAIN_VARIANCE, OFFSET_VARIANCE])
    inputs = np.column_stack([codes, scores, np.ones(len(scores))]) * spreads
    solution: Floats = np.zeros(len(spreads))
    corrected = scores
    for _ in range(_MAX_STEPS):
        solution = _ridge(inputs, labels - scores, _label_weights(corrected, labels))
        earlier = corrected
        corrected = scores + inputs @ solution
        if np.abs(corrected - earlier).max(initial=0) < _SETTLED:
            break
    terms = solution * spreads
    return LearntCorrection(weights=terms[:-2], gain=float(terms[-2]), offset=float(terms[-1]))


def cross_validate(codes: Floats, scores: Floats, labels: Floats, folds: Indices) -> CrossValidation:
    """Correct each fold's scores by the labels of the others. `folds` (n,) holds each frame's; the rest is as above."""
    held_out = scores.copy()
    for fold in np.unique(folds):
        is_held = folds == fold
        correction = fit_correction(codes[~is_held], scores[~is_held], labels[~is_held])
        held_out[is_held] = correction.apply(codes[is_held], scores[is_held])
    before = np.abs(np.clip(scores, 0, MAX_INTENSITY) - labels)
    after = np.abs(np.clip(held_out, 0, MAX_INTENSITY) - labels)
    standard_error = np.std(before - after) / np.sqrt(len(labels))
    return CrossValidation(len(labels), float(before.mean()), float(after.mean()), float(standard_error))


def _label_weights(scores: Floats, labels: Floats) -> Floats:
    is_censored = (labels == 0) & (scores < 0)
    return ~is_censored / (1 + ((scores - labels) / HALF_WEIGHT_ERROR) ** 2)


def _ridge(inputs: Floats, targets: Floats, weights: Floats) -> Floats:
    """The u that minimises Σ weight · (inputs @ u - target)² + ‖u‖², by the smaller of its two linear systems."""
    counted = weights > 0
    roots = np.sqrt(weights[counted])
    rows = inputs[counted] * roots[:, None]
    right = targets[counted] * roots
    row_count, column_count = rows.shape
    if row_count < column_count:
        return rows.T @ np.linalg.solve(rows @ rows.T + np.eye(row_count), right)
    return np.linalg.solve(rows.T @ rows + np.eye(column_count), rows.T @ right)
