"""A tab's camera: the frames that the page sends, and calibrating, recording and teaching on them."""

from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from time import perf_counter

from rtau.errors import ModelError, SettingError
from rtau.estimator.estimator import Estimator
from rtau.estimator.preparation import prepare
from rtau.estimator.settings import Settings
from rtau.face.feature_sets import CURRENT_FEATURES
from rtau.model.frozen import Model
from rtau.pipeline.session import describe_run
from rtau.results import Frame, Result, Run
from rtau.server.bar_layout import bar_layout
from rtau.server.calibrations import CameraCalibrations, read_calibrations
from rtau.server.gestures import check_gesture_name
from rtau.server.jpeg import decode_jpeg
from rtau.server.messages import frame_message
from rtau.server.notice_relay import NoticeRelay, notices_for
from rtau.server.protocol import ProtocolError, Reply, Request
from rtau.server.recording import Recording, RecordingClock
from rtau.teaching.lesson import SampleCollector
from rtau.teaching.prompts import PromptSequence
from rtau.teaching.teach import add_gesture

MAX_RECORDED_FRAMES = 216_000  # two hours at 30 frames a second
SOURCE_NAME = "browser camera"  # in the sidecar


@dataclass(frozen=True)
class _LessonUnderWay:
    gesture: str
    prompt_sequence: PromptSequence


class CameraSession:
    """Reads the frames of the page's camera, with one estimator for as long as it is open.

    It calibrates, records or teaches, but only one at a time, so that a table is made by one model and one calibration.
    Each of `ACTIONS` is a method that answers the request of that name, and returns the new model if it taught one.

    Args:
        settings: the tab's.
        folder: the tab's, for its recordings.
        calibrations: the file that the page has kept from this camera's last session, if it has one.
        reply: is told if that cannot be used.
    """

    ACTIONS = ("read_frame", "calibrate", "uncalibrate", "record", "teach", "fit_lesson", "stop")

    def __init__(self, settings: Settings, folder: Path, calibrations: Path | None, reply: Reply) -> None:
        self._folder = folder
        prepared = prepare(replace(settings, color="rgb"))
        if calibrations is not None:
            try:
                prepared = replace(prepared, neutral=read_calibrations(calibrations))
            except ModelError:
                reply.add_note("rtau cannot read this page's calibration. Press Calibrate again.", "warning")
        self._estimator = Estimator.of(prepared)
        self._calibrations = CameraCalibrations(self._estimator)
        self._layout = bar_layout(settings)
        self._notices = NoticeRelay()
        self._clock = RecordingClock()

        self._recording: Recording | None = None
        self._lesson: _LessonUnderWay | None = None

    def status(self) -> dict[str, object]:
        """What every reply tells the page."""
        return {"activity": self._activity(), "isCalibrated": self._calibrations.profile is not None}

    def read_frame(self, request: Request, reply: Reply) -> None:
        """Read one JPEG, and take the activity a step further."""
        frame = _frame_of(request)
        [result] = self._estimator.feed(frame)
        reply.add_frame(frame_message(result, frame.image, self._layout))
        for line in self._notices.new_lines(self._estimator.notice_log):
            reply.add_note(line, "warning")
        self._calibrations.follow(result, reply)
        on_recording_clock = self._clock.follow(result)
        if self._recording:
            self._add_to_recording(self._recording, on_recording_clock, reply)
        elif self._lesson:
            self._add_to_lesson(self._lesson, result)

    def calibrate(self, request: Request, reply: Reply) -> None:
        """Take the next seconds as the resting face."""
        self._require_idle()
        self._estimator.notice_log.clear()  # so that a second refusal is told as well
        self._notices = NoticeRelay()
        self._calibrations.begin()

    def uncalibrate(self, request: Request, reply: Reply) -> None:
        """Go on without the calibration of whoever was seen last."""
        self._require_idle()
        self._calibrations.remove(reply)

    def record(self, request: Request, reply: Reply) -> None:
        """Begin a recording with the next frame."""
        self._require_idle()
        settings = replace(self._estimator.settings, neutral=self._calibrations.profile)
        run = Run(
            names=settings.names,
            model_hash=settings.model.hash,
            source=SOURCE_NAME,
            settings=describe_run(settings),
            include=settings.include,
            live=True,
        )
        self._recording = Recording(self._folder, run, self._calibrations.face_id)
        self._clock.restart()

    def teach(self, request: Request, reply: Reply) -> None:
        """Begin a lesson, whose prompts go to the page in its activity."""
        self._require_idle()
        gesture = check_gesture_name(request.get("name", str), self._estimator.settings)
        self._lesson = _LessonUnderWay(gesture, PromptSequence(gesture, SampleCollector(CURRENT_FEATURES.name)))

    def fit_lesson(self, request: Request, reply: Reply) -> Model:
        """Learn from a lesson whose prompts are over. It is a request of its own, so that the page can say so first."""
        lesson = self._lesson
        if lesson is None or not lesson.prompt_sequence.done:
            raise ProtocolError("request")
        self._lesson = None
        with notices_for(reply) as notices:
            return add_gesture(self._estimator.settings.model, lesson.gesture, lesson.prompt_sequence.lesson(), notices)

    def stop(self, request: Request, reply: Reply) -> None:
        """End a recording, or give up a lesson."""
        self._lesson = None
        if self._recording:
            self._finish_recording(self._recording, reply)

    def change_settings(self, settings: Settings) -> None:
        """Go on under the tab's new settings. Everyone keeps their calibration and their events."""
        self._require_idle()
        self._estimator.change_settings(replace(settings, color="rgb"))
        self._layout = bar_layout(settings)

    def close(self) -> None:
        if self._recording:
            self._recording.close()
        self._estimator.close()

    def _activity(self) -> dict[str, object] | None:
        """What it is doing besides reading frames."""
        if self._lesson and self._lesson.prompt_sequence.done:
            return {"name": "fitting", "gesture": self._lesson.gesture}
        if self._lesson:
            prompt_sequence = self._lesson.prompt_sequence
            prompt = prompt_sequence.prompt._asdict()
            return {"name": "teaching", "prompt": prompt, "progress": prompt_sequence.progress}
        if self._estimator.calibrating:
            return {"name": "calibrating", "prompt": {"kind": "rest", "text": "Relax your face"}}
        if self._recording:
            return {"name": "recording"}
        return None

    def _require_idle(self) -> None:
        activity = self._activity()
        if activity:
            raise SettingError(f"rtau is still {activity['name']}; stop that, or wait for it to end")

    def _add_to_recording(self, recording: Recording, result: Result, reply: Reply) -> None:
        try:
            recording.add(result, self._calibrations.profile is not None)
        except Exception:
            self._recording = None  # a table that cannot be written ends the recording
            raise
        if recording.frame_count < MAX_RECORDED_FRAMES:
            recording.send(reply)
        else:
            reply.add_note("The recording has reached its limit. Press Record to start another.", "warning")
            self._finish_recording(recording, reply)

    def _finish_recording(self, recording: Recording, reply: Reply) -> None:
        self._recording = None
        with closing(recording):
            recording.send(reply, finished=True)

    def _add_to_lesson(self, lesson: _LessonUnderWay, result: Result) -> None:
        try:
            lesson.prompt_sequence.update(self._estimator.observed, result)
        except Exception:
            self._lesson = None  # a lesson that fails is over
            raise


def _frame_of(request: Request) -> Frame:
    return Frame(
        image=decode_jpeg(request.payload),
        time=request.amount("time"),
        number=int(request.amount("number")),
        arrived=perf_counter(),
        dropped=int(request.amount("dropped")),
    )
