"""Open Sound Control 1.0 over UDP."""

import socket
from collections.abc import Iterable, Iterator
from functools import lru_cache
from urllib.parse import quote

from rtau.channels import ALWAYS_STREAMED, included, rounded
from rtau.errors import OutputError
from rtau.extras import require
from rtau.outputs.columns import TIME_DIGITS
from rtau.outputs.network import host_and_port
from rtau.results import Face, Result, Run

MAX_DATAGRAM = 1400  # bytes; fits one Ethernet frame
FLAT_ADDRESS = "/wek/inputs"


class OscOutput:
    """Sends each result to `address` ("HOST:PORT", or a port on this machine).

    With `flat`, a frame is one list of floats for Wekinator in place of named addresses. `dropped` counts the frames
    that the system could not send or knows that nobody received.
    """

    def __init__(self, address: str | int, *, flat: bool = False) -> None:
        self._host, self._port = host_and_port(address, "--osc", "udp")
        self._flat = flat
        self._socket: socket.socket | None = None
        self.dropped = 0

    def open(self, run: Run) -> None:
        self._osc = require("pythonosc.parsing.osc_types", "osc", "--osc")
        self._writers = {"i": self._osc.write_int, "f": self._osc.write_float, "s": self._osc.write_string}
        self._head = lru_cache(maxsize=None)(self._encode_head)
        self._names = run.names
        self._channels = [(each, each.keys_for(run.names)) for each in included((*run.include, *ALWAYS_STREAMED))]
        self._slots: list[Face | None] = [None] * run.max_faces
        self._socket = _connect(self._host, self._port)
        self.dropped = 0

    def write(self, result: Result) -> None:
        self._seat(result.faces)
        datagrams = self._flat_list() if self._flat else self._bundles(self._named(result))
        self.dropped += any([self._send(datagram) for datagram in datagrams])  # noqa: C419 (sends all of them)

    def close(self, finished: bool) -> None:
        if self._socket:
            self._socket.close()

    def _seat(self, faces: tuple[Face, ...]) -> None:
        """Keep each face in its slot and give a new one the first free slot, so that a patch's addresses last."""
        waiting = {face.id: face for face in faces}
        kept = [face and waiting.pop(face.id, None) for face in self._slots]
        newcomers = iter(waiting.values())
        self._slots = [face or next(newcomers, None) for face in kept]

    def _flat_list(self) -> Iterator[bytes]:
        if any(self._slots):
            levels = [_number(face.aus[name]) if face else 0.0 for face in self._slots for name in self._names]
            yield self._message(FLAT_ADDRESS, "f" * len(levels), *levels)

    def _named(self, result: Result) -> Iterator[bytes]:
        yield self._message("/rtau/frame", "ifi", result.frame, _number(result.time, TIME_DIGITS), len(result.faces))
        for slot, face in enumerate(self._slots):
            root = f"/rtau/face/{slot}"
            yield self._message(f"{root}/success", "i", int(face is not None))
            if face:
                yield from self._face(root, face)
        for event in result.events:
            time, level = _number(event.time, TIME_DIGITS), _number(event.intensity)
            yield self._message("/rtau/event", "issff", event.face_id, _escaped(event.name), event.kind, time, level)

    def _face(self, root: str, face: Face) -> Iterator[bytes]:
        yield self._message(f"{root}/id", "i", face.id)
        yield self._message(f"{root}/confidence", "f", _number(face.quality))
        yield self._message(f"{root}/blinks", "i", face.blinks)
        for channel, keys in self._channels:
            address, cells = f"{root}/{channel.address or channel.name}", channel.cells(face, keys)
            if channel.form != "list":
                tag = "i" if channel.form == "set" else "f"
                for key, cell in zip(keys, cells, strict=True):
                    yield self._message(f"{address}/{_escaped(key)}", tag, cell or 0)
            elif channel.of(face) is not None:
                yield self._message(address, "f" * len(cells), *[cell or 0.0 for cell in cells])

    def _message(self, address: str, tags: str, *values: object) -> bytes:
        # python-osc's builders parse again all that they build, which is too slow for fifty messages a face.
        arguments = [self._writers[tag](value) for tag, value in zip(tags, values, strict=True)]
        return self._head(address, tags) + b"".join(arguments)

    def _encode_head(self, address: str, tags: str) -> bytes:
        return self._osc.write_string(address) + self._osc.write_string(f",{tags}")

    def _bundles(self, messages: Iterable[bytes]) -> Iterator[bytes]:
        bundle = empty = self._osc.write_string("#bundle") + self._osc.write_date(self._osc.IMMEDIATELY)
        for message in messages:
            element = self._osc.write_int(len(message)) + message
            if len(bundle) + len(element) > MAX_DATAGRAM:
                yield bundle
                bundle = empty
            bundle += element
        yield bundle

    def _send(self, datagram: bytes) -> bool:
        """Return whether something was lost."""
        assert self._socket, "write() before open()"
        # An earlier datagram that met a closed port leaves an error behind, which would fail this send in its stead.
        refused = self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)
        try:
            self._socket.send(datagram)
        except OSError:
            return True
        return bool(refused or self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR))


def _connect(host: str, port: int) -> socket.socket:
    sender = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM)
    try:
        sender.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        sender.connect((host, port))
    except OSError as error:
        sender.close()
        raise OutputError(f"--osc: cannot reach {host} ({error.strerror}); check the host's name") from error
    sender.setblocking(False)
    return sender


def _number(value: float, digits: int = 3) -> float:
    """OSC 1.0 has no empty value, and a NaN would stay in a synthesiser's filters."""
    return rounded(value, digits) or 0.0


@lru_cache(maxsize=1024)
def _escaped(name: str) -> str:
    """Percent-encode what OSC reserves (space # * , / ? [ ] { }) or cannot carry (anything but ASCII)."""
    return quote(name, safe="")
