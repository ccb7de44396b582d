"""Putting rows on disk so that a failure loses as little as it can."""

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
from rtau.files.provenance import sidecar_path
from rtau.files.sidecar import Sidecar
from rtau.tables.columns import Row
from rtau.tables.derived_files import Outdated
from rtau.tables.formats import Csv, Encoder

log = logging.getLogger(__name__)

STANDARD_OUTPUT = "-"


class Store(Protocol):
    @property
    def claim(self) -> OutputLock | None: ...

    def add(self, rows: list[Row], unfinished: list[Row] | None = None) -> None:
        """`unfinished` rows stand at the end of a recording, in case it is killed, until other rows come."""

    def record(self, extra: Mapping[str, object]) -> None:
        """Set these keys of the sidecar."""

    def close(self, finished: bool) -> None: ...


def open_store(
    path: PathLike, encoder: Encoder, sidecar: Sidecar, *, live: bool, paced: bool = False, overwrite: bool = False
) -> Store:
    """`live` rows cannot be made again. `paced` rows come from a file that plays as a camera would. Both are kept if
    the run stops early."""
    if os.fspath(path) == STANDARD_OUTPUT:
        return Piped(encoder)
    refuse_overwrite([path, sidecar_path(path)], [sidecar.source])
    kind = WholeTable if not (live or paced) else BackedUpRecording if encoder.needs_tail else Recording
    return kind(path, encoder, sidecar, None if live else sidecar.source, overwrite=overwrite)


class WholeTable:
    """A table that takes its name only when it is complete. `source` and `overwrite` are as for `OutputLock`."""

    def __init__(
        self, path: PathLike, encoder: Encoder, sidecar: Sidecar, source: PathLike | None, *, overwrite: bool = False
    ) -> None:
        self._encoder, self.sidecar = encoder, sidecar
        self.rows = 0
        with ExitStack() as undo, writing(path):
            self.claim = undo.enter_context(OutputLock(path, source, overwrite=overwrite))
            self._outdated = Outdated(Path(path), sidecar, source, overwrite) if "frame" in encoder.kinds else None
            self._file = undo.enter_context(self.claim.draft.open("wb"))
            self._file.write(encoder.head())
            undo.pop_all()

    def add(self, rows: list[Row], unfinished: list[Row] | None = None) -> None:
        with self._discarded_on_failure():
            self._file.write(self._encoder.encode(rows))
        self.rows += len(rows)

    def record(self, extra: Mapping[str, object]) -> None:
        self.sidecar = replace(self.sidecar, extra={**self.sidecar.extra, **extra})

    def close(self, finished: bool) -> None:
        try:
            if finished:
                self.publish(finished=True)
        finally:
            self.discard()

    def publish(self, *, finished: bool, growing: bool = False) -> None:
        """Replace the table and its sidecar; the claim stays until `discard`. `growing` says that rows will follow."""
        if self._file.closed:
            return
        with self._discarded_on_failure(), self._file:
            self._file.write(self._encoder.tail())
            counted = replace(self.sidecar, finished=finished, rows=self.rows, bytes=self._file.tell())
        self.claim.publish((self.sidecar if growing else counted).stored())
        if self._outdated:
            self._outdated.remove()

    def discard(self) -> None:
        with suppress(OSError):  # closing flushes, which fails on a full disk
            self._file.close()
        self.claim.release()

    @contextmanager
    def _discarded_on_failure(self) -> Iterator[None]:
        try:
            with writing(self.claim.path):
                yield
        except Exception:
            self.discard()
            raise


class Recording:
    """A table that is valid after every frame. It takes its name only when its first frame comes."""

    def __init__(
        self, path: PathLike, encoder: Encoder, sidecar: Sidecar, source: PathLike | None, *, overwrite: bool = False
    ) -> None:
        self._encoder = encoder
        self._head = WholeTable(path, encoder, sidecar, source, overwrite=overwrite)
        self.claim = self._head.claim
        self._file: io.FileIO | None = None
        self._whole = (0, 0)  # rows and bytes that are known to be on disk
        self._end = 0  # bytes, with the unfinished rows

    def add(self, rows: list[Row], unfinished: list[Row] | None = None) -> None:
        with writing(self.claim.path):
            file = self._file or self._begin()
            if not rows and unfinished is None:
                return
            count, size = self._whole
            whole = self._encoder.encode(rows)
            data = whole + self._encoder.encode(unfinished) if unfinished else whole
            end = size + len(data)
            data = data.ljust(self._end - size, b"\n")  # blank lines, if the run is killed before they are cut off
            try:
                file.seek(size)
                written = 0
                while written < len(data):  # a disk that fills takes part of the data, then refuses the rest
                    written += file.write(data[written:])
                if size + written > end:
                    file.truncate(end)
                self._whole, self._end = (count + len(rows), size + len(whole)), end
            except BaseException:
                file.truncate(self._whole[1])
                raise

    def record(self, extra: Mapping[str, object]) -> None:
        self._head.record(extra)
        if self._file:
            with suppress(OutputError):  # a locked sidecar must not end the recording; `close` writes it again
                self.claim.describe(self._head.sidecar.stored())

    def close(self, finished: bool) -> None:
        if self._file is None:
            self._head.close(finished)
            return
        count, size = self._whole
        try:
            with writing(self.claim.path), self._file:
                os.fsync(self._file.fileno())
            self.claim.describe(replace(self._head.sidecar, finished=finished, rows=count, bytes=size).stored())
        except OutputError:
            if finished:  # otherwise the sidecar on disk is already true, and the run has its own error to report
                raise
        finally:
            self.claim.release()

    def _begin(self) -> io.FileIO:
        try:
            self._head.publish(finished=False, growing=True)
        except DivertedError as error:
            log.warning("%s", error)
        self._file = self.claim.path.open("r+b", buffering=0)
        self._whole = (0, self._file.seek(0, os.SEEK_END))
        return self._file


class BackedUpRecording:
    """A recording in a format that cannot be read until it is closed. Until then a CSV holds the same rows."""

    def __init__(
        self, path: PathLike, encoder: Encoder, sidecar: Sidecar, source: PathLike | None, *, overwrite: bool = False
    ) -> None:
        backup = Path(f"{Path(path)}.partial.csv")
        with ExitStack() as undo:
            self._table = WholeTable(path, encoder, sidecar, source, overwrite=overwrite)
            undo.callback(self._table.discard)
            try:
                described = replace(sidecar, format=Csv.format)
                self._backup = Recording(backup, Csv(encoder.kinds), described, None, overwrite=overwrite)
            except RefusedError as error:
                raise RefusedError(error.path, "holds the only copy of a recording that was cut short") from None
            undo.pop_all()
        self.claim = self._table.claim
        self._begun = False
        self._in_step = True  # false while a frame is in the backup only, and for good if that write is cut short

    def add(self, rows: list[Row], unfinished: list[Row] | None = None) -> None:
        self._in_step = False
        self._backup.add(rows, unfinished)
        self._begun = True
        self._table.add(rows)
        self._in_step = True

    def record(self, extra: Mapping[str, object]) -> None:
        self._table.record(extra)
        self._backup.record(extra)

    def close(self, finished: bool) -> None:
        self._backup.close(False)
        backup = self._backup.claim.path
        if not self._begun:
            self._table.close(finished)
            return
        try:
            if not self._in_step:
                log.warning("%s could not be completed; its rows are in %s", self._table.claim.path, backup)
                return
            self._table.publish(finished=finished)
        except OutputError as error:
            raise OutputError(f"{error}; the rows are in {backup}") from error
        finally:
            self._table.discard()
        with suppress(OSError):  # on Windows, while another program has it open
            backup.unlink()
            sidecar_path(backup).unlink()


class Piped:
    """A table on standard output. It has no sidecar, and it waits for a slow reader so that no row is lost."""

    claim = None

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._head = encoder.head()  # held back, so that a run that fails at once prints nothing

    def add(self, rows: list[Row], unfinished: list[Row] | None = None) -> None:
        data, self._head = self._head + self._encoder.encode(rows), b""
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
    try:
        yield
    except BrokenPipeError:
        raise  # as after `| head`; Click ends quietly on it
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL:  # how Windows reports a closed pipe
            raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from error
        raise OutputError(f"cannot write to standard output: {error.strerror}") from error
