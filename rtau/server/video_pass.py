"""One pass through a dropped video, which reads it exactly as `rtau process` would."""

import time
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from rtau.errors import InputError
from rtau.estimator.settings import Settings
from rtau.pipeline.session import Session
from rtau.server.bar_layout import bar_layout
from rtau.server.messages import frame_message
from rtau.server.notice_relay import NoticeRelay
from rtau.server.protocol import ProtocolError, Reply
from rtau.server.recorder import VideoRecorder
from rtau.server.resting import refuse_smile

MAX_VIDEO_FRAMES = 54_000  # half an hour at 30 frames a second: the page holds every result
BATCH_S = 0.1  # of work for one reply


@dataclass(frozen=True)
class DroppedVideo:
    """The server's copy of a user's video."""

    path: Path  # in the tab's temporary folder
    name: str  # of the user's own file

    def reword(self, message: str) -> str:
        """A message about the copy, as one about the user's file."""
        return message.replace(str(self.path), self.name)


class VideoPass:
    """Reads a video from its first frame to its last, under one set of settings.

    The page asks for a batch of results at a time, so a tab that goes away leaves no work behind.

    Raises:
        InputError: the video has no frame that can be read, or too many.
        BaselineError: the settings' neutral is not a resting face.
    """

    def __init__(self, video: DroppedVideo, settings: Settings) -> None:
        self._video = video
        self._layout = bar_layout(settings)
        self._notices = NoticeRelay()
        self._is_over = False
        with ExitStack() as stack:
            self._session = stack.enter_context(Session(video.path, settings))
            self._check_length(self._session.source.count or 0)
            profile = self._session.estimator.neutral
            if profile is not None:
                refuse_smile(settings.model, profile)
            self._recorder = VideoRecorder(video.path.parent, self._session.run, video.name)
            stack.callback(self._recorder.close)
            results = iter(self._session)
            first_result = next(results)  # a file with no frame is refused here
            self._results = chain([first_result], results)
            self._stack = stack.pop_all()

    def read_batch(self, reply: Reply) -> None:
        """Add the next results to `reply`. The last batch offers the table, which lasts until `close`."""
        if self._is_over:
            raise ProtocolError("request")
        try:
            self._is_over = self._read_until(time.monotonic() + BATCH_S, reply)
        except Exception:
            self._is_over = True
            raise
        reply.head["frameCount"] = self._session.source.count
        reply.head["finished"] = self._is_over
        for line in self._notices.new_lines(self._session.notices):
            reply.add_note(self._video.reword(line), "warning")
        if self._is_over:
            self._recorder.offer(reply)

    def close(self) -> None:
        self._stack.close()

    def _read_until(self, deadline: float, reply: Reply) -> bool:
        """Read until `time.monotonic()` passes `deadline`. True if the video ended first."""
        for result in self._results:
            self._recorder.write(result)
            self._check_length(self._recorder.frame_count)
            assert self._session.frame is not None
            reply.add_frame(frame_message(result, self._session.frame.image, self._layout))
            if time.monotonic() > deadline:
                return False
        return True

    def _check_length(self, frame_count: int) -> None:
        if frame_count > MAX_VIDEO_FRAMES:
            name = self._video.name
            raise InputError(f"{name} has more frames than the limit of {MAX_VIDEO_FRAMES:,}; use rtau process")
