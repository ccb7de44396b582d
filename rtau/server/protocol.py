"""What the page and the server say to each other. It is private: both ends ship together.

The page sends one request and waits for its reply, so nothing ever queues. Each is a line of JSON, then any bytes.
All that cannot be made again goes to the page as soon as it is made: rows, a resting face, a taught model. So the
server's side of a tab can be lost at any moment, and the page builds it again over a new connection.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from rtau.errors import InputError
from rtau.files.atomic import writing
from rtau.model.frozen import Model
from rtau.model.profile import Profile
from rtau.tables.formats import compact_json
from rtau.text import encodable

MAX_HEAD_BYTES = 8192
MAX_PAYLOAD_BYTES = 2 * 2**20  # a camera frame, or one piece of a file

_COMMAND_ADVICE = re.compile(r"; [^;]*(?: --\w|\broi\b)[^;]*$")

T = TypeVar("T")


@dataclass(frozen=True)
class Request:
    head: dict[str, Any]
    payload: bytes

    @classmethod
    def parse(cls, data: bytes) -> "Request":
        line, _, payload = data.partition(b"\n")
        if len(line) > MAX_HEAD_BYTES or len(payload) > MAX_PAYLOAD_BYTES:
            raise InputError(f"the page sent more than the limit of {MAX_PAYLOAD_BYTES >> 20} MB at once")
        try:
            head = json.loads(line, parse_int=float)
            if isinstance(head, dict):
                return cls(head, payload)
        except (ValueError, RecursionError):
            pass
        raise misread("request")

    def get(self, key: str, kind: type[T]) -> T:
        """Every number is a float."""
        if not isinstance(value := self.head.get(key), kind):
            raise misread(key)
        return value

    def amount(self, key: str) -> float:
        """Seconds, frames or bytes."""
        if not 0 <= (value := self.get(key, float)) < 1e15:
            raise misread(key)
        return value

    def texts(self, key: str) -> list[str]:
        if not all(isinstance(each, str) for each in self.get(key, list)):
            raise misread(key)
        return self.get(key, list)


@dataclass
class Reply:
    head: dict[str, Any] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)  # "rows", "sidecar", "profile", "model"

    def note(self, text: str, kind: str = "info") -> None:
        """`kind` is "info" or "warning"."""
        self.head.setdefault("notes", []).append({"text": encodable(text), "kind": kind})

    def tell(self, notices: Iterable[str], told: set[str]) -> None:
        """Add the notices that are not yet in `told`, less any advice that only a command could follow."""
        for notice in notices:
            if notice not in told:
                told.add(notice)
                self.note(_COMMAND_ADVICE.sub("", notice), "warning")

    def show(self, frame: dict[str, Any]) -> None:
        self.head.setdefault("frames", []).append(frame)

    def attach(self, name: str, stored: Model | Profile, folder: Path) -> None:
        with writing(folder), TemporaryDirectory(dir=folder) as scratch:
            stored.save(path := Path(scratch, f"{name}.npz"))
            self.files[name] = path.read_bytes()

    def encode(self) -> bytes:
        sizes = [[name, len(content)] for name, content in self.files.items()]
        return b"".join([compact_json({**self.head, "files": sizes}).encode(), b"\n", *self.files.values()])


def misread(what: str) -> InputError:
    return InputError(f"the page sent a {what} that rtau cannot read; reload the page")
