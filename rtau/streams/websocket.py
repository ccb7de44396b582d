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
from rtau.streams.network import HANDOVER_S, cannot_listen, listen, parse_address

log = logging.getLogger(__name__)

BACKLOG_BYTES = 256 * 1024  # for each client
MAX_INCOMING_BYTES = 4096  # of a client's message, which is never used
STALL_TIMEOUT_S = 1.0  # for a client that stalls while it connects or leaves
_LOCAL_PAGE = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?")


class WebSocketOutput:
    """Serves each result's JSON message to every WebSocket client. It needs the extra `ws`.

    Any program may connect, but a web page only if it came from this machine or from one of `origins`.

    Args:
        address: a port for this machine only, or "HOST:PORT".
        origins: other sites whose pages may connect, such as "https://example.org".

    Attributes:
        dropped: the messages that a client was too slow for, summed over the clients.

    Raises:
        SettingError: the address is malformed.

    Examples:
        >>> with rtau.Runner(0, outputs=[rtau.WebSocketOutput(8765)]) as runner:
        ...     runner.wait(60)
    """

    def __init__(self, address: str | int, *, origins: Iterable[str] = ()) -> None:
        self._address = parse_address(address, "--ws", "ws")
        if isinstance(origins, str):
            origins = [origins]
        self._origins = {origin.rstrip("/") for origin in origins}
        self._loop: asyncio.AbstractEventLoop | None = None
        self._clients: set[Any] = set()
        self._has_warned = False
        self.dropped = 0

    def open(self, run: Run) -> None:
        """As `Output.open`: start the server, on a thread of its own.

        Raises:
            OutputError: the port is in use, or the address is not this machine's.
            SetupError: websockets is not installed.
        """
        self._websockets = require("websockets.asyncio.server", "ws", "--ws")
        try:
            listener = listen(*self._address)
        except OSError as error:
            host, port = self._address
            raise cannot_listen("--ws", host, port, error.errno, error.strerror) from error
        self._include = run.include
        self.dropped = 0
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="rtau-websocket", daemon=True)
        self._thread.start()
        self._server = asyncio.run_coroutine_threadsafe(self._start_server(listener), self._loop).result()

    def write(self, result: Result) -> None:
        """Send one result to every client. It never waits for one."""
        assert self._loop, "write() before open()"
        if not self._clients:
            return
        sent = threading.Event()
        self._loop.call_soon_threadsafe(self._broadcast, message_text(result, self._include), sent)
        sent.wait(HANDOVER_S)

    def close(self, finished: bool) -> None:
        """As `Output.close`: disconnect the clients, and free the port."""
        loop = self._loop
        if loop is None:
            return
        self._loop = None
        asyncio.run_coroutine_threadsafe(self._stop_server(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        self._thread.join()
        loop.close()

    # The rest runs on the server's thread.

    async def _start_server(self, listener: socket.socket) -> Any:
        silent_log = logging.Logger("rtau.websocket", logging.CRITICAL)  # a client's mistakes are not the user's
        return await self._websockets.serve(
            self._serve_client,
            sock=listener,
            process_request=self._refuse_foreign_page,
            compression=None,
            max_size=MAX_INCOMING_BYTES,
            open_timeout=STALL_TIMEOUT_S,
            close_timeout=STALL_TIMEOUT_S,
            logger=silent_log,
        )

    async def _stop_server(self) -> None:
        self._server.close()
        for client in self._clients:
            asyncio.get_running_loop().call_later(STALL_TIMEOUT_S, client.transport.abort)
        await self._server.wait_closed()

    def _refuse_foreign_page(self, connection: Any, request: Any) -> Any:
        """Browsers let any site connect to loopback, and tell us which one in `Origin`."""
        for origin in request.headers.get_all("Origin"):
            if origin in self._origins or _LOCAL_PAGE.fullmatch(origin):
                continue
            if not self._has_warned:
                log.warning("--ws refused a web page from %.100r; serve the page from http://localhost", origin)
                self._has_warned = True
            return connection.respond(HTTPStatus.FORBIDDEN, "rtau does not serve pages from this origin\n")
        return None

    async def _serve_client(self, client: Any) -> None:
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
