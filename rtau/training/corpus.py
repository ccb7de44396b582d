"""Labels joined to the features of their videos: what training and evaluation start from."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rtau.datasets.labels import Labels
from rtau.errors import InputError
from rtau.face.clock import Clock
from rtau.face.features import FEATURES, Conditions, Describer
from rtau.face.observer import Observation, Observed
from rtau.face.recipes import FACE_1
from rtau.files import PathLike
from rtau.results import Floats, Progress, Result, silent
from rtau.training.cache import TrackCache, TrackedVideo
from rtau.video.sources import discover

log = logging.getLogger(__name__)

COPIES = 5  # altered copies of a labelled frame ...
SUBJECT_COPIES = 48  # ... or more, to give a person with few labels this many
MAX_ALTERED_FRAMES = 4000  # of more labelled frames than this, only an even share is altered


@dataclass(frozen=True, eq=False)
class Clip:
    """A video's m frames in which the face was found."""

    video: Path
    subjects: frozenset[str]  # none for unlabelled video
    frames: NDArray[np.int64]  # (m,) from 1
    times: Floats  # (m,) seconds
    changed: NDArray[np.bool_]  # (m,) it may be another person than in the row before
    features: Floats  # (m, 2, FEATURES)
    conditions: Floats  # (m, 4), as `Conditions`

    def observed(self) -> Iterator[Observed]:
        """Its frames as the observer gave them."""
        clock = Clock()
        for row, time in enumerate(self.times.tolist()):
            fresh, conditions = clock.tick(time), Conditions(*self.conditions[row].tolist())
            face = Observation(0, bool(self.changed[row]), {FACE_1.name: self.features[row]}, conditions)
            yield Observed(Result(int(self.frames[row]), time, ()), clock.now, fresh, [face])


@dataclass(frozen=True, eq=False)
class Corpus:
    labels: Labels  # the n rows in whose frame a face was found
    features: Floats  # (n, 2, FEATURES)
    clips: tuple[Clip, ...]  # every frame of the labelled and the unlabelled videos
    altered: Floats  # (a, 2, FEATURES) of altered copies of labelled frames ...
    origins: NDArray[np.int64]  # (a,) ... and the row of `labels` that each was made from

    def with_labels(self, rows: ArrayLike) -> "Corpus":
        """Only the labels that a mask or a list of distinct rows picks. All the video stays."""
        kept = np.arange(len(self.labels))[np.asarray(rows)]
        moved = np.full(len(self.labels), -1)
        moved[kept] = np.arange(len(kept))
        copies = moved[self.origins] >= 0
        origins = moved[self.origins[copies]]
        return Corpus(self.labels.take(kept), self.features[kept], self.clips, self.altered[copies], origins)

    def of_subjects(self, subjects: Collection[str]) -> "Corpus":
        """These people's labels, and no video that is known to show anyone else."""
        clips = tuple(clip for clip in self.clips if clip.subjects <= set(subjects))
        return replace(self.with_labels([subject in subjects for subject in self.labels.subjects]), clips=clips)


def load_corpus(
    labels: Labels, unlabelled: Iterable[PathLike] = (), *, alter: bool = False, progress: Progress = silent
) -> Corpus:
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

    describer, clips = Describer(), []
    found: dict[int, Floats] = {}
    altered, origins = [np.zeros((0, 2, FEATURES), np.float32)], []
    copies = _copies(labels) if alter else np.zeros(len(labels), int)
    with closing(TrackCache()) as cache:
        for done, (video, rows) in enumerate(rows_of.items()):
            progress("Reading videos", done, len(rows_of))
            track = cache.track(video)
            _check_frames(labels, rows, len(track.times))
            clip = describe_track(video, frozenset(labels.subjects[row] for row in rows), track, describer)
            clips.append(clip)
            places = {frame: place for place, frame in enumerate(clip.frames.tolist())}
            found |= {row: clip.features[places[frame]] for row in rows if (frame := labels.frames[row]) in places}
            if wanted := {int(labels.frames[row]): row for row in rows if copies[row] and row in found}:
                track = cache.altered(video, list(wanted), int(copies[rows].max()))
                altered.append(describe_track(video, frozenset(), track, describer).features)
                origins += [wanted[frame] for frame in track.frames.tolist()]

    kept = sorted(found)
    if not kept:
        raise InputError(f"no face was found in any frame that {labels.path} labels")
    if missing := len(labels) - len(kept):
        log.warning("no face was found in %d of %d labelled frames; they are left out", missing, len(labels))
    features = np.array([found[row] for row in kept])
    return Corpus(labels.take(kept), features, tuple(clips), np.concatenate(altered), np.searchsorted(kept, origins))


def describe_track(video: Path, subjects: frozenset[str], track: TrackedVideo, describer: Describer) -> Clip:
    count = len(track.frames)
    features, conditions = np.empty((count, 2, FEATURES), np.float32), np.empty((count, 4))
    for row, (crop, landmarks) in enumerate(zip(track.crops, track.landmarks, strict=True)):
        features[row], _, conditions[row] = describer.describe(crop, landmarks)
    return Clip(video, subjects, track.frames, track.times[track.frames - 1], track.changed, features, conditions)


def _check_frames(labels: Labels, rows: list[int], count: int) -> None:
    for row in rows:
        if labels.frames[row] > count:
            place, video = f"{labels.path} line {labels.lines[row]}", labels.videos[row].name
            raise InputError(
                f"{place}: frame {labels.frames[row]} is past the end of {video}, whose last frame is {count}"
            )


def _copies(labels: Labels) -> NDArray[np.int64]:
    """How many altered copies to make of each row."""
    chosen = np.arange(len(labels)) % math.ceil(len(labels) / MAX_ALTERED_FRAMES) == 0
    counts = Counter(labels.subjects)
    return chosen * np.array([max(COPIES, SUBJECT_COPIES // counts[subject]) for subject in labels.subjects])
