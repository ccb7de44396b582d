"""From a trained backbone to a model: KJRE's basis and heads for the 17 AUs, and the auxiliary heads."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from models.gains import Stretch
from models.gather import HIDDEN
from models.rows import INTENSITIES, OUTPUTS, VIDEO, Faces, FeatureTable
from rtau.datasets.labels import Labels
from rtau.learn.head import fit_heads
from rtau.learn.settings import BasisSettings, HeadSettings
from rtau.model.backbone import Backbone
from rtau.model.frozen import Model
from rtau.model.head_group import HeadGroup
from rtau.results import AUS, SIDED_AUS
from rtau.training.corpus import Corpus
from rtau.training.frames import TrainingFrames
from rtau.training.train import TrainingPlan, fit_head_groups, training_frames

HEADS = {  # what may read the 17 AUs from the backbone's units. The first ships, and the card compares them.
    "kjre": "KJRE's basis and heads (this model)",
    "network": "The backbone's own head",
    "pca": "PCA of the same size, with KJRE's heads",
}
BASIS = BasisSettings(size=256, max_sweeps=8)
HEAD = HeadSettings("censored", ridge=24, rank=10, smooth=0, nonneg=0, gain=False)
LABELLED_ROWS = 60_000
CLIPS = 200


def draw_faces(faces: Faces) -> Faces:
    """What KJRE learns from: `LABELLED_ROWS` of the labelled faces that are not covered, and `CLIPS` whole clips."""
    rng = np.random.default_rng(0)
    labelled = faces.where(f"labelled and kind < {HIDDEN}")
    drawn = rng.choice(labelled, LABELLED_ROWS, replace=False, p=faces.take(labelled).chances())
    clips = faces.clips(VIDEO)
    drawn_clips = [clips[index] for index in rng.permutation(len(clips))[:CLIPS]]
    return faces.take(np.union1d(drawn, np.concatenate(drawn_clips)))


def fit_models(backbone: Backbone, weights: np.ndarray, bias: np.ndarray, rows: FeatureTable) -> dict[str, Model]:
    """A model for each of the `HEADS`, all on one backbone.

    `weights` and `bias` are the network's own head, and `rows` are from `draw_faces`.
    """
    frames = training_frames(corpus_of(rows), backbone)
    [kjre] = fit_head_groups(frames, TrainingPlan(basis_settings=BASIS, head_settings=HEAD))

    on_z = weights * frames.scale
    bias_on_z = bias + weights @ frames.mean
    aus = slice(len(AUS))
    auxiliary = slice(len(AUS), None)
    auxiliary_heads = _linear_heads(frames, OUTPUTS[auxiliary], on_z[auxiliary], bias_on_z[auxiliary])
    au_heads = {
        "kjre": kjre.head_group,
        "network": _linear_heads(frames, AUS, on_z[aus], bias_on_z[aus]),
        "pca": _pca_heads(frames),
    }
    return {name: Model((heads,), backbone, auxiliary_heads=auxiliary_heads) for name, heads in au_heads.items()}


def stretched(model: Model, stretch: Stretch) -> Model:
    """The model with the gains and the offsets folded into its heads."""

    def stretched_heads(heads: HeadGroup) -> HeadGroup:
        outputs = [OUTPUTS.index(name) for name in heads.names]
        gains = stretch.gains[outputs]
        offsets = stretch.offsets[outputs]
        rest = (gains * heads.rest + offsets) * np.isin(heads.names, INTENSITIES)
        return replace(heads, weights=gains[:, None] * heads.weights, bias=gains * heads.bias + offsets, rest=rest)

    [au_heads] = model.head_groups
    sided_gains = stretch.gains[[OUTPUTS.index(name) for name in SIDED_AUS]]
    return Model(
        (stretched_heads(au_heads),),
        replace(model.backbone, sided=sided_gains[:, None] * model.backbone.sided),
        auxiliary_heads=stretched_heads(model.auxiliary_heads),
    )


def corpus_of(rows: FeatureTable) -> Corpus:
    """The rows as `rtau train` would have them from a label file and its videos."""
    has_label = np.isfinite(rows.targets[:, : len(AUS)]).any(axis=1)
    labelled = rows.table[has_label]
    labels = Labels(
        path=Path("labels"),
        names=AUS,
        videos=tuple(map(Path, labelled.video)),
        frames=labelled.frame.to_numpy(),
        subjects=tuple(labelled.subject),
        lines=labelled.index.to_numpy(),
        values=rows.targets[has_label, : len(AUS)].astype(float),
    )
    clips = tuple(map(rows.clip, rows.clips(VIDEO)))
    return Corpus(labels, rows.features[has_label], clips)


def _pca_heads(frames: TrainingFrames) -> HeadGroup:
    """The same heads on the principal axes, with no ADMM and no segments."""
    _, eigenvectors = np.linalg.eigh(frames.z.T @ frames.z)
    axes = eigenvectors[:, -BASIS.size :]
    heads = fit_heads(frames.z @ axes, frames.labels, HEAD)
    return _linear_heads(frames, AUS, heads.weights @ axes.T, heads.bias)


def _linear_heads(frames: TrainingFrames, names: tuple[str, ...], weights: np.ndarray, bias: np.ndarray) -> HeadGroup:
    """Heads with no basis, whose `weights` read `frames.z`."""
    rest = np.median(frames.resting @ weights.T + bias, axis=0)
    return HeadGroup(names, frames.view, frames.mean, frames.scale, weights, bias, rest)
