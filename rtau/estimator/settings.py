"""All that decides what an estimator reads, checked in one place."""

import difflib
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Self, TypedDict

import numpy as np

from rtau.adaptation.neutral import Neutral, NeutralSource, describe_neutral, parse_neutral
from rtau.adaptation.profiles import measure_neutral
from rtau.adaptation.video import ReaderSettings
from rtau.adaptation.visible import gesture_parts
from rtau.channels import ALWAYS_STREAMED, parse_include
from rtau.crops import NamedPerson, describe_people, parse_people
from rtau.errors import SettingError
from rtau.events.columns import Column, columns_of
from rtau.events.trigger_parser import as_texts, parse_triggers
from rtau.events.triggers import Trigger
from rtau.face.picture import Color, check_color
from rtau.files import PathLike
from rtau.limits import MAX_FACES, MAX_FOV, MAX_LAG_MS, MAX_POINTER_GAIN, MAX_SMOOTH_MS, MIN_FOV
from rtau.model.frozen import Model, as_model
from rtau.model.profile import Profile
from rtau.notices import NoticeLog
from rtau.results import BLINK, MOUTH_AUS, Box

SMOOTH_MS = 50

# What users may take a setting to be called, from the commands or the manual, though the words are not alike.
_OTHER_NAMES = {"person": "people", "profile": "neutral", "calibration": "neutral", "gain": "pointer_gain"}


class Options(TypedDict, total=False):
    """The keywords of `Settings.of` that every public call takes. `Estimator` says what each means."""

    neutral: Profile | PathLike | np.ndarray | tuple[float, float] | None
    include: str | Iterable[str]
    sides: bool
    triggers: str | Iterable[str]
    smooth_ms: float
    lag_ms: float
    max_faces: int
    refit: bool
    color: Color
    mirrored: bool
    roi: Sequence[float] | None
    fov: float | None
    people: Mapping[str, str | Sequence[float]] | None
    pointer_gain: float


def suggest_setting(typed: str, known: Collection[str]) -> str:
    """Advice for someone who has named a setting that is not among those `known`."""
    word = typed.casefold()
    near = difflib.get_close_matches(_OTHER_NAMES.get(word, word), known, n=1)
    return f"did you mean `{near[0]}`?" if near else f"choose from {', '.join(sorted(known))}"


@dataclass(frozen=True)
class Settings:
    """`Options`, checked and parsed, with the model loaded. It can be pickled, and sent to a worker.

    Every instance is checked, also one that `dataclasses.replace` makes.

    Attributes:
        whole_file: no result is wanted before the recording has been read, so a refit may see all of it first.
        needed: the optional channels and mouth AUs that some output needs, whether they are included or not. It may
            also hold "camera_axes", for an output whose angles must be on those.
        unread_people: the names of those who have trials of their own. A trigger may be kept to one of them.
    """

    model: Model
    neutral: Neutral | None = None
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
    people: tuple[NamedPerson, ...] = ()
    pointer_gain: float = 1.0
    whole_file: bool = False
    needed: tuple[str, ...] = ()
    unread_people: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        """Each field takes its parsed value. NumPy's numbers become Python's, which JSON can hold."""
        self._set("smooth_ms", _parse_milliseconds("smooth_ms", self.smooth_ms, MAX_SMOOTH_MS))
        self._set("lag_ms", _parse_milliseconds("lag_ms", self.lag_ms, MAX_LAG_MS))
        self._set("max_faces", _parse_max_faces(self.max_faces))
        self._set("fov", _parse_fov(self.fov))
        check_color(self.color)
        self._set("pointer_gain", _parse_gain(self.pointer_gain))
        self._set("refit", _parse_switch("refit", self.refit))
        self._set("mirrored", _parse_switch("mirrored", self.mirrored))
        self._set("roi", _parse_roi(self.roi))
        self._set("neutral", parse_neutral(self.neutral))
        self._set("people", parse_people(self.people))
        self._check_people()
        self._set("triggers", as_texts(self.triggers))
        self._set("include", parse_include(self.include))
        self._set("include", parse_include([*self.include, *self._options_that_triggers_lack()]))

    @classmethod
    def of(
        cls,
        model: Model | PathLike | None = None,
        *,
        neutral: Profile | PathLike | np.ndarray | tuple[float, float] | None = None,
        include: str | Iterable[str] = (),
        sides: bool = False,
        triggers: str | Iterable[str] = (),
        smooth_ms: float = SMOOTH_MS,
        lag_ms: float = 0,
        max_faces: int = 1,
        refit: bool = False,
        color: Color = "bgr",
        mirrored: bool = False,
        roi: Sequence[float] | None = None,
        fov: float | None = None,
        people: Mapping[str, str | Sequence[float]] | None = None,
        pointer_gain: float = 1.0,
    ) -> Self:
        """The settings that a user's arguments stand for. `sides` is short for including "sides"."""
        sides_option = ("sides",) if sides else ()
        return cls(
            model=as_model(model),
            neutral=parse_neutral(neutral),
            include=parse_include(include) + sides_option,
            triggers=as_texts(triggers),
            smooth_ms=smooth_ms,
            lag_ms=lag_ms,
            max_faces=max_faces,
            refit=refit,
            color=color,
            mirrored=mirrored,
            roi=_parse_roi(roi),
            fov=fov,
            people=parse_people(people),
            pointer_gain=pointer_gain,
        )

    @property
    def names(self) -> tuple[str, ...]:
        """The keys of `Face.aus`."""
        mouth_names = [name for name in MOUTH_AUS if "mouth" in self.include or name in self.needed]
        return tuple(dict.fromkeys((*self.model.names, *mouth_names)))

    @property
    def person_names(self) -> tuple[str, ...]:
        return tuple(person.name for person in self.people)

    @property
    def face_count(self) -> int:
        """The most faces that a result can have."""
        return len(self.people) or self.max_faces

    @property
    def on_camera_axes(self) -> bool:
        """Whether pose and gaze are on the camera's axes. Otherwise they are measured from the line of sight."""
        return self.fov is not None or "camera_axes" in self.needed

    @property
    def reader(self) -> ReaderSettings:
        """The part of the settings that decides which faces are seen, and how they score."""
        return ReaderSettings(
            model=self.model,
            max_faces=self.max_faces,
            roi=self.roi,
            mirrored=self.mirrored,
            color=self.color,
            fov=self.fov,
            on_camera_axes=self.on_camera_axes,
            people=self.people,
        )

    def with_triggers(self, triggers: str | Iterable[str]) -> Self:
        """A copy with other triggers, which also includes the channels that they watch."""
        return replace(self, triggers=as_texts(triggers))

    def for_person(self, person: NamedPerson) -> Self:
        """A copy that reads only this person. It keeps every trigger's text, so that a study's settings are alike."""
        others = tuple(name for name in self.person_names if name != person.name)
        return replace(self, people=(person,), unread_people=others)

    def with_profile(self) -> Self:
        """A copy whose neutral is a `Profile`, if it was a photograph or a file. That is read now, and only once."""
        if not isinstance(self.neutral, NeutralSource):
            return self
        return replace(self, neutral=measure_neutral(self.neutral, self.reader, NoticeLog()).neutral)

    def parsed_triggers(self) -> tuple[Trigger, ...]:
        if not self.triggers:
            return ()
        columns = columns_of((*self.model.names, *MOUTH_AUS))
        people = (*self.person_names, *self.unread_people)
        return parse_triggers(self.triggers, columns, (*self.model.names, BLINK), people)

    def lacking(self, column: Column) -> str:
        """The option that would have to be included for a `Face` to hold this column, or ""."""
        is_unread_mouth_au = column.name in MOUTH_AUS and column.name not in self.names
        option = "mouth" if is_unread_mouth_au else column.channel.option
        return "" if option in (*self.include, *ALWAYS_STREAMED) else option

    def describe(self) -> dict[str, Any]:
        """As JSON values, for a table's sidecar. The model's hash is recorded apart."""
        described: dict[str, Any] = {
            "neutral": describe_neutral(self.neutral),
            "include": list(self.include),
            "triggers": list(self.triggers),
            "smooth_ms": self.smooth_ms,
            "lag_ms": self.lag_ms,
            "max_faces": self.max_faces,
            "refit": self.refit,
            "mirrored": self.mirrored,
            "roi": None if self.roi is None else list(self.roi),
            "fov": self.fov,
            "angles": "camera_axes" if self.on_camera_axes else "line_of_sight",
        }
        if self.people:
            described["people"] = describe_people(self.people)
        if "pointer" in self.include:
            described["pointer_gain"] = self.pointer_gain
        taught = gesture_parts(self.model)
        if taught:
            described["gesture_parts"] = taught
        return described

    def _check_people(self) -> None:
        if self.people and (self.max_faces > 1 or self.roi):
            raise SettingError("named people each have their own region and one face; leave out the faces and the roi")
        if len(self.people) > 1 and isinstance(self.neutral, Profile | NeutralSource):
            raise SettingError("the neutral is one face, but several people are named; give seconds, or auto")

    def _options_that_triggers_lack(self) -> list[str]:
        options = []
        for trigger in self.parsed_triggers():
            options += [self.lacking(column) for column in trigger.columns]
        return options

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)  # the way in which a frozen dataclass sets its own fields


def _parse_milliseconds(name: str, value: object, limit: float) -> float:
    if not (isinstance(value, Real) and 0 <= float(value) <= limit):
        raise SettingError(f"{name} is {value!r}, but it must be from 0 to {limit} milliseconds")
    return float(value)


def _parse_max_faces(value: object) -> int:
    if not (isinstance(value, Integral) and 1 <= int(value) <= MAX_FACES):
        raise SettingError(f"max_faces is {value!r}, but it must be a whole number from 1 to {MAX_FACES}")
    return int(value)


def _parse_fov(value: object) -> float | None:
    if value is None:
        return None
    if not (isinstance(value, Real) and MIN_FOV <= float(value) <= MAX_FOV):
        raise SettingError(f"fov is {value!r}, but it must be from {MIN_FOV} to {MAX_FOV} degrees")
    return float(value)


def _parse_gain(value: object) -> float:
    if not (isinstance(value, Real) and 0 < float(value) <= MAX_POINTER_GAIN):
        raise SettingError(f"pointer_gain is {value!r}, but it must be above 0 and at most {MAX_POINTER_GAIN}")
    return float(value)


def _parse_switch(name: str, value: object) -> bool:
    if isinstance(value, str):  # "false" would count as true
        raise SettingError(f"{name} is {value!r}, but it must be True or False")
    return bool(value)


def _parse_roi(value: object) -> Box | None:
    if value is None:
        return None
    numbers = list(value) if isinstance(value, Iterable) else []
    if len(numbers) == 4 and all(isinstance(number, Real) and math.isfinite(number) for number in numbers):
        box = Box(*map(float, numbers))
        if box.width > 0 and box.height > 0:
            return box
    raise SettingError(f"roi is {value!r}, but it must be x, y, width and height in pixels, such as (0, 0, 320, 480)")
