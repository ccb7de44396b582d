"""A tab's camera: the frames that the page sends, and calibrating, recording and teaching on them."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from rtau.errors import InputError, SettingError
from rtau.estimator.estimator import Estimator
from rtau.estimator.settings import Settings
from rtau.model.frozen import Model
from rtau.model.profile import Profile
from rtau.pipeline.session import describe_run
from rtau.results import Frame, Image, Result, Run
from rtau.server.protocol import Reply, Request
from rtau.server.recorder import Recorder
from rtau.teaching.gesture_names import check_name
from rtau.teaching.lesson import Footage
from rtau.teaching.prompts import Coach
from rtau.teaching.teach import add_gesture

MAX_CAMERA_PIXELS = 1920 * 1080
MAX_RECORDED_FRAMES = 216_000  # two hours at 30 frames a second
CALIBRATION_S = 2.0


class Camera:
    """Does one thing at a time, so that a table is made by one model and one calibration."""

    def __init__(self, settings: Settings, folder: Path) -> None:
        self._folder = folder
        self._estimator = Estimator.of(replace(settings, color="rgb"))
        self._recorder: Recorder | None = None
        self._first: Result | None = None  # of the recording
        self._teaching: tuple[str, Coach] | None = None
        self._calibrating = False
        self._before: Profile | None = None  # the resting face from before this calibration

    @property
    def model(self) -> Model:
        return self._estimator.model

    def state(self) -> dict[str, object]:
        state: dict[str, object] = {"calibrated": self._estimator.neutral is not None}
        if self._teaching:
            coach = self._teaching[1]
            return {**state, "busy": "teaching", "prompt": coach.prompt._asdict(), "share": coach.share}
        if self._recorder:
            return {**state, "busy": "recording", "recorded": self._recorder.count}
        if self._calibrating:
            return {**state, "busy": "calibrating", "prompt": {"kind": "rest", "text": "Relax your face"}}
        return state

    def frame(self, request: Request, reply: Reply) -> None:
        image = decode_jpeg(request.payload)
        number, dropped = int(request.amount("number")), int(request.amount("dropped"))
        [result] = self._estimator.feed(Frame(image, request.amount("time"), number, dropped=dropped))
        reply.show(result, image.shape)
        if self._calibrating and not self._estimator.calibrating:
            self._calibrating = False
            if self._estimator.neutral is not self._before:
                reply.note("Calibrated to your resting face.")
        elif self._recorder:
            self._record(self._recorder, result, reply)
        elif self._teaching:
            self._coach(*self._teaching, result, reply)

    def calibrate(self, request: Request, reply: Reply) -> None:
        self._expect_idle()
        self._estimator.calibrate(CALIBRATION_S)
        self._calibrating, self._before = True, self._estimator.neutral

    def record(self, request: Request, reply: Reply) -> None:
        self._expect_idle()
        settings = describe_run(replace(self._estimator.settings, neutral=self._estimator.neutral))
        self._recorder = Recorder(self._folder, Run(self.model.names, self.model.hash, "browser camera", settings))
        self._first = None

    def teach(self, request: Request, reply: Reply) -> None:
        self._expect_idle()
        name = check_name(request.get("name", str), self.model)
        self._teaching = name, Coach(name, Footage(self.model.recipe))

    def stop(self, request: Request | None, reply: Reply) -> None:
        """End a recording, or give up a lesson."""
        recorder, self._recorder, self._teaching = self._recorder, None, None
        if recorder and recorder.count:
            recorder.deliver(reply)
            reply.note(f"Recorded {recorder.count:,} frames. The table is ready to download.")
        elif recorder:
            recorder.discard()

    def close(self) -> None:
        if self._recorder:
            self._recorder.discard()
        self._estimator.close()

    def _expect_idle(self) -> None:
        if busy := self.state().get("busy"):
            raise SettingError(f"rtau is still {busy}; stop that, or wait for it to end")

    def _record(self, recorder: Recorder, result: Result, reply: Reply) -> None:
        first = self._first = self._first or result
        self._recorder = None  # a table that cannot be written ends the recording
        recorder.write(replace(result, frame=result.frame - first.frame + 1, time=result.time - first.time))
        self._recorder = recorder
        if recorder.count >= MAX_RECORDED_FRAMES:
            reply.note("The recording has reached its limit; for longer ones, use rtau live -o.", "warning")
            self.stop(None, reply)

    def _coach(self, name: str, coach: Coach, result: Result, reply: Reply) -> None:
        self._teaching = None  # a lesson that fails is over
        coach.see(self._estimator.observed, result)
        if not coach.done:
            self._teaching = name, coach
            return
        old, model = self._estimator, add_gesture(self.model, name, coach.lesson())
        self._estimator = Estimator.of(replace(old.settings, model=model, neutral=old.neutral))
        old.close()


def decode_jpeg(data: bytes) -> Image:
    """(h, w, 3) RGB. The size is read from the header, before any pixel is."""
    try:
        picture = JpegImageFile(io.BytesIO(data))
        if picture.width * picture.height <= MAX_CAMERA_PIXELS:
            return np.asarray(picture.convert("RGB"))
    except Exception:  # Pillow's decoders raise many kinds of error for a damaged file
        raise InputError("the page sent a frame that is not a whole JPEG; reload the page") from None
    raise InputError(f"a frame is {picture.width}x{picture.height}, past the limit of {MAX_CAMERA_PIXELS:,} pixels")
