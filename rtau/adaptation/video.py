"""Which video is read and how, for the passes that go through a recording ahead of the run itself."""

from collections.abc import Hashable
from dataclasses import dataclass

from rtau.crops import NamedPerson
from rtau.face.feature_sets import CURRENT_FEATURES
from rtau.files import PathLike
from rtau.model.frozen import Model
from rtau.results import Box
from rtau.spans import WHOLE, Span
from rtau.tracking.named_people import PeopleObserver
from rtau.tracking.observer import Observer
from rtau.video.base import Source
from rtau.video.sources import frames


@dataclass(frozen=True)
class Rereadable:
    """A recording that can be opened any number of times. `fps` and `video_track` are as for `frames`."""

    source: PathLike | int
    fps: float | None = None
    video_track: int | None = None

    def open(self, start_s: float = 0.0) -> Source:
        """Its problems are not logged, since the run itself will report them."""
        return frames(self.source, fps=self.fps, video_track=self.video_track, start=start_s, warn=False)


@dataclass(frozen=True)
class Excerpt:
    """The part of a source that a run is about to read.

    Attributes:
        name: the source as messages name it, without any password.
        is_live: it is a camera, a stream or a pipe, so it cannot be read ahead of the run.
    """

    source: PathLike | int
    name: str
    fps: float | None = None
    span: Span = WHOLE
    is_live: bool = False
    video_track: int | None = None

    @property
    def recording(self) -> Rereadable | None:
        return None if self.is_live else Rereadable(self.source, self.fps, self.video_track)


@dataclass(frozen=True, eq=False)
class ReaderSettings:
    """Those of an estimator's settings that decide which faces are seen, and how they score."""

    model: Model
    max_faces: int = 1
    roi: Box | None = None
    mirrored: bool = False
    color: str = "bgr"
    fov: float | None = None
    on_camera_axes: bool = False
    people: tuple[NamedPerson, ...] = ()  # with any, `max_faces` holds for each one's part of the picture

    def observer(self) -> Observer | PeopleObserver:
        return PeopleObserver(self.people, self._plain_observer) if self.people else self._plain_observer()

    @property
    def key(self) -> Hashable:
        """Equal for settings that read alike, even if each has its own copy of the model."""
        return self.model.hash, self.max_faces, self.roi, self.mirrored, self.color, self.fov, self.people

    def _plain_observer(self) -> Observer:
        return Observer(
            [CURRENT_FEATURES.name], self.max_faces, self.roi, self.mirrored, self.color, self.fov, self.on_camera_axes
        )


def duration_s(source: Source) -> float:
    """A recording's length by its header, which can be wrong; 0 if the header does not say."""
    if not source.count or not source.fps:
        return 0.0
    return source.count / source.fps
