"""The result table as a file."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from rtau.errors import SettingError
from rtau.files import PathLike
from rtau.files.sidecar import History, Sidecar
from rtau.results import Result, Run
from rtau.tables.columns import OPENFACE_NEEDS, Columns, Kinds
from rtau.tables.formats import FORMATS, Csv, Encoder, JsonLines, OpenFaceCsv, Parquet, suffix_format
from rtau.tables.places import PLACES_KEY, MeanBoxes
from rtau.tables.storage import STANDARD_OUTPUT, Store, open_store

ENCODERS: dict[str, Callable[[Kinds], Encoder]] = {"csv": Csv, "jsonl": JsonLines, "parquet": Parquet}


class TableOutput:
    """An output that writes the result table: a row for each frame and face.

    A sidecar, `<path>.meta.json`, says what made the table. The table of a file appears only once it is finished. The
    rows of a camera, a stream, or a file that plays at its own pace are on disk after every frame.

    Events and an annotated video that an earlier run left beside the table are kept. If they were made with other
    settings, a warning names them.

    Args:
        path: the table, or "-" for standard output.
        format: "csv", "jsonl" or "parquet". By default the suffix of `path` decides; standard output is CSV.
        sides: add left and right intensities, even if the run does not include them.
        openface: write OpenFace's columns in its order, a space after each comma, and zeros where there is no face.
        live: treat the rows as a camera's, which are kept if the run stops early and are never replaced.
        overwrite: replace whatever has the name. Otherwise only an unchanged table of the same input is replaced.

    Attributes:
        path: as it was given.
        needs: the optional channels that the table's layout needs the run to compute.

    Raises:
        SettingError: the format is unknown, cannot be told from `path`, or is Parquet on standard output.

    Examples:
        >>> table = rtau.TableOutput("talk.csv", sides=True)
        >>> for result in rtau.stream("talk.mp4", outputs=[table]):
        ...     print(result.time)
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
        self.needs = OPENFACE_NEEDS if openface else ()
        self._format = _choose_format(path, format)
        self._sides = sides
        self._openface = openface
        self._live = live
        self._overwrite = overwrite
        self._store: Store | None = None
        self._is_open = False

    @property
    def written(self) -> Path | None:
        """The file, once it has its name, or else None. It is not `path` if another program had `path` locked."""
        return self._store.written if self._store else None

    def open(self, run: Run) -> None:
        """Check that the table may be written, and lock its name. Call it once, before the first result.

        Args:
            run: what is about to be read, which decides the columns.

        Raises:
            OutputError: a file that may not be replaced is in the way, another run is writing it, or the folder
                cannot be written to.
            SettingError: `path` is the run's input.
            SetupError: the format needs a package that is not installed.
        """
        if self._sides:
            run = replace(run, include=(*run.include, "sides"))
        self._columns = Columns(run, openface=self._openface)
        self._history = History(self._live or run.live)
        self._boxes = MeanBoxes() if run.max_faces > 1 and not run.stills else None
        is_spaced = self._openface and self._format == Csv.format
        make_encoder = OpenFaceCsv if is_spaced else ENCODERS[self._format]
        self._store = open_store(
            self.path,
            make_encoder(self._columns.kinds),
            Sidecar.of(run, self._format, openface=self._openface),
            live=self._live,
            paced=run.live,
            overwrite=self._overwrite,
        )
        self._is_open = True

    def write(self, result: Result) -> None:
        """Add the rows of one frame.

        Args:
            result: what was read from the frame.

        Raises:
            OutputError: the rows cannot be written, as on a full disk.
        """
        store = self._open_store()
        news = self._history.news(result)
        if news:
            store.record(news)
        if self._boxes:
            self._boxes.add(result)
        store.add(self._columns.rows(result))

    def add_to_sidecar(self, entries: Mapping[str, object]) -> None:
        """Set further keys of the sidecar, between `open` and `close`. They are published with the table.

        Args:
            entries: JSON values, under keys that the sidecar does not have of itself.
        """
        self._open_store().record(entries)

    def close(self, finished: bool) -> None:
        """Publish the table, or drop it if it is a file's and was not finished. A second call does nothing.

        Args:
            finished: whether the source was read to its end.

        Raises:
            OutputError: the table cannot be completed, or had to take another name, which `written` then gives.
        """
        if self._store and self._is_open:
            self._is_open = False
            try:
                if self._boxes:
                    self._store.record({PLACES_KEY: self._boxes.stored()})
            finally:
                self._store.close(finished)

    def _open_store(self) -> Store:
        assert self._store, "open() must come first"
        assert self._is_open, "the table is closed"
        return self._store


def _choose_format(path: PathLike, asked: str | None) -> str:
    if asked is not None and asked not in FORMATS:
        raise SettingError(f"{asked!r} is not a table format; use csv, jsonl or parquet")
    if os.fspath(path) == STANDARD_OUTPUT:
        if asked == "parquet":
            raise SettingError("Parquet cannot go to standard output; name a file, or use csv or jsonl")
        return asked or "csv"
    if asked is None and suffix_format(path) not in FORMATS:
        raise SettingError(f"cannot tell a table format from the name {path}; end it in .csv, .jsonl or .parquet")
    return asked or suffix_format(path)
