"""A ZeroMQ publisher."""

import errno
import time
from typing import Any

from rtau.extras import require
from rtau.results import Result, Run
from rtau.streams.message import message_text
from rtau.streams.network import age_s, cannot_listen, parse_address

TOPIC = b"rtau"
QUEUED_MESSAGES = 512  # for each subscriber
LINGER_MS = 500  # how long closing waits for queued messages to leave
MAX_INCOMING_BYTES = 1024  # subscribers send only their topics

# The first byte of what an XPUB socket receives. The start of a topic follows it.
_SUBSCRIBE = b"\x01"
_UNSUBSCRIBE = b"\x00"


class ZmqOutput:
    """Publishes each result over ZeroMQ. It needs the extra `zmq`.

    A message has three parts: the topic "rtau", the Unix time at which the frame reached rtau, and the JSON message.

    Args:
        address: what to bind: "tcp://HOST:PORT", "HOST:PORT", or a port for this machine only.

    Attributes:
        dropped: the messages that a subscriber was too slow for. Among several subscribers it is a lower bound.

    Raises:
        SettingError: the address is malformed.

    Examples:
        >>> with rtau.Runner(0, outputs=[rtau.ZmqOutput(5570)]) as runner:
        ...     runner.wait(60)
    """

    def __init__(self, address: str | int) -> None:
        self._address = parse_address(address, "--zmq", "tcp")
        self._socket: Any = None
        self.dropped = 0

    def open(self, run: Run) -> None:
        """As `Output.open`: bind the port.

        Raises:
            OutputError: the port is in use, or the address is not this machine's.
            SetupError: pyzmq is not installed.
        """
        self._zmq = require("zmq", "zmq", "--zmq")
        self._include = run.include
        self._subscribers = 0
        self.dropped = 0
        self._socket = self._new_socket()
        self._bind()

    def write(self, result: Result) -> None:
        """Publish one result. It never waits for a subscriber."""
        self._count_subscribers()
        if not self._subscribers:
            return
        arrival_time = time.time() - age_s(result)
        parts = [TOPIC, f"{arrival_time:.6f}".encode(), message_text(result, self._include).encode()]
        try:
            self._socket.send_multipart(parts, self._zmq.NOBLOCK)
        except self._zmq.Again:
            self.dropped += 1
            if self._subscribers > 1:
                self._send_to_the_others(parts)

    def close(self, finished: bool) -> None:
        """As `Output.close`: give queued messages a moment to leave, and free the port."""
        socket = self._socket
        self._socket = None
        if socket is not None:
            socket.close()
            socket.context.term()

    def _new_socket(self) -> Any:
        # To a subscriber XPUB is PUB. To us it also reports subscriptions and full queues.
        socket = self._zmq.Context().socket(self._zmq.XPUB)
        socket.xpub_nodrop = 1
        socket.xpub_verboser = 1
        socket.sndhwm = QUEUED_MESSAGES
        socket.linger = LINGER_MS
        socket.maxmsgsize = MAX_INCOMING_BYTES
        socket.ipv6 = self._address.is_ipv6
        return socket

    def _bind(self) -> None:
        host, port = self._address
        url = f"tcp://[{host}]:{port}" if self._address.is_ipv6 else f"tcp://{host}:{port}"
        try:
            self._socket.bind(url)
        except self._zmq.ZMQError as error:
            self.close(False)
            is_in_use = error.errno == self._zmq.EADDRINUSE  # on Windows, ZeroMQ's number is not the system's
            error_number = errno.EADDRINUSE if is_in_use else error.errno
            raise cannot_listen("--zmq", host, port, error_number, self._zmq.strerror(error.errno)) from error

    def _count_subscribers(self) -> None:
        while self._socket.getsockopt(self._zmq.EVENTS) & self._zmq.POLLIN:
            request = self._socket.recv()
            if not TOPIC.startswith(request[1:]):
                continue
            if request.startswith(_SUBSCRIBE):
                self._subscribers += 1
            elif request.startswith(_UNSUBSCRIBE):
                self._subscribers -= 1

    def _send_to_the_others(self, parts: list[bytes]) -> None:
        """One full queue fails the send for all. ZeroMQ now leaves that subscriber out, unreported, until it reads."""
        self._socket.xpub_nodrop = 0
        self._socket.send_multipart(parts, self._zmq.NOBLOCK)
        self._socket.xpub_nodrop = 1
