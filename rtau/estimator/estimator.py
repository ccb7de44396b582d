"""The live API."""

import math
from collections.abc import Iterable
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from itertools import takewhile
from numbers import Real
from time import perf_counter
from typing import Self, Unpack

from rtau.adaptation.neutral import resolve_neutral, resting_faces
from rtau.adaptation.prescan import observer_for
from rtau.errors import InputError, SettingError
from rtau.estimator.people import Baseline
from rtau.estimator.settings import AUTO, Options, Settings
from rtau.estimator.stages import Resting, Stages
from rtau.face.features import compiling_kernels
from rtau.files import PathLike
from rtau.model.frozen import Model
from rtau.model.profile import Profile
from rtau.notices import NoticeLog
from rtau.results import Frame, Image, Result
from rtau.spans import WHOLE, Span
from rtau.tracking.observer import ObservedFrame
from rtau.video.sources import frames


class Estimator:
    """Reads AU intensities from one video, a frame at a time. Give each thread its own.

    Args:
        model: a model or its file. The default reads 17 AUs.
        neutral: the person's resting face: a profile or its file, a photograph or its file, seconds of this video
            such as "0-2.5", or "auto" for the calmest stretch so far. Those two calibrate every face, once they have
            passed; the others calibrate face 0.
        include: optional channels, such as ("sides", "gaze"), or "all".
        triggers: events of your own, such as "brows: AU02 > 2 for 300ms". A channel that one reads is included.
        smooth_ms: the smoother's time constant. 0 turns it off.
        lag_ms: answer this late, so that the smoother can look ahead.
        max_faces: how many people to read at once, beginning with the largest faces.
        refit: adapt the model to each person, on another thread.
        color: "bgr", as OpenCV and `rtau.frames` give, or "rgb".
        mirrored: the images are a mirror view, so left and right swap.
        roi: (x, y, width, height) in pixels. Only faces whose centres are inside it are read.
        fov: the camera's field of view across the picture's width, in degrees. The default is OpenFace's guess.
    """

    def __init__(self, model: Model | PathLike | None = None, **options: Unpack[Options]) -> None:
        self._open(Settings.of(model, **options))

    @classmethod
    def of(
        cls, settings: Settings, recording: PathLike | None = None, fps: float | None = None, span: Span = WHOLE
    ) -> Self:
        """For the rest of rtau. `recording` is the file whose `span` will be fed, so that it can be read ahead."""
        estimator = cls.__new__(cls)
        estimator._open(settings, recording, fps, span)
        return estimator

    def _open(
        self, settings: Settings, recording: PathLike | None = None, fps: float | None = None, span: Span = WHOLE
    ) -> None:
        self.notice_log = NoticeLog()
        self.settings = resolve_neutral(settings, self.notice_log)
        self._closed = False
        resting = resting_faces(self.settings, self.notice_log, recording, fps, span)
        with compiling_kernels():
            self._start(resting)
        self._observer = observer_for(settings)
        self.chosen: tuple[Span, ...] = ()  # the stretches of the recording that AUTO took
        if isinstance(resting, Baseline):
            self._observer.expect(resting.people)
            self.chosen = resting.spans if self.settings.neutral == AUTO else ()
        if recording is not None and settings.refit and settings.whole_file:
            self._preview(recording, fps, span, resting)

    def _preview(self, recording: PathLike, fps: float | None, span: Span, resting: Resting) -> None:
        """Read the recording once for the refit, so that one model reads each person from their first frame."""
        assert self.stages.refit
        refit, observer = self.stages.refit, observer_for(self.settings)
        refit.waits = refit.previewing = True
        if isinstance(resting, Baseline):
            observer.expect(deepcopy(resting.people))
        # What cuts the reading short is reported by the second one, which keeps the rows before it.
        with observer, frames(recording, fps=fps, start=span.start, warn=False) as source, suppress(InputError):
            for frame in takewhile(lambda frame: frame.time <= span.end and not source.stills, source):
                self.stages.feed(observer.observe(frame))
        refit.finish()
        self.stages.close()
        self._start(resting)
        self.stages.refit.settle_on(refit.predictors)

    def _start(self, neutral: Resting) -> None:
        self.stages = Stages(self.settings, neutral, self.notice_log)
        self._count, self._began, self._answering = 0, 0.0, False

    @property
    def names(self) -> tuple[str, ...]:
        """The keys of `Face.aus`."""
        return self.settings.names

    @property
    def model(self) -> Model:
        """The model in use: with `refit`, the adapted one."""
        return (self.stages.refit and self.stages.refit.model) or self.settings.model

    @property
    def neutral(self) -> Profile | None:
        """The resting face in use for the lowest face id that has one."""
        profiles = self.stages.people.profiles
        return profiles[min(profiles)] if profiles else None

    @property
    def notices(self) -> list[str]:
        """The warnings so far, a line each."""
        return self.notice_log.lines()

    @property
    def calibrating(self) -> bool:
        return self.stages.calibration.busy

    @property
    def triggers(self) -> tuple[str, ...]:
        return self.settings.triggers

    def set_triggers(self, triggers: str | Iterable[str]) -> None:
        """Replace all the triggers from the next result on. One that stays is not disturbed. Any thread may call it."""
        settings = replace(self.settings, triggers=triggers)  # type: ignore[arg-type]
        if lacking := [option for option in settings.include if option not in self.settings.include]:
            raise SettingError(f"a trigger reads {lacking[0]}, which must be included from the start")
        self.settings = settings
        self.stages.events.set_triggers(settings)

    def update(self, image: Image, time: float | None = None, landmarks: object = None) -> Result:
        """Read the next frame: a uint8 array, grey or with 3 or 4 channels, which is neither changed nor kept.

        `time` is when it was captured, in seconds; by default now, counted from the first call. With `lag_ms`, the
        result is that of an earlier frame, and until the lag has passed it is an empty one whose `frame` is 0.

        `landmarks` takes the place of rtau's tracking: what your own MediaPipe Face Mesh or Face Landmarker gave for
        this image, one face of that, or an array of shape (478, 3) in pixels. An empty list means no face.
        """
        arrived = perf_counter()
        if not self._count:
            self._began = arrived
        if time is None:
            time = arrived - self._began
        elif not (isinstance(time, float | Real) and math.isfinite(time)):
            raise SettingError(f"time is {time!r}, but it must be a number of seconds")
        self.stages.push(self._observe(Frame(image, float(time), self._count + 1, arrived=arrived), landmarks))
        self._count += 1
        self._answering = self._answering or self.stages.due
        return self.stages.pop() if self._answering else Result(0, float(time), (), arrived=arrived)

    def feed(self, frame: Frame) -> list[Result]:
        """For the rest of rtau, in place of `update`: take a frame, and give the results whose lag has now passed."""
        return self.stages.feed(self._observe(frame))

    def calibrate(self, seconds: float = 2.0) -> None:
        """Take each face in the next `seconds` of video as that person's resting face. Any thread may call this."""
        if not (isinstance(seconds, Real) and 0 < seconds < math.inf):
            raise SettingError(f"seconds is {seconds!r}, but it must be a number above 0")
        self.stages.calibration.request(float(seconds))

    def flush(self) -> list[Result]:
        """At the end of a video: the results that `lag_ms` still holds back. Also completes a calibration or refit."""
        self._answering = False
        return self.stages.flush()

    def reset(self) -> None:
        """Start on another video. Face 0's calibration stays, unless `neutral` is seconds or "auto"."""
        neutral, kept = self.settings.neutral, self.stages.people.profiles.get(0)
        self.stages.close()
        self._observer.reset()
        self._start(neutral if isinstance(neutral, Span | str) else {0: kept} if kept else {})

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._observer.close()
            self.stages.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _observe(self, frame: Frame, landmarks: object = None) -> ObservedFrame:
        if self._closed:
            raise SettingError("this estimator is closed; make a new one")
        self.observed = self._observer.observe(frame, landmarks)  # the newest, which a result trails by the lag
        return self.observed
