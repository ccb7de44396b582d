"""Writing a user's file: check that nothing would be lost, lock its name, write a hidden draft, and publish it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Self

from rtau.errors import OutputError
from rtau.files import PathLike
from rtau.files.atomic import atomic, flush_to_disk, refuse_overwrite, require_regular_file, writing
from rtau.files.fingerprint import fingerprint
from rtau.files.locks import TOKEN_DIGITS, Lock, delete_leftovers
from rtau.files.origin import Origin, relative_path
from rtau.files.provenance import (
    Objection,
    has_foreign_sidecar,
    holds_something,
    is_own,
    objection_to_replacing,
    read_provenance,
    with_provenance,
)
from rtau.files.sidecar_file import (
    PENDING_NAME,
    encode_sidecar,
    pending_path,
    settle_pending,
    sidecar_path,
    stored_sidecar,
)

_FOLDER_TOKEN = "0" * TOKEN_DIGITS
MANY_FILES = 200  # listing a folder of this many takes about as long as writing one of them

# The folders of many files that this process has cleaned up. Listing one again for every file written there
# would make a study's time grow as the square of its trials.
_large_clean_folders: set[Path] = set()


class RefusedError(OutputError):
    """A file may not be replaced. `reason` is mostly an `Objection`."""

    def __init__(self, path: PathLike, reason: str) -> None:
        super().__init__(f"{path} {reason}; choose another name, or replace it with --overwrite (overwrite=True)")
        self.path = path
        self.reason = reason

    def __reduce__(self) -> tuple[type, tuple[PathLike, str]]:
        return type(self), (self.path, self.reason)


class BusyError(OutputError):
    """Another run of rtau holds the lock on a file or a folder."""


class DivertedError(OutputError):
    """Finished work could not take its name, and has another."""


class TakenOverError(OutputError):
    """Another attempt at the same job has taken the file over; see `locks.attempt_at`."""


def check(path: PathLike, source: PathLike | None = None, *, overwrite: bool = False) -> None:
    """Raise `RefusedError` unless a file made from `source` may take the name `path`. Nothing is written.

    Without a `source`, the new file is one that cannot be made again. Not even `overwrite` replaces the source.
    """
    refuse_overwrite([path, sidecar_path(path)], [source])
    require_regular_file(path)
    if overwrite:
        return
    with writing(path):
        if has_foreign_sidecar(path):
            raise RefusedError(sidecar_path(path), Objection.FOREIGN_SIDECAR)
        objection = objection_to_replacing(Path(path), source) if holds_something(path) else None
    if objection:
        raise RefusedError(path, objection)


class OutputLock:
    """The sole right to write `path`, from before the work starts until `release` or the end of a `with` block.

    Write to `draft`, then call `publish`; or do both with `write`. A file with a `source` gets a sidecar.

    Args:
        path, source, overwrite: as for `check`.
        footage: `source` is a video or images; see `Origin`.
    """

    def __init__(
        self, path: PathLike, source: PathLike | None = None, *, overwrite: bool = False, footage: bool = False
    ) -> None:
        self.path = Path(path)  # changes if the work has to take another name
        self.published: Path | None = None
        self._sidecar: bytes | None = None  # that of the draft, once it is prepared
        self._lock = lock_name(self.path)
        self.draft = self._lock.temporary_file(f"draft{self.path.suffix}")
        try:
            with writing(path):
                settle_pending(self.path)
                check(path, source, overwrite=overwrite)
                self._found = self._present_content()
                self._origin = Origin.of(source, path, footage=footage)
                self.draft.write_bytes(b"")
        except BaseException:
            self._lock.release()
            raise

    def write(self, content: bytes) -> None:
        with writing(self.path):
            self.draft.write_bytes(content)
        self.publish()

    def publish(self, sidecar: Mapping[str, object] | None = None) -> None:
        """Give the draft its name. `sidecar` holds further entries for its sidecar."""
        self.prepare(sidecar)
        self.commit()

    def prepare(self, sidecar: Mapping[str, object] | None = None) -> None:
        """The slow half of `publish`, which needs room on the disk, and changes nothing that a user sees."""
        with self._as_holder():
            flush_to_disk(self.draft)
            if self._origin or sidecar is not None:
                self._sidecar = encode_sidecar(with_provenance(sidecar or {}, self._origin, self.draft))
                self._write_pending(self._sidecar)

    def commit(self) -> None:
        """The quick half of `publish`.

        If another program has locked the file, or has written to it since this lock was taken, the draft takes a free
        name instead, and `DivertedError` says which.
        """
        wanted = self.path
        with self._as_holder():
            obstacle = self._replace_file()
            if obstacle:
                self._divert()
            self.published = self.path
            if self._sidecar:
                pending_path(self.path).replace(sidecar_path(self.path))
            elif stored_sidecar(self.path):  # it described the file that was replaced
                sidecar_path(self.path).unlink()
        if obstacle:
            raise DivertedError(f"cannot replace {wanted} ({obstacle}), so this is kept as {self.path}")

    def update_sidecar(self, sidecar: Mapping[str, object], *, growing: bool) -> None:
        """Write the sidecar again, for a recording that has grown since it was published.

        While it is `growing`, this runs on the frame loop: it neither reads the recording nor waits for the disk.
        """
        stored = with_provenance(sidecar, self._origin, None if growing else self.path)
        with writing(sidecar_path(self.path)):
            self._write_pending(encode_sidecar(stored), flush=not growing)
            pending_path(self.path).replace(sidecar_path(self.path))

    def release(self) -> None:
        """Let others write the file. A draft that was not published is dropped."""
        if self._lock.held:
            with suppress(OSError):  # a later run does it
                settle_pending(self.path)
        self._lock.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    @contextmanager
    def _as_holder(self) -> Iterator[None]:
        """A step that must not begin after a takeover, and that fails if one comes meanwhile."""
        self._refuse_if_taken_over()
        with writing(self.path):
            try:
                yield
            except OSError:
                self._refuse_if_taken_over()
                raise

    def _refuse_if_taken_over(self) -> None:
        if self._lock.taken_over:
            raise TakenOverError(f"another attempt at this job has taken over {self.path}")

    def _present_content(self) -> str | None:
        return fingerprint(self.path) if self.path.exists() else None

    def _write_pending(self, sidecar: bytes, *, flush: bool = True) -> None:
        pending_path(self.path).write_bytes(sidecar)
        if flush:
            flush_to_disk(pending_path(self.path))

    def _replace_file(self) -> str | None:
        """Rename the draft, or else say what is in the way."""
        if self._present_content() not in (self._found, None):
            return "another program has written to it meanwhile"
        try:
            self.draft.replace(os.path.realpath(self.path))
        except OSError as error:
            return error.strerror or str(error)
        return None

    def _divert(self) -> None:
        self._refuse_if_taken_over()
        pending_path(self.path).unlink(missing_ok=True)
        self.path = _free_name(self.path)
        if self._sidecar:
            self._write_pending(self._sidecar)
        self.draft.replace(self.path)


def publish_together(locks: Sequence[OutputLock]) -> None:
    """Commit several prepared drafts. One that cannot take its name does not cost the others theirs.

    The old files are first marked as unfinished. So if one stays, because it is locked or the run is killed, old and
    new files never both pass for finished.
    """
    try:
        problems = _commit_all(locks)
    except BaseException:  # Ctrl-C waits for the other renames
        _commit_all([lock for lock in locks if lock.draft.exists()])
        raise
    if problems:
        all_diverted = all(isinstance(problem, DivertedError) for problem in problems)
        error_type = DivertedError if all_diverted else OutputError
        raise error_type(". ".join(map(str, problems)))


def _commit_all(locks: Sequence[OutputLock]) -> list[OutputError]:
    for lock in locks:
        with suppress(OutputError):  # `commit` meets the same obstacle, and names it
            mark_unfinished(lock.path)
    problems = []
    for lock in locks:
        try:
            lock.commit()
        except OutputError as error:
            problems.append(error)
    return problems


@contextmanager
def lock_folder(folder: PathLike, wait_s: float = 3600) -> Iterator[None]:
    """Make `folder`, and wait for the turn to sum it up. Each file in it still needs its `OutputLock`."""
    lock = Lock(Path(folder), _FOLDER_TOKEN)
    with writing(folder):
        Path(folder).mkdir(parents=True, exist_ok=True)
        if not lock.acquire(wait_s):
            raise BusyError(f"another run of rtau is writing to {folder}; wait for it, or choose another folder")
    try:
        clean_up(Path(folder))
        yield
    finally:
        lock.release()


def clean_up(folder: Path) -> None:
    """Finish or delete what killed runs left in `folder`. The files of runs that are still going stay."""
    try:
        names = os.listdir(folder)  # noqa: PTH208 (names alone are far quicker)
    except OSError:
        return
    if len(names) > MANY_FILES:
        _large_clean_folders.add(folder)
    delete_leftovers(folder, names)
    for name in names:
        if match := PENDING_NAME.fullmatch(name):
            file = folder / match[1]
            with suppress(OSError), Lock.on_file(file).if_free() as is_free:
                if is_free:
                    settle_pending(file)


def remove(path: Path, source: PathLike) -> bool:
    """Delete a file with its sidecar if rtau made it from `source` and nobody has changed it. Says whether it did."""
    if not path.is_file():
        return False
    with writing(path), Lock.on_file(path).if_free() as is_free:
        if not (is_free and is_own(path, source)):
            return False
        settle_pending(path)
        path.unlink()
        sidecar_path(path).unlink(missing_ok=True)
    return True


def move(old: Path, new: Path) -> None:
    """Rename a file with its sidecar to the free name `new`. If this is killed, the file has a sidecar where it is."""
    with writing(new):
        lock = lock_name(old)
        try:
            settle_pending(old)
            new.parent.mkdir(parents=True, exist_ok=True)
            has_sidecar = _copy_sidecar(old, new)
            old.rename(new)
            if has_sidecar:
                sidecar_path(old).unlink()
        finally:
            lock.release()


def mark_unfinished(table: Path) -> None:
    """Say in the sidecar of a table that is going to be replaced that it is not finished."""
    stored = stored_sidecar(table)
    if stored and stored.get("finished"):
        _write_sidecar(table, {**stored, "finished": False}, like=table)


def follow_input(file: Path, source: PathLike) -> None:
    """Record that the input from which `file` was made is now at `source`. Nothing is written unless it has moved."""
    stored = stored_sidecar(file)
    place = relative_path(source, file)
    if stored is None or not stored.get("origin") or stored["origin"]["path"] == place:
        return
    stored["origin"]["path"] = place
    with writing(file), Lock.on_file(file).if_free() as is_free:
        if is_free:  # otherwise another run is making it again
            _write_sidecar(file, stored, like=file)


def _copy_sidecar(old: Path, new: Path) -> bool:
    """Give `new` the sidecar of `old`, with the input's path as seen from there. False if there is none."""
    stored = stored_sidecar(old)
    if stored is None:
        return False
    provenance = read_provenance(old)
    if provenance and provenance.origin and "origin" in stored:
        stored["origin"]["path"] = relative_path(provenance.origin.locate(old), new)
    _write_sidecar(new, stored, like=old)
    return True


def _write_sidecar(file: Path, stored: Mapping[str, object], like: Path) -> None:
    """It gets the time of the sidecar of `like`, since one of version 1 vouches for its table by its time."""
    with atomic(sidecar_path(file)) as draft:
        draft.write_bytes(encode_sidecar(stored))
        status = sidecar_path(like).stat()
        os.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))


def lock_name(path: Path) -> Lock:
    """Make the folder of `path`, clean it up, and take the lock on that name."""
    require_regular_file(path)
    with writing(path):
        lock = Lock.on_file(path)
        lock.folder.mkdir(parents=True, exist_ok=True)
        if lock.folder not in _large_clean_folders:
            clean_up(lock.folder)
        if not lock.acquire():
            raise BusyError(f"another run of rtau is writing {path}; wait for it, or choose another name")
    return lock


def _free_name(path: Path) -> Path:
    names = (path.with_name(f"{path.stem}.kept-{number}{path.suffix}") for number in count(1))
    return next(name for name in names if not name.exists() and not sidecar_path(name).exists())
