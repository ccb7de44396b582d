"""A study's combined table: its trials' tables end to end, in chunks, so that any length fits in memory."""

from collections.abc import Iterator

import pandas as pd

from rtau.batch.jobs import BatchOptions
from rtau.results import Progress, Run
from rtau.study.study import Study
from rtau.study.summary import leading_labels
from rtau.study.trial import LEADING, TRIAL_TIME, Trial
from rtau.study.trial_table import trial_time
from rtau.tables.chunks import column_names, read_chunks
from rtau.tables.columns import Columns, Kinds, is_flag

_COUNT_COLUMNS = ("frame", "face_id", "success")


def combined_columns(study: Study, options: BatchOptions) -> Kinds:
    """The trials' labels, and then each column that any of their tables has."""
    columns: dict[str, type] = {**dict.fromkeys(LEADING, str), "trial": int}
    if any(trial.marked for trial in study.listing):
        columns[TRIAL_TIME] = float
    tables = [trial.table for trial in _trials_with_tables(study).values() if trial.table]
    if not tables:
        run = Run(options.settings.names, "", include=options.settings.include)
        return {**columns, **Columns(run, openface=options.openface).kinds}
    names = dict.fromkeys(name for table in tables for name in column_names(table))
    if "source" in names:  # it leads a table of separate images
        columns["source"] = str
    for name in names:
        columns.setdefault(name, int if name in _COUNT_COLUMNS or is_flag(name) else float)
    return columns


def combined_chunks(study: Study, columns: Kinds, progress: Progress) -> Iterator[pd.DataFrame]:
    """The rows of every trial that has a table, each chunk with exactly `columns`."""
    trials = _trials_with_tables(study)
    whole_numbers = {name: "Int64" for name, kind in columns.items() if kind is int}
    for done, (position, trial) in enumerate(trials.items()):
        progress("Combining", done, len(trials))
        assert trial.table
        for chunk in read_chunks(trial.table):
            times = trial_time(chunk["timestamp"].to_numpy(), trial)
            leading = pd.DataFrame({**leading_labels(trial, position), TRIAL_TIME: times}, chunk.index)
            yield pd.concat([leading, chunk], axis=1).reindex(columns=list(columns)).astype(whole_numbers)


def _trials_with_tables(study: Study) -> dict[int, Trial]:
    """By position. A table that could not be read has failed its trial by now."""
    return {position: measured.trial for position, measured in enumerate(study.measured()) if measured.trial.table}
