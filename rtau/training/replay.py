"""Predictions for a corpus's labelled frames, as `rtau process` would write them, from the cached features."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np

from rtau.estimator.settings import SMOOTH_MS, Settings
from rtau.estimator.smoother import smooth_clip, time_constants
from rtau.estimator.stages import Stages
from rtau.learn.arrays import Indices
from rtau.model.frozen import Model
from rtau.model.profile import Profile
from rtau.notices import NoticeLog
from rtau.pipeline.session import with_look_ahead
from rtau.results import MAX_INTENSITY, Floats, Progress, Result, silent
from rtau.training.corpus import Clip, Corpus


def replay(
    model: Model, corpus: Corpus, neutrals: Mapping[str, Profile] | None = None, progress: Progress = silent
) -> Floats:
    """Intensities (n, outputs) in the order of the labels' rows and names; NaN for an output that the model lacks.

    `neutrals` holds the resting faces of any of the subjects.
    """
    settings, labels = with_look_ahead(Settings.of(model, include="mouth")), corpus.labels
    predicted = np.full(labels.values.shape, np.nan)
    for clip, rows, places in _labelled_clips(corpus, progress):
        profile = (neutrals or {}).get(labels.subjects[rows[0]])
        wanted = dict(zip(places.tolist(), rows, strict=True))
        for place, result in zip(range(places.max() + 1), _results(clip, settings, profile), strict=False):
            if place in wanted:
                predicted[wanted[place]] = [result.faces[0].aus.get(name, np.nan) for name in labels.names]
    return predicted


def replay_scores(score: Callable[[Floats], Floats], corpus: Corpus) -> Floats:
    """The same for a method that no model can hold. `score` turns the features of m faces into (m, outputs)."""
    predicted, taus = np.empty(corpus.labels.values.shape), time_constants(corpus.labels.names, SMOOTH_MS)
    for clip, rows, places in _labelled_clips(corpus, silent):
        people = 1 + np.flatnonzero(clip.changed[1:])
        parts = zip(np.split(clip.times, people), np.split(score(clip.features), people), strict=True)
        predicted[rows] = np.concatenate([smooth_clip(times, scores, taus) for times, scores in parts])[places]
    return np.clip(predicted, 0, MAX_INTENSITY)


def _labelled_clips(corpus: Corpus, progress: Progress) -> Iterator[tuple[Clip, list[int], Indices]]:
    """Each clip that has labels, with their rows in the labels and their places in the clip."""
    rows_of: dict[Path, list[int]] = defaultdict(list)
    for row, video in enumerate(corpus.labels.videos):
        rows_of[video].append(row)
    clips = {clip.video: clip for clip in corpus.clips}
    for done, (video, rows) in enumerate(rows_of.items()):
        progress("Scoring videos", done, len(rows_of))
        yield clips[video], rows, np.searchsorted(clips[video].frames, corpus.labels.frames[rows])


def _results(clip: Clip, settings: Settings, profile: Profile | None) -> Iterator[Result]:
    """A result for each row of the clip."""
    stages = Stages(settings, {0: profile} if profile else {}, NoticeLog())
    for frame in clip.observed():
        yield from stages.feed(frame)
    yield from stages.flush()
