"""Who may reach the dashboard, and what its page may load."""

import ipaddress
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src blob:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",  # or an upgrade of rtau would meet the scripts of the version before
}


class Guard:
    """Refuses other sites' pages, which a browser lets connect to loopback. `host` is what the server listens on.

    With a `token`, it also refuses whoever does not show that: in the address, or in the cookie that the address sets.
    """

    def __init__(self, app: ASGIApp, host: str, token: str | None) -> None:
        self._app, self._host, self._token = app, host, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        asked = HTTPConnection(scope)
        cookie = f"rtau-{scope['server'][1]}"  # a browser shares its cookies between a host's ports
        invited = self._is_token(asked.query_params.get("token", ""))
        refusal = self._refusal(asked.headers)
        if self._token and not (refusal or invited or self._is_token(asked.cookies.get(cookie, ""))):
            refusal = "rtau needs its token; open the whole address that rtau serve printed\n"

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                (headers := MutableHeaders(scope=message)).update(HEADERS)
                if invited and not refusal:
                    headers["Set-Cookie"] = f"{cookie}={self._token}; HttpOnly; SameSite=Strict; Path=/"
            await send(message)

        app = self._app
        if refusal:
            app = WebSocketClose() if scope["type"] == "websocket" else PlainTextResponse(refusal, 403)
        await app(scope, receive, send_with_headers)

    def _is_token(self, shown: str) -> bool:
        return self._token is not None and secrets.compare_digest(shown.encode(), self._token.encode())

    def _refusal(self, headers: Headers) -> str | None:
        authority = headers.get("host", "")
        if not self._is_ours(authority):
            return "rtau does not answer to this host name; open the address that rtau serve printed\n"
        if any(origin != f"http://{authority}" for origin in headers.getlist("origin")):
            return "rtau does not answer pages from other origins\n"
        return None

    def _is_ours(self, authority: str) -> bool:
        """Another site can point its own name at this machine, but it cannot be served from our bare address."""
        try:
            name = urlsplit(f"//{authority}").hostname or ""
            if name in ("localhost", self._host.lower()):
                return True
            return ipaddress.ip_address(name).is_loopback or self._host in ("0.0.0.0", "::")
        except ValueError:
            return False
