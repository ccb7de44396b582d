"""Writing the files about a whole folder from its `Study`: the summary, and a study's combined table and events.

All are written out of sight and then published together, so those of two runs are never side by side.
"""

import logging
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from rtau.batch.combined import combined_chunks, combined_columns
from rtau.batch.plan import BatchPlan
from rtau.files import output_lock
from rtau.files.provenance import origin_of, provenance_of
from rtau.files.sidecar import Sidecar, finished_sidecar
from rtau.pipeline.session import describe_run
from rtau.results import Progress
from rtau.study.index import ALL_EVENTS, COMBINED, TRIALS
from rtau.study.study import Study
from rtau.study.summary import whole_columns
from rtau.study.terminal import Tally
from rtau.tables.columns import OPENFACE_NEEDS, Row
from rtau.tables.formats import FORMATS, Csv, Encoder
from rtau.tables.storage import WholeTable
from rtau.tables.table import ENCODERS
from rtau.text import encodable

log = logging.getLogger(__name__)

_RECORD_KEY = "summing_up"  # in the sidecars: the cache key of the files, and the study's `Tally`


@dataclass(frozen=True)
class _Content:
    """What goes into one file. `complete` is what its sidecar says under "finished"."""

    encoder: Encoder
    chunks: Iterable[pd.DataFrame]
    complete: bool


def published_tally(plan: BatchPlan, key: str) -> Tally | None:
    """The study's tally if `plan.folder_files` were made under this `folder_key`, and are still as they were left."""
    sidecars = map(finished_sidecar, plan.folder_files)
    records: list[Any] = [sidecar.extra.get(_RECORD_KEY) if sidecar else None for sidecar in sidecars]
    try:
        is_current = all(record["key"] == key for record in records)
        return Tally(**records[0]["tally"]) if is_current else None
    except (KeyError, TypeError):  # a file is missing, unfinished or edited, or is from an earlier release
        return None


def publish_folder_files(plan: BatchPlan, study: Study, key: str, progress: Progress) -> None:
    """Write `plan.folder_files` under their `folder_key`, and delete those of an earlier run that this one does not."""
    contents = _contents(plan, study, progress)
    sidecar = _sidecar(plan, study, key)
    with ExitStack() as stack:
        locks = []
        for path, content in zip(plan.folder_files, contents, strict=True):
            described = replace(sidecar, format=content.encoder.format)
            table = WholeTable(path, content.encoder, described, study.folder, overwrite=plan.options.overwrite)
            stack.callback(table.discard)
            for chunk in content.chunks:
                table.add(_rows(chunk))
            table.finish(finished=content.complete)
            locks.append(table.lock)
        _remove_stale_files(plan, study.folder)
        output_lock.publish_together(locks)


def combined_tables(folder: Path) -> list[Path]:
    """The combined tables that rtau made in `folder`, in any format."""
    return [path for path in (folder / f"{COMBINED}.{format}" for format in FORMATS) if provenance_of(path)]


def _contents(plan: BatchPlan, study: Study, progress: Progress) -> list[_Content]:
    """In the order of `plan.folder_files`."""
    none_failed = all(measured.trial.status == "ok" for measured in study.measured(progress))
    summary = study.summary.astype(dict.fromkeys(whole_columns(study.summary), "Int64"))
    if not plan.is_study:
        blank_labels = ["trial", "condition"] if summary["subject"].ne("").any() else ["trial", "subject", "condition"]
        return [_csv_content(summary.drop(columns=blank_labels), complete=True)]
    columns = combined_columns(study, plan.options)
    combined = _Content(ENCODERS[plan.options.format](columns), combined_chunks(study, columns, progress), none_failed)
    return [_csv_content(summary, complete=True), combined, _csv_content(study.events, complete=none_failed)]


def _csv_content(table: pd.DataFrame, complete: bool) -> _Content:
    return _Content(Csv(dict.fromkeys(table.columns, str)), [table], complete)


def _rows(chunk: pd.DataFrame) -> list[Row]:
    """The cells as Python's own values, with None for an empty one."""
    cells = chunk.to_numpy(object, na_value=None, copy=True)
    for column, dtype in enumerate(chunk.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            cells[:, column] = [encodable(cell) if isinstance(cell, str) else cell for cell in cells[:, column]]
    return cells.tolist()


def _sidecar(plan: BatchPlan, study: Study, key: str) -> Sidecar:
    options = plan.options
    as_read = replace(options.settings, needed=OPENFACE_NEEDS) if options.openface else options.settings
    settings = {**describe_run(as_read, options.fps, options.video_track), "baseline": study.baseline}
    neutrals = {measured.neutral for measured in study.measured() if measured.trial.status == "ok"}
    if len(neutrals) > 1:
        settings["neutral"] = "by trial"
    elif neutrals and not settings["neutral"]:
        settings["neutral"] = neutrals.pop()
    trials = [{"trial": number, "neutral": measured.neutral} for number, measured in enumerate(study.measured(), 1)]
    record = {_RECORD_KEY: {"key": key, "tally": asdict(Tally.of(study))}}
    return Sidecar(
        format=Csv.format,
        model_hash=options.settings.model.hash,
        source=" ".join(plan.arguments),
        settings=settings,
        sides="sides" in options.settings.include,
        openface=options.openface,
        extra={"trials": trials, **record} if plan.is_study else record,
    )


def _remove_stale_files(plan: BatchPlan, folder: Path) -> None:
    """A combined table in another format, or the files of a study that a plain run has replaced."""
    if not (folder / TRIALS).is_dir():
        return
    for path in (*combined_tables(folder), folder / ALL_EVENTS):
        if path in plan.folder_files or not _is_about_folder(path):
            continue
        if not output_lock.remove(path, folder):
            log.warning("%s is from an earlier run, but was edited or is in use, so it stays; delete it", path)


def _is_about_folder(path: Path) -> bool:
    """Whether rtau made it from its folder. The table of a video called `combined.mp4` was made from that."""
    origin = origin_of(path)
    return origin is not None and origin.is_place_of(path.parent, path)
