"""`Estimator`: frames in, results out. An `Observer` finds the faces, and a `FrameQueue` reads them."""

import math
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from numbers import Real
from time import perf_counter
from typing import Self, Unpack

import numpy as np

from rtau.adaptation.calibration import Calibrator
from rtau.adaptation.neutral import NeutralAuto, NeutralSpan
from rtau.errors import SettingError
from rtau.estimator.events import event_rules
from rtau.estimator.frame_queue import FrameQueue
from rtau.estimator.keywords import takes_settings
from rtau.estimator.preparation import Preparation, prepare
from rtau.estimator.settings import Options, Settings
from rtau.events.triggers import Trigger
from rtau.face.features import compiling_kernels
from rtau.files import PathLike
from rtau.model.frozen import Model
from rtau.model.profile import Profile
from rtau.results import Frame, Result
from rtau.tracking.identity import Identity
from rtau.tracking.observer import ObservedFrame

UNTIMED_FPS = 30  # the rate at which frames without a time are counted: that of most webcams


class Estimator:
    """Reads AU intensities from one video, a frame at a time.

    Threads may share an estimator, and then take turns. As it follows one video, each camera needs its own.

    Args:
        model: a model or its file. The default reads 17 AUs.
        config: a TOML file with any of the settings but `color`. An argument takes the place of the file's value.
        neutral: the person's resting face: a profile or its file, a photograph or its file, seconds of this video
            such as "0-2.5", or "auto" for the calmest stretch so far. The last two calibrate every face, once they
            have passed; the others calibrate face 0.
        include: optional channels, such as ("sides", "gaze"), or "all".
        sides: short for including "sides".
        triggers: events of your own, such as "brows: AU02 > 2 for 300ms". A channel that one reads is included.
        smooth_ms: the smoother's time constant, 50 by default. 0 turns it off. Frames without a time are smoothed
            only if this or `lag_ms` is given.
        lag_ms: answer this late, so that the smoother can look ahead.
        max_faces: how many people to read at once, beginning with the largest faces.
        refit: adapt the model to each person, on another thread.
        color: "bgr", as OpenCV and `rtau.frames` give, or "rgb".
        mirrored: the images are a mirror view, so left and right swap.
        roi: (x, y, width, height) in pixels. Only faces whose centres are inside it are read.
        fov: the camera's field of view across the picture's width, in degrees. With it, pose and gaze are on the
            camera's axes. Without it they are measured from the line of sight, so facing the camera is 0 anywhere.
        people: names, each with a region: "left", "right", "top", "bottom" or (x, y, width, height) in pixels. Each
            region is read as if it had been cropped out, and its face has the name in `Face.person`.
        pointer_gain: how far a turn of the head moves `Face.pointer`. With 1, it takes 25 degrees to reach an edge.

    Raises:
        SettingError: an argument is unknown or out of range, or a trigger cannot be read.
        ModelError: the file of the model or of the profile cannot be used.
        InputError: the neutral or `config` cannot be read, or the neutral shows no face.
        BaselineError: the neutral's face is covered.

    Examples:
        >>> with rtau.Estimator() as estimator:
        ...     for frame in rtau.frames("talk.mp4"):
        ...         result = estimator.update(frame.image, frame.time)
        ...         for face in result.faces:
        ...             print(face.id, face.aus["AU12"])
    """

    @takes_settings
    def __init__(
        self,
        model: Model | PathLike | None = None,
        *,
        config: PathLike | None = None,
        **options: Unpack[Options],
    ) -> None:
        settings = Settings.of(model, **options)
        self._start(prepare(settings, wait_for_refit=True))
        self._smooths_untimed = bool(options.get("smooth_ms") or options.get("lag_ms"))

    def _start(self, prepared: Preparation) -> None:
        self.settings = prepared.settings
        self.notice_log = prepared.notices
        with compiling_kernels():
            self._queue = FrameQueue(prepared)
        self._observer = self.settings.reader.observer()
        self._observer.expect(prepared.neutral.people)
        self._observed: ObservedFrame | None = None

        self._frame_count = 0
        self._next_time = 0.0  # for a frame without one. The real clock would make readings follow the loop's speed
        self._smooths_untimed = False
        self._has_lag_passed = False

        # Both are re-entrant, since a signal or a log handler may call back from within a frame.
        self._frame_lock = threading.RLock()  # held while a frame is read
        self._rules_lock = threading.RLock()  # held only for a moment, so that a caller never waits for a frame
        self._is_reading = False
        self._is_closed = False

    @property
    def names(self) -> tuple[str, ...]:
        """The keys of `Face.aus`."""
        return self.settings.names

    @property
    def model(self) -> Model:
        """The model in use. With `refit`, it is the one that was last adapted to the lowest face id."""
        return self._queue.refit.model or self.settings.model

    @property
    def neutral(self) -> Profile | None:
        """The resting face in use for the lowest face id that has one, or None if nobody is calibrated."""
        profiles = self._queue.calibrator.profiles
        return profiles[min(profiles)] if profiles else None

    @property
    def notices(self) -> list[str]:
        """The warnings so far, a line each."""
        return self.notice_log.lines()

    @property
    def calibrating(self) -> bool:
        """Whether the seconds that `calibrate` or `neutral` asked for have yet to pass."""
        return self._queue.calibrator.is_gathering

    @property
    def triggers(self) -> tuple[str, ...]:
        """The texts of the triggers in use."""
        return self.settings.triggers

    def update(self, image: np.ndarray, time: float | None = None, landmarks: object = None) -> Result:
        """Read the next frame.

        Args:
            image: a uint8 array, (h, w) grey or (h, w, 3 or 4) in `color`. It is neither changed nor kept.
            time: when it was captured, in seconds. Without it, the picture is not smoothed with those before it, and
                may be an unrelated photograph. Durations, such as a trigger's, then count 30 frames to the second.
            landmarks: takes the place of rtau's tracking. It is what your own MediaPipe Face Mesh or Face Landmarker
                gave for this image, one face of that, or an array of shape (478, 3) in pixels. An empty list means
                that there is no face.

        Returns:
            This frame's result. With `lag_ms` it is that of an earlier frame, and until the lag has passed it is an
            empty one whose `frame` is 0.

        Raises:
            TypeError: `image` is not a uint8 array.
            InputError: `image` has another shape, or is past the limit of pixels.
            SettingError: `time` is not a number, or the estimator is closed.

        Examples:
            >>> result = estimator.update(cv2.imread("smile.jpg"))
            >>> "AU12" in result.faces[0].active
            True
        """
        if time is not None and not (isinstance(time, float | Real) and math.isfinite(time)):
            raise SettingError(f"time is {time!r}, but it must be a number of seconds")
        with self._reading():
            arrived = perf_counter()
            is_timed = time is not None or self._smooths_untimed
            time = self._next_time if time is None else float(time)
            frame = Frame(image, time, self._frame_count + 1, arrived=arrived)
            self._observed = self._observer.observe(frame, landmarks, is_timed)
            self._queue.push(self._observed)
            self._frame_count += 1
            self._next_time = time + 1 / UNTIMED_FPS
            self._has_lag_passed = self._has_lag_passed or self._queue.is_result_due
            if self._has_lag_passed:
                return self._queue.pop()
            return Result(frame=0, time=time, faces=(), arrived=arrived)

    def flush(self) -> list[Result]:
        """End the video, and complete a calibration or a refit that is under way.

        Returns:
            The results that `lag_ms` still holds back, oldest first.
        """
        with self._frame_lock:
            self._has_lag_passed = False
            return self._queue.flush()

    def calibrate(self, seconds: float = 2.0) -> None:
        """Take each face in the next seconds of video as that person's resting face. Any thread may call this.

        It returns at once. A face that is covered or not at rest is refused with a warning, and keeps the
        calibration that it had.

        Args:
            seconds: how long everyone will rest, by the frames' own times.

        Raises:
            SettingError: `seconds` is not a number above 0.
        """
        if not (isinstance(seconds, Real) and 0 < seconds < math.inf):
            raise SettingError(f"seconds is {seconds!r}, but it must be a number above 0")
        self._queue.calibrator.request(float(seconds))

    def set_triggers(self, triggers: str | Iterable[str]) -> None:
        """Replace all the triggers, from the next result on. One that stays is not disturbed. Any thread may call this.

        Args:
            triggers: as for `Estimator`.

        Raises:
            SettingError: a trigger cannot be read, or watches a channel that was not included from the start.

        Examples:
            >>> estimator.set_triggers(["brows: AU02 > 2 for 300ms"])
        """
        settings = self.settings.with_triggers(triggers)
        for option in settings.include:
            if option not in self.settings.include:
                raise SettingError(f"a trigger reads {option}, which must be included from the start")
        rules = event_rules(settings)
        with self._rules_lock:
            subscribed = [trigger for trigger in self._queue.event_rules.triggers if trigger.subscription is not None]
            self._queue.event_rules = replace(rules, triggers=(*rules.triggers, *subscribed))
            self.settings = settings

    def reset(self) -> None:
        """Start on another video. Face 0's calibration stays, unless `neutral` is seconds or "auto"."""
        with self._frame_lock:
            settings = self.settings
            if len(settings.people) < 2 and not isinstance(settings.neutral, NeutralSpan | NeutralAuto):
                settings = replace(settings, neutral=self.profile_of(0))
            queue = FrameQueue(prepare(settings, notices=self.notice_log, wait_for_refit=True))
            self._queue.close()
            self._observer.reset()
            self._frame_count = 0
            self._next_time = 0.0
            self._has_lag_passed = False
            with self._rules_lock:
                queue.event_rules = self._queue.event_rules
                self._queue = queue

    def close(self) -> None:
        """Free the tracker and the refit's thread. Any thread may call this: a frame in hand is finished first."""
        with self._frame_lock:
            if self._is_closed:
                return
            self._is_closed = True
            if not self._is_reading:  # else this call came from within the frame, which will do it
                self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # What follows is for the rest of rtau, and may change. So may `settings` and `notice_log`.

    @classmethod
    def of(cls, settings: Settings | Preparation) -> Self:
        """Internal: an estimator with settings that were checked already, or prepared for one recording."""
        estimator = cls.__new__(cls)
        estimator._start(settings if isinstance(settings, Preparation) else prepare(settings))
        return estimator

    def feed(self, frame: Frame) -> list[Result]:
        """Internal: in place of `update`, take a source's frame, and give the results whose lag has now passed."""
        with self._reading():
            self._observed = self._observer.observe(frame)
            return self._queue.feed(self._observed)

    def feed_observed(self, frame: ObservedFrame) -> list[Result]:
        """Internal: as `feed`, for a frame that another observer with these settings has seen."""
        with self._reading():
            self._observed = frame
            return self._queue.feed(frame)

    @property
    def observed(self) -> ObservedFrame:
        """Internal: the faces of the newest frame, with their features. A result trails it by the lag."""
        assert self._observed is not None, "no frame has been read"
        return self._observed

    @property
    def calibrator(self) -> Calibrator:
        """Internal: who has which resting face. Use it only between frames."""
        return self._queue.calibrator

    @property
    def identities(self) -> list[Identity]:
        """Internal: everyone who is remembered. Use them only between frames."""
        return self._observer.identities

    def change_settings(self, settings: Settings) -> None:
        """Internal: go on with another model, other channels or other triggers. It must have no lag and no refit."""
        with self._frame_lock, self._rules_lock:
            self._queue.read_with(settings)
            self.settings = settings

    def profile_of(self, face_id: int) -> Profile | None:
        """Internal: the resting face in use for one person."""
        return self._queue.calibrator.profiles.get(face_id)

    def subscribe(self, trigger: Trigger) -> None:
        """Internal: add a trigger that has a `subscription`, from now on. `set_triggers` leaves it in place."""
        with self._rules_lock:
            rules = self._queue.event_rules
            self._queue.event_rules = replace(rules, triggers=(*rules.triggers, trigger))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """This thread's turn to read a frame."""
        with self._frame_lock:
            if self._is_closed:
                raise SettingError("this estimator is closed; make a new one")
            self._is_reading = True
            try:
                yield
            finally:
                self._is_reading = False
                if self._is_closed:
                    self._release()

    def _release(self) -> None:
        self._observer.close()
        self._queue.close()
