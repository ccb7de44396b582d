"""The input that a file was made from, and whether another input is the same one."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rtau.files import PathLike
from rtau.files.fingerprint import fingerprint, still_holds


@dataclass(frozen=True)
class Origin:
    """The input that a file was made from. In the methods, `made` is that file.

    Attributes:
        path: where the input is, from the file's folder, so that the two can move together.
        fingerprint: the input's, when the work began.
        footage: the input is a video or images. Once they are recorded over, what was read from them cannot be made
            again. Other inputs, such as a table or a label file, are edited in order to make their results again.
    """

    path: str
    fingerprint: str
    footage: bool = False

    @classmethod
    def of(cls, source: PathLike | None, made: PathLike, *, footage: bool = False) -> "Origin | None":
        """None for a source that cannot be read again."""
        if source is None or not can_be_read_again(source):
            return None
        return cls(relative_path(source, made), fingerprint(source), footage)

    def locate(self, made: PathLike) -> Path:
        """Where the input is, unless it has moved."""
        return Path(os.path.normpath(Path(os.path.realpath(made)).parent / self.path))

    def is_same(self, source: PathLike, made: PathLike) -> bool:
        """Whether `source` is this input, in its place or moved from there. A copy of it is another input."""
        if self.is_place_of(source, made):
            return not self.footage or self.is_held_by(source)
        return self.is_held_by(source) and not self.is_held_by(self.locate(made))

    def is_place_of(self, source: PathLike, made: PathLike) -> bool:
        return self.path == relative_path(source, made)

    def is_held_by(self, source: PathLike) -> bool:
        """Whether `source` holds all that the input held."""
        return still_holds(source, self.fingerprint)


@dataclass(frozen=True)
class Provenance:
    """What is known of a file that rtau made."""

    origin: Origin | None  # None for what cannot be made again
    unchanged: bool  # it is as rtau left it


def can_be_read_again(source: PathLike) -> bool:
    """False for a camera, a URL or a pipe. A `Path` that is not there yet is taken for a file."""
    if isinstance(source, Path) and not os.path.exists(source):  # noqa: PTH110 (Path raises on long names)
        return True
    return os.path.isfile(source) or os.path.isdir(source)  # noqa: PTH112, PTH113


def relative_path(source: PathLike, made: PathLike) -> str:
    """The way from the folder of the file `made` to `source`, with "/" between folders."""
    path = os.path.realpath(source)
    with suppress(ValueError):  # on Windows, no relative path leads to another drive
        path = os.path.relpath(path, Path(os.path.realpath(made)).parent)
    return Path(path).as_posix()
