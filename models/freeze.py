"""From a trained backbone to a model: KJRE's basis and heads for the 17 AUs, and the auxiliary heads."""

from dataclasses import asdict

import numpy as np

from models.gather import HIDDEN
from models.rows import INTENSITIES, OUTPUTS, FeatureTable
from rtau.adaptation.anchors import with_anchor
from rtau.estimator.smoother import smooth_clip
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
MAX_FRAMES = 30_000  # of the labelled rows, for KJRE
MAX_CLIPS = 200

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


def units_of(backbone: Backbone, rows: FeatureTable, chosen: np.ndarray) -> np.ndarray:
    """(chosen, units): the backbone's units for these rows, in batches that bound the memory."""
    batches = np.array_split(chosen, len(chosen) // 2048 + 1)
    return np.concatenate([view_of(rows.features[batch], "layer", backbone) for batch in batches])


def freeze(backbone: Backbone, weights: np.ndarray, bias: np.ndarray, rows: FeatureTable, trained: str) -> Model:
    """The model on a backbone.

    `weights` and `bias` are the network's own head, whose scores stand in for the labels. `trained` is a query that
    picks the rows to learn from.
    """
    gains, offsets = np.array([STRETCH.get(name, (1, 0)) for name in OUTPUTS], np.float32).T
    weights = gains[:, None] * weights
    bias = gains * bias + offsets

    labelled, clips = _draw_rows(rows, trained)
    units = units_of(backbone, rows, np.concatenate([labelled, *clips]))
    scores = units @ weights.T + bias
    mean, scale = (array.astype(np.float32) for array in fit_scaler(units))
    z = (units - mean) / scale
    intensities = np.maximum(scores[:, : len(AUS)], 0)
    resting = np.flatnonzero(np.nansum(rows.targets[labelled, : len(AUS)], axis=1) == 0)

    count = len(labelled)
    clip_times = [rows.table.time.to_numpy()[clip] for clip in clips]
    *au_segments, total_segments = _rising_segments(intensities, clip_times, first_row=count)
    fit = fit_basis(z[:count], intensities[:count].sum(axis=1), *stack_segments(z, total_segments), BASIS)
    codes = fit.encode(z)
    labels = intensities.copy()
    labels[count:] = np.nan  # of the clips, only the order counts
    heads = fit_heads(codes, labels, HEAD, au_segments)
    au_heads = HeadGroup(
        names=AUS,
        view="layer",
        mean=mean,
        scale=scale,
        weights=heads.weights,
        bias=heads.bias,
        rest=np.median(heads.predict(codes[resting]), axis=0),
        basis=fit.basis,
        encoder=fit.encoder,
        settings={"basis": asdict(BASIS), "head": asdict(HEAD)},
    )

    auxiliary = slice(len(AUS), None)
    is_intensity = np.arange(len(OUTPUTS)) < len(INTENSITIES)
    rest = np.median(scores[resting], axis=0) * is_intensity
    auxiliary_heads = HeadGroup(
        names=OUTPUTS[auxiliary],
        view="layer",
        mean=mean,
        scale=scale,
        weights=weights[auxiliary] * scale,
        bias=bias[auxiliary] + weights[auxiliary] @ mean,
        rest=rest[auxiliary],
    )
    return Model((with_anchor(au_heads, make_anchor(z, labels, HEAD)),), backbone, auxiliary_heads=auxiliary_heads)


def _draw_rows(rows: FeatureTable, trained: str) -> tuple[np.ndarray, list[np.ndarray]]:
    """Some labelled rows, and the rows of some whole clips."""
    rng = np.random.default_rng(0)
    labelled = rng.permutation(rows.where(f"labelled and kind != {HIDDEN} and {trained}"))[:MAX_FRAMES]
    clips = rows.clips(f"set in ('pedfe', 'talk') and {trained}")
    return labelled, [clips[index] for index in rng.permutation(len(clips))[:MAX_CLIPS]]


def _rising_segments(intensities: np.ndarray, clip_times: list[np.ndarray], first_row: int) -> list[list[np.ndarray]]:
    """The runs of rows along which each AU rises, and last their total. The clips lie end to end from `first_row`."""
    segments: list[list[np.ndarray]] = [[] for _ in range(len(AUS) + 1)]
    for times in clip_times:
        clip = intensities[first_row : first_row + len(times)].astype(float)
        smoothed = smooth_clip(times, clip, np.full(len(AUS), SEGMENT_SMOOTH_S))
        for found, column in zip(segments, [*smoothed.T, smoothed.sum(axis=1)], strict=True):
            found += [first_row + run for run in find_segments(column)]
        first_row += len(times)
    return segments
