"""A study's combined table: its trials' tables end to end, in chunks, so that any length fits in memory."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from rtau.batch.jobs import BatchOptions
from rtau.results import Progress, Run
from rtau.study.study import Study
from rtau.study.summary import leading_labels
from rtau.study.trial import LEADING, TRIAL_TIME, Trial
from rtau.study.trial_table import trial_time
from rtau.tables.chunks import column_names, read_chunks
from rtau.tables.columns import PERSON, Columns, Kinds, is_whole

MIN_CHUNK_CELLS = 20_000
_COUNT_COLUMNS = ("frame", "face", "face_id", "success")


def combined_columns(study: Study, options: BatchOptions) -> Kinds:
    """The trials' labels, and then each column that any of their tables has."""
    columns: dict[str, type] = {**dict.fromkeys(LEADING, str), "trial": int}
    if any(trial.marked for trial in study.listing):
        columns[TRIAL_TIME] = float
    tables = _one_table_of_each_layout(study)
    if not tables:
        run = Run(options.settings.names, "", include=options.settings.include)
        return {**columns, **Columns(run, openface=options.openface).kinds}
    names = dict.fromkeys(name for table in tables for name in column_names(table))
    if "source" in names:  # it leads a table of separate images
        columns["source"] = str
    for name in names:
        number_kind = int if name in _COUNT_COLUMNS or is_whole(name) else float
        columns.setdefault(name, str if name == PERSON else number_kind)
    return columns


def combined_chunks(study: Study, columns: Kinds, progress: Progress) -> Iterator[pd.DataFrame]:
    """The rows of every trial that has a table, each chunk with exactly `columns`."""
    whole_numbers = {name: "Int64" for name, kind in columns.items() if kind is int}
    for chunk in _joined_while_small(_labelled_chunks(study, progress)):
        yield chunk.reindex(columns=list(columns)).astype(whole_numbers)


def _one_table_of_each_layout(study: Study) -> list[Path]:
    """The measures do not read every column, but the sidecar's options decide the others."""
    tables: dict[object, Path] = {}
    for measured in study.measured():
        if measured.trial.table:
            sidecar = measured.sidecar
            options = (sidecar.openface, repr(sidecar.settings.get("include"))) if sidecar else None
            tables.setdefault((measured.columns, options), measured.trial.table)
    return list(tables.values())


def _labelled_chunks(study: Study, progress: Progress) -> Iterator[pd.DataFrame]:
    trials = _trials_with_tables(study)
    for done, (position, trial) in enumerate(trials.items()):
        progress("Combining", done, len(trials))
        assert trial.table
        for chunk in read_chunks(trial.table):
            times = trial_time(chunk["timestamp"].to_numpy(), trial)
            leading = pd.DataFrame({**leading_labels(trial, position), TRIAL_TIME: times}, chunk.index)
            yield pd.concat([leading, chunk], axis=1)


def _joined_while_small(chunks: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """pandas has a fixed cost for each column of each chunk, which would outweigh the rows of short trials."""
    waiting = []
    cells = 0
    for chunk in chunks:
        waiting.append(chunk)
        cells += chunk.size
        if cells >= MIN_CHUNK_CELLS:
            yield pd.concat(waiting, ignore_index=True)
            waiting = []
            cells = 0
    if waiting:
        yield pd.concat(waiting, ignore_index=True)


def _trials_with_tables(study: Study) -> dict[int, Trial]:
    """By position. A table that could not be read has failed its trial by now."""
    return {position: measured.trial for position, measured in enumerate(study.measured()) if measured.trial.table}
