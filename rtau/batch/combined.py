"""A study's tables end to end, a few thousand rows at a time."""

import csv
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from rtau.batch.jobs import Job, Outcome
from rtau.batch.plan import Plan
from rtau.batch.summary import save
from rtau.errors import InputError
from rtau.extras import require
from rtau.outputs.columns import Columns, Kinds, Row
from rtau.outputs.formats import Csv, Encoder, JsonLines, Parquet
from rtau.results import Progress, Run
from rtau.sheets import from_text

LABELS = {"trial": int, "video": str, "subject": str, "condition": str}
BATCH_ROWS = 2048

Rows = Iterator[Mapping[str, Any]]


def write_combined(path: Path, plan: Plan, outcomes: Sequence[Outcome], progress: Progress) -> None:
    """Each row is led by its trial's labels. If a trial failed, the sidecar says that the table is unfinished."""
    recipe = plan.jobs[0].recipe
    jobs = [job for job, outcome in zip(plan.jobs, outcomes, strict=True) if not outcome.error]
    stills = not recipe.fps and any("source" in row for job in jobs for row in islice(_rows(job), 1))
    columns = Columns(Run(recipe.settings.names, "", stills=stills, include=recipe.settings.include)).kinds

    def batches() -> Iterator[list[Row]]:
        for done, job in enumerate(jobs):
            progress("Combining", done, len(jobs))
            labels, rows = [job.labels[name] for name in LABELS], _rows(job)
            while batch := [[*labels, *map(row.get, columns)] for row in islice(rows, BATCH_ROWS)]:
                yield batch

    encoder = _FORMATS[recipe.format][0]({**LABELS, **columns})
    save(path, encoder, plan, batches(), finished=len(jobs) == len(plan.jobs))


def _rows(job: Job) -> Rows:
    try:
        yield from _FORMATS[job.recipe.format][1](job.table)
    except (OSError, ValueError, csv.Error) as error:
        cause = getattr(error, "strerror", None) or "it is damaged"
        raise InputError(f"cannot read {job.table} to combine it ({cause}); delete it and run again") from error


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


_FORMATS: dict[str, tuple[Callable[[Kinds], Encoder], Callable[[Path], Rows]]] = {
    "csv": (Csv, _csv_rows),
    "jsonl": (JsonLines, _json_rows),
    "parquet": (Parquet, _parquet_rows),
}
