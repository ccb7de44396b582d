"""A tab's camera: the frames that the page sends, and calibrating, recording and teaching on them."""

import io
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from time import perf_counter

import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from rtau.errors import BaselineError, InputError, SettingError
from rtau.estimator.estimator import Estimator
from rtau.estimator.settings import Settings
from rtau.model.frozen import Model
from rtau.model.profile import Profile
from rtau.pipeline.session import describe_run
from rtau.results import Frame, Image, Result, Run
from rtau.server.gauges import Gauges
from rtau.server.protocol import Reply, Request
from rtau.server.recorder import Recorder
from rtau.server.resting import refuse_smile
from rtau.teaching.gesture_names import check_name
from rtau.teaching.lesson import Footage
from rtau.teaching.prompts import Coach
from rtau.teaching.teach import add_gesture

MAX_CAMERA_PIXELS = 1920 * 1080
MAX_RECORDED_FRAMES = 216_000  # two hours at 30 frames a second
CALIBRATION_S = 2.0
NAME = "browser camera"  # in the sidecar


class Camera:
    """Does one thing at a time, so that a table is made by one model and one calibration."""

    ACTIONS = ("frame", "calibrate", "uncalibrate", "record", "teach", "stop")

    def __init__(self, settings: Settings, folder: Path) -> None:
        self._folder, self._settings = folder, replace(settings, color="rgb")
        self._estimator, self._gauges = Estimator.of(self._settings), Gauges(settings)
        self._recorder: Recorder | None = None
        self._first: Result | None = None  # of the recording
        self._teaching: tuple[str, Coach] | None = None
        self._calibrating = False
        self._told: set[str] = set()  # of the notices
        self._face_id = 0  # of the last face in view

    def activity(self) -> dict[str, object] | None:
        if self._teaching:
            coach = self._teaching[1]
            return {"name": "teaching", "prompt": coach.prompt._asdict(), "share": coach.share}
        if self._calibrating:
            return {"name": "calibrating", "prompt": {"kind": "rest", "text": "Relax your face"}}
        return {"name": "recording"} if self._recorder else None

    def frame(self, request: Request, reply: Reply) -> Model | None:
        """Gives the new model if this frame ends a lesson."""
        image = decode_jpeg(request.payload)
        number, dropped = int(request.amount("number")), int(request.amount("dropped"))
        frame = Frame(image, request.amount("time"), number, arrived=perf_counter(), dropped=dropped)
        [result] = self._estimator.feed(frame)
        reply.show(self._gauges.frame(result, image.shape))
        reply.tell(self._estimator.notices, self._told)
        self._face_id = result.faces[0].id if result.faces else self._face_id
        if self._calibrating and not self._estimator.calibrating:
            self._end_calibration(reply)
        self._follow_profile(reply)
        if self._recorder:
            self._record(self._recorder, result, reply)
        elif self._teaching:
            return self._coach(*self._teaching, result)
        return None

    def calibrate(self, request: Request, reply: Reply) -> None:
        self._expect_idle()
        self._estimator.notice_log.clear()  # so that a second refusal is told as well
        self._told.clear()
        self._estimator.calibrate(CALIBRATION_S)
        self._calibrating = True

    def uncalibrate(self, request: Request, reply: Reply) -> None:
        self._restart(replace(self._settings, neutral=None))
        reply.head |= {"restarted": True, "calibrated": False}

    def record(self, request: Request, reply: Reply) -> None:
        self._expect_idle()
        settings = self._settings
        run = Run(
            settings.names, settings.model.hash, NAME, describe_run(settings), include=settings.include, live=True
        )
        self._recorder, self._first = Recorder(self._folder, run, NAME), None

    def teach(self, request: Request, reply: Reply) -> None:
        self._expect_idle()
        name = check_name(request.get("name", str), self._settings.model)
        self._teaching = name, Coach(name, Footage(self._settings.model.feature_set))

    def stop(self, request: Request | None, reply: Reply) -> None:
        """End a recording, or give up a lesson."""
        recorder, self._recorder, self._teaching = self._recorder, None, None
        if recorder:
            with closing(recorder):
                recorder.send(reply, finished=True)

    def use(self, settings: Settings) -> None:
        self._restart(replace(settings, color="rgb", neutral=self._settings.neutral))

    def close(self) -> None:
        if self._recorder:
            self._recorder.close()
        self._estimator.close()

    def _restart(self, settings: Settings) -> None:
        self._expect_idle()
        old, self._estimator, self._settings = self._estimator, Estimator.of(settings), settings
        self._gauges, self._face_id = Gauges(settings), 0
        old.close()

    def _expect_idle(self) -> None:
        if activity := self.activity():
            raise SettingError(f"rtau is still {activity['name']}; stop that, or wait for it to end")

    def _end_calibration(self, reply: Reply) -> None:
        self._calibrating = False
        if (profile := self._profile()) is None or profile is self._settings.neutral:
            return  # the estimator's notice has said why
        try:
            refuse_smile(self._settings.model, profile)
        except BaselineError as error:
            self._restart(self._settings)
            reply.head["restarted"] = True
            raise BaselineError(f"Not calibrated: {error}. Relax, and press Calibrate.") from None
        reply.note("Calibrated to your resting face.")

    def _follow_profile(self, reply: Reply) -> None:
        """The page keeps the profile of whoever is in view. The estimator may withdraw one that was not at rest."""
        if (profile := self._profile()) is not self._settings.neutral:
            self._settings = replace(self._settings, neutral=profile)
            reply.head["calibrated"] = profile is not None
            if profile:
                reply.attach("profile", profile, self._folder)

    def _profile(self) -> Profile | None:
        return self._estimator.profile_of(self._face_id)

    def _record(self, recorder: Recorder, result: Result, reply: Reply) -> None:
        first = self._first = self._first or result
        self._recorder = None  # a table that cannot be written ends the recording
        frame, time = result.frame - first.frame + 1, result.time - first.time
        changes = tuple(replace(change, frame=frame, time=time) for change in result.changes)
        recorder.write(replace(result, frame=frame, time=time, changes=changes))
        self._recorder = recorder
        if recorder.count < MAX_RECORDED_FRAMES:
            recorder.send(reply)
        else:
            reply.note("The recording has reached its limit. Press Record to start another.", "warning")
            self.stop(None, reply)

    def _coach(self, name: str, coach: Coach, result: Result) -> Model | None:
        self._teaching = None  # a lesson that fails is over
        coach.see(self._estimator.observed, result)
        if coach.done:
            return add_gesture(self._settings.model, name, coach.lesson())
        self._teaching = name, coach
        return None


def decode_jpeg(data: bytes) -> Image:
    """(h, w, 3) RGB. The size is read from the header, before any pixel is."""
    try:
        picture = JpegImageFile(io.BytesIO(data))
        if picture.width * picture.height <= MAX_CAMERA_PIXELS:
            return np.asarray(picture.convert("RGB"))
    except Exception:  # Pillow's decoders raise many kinds of error for a damaged file
        raise InputError("the page sent a frame that is not a whole JPEG; reload the page") from None
    raise InputError(f"a frame is {picture.width}x{picture.height}, past the limit of {MAX_CAMERA_PIXELS:,} pixels")
