"""The dashboard's routes: the page's files, and one WebSocket for each tab."""

import asyncio
from contextlib import suppress

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.routing import Mount, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.status import WS_1013_TRY_AGAIN_LATER
from starlette.websockets import WebSocket, WebSocketDisconnect

from rtau.estimator.settings import Settings
from rtau.server.guard import Guard, refuse_socket
from rtau.server.tab import Tab

MAX_TABS = 8
HEARTBEAT_S = 0.4  # several fit into `SILENT_MS` of static/state/connection.js


def make_app(settings: Settings, host: str, token: str | None) -> Starlette:
    """The web application. Each tab starts with `settings`; `host` and `token` are as for `Guard`."""
    tabs: set[Tab] = set()

    async def serve_tab(socket: WebSocket) -> None:
        await socket.accept()
        if len(tabs) >= MAX_TABS:
            reason = f"The limit of {MAX_TABS} open dashboards is reached. Close one."
            await socket.close(WS_1013_TRY_AGAIN_LATER, reason)
            return
        tab = Tab(settings)
        tabs.add(tab)
        heartbeat = asyncio.create_task(_send_heartbeats(socket))
        try:
            await _answer_requests(socket, tab)
        finally:
            heartbeat.cancel()
            tabs.remove(tab)
            await run_in_threadpool(tab.close)

    routes = [
        WebSocketRoute("/tab", serve_tab),
        WebSocketRoute("/{path:path}", refuse_socket),
        Mount("/", StaticFiles(packages=[(__package__, "static")], html=True)),
    ]
    return Starlette(routes=routes, middleware=[Middleware(Guard, host, token)])


async def _answer_requests(socket: WebSocket, tab: Tab) -> None:
    """Answer one request at a time, on a worker thread, until the page goes."""
    with suppress(WebSocketDisconnect):
        while (message := await socket.receive())["type"] == "websocket.receive":
            reply = await run_in_threadpool(tab.answer, message.get("bytes") or b"")
            await socket.send_bytes(reply)


async def _send_heartbeats(socket: WebSocket) -> None:
    """Send an empty text again and again, by which the page tells a busy server from one that has stopped."""
    with suppress(WebSocketDisconnect, RuntimeError):  # the second is Uvicorn's word for a socket that it has closed
        while True:
            await socket.send_text("")
            await asyncio.sleep(HEARTBEAT_S)
