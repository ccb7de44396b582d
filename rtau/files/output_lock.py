"""The one rule for a user's files.

rtau replaces only what it made itself, from the same input, and what nobody has changed since. So a file without an
input that can be read again, such as a live recording or a profile, is never replaced. Anything else is refused before
the work starts, unless the user asks to overwrite it.
"""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Self

from rtau.errors import OutputError
from rtau.files import PathLike
from rtau.files.atomic import (
    DRAFT_PREFIX,
    Lock,
    TemporaryFile,
    clear_drafts,
    refuse_overwrite,
    sha256,
    signature,
    writing,
)
from rtau.files.provenance import Origin, has_room, read_provenance, seal, sidecar_path, stored_sidecar
from rtau.version import __version__


class RefusedError(OutputError):
    """The rule forbids replacing a file."""

    def __init__(self, path: PathLike, reason: str) -> None:
        super().__init__(f"{path} {reason}; choose another name, or replace it with --overwrite (overwrite=True)")
        self.path, self.reason = path, reason

    def __reduce__(self) -> tuple[type, tuple[PathLike, str]]:
        return type(self), (self.path, self.reason)


class DivertedError(OutputError):
    """Finished work could not take its name, and has another."""


def check(path: PathLike, source: PathLike | None = None, *, overwrite: bool = False) -> None:
    """Raise `RefusedError` unless a file made from `source` may take the name `path`. Nothing is written.

    Without a `source`, the new file is one that cannot be made again. Not even `overwrite` replaces the source.
    """
    refuse_overwrite([path, sidecar_path(path)], [source])
    if os.path.exists(path) and not os.path.isfile(path):  # noqa: PTH110, PTH113
        raise OutputError(f"cannot write {path}: it is not a regular file")
    if overwrite:
        return
    with writing(path):
        if _holds_something(sidecar_path(path)) and stored_sidecar(path) is None:
            raise RefusedError(sidecar_path(path), "exists, and rtau did not make it")
        if _holds_something(path) and (reason := _objection(Path(path), Origin.of(source, path))):
            raise RefusedError(path, reason)


def _objection(path: Path, origin: Origin | None) -> str | None:
    if (stamp := read_provenance(path)) is None:
        return "exists already"
    if stamp.origin is None:
        return "holds a live recording, or the results of an input that is gone"
    if not stamp.unchanged:
        return "was changed after rtau made it"
    if origin is None or not stamp.origin.is_now(origin, path):
        return "was made from another input"
    return None


class OutputLock:
    """The sole right to write `path`, from before the work starts until `release` or the end of a `with` block.

    The arguments are as for `check`. Write to `draft`, then call `publish`; or do both with `write`.
    """

    def __init__(self, path: PathLike, source: PathLike | None = None, *, overwrite: bool = False) -> None:
        self.path = Path(path)  # changes if the work has to take another name
        self.published: Path | None = None
        self._origin = Origin.of(source, path)
        self._draft = TemporaryFile(path, _token(path))
        self.draft = self._draft.path
        try:
            check(path, source, overwrite=overwrite)
            self._found = signature(path)
            clear_drafts(self.draft.parent)
            with writing(path):
                self.draft.write_bytes(b"")
        except BaseException:
            self.release()
            raise

    def write(self, content: bytes) -> None:
        with writing(self.path):
            self.draft.write_bytes(content)
        self.publish()

    def publish(self, sidecar: Mapping[str, object] | None = None) -> None:
        """Stamp the draft and give it its name, with `sidecar` beside it if that is given.

        If the name is locked, or its file has changed since the claim, the draft takes a free name instead, and
        `DivertedError` says which.
        """
        wanted = self.path
        with writing(wanted):
            if self._origin and has_room(wanted) and sidecar is None:
                seal(self.draft, self._origin)
            elif self._origin and sidecar is None:
                sidecar = {"rtau_version": __version__}
            self._draft.sync()
            with self._sidecar_draft(self.draft, sidecar) as described:
                try:
                    if signature(wanted) not in (self._found, None):
                        raise OSError("another program has written to it meanwhile")
                    self._move(self._draft.target, described)
                except OSError as error:
                    self.path = _free_name(wanted)
                    self._move(self.path, described)
                    cause = error.strerror or error
                    raise DivertedError(f"cannot replace {wanted} ({cause}), so this is kept as {self.path}") from error

    def describe(self, sidecar: Mapping[str, object]) -> None:
        """Write the sidecar again, for a file that has grown since it was published."""
        with writing(sidecar_path(self.path)), self._sidecar_draft(self.path, sidecar) as described:
            assert described
            described.replace(sidecar_path(self.path))

    def release(self) -> None:
        """Let others write the file. A draft that was not published is dropped."""
        self._draft.discard()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    @contextmanager
    def _sidecar_draft(self, file: Path, sidecar: Mapping[str, object] | None) -> Iterator[Path | None]:
        """A sidecar whose `bytes` is None describes a file that is still growing, which has no hash yet."""
        if sidecar is None:
            yield None
            return
        digest = None if sidecar.get("bytes", 0) is None else sha256(file)
        stamped = {**sidecar, "origin": self._origin and self._origin._asdict(), "sha256": digest}
        draft = self._beside("sidecar")
        try:
            with draft.open("wb") as opened:
                opened.write(json.dumps(stamped, indent=2, allow_nan=False).encode() + b"\n")
                opened.flush()
                os.fsync(opened.fileno())
            yield draft
        finally:
            draft.unlink(missing_ok=True)

    def _move(self, target: Path, described: Path | None) -> None:
        """Two files cannot be replaced at once, so the old sidecar steps aside, and comes back if its file stays."""
        sidecar, old = sidecar_path(self.path), self._beside("old")
        try:
            if sidecar.exists() and (described or stored_sidecar(self.path)):
                sidecar.replace(old)
            self.draft.replace(target)
            self.published = self.path
        finally:
            if not self.draft.exists():
                old.unlink(missing_ok=True)
                if described:
                    described.replace(sidecar)
            elif old.exists():
                old.replace(sidecar)

    def _beside(self, role: str) -> Path:
        return self.path.with_name(f"{DRAFT_PREFIX}{_token(self._draft.target)}.{role}")


@contextmanager
def claim_folder(folder: PathLike, seconds: float = 3600) -> Iterator[None]:
    """Make `folder`, and wait for the turn to sum it up. Each file in it still needs its `OutputLock`."""
    with writing(folder):
        Path(folder).mkdir(parents=True, exist_ok=True)
        if not (lock := Lock(Path(folder), "0" * 12)).acquire(seconds):
            raise OutputError(f"another run of rtau is writing to {folder}; wait for it, or choose another folder")
    try:
        clear_drafts(Path(folder))
        yield
    finally:
        lock.release()


def remove(path: Path, found: object) -> None:
    """Delete `path` with its sidecar, unless a run has claimed it or its `signature` is no longer `found`."""
    if (lock := Lock(path.resolve().parent, _token(path))).acquire(0):
        try:
            if signature(path) == found:
                path.unlink(missing_ok=True)
                sidecar_path(path).unlink(missing_ok=True)
        finally:
            lock.release()


def _holds_something(path: PathLike) -> bool:
    return os.path.isfile(path) and Path(path).stat().st_size > 0  # noqa: PTH113 (Path raises on a long name)


def _token(path: PathLike) -> str:
    """Names that differ only in case are one file on Windows and macOS."""
    return hashlib.sha256(ascii(Path(os.path.realpath(path)).name.casefold()).encode()).hexdigest()[:12]


def _free_name(path: Path) -> Path:
    names = (path.with_name(f"{path.stem}.kept-{number}{path.suffix}") for number in count(1))
    return next(name for name in names if not name.exists() and not sidecar_path(name).exists())
