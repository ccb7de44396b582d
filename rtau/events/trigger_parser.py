"""The parser of a trigger's text, such as `brows: AU02 > 2 release 1 and AU12 < 1 for 300ms cooldown 1s`.

The grammar is:

    trigger   = NAME ":" condition {"and" condition | "release" LEVEL | timing | "by" who}
    condition = COLUMN ["-" COLUMN] comparison LEVEL | COLUMN comparison COLUMN [("+" | "-") LEVEL] | ["not"] STATE
    timing    = ("for" | "cooldown" | "repeat") TIME
    who       = "face" NUMBER | PERSON

A STATE is a column that says how likely something is, such as `speaking`. On its own it means "above 0.5".
"""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NoReturn

from rtau.errors import SettingError
from rtau.events.columns import Column, find_column
from rtau.events.names import check_event_name
from rtau.events.triggers import Condition, Trigger, face_id_of
from rtau.limits import MAX_TRIGGER_LENGTH, MAX_TRIGGERS
from rtau.text import printable

EXAMPLE = "brows: AU02 > 2 for 300ms"

_TYPOGRAPHY = str.maketrans("“”‘’−–：＞＜\xa0", "\"\"''--:>< ")  # as word processors and input methods type them
_SECONDS_PER_UNIT = {"ms": 0.001, "s": 1.0, "sec": 1.0, "seconds": 1.0, "second": 1.0}
_INCLUSIVE_NUDGE = 1e-9  # `>= 2` is `> 2 - this`

_NAME = r"([^:<>]+):"
_QUOTED = r""""((?:[^"]|"")+)"|'([^']+)'"""
_COLUMN = rf"{_QUOTED}|([^<>=≥≤!]+)"  # all up to the comparison
_WORD = rf"{_QUOTED}|((?u:[^\W\d]\w*))"  # a column or a person, where spaces and signs need quotes
_ONE_COLUMN = r"""(?:"(?:[^"]|"")+"|'[^']+'|(?u:\w+))"""
_DIFFERENCE = rf"(?=({_ONE_COLUMN}\s*-\s*{_ONE_COLUMN})\s*[<>=≥≤!])"
_KEYWORDS = "and|release|for|cooldown|repeat|by"
_STATE = rf"(not +)?(speaking|eye_contact)(?= *(?:,|(?:or|{_KEYWORDS})(?![a-z_])|\Z))"
_STATE_LEVEL = 0.5
_COMPARISON = r"[<>]=?|[≥≤]"
_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?"
_DEGREES = r"deg(?:rees)?\b|°"
_TIME_UNIT = rf"(?:{'|'.join(_SECONDS_PER_UNIT)})\b"
_KEYWORD = rf"(?:, *)?({_KEYWORDS})(?![a-z_])"

# How many characters an error shows on each side of the mistake.
_SHOWN_BEFORE = 60
_SHOWN_AFTER = 40


class TriggerError(SettingError):
    """A mistake in a trigger. `position` is its index in `text`."""

    def __init__(self, text: str, position: int, reason: str) -> None:
        super().__init__(text, position, reason)
        self.text = text
        self.position = position
        self.reason = reason

    def __str__(self) -> str:
        before = self.text[: self.position]
        if len(before) > _SHOWN_BEFORE:
            before = "..." + before[-_SHOWN_BEFORE:]
        after = self.text[self.position :]
        if len(after) > _SHOWN_AFTER:
            after = after[:_SHOWN_AFTER] + "..."
        excerpt = printable(f"{before}[here]{after}")
        return f'trigger "{excerpt}", character {self.position + 1}: {self.reason}'


def parse_triggers(
    texts: str | Iterable[str] | None,
    columns: Mapping[str, Column],
    taken: Collection[str] = (),
    people: Sequence[str] = (),
) -> tuple[Trigger, ...]:
    """The triggers that `texts` describe, over these `columns` and named `people`.

    `taken` holds the names that other events have.

    Raises:
        SettingError: there are too many, or one is not text. For a mistake within one, it is a `TriggerError`.
    """
    texts = as_texts(texts)
    if len(texts) > MAX_TRIGGERS:
        raise SettingError(f"there are {len(texts)} triggers, but the limit is {MAX_TRIGGERS}")
    names = list(taken)
    triggers = []
    for text in texts:
        if not isinstance(text, str):
            raise SettingError(f"a trigger is {text!r:.80}, but it must be text such as {EXAMPLE!r}")
        if len(text) > MAX_TRIGGER_LENGTH:
            raise TriggerError(text, MAX_TRIGGER_LENGTH, f"the limit is {MAX_TRIGGER_LENGTH} characters")
        trigger = _TriggerParser(text, columns, people).parse(names)
        names.append(trigger.name)
        triggers.append(trigger)
    return tuple(triggers)


def as_texts(texts: str | Iterable[str] | None) -> tuple[str, ...]:
    """The texts as a tuple, since one trigger may be given on its own."""
    if texts is None:
        return ()
    if isinstance(texts, str) or not isinstance(texts, Iterable):
        return (texts,)
    return tuple(texts)


class _Scanner:
    """Reads a text from left to right, a token at a time, without regard to case or to spaces between tokens.

    Attributes:
        token_start: the index of the token that was last read or sought. An error points there.
    """

    def __init__(self, text: str) -> None:
        self.token_start = 0
        self._typed = text
        self._plain = text.translate(_TYPOGRAPHY)  # of the same length, so that an index holds for both
        self._position = 0

    def accept(self, pattern: str) -> re.Match[str] | None:
        """Read the next token, if it matches."""
        rest = self._plain[self._position :].lstrip()
        self.token_start = len(self._plain) - len(rest)
        match = re.compile(pattern, re.IGNORECASE | re.ASCII).match(self._plain, self.token_start)
        if match:
            self._position = match.end()
        return match

    def expect(self, pattern: str, otherwise: str) -> re.Match[str]:
        """Read the next token, or fail with the reason `otherwise`."""
        match = self.accept(pattern)
        if match is None:
            self.fail(otherwise)
        return match

    def continues_with(self, pattern: str) -> bool:
        """Whether the text matches straight after the last token. It reads nothing."""
        return re.match(pattern, self._plain[self._position :]) is not None

    def as_typed(self, match: re.Match[str]) -> str:
        """The group that matched, with the user's own typography."""
        start, end = match.span(match.lastindex or 0)
        return self._typed[start:end]

    def fail(self, reason: str, position: int | None = None) -> NoReturn:
        raise TriggerError(self._typed, self.token_start if position is None else position, reason) from None

    @contextmanager
    def pointing_at_token(self) -> Iterator[None]:
        """Make a `SettingError` from within point at the last token."""
        try:
            yield
        except SettingError as error:
            self.fail(str(error))


class _TriggerParser:
    """Parses one text, once. Each method reads the piece of the grammar that it is named for."""

    def __init__(self, text: str, columns: Mapping[str, Column], people: Sequence[str]) -> None:
        self._scanner = _Scanner(text)
        self._columns = columns
        self._people = people
        self._conditions: list[Condition] = []
        self._seconds: dict[str, float] = {}  # by keyword: "for", "cooldown" and "repeat"
        self._has_release = False  # whether the last condition has been given its own

    def parse(self, taken: Collection[str]) -> Trigger:
        trigger = Trigger(self._name(taken), ())
        self._condition()
        while not self._scanner.accept(r"\Z"):
            keyword = self._keyword()
            if keyword == "and":
                self._condition()
            elif keyword == "release":
                self._release()
            elif keyword == "by":
                trigger = self._who(trigger)
            else:
                self._time(keyword)
        return replace(
            trigger,
            conditions=tuple(self._conditions),
            hold=self._seconds.get("for", 0),
            cooldown=self._seconds.get("cooldown", 0),
            repeat=self._seconds.get("repeat", 0),
        )

    def _name(self, taken: Collection[str]) -> str:
        match = self._scanner.expect(_NAME, f"it must start with a name and a colon, as in {EXAMPLE!r}")
        name = unicodedata.normalize("NFC", self._scanner.as_typed(match)).strip()
        with self._scanner.pointing_at_token():
            check_event_name(name, taken)
        return name

    def _keyword(self) -> str:
        if self._scanner.accept(r"(?u:or\b)"):
            self._scanner.fail("conditions join with `and` only; for `or`, set two triggers")
        match = self._scanner.expect(_KEYWORD, "expected `and`, `release`, `for`, `cooldown`, `repeat` or `by`")
        return match[1].lower()

    def _condition(self) -> None:
        self._has_release = False
        state = self._scanner.accept(_STATE)
        if state:
            sign = -1 if state[1] else 1
            self._conditions.append(Condition.of(self._columns[state[2].lower()], sign, _STATE_LEVEL))
            return
        column, minus = self._left_side()
        comparison = self._scanner.expect(_COMPARISON, "expected > or <")[0]
        sign = 1 if comparison in (">", ">=", "≥") else -1
        may_name_column = minus is None and not self._scanner.continues_with(rf"(?i)\s*(?:{_KEYWORDS})\b")
        other = self._scanner.accept(_WORD) if may_name_column else None
        if other:
            minus = self._find_column(other)
            level = self._margin(column)
        else:
            level = self._level(column)
        if comparison not in (">", "<"):  # the level itself counts too
            level -= sign * _INCLUSIVE_NUDGE
        with self._scanner.pointing_at_token():
            self._conditions.append(Condition.of(column, sign, level, minus=minus))

    def _left_side(self) -> tuple[Column, Column | None]:
        """A column, and the one that is taken from it. A gesture such as `half-smile` is no difference."""
        ahead = self._scanner.accept(_DIFFERENCE)
        gestures = {name.casefold() for name in self._columns if "-" in name}
        if ahead is None or unicodedata.normalize("NFC", ahead[1]).casefold() in gestures:
            return self._column(), None
        column = self._find_column(self._scanner.expect(_WORD, "expected a column"))
        self._scanner.accept("-")
        return column, self._find_column(self._scanner.expect(_WORD, "expected a column"))

    def _margin(self, column: Column) -> float:
        """What is added to the second column, in its unit."""
        if not self._scanner.continues_with(r"\s*[-+]"):
            return 0.0
        operator = self._scanner.expect("[-+]", "expected + or -")
        margin = self._level(column)
        return margin if operator[0] == "+" else -margin

    def _who(self, trigger: Trigger) -> Trigger:
        if trigger.face_id is not None:
            self._scanner.fail("`by` is given twice")
        who: int | str
        if face := self._scanner.accept(r"face(?:_id)? *([0-9]{1,9})\b"):
            who = int(face[1])
        else:
            who = self._unquoted(self._scanner.expect(_WORD, "expected a face, as in `by face 0`, or a person's name"))
        with self._scanner.pointing_at_token():
            face_id = face_id_of(who, self._people)
        return replace(trigger, face_id=face_id, person="" if face else self._people[face_id])

    def _column(self) -> Column:
        match = self._scanner.expect(_COLUMN, "expected a condition such as AU02 > 2")
        if not self._scanner.continues_with(r"\s*[<>=≥≤!]"):
            self._scanner.fail("expected a condition with > or <, such as AU02 > 2")
        name = self._unquoted(match)
        if name.lower().startswith("not ") and name not in self._columns:
            self._scanner.fail("`not` goes only before speaking or eye_contact; for a level, turn the comparison round")
        return self._find_column(match)

    def _find_column(self, match: re.Match[str]) -> Column:
        with self._scanner.pointing_at_token():
            return find_column(self._unquoted(match), self._columns)

    def _unquoted(self, match: re.Match[str]) -> str:
        return self._scanner.as_typed(match).replace('""', '"').strip()

    def _release(self) -> None:
        if self._has_release:
            self._scanner.fail("`release` is given twice")
        if self._seconds and len(self._conditions) > 1:
            self._scanner.fail("with several conditions, put `release` straight after the one that it belongs to")
        condition = self._conditions[-1]
        filler = r"at\b|below\b|<=?" if condition.sign > 0 else r"at\b|above\b|>=?"
        self._scanner.accept(filler)
        release = self._level(condition.column)
        if math.isclose(release, condition.level, abs_tol=2 * _INCLUSIVE_NUDGE):  # as in `>= 2 release 2`
            release = condition.level
        with self._scanner.pointing_at_token():
            self._conditions[-1] = Condition.of(
                condition.column, condition.sign, condition.level, release, condition.minus
            )
        self._has_release = True

    def _level(self, column: Column) -> float:
        """In the column's unit."""
        level = self._number("expected a number")
        number_start = self._scanner.token_start
        if self._scanner.accept(_DEGREES):
            if column.channel.unit != "radians":
                self._scanner.fail(f"{column.name} is not an angle")
            level = math.radians(level)
        self._scanner.token_start = number_start  # a level that is out of range is pointed at, not its unit
        return level

    def _time(self, keyword: str) -> None:
        if keyword in self._seconds:
            self._scanner.fail(f"`{keyword}` is given twice")
        count = self._number("expected a time such as 300ms or 1.5s")
        if not 0 <= count < math.inf:
            self._scanner.fail("a time must be from 0 up")
        if keyword == "repeat" and count == 0:
            self._scanner.fail("the time between repeats must be above 0")
        unit = self._scanner.expect(_TIME_UNIT, "expected a unit: ms or s")[0].lower()
        self._seconds[keyword] = count * _SECONDS_PER_UNIT[unit]

    def _number(self, otherwise: str) -> float:
        match = self._scanner.expect(_NUMBER, otherwise)
        if self._scanner.continues_with(",[0-9]"):
            self._scanner.fail("write decimals with a point, as in 2.5", position=match.end())
        return float(match[0])
