"""The dashboard's routes: the page's files, and one WebSocket for each tab."""

import asyncio
import mimetypes
from contextlib import suppress

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.routing import Mount, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.status import WS_1013_TRY_AGAIN_LATER
from starlette.websockets import WebSocket, WebSocketDisconnect

from rtau.estimator.settings import Settings
from rtau.server.guard import Guard
from rtau.server.tab import Tab

MAX_TABS = 8
BEAT_S = 0.4


def make_app(settings: Settings, host: str, token: str | None) -> Starlette:
    tabs: set[Tab] = set()

    async def serve_tab(socket: WebSocket) -> None:
        await socket.accept()
        if len(tabs) >= MAX_TABS:
            reason = f"The limit of {MAX_TABS} open dashboards is reached. Close one."
            await socket.close(WS_1013_TRY_AGAIN_LATER, reason)
            return
        tabs.add(tab := Tab(settings))
        beating = asyncio.create_task(_beat(socket))
        try:
            with suppress(WebSocketDisconnect):
                while (received := await socket.receive())["type"] == "websocket.receive":
                    await socket.send_bytes(await run_in_threadpool(tab.answer, received.get("bytes") or b""))
        finally:
            beating.cancel()
            tabs.remove(tab)
            await run_in_threadpool(tab.close)

    async def refuse(socket: WebSocket) -> None:
        await socket.close()

    mimetypes.add_type("text/javascript", ".js")  # some Windows registries say text/plain, which browsers refuse to run
    page = Mount("/", StaticFiles(packages=[(__package__, "static")], html=True))
    routes = [WebSocketRoute("/tab", serve_tab), WebSocketRoute("/{path:path}", refuse), page]
    return Starlette(routes=routes, middleware=[Middleware(Guard, host, token)])


async def _beat(socket: WebSocket) -> None:
    """An empty text, again and again, by which the page tells a busy server from one that has stopped answering."""
    with suppress(WebSocketDisconnect, RuntimeError):  # the second is Uvicorn's word for a socket that it has closed
        while True:
            await socket.send_text("")
            await asyncio.sleep(BEAT_S)
