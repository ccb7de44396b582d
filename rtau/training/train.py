"""From a corpus to a frozen model."""

import logging
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from rtau.adaptation.anchors import with_anchor
from rtau.datasets.labels import Labels
from rtau.errors import InputError, SettingError
from rtau.face.feature_sets import FACE_1, FACE_2
from rtau.learn import checks
from rtau.learn.basis import BasisFit, fit_basis
from rtau.learn.head import fit_heads
from rtau.learn.linear import Linear
from rtau.learn.methods import find_method
from rtau.learn.refit import make_anchor
from rtau.learn.segments import stack_segments
from rtau.learn.settings import BasisSettings, HeadSettings
from rtau.limits import MAX_NAME_LENGTH, MAX_OUTPUTS
from rtau.model.backbone import Backbone
from rtau.model.frozen import Model, default_model
from rtau.model.head_group import HeadGroup
from rtau.results import Floats, Progress, silent
from rtau.training.corpus import Corpus
from rtau.training.frames import Frames
from rtau.training.overlap import training_marks
from rtau.version import __version__

log = logging.getLogger(__name__)

BASES = ("shared", "per-au")
SHARED_BASIS = BasisSettings(size=200)


def shared_head(labelled: int) -> HeadSettings:
    """For a shared basis. Order counts little: found segments repeat the labels' mistakes."""
    return HeadSettings("censored", ridge=0.005 * labelled**0.5, rank=10, smooth=0, nonneg=0, gain=False)


@dataclass(frozen=True)
class TrainingPlan:
    """How to train."""

    method: str = "kjre"
    basis: str = "shared"  # "per-au" is the paper's form: a basis for each output, and the squared loss
    features: str = "learnt"  # the default model's layer; "plain" is `face-1`, which has seen no labels
    basis_settings: BasisSettings | None = None  # None suits them to the rest of the plan
    head_settings: HeadSettings | None = None

    def __post_init__(self) -> None:
        find_method(self.method)
        if self.basis not in BASES:
            raise SettingError(f"basis is {self.basis!r}, but it must be {' or '.join(BASES)}")
        if self.basis == "per-au" and self.method != "kjre":
            raise SettingError(f"only kjre learns a basis, so {self.method} cannot have one for each AU")

    @property
    def backbone(self) -> Backbone | None:
        return default_model().backbone if self.features == "learnt" else None


def learnable(labels: Labels) -> Labels:
    """Without the outputs that nothing can be learnt of. This needs no video, so call it before tracking any."""
    if len(labels.names) > MAX_OUTPUTS or max(map(len, labels.names)) > MAX_NAME_LENGTH:
        limit = f"{MAX_OUTPUTS} outputs, with names of up to {MAX_NAME_LENGTH} characters"
        raise InputError(f"{labels.path} has too many or too long labels: a model holds {limit}")
    faults = {}
    for name, values in zip(labels.names, labels.values.T, strict=True):
        try:
            checks.check_labels(values, name)
        except InputError as error:
            faults[name] = error
    if len(faults) == len(labels.names):
        raise faults[labels.names[0]]
    for name, fault in faults.items():
        log.warning("leaving out %s. %s", name, fault)
    return labels.only([name not in faults for name in labels.names])


def train(corpus: Corpus, plan: TrainingPlan, progress: Progress = silent) -> Model:
    """The same corpus and plan give the same model."""
    find_method(plan.method, live=True)
    labels = learnable(corpus.labels)
    corpus = replace(corpus, labels=labels)
    head = shared_head(len(labels))
    frames = Frames.of(corpus, plan.backbone, head.ridge)
    fits: list[BasisFit] = []
    if plan.method != "kjre":
        head_groups = [_linear_block(frames, plan.method, progress)]
    elif plan.basis == "shared":
        progress("Learning the basis and the heads", 0, None)
        head = plan.head_settings or head
        head_groups = [_kjre_block(frames, None, plan.basis_settings or SHARED_BASIS, head, fits)]
    else:
        head_groups = []
        for output in range(len(labels.names)):
            progress("Learning a basis for each output", output, len(labels.names))
            settings = plan.basis_settings or BasisSettings(), plan.head_settings or HeadSettings()
            head_groups.append(_kjre_block(frames, output, *settings, fits))
    card = {"training": _record(corpus, plan, frames, fits)}
    if not plan.backbone:
        return Model(tuple(head_groups), card=card)
    lender = default_model()
    return Model(
        tuple(head_groups), lender.backbone, {**card, "features": lender.card["training"]}, lender.auxiliary_heads
    )


def _kjre_block(
    frames: Frames, output: int | None, basis: BasisSettings, head: HeadSettings, fits: list[BasisFit]
) -> HeadGroup:
    """One output's block or, for None, one for all, with a basis learnt on total intensity. Adds the fit to `fits`."""
    outputs = list(range(len(frames.names))) if output is None else [output]
    labels = frames.labels[:, outputs]
    target = frames.total if output is None else labels[: frames.labelled, 0]
    known = np.flatnonzero(np.isfinite(target))
    fit = fit_basis(frames.z[known], target[known], *stack_segments(frames.z, frames.segments(output)), basis)
    fits.append(fit)
    codes, segments = fit.encode(frames.z), [frames.segments(each) for each in outputs]
    heads = fit_heads(codes, labels, head, segments)
    rest = np.median(heads.predict(fit.encode(frames.resting)), axis=0)
    head_group = _block(frames, tuple(frames.names[each] for each in outputs), heads.weights, heads.bias, rest)
    head_group = replace(
        head_group, basis=fit.basis, encoder=fit.encoder, settings={"basis": asdict(basis), "head": asdict(head)}
    )
    return with_anchor(head_group, make_anchor(frames.z, labels, head))


def _linear_block(frames: Frames, name: str, progress: Progress) -> HeadGroup:
    method, fitted = find_method(name), []
    for output, label in enumerate(frames.names):
        progress(f"Fitting {name}", output, len(frames.names))
        linear = method.fit(
            frames.z, frames.labels[:, output], frames.segments(output) if method.uses_segments else (), label
        )
        assert isinstance(linear, Linear)
        fitted.append(linear)
    weights, bias = np.array([each.weights for each in fitted]), np.array([each.bias for each in fitted])
    return _block(frames, frames.names, weights, bias, np.median(frames.resting @ weights.T + bias, axis=0))


def _block(frames: Frames, names: tuple[str, ...], weights: Floats, bias: Floats, rest: Floats) -> HeadGroup:
    feature_set = FACE_2.name if frames.view == "layer" else FACE_1.name
    return HeadGroup(names, frames.view, frames.mean, frames.scale, weights, bias, rest, feature_set=feature_set)


def _record(corpus: Corpus, plan: TrainingPlan, frames: Frames, fits: list[BasisFit]) -> dict[str, Any]:
    return {
        "rtau_version": __version__,
        "method": plan.method,
        "basis": plan.basis if fits else None,
        "learnt_features": frames.z.shape[1] if frames.view == "layer" else 0,
        "basis_rows": [len(fit.basis) for fit in fits],
        "sweeps": [fit.sweeps for fit in fits],
        "labels": corpus.labels.path.name,
        "labelled_frames": len(corpus.labels),
        "video_frames": len(frames.z) - frames.labelled,
        "subjects": len(set(corpus.labels.subjects)),
        **training_marks(corpus.labels.subjects, corpus.labels.videos),
    }
