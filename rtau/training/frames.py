"""A corpus as the learners take it: scaled rows, their labels, and the runs of rows along which intensity rises."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rtau.estimator.smoother import RESTART_S, smooth_clip
from rtau.learn.arrays import Indices
from rtau.learn.head import Heads, fit_heads
from rtau.learn.scaling import fit_scaler
from rtau.learn.segments import find_segments
from rtau.learn.settings import HeadSettings
from rtau.model.backbone import Backbone
from rtau.model.head_group import View, view_of
from rtau.results import Floats
from rtau.training.corpus import Clip, Corpus

SEGMENT_SMOOTH_S = 0.1
RESTING_SHARE = 0.15  # the labelled frames with the least total intensity stand for resting faces


@dataclass(frozen=True, eq=False)
class Frames:
    """Rows are the labelled frames, then every frame of the clips."""

    names: tuple[str, ...]
    view: View
    mean: Floats  # (F,)
    scale: Floats  # (F,)
    z: Floats  # (rows, F) float32
    labels: Floats  # (rows, outputs), NaN where unlabelled
    labelled: int  # the rows that have labels
    runs: tuple[tuple[Indices, Floats], ...]  # the rows and the times of each unbroken stretch of video
    first_ridge: float  # of the labels-only heads that find the segments

    @classmethod
    def of(cls, corpus: Corpus, backbone: Backbone | None = None, first_ridge: float = 0.2) -> "Frames":
        """The layer's units or, without a layer, the features."""
        view: View = "layer" if backbone else "mean"
        videos = [clip for clip in corpus.clips if len(clip.frames) > 1]
        z = np.concatenate(
            [view_of(part, view, backbone) for part in (corpus.features, *(clip.features for clip in videos))]
        )
        mean, scale = (part.astype(np.float32) for part in fit_scaler(z))
        z -= mean
        z /= scale
        names, count = corpus.labels.names, len(corpus.labels)
        labels = np.full((len(z), len(names)), np.nan)
        labels[:count] = corpus.labels.values
        return cls(names, view, mean, scale, z, labels, count, _runs(videos, count), first_ridge)

    @cached_property
    def total(self) -> Floats:
        """(labelled,) total intensity. An output that a frame has no label for counts at its mean."""
        values = self.labels[: self.labelled]
        return np.where(np.isnan(values), np.nanmean(values, axis=0), values).sum(axis=1)

    @cached_property
    def resting(self) -> Floats:
        """z of the labelled frames that are nearest to rest."""
        return self.z[: self.labelled][self.total <= np.quantile(self.total, RESTING_SHARE)]

    def segments(self, output: int | None = None) -> list[Indices]:
        """Where an output, or else total intensity, rises in the eyes of a model that has seen only the labels."""
        found = []
        for (rows, _), scores in zip(self.runs, self._first_scores, strict=True):
            found += [rows[run] for run in find_segments(scores.sum(axis=1) if output is None else scores[:, output])]
        return found

    @cached_property
    def _first_scores(self) -> list[Floats]:
        z, settings = self.z[: self.labelled], HeadSettings("censored", self.first_ridge, 0, 0, 0, gain=False)
        # A ridge solution lies in the span of its frames, which is far smaller than F when labels are few.
        axes = np.linalg.svd(z, full_matrices=False)[2] if len(z) < z.shape[1] else np.eye(z.shape[1], dtype=np.float32)
        heads = fit_heads(z @ axes.T, self.labels[: self.labelled], settings)
        scores = Heads(heads.weights @ axes, heads.bias).predict(self.z)
        taus = np.full(len(self.names), SEGMENT_SMOOTH_S)
        return [np.maximum(smooth_clip(times, scores[rows], taus), 0) for rows, times in self.runs]


def _runs(clips: Sequence[Clip], first: int) -> tuple[tuple[Indices, Floats], ...]:
    runs: list[tuple[Indices, Floats]] = []
    for clip in clips:
        breaks = 1 + np.flatnonzero((np.diff(clip.frames) > 1) | (np.diff(clip.times) > RESTART_S) | clip.changed[1:])
        runs += zip(np.split(first + np.arange(len(clip.frames)), breaks), np.split(clip.times, breaks), strict=True)
        first += len(clip.frames)
    return tuple(runs)
