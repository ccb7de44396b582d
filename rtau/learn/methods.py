"""Every learning method by name. A method's own module is imported when it is fitted, so the list is cheap."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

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
    needs_labels: bool = True  # even if it has segments

    def fit(self, z: ArrayLike, y: ArrayLike, segments: Sequence[Indices] = (), output: str = "y") -> Regressor:
        """Learn from frames z (n, D), scaled by `fit_scaler`, and labels y (n,), NaN where unlabelled.

        Each segment lists rows of z along which intensity rises. `output` names the labels in a message.
        """
        frames = as_floats(z)
        labels = np.asarray(y, dtype=np.float64)
        if not np.isfinite(frames).all():
            raise InputError(f"the features of {output} hold NaN or infinity; leave out the frames without a face")
        learns_from_order_alone = not self.needs_labels and len(segments) > 0 and np.isnan(labels).all()
        if not learns_from_order_alone:
            check_labels(labels, output)
        return self.learn(frames, labels, segments)


def _kjre(z: Floats, y: Floats, segments: Sequence[Indices]) -> Regressor:
    from rtau.learn.kjre import fit_kjre

    linear, _ = fit_kjre(z, y, segments, BasisSettings(), HeadSettings())
    return linear


def _osvr(loss: str, z: Floats, y: Floats, segments: Sequence[Indices]) -> Regressor:
    from rtau.learn.osvr import fit_osvr

    linear, _ = fit_osvr(z, y, segments, OsvrSettings(loss))
    return linear


def _ridge(z: Floats, y: Floats, segments: Sequence[Indices]) -> Regressor:
    from rtau.learn.baselines import fit_ridge

    return fit_ridge(*_labelled(z, y))


def _svr(z: Floats, y: Floats, segments: Sequence[Indices]) -> Regressor:
    from rtau.learn.baselines import fit_svr

    return fit_svr(*_labelled(z, y))


def _rvr(z: Floats, y: Floats, segments: Sequence[Indices]) -> Regressor:
    from rtau.learn.baselines import fit_rvr

    return fit_rvr(*_labelled(z, y))


def _svor(z: Floats, y: Floats, segments: Sequence[Indices]) -> Regressor:
    from rtau.learn.baselines import fit_svor

    return fit_svor(*_labelled(z, y))


def _gpor(z: Floats, y: Floats, segments: Sequence[Indices]) -> Regressor:
    from rtau.learn.gpor import fit_gpor

    return fit_gpor(*_labelled(z, y))


def _ordinal_ranking(z: Floats, y: Floats, segments: Sequence[Indices]) -> Regressor:
    from rtau.learn.ranking import fit_ordinal_ranking

    return fit_ordinal_ranking(z, y, segments)


def _rankboost(z: Floats, y: Floats, segments: Sequence[Indices]) -> Regressor:
    from rtau.learn.ranking import fit_rankboost

    return fit_rankboost(z, y, segments)


def _labelled(z: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Only the frames that have a label, and those labels."""
    known = ~np.isnan(y)
    return z[known], y[known]


METHODS = {
    method.name: method
    for method in (
        Method("kjre", _kjre, linear=True, uses_segments=True),
        Method("osvr-l1", partial(_osvr, "l1"), linear=True, uses_segments=True, needs_labels=False),
        Method("osvr-l2", partial(_osvr, "l2"), linear=True, uses_segments=True, needs_labels=False),
        Method("ridge", _ridge, linear=True),
        Method("svr", _svr, linear=True),
        Method("rvr", _rvr, linear=True),
        Method("svor", _svor, linear=False),
        Method("gpor", _gpor, linear=False),
        Method("or", _ordinal_ranking, linear=True, uses_segments=True, needs_labels=False),
        Method("rankboost", _rankboost, linear=False, uses_segments=True, needs_labels=False),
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
