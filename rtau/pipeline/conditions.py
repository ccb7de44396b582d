"""What `Runner.when` listens with: a trigger of its own, or the events of a name."""

import inspect
import math
from collections.abc import Callable, Iterator
from numbers import Real

from rtau.errors import SettingError
from rtau.events.trigger_state import TriggerState
from rtau.events.triggers import Column, Condition, Trigger
from rtau.events.visibility import Visibility
from rtau.parts import doubted_parts
from rtau.results import Event, Face, Result

Callback = Callable[..., object]


def make_trigger(
    column: Column, above: float | None, below: float | None, release: float | None, for_ms: float, cooldown_ms: float
) -> Trigger:
    level = below if above is None else above
    if level is None or (above is not None and below is not None):
        raise SettingError(f"give one level for {column.name}: either above= or below=")
    for name, number in (("level", level), ("release", release or 0)):
        if not isinstance(number, float | Real):
            raise SettingError(f"the {name} for {column.name} is {number!r}, but it must be a number")
    for name, number in (("for_ms", for_ms), ("cooldown_ms", cooldown_ms)):
        if not (isinstance(number, float | Real) and 0 <= number < math.inf):
            raise SettingError(f"{name} is {number!r}, but it must be a number of milliseconds from 0 up")
    condition = Condition.of(column, -1 if above is None else 1, float(level), release)
    return Trigger(column.name, (condition,), for_ms / 1000, cooldown_ms / 1000)


class When:
    """Calls `fired` at each onset and `released` at each offset: of `wanted` itself, or of the events of that name."""

    def __init__(self, wanted: Trigger | str, fired: Callback, released: Callback | None = None) -> None:
        self._wanted = wanted
        self._fired, self._released = _with_event(fired), released and _with_event(released)
        self._watched: dict[int, tuple[Visibility, TriggerState]] = {}  # by face id
        self._held: dict[int, tuple[Face, Event]] = {}  # the face as it was last seen, and its onset
        self._time = 0.0

    def __call__(self, result: Result) -> None:
        self._time, faces = result.time, {face.id: face for face in result.faces}
        self._held = {key: (faces.get(key, face), onset) for key, (face, onset) in self._held.items()}
        for event in self._events(result, faces):
            if event.kind == "onset":
                self._held[event.face_id] = faces[event.face_id], event
                self._fired(faces[event.face_id], event)
            elif event.kind == "offset" and (held := self._held.pop(event.face_id, None)) and self._released:
                self._released(held[0], event)

    def finish(self) -> None:
        """The run has ended, and nothing may stay held."""
        while self._held and self._released:
            face, onset = self._held.pop(min(self._held))
            self._released(face, Event(onset.name, "offset", self._time, math.nan, face.id, True, onset.follows))

    def _events(self, result: Result, faces: dict[int, Face]) -> Iterator[Event]:
        if isinstance(self._wanted, str):
            yield from (event for event in result.events if event.name == self._wanted)
            return
        for face_id in self._watched.keys() - faces.keys():
            yield from self._watched.pop(face_id)[1].lose(result.time)
        for face in result.faces:
            if face.id not in self._watched:
                self._watched[face.id] = Visibility(), TriggerState(self._wanted, face.id)
            sight, switch = self._watched[face.id]
            sight.update(result.time, doubted_parts(face.doubt, face.hidden))
            yield from switch.follow(result.time, face, sight)


def _with_event(callback: Callback) -> Callable[[Face, Event], object]:
    """A callback is given the event only if it cannot be called with the face alone."""
    try:
        inspect.signature(callback).bind(None)
    except TypeError:
        return callback
    except ValueError:  # some built-ins have no signature
        pass
    return lambda face, _: callback(face)
