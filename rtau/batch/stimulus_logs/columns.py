"""Choosing a log's columns. Where that would take a guess, the error lists the candidates and the flag."""

from collections.abc import Sequence
from dataclasses import dataclass

from rtau.batch import rows
from rtau.batch.stimulus_logs.files import LogSheet
from rtau.batch.stimulus_logs.options import NO_SUBJECT_COLUMN, LogOptions, OnsetRule, TimeUnit
from rtau.batch.stimulus_logs.programs import (
    JSPSYCH,
    JSPSYCH_TIME,
    LABEL_HEADERS,
    MILLISECOND_HEADER,
    TIME_HEADERS,
    Program,
    program_of,
)
from rtau.errors import InputError
from rtau.files.spreadsheets import MISSING, is_number, quoted
from rtau.notices import Notice

MAX_CANDIDATES = 20  # in one message
MAX_EXAMPLE_CHARACTERS = 20

# In a program's file, `trial_type` may be the plugin, `stimulus` a page of HTML and `name` the participant's.
_EXPORT_LABEL_HEADERS = ("condition", "label")
_ONSET_ADVICE = (
    "add --onset-from previous (a trial begins when the one before it ends), "
    "--onset-from rt (the response ended the trial) or --onset-from time (the end is the marker)"
)


@dataclass(frozen=True)
class LogColumns:
    """Where a log keeps what rtau needs. Headers are spelt as in the log.

    Attributes:
        times: at least one.
        label: the condition.
        subject: None if no column names the people.
        is_for_everyone: the user said so, whatever its name and its columns suggest.
        unit: of the times.
        unit_is_assumed: neither the user nor the header gave the unit.
        onset_from: as in `LogOptions`.
        program: the one whose export this is. None for a plain log, and for an export that was made into one.
    """

    times: Sequence[str]
    label: str
    subject: str | None
    is_for_everyone: bool
    unit: TimeUnit
    unit_is_assumed: bool
    onset_from: OnsetRule
    program: Program | None


class ColumnError(InputError):
    """The user has to say which column is meant. `candidates` are the headers that the message offers, by flag."""

    def __init__(self, message: str, candidates: dict[str, list[str]]) -> None:
        super().__init__(message)
        self.candidates = candidates


def choose_columns(sheet: LogSheet, options: LogOptions) -> LogColumns:
    """The columns that the user named, or else those with the usual headers. One error asks for all that is unclear."""
    program = program_of(sheet.header)
    questions = _Questions(sheet, program)
    times = _time_columns(sheet, options, program, questions)
    is_export = program is not None and not (times and times[0].casefold() in TIME_HEADERS)
    names_plugins = program is JSPSYCH and sheet.find("trial_type") is not None
    label = _label_column(sheet, options, is_export or names_plugins, questions)
    subject = _subject_column(sheet, options, questions)
    is_trial_end = any(header.casefold() == JSPSYCH_TIME for header in times)
    if is_trial_end and options.onset_from is None:
        questions.ask("--onset-from", f"{JSPSYCH_TIME} is when each trial ended, so {_ONSET_ADVICE}")
    if options.onset_from == "rt" and sheet.find("rt") is None:
        questions.ask("--onset-from", "--onset-from rt needs a column rt")
    stated_units = {bool(MILLISECOND_HEADER.fullmatch(header)) for header in times}
    if len(stated_units) > 1 and options.time_unit is None:
        questions.ask("--time-unit", "only some of the time columns are in milliseconds by name, so give --time-unit")
    questions.raise_any()
    assert label
    is_in_ms = True in stated_units
    return LogColumns(
        times=times,
        label=label,
        subject=subject,
        is_for_everyone=subject is None and options.subject_column is not None,
        unit=options.time_unit or ("ms" if is_in_ms else "s"),
        unit_is_assumed=options.time_unit is None and not is_in_ms,
        onset_from=options.onset_from or "time",
        program=program if is_export else None,
    )


class _Questions:
    """What the user has yet to say about one log."""

    def __init__(self, sheet: LogSheet, program: Program | None) -> None:
        self._sheet = sheet
        self._program = program
        self._sentences: list[str] = []
        self._candidates: dict[str, list[str]] = {}

    def ask(self, flag: str, sentence: str, candidates: Sequence[str] = ()) -> None:
        self._sentences.append(sentence)
        self._candidates[flag] = list(candidates)

    def ask_for_column(self, flag: str, what: str, candidates: Sequence[str], unknown: str | None = None) -> None:
        """`unknown` is a header that the user gave with `flag`, and that the log lacks."""
        opening = "" if unknown is None else f"no column is named {quoted(unknown)}, so "
        described = [self._with_example(header) for header in candidates]
        choices = f"one of {rows.listed(described, MAX_CANDIDATES)}" if candidates else "though none looks like it"
        self.ask(flag, f"{opening}name the column of {what} with {flag}, {choices}", candidates)

    def raise_any(self) -> None:
        if self._sentences:
            origin = f" is from {self._program.name}" if self._program else ""
            raise ColumnError(f"{self._sheet.path}{origin}: {'; and '.join(self._sentences)}", self._candidates)

    def _with_example(self, header: str) -> str:
        example = next(iter(self._sheet.cells(header)), "")
        if len(example) > MAX_EXAMPLE_CHARACTERS:
            example = f"{example[:MAX_EXAMPLE_CHARACTERS]}..."
        return f"{quoted(header)} ({example})"


def _time_columns(sheet: LogSheet, options: LogOptions, program: Program | None, questions: _Questions) -> list[str]:
    unknown = next((name for name in options.time_columns if sheet.find(name) is None), None)
    if options.time_columns and unknown is None:
        return list(dict.fromkeys(_as_spelt(sheet, name) for name in options.time_columns))
    if unknown is None:
        usual = _first_present(sheet, TIME_HEADERS, "--time-column")
        if usual:
            return [usual]
        if program is JSPSYCH:
            return [_as_spelt(sheet, JSPSYCH_TIME)]
    questions.ask_for_column("--time-column", "each stimulus's time", _time_candidates(sheet, program), unknown)
    return []


def _label_column(sheet: LogSheet, options: LogOptions, is_export: bool, questions: _Questions) -> str | None:
    named = options.label_column
    if named is None:
        usual = _first_present(sheet, _EXPORT_LABEL_HEADERS if is_export else LABEL_HEADERS, "--label-column")
        if usual:
            return usual
    elif sheet.find(named) is not None:
        return _as_spelt(sheet, named)
    questions.ask_for_column("--label-column", "the conditions", _label_candidates(sheet), named)
    return None


def _subject_column(sheet: LogSheet, options: LogOptions, questions: _Questions) -> str | None:
    named = options.subject_column
    if named is None:
        return _first_present(sheet, rows.subject_headers(sheet), "--subject-column")
    if sheet.find(named) is not None:
        return _as_spelt(sheet, named)
    if named.casefold() == NO_SUBJECT_COLUMN:
        return None
    fewest_values_first = sorted(_filled_headers(sheet), key=lambda header: len(set(sheet.cells(header))))
    questions.ask_for_column("--subject-column", "the people", fewest_values_first, named)
    return None


def _as_spelt(sheet: LogSheet, name: str) -> str:
    return sheet.header[sheet.index(name)]


def _first_present(sheet: LogSheet, names: Sequence[str], flag: str) -> str | None:
    """The first of `names` that the log has. A note names any others, but `condition` leaves no doubt."""
    present = [_as_spelt(sheet, name) for name in names if sheet.find(name) is not None]
    if not present:
        return None
    first, *others = present
    if others and first.casefold() != "condition":
        text = f"{sheet.path}: the column {quoted(first)} is read, and not {' or '.join(map(quoted, others))}"
        rows.warn(Notice("log-column-chosen", text, f"choose with {flag}"))
    return first


def _filled_headers(sheet: LogSheet) -> list[str]:
    return [header for header in dict.fromkeys(sheet.header) if header and sheet.cells(header)]


def _holds_numbers(sheet: LogSheet, header: str) -> bool:
    cells = [cell for cell in sheet.cells(header) if cell.casefold() not in MISSING]
    return bool(cells) and all(map(is_number, cells))


def _time_candidates(sheet: LogSheet, program: Program | None) -> list[str]:
    """A program's onsets, or else every column of numbers. The fullest come first, as instructions are shown once."""
    headers = _filled_headers(sheet)
    onsets = [header for header in headers if program and program.onsets.fullmatch(header)]
    candidates = onsets or [header for header in headers if _holds_numbers(sheet, header)]
    return sorted(candidates, key=lambda header: -len(set(sheet.cells(header))))


def _label_candidates(sheet: LogSheet) -> list[str]:
    """The experimenter's own columns. First come those that vary, and of these the words before the numbers."""
    program = program_of(sheet.header)
    not_labels = {name.casefold() for name in (*TIME_HEADERS, *rows.subject_headers(sheet))}
    candidates = []
    for header in _filled_headers(sheet):
        is_bookkeeping = program is not None and program.bookkeeping.fullmatch(header)
        if not is_bookkeeping and header.casefold() not in not_labels:
            candidates.append(header)
    return sorted(candidates, key=lambda header: (len(set(sheet.cells(header))) == 1, _holds_numbers(sheet, header)))
