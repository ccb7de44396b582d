"""The result table as a file."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from rtau.errors import SettingError
from rtau.files import PathLike
from rtau.files.output_lock import OutputLock
from rtau.files.sidecar import History, Sidecar
from rtau.results import Result, Run
from rtau.tables.columns import OPENFACE_NEEDS, Columns, Kinds
from rtau.tables.formats import FORMATS, Csv, Encoder, JsonLines, Parquet, suffix_format
from rtau.tables.storage import STANDARD_OUTPUT, Store, open_store

ENCODERS: dict[str, Callable[[Kinds], Encoder]] = {"csv": Csv, "jsonl": JsonLines, "parquet": Parquet}


class TableOutput:
    """Writes a row for each frame and face as it comes, and a sidecar `<path>.meta.json` that says what made them.

    Args:
        path: the table, or "-" for standard output.
        format: "csv", "jsonl" or "parquet". By default the suffix of `path` decides; standard output is CSV.
        sides: add left and right intensities, even if the run does not include them.
        openface: write OpenFace's columns, in its order, and zeros where the cells would be empty.
        live: treat the rows as a camera's, which are kept if the run stops early and are never replaced. The table of
            a file appears only once it is finished, unless the file plays at its own pace.
        overwrite: replace whatever has the name. Otherwise only an unchanged table of the same input is replaced.
    """

    def __init__(
        self,
        path: PathLike,
        *,
        format: str | None = None,
        sides: bool = False,
        openface: bool = False,
        live: bool = False,
        overwrite: bool = False,
    ) -> None:
        self.path = path
        self._format = _choose_format(path, format)
        self._sides, self._openface, self._live, self._overwrite = sides, openface, live, overwrite
        self.needs = OPENFACE_NEEDS if openface else ()
        self._store: Store | None = None
        self._claim: OutputLock | None = None

    @property
    def written(self) -> Path | None:
        """The file, once it has its name. That is not `path` if another program had `path` locked."""
        return self._claim.published if self._claim else None

    def open(self, run: Run) -> None:
        if self._sides:
            run = replace(run, include=(*run.include, "sides"))
        self._columns = Columns(run, openface=self._openface)
        sidecar = Sidecar.of(run, self._format, openface=self._openface)
        encoder, self._history = ENCODERS[self._format](self._columns.kinds), History(self._live or run.live)
        self._store = open_store(
            self.path, encoder, sidecar, live=self._live, paced=run.live, overwrite=self._overwrite
        )
        self._claim = self._store.claim

    def write(self, result: Result) -> None:
        assert self._store, "write() before open()"
        if news := self._history.news(result):
            self._store.record(news)
        self._store.add(self._columns.rows(result))

    def close(self, finished: bool) -> None:
        store, self._store = self._store, None
        if store:
            store.close(finished)


def _choose_format(path: PathLike, given: str | None) -> str:
    if given is not None and given not in FORMATS:
        raise SettingError(f"{given!r} is not a table format; use csv, jsonl or parquet")
    if os.fspath(path) == STANDARD_OUTPUT:
        if given == "parquet":
            raise SettingError("Parquet cannot go to standard output; name a file, or use csv or jsonl")
        return given or "csv"
    if given is None and suffix_format(path) not in FORMATS:
        raise SettingError(f"cannot tell a table format from the name {path}; end it in .csv, .jsonl or .parquet")
    return given or suffix_format(path)
