"""From the rows of a log to entries, each with a time in seconds of the log's own clock."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from rtau.batch import rows
from rtau.batch.rows import TOTAL, TypedRow
from rtau.batch.stimulus_logs.columns import LogColumns, choose_columns
from rtau.batch.stimulus_logs.files import LogSheet, open_log
from rtau.batch.stimulus_logs.options import LogOptions
from rtau.batch.stimulus_logs.programs import EPRIME
from rtau.batch.stimulus_logs.skipped import Reason, SkippedRows
from rtau.errors import InputError
from rtau.files.spreadsheets import is_number, may_be_thousands, own_cell, quoted
from rtau.notices import Notice

MS_PER_S = 1000

_EVENTS_FILE_HEADERS = {"face_id", "apex", "peak"}
_NO_LABEL = ("", "n/a")  # not "none" or "-", which may well be conditions


@dataclass(frozen=True, eq=False)
class LogEntry:
    """A row that marks a stimulus.

    Attributes:
        place: the row, for messages.
        time: seconds of the log's clock.
        label: the condition.
        subject: whose it is, or "".
        video: the recording that it names, or "".
        own: the user's other cells, by their names in the summary.
    """

    place: str
    time: float
    label: str
    subject: str
    video: str
    own: Mapping[str, str]


@dataclass(frozen=True)
class StimulusLog:
    """One log, read."""

    path: Path
    columns: LogColumns
    entries: Sequence[LogEntry]


def read_log(path: Path, options: LogOptions, skipped: SkippedRows) -> StimulusLog:
    """The log's entries. The rows that mark nothing are added to `skipped`."""
    sheet = open_log(path, options)
    if not sheet.rows:
        raise InputError(f"{path}: it lists no marker")
    columns = choose_columns(sheet, options)
    _refuse_thousands_separators(sheet, columns)
    typed_rows = _typed_rows(sheet, columns)
    if not typed_rows:
        raise InputError(f"{path}: it lists no marker")
    needs_label = columns.program is not None or options.label_column is not None
    entries: list[LogEntry] = []
    for row, onset in zip(typed_rows, _onsets(sheet, typed_rows, columns), strict=True):
        entry = _entry(sheet, row, onset)
        if math.isnan(onset):
            skipped.add(Reason.NO_TIME, entry.place)
        elif needs_label and entry.label in _NO_LABEL:
            skipped.add(Reason.NO_LABEL, entry.place)
        elif columns.program is EPRIME and entries and _is_same_moment(entries[-1], entry):
            skipped.add(Reason.REPEATED, entry.place)  # a block's time is on the row of each of its trials
        else:
            entries.append(entry)
    logged_subjects = {rows.composed(row.cells["subject"]) for row in typed_rows} - {""}
    if columns.program:
        entries = _without_blank_columns(_with_its_one_subject(entries, logged_subjects))
        _warn_if_clock_restarts(entries, columns)
    if logged_subjects:
        _refuse_blank_subjects(entries, columns)
    return StimulusLog(path, columns, entries)


def _typed_rows(sheet: LogSheet, columns: LogColumns) -> list[TypedRow]:
    """Each has the cells "label", "subject" and "video", and one for each time column, by its header."""
    headers = {header: header for header in columns.times} | {"label": columns.label}
    # In a program's file, as in one whose labels are videos, `video` is what the subject watched.
    is_plain = columns.program is None
    if is_plain and columns.label.casefold() != "video":
        headers["video"] = "video"
    if columns.subject or (is_plain and not columns.is_for_everyone):
        headers["subject"] = columns.subject or "subject"
    typed_rows = [
        replace(row, cells={"subject": "", "video": "", **row.cells}) for row in rows.read_rows(sheet, headers)
    ]
    if _EVENTS_FILE_HEADERS.issubset(sheet.header):  # its markers belong to no face, so their id is -1
        return [replace(row, own={}) for row in typed_rows if row.own["user_face_id"].startswith("-")]
    return _without_totals(sheet, typed_rows, columns)


def _without_totals(sheet: LogSheet, typed_rows: Sequence[TypedRow], columns: LogColumns) -> list[TypedRow]:
    """With a time, only a last row that says "total" is one: elsewhere, "sum" could be a stimulus."""
    kept = []
    for row in typed_rows:
        closes_the_log = row is typed_rows[-1] and "total" in row.first.casefold()
        has_time = any(is_number(row.cells[header]) for header in columns.times)
        if TOTAL.fullmatch(row.first) and (closes_the_log or not has_time):
            rows.warn_of_total(sheet, row)
        else:
            kept.append(row)
    return kept


def _refuse_thousands_separators(sheet: LogSheet, columns: LogColumns) -> None:
    """Milliseconds such as 12.345 or 12,345 may well be thousands, unless another cell can only be a fraction."""
    if columns.unit != "ms":
        return
    for header in [*columns.times, *(["rt"] if columns.onset_from == "rt" else [])]:
        column = sheet.index(header)
        separated = [(line, row[column]) for line, row in sheet if {".", ","}.intersection(row[column])]
        if separated and all(may_be_thousands(cell) for _, cell in separated):
            line, cell = separated[0]
            advice = "write milliseconds without a thousands separator, or give --time-unit s if they are seconds"
            raise sheet.error(line, f"{header} is {cell}, which reads two ways; {advice}")


def _onsets(sheet: LogSheet, typed_rows: Sequence[TypedRow], columns: LogColumns) -> list[float]:
    """The seconds at which each row's stimulus began, or NaN."""
    times = [_logged_time(sheet, row, columns) for row in typed_rows]
    if columns.onset_from == "previous":
        times = list(_previous_times(sheet, typed_rows, times))
    elif columns.onset_from == "rt":
        response_times = [sheet.number(row.line, "rt", own_cell(row.own, "rt")) for row in typed_rows]
        times = [end - response_time for end, response_time in zip(times, response_times, strict=True)]
    return [time / MS_PER_S for time in times] if columns.unit == "ms" else times


def _logged_time(sheet: LogSheet, row: TypedRow, columns: LogColumns) -> float:
    """In the log's unit, or NaN."""
    times = {}
    for header in columns.times:
        time = rows.seconds(sheet, row.line, header, row.cells[header])
        never_happened = columns.program is EPRIME and time == 0
        if not math.isnan(time) and not never_happened:
            times[header] = time
    if len(times) > 1:
        both = " and ".join(map(quoted, times))
        raise sheet.error(row.line, f"{both} each have a time, but a row is one trial; give one --time-column")
    return next(iter(times.values()), math.nan)


def _previous_times(sheet: LogSheet, typed_rows: Sequence[TypedRow], times: Sequence[float]) -> Iterator[float]:
    """The time of the row before each. jsPsych's `trial_index` shows where a run begins, and where rows are missing."""
    time_before: dict[str, float] = {}  # by subject
    index_before: dict[str, float] = {}
    for row, time in zip(typed_rows, times, strict=True):
        subject = row.cells["subject"]
        index = sheet.number(row.line, "trial_index", own_cell(row.own, "trial_index"))
        step = index - index_before.get(subject, math.nan)
        if index != 0 and step != 1 and not math.isnan(step):
            problem = f"trial_index goes from {index_before[subject]:g} to {index:g}, so the trial before is missing"
            raise sheet.error(row.line, f"{problem}; give the whole log in its order, or use --onset-from rt")
        yield 0.0 if index == 0 else time_before.get(subject, math.nan)
        time_before[subject] = time
        index_before[subject] = index


def _entry(sheet: LogSheet, row: TypedRow, onset: float) -> LogEntry:
    return LogEntry(
        place=sheet.place(row.line),
        time=onset,
        label=rows.composed(row.cells["label"]),
        subject=rows.composed(row.cells["subject"]),
        video=rows.video_name(sheet, row.line, row.cells["video"]),
        own=row.own,
    )


def _is_same_moment(first: LogEntry, second: LogEntry) -> bool:
    return first.subject == second.subject and first.time == second.time


def _with_its_one_subject(entries: Sequence[LogEntry], subjects: set[str]) -> list[LogEntry]:
    """An experiment may log who took part on some rows only."""
    if len(subjects) != 1:
        return list(entries)
    (subject,) = subjects
    return [replace(entry, subject=subject) for entry in entries]


def _refuse_blank_subjects(entries: Sequence[LogEntry], columns: LogColumns) -> None:
    """Among filled cells, a blank may mean "as above" or "everyone". Under a plain log's `subject` it is everyone."""
    if columns.subject is None or (columns.subject.casefold() == "subject" and not columns.program):
        return
    for entry in entries:
        if not entry.subject and not entry.video:
            advice = "fill it in on every row"
            if not columns.program:
                advice += ", or call the column subject if blank rows are for everyone"
            raise InputError(f"{entry.place}: {columns.subject} is blank, but other rows have one; {advice}")


def _without_blank_columns(entries: Sequence[LogEntry]) -> list[LogEntry]:
    """Most columns of a program's file belong to its other screens."""
    filled = {name for entry in entries for name, cell in entry.own.items() if cell}
    trimmed = []
    for entry in entries:
        trimmed.append(replace(entry, own={name: cell for name, cell in entry.own.items() if name in filled}))
    return trimmed


def _warn_if_clock_restarts(entries: Sequence[LogEntry], columns: LogColumns) -> None:
    """A program writes its rows in order, so a time that does not rise is on another clock."""
    for earlier, later in pairwise(entries):
        is_same_run = earlier.subject == later.subject and rows.session_of(earlier.own) == rows.session_of(later.own)
        if is_same_run and later.time <= earlier.time:
            text = f"{later.place}: {columns.times[0]} does not rise, so it may count from each trial's own start"
            rows.warn(Notice("log-clock-restarts", text, "name a column that counts from the experiment's start"))
            return
