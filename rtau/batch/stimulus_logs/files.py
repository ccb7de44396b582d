"""Opening a log as a table, whether it is delimited text, E-Prime's own text file or jsPsych's JSON."""

import codecs
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from rtau.batch.rows import MAX_TRIALS
from rtau.batch.stimulus_logs.options import LogOptions
from rtau.batch.stimulus_logs.programs import LABEL_HEADERS, TIME_HEADERS, program_of
from rtau.errors import InputError
from rtau.files.spreadsheets import Sheet, read_likeliest_sheet, read_lines

_EPRIME_FIRST_LINE = "*** Header Start ***"
_BINARY_FORMATS = {
    ".psydat": "give the .csv file that PsychoPy saved beside it",
    ".xlsx": 'save it as "CSV UTF-8"',
    **dict.fromkeys(
        (".edat", ".edat2", ".edat3", ".emrg", ".emrg2", ".emrg3"),
        "give the .txt file that E-Prime saved beside it, or export it as text from E-DataAid",
    ),
}


@dataclass(frozen=True)
class LogSheet(Sheet):
    """A sheet whose rows are in memory, each after its line number. In JSON, `numbered` items take the lines' place."""

    rows: Sequence[tuple[int, list[str]]] = ()
    numbered: str = "line"

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        return iter(self.rows)

    def place(self, line: int) -> str:
        return f"{self.path} {self.numbered} {line}"

    def cells(self, header: str) -> list[str]:
        """Those of one column that are not blank."""
        column = self.header.index(header)
        return [row[column] for _, row in self.rows if row[column]]


def open_log(path: Path, options: LogOptions) -> LogSheet:
    """The log's table. The columns that the user named help to tell its header from any lines above it."""
    suffix = path.suffix.lower()
    if suffix in _BINARY_FORMATS:
        raise InputError(f"{path} is not text; {_BINARY_FORMATS[suffix]}")
    if suffix == ".json":
        return _tidied(_read_json(path))
    encoding = _encoding(path)
    if next(read_lines(path, encoding), "").strip() == _EPRIME_FIRST_LINE:
        return _tidied(_read_eprime_text(path, encoding))
    sheet = read_likeliest_sheet(path, partial(_header_score, options), max_rows=MAX_TRIALS, encoding=encoding)
    return _tidied(LogSheet(path, sheet.header, sheet.header_line, sheet.delimiter, rows=list(sheet)))


def _read_bytes(path: Path, count: int = -1) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(count)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _encoding(path: Path) -> str:
    """E-Prime writes UTF-16, and marks it so."""
    return "utf-16" if _read_bytes(path, 2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig"


def _header_score(options: LogOptions, cells: Sequence[str]) -> int:
    """How many signs there are that a line with these cells is the header."""
    found = {cell.casefold() for cell in cells}
    named = {name.casefold() for name in (*options.time_columns, options.label_column) if name}
    signs = [found.intersection(TIME_HEADERS), found.intersection(LABEL_HEADERS), len(cells) > 2 and program_of(cells)]
    return sum(map(bool, signs)) + 2 * len(found & named)


def _tidied(sheet: LogSheet) -> LogSheet:
    """A program's table with one name for each column, one line in each cell, and nothing in a cell without a value."""
    program = program_of(sheet.header)
    if program is None:
        return sheet
    rows = []
    for line, cells in sheet:
        rows.append((line, ["" if cell in program.blanks else " ".join(cell.split()) for cell in cells]))
    return replace(sheet, header=_numbered_repeats(sheet.header), rows=rows)


def _numbered_repeats(headers: Sequence[str]) -> tuple[str, ...]:
    """PsychoPy repeats a header that two loops share. The second `image` becomes `image (2)`."""
    counts: Counter[str] = Counter()
    distinct = []
    for header in headers:
        counts[header.casefold()] += 1
        count = counts[header.casefold()]
        distinct.append(f"{header} ({count})" if header and count > 1 else header)
    return tuple(distinct)


def _sheet_of_records(path: Path, records: Mapping[int, Mapping[str, str]]) -> LogSheet:
    """A row for each record, by its number, and a column for each name that any of them has."""
    header = tuple(dict.fromkeys(name for record in records.values() for name in record))
    rows = []
    for number, record in records.items():
        if any(record.values()):
            rows.append((number, [record.get(name, "") for name in header]))
    return LogSheet(path, header, header_line=1, delimiter=",", rows=rows)


def _read_json(path: Path) -> LogSheet:
    """jsPsych's list of trials."""
    try:
        trials = json.loads(_read_bytes(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON ({error})") from None
    if not isinstance(trials, list) or not all(isinstance(trial, dict) for trial in trials):
        raise InputError(f"{path} is not a list of trials; give what jsPsych.data.get().json() returns, or a CSV file")
    records = {}
    for number, trial in enumerate(trials, 1):
        records[number] = {name: _json_cell(value) for name, value in trial.items()}
    return replace(_sheet_of_records(path, records), numbered="item")


def _json_cell(value: object) -> str:
    if value is None:
        return ""
    return value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@dataclass
class _LogFrame:
    """What E-Prime logged for one run of a procedure. Level 1 is the session, and blocks and trials lie deeper."""

    line: int
    level: int
    attributes: dict[str, str] = field(default_factory=dict)


def _read_eprime_text(path: Path, encoding: str) -> LogSheet:
    """The table that E-DataAid shows: a row for each innermost frame, with the attributes of those around it."""
    frames, level_names = _read_log_frames(path, encoding)
    _name_shared_attributes(frames, level_names)
    session, *procedures = frames
    records: dict[int, dict[str, str]] = {}
    enclosing: list[_LogFrame] = []
    for frame in reversed(procedures):  # a frame is written when it ends, so after those inside it
        enclosing = [outer for outer in enclosing if outer.level < frame.level]
        record = dict(session.attributes)
        for outer in enclosing:
            records.pop(outer.line, None)
            record |= outer.attributes
        records[frame.line] = record | frame.attributes
        enclosing.append(frame)
    return _sheet_of_records(path, dict(sorted(records.items())))


def _read_log_frames(path: Path, encoding: str) -> tuple[list[_LogFrame], list[str]]:
    """The file's header and then its frames; and the name of each level, from 1."""
    frames = [_LogFrame(line=1, level=1)]
    level_names = []
    is_inside = False
    for line, text in enumerate(read_lines(path, encoding), 1):
        name, colon, value = (part.strip() for part in text.partition(":"))
        if name == _EPRIME_FIRST_LINE and line > 1:
            raise InputError(f"{path} line {line}: another session begins; give each session's file its own --markers")
        if name.startswith("***"):
            is_inside = name.endswith("Start ***")
        elif name == "Level" and not is_inside and value.isdecimal():
            frames.append(_LogFrame(line, int(value)))
        elif name == "LevelName":
            level_names.append(value)
        elif colon:
            frames[-1].attributes[name] = value
    return frames, level_names


def _name_shared_attributes(frames: Sequence[_LogFrame], level_names: Sequence[str]) -> None:
    """An attribute that occurs at several levels gets each one's name, as in `Procedure[Trial]`."""
    levels_of: dict[str, set[int]] = defaultdict(set)
    for frame in frames:
        for name in frame.attributes:
            levels_of[name].add(frame.level)
    name_of_level = dict(enumerate(level_names, 1))
    for frame in frames:
        ending = f"[{name_of_level.get(frame.level, frame.level)}]"
        frame.attributes = {
            name + ending if len(levels_of[name]) > 1 else name: value for name, value in frame.attributes.items()
        }
