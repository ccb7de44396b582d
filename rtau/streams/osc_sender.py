"""Open Sound Control 1.0 over UDP: messages, bundles and the socket."""

import socket
from collections.abc import Iterable, Iterator
from functools import lru_cache

from rtau.errors import OutputError
from rtau.extras import require
from rtau.streams.network import host_and_port

MAX_DATAGRAM = 1400  # bytes; fits one Ethernet frame


class OscSender:
    """`flag` is the option that gave the address, for errors. It never waits for a listener."""

    def __init__(self, address: str | int, flag: str) -> None:
        self._flag, (self._host, self._port) = flag, host_and_port(address, flag, "udp")
        self._socket: socket.socket | None = None

    def open(self) -> None:
        self._osc = require("pythonosc.parsing.osc_types", "osc", self._flag)
        self._writers = {"i": self._osc.write_int, "f": self._osc.write_float, "s": self._osc.write_string}
        self._head = lru_cache(maxsize=None)(self._encode_head)
        sender = socket.socket(socket.AF_INET6 if ":" in self._host else socket.AF_INET, socket.SOCK_DGRAM)
        try:
            sender.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
            sender.connect((self._host, self._port))
        except OSError as error:
            sender.close()
            raise OutputError(
                f"{self._flag}: cannot reach {self._host} ({error.strerror}); check the host's name"
            ) from error
        sender.setblocking(False)
        self._socket = sender

    def message(self, address: str, tags: str, *values: object) -> bytes:
        # python-osc's builders parse again all that they build, which is too slow for fifty messages a face.
        arguments = [self._writers[tag](value) for tag, value in zip(tags, values, strict=True)]
        return self._head(address, tags) + b"".join(arguments)

    def bundles(self, messages: Iterable[bytes]) -> Iterator[bytes]:
        bundle = empty = self._osc.write_string("#bundle") + self._osc.write_date(self._osc.IMMEDIATELY)
        for message in messages:
            element = self._osc.write_int(len(message)) + message
            if len(bundle) + len(element) > MAX_DATAGRAM:
                yield bundle
                bundle = empty
            bundle += element
        yield bundle

    def send(self, datagrams: Iterable[bytes]) -> bool:
        """Return whether something was lost."""
        return any([self._send(datagram) for datagram in datagrams])  # noqa: C419 (sends all of them)

    def close(self) -> None:
        if self._socket:
            self._socket.close()

    def _encode_head(self, address: str, tags: str) -> bytes:
        return self._osc.write_string(address) + self._osc.write_string(f",{tags}")

    def _send(self, datagram: bytes) -> bool:
        assert self._socket, "write() before open()"
        # An earlier datagram that met a closed port leaves an error behind, which would fail this send in its stead.
        refused = self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)
        try:
            self._socket.send(datagram)
        except OSError:
            return True
        return bool(refused or self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR))
