"""Every learning method by name. A method's own module is imported when it is fitted, so the list is cheap."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name

import numpy as np
from numpy.typing import ArrayLike

from rtau.errors import InputError, SettingError
from rtau.learn.arrays import Floats, Indices, as_floats
from rtau.learn.checks import check_labels
from rtau.learn.linear import Regressor
from rtau.learn.settings import BasisSettings, HeadSettings, OsvrSettings


@dataclass(frozen=True)
class Method:
    """One way to learn one output."""

    name: str
    learn: Callable[[Floats, Floats, Sequence[Indices]], Regressor]
    linear: bool  # `fit` gives a `Linear`, which can be frozen and run live
    uses_segments: bool = False
    needs_labels: bool = True

    def fit(self, z: ArrayLike, y: ArrayLike, segments: Sequence[Indices] = (), output: str = "y") -> Regressor:
        """Learn from frames z (n, D), scaled by `fit_scaler`, and labels y (n,), NaN where unlabelled.

        Each segment lists rows of z along which intensity rises. `output` names the labels in a message.
        """
        frames, labels = as_floats(z), np.asarray(y, dtype=np.float64)
        if not np.isfinite(frames).all():
            raise InputError(f"the features of {output} hold NaN or infinity; leave out the frames without a face")
        if self.needs_labels or not len(segments) or not np.isnan(labels).all():
            check_labels(labels, output)
        return self.learn(frames, labels, segments)


def _kjre(z: Floats, y: Floats, segments: Sequence[Indices]) -> Regressor:
    from rtau.learn.kjre import fit_kjre

    return fit_kjre(z, y, segments, BasisSettings(), HeadSettings())[0]


def _osvr(loss: str, z: Floats, y: Floats, segments: Sequence[Indices]) -> Regressor:
    from rtau.learn.osvr import fit_osvr

    return fit_osvr(z, y, segments, OsvrSettings(loss))[0]


def _on_labels(function: str, z: Floats, y: Floats, segments: Sequence[Indices]) -> Regressor:
    known = ~np.isnan(y)
    return resolve_name(f"rtau.learn.{function}")(z[known], y[known])


def _on_order(function: str, z: Floats, y: Floats, segments: Sequence[Indices]) -> Regressor:
    return resolve_name(f"rtau.learn.{function}")(z, y, segments)


_ordinal = partial(Method, uses_segments=True, needs_labels=False)

METHODS = {
    method.name: method
    for method in (
        Method("kjre", _kjre, linear=True, uses_segments=True),
        _ordinal("osvr-l1", partial(_osvr, "l1"), linear=True),
        _ordinal("osvr-l2", partial(_osvr, "l2"), linear=True),
        Method("ridge", partial(_on_labels, "baselines:fit_ridge"), linear=True),
        Method("svr", partial(_on_labels, "baselines:fit_svr"), linear=True),
        Method("rvr", partial(_on_labels, "baselines:fit_rvr"), linear=True),
        Method("svor", partial(_on_labels, "baselines:fit_svor"), linear=False),
        Method("gpor", partial(_on_labels, "gpor:fit_gpor"), linear=False),
        _ordinal("or", partial(_on_order, "ranking:fit_ordinal_ranking"), linear=True),
        _ordinal("rankboost", partial(_on_order, "ranking:fit_rankboost"), linear=False),
    )
}


def find_method(name: str, live: bool = False) -> Method:
    """The method called `name`. With `live`, refuse one that a model file cannot hold."""
    if name not in METHODS:
        raise SettingError(f"there is no method {name!r}; choose from {', '.join(METHODS)}")
    if live and not METHODS[name].linear:
        choices = ", ".join(method.name for method in METHODS.values() if method.linear)
        raise SettingError(f"{name} is not linear, so it can be evaluated but cannot run live; choose from {choices}")
    return METHODS[name]
