"""The annotated video: the live window's drawing, as a file."""

from contextlib import ExitStack, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, cast

import cv2

from rtau.errors import InputError, SettingError
from rtau.files import PathLike
from rtau.files.atomic import writing
from rtau.files.output_lock import OutputLock
from rtau.results import Frame, Image, Result, Run
from rtau.video.names import camera_number, is_url
from rtau.video.sources import frames
from rtau.view.scene import Scene

TICK = Fraction(1, 90_000)  # seconds
BT_601 = 6  # FFmpeg's number for the matrix that OpenCV converts with
ENCODING = {"preset": "superfast", "crf": "24"}


class VideoOutput:
    """Writes `path`, an H.264 MP4 without sound, in which each frame keeps its time. It appears once it is finished.

    `source` and `fps` are those of the run. Results trail their frames by the look-ahead, so the source is decoded
    a second time, in step with them. Independent images are shown for a second each. `credit` goes in the footer.
    `overwrite` is as for `TableOutput`.
    """

    def __init__(
        self, path: PathLike, source: PathLike, fps: float | None = None, *, credit: str = "", overwrite: bool = False
    ) -> None:
        if Path(path).suffix.lower() != ".mp4":
            raise SettingError(f"an annotated video is an MP4 file, so end the name {path} in .mp4")
        self.path = path
        self.picture: Image | None = None  # the last that was written
        self._source, self._fps, self._credit, self._overwrite = source, fps, credit, overwrite
        self._stack = ExitStack()

    def open(self, run: Run) -> None:
        import av  # late, as `rtau.video.decoding` explains

        if camera_number(self._source) is not None or (run.live and is_url(self._source)):
            raise SettingError(f"{run.source} is live, but an annotated video needs a recording; record it first")
        with ExitStack() as stack:
            self._claim = stack.enter_context(OutputLock(self.path, self._source, overwrite=self._overwrite))
            start = cast(float, run.settings.get("start", 0.0))
            source = stack.enter_context(frames(self._source, fps=self._fps, start=start, warn=False))
            self._container = av.open(f"file:{self._claim.draft}", "w", format="mp4")
            stack.callback(self._close_quietly)
            self._av, self._run, self._frames = av, run, iter(source)
            self._scene: Scene | None = None
            self._step = round(1 / (1 if run.stills else run.fps or 25) / TICK) or 1
            self._ticks = -self._step
            self._stack = stack.pop_all()

    def write(self, result: Result) -> None:
        image = self._frame_of(result).image
        self._scene = self._scene or Scene(self._run.names, image.shape)
        self._scene.add(result)
        place = result.source or f"frame {result.frame} · {result.time:.2f} s"
        self.picture = self._scene.draw(image, " · ".join(filter(None, (self._credit, place))))
        planes = cast(Image, cv2.cvtColor(self.picture, cv2.COLOR_BGR2YUV_I420))
        frame = self._av.VideoFrame.from_ndarray(planes, "yuv420p")
        # MP4 cannot hold two frames with one time, so the second goes a tick later.
        ticks = self._ticks + self._step if self._run.stills else max(round(result.time / TICK), self._ticks + 1)
        frame.pts, frame.time_base, self._ticks = ticks, TICK, ticks
        if not self._container.streams.video:
            self._add_stream(frame.width, frame.height)
        self._encode(frame)

    def close(self, finished: bool) -> None:
        stack, self._stack = self._stack, ExitStack()
        with stack:
            if finished and self.picture is not None:
                self._encode(None)
                with writing(self.path):
                    self._container.close()
                self._claim.publish()

    def _close_quietly(self) -> None:
        with suppress(OSError):  # a draft that is dropped may be on a full disk
            self._container.close()

    def _frame_of(self, result: Result) -> Frame:
        for frame in self._frames:
            if (frame.number, frame.source) == (result.frame, result.source):
                return frame
        raise InputError(f"{self._run.source} changed while it was read; run again when it is complete")

    def _add_stream(self, width: int, height: int) -> None:
        rate = (1 / (self._step * TICK)).limit_denominator(1001) or 1
        stream = self._container.add_stream("libx264", rate, ENCODING, width=width, height=height, time_base=TICK)
        codec = stream.codec_context
        codec.time_base, codec.colorspace = TICK, BT_601
        codec.max_b_frames = 0  # reordered frames would shift the times around a gap
        codec.thread_type, codec.thread_count = "FRAME", 2  # so that encoding overlaps tracking

    def _encode(self, frame: Any) -> None:
        with writing(self.path):
            for packet in self._container.streams.video[0].encode(frame):
                packet.duration = self._step  # without one, players leave the last frame out
                self._container.mux(packet)
