"""Following the one face that a video's labels are about, through all of it or only around some frames."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rtau.datasets.footage import Footage
from rtau.face.feature_sets import CURRENT_FEATURES
from rtau.face.features import ImageConditions
from rtau.results import Floats, Frame
from rtau.tracking.clock import RESTART_S
from rtau.tracking.observer import Observation, Observer
from rtau.tracking.single_frame import FrameInspector
from rtau.video.picking import count_frames, frames_at, frames_at_ahead, second_around
from rtau.video.sources import frames

UNLABELLED_PLACES = 20  # spread evenly over a video that has no labels


@dataclass(frozen=True, eq=False)
class TrackedVideo:
    """The face that `rtau process` would follow through a video, in the m frames where it was found."""

    last_frame: int  # of those that were read
    frames: NDArray[np.int64]  # (m,) from 1
    times: Floats  # (m,) seconds
    changed: NDArray[np.bool_]  # (m,) it may be another person than in the row before
    features: Floats  # (m, *CURRENT_FEATURES.shape), in half precision to save memory
    conditions: Floats  # (m, ...), as `ImageConditions`


class FootageTracker:
    """Tracks one video after another. A video may also be an image, or a folder of them."""

    def track(self, footage: Footage) -> TrackedVideo:
        """Every frame."""
        return self._follow(footage, _numbered(frames(footage.video)))

    def track_around(self, footage: Footage, numbers: Sequence[int]) -> TrackedVideo:
        """The second around each of these frames, or without any, around `UNLABELLED_PLACES`."""
        centres = numbers or np.linspace(1, count_frames(footage.video), UNLABELLED_PLACES).astype(int).tolist()
        tracked = self._follow(footage, frames_at_ahead(footage.video, second_around(footage.video, centres)))
        if tracked.last_frame < max(numbers, default=0):  # the video ends somewhere before that frame
            last_frame = min(count_frames(footage.video), max(numbers) - 1)
            return replace(tracked, last_frame=max(tracked.last_frame, last_frame))
        return tracked

    def faces_in(self, footage: Footage, numbers: Iterable[int]) -> Iterator[tuple[int, list[Observation]]]:
        """Each of these frames' numbers, with its two largest faces."""
        for frame in frames_at(footage.video, numbers):
            yield frame.number, self._inspector.faces(footage.cropped(frame))

    @cached_property
    def _observer(self) -> Observer:
        return Observer([CURRENT_FEATURES.name])

    @cached_property
    def _inspector(self) -> FrameInspector:
        return FrameInspector()

    def _follow(self, footage: Footage, numbered_frames: Iterable[Frame]) -> TrackedVideo:
        self._observer.reset()
        last_frame = 0
        last_time = 0.0
        numbers = []
        times = []
        changed = []
        features = []
        conditions = []
        for frame in numbered_frames:
            has_skipped = frame.number > last_frame + 1 and frame.time > last_time + RESTART_S
            if has_skipped:
                self._observer.reset()
            last_frame = frame.number
            last_time = frame.time
            for face in self._observer.observe(footage.cropped(frame)).faces:
                numbers.append(frame.number)
                times.append(frame.time)
                changed.append(face.is_discontinuous)
                features.append(face.features[CURRENT_FEATURES.name].astype(np.float16))
                conditions.append(face.conditions)
        return TrackedVideo(
            last_frame=last_frame,
            frames=np.array(numbers, np.int64),
            times=np.array(times),
            changed=np.array(changed, bool),
            features=np.array(features, np.float16).reshape(-1, *CURRENT_FEATURES.shape),
            conditions=np.array(conditions, float).reshape(-1, len(ImageConditions._fields)),
        )


def _numbered(all_frames: Iterable[Frame]) -> Iterator[Frame]:
    """Labels count a folder's images, and a video's frames, of which damage may have destroyed some."""
    for position, frame in enumerate(all_frames, 1):
        yield replace(frame, number=position) if frame.source else frame
