"""Training: from a corpus and a plan to a frozen model."""

import logging
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from rtau.datasets.labels import Labels
from rtau.errors import InputError, SettingError
from rtau.learn import checks
from rtau.learn.basis import BasisFit, fit_basis
from rtau.learn.head import fit_heads
from rtau.learn.linear import Linear, Regressor
from rtau.learn.methods import find_method
from rtau.learn.segments import stack_segments
from rtau.learn.settings import BasisSettings, HeadSettings
from rtau.learn.warm_start import make_anchor
from rtau.limits import MAX_NAME_LENGTH, MAX_OUTPUTS
from rtau.model.backbone import Backbone
from rtau.model.frozen import Model, default_model
from rtau.model.head_group import HeadGroup
from rtau.results import AUS, MOUTH_AUS, Floats, Progress, silent
from rtau.text import plural
from rtau.training.corpus import Corpus
from rtau.training.frames import TrainingFrames
from rtau.training.overlap import training_marks
from rtau.version import __version__

log = logging.getLogger(__name__)

BASES = ("shared", "per-au")
FEW_LABELS = 2000  # a fraction of what the default model was trained on
SHARED_BASIS = BasisSettings(size=200)


def shared_head(labelled_count: int) -> HeadSettings:
    """The settings of the heads on a shared basis. Order counts little: found segments repeat the labels' mistakes."""
    return HeadSettings("censored", ridge=0.005 * labelled_count**0.5, rank=10, smooth=0, nonneg=0, gain=False)


@dataclass(frozen=True)
class TrainingPlan:
    """How to train. A plan that makes no sense raises `SettingError`."""

    method: str = "kjre"
    basis: str = "shared"  # "per-au" is the paper's form: a basis for each output, and the squared loss
    features: str = "learnt"  # the default model's backbone; "plain" is `face-1`, which has seen no labels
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
        """What turns plain features into learnt ones, if the plan uses those."""
        return default_model().backbone if self.features == "learnt" else None


@dataclass(frozen=True)
class FittedGroup:
    """A head group, and for the card, the fit of its basis if it has one."""

    head_group: HeadGroup
    basis_fit: BasisFit | None = None


def learnable(labels: Labels) -> Labels:
    """The labels without the outputs that nothing can be learnt of. This needs no video, so call it before tracking."""
    has_too_many = len(labels.names) > MAX_OUTPUTS
    has_long_name = max(map(len, labels.names)) > MAX_NAME_LENGTH
    if has_too_many or has_long_name:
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
    return labels.with_outputs([name not in faults for name in labels.names])


def advise_adapting(labels: Labels) -> None:
    """Warn if the labels are so few, and of such AUs, that adapting the default model would read them better."""
    known_names = [name for name in labels.names if name in (*AUS, *MOUTH_AUS)]
    if known_names and len(labels) < FEW_LABELS:
        log.warning(
            "training starts from nothing, and %s are few for that. For the AUs that the default model reads, "
            "rtau adapt will most likely do better, and it keeps the others",
            plural(len(labels), "labelled frame"),
        )


def train(corpus: Corpus, plan: TrainingPlan, progress: Progress = silent) -> Model:
    """A model that reads the corpus's learnable outputs. The same corpus and plan give the same model."""
    find_method(plan.method, live=True)
    corpus = replace(corpus, labels=learnable(corpus.labels))
    frames = training_frames(corpus, plan.backbone)
    fitted = fit_head_groups(frames, plan, progress)

    head_groups = tuple(group.head_group for group in fitted)
    basis_fits = [group.basis_fit for group in fitted if group.basis_fit is not None]
    card = {"training": _training_record(corpus, plan, frames, basis_fits)}
    if not plan.backbone:
        return Model(head_groups, card=card)
    base_model = default_model()
    card["features"] = base_model.card["training"]
    return Model(head_groups, backbone=base_model.backbone, card=card, auxiliary_heads=base_model.auxiliary_heads)


def training_frames(corpus: Corpus, backbone: Backbone | None) -> TrainingFrames:
    """The corpus as `fit_head_groups` takes it."""
    return TrainingFrames.of(corpus, backbone, segment_ridge=shared_head(len(corpus.labels)).ridge)


def fit_each_output(frames: TrainingFrames, method_name: str, progress: Progress) -> list[Regressor]:
    """A regressor of each output from `frames.z`, by a method that fits one output at a time."""
    method = find_method(method_name)
    regressors = []
    for output, name in enumerate(frames.names):
        progress(f"Fitting {method_name}", output, len(frames.names))
        segments = frames.segments(output) if method.uses_segments else ()
        regressors.append(method.fit(frames.z, frames.labels[:, output], segments, name))
    return regressors


def fit_head_groups(frames: TrainingFrames, plan: TrainingPlan, progress: Progress = silent) -> list[FittedGroup]:
    """What the plan's method learns from the frames. The default model's basis and heads come from here too."""
    if plan.method != "kjre":
        return [_fit_linear(frames, plan.method, progress)]
    if plan.basis == "shared":
        progress("Learning the basis and the heads", 0, None)
        basis_settings = plan.basis_settings or SHARED_BASIS
        head_settings = plan.head_settings or shared_head(frames.labelled_count)
        return [_fit_kjre(frames, None, basis_settings, head_settings)]

    basis_settings = plan.basis_settings or BasisSettings()
    head_settings = plan.head_settings or HeadSettings()
    fitted = []
    for output in range(len(frames.names)):
        progress("Learning a basis for each output", output, len(frames.names))
        fitted.append(_fit_kjre(frames, output, basis_settings, head_settings))
    return fitted


def _fit_kjre(
    frames: TrainingFrames, only_output: int | None, basis_settings: BasisSettings, head_settings: HeadSettings
) -> FittedGroup:
    """A basis and its heads, for one output or, given None, for all."""
    outputs = list(range(len(frames.names))) if only_output is None else [only_output]
    labels = frames.labels[:, outputs]
    basis_fit = _fit_basis(frames, only_output, basis_settings)
    segments = [frames.segments(output) for output in outputs]
    heads = fit_heads(basis_fit.encode(frames.z), labels, head_settings, segments)
    resting_scores = heads.predict(basis_fit.encode(frames.resting))

    names = tuple(frames.names[output] for output in outputs)
    head_group = replace(
        _head_group(frames, names, heads.weights, heads.bias, resting_scores),
        basis=basis_fit.basis,
        encoder=basis_fit.encoder,
        anchor=make_anchor(frames.z),
        settings={"basis": asdict(basis_settings), "head": asdict(head_settings)},
    )
    return FittedGroup(head_group, basis_fit)


def _fit_basis(frames: TrainingFrames, output: int | None, settings: BasisSettings) -> BasisFit:
    """A basis that is learnt on one output or, given None, on total intensity."""
    target = frames.total_intensity if output is None else frames.labels[: frames.labelled_count, output]
    known = np.flatnonzero(np.isfinite(target))
    stacked_segments = stack_segments(frames.z, frames.segments(output))
    return fit_basis(frames.z[known], target[known], *stacked_segments, settings)


def _fit_linear(frames: TrainingFrames, method_name: str, progress: Progress) -> FittedGroup:
    weight_rows = []
    biases = []
    for regressor in fit_each_output(frames, method_name, progress):
        assert isinstance(regressor, Linear)  # `train` has refused any other method
        weight_rows.append(regressor.weights)
        biases.append(regressor.bias)
    weights = np.array(weight_rows)
    bias = np.array(biases)
    resting_scores = frames.resting @ weights.T + bias
    return FittedGroup(_head_group(frames, frames.names, weights, bias, resting_scores))


def _head_group(
    frames: TrainingFrames, names: tuple[str, ...], weights: Floats, bias: Floats, resting_scores: Floats
) -> HeadGroup:
    """`resting_scores` (frames, outputs) are what these heads read in `frames.resting`."""
    rest = np.median(resting_scores, axis=0)
    return HeadGroup(names, frames.view, frames.mean, frames.scale, weights, bias, rest, feature_set=frames.feature_set)


def _training_record(
    corpus: Corpus, plan: TrainingPlan, frames: TrainingFrames, basis_fits: list[BasisFit]
) -> dict[str, Any]:
    """What the model's card says of its training."""
    return {
        "rtau_version": __version__,
        "method": plan.method,
        "basis": plan.basis if basis_fits else None,
        "learnt_features": frames.z.shape[1] if frames.view == "layer" else 0,
        "basis_rows": [len(fit.basis) for fit in basis_fits],
        "sweeps": [fit.sweeps for fit in basis_fits],
        "labels": corpus.labels.path.name,
        "labelled_frames": len(corpus.labels),
        "video_frames": len(frames.z) - frames.labelled_count,
        "subjects": len(set(corpus.labels.subjects)),
        **training_marks(corpus.labels.subjects, corpus.labels.videos),
    }
