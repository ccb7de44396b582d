"""A corpus as the learners take it: scaled rows, their labels, and the runs of rows along which intensity rises."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rtau.estimator.smoother import smooth_clip
from rtau.face.feature_sets import FACE_1
from rtau.learn.arrays import Indices
from rtau.learn.head import Heads, fit_heads
from rtau.learn.scaling import fit_scaler
from rtau.learn.segments import find_segments
from rtau.learn.settings import HeadSettings
from rtau.model.backbone import Backbone
from rtau.model.head_group import View, view_of
from rtau.results import Floats
from rtau.training.corpus import Clip, Corpus

SEGMENT_SMOOTH_S = 0.1  # the time constant of the scores in which segments are sought
RESTING_SHARE = 0.15  # the labelled frames with the least total intensity stand for resting faces


@dataclass(frozen=True, eq=False)
class UnbrokenVideo:
    """Consecutive frames of one person, with no gap between them."""

    rows: Indices  # (frames,) in `TrainingFrames.z`
    times: Floats  # (frames,) seconds


@dataclass(frozen=True, eq=False)
class TrainingFrames:
    """A corpus as one matrix. Its rows are the labelled frames, and then every frame of the clips."""

    names: tuple[str, ...]  # of the outputs
    view: View
    feature_set: str  # the oldest that holds all that the view reads
    mean: Floats  # (features,)
    scale: Floats  # (features,)
    z: Floats  # (rows, features) float32: the features less `mean`, over `scale`
    labels: Floats  # (rows, outputs), NaN where unlabelled
    labelled_count: int  # the rows that have labels
    videos: tuple[UnbrokenVideo, ...]
    segment_ridge: float  # of the labels-only heads that find the segments

    @classmethod
    def of(cls, corpus: Corpus, backbone: Backbone | None = None, segment_ridge: float = 0.2) -> "TrainingFrames":
        """The corpus in the units of `backbone` or, without one, in plain features."""
        view: View = "layer" if backbone else "mean"
        clips = [clip for clip in corpus.clips if len(clip.frames) > 1]
        parts = [corpus.features, *(clip.features for clip in clips)]
        z = np.concatenate([view_of(features, view, backbone) for features in parts])
        mean, scale = (statistic.astype(np.float32) for statistic in fit_scaler(z))
        z -= mean
        z /= scale

        labelled_count = len(corpus.labels)
        labels = np.full((len(z), len(corpus.labels.names)), np.nan)
        labels[:labelled_count] = corpus.labels.values
        return cls(
            names=corpus.labels.names,
            view=view,
            feature_set=backbone.feature_set if backbone else FACE_1.name,
            mean=mean,
            scale=scale,
            z=z,
            labels=labels,
            labelled_count=labelled_count,
            videos=_split_at_gaps(clips, first_row=labelled_count),
            segment_ridge=segment_ridge,
        )

    @cached_property
    def total_intensity(self) -> Floats:
        """(labelled_count,) the sum of each frame's labels. An output that it has no label for counts at its mean."""
        labels = self.labels[: self.labelled_count]
        return np.where(np.isnan(labels), np.nanmean(labels, axis=0), labels).sum(axis=1)

    @cached_property
    def resting(self) -> Floats:
        """The rows of `z` for the labelled frames that are nearest to rest."""
        is_resting = self.total_intensity <= np.quantile(self.total_intensity, RESTING_SHARE)
        return self.z[: self.labelled_count][is_resting]

    def segments(self, output: int | None = None) -> list[Indices]:
        """The runs of rows along which an output rises, or for None, total intensity.

        The video has no labels, so this goes by a model that has seen only the labelled frames.
        """
        segments = []
        for video, scores in zip(self.videos, self._video_scores, strict=True):
            intensity = scores.sum(axis=1) if output is None else scores[:, output]
            segments += [video.rows[segment] for segment in find_segments(intensity)]
        return segments

    @cached_property
    def _video_scores(self) -> list[Floats]:
        """For each of `videos`, the smoothed scores (frames, outputs) of the labels-only heads."""
        scores = self._fit_labels_only().predict(self.z)
        time_constants = np.full(len(self.names), SEGMENT_SMOOTH_S)
        video_scores = []
        for video in self.videos:
            smoothed = smooth_clip(video.times, scores[video.rows], time_constants)
            video_scores.append(np.maximum(smoothed, 0))
        return video_scores

    def _fit_labels_only(self) -> Heads:
        z = self.z[: self.labelled_count]
        frame_count, feature_count = z.shape
        # A ridge solution lies in the span of its frames, which is far smaller than the features when labels are few.
        if frame_count < feature_count:
            axes = np.linalg.svd(z, full_matrices=False).Vh
        else:
            axes = np.eye(feature_count, dtype=np.float32)
        settings = HeadSettings("censored", ridge=self.segment_ridge, rank=0, smooth=0, nonneg=0, gain=False)
        heads = fit_heads(z @ axes.T, self.labels[: self.labelled_count], settings)
        return Heads(heads.weights @ axes, heads.bias)


def _split_at_gaps(clips: Sequence[Clip], first_row: int) -> tuple[UnbrokenVideo, ...]:
    """The clips, whose frames follow one another in `z` from `first_row`, cut wherever tracking was broken."""
    videos = []
    for clip in clips:
        videos += [UnbrokenVideo(first_row + rows, clip.times[rows]) for rows in clip.stretches]
        first_row += len(clip.frames)
    return tuple(videos)
