"""What the page and the server say to each other. It is private: both ends ship together.

On the socket, the page sends one request and waits for its reply, so nothing ever queues. A request is a line of JSON,
the head, and then a camera's picture if it has one. A reply is JSON. Files travel by HTTP: see `transfers`.

All that cannot be made again goes to the page as soon as it is made: rows, calibrations, a taught model. So the
server's side of a tab can be lost at any moment, and the page builds it again over a new connection.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from rtau.errors import InputError
from rtau.tables.formats import compact_json
from rtau.text import encodable

MAX_HEAD_BYTES = 8192
MAX_PAYLOAD_BYTES = 2 * 2**20  # of a camera frame
MAX_AMOUNT = 1e15  # a float holds every whole number below it

T = TypeVar("T")


class ProtocolError(InputError):
    """The page sent something that this version's page never sends."""

    def __init__(self, what: str) -> None:
        super().__init__(f"the page sent a {what} that rtau cannot read; reload the page")


@dataclass(frozen=True)
class Request:
    """One message from the page. Read its head through the methods, which check each value."""

    head: dict[str, Any]  # "do" names the action, and the other keys are its arguments
    payload: bytes

    @classmethod
    def parse(cls, data: bytes) -> Self:
        line, _, payload = data.partition(b"\n")
        if len(line) > MAX_HEAD_BYTES or len(payload) > MAX_PAYLOAD_BYTES:
            raise InputError(f"the page sent more than the limit of {MAX_PAYLOAD_BYTES // 2**20} MB at once")
        try:
            head = json.loads(line, parse_int=float)
        except (ValueError, RecursionError):
            raise ProtocolError("request") from None
        if not isinstance(head, dict):
            raise ProtocolError("request")
        return cls(head, payload)

    def get(self, key: str, kind: type[T]) -> T:
        """A value of this type. Every number is a float."""
        value = self.head.get(key)
        if not isinstance(value, kind):
            raise ProtocolError(key)
        return value

    def amount(self, key: str) -> float:
        """A number of seconds, frames or bytes."""
        value = self.get(key, float)
        if not 0 <= value < MAX_AMOUNT:
            raise ProtocolError(key)
        return value

    def texts(self, key: str) -> list[str]:
        """A list of strings."""
        values = self.get(key, list)
        if not all(isinstance(value, str) for value in values):
            raise ProtocolError(key)
        return values


@dataclass
class Reply:
    """The answer to one request. What was added to it before an error is sent along with that error."""

    head: dict[str, Any] = field(default_factory=dict)
    files: dict[str, bytes | Path] = field(default_factory=dict)  # by name. The page fetches them before it asks again

    def add_note(self, text: str, kind: Literal["info", "warning"] = "info") -> None:
        """Add a message for the user."""
        self.head.setdefault("notes", []).append({"text": encodable(text), "kind": kind})

    def add_frame(self, frame: dict[str, Any]) -> None:
        """Add a `frame_message`."""
        self.head.setdefault("frames", []).append(frame)

    def encode(self) -> str:
        """The head, with the names of the "files"."""
        return compact_json({**self.head, "files": list(self.files)})
