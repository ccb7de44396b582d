"""Which parts of the face the learnt features read for which outputs, and how much each label counts."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from rtau.datasets.labels import Labels
from rtau.face.anatomy import BROWS, CHEEKS, EYES, HEAD, MOUTH
from rtau.face.features import ZONES
from rtau.learn.arrays import Indices
from rtau.learn.head import Heads, Summary, fit_heads
from rtau.learn.layer import Group, fit_layer
from rtau.learn.settings import HeadSettings, LayerSettings
from rtau.model.blocks import Layer
from rtau.results import Floats, Progress

MIN_LABELS, MIN_SUBJECTS = 500, 8  # with fewer, learnt features would only learn these people
PLAIN_TRUST = 1.5  # of a label above 1: those are rare, and surer than a trace
CALM_TRUST, CALM_LEVEL = 2.5, 0.12  # of a frame whose mean label is at most this: a resting face must read as resting
FAIR_LABELS, MAX_BOOST = 6, 3  # a person with fewer labels counts as if they had this many, up to this factor

_BROW_UNITS = 48
_GROUPS = (  # units, the zones that they read, and the AUs that they learn
    (_BROW_UNITS, [BROWS, HEAD], {1, 2, 4}),
    (48, [BROWS, EYES, CHEEKS, HEAD], {5, 6, 7, 9, *range(41, 47)}),
    (64, [CHEEKS, MOUTH, HEAD], {6, *range(8, 40)}),
    (32, [MOUTH], {14, 20, 23}),  # these are faint, and would be drowned among the others
)
_FOREIGN_RIDGE = 1e4


def can_learn_features(labels: Labels) -> bool:
    return len(labels) >= MIN_LABELS and len(set(labels.subjects)) >= MIN_SUBJECTS


def label_trust(labels: Labels) -> Floats:
    """(n, outputs): how much each label counts."""
    counts = Counter(labels.subjects)
    boost = np.clip([FAIR_LABELS / counts[subject] for subject in labels.subjects], 1, MAX_BOOST)
    calm = np.nansum(labels.values, axis=1) <= CALM_LEVEL * np.isfinite(labels.values).sum(axis=1)
    return (boost * np.where(calm, CALM_TRUST, 1))[:, None] * np.where(labels.values > 1, PLAIN_TRUST, 1)


def learn_features(
    names: tuple[str, ...], features: Floats, values: Floats, trust: Floats, settings: LayerSettings, progress: Progress
) -> Layer:
    """features is (n, 2, FEATURES), values and trust (n, outputs). An output that no group lists is learnt by all."""
    numbers = [int(match[1]) if (match := re.fullmatch(r"AU(\d+)", name)) else 0 for name in names]
    unlisted = np.array([all(number not in aus for *_, aus in _GROUPS) for number in numbers])
    groups = [
        Group(units, np.flatnonzero(np.isin(ZONES, zones)), outputs)
        for units, zones, aus in _GROUPS
        if (outputs := unlisted | np.isin(numbers, list(aus))).any()
    ]
    return Layer(*fit_layer(features, values, trust, groups, settings, progress))


def fit_layer_heads(
    names: tuple[str, ...],
    codes: Floats,
    encoder: Floats,
    labels: Floats,
    trust: Floats,
    settings: HeadSettings,
    segments: Sequence[Sequence[Indices]],
) -> Heads:
    """Heads on the codes of the layer's units, with AU04 kept to the brows' own.

    Few training faces frown while they smile or shut their eyes, so a free head would take either as proof of no frown.
    """
    heads = fit_heads(codes, labels, settings, segments, trust)
    if "AU04" in names:
        at, foreign = names.index("AU04"), np.pad(encoder[:, _BROW_UNITS:], ((0, 1), (0, 0)))
        penalty = Summary(_FOREIGN_RIDGE * foreign @ foreign.T, np.zeros((1, len(foreign))))
        frown = fit_heads(codes, labels[:, at], settings, [segments[at]], trust[:, at], penalty)
        heads.weights[at], heads.bias[at] = frown.weights[0], frown.bias[0]
    return heads
