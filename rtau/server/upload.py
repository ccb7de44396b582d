"""A video that was dropped on the page: receiving it, and reading it exactly as `rtau process` would."""

import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path, PurePath

from rtau.errors import InputError, SettingError
from rtau.estimator.settings import Settings, Span
from rtau.files import writing
from rtau.model.frozen import Model
from rtau.pipeline.session import Session, looking_ahead
from rtau.server.camera import CALIBRATION_S
from rtau.server.protocol import Reply, Request, misread
from rtau.server.recorder import Recorder
from rtau.teaching.teach import teach
from rtau.video.names import is_video

MAX_UPLOAD_BYTES = 2**30
MAX_VIDEO_FRAMES = 54_000  # half an hour at 30 frames a second: the page holds every result
BATCH_S = 0.1  # of work for one reply


class Upload:
    """The page asks for the results a batch at a time, so a tab that goes away leaves no work behind."""

    def __init__(self, settings: Settings, folder: Path, name: str, size: int) -> None:
        if not is_video(PurePath(name)):
            raise InputError(f"{name} is not named as a video; choose a file such as .mp4, .mov or .webm")
        if size > MAX_UPLOAD_BYTES:
            raise InputError(f"{name} is larger than the limit of {MAX_UPLOAD_BYTES >> 20:,} MB; use rtau process")
        self.name, self.path = name, folder / f"video{PurePath(name).suffix}"
        self._settings, self._missing = looking_ahead(settings), size
        self._stack = ExitStack()
        self._reading: tuple[Session, Recorder] | None = None
        self._read = False
        with writing(self.path):
            self.path.write_bytes(b"")

    @property
    def model(self) -> Model:
        return self._settings.model

    def state(self) -> dict[str, object]:
        state: dict[str, object] = {"calibrated": self._settings.neutral is not None, "read": self._read}
        if self._reading:
            session, recorder = self._reading
            state["share"] = session.source.count and min(recorder.count / session.source.count, 1)
        return state

    def piece(self, request: Request, reply: Reply) -> None:
        if len(request.payload) > self._missing:
            raise misread("video")
        with writing(self.path), self.path.open("ab") as file:
            file.write(request.payload)
        self._missing -= len(request.payload)

    def read(self, request: Request, reply: Reply) -> None:
        """The next results, and after the last of them the table."""
        try:
            if not self._read:
                self._advance(*(self._reading or self._open(self._settings)), reply)
        except BaseException:
            self._stop()
            raise

    def calibrate(self, request: Request, reply: Reply) -> None:
        start = round(request.amount("time"), 2)
        self._open(replace(self._settings, neutral=Span(start, round(start + CALIBRATION_S, 2))))
        reply.note(f"Calibrated on the face during {self._settings.neutral} s.")

    def teach(self, request: Request, reply: Reply) -> None:
        self._expect_whole()
        rest, peak = request.get("rest", list), request.get("peak", list)
        model = teach(request.get("name", str), self.path, rest=rest, peak=peak, model=self.model)
        self._open(replace(self._settings, model=model))

    def close(self) -> None:
        self._stop()
        self.path.unlink(missing_ok=True)

    def _stop(self) -> None:
        self._reading = None
        self._stack.close()

    def _expect_whole(self) -> None:
        if self._missing:
            raise SettingError(f"{self.name} has not arrived whole; drop it again")

    def _open(self, settings: Settings) -> tuple[Session, Recorder]:
        """Start from the first frame. If that fails, the settings stay as they were."""
        self._expect_whole()
        self._stop()
        session = self._stack.enter_context(Session(self.path, settings))
        self._check_length(session.source.count or 0)
        recorder = Recorder(self.path.parent, replace(session.run, source=self.name))
        self._stack.callback(recorder.discard)
        self._results = iter(session)
        self._settings, self._reading, self._read = settings, (session, recorder), False
        return self._reading

    def _advance(self, session: Session, recorder: Recorder, reply: Reply) -> None:
        reply.head["restart"] = not recorder.count
        deadline = time.monotonic() + BATCH_S
        for result in self._results:
            recorder.write(result)
            self._check_length(recorder.count)
            assert session.frame is not None
            reply.show(result, session.frame.image.shape)
            if time.monotonic() > deadline:
                return
        for problem in session.source.problems:
            reply.note(problem, "warning")
        recorder.deliver(reply)
        self._read = True
        self._stop()

    def _check_length(self, count: int) -> None:
        if count > MAX_VIDEO_FRAMES:
            raise InputError(f"{self.name} has more frames than the limit of {MAX_VIDEO_FRAMES:,}; use rtau process")
