"""All that decides what an estimator reads, checked in one place."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, TypedDict

from rtau.channels import ALWAYS_STREAMED, parse_include
from rtau.errors import SettingError
from rtau.events.triggers import Column, Trigger, as_texts, columns_of, parse_triggers
from rtau.files import PathLike
from rtau.limits import MAX_FACES, MAX_FOV, MAX_LAG_MS, MAX_SMOOTH_MS, MIN_FOV
from rtau.model.frozen import Model, as_model
from rtau.model.profile import Profile
from rtau.results import BLINK, MOUTH_AUS, Box, Image
from rtau.spans import Span

SMOOTH_MS = 50

Neutral = Profile | PathLike | Image | tuple[float, float] | None


class Options(TypedDict, total=False):
    """The settings as users give them. `Estimator` says what each means."""

    neutral: Neutral
    include: str | Iterable[str]
    triggers: str | Iterable[str]
    smooth_ms: float
    lag_ms: float
    max_faces: int
    refit: bool
    color: str
    mirrored: bool
    roi: tuple[float, float, float, float] | None
    fov: float | None


@dataclass(frozen=True)
class Settings:
    """`Options`, checked, with the model loaded. It can be pickled, and sent to a worker."""

    model: Model
    neutral: Neutral = None  # `resolve_neutral` leaves a `Profile`, a `Span`, AUTO or None
    include: tuple[str, ...] = ()
    triggers: tuple[str, ...] = ()
    smooth_ms: float = SMOOTH_MS
    lag_ms: float = 0
    max_faces: int = 1
    refit: bool = False
    color: str = "bgr"
    mirrored: bool = False
    roi: Box | None = None
    fov: float | None = None
    whole_file: bool = False  # no result is wanted before the recording was read, so a refit may see all of it first
    needed: tuple[str, ...] = ()  # the optional channels and mouth AUs that some output needs, included or not

    def __post_init__(self) -> None:
        for name, limit in (("smooth_ms", MAX_SMOOTH_MS), ("lag_ms", MAX_LAG_MS)):
            value = getattr(self, name)
            if not (isinstance(value, float | Real) and 0 <= float(value) <= limit):
                raise SettingError(f"{name} is {value!r}, but it must be from 0 to {limit} milliseconds")
        if not (isinstance(self.max_faces, Integral) and 1 <= self.max_faces <= MAX_FACES):
            raise SettingError(f"max_faces is {self.max_faces!r}, but it must be a whole number from 1 to {MAX_FACES}")
        if self.fov is not None:
            if not (isinstance(self.fov, float | Real) and MIN_FOV <= float(self.fov) <= MAX_FOV):
                raise SettingError(f"fov is {self.fov!r}, but it must be from {MIN_FOV} to {MAX_FOV} degrees")
            vars(self).update(fov=float(self.fov))
        if self.color not in ("bgr", "rgb"):
            raise SettingError(f'color is {self.color!r}, but it must be "bgr" or "rgb"')
        plain = {each.name: each.type(getattr(self, each.name)) for each in fields(self) if each.type in _PLAIN}  # type: ignore[operator]
        vars(self).update(plain, include=parse_include(self.include), roi=None if self.roi is None else _box(self.roi))
        vars(self).update(triggers=as_texts(self.triggers))
        watched = [condition.column for trigger in self.parsed_triggers() for condition in trigger.conditions]
        vars(self).update(include=parse_include([*self.include, *map(self.lacking, watched)]))

    @classmethod
    def of(cls, model: Model | PathLike | None = None, *, sides: bool = False, **options: Any) -> "Settings":
        """`sides` is short for including "sides"."""
        if sides:
            options["include"] = (*parse_include(options.get("include")), "sides")
        return cls(as_model(model), **options)

    @property
    def names(self) -> tuple[str, ...]:
        """The keys of `Face.aus`."""
        mouth = [name for name in MOUTH_AUS if "mouth" in self.include or name in self.needed]
        return tuple(dict.fromkeys((*self.model.names, *mouth)))

    def parsed_triggers(self) -> tuple[Trigger, ...]:
        if not self.triggers:
            return ()
        return parse_triggers(self.triggers, columns_of((*self.model.names, *MOUTH_AUS)), (*self.model.names, BLINK))

    def lacking(self, column: Column) -> str:
        """The option that would have to be included for a `Face` to hold this column, or ""."""
        option = "mouth" if column.name in {*MOUTH_AUS} - {*self.names} else column.channel.option
        return "" if option in (*self.include, *ALWAYS_STREAMED, "hidden") else option

    def describe(self) -> dict[str, Any]:
        """As JSON values, for the record beside a table. The model's hash is recorded apart."""
        told = [each.name for each in fields(self) if each.name not in ("model", "color", "needed", "whole_file")]
        return {name: _as_json(getattr(self, name)) for name in told}


AUTO = "auto"  # as a neutral: the calmest stretch
_PLAIN = (float, int, bool)  # NumPy's numbers become these


def _as_json(value: object) -> object:
    if isinstance(value, Profile):
        return f"profile {value.hash}"
    if isinstance(value, tuple) and not isinstance(value, Span):
        return [*map(_as_json, value)]
    return value if value is None or isinstance(value, _PLAIN) else str(value)


def _box(roi: Any) -> Box:
    try:
        box = Box(*[float(value) for value in roi if isinstance(value, Real)])
    except TypeError:
        box = Box(0, 0, 0, 0)
    if not (all(map(math.isfinite, box)) and box.width > 0 and box.height > 0):
        raise SettingError(f"roi is {roi!r}, but it must be x, y, width and height in pixels, such as (0, 0, 320, 480)")
    return box
