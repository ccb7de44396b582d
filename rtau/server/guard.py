"""Who may reach the dashboard or the review, and what their pages may load."""

import ipaddress
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketClose

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src blob:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # no face stays in the browser's cache, and nor does an earlier release's script
}

_WRONG_HOST = "rtau does not answer to this host name; open the address that it printed\n"
_WRONG_ORIGIN = "rtau does not answer pages from other origins\n"
_NO_TOKEN = "rtau needs its token; open the whole address that it printed\n"


async def refuse_socket(socket: WebSocket) -> None:
    """The route for a WebSocket at an address that has none."""
    await socket.close()


class Guard:
    """Middleware that refuses other sites' pages, which a browser lets connect to loopback.

    Args:
        app: answers whoever is let in.
        host: what the server listens on.
        token: if there is one, whoever does not show it is refused too. It is shown in the address, or in the cookie
            that the address sets.
    """

    def __init__(self, app: ASGIApp, host: str, token: str | None) -> None:
        self._app = app
        self._host = host
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection = HTTPConnection(scope)
        port = scope["server"][1]
        cookie_name = f"rtau-{port}"  # a browser shares its cookies between a host's ports
        has_token_in_address = self._is_token(connection.query_params.get("token", ""))

        refusal = self._refusal(connection.headers)
        needs_cookie = self._token and not refusal and not has_token_in_address
        if needs_cookie and not self._is_token(connection.cookies.get(cookie_name, "")):
            refusal = _NO_TOKEN

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                if has_token_in_address and not refusal:
                    headers["Set-Cookie"] = f"{cookie_name}={self._token}; HttpOnly; SameSite=Strict; Path=/"
            await send(message)

        app = self._app
        if refusal:
            app = WebSocketClose() if scope["type"] == "websocket" else PlainTextResponse(refusal, 403)
        await app(scope, receive, send_with_headers)

    def _is_token(self, shown: str) -> bool:
        return self._token is not None and secrets.compare_digest(shown.encode(), self._token.encode())

    def _refusal(self, headers: Headers) -> str | None:
        """Why a request with this Host and Origin is refused, or None if it is not."""
        authority = headers.get("host", "")
        if not self._is_ours(authority):
            return _WRONG_HOST
        if any(origin != f"http://{authority}" for origin in headers.getlist("origin")):
            return _WRONG_ORIGIN
        return None

    def _is_ours(self, authority: str) -> bool:
        """Whether a Host header names this server.

        Another site can point its own name at this machine, but it cannot be served from our bare address.
        """
        listens_everywhere = self._host in ("0.0.0.0", "::")
        try:
            name = urlsplit(f"//{authority}").hostname or ""
            if name in ("localhost", self._host.lower()):
                return True
            address = ipaddress.ip_address(name)
        except ValueError:  # another name, or no host at all
            return False
        return address.is_loopback or listens_everywhere
