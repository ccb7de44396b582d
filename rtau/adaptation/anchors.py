"""Between a model's blocks, which hold bare arrays, and the refit's own types."""

from dataclasses import replace

import numpy as np

from rtau.learn.refit import Anchor, Parameters
from rtau.model.head_group import HeadGroup
from rtau.results import Floats


def factor(moments: Floats) -> Floats:
    """R with RᵀR = moments, and only as many rows as their rank: few frames make a small file."""
    values, vectors = np.linalg.eigh(moments)
    kept = values > 1e-9 * values[-1]
    return (vectors[:, kept] * np.sqrt(values[kept])).T


def with_anchor(head_group: HeadGroup, anchor: Anchor) -> HeadGroup:
    labelled = None if anchor.label_moments is None else factor(anchor.label_moments)
    counts, spread = anchor.label_counts, anchor.label_sd
    return replace(
        head_group, anchor=factor(anchor.moments), label_anchor=labelled, label_counts=counts, label_sd=spread
    )


def from_head_group(head_group: HeadGroup) -> tuple[Parameters, Anchor]:
    """What a refit starts from, for a block that has an anchor."""
    arrays = {name: array.astype(np.float64) for name, array in head_group.arrays().items()}
    moments = [arrays[name].T @ arrays[name] if name in arrays else None for name in ("anchor", "label_anchor")]
    assert moments[0] is not None
    learnt = Parameters(*(arrays[name] for name in ("basis", "encoder", "weights", "bias")))
    return learnt, Anchor(moments[0], arrays["label_counts"], arrays["label_sd"], moments[1])
