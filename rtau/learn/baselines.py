"""The baseline methods that learn from labels alone and that a library offers.

Each `fit_` function takes scaled frames z (n, D) and their labels y (n,), none of which is NaN.
"""

import platform
import sys
import warnings
from dataclasses import dataclass
from types import ModuleType

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import RidgeCV
from sklearn.svm import LinearSVR

from rtau.errors import InputError, SetupError
from rtau.extras import require
from rtau.learn.arrays import Floats, Indices
from rtau.learn.linear import Linear, Regressor

PENALTIES = np.logspace(-4, 3, 29)  # among which ridge regression chooses
SVM_COST = 3.0  # C, for frames whose total variance is 1
MAX_RVR_LABELS = 3000  # it holds a kernel matrix
MAX_SVOR_LABELS = 1500  # its solver is worse than quadratic
MAX_LEVELS = 32  # of an ordinal method


@dataclass(frozen=True)
class Thresholded:
    """A linear score, cut into levels."""

    score: Linear
    thresholds: Floats  # (L - 1,) rising
    levels: Floats  # (L,)

    def predict(self, z: Floats) -> Floats:
        """The level (n,) of each scaled frame (n, D)."""
        thresholds_passed = np.sum(self.score.predict(z)[:, None] > self.thresholds, axis=1)
        return self.levels[thresholds_passed]


def fit_ridge(z: Floats, y: Floats) -> Linear:
    """Ridge regression, with the penalty that predicts left-out frames best."""
    model = RidgeCV(PENALTIES, gcv_mode="svd").fit(z.astype(np.float64), y)
    return Linear(model.coef_, float(model.intercept_))


def fit_svr(z: Floats, y: Floats) -> Linear:
    """Linear support vector regression."""
    centre = float(np.median(y))  # LIBLINEAR penalises the bias, so leave it little to do
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the cap on steps is deliberate
        model = LinearSVR(C=SVM_COST, epsilon=0.1, max_iter=1000, random_state=0).fit(z, y - centre)
    return Linear(model.coef_, float(model.intercept_[0]) + centre)


def fit_rvr(z: Floats, y: Floats) -> Linear:
    """Relevance vector regression with a linear kernel."""
    library = _import_extra("fastrvm", method="rvr")
    rows = _sample_rows(y, MAX_RVR_LABELS)
    model = library.RVR(kernel="linear", fit_intercept=True, max_iter=1000)
    model.fit(z[rows].astype(np.float64), y[rows])
    return Linear(model.coef_.ravel(), model.intercept_)


def fit_svor(z: Floats, y: Floats) -> Regressor:
    """Support vector ordinal regression with a linear kernel and implicit constraints."""
    rows = _sample_rows(y, MAX_SVOR_LABELS)
    levels, level_indices = to_levels(y[rows], "svor")
    width = z.shape[1]
    stretch = width**0.5  # the library divides its linear kernel by the number of features
    library = _import_extra("skordinal.classifiers", method="svor")
    model = library.SVOR(C=SVM_COST, kernel="linear").fit(z[rows] * stretch, level_indices)
    # The library predicts through its support vectors, slowly. Scoring each axis and 0 reads off the linear map.
    probes = model.predict_projection(np.eye(width + 1, width) * stretch)
    bias = float(probes[-1])
    return Thresholded(Linear(probes[:-1] - bias, bias), model.thresholds_, levels)


def to_levels(y: Floats, method: str) -> tuple[Floats, Indices]:
    """The whole numbers that the labels round to, and each label's place among them."""
    levels, level_indices = np.unique(np.rint(y), return_inverse=True)
    if not 2 <= len(levels) <= MAX_LEVELS:
        raise InputError(
            f"{method} needs labels that round to 2-{MAX_LEVELS} different whole numbers, and these give "
            f"{len(levels)}; rescale them or choose another method"
        )
    return levels, level_indices


def _sample_rows(y: Floats, limit: int) -> Indices:
    """At most `limit` rows, drawn the same way each time, among them the lowest and the highest label."""
    priority = np.random.default_rng(0).random(len(y))
    priority[[np.argmin(y), np.argmax(y)]] = -1
    return np.sort(np.argsort(priority)[:limit])


def _import_extra(module: str, method: str) -> ModuleType:
    """A library of the extra `baselines`, or a `SetupError` that says how to install it on this machine."""
    try:
        return require(module, "baselines", f"the method {method}")
    except SetupError as error:
        extra_has_every_library = sys.platform == "linux" and platform.machine() == "x86_64"
        if extra_has_every_library:
            raise
        package = module.partition(".")[0]  # the extra leaves it out where it has no wheel
        raise SetupError(
            f"the method {method} needs {package}, which may need a C++ compiler here. Run: pip install {package}"
        ) from error
