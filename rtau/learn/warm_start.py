"""Continuing KJRE's ADMM from a trained basis, on frames that it has not seen.

The training frames are gone. Their *anchor* stands in for them: a matrix R whose RᵀR is the mean of aaᵀ over those
frames, with a = [z, 1]. A least-squares step sees frames only through that mean, so R's rows can take their place.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rtau.learn.arrays import Floats, Indices, bordered_gram, row_blocks, times
from rtau.learn.basis import BasisFit, build_problem, solve
from rtau.learn.segments import stack_segments
from rtau.learn.settings import BasisSettings

SWEEPS = 3  # eight read no better
_RANK_TOLERANCE = 1e-9  # an eigenvalue below this share of the largest counts as 0
# Added to the training frames' variance in every direction, whose total is 1. From 1e-4 to 1e-2 reads within 0.01 ICC.
_VARIANCE_FLOOR = 1e-3


def make_anchor(z: Floats) -> Floats:
    """The anchor (rows, D + 1) of scaled training frames (n, D). It has only as many rows as their rank."""
    size = z.shape[1] + 1
    moments = np.zeros((size, size))
    for rows in row_blocks(len(z)):
        block = z[rows].astype(np.float64)
        moments += bordered_gram(block, np.ones(len(block)))
    values, vectors = np.linalg.eigh(moments / len(z))
    kept = values > _RANK_TOLERANCE * values[-1]
    return (vectors[:, kept] * np.sqrt(values[kept])).T


def adapt_basis(
    trained: BasisFit, anchor: Floats, z: Floats, totals: Floats, segments: Sequence[Indices], settings: BasisSettings
) -> BasisFit:
    """A basis that serves the new frames as well as the training frames. The two sets weigh the same.

    Args:
        trained: where the sweeps start. Its estimator gives total intensity.
        anchor: that of its training frames.
        z: (n, D) the new frames, scaled as those were.
        totals: (n,) the total intensity of each labelled frame, and NaN for the others.
        segments: the runs of rows along which total intensity rises.
        settings: those with which the basis was trained.
    """
    stand_ins = _longest_rows(anchor, len(trained.basis)).astype(z.dtype) * len(z) ** 0.5
    stand_in_z = stand_ins[:, :-1]
    stand_in_ones = stand_ins[:, -1]
    stand_in_totals = trained.encode(stand_in_z) @ trained.w + trained.b * stand_in_ones

    is_labelled = np.isfinite(totals)
    is_left_over = ~is_labelled
    for segment in segments:
        is_left_over[segment] = False
    # A frame that lies in no segment still shows what the basis must describe, as a segment of its own.
    unlabelled_z, lengths = stack_segments(z, [*segments, *np.flatnonzero(is_left_over)[:, None]])

    problem = build_problem(
        labelled=np.vstack([stand_in_z, z[is_labelled]]),
        y=np.concatenate([stand_in_totals, totals[is_labelled]]),
        unlabelled=unlabelled_z,
        lengths=lengths,
        settings=settings,
        label_count=len(z) + int(is_labelled.sum()),
    )
    ones = np.concatenate([stand_in_ones, np.ones(is_labelled.sum())])
    problem = replace(problem, unit=ones, rho_labelled=0.0)  # the stand-ins are not faces: their sign is arbitrary
    return solve(problem, replace(settings, min_sweeps=SWEEPS, max_sweeps=SWEEPS), trained)


def whitened(encoder: Floats, anchor: Floats) -> Floats:
    """The encoder (K, D) recombined, so that the training codes vary alike in every direction, and by 1 in all.

    Training says least about the directions in which its frames hardly varied, so that is where a model is most
    likely to be wrong about new faces. A ridge on whitened codes lets a correction use those directions freely.
    """
    training_codes = times(anchor[:, :-1], encoder.T).astype(np.float64)
    covariance = training_codes.T @ training_codes + _VARIANCE_FLOOR * encoder @ encoder.T
    values, vectors = np.linalg.eigh(covariance)
    kept = values > _RANK_TOLERANCE * values[-1]
    whitening = vectors[:, kept] / np.sqrt(values[kept])
    total_variance = np.sum((training_codes @ whitening) ** 2)
    return whitening.T @ encoder / np.sqrt(total_variance)


def _longest_rows(anchor: Floats, count: int) -> Floats:
    """The rows are orthogonal, and a basis of `count` rows hardly sees the shorter ones."""
    return anchor[np.argsort(np.linalg.norm(anchor, axis=1))[-count:]]
