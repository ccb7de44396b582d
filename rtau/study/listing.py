"""Which trials a folder holds: those that its summary lists, and every other result table in it."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from rtau.errors import InputError
from rtau.files.provenance import sidecar_path, stored_sidecar
from rtau.files.sidecar import read_sidecar
from rtau.files.spreadsheets import Sheet, read_sheet
from rtau.study.notes import KEPT, SEPARATOR
from rtau.tables.columns import Cell
from rtau.tables.formats import FORMATS, suffix_format
from rtau.text import encodable
from rtau.video.discovery import walk

SUMMARY, COMBINED, ALL_EVENTS, TRIALS = "summary.csv", "combined", "events.csv", "trials"
LEADING = ("trial", "video", "subject", "condition")  # the labels that lead each frame and event
TRIAL_TIME = "trial_time"
MISSING_TABLE = "is missing"
TIMES = ("start", "end", "marker")  # seconds of the video
_TAKEN = (*LEADING, *TIMES, "table", "status", "face_id", "frames", "tracked", "clear", "notes")
_RESULT_NAMES = (b"frame", b"timestamp", b"confidence", b"success", b"_r")
_OPENING_BYTES = 65536  # hold a table's header, even below a title


@dataclass(frozen=True)
class Trial:
    """One table of a folder, or an input that has none."""

    labels: Mapping[str, Cell]  # `video`; in a study also `trial`, `subject`, the user's own columns and so on
    table: Path | None
    status: Literal["ok", "failed", "unlisted"] = "ok"
    problem: str = ""  # from the run, where the table cannot tell

    @property
    def title(self) -> str:
        if "trial" not in self.labels:
            return str(self.labels["video"])
        about = filter(None, map(self.labels.get, ("subject", "condition", "video")))
        return ", ".join(map(str, [f"trial {self.labels['trial']}", *about]))

    @property
    def marked(self) -> bool:
        return self.labels.get("marker") is not None

    @property
    def zero(self) -> float:
        """The second of the video from which the trial's own time counts."""
        return float(self.labels.get("marker" if self.marked else "start") or 0)


def own_name(column: str) -> str:
    """The name of a user's own column in the summary."""
    return f"user_{column}" if column.casefold() in _TAKEN else column


def list_trials(folder: Path) -> list[Trial]:
    tables = find_tables(folder)
    trials = listed(folder, tables)
    known = {trial.table for trial in trials}
    return with_others(trials, [unlabelled(folder, table) for table in tables if table not in known])


def with_others(trials: Sequence[Trial], others: Sequence[Trial]) -> list[Trial]:
    """`trials`, and then those of `others` that have a table of their own. In a study these count as unlisted."""
    taken, rest = {trial.table for trial in trials}, []
    for trial in others:
        if trial.table and trial.table not in taken:
            taken.add(trial.table)
            rest.append(trial)
    if not trials or "trial" not in trials[0].labels:
        return [*trials, *rest]
    last = max(int(trial.labels["trial"] or 0) for trial in trials)
    numbered = enumerate(rest, last + 1)
    return [*trials, *(Trial({**each.labels, "trial": number}, each.table, "unlisted") for number, each in numbered)]


def find_tables(folder: Path) -> list[Path]:
    """The result tables under `folder`, rtau's and OpenFace's. Other files are passed over."""
    return [file for file in walk(folder) if suffix_format(file) in FORMATS and _is_result(file)]


def _is_result(file: Path) -> bool:
    """By its header. One that `rtau process` made counts even when damaged, so that its loss is noticed."""
    if (file.name.startswith(COMBINED) and (file.parent / TRIALS).is_dir()) or not file.is_file():
        return False
    if "receipt" in (stored_sidecar(file) or {}):
        return True
    with suppress(OSError), file.open("rb") as opened:
        if suffix_format(file) == "parquet":  # its names are at its end
            opened.seek(max(file.stat().st_size - _OPENING_BYTES, 0))
            return sidecar_path(file).exists() or b"timestamp" in opened.read()
        lines = opened.read(_OPENING_BYTES).lower().splitlines()
        return file.name != SUMMARY and any(all(name in line for name in _RESULT_NAMES) for line in lines)
    return False


def unlabelled(folder: Path, table: Path) -> Trial:
    """A table that no summary lists is known by its video, or else by its own name."""
    with suppress(InputError):  # a damaged sidecar is named when the table is read
        if sidecar := read_sidecar(table):
            return Trial({"video": sidecar.source}, table)
    return Trial({"video": table.relative_to(folder).as_posix()}, table)


def listed(folder: Path, tables: Sequence[Path]) -> list[Trial]:
    """The trials in the folder's summary. A file of that name which rtau did not write lists none."""
    path = folder / SUMMARY
    try:
        sheet = read_sheet(path, ["video", "table", "status", "notes"])
    except InputError:
        if path.exists() and sidecar_path(path).exists():
            raise InputError(f"{path} is damaged; delete it, and run rtau process again") from None
        return []
    found = {encodable(table.relative_to(folder).as_posix()).strip(): table for table in tables}
    trials: dict[object, Trial] = {}
    for line, cells in sheet:
        labels = _labels(sheet, line, cells)
        name, status, notes = (cells[sheet.index(column)] for column in ("table", "status", "notes"))
        kept = SEPARATOR.join(note for note in notes.split(SEPARATOR) if note.startswith(KEPT))
        trial = Trial(labels, found.get(name), "unlisted" if status == "unlisted" else "ok", kept)
        if not name:
            trial = replace(trial, status="failed", problem=notes)
        elif not trial.table:
            if "trial" not in labels or status == "unlisted":
                continue
            trial = replace(trial, status="failed", problem=f"its table {name} {MISSING_TABLE}")
        trials.setdefault(labels.get("trial") or name or labels["video"], trial)  # it has a row for each face
    return list(trials.values())


def _labels(sheet: Sheet, line: int, cells: list[str]) -> dict[str, Cell]:
    labels: dict[str, Cell] = dict(zip(sheet.header[: sheet.index("table")], cells, strict=False))
    labels["video"] = cells[sheet.index("video")]
    if "trial" in labels:
        labels["trial"] = sheet.whole(line, "trial", str(labels["trial"]))
    for name in labels.keys() & TIMES:
        seconds = sheet.number(line, name, str(labels[name]))
        labels[name] = None if math.isnan(seconds) else seconds
    return labels
