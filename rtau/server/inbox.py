"""A file that the page sends in pieces: a video, or a model or a resting face that it has kept."""

from pathlib import Path

from rtau.errors import InputError
from rtau.files.atomic import writing
from rtau.server.protocol import Request, misread

MAX_UPLOAD_BYTES = 2**30


class Inbox:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "inbox"
        self._missing: int | None = None  # bytes

    def expect(self, name: str, size: int) -> None:
        if size > MAX_UPLOAD_BYTES:
            raise InputError(f"{name} is larger than the limit of {MAX_UPLOAD_BYTES >> 20:,} MB; use rtau process")
        with writing(self._path):
            self._path.write_bytes(b"")
        self._missing = size

    def add(self, request: Request) -> None:
        if self._missing is None or len(request.payload) > self._missing:
            raise misread("piece")
        with writing(self._path), self._path.open("ab") as file:
            file.write(request.payload)
        self._missing -= len(request.payload)

    def take(self) -> Path:
        """The whole file, which lasts until the next is expected."""
        if self._missing != 0:
            raise InputError("the file has not arrived whole; try again")
        self._missing = None
        return self._path
