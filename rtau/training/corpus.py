"""Labels joined to the features of their videos: what training and evaluation start from."""

import logging
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rtau.crops import Crop
from rtau.datasets.footage import Footage
from rtau.datasets.labels import Labels
from rtau.errors import InputError
from rtau.face.feature_sets import CURRENT_FEATURES
from rtau.face.features import ImageConditions
from rtau.files import PathLike
from rtau.learn.arrays import Indices
from rtau.results import Floats, Progress, Result, silent
from rtau.tracking.clock import RESTART_S, Clock
from rtau.tracking.observer import Observation, ObservedFrame
from rtau.training.cache import TrackCache
from rtau.training.tracks import FootageTracker, TrackedVideo
from rtau.training.whose_face import FaceCheck
from rtau.video.discovery import discover

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Clip:
    """A video's m frames in which the face was found."""

    video: Path
    subjects: frozenset[str]  # none for unlabelled video
    frames: NDArray[np.int64]  # (m,) from 1
    times: Floats  # (m,) seconds
    changed: NDArray[np.bool_]  # (m,) it may be another person than in the row before
    features: Floats  # (m, ...) under `CURRENT_FEATURES`
    conditions: Floats  # (m, ...), as `ImageConditions`
    crop: Crop | None = None  # the part of the picture that was read

    @property
    def stretches(self) -> list[Indices]:
        """Its rows, cut wherever tracking was broken."""
        face_was_lost = np.diff(self.frames) > 1
        time_jumped = np.diff(self.times) > RESTART_S
        cuts = 1 + np.flatnonzero(face_was_lost | time_jumped | self.changed[1:])
        return np.split(np.arange(len(self.frames)), cuts)

    def observed(self) -> Iterator[ObservedFrame]:
        """Its frames as the observer gave them."""
        clock = Clock()
        for row, time in enumerate(self.times.tolist()):
            is_fresh = clock.tick(time)
            features = {CURRENT_FEATURES.name: self.features[row].astype(np.float32)}
            conditions = ImageConditions(*self.conditions[row].tolist())
            face = Observation(0, bool(self.changed[row]), features, conditions, time=clock.now)
            result = Result(int(self.frames[row]), time, ())
            yield ObservedFrame(result, clock.now, is_fresh, [face])


@dataclass(frozen=True, eq=False)
class Corpus:
    """Labelled frames with their features, and the video around them."""

    labels: Labels  # the n rows in whose frame a face was found
    features: Floats  # (n, ...) under `CURRENT_FEATURES`
    clips: tuple[Clip, ...]  # every frame of the labelled and the unlabelled videos

    def with_labels(self, rows: ArrayLike) -> "Corpus":
        """Only the labels that a mask or a list of distinct rows picks. All the video stays."""
        kept = np.arange(len(self.labels))[np.asarray(rows)]
        return Corpus(self.labels.take(kept), self.features[kept], self.clips)

    def of_subjects(self, subjects: Collection[str]) -> "Corpus":
        """These people's labels, and no video that is known to show anyone else."""
        is_theirs = [subject in subjects for subject in self.labels.subjects]
        clips = tuple(clip for clip in self.clips if clip.subjects.issubset(subjects))
        return replace(self.with_labels(is_theirs), clips=clips)


def load_corpus(
    labels: Labels, unlabelled: Iterable[PathLike] = (), *, whole: bool = True, progress: Progress = silent
) -> Corpus:
    """Track each video, or take it from the cache. `unlabelled` names more videos, or folders of them.

    A labelled frame in which no face is found is left out, with a warning. Unless the videos are wanted `whole`, only
    the second around each labelled frame is read, and some seconds of each unlabelled video.
    """
    rows_by_footage = _rows_by_footage(labels)
    labelled_videos = set(labels.videos)
    for video_file in discover(list(unlabelled)):
        video = Path(video_file.path).resolve()
        if video not in labelled_videos:
            rows_by_footage[Footage(video)] = []

    tracker = FootageTracker()
    cache = TrackCache(tracker)
    face_check = FaceCheck(tracker)
    clips = []
    features_by_row: dict[int, Floats] = {}
    ambiguous_count = 0
    for done, (footage, rows) in enumerate(rows_by_footage.items()):
        progress("Reading videos", done, len(rows_by_footage))
        numbers = labels.frames[rows].tolist()
        ambiguous = face_check.ambiguous_frames(footage, numbers, _line_of(labels, rows[0])) if rows else set()
        ambiguous_count += len(ambiguous)
        tracked = cache.track(footage) if whole else tracker.track_around(footage, numbers)
        _check_frames_exist(labels, rows, frame_count=tracked.last_frame)
        clips.append(_clip(footage, {labels.subjects[row] for row in rows}, tracked))
        clear_rows = [row for row in rows if labels.frames[row] not in ambiguous]
        features_by_row |= _labelled_features(labels, clear_rows, tracked)
    face_check.warn()

    kept = sorted(features_by_row)
    if not kept:
        found = "no face on its own" if ambiguous_count else "no face"
        raise InputError(f"{found} was found in any frame that {labels.path} labels")
    faceless = len(labels) - len(kept) - ambiguous_count
    if faceless:
        log.warning("no face was found in %d of %d labelled frames; they are left out", faceless, len(labels))
    features = np.array([features_by_row[row] for row in kept], np.float32)
    return Corpus(labels.take(kept), features, tuple(clips))


def _rows_by_footage(labels: Labels) -> dict[Footage, list[int]]:
    """The rows that label each. A missing video is refused here, before any is tracked."""
    rows_by_footage = labels.rows_by_footage()
    for (video, _), rows in rows_by_footage.items():
        if not video.exists():
            raise InputError(f"{_line_of(labels, rows[0])}: {video} does not exist; check it, or give --root")
    return rows_by_footage


def _check_frames_exist(labels: Labels, rows: list[int], frame_count: int) -> None:
    for row in rows:
        if labels.frames[row] > frame_count:
            raise InputError(
                f"{_line_of(labels, row)}: frame {labels.frames[row]} is past the end of {labels.videos[row].name}, "
                f"whose last frame is {frame_count}"
            )


def _line_of(labels: Labels, row: int) -> str:
    return f"{labels.path} line {labels.lines[row]}"


def _clip(footage: Footage, subjects: set[str], tracked: TrackedVideo) -> Clip:
    return Clip(
        video=footage.video,
        subjects=frozenset(subjects),
        frames=tracked.frames,
        times=tracked.times,
        changed=tracked.changed,
        features=tracked.features,
        conditions=tracked.conditions,
        crop=footage.crop,
    )


def _labelled_features(labels: Labels, rows: list[int], tracked: TrackedVideo) -> dict[int, Floats]:
    """The features of those of a video's labelled `rows` that show a face."""
    position_of_frame = {frame: position for position, frame in enumerate(tracked.frames.tolist())}
    features_by_row = {}
    for row in rows:
        position = position_of_frame.get(labels.frames[row])
        if position is not None:
            features_by_row[row] = tracked.features[position]
    return features_by_row
