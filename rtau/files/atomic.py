"""The basics of writing a file safely: whole or not at all, with a one-line error, and never over an input."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rtau.errors import OutputError, RtauError, SettingError
from rtau.files import PathLike
from rtau.files.locks import Lock


@contextmanager
def writing(path: PathLike) -> Iterator[None]:
    """Turn the system's refusal to write `path` into one line that names it."""
    try:
        yield
    except RtauError:
        raise
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}") from error


def require_regular_file(path: PathLike) -> None:
    """Stop if `path` is a folder, a pipe or a device, which a rename would replace instead of writing to."""
    if os.path.exists(path) and not os.path.isfile(path):  # noqa: PTH110, PTH113 (Path raises on a long name)
        raise OutputError(f"cannot write {path}: it is not a regular file")


def flush_to_disk(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Give the path of a hidden draft, which replaces `path` if the block ends well.

    This is for rtau's own files, such as caches. A user's file needs an `OutputLock`.
    """
    require_regular_file(path)
    with writing(path):
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        lock = Lock(target.parent)  # so that no other run takes the draft for a leftover
        try:
            lock.acquire()
            draft = lock.temporary_file(f"draft{target.suffix}")
            yield draft
            flush_to_disk(draft)
            draft.replace(target)
        finally:
            lock.release()


def refuse_overwrite(outputs: Iterable[PathLike | None], inputs: Iterable[object]) -> None:
    """Stop if an output is one of the inputs under any name. Inputs that are not paths of files are passed over."""
    input_files = {_which_file(path) for path in inputs} - {None}
    for output in outputs:
        if _which_file(output) in input_files:
            raise SettingError(f"{output} is an input of this run; choose another name for the output")


def _which_file(path: object) -> object:
    """A value that is equal for all names of one file. None if `path` names no file."""
    if not isinstance(path, str | os.PathLike) or not os.path.isfile(path):  # noqa: PTH113 (Path raises on long URLs)
        return None
    status = Path(path).stat()
    if status.st_ino == 0:  # some network and cloud drives number no file; they ignore case, and have no hard links
        return os.path.realpath(path).casefold()
    return status.st_dev, status.st_ino


def sha256(path: PathLike) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
