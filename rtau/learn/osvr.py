"""Ordinal support vector regression by ADMM.

    min over w, b:  ½‖w‖² + γ1 Σ_k ℓ([|s_k - y_k| - ε]₊) + γ2 Σ_{i<j} ℓ([m - (s_j - s_i)]₊) / (j - i)

with s = z @ w + b, k over the labelled frames, i and j over each segment, and ℓ(x) = x or x². Every hinge is one
entry of Ss + c, with S sparse, so a step costs two passes over the frames and one over the pairs.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from rtau.errors import InputError
from rtau.learn.arrays import Floats, Indices, cross, times
from rtau.learn.linear import Linear
from rtau.learn.segments import all_pairs
from rtau.learn.settings import OsvrSettings


def fit_osvr(z: Floats, y: Floats, segments: Sequence[Indices], settings: OsvrSettings) -> tuple[Linear, int]:
    """Fit frames z (n, D) to y (n,), NaN where unlabelled. Also returns the number of steps taken.

    The labels decide the supervision: every frame, key frames only, or none. With none, the scale is the
    margin's, and the bias puts the segments' first frames at 0 on average.
    """
    selector, offsets, costs = _hinges(y, segments, settings)
    if not costs.any():
        raise InputError("OSVR has no label and no ordered frames to learn from; give labels or segments")
    used_rows = np.unique(selector.indices)
    u, steps = _minimise(z[used_rows], selector[:, used_rows], offsets, costs, settings)
    if np.isnan(y).all():
        first_rows = [segment[0] for segment in segments if len(segment)]
        u[-1] = -np.mean(z[first_rows] @ u[:-1])
    return Linear(u[:-1], float(u[-1])), steps


def _hinges(y: Floats, segments: Sequence[Indices], settings: OsvrSettings) -> tuple[sparse.csr_array, Floats, Floats]:
    """S, c and the cost of each hinge.

    They come in three kinds: a score that is too high, a score that is too low, and a pair that rises too little.
    """
    frame_rows = sparse.eye_array(len(y), format="csr")
    known = np.flatnonzero(~np.isnan(y))
    lower, higher, gap = all_pairs(segments)
    selector = sparse.vstack(
        [frame_rows[known], -frame_rows[known], frame_rows[lower] - frame_rows[higher]], format="csr"
    )
    offsets = [-y[known] - settings.epsilon, y[known] - settings.epsilon, np.full(len(gap), settings.margin)]
    costs = [np.full(2 * len(known), settings.label), settings.order / gap]
    return selector, np.concatenate(offsets), np.concatenate(costs)


def _shrink_hinges(values: Floats, loss: str) -> Floats:
    """Proximal step of ℓ([·]₊). Each row's ADMM penalty equals its cost, so the two cancel."""
    if loss == "l1":
        return values - np.clip(values, 0, 1)
    return np.minimum(values, values / 3)


def _minimise(
    frames: Floats, selector: sparse.csr_array, offsets: Floats, costs: Floats, settings: OsvrSettings
) -> tuple[Floats, int]:
    """u = [w; b] and the steps taken. `slack` is the copy of Ss + c that carries the loss; `dual` is scaled."""
    design = np.column_stack([frames, np.ones(len(frames), frames.dtype)])
    gather = (selector.T @ sparse.diags_array(costs)).tocsr()  # sums each frame's hinges, by their costs
    system = design.T @ (gather @ selector @ design)
    system[:-1, :-1] += np.eye(frames.shape[1])
    has_only_pairs = not selector.sum(axis=1).any()
    if has_only_pairs:  # nothing depends on b
        system[-1, -1] = 1
    inverse = np.linalg.inv(system)

    slack = np.zeros_like(offsets)
    dual = np.zeros_like(offsets)
    small_enough = settings.tolerance**2 * (costs @ offsets**2)
    residual = np.inf
    steps = 0
    while steps < settings.max_steps and residual > small_enough:
        pull = gather @ (slack - offsets - dual)
        u = inverse @ cross(design, pull.astype(design.dtype))
        values = selector @ times(design, u) + offsets
        previous_slack = slack
        slack = _shrink_hinges(values + dual, settings.loss)
        dual += values - slack
        primal_residual = float(costs @ (values - slack) ** 2)
        dual_residual = float(costs @ (slack - previous_slack) ** 2)
        residual = max(primal_residual, dual_residual)
        steps += 1
    return u, steps
