"""A WebSocket server that sends each result to every client."""

import asyncio
import logging
import re
import socket
import threading
from collections.abc import Iterable
from http import HTTPStatus
from typing import Any

from rtau.extras import require
from rtau.results import Result, Run
from rtau.streams.message import message_text
from rtau.streams.network import HANDOVER_SECONDS, cannot_listen, host_and_port

log = logging.getLogger(__name__)

BACKLOG_BYTES = 256 * 1024  # for each client
PATIENCE_SECONDS = 1.0  # for a client that stalls while it connects or leaves
_LOCAL_PAGE = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?")


class WebSocketOutput:
    """Serves the JSON message on `address` (a port on loopback, or "HOST:PORT").

    Any program may connect, but a web page only if it came from this machine or from one of `origins`, such as
    "https://example.org". `dropped` counts the messages that a client was too slow for.
    """

    def __init__(self, address: str | int, *, origins: Iterable[str] = ()) -> None:
        self._host, self._port = host_and_port(address, "--ws", "ws")
        self._origins = {origin.rstrip("/") for origin in ([origins] if isinstance(origins, str) else origins)}
        self._loop: asyncio.AbstractEventLoop | None = None
        self._clients: set[Any] = set()
        self._warned = False
        self.dropped = 0

    def open(self, run: Run) -> None:
        self._include = run.include
        self._websockets = require("websockets.asyncio.server", "ws", "--ws")
        family = socket.AF_INET6 if ":" in self._host else socket.AF_INET
        try:
            listener = socket.create_server((self._host, self._port), family=family)
        except OSError as error:
            raise cannot_listen("--ws", self._host, self._port, error.errno, error.strerror) from error
        self.dropped = 0
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="rtau-websocket", daemon=True)
        self._thread.start()
        self._server = asyncio.run_coroutine_threadsafe(self._start(listener), self._loop).result()

    def write(self, result: Result) -> None:
        assert self._loop, "write() before open()"
        if self._clients:
            sent = threading.Event()
            self._loop.call_soon_threadsafe(self._broadcast, message_text(result, self._include), sent)
            sent.wait(HANDOVER_SECONDS)

    def close(self, finished: bool) -> None:
        loop, self._loop = self._loop, None
        if loop:
            asyncio.run_coroutine_threadsafe(self._stop(), loop).result()
            loop.call_soon_threadsafe(loop.stop)
            self._thread.join()
            loop.close()

    async def _start(self, listener: socket.socket) -> Any:
        unheard = logging.Logger("rtau.websocket", logging.CRITICAL)  # a client's bad manners are not the user's error
        return await self._websockets.serve(
            self._serve,
            sock=listener,
            process_request=self._refuse_foreign_page,
            compression=None,
            max_size=4096,
            open_timeout=PATIENCE_SECONDS,
            close_timeout=PATIENCE_SECONDS,
            logger=unheard,
        )

    async def _stop(self) -> None:
        self._server.close()
        for client in self._clients:
            asyncio.get_running_loop().call_later(PATIENCE_SECONDS, client.transport.abort)
        await self._server.wait_closed()

    def _refuse_foreign_page(self, connection: Any, request: Any) -> Any:
        """Browsers let any site connect to loopback, and tell us which one in `Origin`."""
        for origin in request.headers.get_all("Origin"):
            if origin not in self._origins and not _LOCAL_PAGE.fullmatch(origin):
                if not self._warned:
                    log.warning("--ws refused a web page from %.100r; serve the page from http://localhost", origin)
                self._warned = True
                return connection.respond(HTTPStatus.FORBIDDEN, "rtau does not serve pages from this origin\n")
        return None

    async def _serve(self, client: Any) -> None:
        self._clients.add(client)
        try:
            async for _ in client:  # reading keeps pings and the closing handshake flowing
                pass
        finally:
            self._clients.remove(client)

    def _broadcast(self, text: str, sent: threading.Event) -> None:
        ready = [client for client in self._clients if client.transport.get_write_buffer_size() < BACKLOG_BYTES]
        self.dropped += len(self._clients) - len(ready)
        self._websockets.broadcast(ready, text)
        sent.set()
