"""Hidden lock files, and the temporary files that a lock's holder writes.

All are named `.rtau-TOKEN.*`, where the token stands for what is locked. The system unlocks a lock when its process
dies, so whoever can take the lock knows that the token's other files were left behind, and may delete them.
"""

import hashlib
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Self

from rtau.files import PathLike

PREFIX = ".rtau-"
TOKEN_DIGITS = 12
WAIT_S = 0.3  # a run that deletes leftovers holds each lock for a moment
_TEMPORARY_NAME = re.compile(rf"{re.escape(PREFIX)}([0-9a-f]{{{TOKEN_DIGITS}}})(?:\.|$)")

_current_job: ContextVar[str | None] = ContextVar("job", default=None)


@contextmanager
def attempt_at(job_key: str) -> Iterator[None]:
    """Within the block, take locks over from other attempts at the same job, instead of giving way to them.

    A cluster retries a job whose worker has stalled or retired, while that process may still hold its locks. Its
    temporary files are deleted, so it has nothing to publish if it wakes.
    """
    previous = _current_job.set(_token(job_key))
    try:
        yield
    finally:
        _current_job.reset(previous)


class Lock:
    """A hidden file in `folder` that one holder at a time can lock. Without a `token`, it excludes nobody."""

    def __init__(self, folder: Path, token: str | None = None) -> None:
        from filelock import FileLock

        self.folder = folder
        self._stem = PREFIX + (token or secrets.token_hex(TOKEN_DIGITS // 2))
        self._holder = secrets.token_hex(4)
        self._path = folder / f"{self._stem}.lock"
        self._lock = FileLock(self._path, thread_local=False)
        self._temporary_files: list[Path] = []
        self._job_marker: Path | None = None  # tells other attempts at this job that they may take over

    @classmethod
    def on_file(cls, path: PathLike) -> Self:
        """The lock on a file's name. Names that differ only in case are one file on Windows and macOS."""
        real_path = Path(os.path.realpath(path))
        return cls(real_path.parent, _token(real_path.name.casefold()))

    @property
    def held(self) -> bool:
        """Whether it was acquired, and has been neither released nor taken over."""
        return self._lock.is_locked and not self.taken_over

    @property
    def taken_over(self) -> bool:
        return self._job_marker is not None and not self._job_marker.exists()

    def acquire(self, wait_s: float = WAIT_S) -> bool:
        """Take the lock as its holder, and say whether that worked."""
        job = _current_job.get()
        if job is None:
            return self._wait_for_lock(wait_s)
        if not self._wait_for_lock(wait_s):
            self._evict_other_attempt(job)
            if not self._wait_for_lock(wait_s):
                return False
        self._job_marker = self.temporary_file(f"job-{job}")
        self._job_marker.touch()
        return True

    @contextmanager
    def if_free(self) -> Iterator[bool]:
        """Hold the lock for the block, if nobody else does. Gives whether it is held."""
        try:
            yield self._wait_for_lock(0)
        finally:
            self.release()

    def temporary_file(self, ending: str) -> Path:
        """A name that is this holder's alone. Its file is deleted on release."""
        path = self.folder / f"{self._stem}.{self._holder}.{ending}"
        self._temporary_files.append(path)
        return path

    def release(self) -> None:
        own_files = [*self._temporary_files, self._path] if self.held else self._temporary_files
        for path in own_files:
            with suppress(OSError):  # Windows deletes no open file; filelock or a later run does it
                path.unlink()
        self._temporary_files = []
        self._job_marker = None
        self._lock.release()

    def _wait_for_lock(self, wait_s: float) -> bool:
        with suppress(TimeoutError):
            self._lock.acquire(wait_s)
        return self._lock.is_locked

    def _evict_other_attempt(self, job: str) -> None:
        """If the holder is another attempt at `job`, delete its files. Its lock is then on a file without a name."""
        markers = list(self.folder.glob(f"{self._stem}.*.job-{job}"))
        if markers:
            for path in [*markers, *self.folder.glob(f"{self._stem}.*.draft*"), self._path]:
                path.unlink(missing_ok=True)


def is_being_written(path: PathLike) -> bool:
    """Whether a run, be it this one, holds the lock on `path`."""
    with Lock.on_file(path).if_free() as is_free:
        return not is_free


def delete_leftovers(folder: Path, names: list[str]) -> None:
    """Of the files `names` in `folder`, delete the temporary ones that killed runs left.

    The rows of a live run are never only in such a file.
    """
    names_by_token: dict[str, list[str]] = {}
    for name in names:
        if match := _TEMPORARY_NAME.match(name):
            names_by_token.setdefault(match[1], []).append(name)
    for token, leftovers in names_by_token.items():
        with suppress(OSError), Lock(folder, token).if_free() as is_free:
            for name in leftovers:
                if is_free and name != f"{PREFIX}{token}.lock":
                    (folder / name).unlink(missing_ok=True)


def _token(text: str) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:TOKEN_DIGITS]
