"""What `Runner.when` is made of: the trigger that its arguments describe, and the listener that calls back."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

from rtau.errors import SettingError
from rtau.events.columns import Column
from rtau.events.triggers import Condition, Trigger
from rtau.results import Episode, Event, Face, Result

FaceCallback = Callable[..., object]  # takes (face) or (face, event)


def make_trigger(
    column: Column,
    *,
    above: float | None,
    below: float | None,
    release: float | None,
    for_ms: float,
    cooldown_ms: float,
    repeat_ms: float,
    minus: Column | None,
) -> Trigger:
    """The trigger that the arguments of `Runner.when` describe. Raises `SettingError` if they describe none."""
    level = below if above is None else above
    has_two_levels = above is not None and below is not None
    if level is None or has_two_levels:
        raise SettingError(f"give one level for {column.name}: either above= or below=")
    _check_number(f"the level for {column.name}", level)
    if release is not None:
        _check_number(f"the release for {column.name}", release)
    hold = _as_seconds("for_ms", for_ms)
    cooldown = _as_seconds("cooldown_ms", cooldown_ms)
    repeat = _as_seconds("repeat_ms", repeat_ms)
    sign = -1 if above is None else 1
    condition = Condition.of(column, sign, float(level), release, minus)
    return Trigger(column.name, (condition,), hold=hold, cooldown=cooldown, repeat=repeat)


@dataclass(slots=True)
class _Held:
    """An episode whose release is owed, and its face as that was last seen."""

    episode: Episode
    face: Face


class When:
    """Calls `on_fire` when an episode begins, and `on_release` when that one ends.

    It hears the episodes with this `name` and `subscription`. Without a subscription, those are the ones that
    everybody hears. With a `face_id`, it hears only that face's.
    """

    def __init__(
        self,
        name: str,
        subscription: int | None,
        on_fire: FaceCallback,
        on_release: FaceCallback | None,
        face_id: int | None = None,
    ) -> None:
        self._face_id = face_id
        self._name = name
        self._subscription = subscription
        self._on_fire = _taking_event(on_fire)
        self._on_release = None if on_release is None else _taking_event(on_release)
        self._held: dict[int, _Held] = {}  # by face id
        self._now = 0.0

    def __call__(self, result: Result) -> None:
        self._now = result.time
        faces = {face.id: face for face in result.faces}
        for face_id, held in self._held.items():
            held.face = faces.get(face_id, held.face)
        for episode in result.episodes:
            is_own_event = episode.name == self._name and episode.subscription == self._subscription
            if not is_own_event or self._face_id not in (None, episode.face_id):
                continue
            if episode.offset is None:
                self._fire(episode, faces[episode.face_id])
            else:
                self._release(episode.offset)

    def finish(self) -> None:
        """The run has ended: release all that is still held."""
        for face_id in sorted(self._held):
            self._release(self._held[face_id].episode.cut_offset(self._now))

    def _fire(self, episode: Episode, face: Face) -> None:
        self._held[face.id] = _Held(episode, face)
        self._on_fire(face, episode.onset)

    def _release(self, offset: Event) -> None:
        held = self._held.pop(offset.face_id, None)  # nothing is held if it began before this listener was added
        if held is not None and self._on_release is not None:
            self._on_release(held.face, offset)


def _check_number(what: str, value: object) -> None:
    if not isinstance(value, Real):
        raise SettingError(f"{what} is {value!r}, but it must be a number")


def _as_seconds(argument: str, milliseconds: float) -> float:
    if not (isinstance(milliseconds, float | Real) and 0 <= milliseconds < math.inf):
        raise SettingError(f"{argument} is {milliseconds!r}, but it must be a number of milliseconds from 0 up")
    return milliseconds / 1000


def _taking_event(callback: FaceCallback) -> Callable[[Face, Event], object]:
    """A callback is given the event only if it cannot be called with the face alone."""
    try:
        inspect.signature(callback).bind(None)
    except TypeError:
        return callback
    except ValueError:  # some built-ins have no signature
        pass
    return lambda face, _: callback(face)
