"""Predictions for a corpus's labelled frames, as `rtau process` would write them, from the cached features."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from rtau.datasets.footage import Footage
from rtau.estimator.frame_queue import FrameQueue
from rtau.estimator.preparation import prepare
from rtau.estimator.settings import SMOOTH_MS, Settings
from rtau.estimator.smoother import smooth_clip, time_constants
from rtau.learn.arrays import Indices
from rtau.model.frozen import Model
from rtau.model.profile import Profile
from rtau.pipeline.session import with_look_ahead
from rtau.results import MAX_INTENSITY, Floats, Progress, Result, silent
from rtau.training.corpus import Clip, Corpus


class _LabelledClip(NamedTuple):
    clip: Clip
    label_rows: list[int]  # of its labelled frames, in the labels ...
    clip_rows: Indices  # ... and in the clip


def replay(
    model: Model, corpus: Corpus, neutrals: Mapping[str, Profile] | None = None, progress: Progress = silent
) -> Floats:
    """Intensities (n, outputs) in the order of the labels' rows and names; NaN for an output that the model lacks.

    `neutrals` holds the resting faces of any of the subjects.
    """
    settings = with_look_ahead(Settings.of(model, include="mouth"))
    labels = corpus.labels
    neutrals = neutrals or {}
    predicted = np.full(labels.values.shape, np.nan)
    for clip, label_rows, clip_rows in _labelled_clips(corpus, progress):
        subject = labels.subjects[label_rows[0]]
        results = replay_clip(clip, replace(settings, neutral=neutrals.get(subject)))
        label_row_of = dict(zip(clip_rows.tolist(), label_rows, strict=True))
        for clip_row, result in enumerate(islice(results, max(label_row_of) + 1)):
            if clip_row in label_row_of:
                intensities = result.faces[0].aus
                predicted[label_row_of[clip_row]] = [intensities.get(name, np.nan) for name in labels.names]
    return predicted


def replay_scores(score: Callable[[Floats], Floats], corpus: Corpus) -> Floats:
    """The same for a method that no model can hold. `score` turns the features of m faces into (m, outputs)."""
    taus = time_constants(corpus.labels.names, SMOOTH_MS)
    predicted = np.empty(corpus.labels.values.shape)
    for clip, label_rows, clip_rows in _labelled_clips(corpus, silent):
        cuts = 1 + np.flatnonzero(clip.changed[1:])  # the smoother starts again with each person
        smoothed = []
        for times, scores in zip(np.split(clip.times, cuts), np.split(score(clip.features), cuts), strict=True):
            smoothed.append(smooth_clip(times, scores, taus))
        predicted[label_rows] = np.concatenate(smoothed)[clip_rows]
    return np.clip(predicted, 0, MAX_INTENSITY)


def replay_clip(clip: Clip, settings: Settings) -> Iterator[Result]:
    """A result for each row of the clip."""
    queue = FrameQueue(prepare(settings))
    for frame in clip.observed():
        yield from queue.feed(frame)
    yield from queue.flush()


def _labelled_clips(corpus: Corpus, progress: Progress) -> Iterator[_LabelledClip]:
    rows_by_footage = corpus.labels.rows_by_footage()
    clips = {Footage(clip.video, clip.crop): clip for clip in corpus.clips}
    for done, (footage, label_rows) in enumerate(rows_by_footage.items()):
        progress("Scoring videos", done, len(rows_by_footage))
        clip = clips[footage]
        yield _LabelledClip(clip, label_rows, np.searchsorted(clip.frames, corpus.labels.frames[label_rows]))
