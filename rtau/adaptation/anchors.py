"""Conversions between a head group, which stores bare arrays, and the refit's `Parameters` and `Anchor`."""

from dataclasses import replace

import numpy as np

from rtau.learn.refit import Anchor, Parameters
from rtau.model.head_group import HeadGroup
from rtau.results import Floats

_RANK_TOLERANCE = 1e-9  # an eigenvalue below this share of the largest counts as 0


def with_anchor(head_group: HeadGroup, anchor: Anchor) -> HeadGroup:
    """A copy of the head group that stores `anchor`, and so can be refitted."""
    label_anchor = None if anchor.label_moments is None else _factor(anchor.label_moments)
    return replace(head_group, anchor=_factor(anchor.moments), label_anchor=label_anchor)


def from_head_group(head_group: HeadGroup) -> tuple[Parameters, Anchor]:
    """What a refit starts from, in float64. The head group must have an anchor."""
    arrays = {name: array.astype(np.float64) for name, array in head_group.arrays().items()}
    parameters = Parameters(arrays["basis"], arrays["encoder"], arrays["weights"], arrays["bias"])
    label_moments = _moments(arrays["label_anchor"]) if "label_anchor" in arrays else None
    return parameters, Anchor(_moments(arrays["anchor"]), label_moments)


def _factor(moments: Floats) -> Floats:
    """R with RᵀR = moments, and only as many rows as their rank: few frames make a small file."""
    values, vectors = np.linalg.eigh(moments)
    kept = values > _RANK_TOLERANCE * values[-1]
    return (vectors[:, kept] * np.sqrt(values[kept])).T


def _moments(factor: Floats) -> Floats:
    return factor.T @ factor
