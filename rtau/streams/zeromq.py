"""A ZeroMQ publisher."""

import errno
import time
from typing import Any

from rtau.extras import require
from rtau.results import Result, Run
from rtau.streams.message import message_text
from rtau.streams.network import age, cannot_listen, host_and_port

TOPIC = b"rtau"
QUEUED_MESSAGES = 512  # for each subscriber
LINGER_MS = 500


class ZmqOutput:
    """Binds `address` ("tcp://HOST:PORT", or a port on loopback) and publishes topic, Unix time and JSON message.

    `dropped` counts the messages that a subscriber was too slow for. Among several subscribers it is a lower bound.
    """

    def __init__(self, address: str | int) -> None:
        self._host, self._port = host_and_port(address, "--zmq", "tcp")
        self._socket: Any = None
        self.dropped = 0

    def open(self, run: Run) -> None:
        self._include = run.include
        zmq = self._zmq = require("zmq", "zmq", "--zmq")
        self.dropped = self._subscriptions = 0
        # To a subscriber XPUB is PUB. To us it also reports subscriptions and full queues.
        self._socket = zmq.Context().socket(zmq.XPUB)
        self._socket.xpub_nodrop = self._socket.xpub_verboser = 1
        self._socket.sndhwm = QUEUED_MESSAGES
        self._socket.linger = LINGER_MS
        self._socket.maxmsgsize = 1024  # subscribers send only their topics
        self._socket.ipv6 = ":" in self._host
        try:
            self._socket.bind(
                f"tcp://[{self._host}]:{self._port}" if self._socket.ipv6 else f"tcp://{self._host}:{self._port}"
            )
        except zmq.ZMQError as error:
            self.close(False)
            number = errno.EADDRINUSE if error.errno == zmq.EADDRINUSE else error.errno  # they differ on Windows
            raise cannot_listen("--zmq", self._host, self._port, number, zmq.strerror(error.errno)) from error

    def write(self, result: Result) -> None:
        self._count_subscriptions()
        if not self._subscriptions:
            return
        parts = [TOPIC, b"%.6f" % (time.time() - age(result)), message_text(result, self._include).encode()]
        try:
            self._socket.send_multipart(parts, self._zmq.NOBLOCK)
        except self._zmq.Again:
            self.dropped += 1
            if self._subscriptions > 1:
                self._send_to_the_others(parts)

    def close(self, finished: bool) -> None:
        socket, self._socket = self._socket, None
        if socket is not None:
            socket.close()
            socket.context.term()

    def _count_subscriptions(self) -> None:
        while self._socket.getsockopt(self._zmq.EVENTS) & self._zmq.POLLIN:
            notice = self._socket.recv()  # 1 to subscribe or 0 to leave, then a topic's prefix
            if TOPIC.startswith(notice[1:]):
                self._subscriptions += {b"\x01": 1, b"\x00": -1}.get(notice[:1], 0)

    def _send_to_the_others(self, parts: list[bytes]) -> None:
        """One full queue fails the send for all. ZeroMQ now leaves that subscriber out, unreported, until it reads."""
        self._socket.xpub_nodrop = 0
        self._socket.send_multipart(parts, self._zmq.NOBLOCK)
        self._socket.xpub_nodrop = 1
