"""A video that was dropped on the page: reading it, calibrating on it and teaching from it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePath
from uuid import uuid4

from rtau.adaptation.neutral import NeutralSpan
from rtau.adaptation.profiles import NotAtRestError
from rtau.errors import BaselineError, InputError, RtauError
from rtau.estimator.settings import Settings
from rtau.model.frozen import Model
from rtau.pipeline.session import with_look_ahead
from rtau.results import silent
from rtau.server.gestures import check_gesture_name
from rtau.server.notice_relay import notices_for
from rtau.server.protocol import ProtocolError, Reply, Request
from rtau.server.video_pass import DroppedVideo, VideoPass
from rtau.spans import Span, parse_span
from rtau.teaching.marks import check_marks, marked_lesson
from rtau.teaching.teach import add_gesture
from rtau.video.sources import frames


class _RefusedSpanError(BaselineError):
    """Seconds that are no resting face. `calmest` are better ones, if any are known."""

    def __init__(self, fault: str, calmest: Span | None) -> None:
        super().__init__(f"Not calibrated: {fault}. Move to a resting face, and press Calibrate.")
        self.calmest = calmest


class VideoSession:
    """Holds one dropped video. Each change of settings starts a new pass through it, or fails and keeps the old one.

    Each of `ACTIONS` is a method that answers the request of that name, and returns the new model if it taught one.

    Args:
        settings: the tab's.
        uploaded: the video, in the tab's folder. The session renames it, and deletes it at the end.
        request: has the video's "name", and the "start" and "end" of its calibration if it had one before.
    """

    ACTIONS = ("read_batch", "calibrate", "uncalibrate", "teach")

    def __init__(self, settings: Settings, uploaded: Path, request: Request) -> None:
        name = request.get("name", str)
        suffix = PurePath(name).suffix
        if not suffix.removeprefix(".").isalnum():
            raise ProtocolError("name")
        neutral = _neutral_span(request) if "start" in request.head else None
        self._settings = replace(with_look_ahead(settings), neutral=neutral)

        path = uploaded.rename(uploaded.with_name(f"{uuid4().hex}{suffix}"))
        self._video = DroppedVideo(path, name)
        try:
            self._pass = self._start_pass(self._settings)
        except BaseException:
            path.unlink()
            raise

    def read_batch(self, request: Request, reply: Reply) -> None:
        """Send the next results."""
        with self._rewording_errors():
            self._pass.read_batch(reply)

    def calibrate(self, request: Request, reply: Reply) -> None:
        """Start again, with the seconds from "start" to "end" as the resting face. The reply says which were taken.

        If the face rests for only a part of them, that part is taken. A rest that lies elsewhere is only offered.
        """
        neutral = _neutral_span(request)
        try:
            self._restart(replace(self._settings, neutral=neutral))
        except _RefusedSpanError as refusal:
            calmest = refusal.calmest
            if calmest is None:
                raise
            if not calmest.mostly_overlaps(neutral.span):
                reply.head["offeredSpan"] = calmest._asdict()
                raise
            neutral = NeutralSpan(calmest)
            self._restart(replace(self._settings, neutral=neutral))
        reply.head["neutralSpan"] = neutral.span._asdict()

    def uncalibrate(self, request: Request, reply: Reply) -> None:
        """Start again without a calibration."""
        self._restart(replace(self._settings, neutral=None))

    def teach(self, request: Request, reply: Reply) -> Model:
        """Learn a gesture from the seconds that are marked "rest" and "peak"."""
        name = check_gesture_name(request.get("name", str), self._settings)
        marks = check_marks(request.get("rest", list), request.get("peak", list))
        model = self._settings.model
        with self._rewording_errors(), notices_for(reply) as notices, frames(self._video.path, warn=False) as video:
            lesson = marked_lesson(video, marks, [], Settings(model), silent, notices)
            return add_gesture(model, name, lesson, notices)

    def change_settings(self, settings: Settings) -> None:
        """Start again under the tab's new settings, with the same calibration."""
        self._restart(replace(with_look_ahead(settings), neutral=self._settings.neutral))

    def close(self) -> None:
        self._pass.close()
        self._video.path.unlink(missing_ok=True)

    def _restart(self, settings: Settings) -> None:
        old_pass = self._pass
        self._pass = self._start_pass(settings)
        self._settings = settings
        old_pass.close()

    def _start_pass(self, settings: Settings) -> VideoPass:
        try:
            return VideoPass(self._video, settings)
        except NotAtRestError as error:  # whose advice is for the commands
            raise _RefusedSpanError(self._video.reword(error.fault), error.calmest) from None
        except BaselineError as error:
            raise _RefusedSpanError(self._video.reword(str(error)), None) from None
        except RtauError as error:
            raise InputError(self._video.reword(str(error))) from error

    @contextmanager
    def _rewording_errors(self) -> Iterator[None]:
        """Make an error name the user's file, and not our copy."""
        try:
            yield
        except RtauError as error:
            raise InputError(self._video.reword(str(error))) from error


def _neutral_span(request: Request) -> NeutralSpan:
    span = parse_span((request.amount("start"), request.amount("end")))
    assert span is not None
    return NeutralSpan(span)
