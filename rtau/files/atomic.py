"""Writing files so that nothing is lost."""

import hashlib
import os
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rtau.errors import OutputError, RtauError, SettingError
from rtau.files import PathLike

DRAFT_PREFIX = ".rtau-"
LOCK_SECONDS = 0.3  # a run that clears drafts holds each lock for a moment
_DRAFT = re.compile(re.escape(DRAFT_PREFIX) + r"([0-9a-f]{12})(?:\.|$)")


@contextmanager
def writing(path: PathLike) -> Iterator[None]:
    """Turn the system's refusal to write `path` into one line that names it."""
    try:
        yield
    except RtauError:
        raise
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}") from error


class TemporaryFile:
    """A hidden file beside `target`, with the same suffix, that is written first and then takes its name.

    It is locked until `discard`, so a later run can tell it from one that a killed run left. Drafts with the same
    `token` exclude each other; without one, a draft excludes nothing.
    """

    def __init__(self, target: PathLike, token: str | None = None) -> None:
        token = token or secrets.token_hex(6)
        with writing(target):
            self.target = Path(os.path.realpath(target))
            if self.target.exists() and not self.target.is_file():
                raise OutputError(f"cannot write {target}: it is not a regular file")
            self.target.parent.mkdir(parents=True, exist_ok=True)
            self.path = self.target.with_name(f"{DRAFT_PREFIX}{token}.draft{self.target.suffix}")
            self._lock = Lock(self.target.parent, token)
            if not self._lock.acquire():
                raise OutputError(f"another run of rtau is writing {target}; wait for it, or choose another name")

    def sync(self) -> None:
        with self.path.open("rb+") as written:
            os.fsync(written.fileno())

    def discard(self) -> None:
        """Delete what has not taken a name, and unlock."""
        if self._lock.held:
            with suppress(OSError):  # a later run clears it
                self.path.unlink()
            self._lock.release()


class Lock:
    """A hidden file in `folder` that one holder at a time can lock. The system unlocks it if that process dies."""

    def __init__(self, folder: Path, token: str) -> None:
        from filelock import FileLock

        self._path = folder / f"{DRAFT_PREFIX}{token}.lock"
        self._lock = FileLock(self._path, thread_local=False)

    @property
    def held(self) -> bool:
        return self._lock.is_locked

    def acquire(self, seconds: float = LOCK_SECONDS) -> bool:
        with suppress(TimeoutError):
            self._lock.acquire(seconds)
        return self.held

    def release(self) -> None:
        with suppress(OSError):  # Windows deletes no open file, and there `release` does it
            self._path.unlink()
        self._lock.release()


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Give a draft's path. It replaces `path` if the block ends well. Users' files need an `OutputLock`."""
    draft = TemporaryFile(path)
    try:
        with writing(path):
            yield draft.path
            draft.sync()
            draft.path.replace(draft.target)
    finally:
        draft.discard()


def clear_drafts(folder: Path) -> None:
    """Delete the drafts and locks that killed runs left in `folder`. The rows of a live run are never only in one."""
    left: dict[str, list[str]] = {}
    with suppress(OSError):
        for match in filter(None, map(_DRAFT.match, os.listdir(folder))):  # noqa: PTH208 (names alone are far quicker)
            left.setdefault(match[1], []).append(match.string)
    for token, names in left.items():
        with suppress(OSError):
            if (lock := Lock(folder, token)).acquire(0):
                try:
                    for name in names:
                        if name != f"{DRAFT_PREFIX}{token}.lock":
                            (folder / name).unlink(missing_ok=True)
                finally:
                    lock.release()


def refuse_overwrite(outputs: Iterable[PathLike | None], inputs: Iterable[object]) -> None:
    """Stop if an output is one of the inputs under any name. Inputs that are not paths of files are passed over."""
    read = {_identity(given) for given in inputs} - {None}
    for output in outputs:
        if _identity(output) in read:
            raise SettingError(f"{output} is an input of this run; choose another name for the output")


def _identity(path: object) -> tuple[int, int] | None:
    if not isinstance(path, str | os.PathLike) or not os.path.isfile(path):  # noqa: PTH113 (Path raises on long URLs)
        return None
    status = Path(path).stat()
    return status.st_dev, status.st_ino


def signature(path: PathLike) -> object:
    """Changes when the file does. None if there is none."""
    with suppress(OSError):
        status = Path(path).stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
    return None


def sha256(path: PathLike) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
