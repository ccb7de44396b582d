"""Fitting a trained model to new frames and whatever labels they have. `rtau adapt` and the refit both do this.

The ADMM moves the basis towards the new frames. On that basis's codes, each labelled output then gets a correction. The
corrected heads are appended as a head group, which overrides the trained ones, so no other output can change.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rtau.errors import ModelError, SettingError
from rtau.learn.arrays import Floats, Indices, times
from rtau.learn.basis import BasisFit
from rtau.learn.correction import CrossValidation, cross_validate, fit_correction
from rtau.learn.segments import find_segments
from rtau.learn.settings import BasisSettings
from rtau.learn.warm_start import adapt_basis, whitened
from rtau.model.frozen import Model
from rtau.model.head_group import HeadGroup, view_of
from rtau.results import MOUTH_AUS


@dataclass(frozen=True, eq=False)
class AdaptableHeads:
    """The heads that can be corrected on one trained basis."""

    trained: HeadGroup  # the group that holds the basis and its anchor
    heads: HeadGroup  # as the model now reads them, with weights on `trained`'s z
    settings: BasisSettings


@dataclass(frozen=True)
class Adaptation:
    """The result of a warm start."""

    model: Model  # with the card that it had before
    changed: tuple[str, ...]  # the outputs that were corrected
    checks: Mapping[str, CrossValidation]  # of each labelled output, if there were folds


def adaptable_heads(model: Model) -> list[AdaptableHeads]:
    """One entry for each of the model's bases. Taught gestures have none.

    Raises:
        SettingError: it has no basis.
        ModelError: a basis's settings are damaged.
    """
    giver_of = {name: group for group in model.head_groups for name in group.names}
    found: list[AdaptableHeads] = []
    for trained in model.head_groups:
        if trained.anchor is None:
            continue
        names = list(trained.names)
        if not found and model.auxiliary_heads:  # the mouth actions go with the first basis
            giver_of = dict.fromkeys(MOUTH_AUS, model.auxiliary_heads) | giver_of
            names += [name for name in MOUTH_AUS if name not in names]
        givers = {name: giver_of[name] for name in names if giver_of[name].view == trained.view}
        found.append(AdaptableHeads(trained, _heads_on_z(trained, givers), _basis_settings(trained)))
    if not found:
        raise SettingError("this model has no basis to adapt; only models trained with kjre have one")
    return found


class WarmStart:
    """A model and n new frames, ready for their labels.

    Args:
        model: as it was trained. Never pass an earlier refit, or errors could build up.
        features: (n, ...) under `CURRENT_FEATURES`.
        stretches: runs of rows that are consecutive frames of one person.

    Attributes:
        names: the H outputs that can be corrected.
        scores: (n, H) unclipped, by `model`.
    """

    def __init__(self, model: Model, features: Floats, stretches: Sequence[Indices]) -> None:
        adaptable = adaptable_heads(model)
        views = {entry.trained.view for entry in adaptable}
        inputs = {view: view_of(features, view, model.backbone) for view in views}
        self._model = model
        self._bases = [_BasisOnFrames(entry, inputs[entry.trained.view], stretches) for entry in adaptable]
        self.names = tuple(name for entry in adaptable for name in entry.heads.names)
        self.scores = np.hstack([basis.scores for basis in self._bases])

    def fit(self, labels: Floats, folds: Indices | None = None, *, moves_basis: bool = True) -> Adaptation:
        """Correct each output that has a label.

        Args:
            labels: (n, H), with NaN where there is none.
            folds: (n,) each frame's fold. With them, a correction is kept only if cross-validation shows it to help.
            moves_basis: False skips the ADMM, to measure what that adds.
        """
        labels_by_name = dict(zip(self.names, labels.T, strict=True))
        checks: dict[str, CrossValidation] = {}
        groups = []
        for basis in self._bases:
            corrected, own_checks = basis.fit(labels_by_name, folds, moves_basis)
            checks |= own_checks
            if corrected:
                groups.append(corrected)
        changed = tuple(name for group in groups for name in group.names)
        return Adaptation(replace(self._model, head_groups=(*self._model.head_groups, *groups)), changed, checks)


class _BasisOnFrames:
    """One trained basis with the new frames, whose `inputs` (n, F) are its view of them."""

    def __init__(self, adaptable: AdaptableHeads, inputs: Floats, stretches: Sequence[Indices]) -> None:
        self._trained = adaptable.trained
        self._anchor = np.asarray(adaptable.trained.anchor)
        self._heads = adaptable.heads
        self._settings = adaptable.settings
        self._stretches = stretches
        self._z = (inputs - self._trained.mean) / self._trained.scale
        self.scores = (self._z @ self._heads.weights.T + self._heads.bias).astype(np.float64)

    def fit(
        self, labels_by_name: Mapping[str, Floats], folds: Indices | None, moves_basis: bool
    ) -> tuple[HeadGroup | None, dict[str, CrossValidation]]:
        """The corrected heads, if there are any, and each labelled output's check."""
        heads = self._heads
        labels = np.column_stack([labels_by_name[name] for name in heads.names])
        labelled_outputs = np.flatnonzero(np.isfinite(labels).any(axis=0))
        if not len(labelled_outputs):
            return None, {}
        basis_fit = self._adapted_basis(labels) if moves_basis else self._trained_basis
        encoder = whitened(basis_fit.encoder, self._anchor)
        all_codes = times(self._z, encoder.T)

        checks = {}
        rows = []
        weights = []
        biases = []
        for output in labelled_outputs:
            known = np.isfinite(labels[:, output])
            examples = (all_codes[known], self.scores[known, output], labels[known, output])
            if folds is not None:
                check = cross_validate(*examples, folds[known])
                checks[heads.names[output]] = check
                if not check.is_better:
                    continue
            correction = fit_correction(*examples)
            rows.append(output)
            weights.append((1 + correction.gain) * heads.weights[output] + correction.weights @ encoder)
            biases.append((1 + correction.gain) * heads.bias[output] + correction.offset)
        if not rows:
            return None, checks
        names = tuple(heads.names[row] for row in rows)
        corrected = replace(heads, names=names, weights=np.array(weights), bias=np.array(biases), rest=heads.rest[rows])
        return corrected, checks

    @cached_property
    def _trained_basis(self) -> BasisFit:
        arrays = self._trained.arrays()
        return BasisFit(
            basis=arrays["basis"].astype(np.float64),
            encoder=arrays["encoder"].astype(np.float64),
            w=arrays["weights"].sum(axis=0, dtype=np.float64),
            b=float(arrays["bias"].sum()),
        )

    def _adapted_basis(self, labels: Floats) -> BasisFit:
        """Learnt on total intensity, as in training. Where a frame lacks some labels, the scores stand in."""
        own_outputs = np.isin(self._heads.names, self._trained.names)
        totals = np.where(np.isnan(labels), self.scores, labels)[:, own_outputs].sum(axis=1)
        totals[np.isnan(labels).all(axis=1)] = np.nan
        intensity = np.maximum(self.scores[:, own_outputs], 0).sum(axis=1)
        segments = [rows[run] for rows in self._stretches for run in find_segments(intensity[rows])]
        return adapt_basis(self._trained_basis, self._anchor, self._z, totals, segments, self._settings)


def _heads_on_z(trained: HeadGroup, givers: Mapping[str, HeadGroup]) -> HeadGroup:
    """A group without a basis that has `trained`'s scaler, and reads each output as the group that gives it does."""
    folded = {group: group.folded() for group in set(givers.values())}
    weights = []
    biases = []
    rests = []
    for name, group in givers.items():
        row = group.names.index(name)
        slopes, offsets = folded[group]
        weights.append(slopes[row] * trained.scale)
        biases.append(offsets[row] + slopes[row] @ trained.mean)
        rests.append(group.rest[row])
    return HeadGroup(
        names=tuple(givers),
        view=trained.view,
        mean=trained.mean,
        scale=trained.scale,
        weights=np.array(weights),
        bias=np.array(biases),
        rest=np.array(rests),
        feature_set=trained.feature_set,
    )


def _basis_settings(trained: HeadGroup) -> BasisSettings:
    try:
        return BasisSettings(**trained.settings["basis"])
    except (KeyError, TypeError, SettingError) as error:
        raise ModelError(f"the settings of the model's basis are damaged ({error}); train it again") from error
