"""From a learnt layer to a model: KJRE's basis and heads for the 17 AUs, and the aids."""

from dataclasses import asdict

import numpy as np

from models.gather import HIDDEN
from models.rows import INTENSITIES, OUTPUTS, Rows
from rtau.adaptation.anchors import with_anchor
from rtau.estimator.smoother import smooth_clip
from rtau.face.feature_sets import FACE_2
from rtau.learn.basis import fit_basis
from rtau.learn.head import fit_heads
from rtau.learn.refit import make_anchor
from rtau.learn.scaling import fit_scaler
from rtau.learn.segments import find_segments, stack_segments
from rtau.learn.settings import BasisSettings, HeadSettings
from rtau.model.backbone import Backbone
from rtau.model.frozen import Model
from rtau.model.head_group import HeadGroup, view_of
from rtau.results import AUS
from rtau.training.frames import SEGMENT_SMOOTH_S

BASIS = BasisSettings(size=256, max_sweeps=8)
HEAD = HeadSettings("censored", ridge=0.05, nonneg=0, gain=False)
FRAMES, CLIPS = 30_000, 200  # of the labelled rows and of the videos, for KJRE

# A network hedges, so its scores spread less than the labels do. Each becomes gain * score + offset, which stretches
# plain movements and leaves traces low. The offsets of the hidden parts set how often a bare face is doubted.
# All were chosen on the design folds.
# fmt: off
STRETCH = {
    "AU01": (1.4, -0.25), "AU02": (1.3, -0.25), "AU04": (1.22, -0.25), "AU05": (1.22, -0.25), "AU06": (1.15, -0.2),
    "AU07": (1.2, -0.2), "AU09": (1.45, -0.1), "AU10": (1.4, -0.2), "AU12": (1.08, -0.2), "AU14": (1.5, 0.0),
    "AU15": (1.25, -0.2), "AU17": (1.3, -0.2), "AU20": (1.55, -0.1), "AU23": (1.4, -0.15), "AU25": (1.08, -0.22),
    "AU26": (1.15, -0.2), "AU45": (1.1, -0.2),
    "AU16": (1.4, -0.2), "AU18": (1.4, -0.3), "AU19": (1.6, 0.0), "AU22": (1.45, -0.3), "AU28": (1.45, -0.3),
    "hidden_brows": (1.0, 0.5), "hidden_eyes": (1.0, 1.4), "hidden_mouth": (1.0, 1.3),
}
# fmt: on


def units_of(backbone: Backbone, rows: Rows, chosen: np.ndarray) -> np.ndarray:
    batches = np.array_split(chosen, len(chosen) // 2048 + 1)
    return np.concatenate([view_of(rows.features[batch], "layer", backbone) for batch in batches])


def freeze(backbone: Backbone, weights: np.ndarray, bias: np.ndarray, rows: Rows, trained: str) -> Model:
    """`weights` and `bias` are the network's own head, whose scores stand in for the labels. `trained` picks rows."""
    gains, offsets = np.array([STRETCH.get(name, (1, 0)) for name in OUTPUTS], np.float32).T
    weights, bias, rng = gains[:, None] * weights, gains * bias + offsets, np.random.default_rng(0)
    labelled = rng.permutation(rows.where(f"labelled and kind != {HIDDEN} and {trained}"))[:FRAMES]
    clips = rows.clips(f"set in ('pedfe', 'talk') and {trained}")
    clips = [clips[at] for at in rng.permutation(len(clips))[:CLIPS]]
    units = units_of(backbone, rows, np.concatenate([labelled, *clips]))
    scores = units @ weights.T + bias
    mean, scale = (part.astype(np.float32) for part in fit_scaler(units))
    z, levels = (units - mean) / scale, np.maximum(scores[:, : len(AUS)], 0)
    resting = np.flatnonzero(np.nansum(rows.targets[labelled, : len(AUS)], axis=1) == 0)

    segments: list[list[np.ndarray]] = [[] for _ in range(len(AUS) + 1)]  # of each AU, and last of their total
    first = len(labelled)
    for clip in clips:
        own = levels[first : first + len(clip)].astype(float)
        smooth = smooth_clip(rows.table.time.to_numpy()[clip], own, np.full(len(AUS), SEGMENT_SMOOTH_S))
        for found, column in zip(segments, [*smooth.T, smooth.sum(axis=1)], strict=True):
            found += [first + run for run in find_segments(column)]
        first += len(clip)
    known = np.s_[: len(labelled)]
    fit = fit_basis(z[known], levels[known].sum(axis=1), *stack_segments(z, segments.pop()), BASIS)
    labels, codes = np.where(np.arange(len(z))[:, None] < len(labelled), levels, np.nan), fit.encode(z)
    heads = fit_heads(codes, labels, HEAD, segments)

    rest, settings = np.median(heads.predict(codes[resting]), axis=0), {"basis": asdict(BASIS), "head": asdict(HEAD)}
    head_group = HeadGroup(
        AUS,
        "layer",
        mean,
        scale,
        heads.weights,
        heads.bias,
        rest,
        fit.basis,
        fit.encoder,
        settings=settings,
        feature_set=FACE_2.name,
    )
    others = np.s_[len(AUS) :]
    rest = np.median(scores[resting], axis=0) * (np.arange(len(OUTPUTS)) < len(INTENSITIES))
    folded = weights[others] * scale, bias[others] + weights[others] @ mean
    auxiliary_heads = HeadGroup(OUTPUTS[others], "layer", mean, scale, *folded, rest[others], feature_set=FACE_2.name)
    return Model((with_anchor(head_group, make_anchor(z, labels, HEAD)),), backbone, auxiliary_heads=auxiliary_heads)
