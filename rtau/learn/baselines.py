"""The baselines that learn from labels alone and that a library offers. Each takes labelled scaled frames."""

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

PENALTIES = np.logspace(-4, 3, 29)
SVM_COST = 3.0  # C, for frames whose total variance is 1
MAX_RVR_LABELS = 3000  # it holds a kernel matrix
MAX_SVOR_LABELS = 1500  # its solver is worse than quadratic
MAX_LEVELS = 32


@dataclass(frozen=True)
class Thresholded:
    """A linear score, cut into levels."""

    score: Linear
    thresholds: Floats
    levels: Floats

    def predict(self, z: Floats) -> Floats:
        return self.levels[np.sum(self.score.predict(z)[:, None] > self.thresholds, axis=1)]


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
    rows = _sample(y, MAX_RVR_LABELS)
    model = _library("fastrvm", "rvr").RVR(kernel="linear", fit_intercept=True, max_iter=1000)
    model.fit(z[rows].astype(np.float64), y[rows])
    return Linear(model.coef_.ravel(), model.intercept_)


def fit_svor(z: Floats, y: Floats) -> Regressor:
    """Support vector ordinal regression with a linear kernel and implicit constraints."""
    rows, size = _sample(y, MAX_SVOR_LABELS), z.shape[1]
    levels, level = to_levels(y[rows], "svor")
    stretch = size**0.5  # the library divides its linear kernel by the number of features
    model = _library("skordinal.classifiers", "svor").SVOR(C=SVM_COST, kernel="linear").fit(z[rows] * stretch, level)
    # The library predicts through its support vectors, slowly. Scoring 0 and each axis reads off the linear map.
    probes = model.predict_projection(np.eye(size + 1, size) * stretch)
    return Thresholded(Linear(probes[:-1] - probes[-1], float(probes[-1])), model.thresholds_, levels)


def to_levels(y: Floats, method: str) -> tuple[Floats, Indices]:
    """The whole numbers that the labels round to, and each label's place among them."""
    levels, level = np.unique(np.rint(y), return_inverse=True)
    if not 2 <= len(levels) <= MAX_LEVELS:
        raise InputError(
            f"{method} needs labels that round to 2-{MAX_LEVELS} different whole numbers, and these give "
            f"{len(levels)}; rescale them or choose another method"
        )
    return levels, level


def _sample(y: Floats, limit: int) -> Indices:
    """At most `limit` rows, drawn the same way each time, among them the lowest and the highest label."""
    order = np.random.default_rng(0).random(len(y))
    order[[np.argmin(y), np.argmax(y)]] = -1
    return np.sort(np.argsort(order)[:limit])


def _library(module: str, method: str) -> ModuleType:
    try:
        return require(module, "baselines", f"the method {method}")
    except SetupError as error:
        if (sys.platform, platform.machine()) == ("linux", "x86_64"):
            raise
        package = module.partition(".")[0]  # the extra leaves it out where it has no wheel
        raise SetupError(
            f"the method {method} needs {package}, which may need a C++ compiler here. Run: pip install {package}"
        ) from error
