"""rtau in the background of another program."""

import asyncio
import atexit
import inspect
import itertools
import math
import threading
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from dataclasses import replace
from typing import Self, TypeVar, Unpack

from rtau.errors import BaselineError, SettingError
from rtau.estimator.events import event_rules
from rtau.estimator.keywords import takes_settings
from rtau.estimator.settings import Options, Settings
from rtau.events.columns import Column, columns_of, find_column
from rtau.events.triggers import Trigger, face_id_of
from rtau.files import PathLike
from rtau.model.frozen import Model
from rtau.pipeline.background import Background
from rtau.pipeline.calls import protect_files
from rtau.pipeline.session import Session
from rtau.pipeline.when import When, make_trigger
from rtau.results import MOUTH_AUS, Event, Output, Result

AnyCallback = TypeVar("AnyCallback", bound=Callable[..., object])
ResultCallback = Callable[[Result], object]
EventCallback = Callable[[Event], object]


class Runner:
    """Reads a camera, a stream or a file on a thread of its own, from `start` or `with` until `close`.

    Callbacks run on that thread and get every result, whereas `latest`, `for` and `async for` give the newest. An
    error, a callback's too, ends the run, and is raised once by the next `latest`, `wait`, `close` or turn of a loop.
    A runner runs once.

    Args:
        source: a camera's number, a stream's URL, or a file.
        outputs: tables, streams or your own `Output` objects. Each gets every result.
        size: (width, height) in pixels, to ask of a camera.
        fps: frames a second, to ask of a camera or to make a sequence of separate images.
        video_track: which video track of a file or a stream to read, from 1.
        pace: play a file at its own pace, as a camera would show it. If false, read every frame as fast as possible.
        model: as for `Estimator`. So are `config`, a TOML file of settings, and all the arguments that follow.

    Raises:
        SettingError: a setting is out of range, or contradicts another.

    Examples:
        >>> runner = rtau.Runner(0)
        >>> @runner.when("AU12", above=2, for_ms=300)
        ... def smiled(face):
        ...     print("face", face.id, "smiles")
        >>> with runner:
        ...     runner.wait(60)
    """

    @takes_settings
    def __init__(
        self,
        source: PathLike | int = 0,
        *,
        outputs: Iterable[Output] = (),
        size: tuple[int, int] | None = None,
        fps: float | None = None,
        video_track: int | None = None,
        pace: bool = True,
        model: Model | PathLike | None = None,
        config: PathLike | None = None,
        **options: Unpack[Options],
    ) -> None:
        self._source = source
        self._outputs = list(outputs)
        self._size = size
        self._fps = fps
        self._video_track = video_track
        self._pace = pace
        protect_files(self._outputs, model, options)
        self._settings = Settings.of(model, **options).with_profile()
        self._listeners: list[ResultCallback] = []
        self._background: Background | None = None
        self._last_face_id = 0  # the lowest in the newest result that had a face
        self._subscription_ids = itertools.count()
        self._early_triggers: list[Trigger] = []  # of the calls of `when` before the start
        self._start_lock = threading.Lock()  # so that no trigger is lost while another thread starts the run

    def on_result(self, callback: ResultCallback) -> ResultCallback:
        """Call `callback(result)` for each frame.

        Args:
            callback: a plain function, which takes a `Result`.

        Returns:
            The callback, so that this works as a decorator.

        Raises:
            SettingError: the callback is not a plain function.
        """
        _check_callback(callback)
        self._listeners.append(callback)
        return callback

    def on_event(self, callback: EventCallback) -> EventCallback:
        """Call `callback(event)` for each onset, apex, offset and marker.

        Args:
            callback: a plain function, which takes an `Event`.

        Returns:
            The callback, so that this works as a decorator.

        Raises:
            SettingError: the callback is not a plain function.
        """
        _check_callback(callback)

        def call_for_each_event(result: Result) -> None:
            for event in result.events:
                callback(event)

        self._listeners.append(call_for_each_event)
        return callback

    def when(
        self,
        name: str,
        *,
        above: float | None = None,
        below: float | None = None,
        for_ms: float = 0,
        release: float | None = None,
        cooldown_ms: float = 0,
        repeat_ms: float = 0,
        minus: str | None = None,
        by: int | str | None = None,
        on_release: Callable[..., object] | None = None,
    ) -> Callable[[AnyCallback], AnyCallback]:
        """Call back once for each gesture, and again at its release. Use it before the start or while running.

        With a level, this adds a trigger that only its callbacks hear, and that `set_triggers` leaves alone. Either
        callback takes `(face)`, or `(face, event)` to learn the event's time.

        Args:
            name: an AU, a taught gesture or a column of the table. Without a level: a trigger's name, "nod", "shake",
                "AU45_blink" or "eye_contact".
            above: fire when the column is above this level, in the column's unit.
            below: fire when it is below this level.
            for_ms: how long it must stay past the level first.
            release: the level at which it lets go. By default it must come back by 30% of the level.
            cooldown_ms: the least time between two firings.
            repeat_ms: fire again this often while it is held, as for scrolling.
            minus: a second column, which is taken from the first before the levels apply, as for a wink.
            by: only this face's gestures count, by its id or by the name of its person. The first face seen is 0.
            on_release: called once for each firing, at the latest when the run ends.

        Returns:
            A decorator for the function to call at each firing.

        Raises:
            SettingError: there is no such column, its channel is not included, or the levels could never be met.

        Examples:
            >>> @runner.when("AU02", above=2, on_release=lambda face: print("down"))
            ... def raised(face, event):
            ...     print(f"up at {event.time:.2f} s")
        """
        has_levels = any(level is not None for level in (above, below, release, minus))
        has_times = any(time != 0 for time in (for_ms, cooldown_ms, repeat_ms))
        face_id = None if by is None else face_id_of(by, self._settings.person_names)
        trigger = None
        if has_levels or has_times or name not in event_rules(self._settings).names:
            trigger = make_trigger(
                self._readable_column(name),
                above=above,
                below=below,
                release=release,
                for_ms=for_ms,
                cooldown_ms=cooldown_ms,
                repeat_ms=repeat_ms,
                minus=None if minus is None else self._readable_column(minus),
            )
        if on_release is not None:
            _check_callback(on_release)

        def listen(callback: AnyCallback) -> AnyCallback:
            _check_callback(callback)
            if trigger is None:
                self._listeners.append(When(name, None, callback, on_release, face_id))
            else:
                subscription = next(self._subscription_ids)
                self._listeners.append(When(trigger.name, subscription, callback, on_release, face_id))
                self._subscribe(replace(trigger, subscription=subscription))
            return callback

        return listen

    def set_triggers(self, triggers: str | Iterable[str]) -> None:
        """Replace all the triggers, before the start or while running. One that stays is not disturbed.

        Args:
            triggers: one text such as "brows: AU02 > 2 for 300ms", or several.

        Raises:
            SettingError: a trigger has a mistake or, while running, reads a channel that is not included. The old
                triggers then stay.
        """
        if self._background is None:
            self._settings = self._settings.with_triggers(triggers)
        else:
            self._session.estimator.set_triggers(triggers)
            self._settings = self._session.estimator.settings

    def mark(self, name: str) -> None:
        """Put a marker among the events, at this moment on the table's clock. Any thread may call this.

        Args:
            name: one line of text, such as "stimulus".

        Raises:
            SettingError: the runner has not started, or another kind of event has that name.
        """
        self._require_started()
        taken = (*self._settings.names, *event_rules(self._settings).names)
        self._session.markers.mark(name, taken)

    def start(self) -> Self:
        """Open the source and the outputs, and begin. That happens on the caller's thread, and blocks for a moment.

        Returns:
            The runner.

        Raises:
            InputError: the source cannot be read.
            OutputError: an output cannot be opened.
            SettingError: the runner was started before.
        """
        if self._background is not None:
            raise SettingError("this runner was started before; make a new one")
        self._session = Session(
            self._source,
            self._settings,
            self._outputs,
            size=self._size,
            fps=self._fps,
            video_track=self._video_track,
            pace=self._pace,
        )
        background = Background(self._session, self._source, on_result=self._notify, on_end=self._release_all)
        with self._start_lock:
            for trigger in self._early_triggers:
                self._session.estimator.subscribe(trigger)
            self._background = background
        atexit.register(self.close)
        background.start()
        return self

    @property
    def running(self) -> bool:
        """Whether the run has started and not yet ended."""
        return self._background is not None and self._background.running

    @property
    def calibrating(self) -> bool:
        """Whether a resting face is being taken."""
        return self.running and self._session.estimator.calibrating

    def latest(self) -> Result | None:
        """The newest result, or None before the first. It never waits.

        Raises:
            Exception: whatever ended the run, once.
        """
        if self._background is None:
            return None
        self._background.raise_error()
        return self._background.latest

    def calibrate(self, seconds: float = 2.0) -> None:
        """Take each face as that person's resting face. It returns at once; `calibrating` says when it is done.

        Args:
            seconds: how much of the coming video to take.

        Raises:
            SettingError: the runner has not started, or `seconds` is not above 0.
        """
        self._require_started()
        self._session.estimator.calibrate(seconds)

    def save_calibration(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Save the resting face of whoever was seen last, for `neutral=` in a later run. It also works after `close`.

        It waits for a calibration that is under way. Of several faces, it takes the one with the lowest id.

        Args:
            path: the profile's file, which by custom ends in `.npz`.
            overwrite: replace whatever is there.

        Raises:
            BaselineError: that person is not calibrated, as when their face was refused for not being at rest.
            OutputError: the file exists and holds something else, or cannot be written.
            SettingError: the runner has not started, or a callback calls this while a calibration is under way.

        Examples:
            >>> runner.calibrate()
            >>> runner.save_calibration("me.npz")
        """
        background = self._require_started()
        if self.calibrating and background.is_current_thread:
            raise SettingError("a callback cannot wait for a calibration; save it once `calibrating` is false")
        while self.calibrating:
            background.newer_than(background.latest)
        profile = self._session.estimator.profile_of(self._last_face_id)
        if profile is None:
            background.raise_error()
            raise BaselineError(f"face {self._last_face_id} is not calibrated; relax, and call calibrate()")
        profile.save(path, overwrite=overwrite)

    def wait(self, timeout: float | None = None) -> bool:
        """Wait until the run has ended.

        Args:
            timeout: the most seconds to wait. By default there is no limit.

        Returns:
            Whether the run has ended.

        Raises:
            SettingError: the runner has not started.
            Exception: whatever ended the run, once.
        """
        background = self._require_started()
        background.wait(math.inf if timeout is None else timeout)
        has_ended = not background.running
        background.raise_error()
        return has_ended

    def close(self) -> None:
        """Stop, and close the source and the outputs. Any thread may call this, and so may a callback.

        A callback or an output that stays blocked, as on a full queue, is waited for only a few seconds. The files are
        finished without it.

        Raises:
            Exception: whatever ended the run, if that was not raised before.
        """
        self._close(on_purpose=True)

    def __iter__(self) -> Iterator[Result]:
        """Each turn waits for a newer result, and skips those that the loop was too slow for."""
        background = self._require_started()
        seen = None
        while background.running or background.latest is not seen:
            result = background.newer_than(seen)
            if result is not None:
                seen = result
                yield result
        background.raise_error()

    async def __aiter__(self) -> AsyncIterator[Result]:
        """As `for`, without blocking the event loop."""
        background = self._require_started()
        seen = None
        while background.running or background.latest is not seen:
            result = await asyncio.to_thread(background.newer_than, seen)
            if result is not None:
                seen = result
                yield result
        background.raise_error()

    def __enter__(self) -> Self:
        if self._background is None:
            self.start()
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._close(on_purpose=error_type in (None, KeyboardInterrupt, asyncio.CancelledError))

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        await asyncio.to_thread(self.__exit__, error_type)

    def _readable_column(self, name: str) -> Column:
        column = find_column(str(name), columns_of((*self._settings.model.names, *MOUTH_AUS)))
        missing_option = self._settings.lacking(column)
        if missing_option:
            raise SettingError(f"{column.name} is not read unless the runner has include={missing_option!r}")
        return column

    def _subscribe(self, trigger: Trigger) -> None:
        with self._start_lock:
            if self._background is None:
                self._early_triggers.append(trigger)
            else:
                self._session.estimator.subscribe(trigger)

    def _notify(self, result: Result) -> None:
        if result.faces:
            self._last_face_id = result.faces[0].id
        for listener in self._listeners.copy():  # a callback may add another
            listener(result)

    def _release_all(self) -> None:
        for listener in self._listeners.copy():
            if isinstance(listener, When):
                listener.finish()

    def _require_started(self) -> Background:
        if self._background is None:
            raise SettingError("this runner has not started; use it in a `with` block, or call start()")
        return self._background

    def _close(self, on_purpose: bool) -> None:
        if self._background is None:
            return
        self._background.stop(on_purpose)
        if not self._background.running:
            atexit.unregister(self.close)
        self._background.raise_error()


def _check_callback(callback: object) -> None:
    if not callable(callback) or inspect.iscoroutinefunction(callback):
        raise SettingError(f"a callback must be a plain function, not {callback!r}; in a coroutine, use async for")
