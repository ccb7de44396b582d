"""Open Sound Control 1.0 over UDP: messages, bundles and the socket."""

import socket
from collections.abc import Iterable, Iterator

from rtau.errors import OutputError
from rtau.extras import require
from rtau.streams.network import parse_address

MAX_DATAGRAM_BYTES = 1400  # fits one Ethernet frame


class OscSender:
    """Encodes messages and sends them, without ever waiting for a listener.

    `flag` is the option that gave the address, for errors. Call `open` before anything else.
    """

    def __init__(self, address: str | int, flag: str) -> None:
        self._flag = flag
        self._address = parse_address(address, flag, "udp")
        self._socket: socket.socket | None = None
        self._headers: dict[tuple[str, str], bytes] = {}  # by OSC address and type tags

    def open(self) -> None:
        self._osc = require("pythonosc.parsing.osc_types", "osc", self._flag)
        self._encoders = {"i": self._osc.write_int, "f": self._osc.write_float, "s": self._osc.write_string}
        sender = socket.socket(self._address.family, socket.SOCK_DGRAM)
        try:
            sender.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
            sender.connect(self._address)
        except OSError as error:
            sender.close()
            raise OutputError(
                f"{self._flag}: cannot reach {self._address.host} ({error.strerror}); check the host's name"
            ) from error
        sender.setblocking(False)
        self._socket = sender

    def message(self, address: str, tags: str, *values: object) -> bytes:
        """One encoded message. `tags` has a letter for each value: "i" for int, "f" for float or "s" for string."""
        # python-osc's builders parse again all that they build, which is too slow for fifty messages a face.
        header = self._headers.get((address, tags))
        if header is None:
            header = self._osc.write_string(address) + self._osc.write_string(f",{tags}")
            self._headers[address, tags] = header
        arguments = [self._encoders[tag](value) for tag, value in zip(tags, values, strict=True)]
        return header + b"".join(arguments)

    def bundles(self, messages: Iterable[bytes]) -> Iterator[bytes]:
        """The messages in order, packed into bundles that each fit a datagram."""
        empty_bundle = self._osc.write_string("#bundle") + self._osc.write_date(self._osc.IMMEDIATELY)
        bundle = empty_bundle
        for message in messages:
            element = self._osc.write_int(len(message)) + message
            if len(bundle) + len(element) > MAX_DATAGRAM_BYTES:
                yield bundle
                bundle = empty_bundle
            bundle += element
        yield bundle

    def send(self, datagrams: Iterable[bytes]) -> bool:
        """Send all of them. Returns false if any is known to be lost."""
        outcomes = [self._send_one(datagram) for datagram in datagrams]
        return all(outcomes)

    def close(self) -> None:
        if self._socket is not None:
            self._socket.close()

    def _send_one(self, datagram: bytes) -> bool:
        assert self._socket, "write() before open()"
        # An earlier datagram that met a closed port leaves an error behind, which would fail this send in its stead.
        earlier_error = self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)
        try:
            self._socket.send(datagram)
        except OSError:
            return False
        if earlier_error:
            return False
        return self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR) == 0
