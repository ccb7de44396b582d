"""rtau in the background of another program."""

import asyncio
import atexit
import inspect
import math
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, Self, TypeVar

from rtau.errors import SettingError
from rtau.estimator.events import Rules
from rtau.events.triggers import Trigger, columns_of, find_column
from rtau.files import PathLike
from rtau.pipeline.background import Background
from rtau.pipeline.calls import checked_settings
from rtau.pipeline.conditions import When, make_trigger
from rtau.pipeline.session import Session
from rtau.results import BLINK, MOUTH_AUS, Event, Output, Result

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., object])
Callback = Callable[[T], object]


class Runner:
    """Reads a camera, a stream or a file on its own thread, from `start` or `with` until `close`.

    The arguments are as for `stream`. A file plays at its own pace, unless `pace` is false. Callbacks run on that
    thread and get every result, whereas `latest`, `for` and `async for` give the newest. An error, a callback's too,
    ends the run, and is raised by the next `latest`, `wait`, `close` or turn of a loop.
    """

    def __init__(
        self,
        source: PathLike | int = 0,
        *,
        outputs: Iterable[Output] = (),
        size: tuple[int, int] | None = None,
        fps: float | None = None,
        pace: bool = True,
        **settings: Any,
    ) -> None:
        self._outputs = list(outputs)
        self.checked_settings = checked_settings(settings, self._outputs)
        self._source, self._size, self._fps, self._pace = source, size, fps, pace
        self._listeners: list[Callback[Result]] = []
        self._background: Background | None = None

    def on_result(self, callback: Callback[Result]) -> Callback[Result]:
        """Call `callback(result)` for each frame. This works as a decorator."""
        self._listeners.append(_checked(callback))
        return callback

    def on_event(self, callback: Callback[Event]) -> Callback[Event]:
        """Call `callback(event)` for each onset, apex, offset and marker. This works as a decorator."""
        _checked(callback)
        self._listeners.append(lambda result: [callback(event) for event in result.events])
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
        on_release: Callable[..., object] | None = None,
    ) -> Callable[[F], F]:
        """A decorator: call back once each time that the column `name` has stayed past a level for `for_ms`.

        Without a level, `name` is a trigger's, "nod", "shake" or "eye_contact". Each call is paired with one of
        `on_release`. Either callback takes `(face)`, or `(face, event)` to learn the event's time.
        """
        settings = self.checked_settings
        if (above, below, release, for_ms, cooldown_ms) == (None, None, None, 0, 0) and name in Rules(settings).names:
            wanted: Trigger | str = name
        else:
            column = find_column(str(name), columns_of((*settings.model.names, *MOUTH_AUS)))
            if lacking := settings.lacking(column):
                raise SettingError(f"{column.name} is not read unless the runner has include={lacking!r}")
            wanted = make_trigger(column, above, below, release, for_ms, cooldown_ms)
        released = on_release and _checked(on_release)

        def listen(callback: F) -> F:
            self._listeners.append(When(wanted, _checked(callback), released))
            return callback

        return listen

    def set_triggers(self, triggers: str | Iterable[str]) -> None:
        """Replace all the triggers, before the start or while running."""
        if self._background:
            self._session.estimator.set_triggers(triggers)
            self.checked_settings = self._session.estimator.settings
        else:
            self.checked_settings = replace(self.checked_settings, triggers=triggers)  # type: ignore[arg-type]

    def mark(self, name: str) -> None:
        """Put a marker among the events, at this moment on the table's clock. Any thread may call this."""
        self._started()
        settings = self.checked_settings
        self._session.markers.mark(name, taken=(*settings.names, BLINK, *Rules(settings).names))

    def start(self) -> Self:
        """Open the source and the outputs, on the caller's thread so that a failure is raised here, and begin."""
        if self._background:
            raise SettingError("this runner was started before; make a new one")
        self._session = Session(
            self._source, self.checked_settings, self._outputs, size=self._size, fps=self._fps, pace=self._pace
        )
        self._background = Background(self._session, self._source, self._notify, self._finish)
        atexit.register(self.close)
        self._background.start()
        return self

    @property
    def running(self) -> bool:
        return bool(self._background and self._background.running)

    @property
    def calibrating(self) -> bool:
        return self.running and self._session.estimator.calibrating

    def latest(self) -> Result | None:
        """The newest result, or None before the first. It never waits."""
        if not self._background:
            return None
        self._background.check()
        return self._background.latest

    def calibrate(self, seconds: float = 2.0) -> None:
        """Take each face in the next `seconds` as that person's resting face."""
        self._started()
        self._session.estimator.calibrate(seconds)

    def wait(self, timeout: float | None = None) -> bool:
        """Wait until the run has ended, or for `timeout` seconds. Returns whether it has ended."""
        background = self._started()
        background.wait(math.inf if timeout is None else timeout)
        ended = not background.running
        background.check()
        return ended

    def close(self) -> None:
        """Stop, and close the source and the outputs. Any thread may call this, and so may a callback."""
        self._close(willingly=True)

    def __iter__(self) -> Iterator[Result]:
        background, seen = self._started(), None
        while background.running or background.latest is not seen:
            if result := background.after(seen):
                yield (seen := result)
        background.check()

    async def __aiter__(self) -> AsyncIterator[Result]:
        background, seen = self._started(), None
        while background.running or background.latest is not seen:
            if result := await asyncio.to_thread(background.after, seen):
                yield (seen := result)
        background.check()

    def __enter__(self) -> Self:
        return self if self._background else self.start()

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._close(willingly=kind in (None, KeyboardInterrupt, asyncio.CancelledError))

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        await asyncio.to_thread(self.__exit__, kind)

    def _notify(self, result: Result) -> None:
        for listener in self._listeners.copy():
            listener(result)

    def _finish(self) -> None:
        for listener in self._listeners.copy():
            if isinstance(listener, When):
                listener.finish()

    def _started(self) -> Background:
        if not self._background:
            raise SettingError("this runner has not started; use it in a `with` block, or call start()")
        return self._background

    def _close(self, willingly: bool) -> None:
        if self._background:
            self._background.stop(willingly)
            if not self._background.running:
                atexit.unregister(self.close)
            self._background.check()


def _checked(callback: F) -> F:
    if not callable(callback) or inspect.iscoroutinefunction(callback):
        raise SettingError(f"a callback must be a plain function, not {callback!r}; in a coroutine, use async for")
    return callback
