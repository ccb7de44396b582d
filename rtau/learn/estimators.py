"""KJRE and OSVR as scikit-learn regressors, for any feature matrix.

Unlabelled frames are ordinary rows of X whose y is NaN, and `segments` has one id for each row. They therefore pass
through the earlier steps of a Pipeline, and cross-validation splits them with the rest.
"""

from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from rtau.errors import InputError
from rtau.learn.arrays import Floats, Indices
from rtau.learn.checks import check_labels
from rtau.learn.kjre import fit_kjre
from rtau.learn.linear import Linear
from rtau.learn.osvr import fit_osvr
from rtau.learn.scaling import fit_scaler
from rtau.learn.settings import BasisSettings, HeadSettings, OsvrSettings

_PRECISIONS = [np.float64, np.float32]


class _OrdinalRegressor(RegressorMixin, BaseEstimator, ABC):
    """Scales the features, learns a linear map, and folds the two into `coef_` and `intercept_`."""

    def fit(self, X: ArrayLike, y: ArrayLike, segments: ArrayLike | None = None) -> Self:
        """Learn from labelled frames, and from the order of the frames in each segment.

        Args:
            X: (n, D) features, a row for each frame. They need no scaling.
            y: (n,) labels, with NaN for an unlabelled frame.
            segments: (n,) ids, which may be numbers or names. Rows that share one rise in intensity, in the order in
                which they stand in X. A row whose id is negative, None or NaN is in no segment. Reverse a falling run
                first: a segment that points the wrong way is worse than none.

        Returns:
            This estimator.

        Raises:
            InputError: there are fewer than two labels or they are all equal, the features never vary, or `segments`
                is not one id for each row.
            SettingError: a parameter is out of range.
            ValueError: scikit-learn refuses X or y, as when X holds NaN.
        """
        x_checks = {"dtype": _PRECISIONS, "ensure_min_samples": 2}
        y_checks = {"dtype": np.float64, "ensure_2d": False, "ensure_all_finite": "allow-nan"}
        frames, labels = validate_data(self, X, y, validate_separately=(x_checks, y_checks))
        check_consistent_length(frames, labels)
        mean, scale = fit_scaler(frames)
        z = ((frames - mean) / scale).astype(frames.dtype, copy=False)
        labels = column_or_1d(labels, warn=True)
        linear, self.n_iter_ = self._learn(z, labels, _rows_of_segments(segments, len(z)))
        self.coef_ = linear.weights / scale
        self.intercept_ = float(linear.bias - mean @ self.coef_)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """The intensity of each frame: `X @ coef_ + intercept_`.

        Args:
            X: (n, D) features, as in `fit`.

        Returns:
            (n,) intensities, on the labels' scale.

        Raises:
            NotFittedError: `fit` has not been called.
            ValueError: X has another number of features, or holds NaN.
        """
        check_is_fitted(self, "coef_")
        frames = validate_data(self, X, dtype=_PRECISIONS, reset=False)
        return frames @ self.coef_ + self.intercept_

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """How well the predictions fit the labelled rows.

        Args:
            X: (n, D) features.
            y: (n,) labels. Rows with NaN are left out.
            sample_weight: (n,) a weight for each row.

        Returns:
            R², which is 1 at best. scikit-learn's named scorers do not accept NaN, so use this one.
        """
        labels = column_or_1d(y, dtype=np.float64)
        known = ~np.isnan(labels)
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        return float(r2_score(labels[known], self.predict(X)[known], sample_weight=weights))

    @abstractmethod
    def _learn(self, z: Floats, y: Floats, segments: list[Indices]) -> tuple[Linear, int]:
        """The map on scaled features, and the number of iterations that it took."""


@dataclass(eq=False, repr=False)
class KJRE(_OrdinalRegressor):
    """Joint representation and estimator learning (Zhang et al., 2019), as a scikit-learn regressor.

    It learns a sparse basis by ADMM, and then a linear head on the codes, from labels and from the order of frames.
    `docs/method.md` has the objectives. A weight of 0 drops its term.

    Args:
        n_components: the size of the basis, before `sparsity` prunes it.
        sparsity: the weight of the l2,1 term, which switches whole basis vectors off.
        loss: "squared", or "censored", under which a label of 0 penalises only a positive score, and predictions are
            clipped at 0.
        ridge: the weight of the head's squared length.
        rank: the weight of scores that fall along a segment.
        smooth: the weight of changes between neighbours in a segment.
        nonneg: the weight of negative scores. It is dropped if a label is negative, or if the loss is censored.
        solver: for the codes of the segments: "exact", or "gradient" for the paper's single step.
        max_iter: the most ADMM sweeps.

    Attributes:
        coef_: (D,) after `fit`, the weights on the features as they were given.
        intercept_: the bias.
        components_: (K, D) the basis, on scaled features.
        n_iter_: the number of sweeps that were run.

    Examples:
        >>> X = np.linspace(0, 5, 20)[:, None] * [1, -2, 3]  # one run from rest to apex
        >>> y = [0, *[np.nan] * 18, 5]  # only its ends are labelled
        >>> intensity = rtau.KJRE().fit(X, y, segments=[0] * 20).predict(X)
    """

    n_components: int = BasisSettings.size
    _: KW_ONLY
    sparsity: float = BasisSettings.sparsity
    loss: str = HeadSettings.loss
    ridge: float = HeadSettings.ridge
    rank: float = HeadSettings.rank
    smooth: float = HeadSettings.smooth
    nonneg: float = HeadSettings.nonneg
    solver: str = BasisSettings.solver
    max_iter: int = BasisSettings.max_sweeps

    def predict(self, X: ArrayLike) -> Floats:
        """The intensity of each frame: `X @ coef_ + intercept_`, clipped at 0 under the censored loss.

        Args:
            X: (n, D) features, as in `fit`.

        Returns:
            (n,) intensities, on the labels' scale.

        Raises:
            NotFittedError: `fit` has not been called.
            ValueError: X has another number of features, or holds NaN.
        """
        scores = super().predict(X)
        return np.maximum(scores, 0) if self.loss == "censored" else scores

    def _learn(self, z: Floats, y: Floats, segments: list[Indices]) -> tuple[Linear, int]:
        check_labels(y)
        is_squared = self.loss == "squared"
        nonneg = self.nonneg if is_squared and np.nanmin(y) >= 0 else 0.0
        head_settings = HeadSettings(
            loss=self.loss, ridge=self.ridge, rank=self.rank, smooth=self.smooth, nonneg=nonneg, gain=is_squared
        )
        basis_settings = BasisSettings(
            size=self.n_components,
            sparsity=self.sparsity,
            rho_rank=BasisSettings.rho_rank if self.rank else 0.0,
            rho_nonneg=BasisSettings.rho_nonneg if nonneg else 0.0,
            solver=self.solver,
            max_sweeps=self.max_iter,
        )
        linear, fit = fit_kjre(z, y, segments, basis_settings, head_settings)
        self.components_ = fit.basis
        return linear, fit.sweeps


@dataclass(eq=False, repr=False)
class OSVR(_OrdinalRegressor):
    """Ordinal support vector regression (Zhao et al., 2016), as a scikit-learn regressor.

    It learns one linear map from labels and from the order of frames. Label every frame, only key frames, or none:
    with none, the scores have an order but no meaningful scale. `docs/method.md` has the objective.

    Args:
        loss: "l1" or "l2", for a cost that grows with a miss or with its square.
        label_weight: the price of an error beyond `epsilon`.
        order_weight: the price of a pair of a segment's frames that rises by less than `margin`.
        epsilon: the error that costs nothing, on the labels' scale.
        margin: the rise that is asked of each pair, on the labels' scale.
        max_iter: the most ADMM steps.
        tol: the relative residual at which it stops earlier.

    Attributes:
        coef_: (D,) after `fit`, the weights on the features as they were given.
        intercept_: the bias.
        n_iter_: the number of steps that were run.

    Examples:
        >>> X = np.linspace(0, 5, 20)[:, None] * [1, -2, 3]  # one run from rest to apex
        >>> y = [0, *[np.nan] * 18, 5]  # only its ends are labelled
        >>> intensity = rtau.OSVR(loss="l1").fit(X, y, segments=[0] * 20).predict(X)
    """

    loss: str = OsvrSettings.loss
    _: KW_ONLY
    label_weight: float = OsvrSettings.label
    order_weight: float = OsvrSettings.order
    epsilon: float = OsvrSettings.epsilon
    margin: float = OsvrSettings.margin
    max_iter: int = OsvrSettings.max_steps
    tol: float = OsvrSettings.tolerance

    def _learn(self, z: Floats, y: Floats, segments: list[Indices]) -> tuple[Linear, int]:
        learns_from_order_alone = bool(segments) and np.isnan(y).all()
        if not learns_from_order_alone:
            check_labels(y)
        settings = OsvrSettings(
            loss=self.loss,
            label=self.label_weight,
            order=self.order_weight,
            epsilon=self.epsilon,
            margin=self.margin,
            max_steps=self.max_iter,
            tolerance=self.tol,
        )
        return fit_osvr(z, y, segments, settings)


def _rows_of_segments(segment_ids: ArrayLike | None, row_count: int) -> list[Indices]:
    """The row numbers of each segment, from an id for each row."""
    if segment_ids is None:
        return []
    ids = np.asarray(segment_ids, dtype=object)
    if ids.shape != (row_count,) or not all(map(pd.api.types.is_scalar, ids)):
        raise InputError(f"segments must hold one id for each of the {row_count} rows of X, with -1 for a row in none")
    rows_by_id = pd.Series(ids).groupby(ids, sort=False).indices  # leaves out None and NaN
    return [rows for segment_id, rows in rows_by_id.items() if not _is_negative(segment_id)]


def _is_negative(segment_id: Any) -> bool:
    return pd.api.types.is_number(segment_id) and segment_id < 0
