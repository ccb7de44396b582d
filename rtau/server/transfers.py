"""The files that travel between one tab and its page, by HTTP."""

from pathlib import Path

from rtau.errors import InputError
from rtau.files.atomic import writing
from rtau.server.protocol import ProtocolError

MAX_UPLOAD_BYTES = 2**30


class Transfers:
    """Receives one file at a time into `folder`: a video, or a model or calibrations that the page has kept.

    Call `expect_upload`, then `add_to_upload` for each piece of the body, and `take_upload`.

    Attributes:
        downloads: by name, the files of the tab's last reply.
    """

    def __init__(self, folder: Path) -> None:
        self.downloads: dict[str, bytes | Path] = {}
        self._path = folder / "upload"
        self._missing_bytes: int | None = None  # None while no file is expected

    def expect_upload(self, name: str, size_bytes: int) -> None:
        """Start a new file, in place of the last. `name` is only for messages."""
        if size_bytes > MAX_UPLOAD_BYTES:
            raise InputError(f"{name} is larger than the limit of {MAX_UPLOAD_BYTES // 2**20:,} MB; use rtau process")
        with writing(self._path):
            self._path.write_bytes(b"")
        self._missing_bytes = size_bytes

    def add_to_upload(self, piece: bytes) -> None:
        if self._missing_bytes is None or len(piece) > self._missing_bytes:
            raise ProtocolError("file")
        with writing(self._path), self._path.open("ab") as file:
            file.write(piece)
        self._missing_bytes -= len(piece)

    def take_upload(self) -> Path:
        """The whole file, which lasts until the next one begins."""
        if self._missing_bytes != 0:
            raise InputError("the file has not arrived whole; try again")
        self._missing_bytes = None
        return self._path
