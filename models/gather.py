"""The features of every frame of the data, and of made-up copies of the labelled ones, in files that a rerun keeps."""

import zlib
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import rtau
from models.augment import alter, close_up, mirror
from models.scenes import hide, transplant
from rtau.face.feature_sets import FACE_2
from rtau.face.features import FeatureExtractor, aligned_crop
from rtau.face.picture import as_picture
from rtau.face.region import Region
from rtau.files.atomic import atomic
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


def shards(data: Path) -> dict[str, list[str]]:
    """The videos of each file of features."""
    folders = {"london": 100, "talk": 14, "pointing": 400, "fairface": 500, "pedfe": 40}
    groups = {}
    for folder, size in folders.items():
        videos = sorted(f"{folder}/{path.name}" for path in (data / folder).iterdir() if path.suffix != ".csv")
        groups |= {f"{folder}-{at // size:02}": videos[at : at + size] for at in range(0, len(videos), size)}
    return groups


def gather(data: Path, labelled: set[tuple[str, int]], videos: list[str], path: Path) -> None:
    """Write the rows of `videos` to `path`, unless it is there. Only the `labelled` frames are copied."""
    if path.exists():
        return
    observer, copier, rows = Observer([FACE_2.name]), Copier(data), []
    for video in videos:
        observer.reset()
        for frame in rtau.frames(data / video):
            for face in observer.observe(frame).faces:
                place = video, frame.number, frame.time
                seen = face.features[FACE_2.name].astype(np.float16), face.conditions
                rows.append((*place, SEEN, False, np.zeros((2, 3)), *seen))
                if place[:2] in labelled:
                    rng = np.random.default_rng([zlib.crc32(video.encode()), frame.number])
                    kinds = COPIES[video.split("/")[0]]
                    rows += [(*place, *copy) for copy in copier.copies(frame.image, face.landmarks, kinds, rng)]
    names = "video", "frame", "time", "kind", "mirrored", "gone", "features", "conditions"
    with atomic(path) as draft:
        np.savez(draft, **{name: np.array(column) for name, column in zip(names, zip(*rows, strict=True), strict=True)})


class Copier:
    def __init__(self, data: Path) -> None:
        self._tracker, self._describer, self._hosts = LandmarkTracker(), FeatureExtractor(), _hosts(data)

    def copies(self, image, landmarks, kinds, rng):
        """(kind, mirrored, what is gone, features, conditions) of each copy in which the tracker keeps the face."""
        near = close_up(image, landmarks)
        for kind in kinds:
            copy, gone = (image, landmarks) if kind == MIRRORED else near, np.zeros((2, 3))
            host = self._hosts[rng.integers(len(self._hosts))]
            if kind in (TRANSPLANTED, HIDDEN):
                copy = transplant(*copy, *host, rng), copy[1]
            if kind == HIDDEN:
                *copy, gone = hide(*copy, host[0], rng)
            if kind == ALTERED or (kind != MIRRORED and rng.random() < 0.6):
                copy = alter(*copy, rng)
            if mirrored := kind == MIRRORED or rng.random() < 0.5:
                copy = mirror(*copy)
            picture, (x, y, side, angle) = as_picture(copy[0]), fit_region(copy[1])[1]
            across, down, zoom, turn = rng.normal(0, JITTER, 4) * (kind != MIRRORED)
            region = Region(x + across * side, y + down * side, side * (1 + zoom), angle + turn)
            if mark := self._tracker.track(picture, region, afresh=kind == HIDDEN and rng.random() < 0.7):
                described = self._describer.describe(aligned_crop(picture, mark.landmarks), mark.landmarks)
                yield kind, mirrored, gone, FACE_2.features(described, mark).astype(np.float16), described.conditions


@cache
def _hosts(data: Path) -> list:
    """Close-ups of heads that face the camera: training photographs, sitters and talkers."""
    videos = [*(data / "london").glob("*_neutral.jpg"), *(data / "talk").iterdir()] * 2
    videos += [data / video for video in pd.read_csv(data / "fairface-train.csv").video[:300]]
    observer, hosts = Observer(), []
    for video in sorted(videos):
        with rtau.frames(video) as source:
            frame = next(iter(source))
        observer.reset()
        faces = observer.observe(frame).faces
        hosts += [close_up(frame.image, face.landmarks) for face in faces if face.conditions.turn < 0.3]
    return hosts
