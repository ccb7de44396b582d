"""The features of every frame of the data, and of made-up copies of the labelled ones, in files that a rerun keeps."""

import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import rtau
from models.augment import alter, close_up, mirror
from models.scenes import hide, transplant
from rtau.face.feature_sets import FACE_2
from rtau.face.features import FeatureExtractor, ImageConditions, aligned_crop
from rtau.face.picture import as_picture
from rtau.face.region import Region
from rtau.files.atomic import atomic
from rtau.results import PARTS, Floats, Image
from rtau.tracking.landmark_tracker import LandmarkTracker, fit_region
from rtau.tracking.observer import Observer

SEEN, MIRRORED, ALTERED, TRANSPLANTED, HIDDEN = range(5)  # the kinds of row
COPIES = {  # of each labelled frame, by the folder that it is from
    "fairface": [MIRRORED, *[ALTERED] * 4, HIDDEN],
    "pedfe": [MIRRORED, *[ALTERED] * 2, *[TRANSPLANTED] * 6, HIDDEN],
    "talk": [MIRRORED, *[ALTERED] * 8, *[HIDDEN] * 4],
    "london": [MIRRORED, *[ALTERED] * 12, *[HIDDEN] * 12],
}
JITTER = 0.02  # of a copy's crop, as on a head that moves
_NOTHING_GONE = np.zeros((2, len(PARTS)))
VIDEOS_PER_SHARD = {"london": 100, "talk": 14, "pointing": 400, "fairface": 500, "pedfe": 40}
MAX_HOST_TURN_RAD = 0.3


class ShardRow(NamedTuple):
    """One face. A shard holds an array under each of these names."""

    video: str
    frame: int
    time: float  # seconds
    kind: int
    mirrored: bool
    gone: Floats  # (2, PARTS): the share of each part that is painted over, on its worse side and on both
    features: Floats  # float16, of `face-2`
    conditions: ImageConditions


def shards(data: Path) -> dict[str, list[str]]:
    """The videos of each *shard*, or file of features."""
    videos_by_shard = {}
    for folder, size in VIDEOS_PER_SHARD.items():
        videos = sorted(f"{folder}/{path.name}" for path in (data / folder).iterdir() if path.suffix != ".csv")
        for number, first in enumerate(range(0, len(videos), size)):
            videos_by_shard[f"{folder}-{number:02}"] = videos[first : first + size]
    return videos_by_shard


def gather(data: Path, labelled: set[tuple[str, int]], videos: list[str], path: Path) -> None:
    """Write the rows of `videos` to `path`, unless it is there. Only the `labelled` frames are copied."""
    if path.exists():
        return
    observer = Observer([FACE_2.name])
    augmenter = Augmenter(data)
    rows = []
    for video in videos:
        observer.reset()
        for frame in rtau.frames(data / video):
            for face in observer.observe(frame).faces:
                features = face.features[FACE_2.name].astype(np.float16)
                row = ShardRow(video, frame.number, frame.time, SEEN, False, _NOTHING_GONE, features, face.conditions)
                rows.append(row)
                if (video, frame.number) in labelled:
                    rows += augmenter.copies(row, frame.image, face.landmarks)
    columns = {name: np.array([getattr(row, name) for row in rows]) for name in ShardRow._fields}
    with atomic(path) as temporary:
        np.savez(temporary, **columns)


class Augmenter:
    """Makes the `COPIES` of a labelled frame, and extracts their features."""

    def __init__(self, data: Path) -> None:
        self._tracker = LandmarkTracker()
        self._extractor = FeatureExtractor()
        self._hosts = _hosts(data)

    def copies(self, original: ShardRow, image: Image, landmarks: Floats) -> Iterator[ShardRow]:
        """A row for each copy in which the tracker keeps the face. A frame always gives the same copies."""
        rng = np.random.default_rng([zlib.crc32(original.video.encode()), original.frame])
        data_set = original.video.split("/")[0]
        close = close_up(image, landmarks)
        for kind in COPIES[data_set]:
            source = (image, landmarks) if kind == MIRRORED else close
            copy, copy_landmarks, gone = self._paint(kind, *source, rng)
            mirrored = kind == MIRRORED or rng.random() < 0.5
            if mirrored:
                copy, copy_landmarks = mirror(copy, copy_landmarks)

            picture = as_picture(copy)
            region = _jittered_region(copy_landmarks, kind, rng)
            afresh = kind == HIDDEN and rng.random() < 0.7
            tracked = self._tracker.track(picture, region, afresh=afresh)
            if tracked is None:
                continue
            described = self._extractor.describe(aligned_crop(picture, tracked.points), tracked.points)
            features = FACE_2.features(described, tracked).astype(np.float16)
            yield original._replace(
                kind=kind, mirrored=mirrored, gone=gone, features=features, conditions=described.conditions
            )

    def _paint(
        self, kind: int, image: Image, landmarks: Floats, rng: np.random.Generator
    ) -> tuple[Image, Floats, Floats]:
        """A copy's picture, its landmarks, and what of it is gone."""
        gone = _NOTHING_GONE
        host, host_landmarks = self._hosts[rng.integers(len(self._hosts))]
        if kind in (TRANSPLANTED, HIDDEN):
            image = transplant(image, landmarks, host, host_landmarks, rng)
        if kind == HIDDEN:
            image, landmarks, gone = hide(image, landmarks, host, rng)
        is_altered = kind == ALTERED or (kind != MIRRORED and rng.random() < 0.6)
        if is_altered:
            image, landmarks = alter(image, landmarks, rng)
        return image, landmarks, gone


def _jittered_region(landmarks: Floats, kind: int, rng: np.random.Generator) -> Region:
    """The tracker's crop, a little off. A plain mirror image keeps the exact one."""
    _, (x, y, side, angle) = fit_region(landmarks)
    jitter = rng.normal(0, JITTER, 4)
    if kind == MIRRORED:
        jitter[:] = 0
    across, down, zoom, turn = jitter
    return Region(x + across * side, y + down * side, side * (1 + zoom), angle + turn)


@cache
def _hosts(data: Path) -> list[tuple[Image, Floats]]:
    """Close-ups of heads that face the camera, to transplant faces into: photographs, portraits and talkers."""
    videos = [*(data / "london").glob("*_neutral.jpg"), *(data / "talk").iterdir()] * 2
    videos += [data / video for video in pd.read_csv(data / "fairface-train.csv").video[:300]]
    observer = Observer()
    hosts = []
    for video in sorted(videos):
        with rtau.frames(video) as source:
            frame = next(iter(source))
        observer.reset()
        for face in observer.observe(frame).faces:
            if face.conditions.turn < MAX_HOST_TURN_RAD:
                hosts.append(close_up(frame.image, face.landmarks))
    return hosts
