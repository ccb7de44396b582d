"""The server of the dashboard and of the review. This module can be imported without the `serve` extra."""

import asyncio
import ipaddress
import logging
import mimetypes
import secrets
import socket
from typing import Any, Self

from rtau.extras import require
from rtau.server.protocol import MAX_HEAD_BYTES, MAX_PAYLOAD_BYTES
from rtau.streams.network import LOOPBACK, Address, cannot_listen, listen

log = logging.getLogger(__name__)

TOKEN_BYTES = 24
SHUTDOWN_S = 2.0  # how long stopping waits for a browser that has ceased to read, as a suspended one has


class PageServer:
    """Serves one web application. It holds the port from the start, so `url` can be opened at once.

    Args:
        command: the one that it serves, for messages.
        host: the address to listen on.
        port: 0 takes any free one.

    Attributes:
        host, token: for the application's `Guard`. Off loopback, every request needs the token, which is in `url`.
    """

    def __init__(self, command: str, host: str, port: int) -> None:
        self._uvicorn = require("uvicorn", "serve", command)
        require("starlette", "serve", command)
        require("websockets", "serve", command)
        mimetypes.add_type("text/javascript", ".js")  # some Windows registries say text/plain, which browsers refuse

        self.host = host.strip("[]") or LOOPBACK  # to the system, no host means every interface
        self._listener = _listen(command, self.host, port)
        bound_host, bound_port = self._listener.getsockname()[:2]
        address = ipaddress.ip_address(bound_host)
        self.token = None
        if not address.is_loopback:
            self.token = secrets.token_hex(TOKEN_BYTES)
            log.warning("other machines can use the page with the token in its address; nothing is encrypted")
        self.url = _url("localhost" if address.is_unspecified else self.host, bound_port, self.token)
        self._server: Any = None
        self._is_stopped = False

    def run(self, app: object) -> None:
        """Serve an ASGI application until `stop`, Ctrl-C or SIGTERM."""
        config = self._uvicorn.Config(
            app,
            lifespan="off",
            log_config=None,
            log_level="error",
            proxy_headers=False,
            ws_max_size=MAX_HEAD_BYTES + MAX_PAYLOAD_BYTES,
            ws_per_message_deflate=False,
        )
        self._server = self._uvicorn.Server(config)
        with self:
            if not self._is_stopped:
                asyncio.run(self._serve())

    def stop(self) -> None:
        """Make `run` return. Any thread may call this."""
        self._is_stopped = True
        if self._server:
            self._server.should_exit = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.close()

    async def _serve(self) -> None:
        dropping = asyncio.create_task(self._drop_stalled_connections())
        await self._server.serve([self._listener])
        dropping.cancel()

    async def _drop_stalled_connections(self) -> None:
        """Once it is stopping, Uvicorn would wait for good until each connection has taken what was sent to it."""
        while True:
            was_stopping = self._server.should_exit
            await asyncio.sleep(SHUTDOWN_S)
            if was_stopping:
                for connection in list(self._server.server_state.connections):
                    connection.transport.abort()


def _listen(command: str, host: str, port: int) -> socket.socket:
    try:
        return listen(host, port)
    except OSError as error:
        raise cannot_listen(command, host, port, error.errno, error.strerror) from error
    except TypeError as error:  # the name cannot be encoded
        raise cannot_listen(command, host, port, None, str(error)) from error


def _url(host: str, port: int, token: str | None) -> str:
    if Address(host, port).is_ipv6:
        host = f"[{host}]"
    query = f"?token={token}" if token else ""
    return f"http://{host}:{port}/{query}"
