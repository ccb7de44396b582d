"""Labels joined to the features of their videos: what training and evaluation start from."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rtau.datasets.labels import Labels
from rtau.errors import InputError
from rtau.face.feature_sets import FACE_2
from rtau.face.features import ImageConditions
from rtau.files import PathLike
from rtau.results import Floats, Progress, Result, silent
from rtau.tracking.clock import Clock
from rtau.tracking.observer import Observation, ObservedFrame
from rtau.training.cache import TrackCache
from rtau.video.sources import discover

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Clip:
    """A video's m frames in which the face was found."""

    video: Path
    subjects: frozenset[str]  # none for unlabelled video
    frames: NDArray[np.int64]  # (m,) from 1
    times: Floats  # (m,) seconds
    changed: NDArray[np.bool_]  # (m,) it may be another person than in the row before
    features: Floats  # (m, ...) under `face-2`
    conditions: Floats  # (m, ...), as `ImageConditions`

    def observed(self) -> Iterator[ObservedFrame]:
        """Its frames as the observer gave them."""
        clock = Clock()
        for row, time in enumerate(self.times.tolist()):
            fresh, conditions = clock.tick(time), ImageConditions(*self.conditions[row].tolist())
            face = Observation(
                0, bool(self.changed[row]), {FACE_2.name: self.features[row].astype(np.float32)}, conditions
            )
            yield ObservedFrame(Result(int(self.frames[row]), time, ()), clock.now, fresh, [face])


@dataclass(frozen=True, eq=False)
class Corpus:
    labels: Labels  # the n rows in whose frame a face was found
    features: Floats  # (n, ...) under `face-2`
    clips: tuple[Clip, ...]  # every frame of the labelled and the unlabelled videos

    def with_labels(self, rows: ArrayLike) -> "Corpus":
        """Only the labels that a mask or a list of distinct rows picks. All the video stays."""
        kept = np.arange(len(self.labels))[np.asarray(rows)]
        return Corpus(self.labels.take(kept), self.features[kept], self.clips)

    def of_subjects(self, subjects: Collection[str]) -> "Corpus":
        """These people's labels, and no video that is known to show anyone else."""
        clips = tuple(clip for clip in self.clips if clip.subjects <= set(subjects))
        return replace(self.with_labels([subject in subjects for subject in self.labels.subjects]), clips=clips)


def load_corpus(labels: Labels, unlabelled: Iterable[PathLike] = (), *, progress: Progress = silent) -> Corpus:
    """Track each video, or take it from the cache. `unlabelled` names more videos, or folders of them."""
    rows_of: dict[Path, list[int]] = defaultdict(list)
    for row, video in enumerate(labels.videos):
        rows_of[video].append(row)
    for video, rows in rows_of.items():
        if not video.exists():
            raise InputError(
                f"{labels.path} line {labels.lines[rows[0]]}: {video} does not exist; check it, or give --root"
            )
    for entry in discover(list(unlabelled)) if unlabelled else ():
        rows_of.setdefault(Path(entry.path).resolve(), [])

    cache, clips = TrackCache(), []
    found: dict[int, Floats] = {}
    for done, (video, rows) in enumerate(rows_of.items()):
        progress("Reading videos", done, len(rows_of))
        track = cache.track(video)
        _check_frames(labels, rows, len(track.times))
        subjects, times = frozenset(labels.subjects[row] for row in rows), track.times[track.frames - 1]
        clips.append(Clip(video, subjects, track.frames, times, track.changed, track.features, track.conditions))
        places = {frame: place for place, frame in enumerate(track.frames.tolist())}
        found |= {row: track.features[places[frame]] for row in rows if (frame := labels.frames[row]) in places}

    kept = sorted(found)
    if not kept:
        raise InputError(f"no face was found in any frame that {labels.path} labels")
    if missing := len(labels) - len(kept):
        log.warning("no face was found in %d of %d labelled frames; they are left out", missing, len(labels))
    features = np.array([found[row] for row in kept], np.float32)
    return Corpus(labels.take(kept), features, tuple(clips))


def _check_frames(labels: Labels, rows: list[int], count: int) -> None:
    for row in rows:
        if labels.frames[row] > count:
            place, video = f"{labels.path} line {labels.lines[row]}", labels.videos[row].name
            raise InputError(
                f"{place}: frame {labels.frames[row]} is past the end of {video}, whose last frame is {count}"
            )
