"""A study's tables end to end, a few thousand rows at a time."""

import csv
import json
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from rtau.batch.jobs import BatchOptions
from rtau.channels import channel_of
from rtau.errors import InputError
from rtau.extras import require
from rtau.files.spreadsheets import from_text
from rtau.results import TIME_DIGITS, Progress, Run
from rtau.study.listing import LEADING, TRIAL_TIME, Trial
from rtau.study.study import Study
from rtau.tables.columns import Columns, Kinds, Row
from rtau.tables.formats import suffix_format
from rtau.text import encodable

BATCH_ROWS = 2048

Rows = Iterator[Mapping[str, Any]]


def combined_columns(study: Study, options: BatchOptions) -> Kinds:
    """The trials' labels, and each column that any of their tables has."""
    trials = [trial for _, trial in _with_tables(study)]
    found = dict.fromkeys(name for trial in trials for row in islice(_rows(trial), 1) for name in row)
    run = Run(options.settings.names, "", stills="source" in found, include=options.settings.include)
    usual = Columns(run, openface=options.openface).kinds
    others = {
        name: int if (channel := channel_of(name)) and channel.form == "set" else float
        for name in found
        if name not in usual
    }
    timed = {TRIAL_TIME: float} if any("marker" in trial.labels for trial in trials) else {}
    return {**dict.fromkeys(LEADING, str), "trial": int, **timed, **usual, **others}


def combined_rows(study: Study, columns: Kinds, progress: Progress) -> Iterator[list[Row]]:
    trials, names = _with_tables(study), list(columns)[len(LEADING) :]
    for done, (place, trial) in enumerate(trials):
        progress("Combining", done, len(trials))
        labels = [encodable(cell) if isinstance(cell, str) else cell for cell in study.leading(place).values()]
        rows = _rows(trial)
        if TRIAL_TIME in columns:
            rows = _with_time(rows, trial.zero)
        while batch := [[*labels, *map(row.get, names)] for row in islice(rows, BATCH_ROWS)]:
            yield batch


def _with_tables(study: Study) -> list[tuple[int, Trial]]:
    return [(place, each.trial) for place, each in enumerate(study.measured()) if each.trial.status == "ok"]


def _with_time(rows: Rows, zero: float) -> Rows:
    return ({**row, TRIAL_TIME: round(row["timestamp"] - zero, TIME_DIGITS) + 0.0} for row in rows)


def _rows(trial: Trial) -> Rows:
    assert trial.table
    try:
        yield from _READERS[suffix_format(trial.table)](trial.table)
    except (OSError, ValueError, csv.Error) as error:
        cause = getattr(error, "strerror", None) or "it is damaged"
        raise InputError(f"cannot read {trial.table} to combine it ({cause}); delete it and run again") from error


def _csv_rows(table: Path) -> Rows:
    with table.open(encoding="utf-8", newline="") as file:
        reader = csv.reader(file)
        names = [from_text(name) for name in next(reader, [])]
        for cells in reader:
            row = zip(names, cells, strict=True)
            yield {name: from_text(cell) if name == "source" else _number(cell) for name, cell in row}


def _number(cell: str) -> int | float | None:
    return None if not cell else int(cell) if cell.isdigit() else float(cell)


def _json_rows(table: Path) -> Rows:
    with table.open("rb") as file:
        yield from map(json.loads, file)


def _parquet_rows(table: Path) -> Rows:
    with table.open("rb") as file:
        stored = require("pyarrow.parquet", "parquet", "Parquet").ParquetFile(file, pre_buffer=False)
        for batch in stored.iter_batches(BATCH_ROWS, use_threads=False):
            yield from batch.to_pylist()


_READERS: dict[str, Callable[[Path], Rows]] = {"csv": _csv_rows, "jsonl": _json_rows, "parquet": _parquet_rows}
