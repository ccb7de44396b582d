"""The annotated video: the live window's drawing, as a file."""

import logging
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2

from rtau.errors import InputError, SettingError
from rtau.files import PathLike
from rtau.files.atomic import writing
from rtau.files.media import is_image
from rtau.files.output_lock import OutputLock
from rtau.results import Frame, Image, Result, Run
from rtau.tables.derived_files import HIDES_FACE_KEY
from rtau.video.names import camera_number, is_pipe, is_url
from rtau.video.sources import frames
from rtau.view.scene import Scene

if TYPE_CHECKING:  # these two import `av`, which must come late, as `rtau.video.decoding` explains
    from rtau.video.sound import SoundTrack
    from rtau.view.mp4 import Mp4Writer

log = logging.getLogger(__name__)

DEFAULT_FPS = 25  # for a source that states no rate; it decides only how long the last frame is shown
MAX_HELD_BYTES = 200 * 2**20  # a second of 1080p at 30 fps, which is the usual look-ahead


class VideoOutput:
    """An output that writes `path`: an H.264 MP4 with the source's sound, or for a photograph a PNG.

    `source` and `fps` are those of the run. Results trail their frames by the look-ahead, so it holds the frames that
    it is shown until their results come. If they are too large for that, or it is shown none, it decodes the source
    itself. Each frame keeps its time, and independent images are shown for a second each.

    `credit` goes in the footer. With `hides_face`, no pixel or sound of the source goes in. `overwrite` is as for
    `TableOutput`. The file appears once it is finished.
    """

    def __init__(
        self,
        path: PathLike,
        source: PathLike,
        fps: float | None = None,
        *,
        credit: str = "",
        hides_face: bool = False,
        overwrite: bool = False,
    ) -> None:
        self._is_picture = Path(path).suffix.lower() == ".png" and is_image(Path(source))
        if not self._is_picture and Path(path).suffix.lower() != ".mp4":
            raise SettingError(f"an annotated video is an MP4 file, so end the name {path} in .mp4")
        self.path = path
        self.picture: Image | None = None  # the last that was written, until the next is drawn over it
        self._source = source
        self._fps = fps
        self._credit = credit
        self._hides_face = hides_face
        self._overwrite = overwrite
        self._resources = ExitStack()
        self._mp4: Mp4Writer | None = None
        self._sound: SoundTrack | None = None
        self._held: deque[Frame] = deque()
        self._own_frames: Iterator[Frame] | None = None

    def open(self, run: Run) -> None:
        is_live = camera_number(self._source) is not None or (run.live and is_url(self._source))
        if is_live:
            raise SettingError(f"{run.source} is live, but an annotated video needs a recording; record it first")
        if is_pipe(self._source):
            raise SettingError(
                f"{run.source} is a pipe, but an annotated video reads it twice; save it as a file first"
            )
        self._run = run
        settings: Mapping[str, Any] = run.settings
        self._start_s = settings.get("start", 0.0)
        self._video_track = settings.get("video_track")
        self._scene: Scene | None = None
        self._held.clear()
        self._own_frames = None
        with ExitStack() as resources:
            lock = OutputLock(self.path, self._source, overwrite=self._overwrite, footage=True)
            self._lock = resources.enter_context(lock)
            if not self._is_picture:
                self._open_mp4(resources)
            self._resources = resources.pop_all()

    def see_frame(self, frame: Frame) -> None:
        """Take a frame of the run, ahead of its result. Decoding it again would be a tenth of the run, or more."""
        if self._own_frames is not None:
            return
        self._held.append(frame)
        if len(self._held) * frame.image.nbytes > MAX_HELD_BYTES:
            self._held.clear()
            self._own_frames = self._open_source()

    def write(self, result: Result) -> None:
        image = self._frame_of(result).image
        if self._scene is None:
            self._scene = Scene(self._run.names, image.shape, hides_picture=self._hides_face)
        self._scene.add(result)
        self.picture = self._scene.draw(image, self._footer(result))
        if self._mp4:
            with writing(self.path):
                self._mp4.add(self.picture, None if self._run.stills else result.time)

    def close(self, finished: bool) -> None:
        with self._resources.pop_all():
            if not finished or self.picture is None:
                return
            with writing(self.path):
                if self._mp4:
                    self._mp4.finish()
                else:
                    self._lock.draft.write_bytes(cv2.imencode(".png", self.picture)[1].tobytes())
            made_with = {"model_hash": self._run.model_hash, "settings": dict(self._run.settings)}
            self._lock.publish({**made_with, HIDES_FACE_KEY: self._hides_face})
            if self._sound and self._sound.failure:
                log.warning("%s lacks some of its sound, which cannot be read (%s)", self.path, self._sound.failure)

    def _open_mp4(self, resources: ExitStack) -> None:
        from rtau.video.sound import SoundTrack
        from rtau.view.mp4 import Mp4Writer

        source = Path(self._source)
        if source.is_file() and not self._hides_face:
            sound = resources.enter_context(closing(SoundTrack(source, self._run.offset, self._start_s)))
            self._sound = sound if sound.exists else None
        fps = 1 if self._run.stills else self._run.fps or DEFAULT_FPS
        self._mp4 = Mp4Writer(self._lock.draft, fps, self._sound)
        resources.callback(self._mp4.abandon)

    def _open_source(self) -> Iterator[Frame]:
        source = frames(self._source, fps=self._fps, video_track=self._video_track, start=self._start_s, warn=False)
        return iter(self._resources.enter_context(source))

    def _frame_of(self, result: Result) -> Frame:
        if self._held:
            return self._held.popleft()
        self._own_frames = self._own_frames or self._open_source()
        for frame in self._own_frames:
            if (frame.number, frame.source) == (result.frame, result.source):
                return frame
        raise InputError(f"{self._run.source} changed while it was read; run again when it is complete")

    def _footer(self, result: Result) -> str:
        place = result.source or f"frame {result.frame} · {result.time:.2f} s"
        return f"{self._credit} · {place}" if self._credit else place
