"""Reading the folders of rtau 0.1 and 0.2, which had no index.

They listed their trials only in `summary.csv`, and kept a table's warnings as sentences under `receipt` in its sidecar.
This is the one place that tells a notice's code from its English.
"""

import math
import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from rtau.errors import InputError
from rtau.files.media import is_video
from rtau.files.sidecar import Sidecar, read_sidecar
from rtau.files.sidecar_file import sidecar_path
from rtau.files.spreadsheets import from_text, read_sheet, to_number, to_whole
from rtau.notices import Notice
from rtau.study.index import SUMMARY, Index, real_path
from rtau.study.job_record import JobRecord
from rtau.study.notes import SEPARATOR, bounded
from rtau.study.trial import TIMES, Trial
from rtau.tables.columns import Cell
from rtau.text import encodable
from rtau.video.discovery import walk

RECEIPT = "receipt"

_REQUIRED_COLUMNS = ("video", "table", "status", "notes")
_KEPT_TABLE = "its table is from an earlier run"

# Words from the warnings of those releases, with today's code. The first that a warning holds decides.
_CODES = {
    "the trial was left uncalibrated": "left-uncalibrated",  # its reason may quote any other
    "the person changed at": "person-changed",
    "has no frame after": "trial-cut-off",
    "is cut off": "video-cut-off",
    "cannot be read past frame": "video-unreadable",
    "no face was found in": "no-face",
    "frames were read, and others may be missing": "video-damaged",
    "its clock jumps back": "clock-jump",
    "a larger face came into view": "larger-face",
    "another face is in view while": "bystander-not-read",
    "so their calibration was not used": "neutral-unused",
    "so the calibration may mislead": "neutral-doubtful",
    "does not look at rest": "neutral-not-at-rest",
    "holds several pictures": "image-animated",
    "is not an image": "image-unreadable",
}

SummaryRow = dict[str, str]


def record_from_receipt(sidecar: Sidecar) -> JobRecord:
    """An old table's warnings and neutral. It gets no key, so a rerun makes it again."""
    receipt = sidecar.extra.get(RECEIPT)
    if not isinstance(receipt, dict):
        return JobRecord()
    warnings = receipt.get("warnings")
    notices = [_notice(str(text)) for text in warnings] if isinstance(warnings, list) else []
    return JobRecord(neutral=receipt.get("neutral"), notices=bounded(notices))


def index_from_summary(folder: Path) -> Index | None:
    """What the index of an old folder would say, or None if it has no summary of rtau's."""
    summary = folder / SUMMARY
    rows = _read_summary(summary)
    if not rows:
        return None
    # The summary spells out the bytes of a name that are not UTF-8, and reading it strips spaces.
    files = {encodable(file.relative_to(folder).as_posix()).strip(): file for file in walk(folder)}
    trials: dict[str, Trial] = {}
    for row in rows:
        name = row.get("trial") or row["table"] or row["video"]
        is_further_face = name in trials
        if row["status"] != "unlisted" and not is_further_face:
            trials[name] = _trial(summary, row, files.get(row["table"], folder / row["table"]))
    sidecar = read_sidecar(summary)
    baseline = sidecar.settings.get("baseline") if sidecar else None
    has_baseline = bool(baseline) and any(trial.labels.get("condition") == baseline for trial in trials.values())
    arguments = _arguments(folder, sidecar) if sidecar else []
    inputs = [path for path in arguments if is_video(path) or path.is_dir()]
    return Index(
        trials=list(trials.values()),
        is_study="trial" in rows[0],
        sheets=[path for path in arguments if path not in inputs],
        inputs=inputs,
        baseline=str(baseline) if has_baseline else None,
    )


def _notice(warning: str) -> Notice:
    code = next((code for words, code in _CODES.items() if words in warning), "old-warning")
    return Notice(code, warning)


def _read_summary(summary: Path) -> list[SummaryRow]:
    """No rows if there is no such file, or if it is a user's own."""
    try:
        sheet = read_sheet(summary, _REQUIRED_COLUMNS)  # which also reads what a spreadsheet has saved
        names = [name.casefold() if name.casefold() in _REQUIRED_COLUMNS else name for name in sheet.header]
        return [dict(zip(names, cells, strict=True)) for _, cells in sheet]
    except InputError:
        is_from_rtau = summary.exists() and sidecar_path(summary).exists()
        return _read_long_lines(summary) if is_from_rtau else []


def _read_long_lines(summary: Path) -> list[SummaryRow]:
    """Notes had no bound, so a line of an old summary can be longer than a sheet's may be."""
    try:
        cells = pd.read_csv(summary, dtype=str, keep_default_na=False)
    except (OSError, ValueError):
        cells = pd.DataFrame()
    if not set(_REQUIRED_COLUMNS) <= set(cells.columns):
        raise InputError(f"{summary} is damaged; delete it, and run rtau process again")
    return cells.fillna("").map(from_text).rename(columns=from_text).to_dict("records")


def _trial(summary: Path, row: SummaryRow, table: Path) -> Trial:
    labels = _labels(summary, row)
    if not row["table"]:
        return Trial(labels, None, "failed", (Notice("failed", row["notes"]),))
    kept = [Notice("table-outdated", note) for note in row["notes"].split(SEPARATOR) if note.startswith(_KEPT_TABLE)]
    return Trial(labels, table, notices=(*kept, *_table_notices(table)))


def _table_notices(table: Path) -> tuple[Notice, ...]:
    try:
        sidecar = read_sidecar(table)
    except InputError:  # a damaged sidecar is named when the table is read
        return ()
    return record_from_receipt(sidecar).notices if sidecar else ()


def _labels(summary: Path, row: SummaryRow) -> dict[str, Cell]:
    """The cells to the left of `table`."""
    columns = list(row)
    labels: dict[str, Cell] = {name: row[name] for name in columns[: columns.index("table")]}
    labels["video"] = row["video"]
    if "trial" in labels:
        labels["trial"] = to_whole(str(summary), "trial", row["trial"])
    for name in labels.keys() & TIMES:
        seconds = to_number(str(summary), name, row[name])
        labels[name] = None if math.isnan(seconds) else seconds
    return labels


def _arguments(folder: Path, sidecar: Sidecar) -> list[Path]:
    """The manifests, logs and inputs of a study, as far as they are still there. 0.1 did not record them."""
    trials = sidecar.extra.get("trials")
    if not isinstance(trials, list):
        return []
    batches = dict.fromkeys(str(trial.get("batch", "")) for trial in trials if isinstance(trial, dict))
    paths = []
    for batch in batches:
        paths += _existing_paths(real_path(folder), batch.split(" "))
    return [path for path in dict.fromkeys(paths) if path != real_path(folder / SUMMARY)]


def _existing_paths(folder: Path, words: Sequence[str]) -> list[Path]:
    """0.2 joined a run's paths with spaces, which a path may hold too. So take the longest run of words that is one."""
    max_words = 16  # in one path; it bounds the search where thousands of videos were named
    paths = []
    start = 0
    while start < len(words):
        ends = range(min(start + max_words, len(words)), start, -1)
        names = {end: " ".join(words[start:end]) for end in ends}
        end = next((end for end, name in names.items() if name and os.path.exists(folder / name)), None)  # noqa: PTH110
        if end is None:
            start += 1
        else:
            paths.append(real_path(folder / names[end]))
            start = end
    return paths
