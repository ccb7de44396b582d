"""The tracker's output on disk: landmarks and aligned crops. Features are quick to compute from those."""

import hashlib
import logging
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rtau.errors import OutputError
from rtau.face.appearance import SIZE
from rtau.face.features import aligned_crop
from rtau.face.observer import Observer
from rtau.face.picture import as_picture
from rtau.face.tracker import Tracker, fit_region
from rtau.files import atomic, cache_folder, sha256
from rtau.results import Floats, Frame, Image
from rtau.training.augment import alter
from rtau.video.sources import frames

log = logging.getLogger(__name__)

REVISION = 3  # raise it when tracking, the crop or `alter` changes, so that older entries are passed over


@dataclass(frozen=True, eq=False)
class TrackedVideo:
    """The face that `rtau process` would follow through a video, in the m frames where it was found."""

    times: Floats  # (frames,) seconds, of every frame
    frames: NDArray[np.int64]  # (m,) from 1
    changed: NDArray[np.bool_]  # (m,) it may be another person than in the row before
    landmarks: Floats  # (m, 478, 3)
    crops: Image  # (m, SIZE, SIZE)


Row = tuple[int, bool, Floats, Image]


class TrackCache:
    """Entries are named by the video's content, so a video may be moved, and one that is edited is tracked again."""

    def __init__(self) -> None:
        self._folder = cache_folder() / "tracks"
        self._writable = True

    def track(self, video: Path) -> TrackedVideo:
        return self._entry(video, "", lambda: self._follow(video))

    def altered(self, video: Path, wanted: Sequence[int], copies: int) -> TrackedVideo:
        """Altered copies of the frames numbered `wanted`, tracked anew. A copy that hides the face is left out."""
        return self._entry(video, f"{sorted(wanted)} {copies}", lambda: self._alter(video, set(wanted), copies))

    def close(self) -> None:
        for name in ("_observer", "_tracker"):
            vars(self).pop(name, None)

    @cached_property
    def _observer(self) -> Observer:
        return Observer()

    @cached_property
    def _tracker(self) -> Tracker:
        return Tracker()

    def _entry(self, video: Path, variant: str, make: Callable[[], TrackedVideo]) -> TrackedVideo:
        if not video.is_file():
            return make()  # a folder of images, or the error for a missing file
        key = hashlib.sha256(f"{REVISION} {sha256(video)} {variant}".encode()).hexdigest()
        path = self._folder / f"{key[:32]}.npz"
        try:
            with np.load(path) as stored:
                return TrackedVideo(*(stored[field.name] for field in fields(TrackedVideo)))
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            track = make()
        if self._writable:
            try:
                with atomic(path) as draft:
                    np.savez(draft, **vars(track))
            except OutputError as error:
                self._writable = False
                log.warning("%s; going on without the cache, which RTAU_CACHE can move", error)
        return track

    def _follow(self, video: Path) -> TrackedVideo:
        self._observer.reset()
        times, rows = [], []
        for number, frame in _numbered(frames(video)):
            times += [frame.time] * (number - len(times))
            rows += [(number, face.changed, face.landmarks, face.crop) for face in self._observer.observe(frame).faces]
        return _stack(np.array(times), rows)

    def _alter(self, video: Path, wanted: set[int], copies: int) -> TrackedVideo:
        track = self.track(video)
        found = dict(zip(track.frames.tolist(), track.landmarks, strict=True))
        rows: list[Row] = []
        with closing(frames(video)) as source:
            for number, frame in _numbered(source):
                if number > max(wanted):
                    break
                if number in wanted and number in found:
                    rng = np.random.default_rng([number, *np.abs(found[number][0]).astype(int)])
                    for _ in range(copies):
                        image, moved = alter(frame.image, found[number], rng)
                        picture = as_picture(image)
                        if mark := self._tracker.track(picture, fit_region(moved)[1]):
                            rows.append((number, True, mark.landmarks, aligned_crop(picture, mark.landmarks)))
        return _stack(track.times, rows)


def _numbered(source: Iterable[Frame]) -> Iterator[tuple[int, Frame]]:
    """Labels count a folder's images, and a video's frames, of which damage may have destroyed some."""
    return ((place if frame.source else frame.number, frame) for place, frame in enumerate(source, 1))


def _stack(times: Floats, rows: list[Row]) -> TrackedVideo:
    numbers, changed, landmarks, crops = zip(*rows, strict=True) if rows else ((), (), (), ())
    return TrackedVideo(
        times,
        np.array(numbers, np.int64),
        np.array(changed, bool),
        np.array(landmarks, np.float32).reshape(-1, 478, 3),
        np.array(crops, np.uint8).reshape(-1, SIZE, SIZE),
    )
