"""Putting rows on disk so that a failure loses as little as it can.

| Rows of | Store | After a kill |
|---|---|---|
| A file | `WholeTable` | There is no table, and an earlier one is untouched |
| A live run, as CSV or JSON Lines | `GrowingTable` | The table has whole rows up to that moment |
| A live run, as Parquet or ELAN | `BackedUpTable` | A CSV beside it has them |
| Any run, to standard output | `PipedTable` | |
"""

import errno
import io
import logging
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from rtau.errors import OutputError
from rtau.files import PathLike
from rtau.files.atomic import refuse_overwrite, writing
from rtau.files.output_lock import DivertedError, OutputLock, RefusedError
from rtau.files.sidecar import Sidecar
from rtau.files.sidecar_file import sidecar_path
from rtau.tables.columns import Row
from rtau.tables.derived_files import warn_of_outdated
from rtau.tables.formats import Csv, Encoder

log = logging.getLogger(__name__)

STANDARD_OUTPUT = "-"


class Store(Protocol):
    """Where a table's rows go."""

    @property
    def written(self) -> Path | None:
        """The file, once it has its name. That is another name if the one that was asked for was locked."""

    def add(self, rows: list[Row], unfinished: list[Row] | None = None) -> None:
        """Append rows. `unfinished` ones stand at the end of a recording, in case it is killed, until others come."""

    def record(self, extra: Mapping[str, object]) -> None:
        """Set these keys of the sidecar."""

    def close(self, finished: bool) -> None:
        """Let go of the file. `finished` is false if the run stopped before its source ended."""


def open_store(
    path: PathLike, encoder: Encoder, sidecar: Sidecar, *, live: bool, paced: bool = False, overwrite: bool = False
) -> Store:
    """The store for the rows that are read from `sidecar.source`.

    `live` rows cannot be made again. `paced` rows come from a file that plays as a camera would. Both are kept if the
    run stops early.
    """
    if os.fspath(path) == STANDARD_OUTPUT:
        return PipedTable(encoder)
    refuse_overwrite([path, sidecar_path(path)], [sidecar.source])
    source = None if live else sidecar.source
    table = WholeTable(path, encoder, sidecar, source, overwrite=overwrite, footage=True)
    if not (live or paced):
        return table
    if not encoder.needs_tail:
        return GrowingTable(table)
    try:
        return BackedUpTable(table, overwrite=overwrite)
    except BaseException:
        table.discard()
        raise


class WholeTable:
    """A table that takes its name only when it is complete. The last three arguments are as for `OutputLock`."""

    def __init__(
        self,
        path: PathLike,
        encoder: Encoder,
        sidecar: Sidecar,
        source: PathLike | None,
        *,
        overwrite: bool = False,
        footage: bool = False,
    ) -> None:
        self.encoder = encoder
        self.sidecar = sidecar
        self.rows = 0
        self._has_derived_files = footage and "frame" in encoder.kinds  # an events file has none of its own
        with ExitStack() as undo, writing(path):
            self.lock = undo.enter_context(OutputLock(path, source, overwrite=overwrite, footage=footage))
            self._file = undo.enter_context(self.lock.draft.open("wb"))
            self._file.write(encoder.head())
            undo.pop_all()

    @property
    def written(self) -> Path | None:
        return self.lock.published

    def add(self, rows: list[Row], unfinished: list[Row] | None = None) -> None:
        with self._discarded_on_failure():
            self._file.write(self.encoder.encode(rows))
        self.rows += len(rows)

    def record(self, extra: Mapping[str, object]) -> None:
        self.sidecar = replace(self.sidecar, extra={**self.sidecar.extra, **extra})

    def close(self, finished: bool) -> None:
        try:
            if finished:
                self.publish(finished=True)
        finally:
            self.discard()

    def finish(self, *, finished: bool) -> None:
        """End the draft and prepare it for `publish_together`. `finished` is for the sidecar."""
        size = self._end_draft()
        self.lock.prepare(replace(self.sidecar, finished=finished, rows=self.rows, bytes=size).stored())

    def publish(self, *, finished: bool) -> None:
        """Replace the table and its sidecar, unless a write has failed. The lock stays until `discard`."""
        if not self._file.closed:
            self.finish(finished=finished)
            self._commit()

    def publish_head(self) -> None:
        """Publish what comes before the first row, for a `GrowingTable` to append to."""
        self._end_draft()
        self.lock.prepare(self.sidecar.stored())
        self._commit()

    def discard(self) -> None:
        """Drop what was not published, and unlock."""
        with suppress(OSError):  # closing flushes, which fails on a full disk
            self._file.close()
        self.lock.release()

    def _end_draft(self) -> int:
        """Write the tail and close the draft. Returns its size in bytes."""
        with self._discarded_on_failure(), self._file:
            self._file.write(self.encoder.tail())
            return self._file.tell()

    def _commit(self) -> None:
        self.lock.commit()
        if self._has_derived_files:
            with suppress(OSError):  # the table is in place, and this is only advice
                warn_of_outdated(self.lock.path)

    @contextmanager
    def _discarded_on_failure(self) -> Iterator[None]:
        try:
            with writing(self.lock.path):
                yield
        except Exception:
            self.discard()
            raise


class GrowingTable:
    """A table that is valid after every frame. `head`, which has no rows, is published when the first frame comes."""

    def __init__(self, head: WholeTable) -> None:
        self._head = head
        self.lock = head.lock
        self._file: io.FileIO | None = None
        self._finished_rows = 0
        self._finished_bytes = 0  # where the unfinished rows begin
        self._all_bytes = 0

    @property
    def written(self) -> Path | None:
        return self.lock.published

    def add(self, rows: list[Row], unfinished: list[Row] | None = None) -> None:
        with writing(self.lock.path):
            file = self._file or self._begin()
            if not rows and unfinished is None:
                return
            finished_data = self._head.encoder.encode(rows)
            unfinished_data = self._head.encoder.encode(unfinished) if unfinished else b""
            before = (self._finished_rows, self._finished_bytes)
            try:
                self._replace_end(file, finished_data + unfinished_data)
                self._finished_rows += len(rows)
                self._finished_bytes += len(finished_data)
            except BaseException:  # a full disk or Ctrl-C, at any point: go back to the last whole frame
                self._finished_rows, self._finished_bytes = before
                file.truncate(self._finished_bytes)
                raise

    def record(self, extra: Mapping[str, object]) -> None:
        self._head.record(extra)
        if self._file:
            self._update_sidecar()

    def close(self, finished: bool) -> None:
        if self._file is None:
            self._head.close(finished)
            return
        closed = replace(self._head.sidecar, finished=finished, rows=self._finished_rows, bytes=self._finished_bytes)
        try:
            with writing(self.lock.path), self._file:
                os.fsync(self._file.fileno())
            self.lock.update_sidecar(closed.stored(), growing=False)
        except OutputError:
            if finished:  # otherwise the sidecar on disk is already true, and the run has its own error to report
                raise
        finally:
            self.lock.release()

    def _begin(self) -> io.FileIO:
        try:
            self._head.publish_head()
        except DivertedError as error:
            log.warning("%s", error)
        self._update_sidecar()  # the head's fingerprint is about to be wrong
        self._file = self.lock.path.open("r+b", buffering=0)
        self._finished_bytes = self._file.seek(0, os.SEEK_END)
        return self._file

    def _replace_end(self, file: io.FileIO, data: bytes) -> None:
        """Write `data` in place of the unfinished rows."""
        end = self._finished_bytes + len(data)
        # Blank lines cover the rest of the old rows, in case the run is killed before they are cut off.
        padded = data.ljust(self._all_bytes - self._finished_bytes, b"\n")
        file.seek(self._finished_bytes)
        written = 0
        while written < len(padded):  # a disk that fills takes part of the data, then refuses the rest
            written += file.write(padded[written:])
        if len(padded) > len(data):
            file.truncate(end)
        self._all_bytes = end

    def _update_sidecar(self) -> None:
        with suppress(OutputError):  # a locked sidecar must not end the recording; `close` writes it again
            self.lock.update_sidecar(self._head.sidecar.stored(), growing=True)


class BackedUpTable:
    """A recording in a format that cannot be read until it is closed. Until then a CSV holds the same rows."""

    def __init__(self, table: WholeTable, *, overwrite: bool) -> None:
        self._table = table
        path = Path(f"{table.lock.path}.partial.csv")
        sidecar = replace(table.sidecar, format=Csv.format)
        try:
            self._backup = GrowingTable(WholeTable(path, Csv(table.encoder.kinds), sidecar, None, overwrite=overwrite))
        except RefusedError as error:
            raise RefusedError(error.path, "holds the only copy of a recording that was cut short") from None
        self._has_begun = False
        self._in_step = True  # false while a frame is in the backup only, and for good if that write is cut short

    @property
    def written(self) -> Path | None:
        return self._table.written

    def add(self, rows: list[Row], unfinished: list[Row] | None = None) -> None:
        self._in_step = False
        self._backup.add(rows, unfinished)
        self._has_begun = True
        self._table.add(rows)
        self._in_step = True

    def record(self, extra: Mapping[str, object]) -> None:
        self._table.record(extra)
        self._backup.record(extra)

    def close(self, finished: bool) -> None:
        self._backup.close(False)
        backup = self._backup.lock.path
        if not self._has_begun:
            self._table.close(finished)
            return
        try:
            if not self._in_step:
                log.warning("%s could not be completed; its rows are in %s", self._table.lock.path, backup)
                return
            self._table.publish(finished=finished)
        except OutputError as error:
            raise OutputError(f"{error}; the rows are in {backup}") from error
        finally:
            self._table.discard()
        with suppress(OSError):  # on Windows, while another program has it open
            backup.unlink()
            sidecar_path(backup).unlink()


class PipedTable:
    """A table on standard output. It has no sidecar, and it waits for a slow reader so that no row is lost."""

    written = None

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._unsent_head = encoder.head()  # held back, so that a run that fails at once prints nothing

    def add(self, rows: list[Row], unfinished: list[Row] | None = None) -> None:
        data = self._unsent_head + self._encoder.encode(rows)
        self._unsent_head = b""
        with writing_stdout():
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()

    def record(self, extra: Mapping[str, object]) -> None:
        """There is no sidecar to hold it."""

    def close(self, finished: bool) -> None:
        if finished:
            self.add([])


@contextmanager
def writing_stdout() -> Iterator[None]:
    """Turn a failure to write to standard output into one line, unless the reader has merely gone."""
    try:
        yield
    except BrokenPipeError:
        raise  # as after `| head`; Click ends quietly on it
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL:  # how Windows reports a closed pipe
            raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from error
        raise OutputError(f"cannot write to standard output: {error.strerror}") from error
