"""Triggers, and the parser of their text: `brows: AU02 > 2 release 1 and AU12 < 1 for 300ms cooldown 1s`."""

import difflib
import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

from rtau.channels import CHANNELS, Channel
from rtau.errors import SettingError
from rtau.limits import MAX_NAME_LENGTH, MAX_TRIGGER_LENGTH, MAX_TRIGGERS
from rtau.results import OFF_LEVEL, ON_LEVEL, Face
from rtau.text import printable

EXAMPLE = "brows: AU02 > 2 for 300ms"
_MARGIN = 1 - OFF_LEVEL / ON_LEVEL  # of the level: how far a condition must come back, unless it says otherwise
_LENGTH_MARGIN = 0.03  # the same for millimetres and pixels, whose zero is far from any face

_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?"
_SECONDS = {"ms": 0.001, "s": 1.0, "sec": 1.0, "seconds": 1.0, "second": 1.0}
_TYPOGRAPHY = str.maketrans("“”‘’−–：＞＜", "\"\"''--:><")  # as word processors and input methods type them


class Column(NamedTuple):
    """One number of a face that a trigger can watch."""

    name: str  # as in the table, but an intensity's has no `_r`
    channel: Channel
    key: str | int  # its name or its place in the channel

    def read(self, face: Face) -> float:
        """NaN where it is not known."""
        if (held := self.channel.of(face)) is None:
            return math.nan
        if self.channel.form == "number":
            return held
        if self.channel.form == "set":
            return float(self.key in held)
        return held.get(self.key, math.nan) if self.channel.form == "named" else held[self.key]


_CONFIDENCE = Channel("confidence", "number", ("confidence",), field="quality")


def columns_of(outputs: tuple[str, ...]) -> dict[str, Column]:
    """Those of every channel, for a model with these outputs."""
    columns = {}
    channels = [channel for channel in CHANNELS if channel.name != "active"]  # itself a trigger on the intensities
    for channel in sorted((*channels, _CONFIDENCE), key=_is_output):
        for place, (key, column) in enumerate(zip(channel.keys_for(outputs), channel.columns(outputs), strict=True)):
            name = key if _is_output(channel) else column
            columns[name] = Column(name, channel, place if channel.form == "list" else key)
    return columns


def _is_output(channel: Channel) -> bool:
    """These go last, so that a gesture keeps its name even if a column has it too."""
    return channel.column == "{}_r"


class TriggerError(SettingError):
    """A mistake in a trigger. `position` is its index in `text`."""

    def __init__(self, text: str, position: int, reason: str) -> None:
        super().__init__(text, position, reason)
        self.text, self.position, self.reason = text, position, reason

    def __str__(self) -> str:
        before, after = self.text[: self.position], self.text[self.position :]
        shown = printable(f"{'...' * (len(before) > 60)}{before[-60:]}[here]{after[:40]}{'...' * (len(after) > 40)}")
        return f'trigger "{shown}", character {self.position + 1}: {self.reason}'


@dataclass(frozen=True, slots=True)
class Condition:
    """Met while sign * (value - level) > 0, and released once sign * (value - release) <= 0."""

    column: Column
    sign: int  # 1 for above, -1 for below
    level: float
    release: float

    @classmethod
    def of(cls, column: Column, sign: int, level: float, release: float | None = None) -> "Condition":
        """A `SettingError` if it could never be met or never be released."""
        name, unit, low, high = column.name, column.channel.unit, column.channel.low, column.channel.high
        if unit == "radians":
            low, high = max(low, -math.pi), min(high, math.pi)
        if not low < level < high:
            degrees = " radians; for degrees, write 20deg" * (unit == "radians")
            raise SettingError(f"the level for {name} is {level:g}, but it must be {_between(low, high)}{degrees}")
        room = level - low if sign > 0 else high - level
        if release is None:
            share = _MARGIN if unit in ("", "radians") else _LENGTH_MARGIN
            release = level - sign * min(share * abs(level), room / 2)
        elif not (math.isfinite(release) and 0 <= sign * (level - release) <= room):
            ends = (low, level) if sign > 0 else (level, high)
            raise SettingError(f"the release for {name} is {release:g}, but it must be {_between(*ends)}")
        return cls(column, sign, level, release)


@dataclass(frozen=True, slots=True)
class Trigger:
    name: str
    conditions: tuple[Condition, ...]
    hold: float = 0.0  # seconds for which all must be met before it fires
    cooldown: float = 0.0  # seconds from one firing to the earliest next
    is_state: bool = False  # like eye contact, it also counts if it already holds when the face appears
    subscription: int | None = None  # the `Runner.when` that alone hears its events

    def is_met(self, values: Iterable[float]) -> bool:
        """Whether every condition is met, given one value for each."""
        pairs = zip(self.conditions, values, strict=True)
        return all(condition.sign * (value - condition.level) > 0 for condition, value in pairs)

    def is_released(self, values: Iterable[float]) -> bool:
        """Whether any condition has let go, given one value for each."""
        pairs = zip(self.conditions, values, strict=True)
        return any(condition.sign * (value - condition.release) <= 0 for condition, value in pairs)


def parse_triggers(
    texts: str | Iterable[str] | None, columns: Mapping[str, Column], taken: Collection[str] = ()
) -> tuple[Trigger, ...]:
    """`taken` holds the names that other events have."""
    given = as_texts(texts)
    if len(given) > MAX_TRIGGERS:
        raise SettingError(f"there are {len(given)} triggers, but the limit is {MAX_TRIGGERS}")
    triggers: list[Trigger] = []
    for text in given:
        if not isinstance(text, str):
            raise SettingError(f"a trigger is {text!r:.80}, but it must be text such as {EXAMPLE!r}")
        triggers.append(_Parser(text, columns).trigger([*taken, *(trigger.name for trigger in triggers)]))
    return tuple(triggers)


def as_texts(texts: str | Iterable[str] | None) -> tuple[str, ...]:
    """One trigger may be given on its own."""
    if isinstance(texts, Iterable) and not isinstance(texts, str):
        return tuple(texts)
    return () if texts is None else (texts,)


def name_fault(name: str, taken: Collection[str]) -> str:
    """Why a trigger or a marker cannot have this name, or ""."""
    if not (isinstance(name, str) and name.isprintable() and 0 < len(name.strip()) <= MAX_NAME_LENGTH) or "@" in name:
        return f"the name must be one line of 1 to {MAX_NAME_LENGTH} characters, without an @"  # @ is for ELAN's tiers
    if name.casefold() in {each.casefold() for each in taken}:
        return f"other events are already called {name!r}; choose another name"
    return ""


def find_column(given: str, columns: Mapping[str, Column]) -> Column:
    """The column that someone means by `AU2`, `au02` or `AU02_r`. A `SettingError` suggests the nearest."""
    name = unicodedata.normalize("NFC", given)
    if name in columns:
        return columns[name]
    known = {column.name.casefold(): column for column in columns.values()}
    plain = re.sub(r"^au ?0*([0-9]{1,2})(?![0-9])", lambda match: f"au{int(match[1]):02}", name.casefold())
    for spelling in (name.casefold(), plain, plain.removesuffix("_r")):
        if spelling in known:
            return known[spelling]
    near = [known[each].name for each in difflib.get_close_matches(plain, known, cutoff=0.7)]
    advice = f"did you mean {' or '.join(near)}?" if near else "name an AU, a taught gesture or a column of the table"
    raise SettingError(f"there is no output or column {name!r:.60}; {advice}")


def column_text(column: str) -> str:
    """A column's name as a trigger must spell it."""
    return column if re.fullmatch(r"\w+", column) else '"' + column.replace('"', '""') + '"'


def _between(low: float, high: float) -> str:
    return f"between {round(low, 3):g} and {round(high, 3):g}"


class _Parser:
    """trigger = NAME ":" condition {"and" condition | "release" LEVEL | "for" TIME | "cooldown" TIME}"""

    def __init__(self, text: str, columns: Mapping[str, Column]) -> None:
        self._given, self._text, self._columns = text, text.translate(_TYPOGRAPHY), columns
        self._at = self._start = 0  # where the next piece is looked for, and where the last one was

    def trigger(self, taken: Collection[str]) -> Trigger:
        if len(self._text) > MAX_TRIGGER_LENGTH:
            self._start = MAX_TRIGGER_LENGTH
            self._fail(f"the limit is {MAX_TRIGGER_LENGTH} characters")
        name, conditions = self._name(taken), [self._condition()]
        times: dict[str, float] = {}
        released = False
        while not self._take(r"\Z"):
            word = self._need(r"(?:, *)?(and|release|for|cooldown)(?![a-z_])", self._what_else())[1].lower()
            if word == "and":
                conditions.append(self._condition())
                released = False
            elif word in times or (word == "release" and released):
                self._fail(f"`{word}` is given twice")
            elif word != "release":
                times[word] = self._seconds()
            elif times and len(conditions) > 1:
                self._fail("with several conditions, put `release` straight after the one that it belongs to")
            else:
                conditions[-1], released = self._released(conditions[-1]), True
        return Trigger(name, tuple(conditions), times.get("for", 0), times.get("cooldown", 0))

    def _name(self, taken: Collection[str]) -> str:
        found = self._need(r"([^:<>]+):", f"it must start with a name and a colon, as in {EXAMPLE!r}")
        name = unicodedata.normalize("NFC", self._given[slice(*found.span(1))]).strip()
        if fault := name_fault(name, taken):
            self._fail(fault)
        return name

    def _condition(self) -> Condition:
        found = self._need(r""""((?:[^"]|"")+)"|'([^']+)'|([^<>=≥≤!]+)""", "expected a condition such as AU02 > 2")
        given = self._given[slice(*found.span(found.lastindex or 0))].replace('""', '"').strip()
        if not re.match(r"\s*[<>=≥≤!]", self._text[self._at :]):
            self._fail("expected a condition with > or <, such as AU02 > 2")
        try:
            column = find_column(given, self._columns)
        except SettingError as error:
            self._fail(str(error))
        comparison = self._need(r"[<>]=?|[≥≤]", "expected > or <")[0]
        sign, level = 1 if comparison[0] in ">≥" else -1, self._level(column)
        if comparison not in "<>":  # the level itself counts too
            level -= sign * 1e-9
        return self._checked(column, sign, level)

    def _released(self, condition: Condition) -> Condition:
        self._take(r"at\b|below\b|<=?" if condition.sign > 0 else r"at\b|above\b|>=?")
        release = self._level(condition.column)
        at_level = math.isclose(release, condition.level, abs_tol=2e-9)
        return self._checked(
            condition.column, condition.sign, condition.level, condition.level if at_level else release
        )

    def _checked(self, column: Column, sign: int, level: float, release: float | None = None) -> Condition:
        try:
            return Condition.of(column, sign, level, release)
        except SettingError as error:
            self._fail(str(error))

    def _level(self, column: Column) -> float:
        level, start = self._number("expected a number"), self._start
        if self._take(r"deg(?:rees)?\b|°"):
            if column.channel.unit != "radians":
                self._fail(f"{column.name} is not an angle")
            level = math.radians(level)
        self._start = start
        return level

    def _seconds(self) -> float:
        count = self._number("expected a time such as 300ms or 1.5s")
        if not 0 <= count < math.inf:
            self._fail("a time must be from 0 up")
        return count * _SECONDS[self._need(rf"(?:{'|'.join(_SECONDS)})\b", "expected a unit: ms or s")[0].lower()]

    def _number(self, expected: str) -> float:
        number = float(self._need(_NUMBER, expected)[0])
        if re.match(",[0-9]", self._text[self._at :]):
            self._start = self._at
            self._fail("write decimals with a point, as in 2.5")
        return number

    def _what_else(self) -> str:
        if re.match(r"or\b", self._text[self._start :], re.IGNORECASE):
            return "conditions join with `and` only; for `or`, set two triggers"
        return "expected `and`, `release`, `for` or `cooldown`"

    def _take(self, pattern: str) -> re.Match[str] | None:
        self._start = len(self._text) - len(self._text[self._at :].lstrip())
        if found := re.compile(pattern, re.IGNORECASE | re.ASCII).match(self._text, self._start):
            self._at = found.end()
        return found

    def _need(self, pattern: str, otherwise: str) -> re.Match[str]:
        return self._take(pattern) or self._fail(otherwise)

    def _fail(self, reason: str) -> NoReturn:
        raise TriggerError(self._given, self._start, reason) from None
