"""The dashboard's server. This module can be imported without the `serve` extra."""

import ipaddress
import logging
import secrets
import socket

from rtau.estimator.settings import Settings
from rtau.extras import require
from rtau.server.protocol import MAX_HEAD_BYTES, MAX_PAYLOAD_BYTES
from rtau.streams.network import LOOPBACK, cannot_listen

log = logging.getLogger(__name__)


class Dashboard:
    """Holds the port from the start, so `url` can be opened at once. Port 0 takes any free one."""

    def __init__(self, settings: Settings, host: str, port: int) -> None:
        uvicorn, *_ = (require(module, "serve", "rtau serve") for module in ("uvicorn", "starlette", "websockets"))
        from rtau.server.app import make_app

        host = host.strip("[]") or LOOPBACK  # to the system, no host means every interface
        try:
            self._listener = socket.create_server(
                (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
            )
        except (OSError, TypeError) as error:  # a TypeError for a name that cannot be encoded
            number, reason = getattr(error, "errno", None), getattr(error, "strerror", str(error))
            raise cannot_listen("rtau serve", host, port, number, reason) from error
        bound, port = self._listener.getsockname()[:2]
        address = ipaddress.ip_address(bound)
        token = None if address.is_loopback else secrets.token_hex(24)
        if token:
            log.warning("other machines can use the dashboard with the token in its address; nothing is encrypted")
        shown = "localhost" if address.is_unspecified else f"[{host}]" if ":" in host else host
        self.url = f"http://{shown}:{port}/" + (f"?token={token}" if token else "")
        config = uvicorn.Config(
            make_app(settings, host, token),
            lifespan="off",
            log_config=None,
            log_level="error",
            proxy_headers=False,
            ws_max_size=MAX_HEAD_BYTES + MAX_PAYLOAD_BYTES,
            ws_per_message_deflate=False,
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Serve until `stop`, Ctrl-C or SIGTERM. Every tab's files are deleted first."""
        with self._listener:
            self._server.run([self._listener])

    def stop(self) -> None:
        self._server.should_exit = True
