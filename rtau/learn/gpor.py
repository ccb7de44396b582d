"""Gaussian-process ordinal regression, by Laplace's approximation.

A latent score f has an RBF prior; a frame is at level k when f plus unit Gaussian noise falls between thresholds
k - 1 and k. f is written as features @ v, with Nyström features of at most `MAX_CENTRES` labelled frames. Up to that
many labels this is the exact process, and past it the cost is linear in the labels, not cubic.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri
from sklearn.kernel_approximation import Nystroem

from rtau.learn.arrays import Floats, Indices, row_blocks
from rtau.learn.baselines import to_levels

MAX_CENTRES = 600
GAMMA = 0.1  # of the kernel exp(-γ‖z - z'‖²), for frames whose total variance is 1
AMPLITUDES = (2.0, 4.0, 8.0, 16.0, 32.0, 64.0)  # the prior's standard deviation, picked by the evidence
FAR = 1e6  # stands for the infinite outer thresholds
MAX_STEPS = 50  # of Newton's method


@dataclass(frozen=True)
class Gpor:
    """A Gaussian posterior over v."""

    kernel: Nystroem
    mean: Floats  # (M,), for M Nyström features
    covariance: Floats  # (M, M)
    thresholds: Floats  # (L - 1,) rising
    levels: Floats  # (L,)

    def predict(self, z: Floats) -> Floats:
        """The expected level (n,) of each scaled frame (n, D)."""
        expected = np.empty(len(z))
        for rows in row_blocks(len(z)):
            features = self.kernel.transform(z[rows].astype(np.float64))
            spread = np.sqrt(1 + np.sum(features @ self.covariance * features, axis=1))
            scores = features @ self.mean
            chance_above = ndtr((scores[:, None] - self.thresholds) / spread[:, None])
            expected[rows] = self.levels[0] + chance_above @ np.diff(self.levels)
        return expected


def fit_gpor(z: Floats, y: Floats) -> Gpor:
    """Fit labelled scaled frames, widening the prior for as long as the evidence rises."""
    levels, level = to_levels(y, "gpor")
    kernel = Nystroem(gamma=GAMMA, n_components=min(len(y), MAX_CENTRES), random_state=0)
    features = kernel.fit_transform(z.astype(np.float64))
    size = features.shape[1]
    share_at_or_below = np.cumsum(np.bincount(level))[:-1] / len(y)
    mode: Floats = np.append(np.zeros(size), ndtri(share_at_or_below))  # the best thresholds while v is 0
    best_evidence = -np.inf
    for amplitude in AMPLITUDES:
        mode, cost, hessian = find_mode(features, level, amplitude, start=mode)
        precision = hessian[:size, :size]
        evidence = -cost - np.linalg.slogdet(precision * amplitude**2)[1] / 2
        if evidence <= best_evidence:
            break
        best_evidence = evidence
        model = Gpor(kernel, mode[:size], covariance=np.linalg.inv(precision), thresholds=mode[size:], levels=levels)
    return model


def find_mode(features: Floats, level: Indices, amplitude: float, start: Floats) -> tuple[Floats, float, Floats]:
    """The point [v; thresholds] at the posterior's peak, by Newton's method, with the cost and its Hessian there.

    `features` is (n, M), and `level` (n,) holds each frame's place among the levels.
    """
    point = start
    cost = _cost(features, level, amplitude, point)
    for _ in range(MAX_STEPS):
        gradient, hessian = _derivatives(features, level, amplitude, point)
        step = np.linalg.solve(hessian, gradient)
        if gradient @ step < 1e-8 * len(level):
            break
        while (new_cost := _cost(features, level, amplitude, point - step)) > cost:
            step = step / 2
        point = point - step
        cost = new_cost
    return point, cost, hessian


def _bounds(features: Floats, level: Indices, point: Floats) -> tuple[Floats, Floats, Floats]:
    """Each frame's two thresholds, measured from its score, and the log of the normal mass between them."""
    v, thresholds = np.split(point, [features.shape[1]])
    edges = np.concatenate([[-FAR], thresholds, [FAR]])
    scores = features @ v
    low = edges[level] - scores
    high = edges[level + 1] - scores
    # Mirrored into the left tail, where the distribution function keeps its precision.
    near = log_ndtr(np.minimum(high, -low))
    far = log_ndtr(np.minimum(low, -high))
    return low, high, near + np.log(-np.expm1(far - near))


def _cost(features: Floats, level: Indices, amplitude: float, point: Floats) -> float:
    """Minus the log posterior, up to a constant."""
    v, thresholds = np.split(point, [features.shape[1]])
    if np.any(np.diff(thresholds) <= 0):
        return np.inf
    _, _, log_mass = _bounds(features, level, point)
    return float(v @ v / (2 * amplitude**2) - log_mass.sum())


def _derivatives(features: Floats, level: Indices, amplitude: float, point: Floats) -> tuple[Floats, Floats]:
    """The gradient and the Hessian of `_cost`."""
    size = features.shape[1]
    low, high, log_mass = _bounds(features, level, point)

    # The normal density at each bound over the mass, and the second derivatives of -log(mass) by the two bounds.
    density_low = np.exp(-(low**2) / 2 - log_mass) / np.sqrt(2 * np.pi)
    density_high = np.exp(-(high**2) / 2 - log_mass) / np.sqrt(2 * np.pi)
    low_low = density_low * (density_low - low)
    high_high = density_high * (density_high + high)
    low_high = -density_low * density_high

    # (n, L - 1): which threshold is a frame's low one, and which its high one.
    one_hot = np.eye(len(point) - size + 1)[level]
    is_low = one_hot[:, 1:]
    is_high = one_hot[:, :-1]
    from_low = low_low[:, None] * is_low + low_high[:, None] * is_high
    from_high = low_high[:, None] * is_low + high_high[:, None] * is_high

    weighted = features * np.sqrt(np.maximum(low_low + high_high + 2 * low_high, 0))[:, None]
    v_block = weighted.T @ weighted + np.eye(size) / amplitude**2
    mixed_block = -features.T @ (from_low + from_high)
    threshold_block = is_low.T @ from_low + is_high.T @ from_high
    hessian = np.block([[v_block, mixed_block], [mixed_block.T, threshold_block]])

    v_gradient = point[:size] / amplitude**2 + (density_high - density_low) @ features
    threshold_gradient = density_low @ is_low - density_high @ is_high
    return np.append(v_gradient, threshold_gradient), hessian
