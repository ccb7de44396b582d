"""The dashboard's routes: the page's own files, and for each tab a WebSocket, an upload and its downloads."""

import asyncio
import secrets
from contextlib import suppress
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.status import HTTP_204_NO_CONTENT, HTTP_404_NOT_FOUND, WS_1013_TRY_AGAIN_LATER
from starlette.websockets import WebSocket, WebSocketDisconnect

from rtau.estimator.settings import Settings
from rtau.server.guard import Guard, refuse_socket
from rtau.server.http_errors import ERROR_HANDLERS
from rtau.server.tab import Tab

TAB_ID_BYTES = 16  # so that no tab can guess the address of another's files
MAX_TABS = 8
BYTES = "application/octet-stream"
HEARTBEAT_S = 0.4  # several fit into `SILENT_MS` of static/state/connection.js


def make_app(settings: Settings, host: str, token: str | None) -> Starlette:
    """The web application. Each tab starts with `settings`; `host` and `token` are as for `Guard`."""
    tabs: dict[str, Tab] = {}  # by id

    async def serve_tab(socket: WebSocket) -> None:
        await socket.accept()
        if len(tabs) >= MAX_TABS:
            reason = f"The limit of {MAX_TABS} open dashboards is reached. Close one."
            await socket.close(WS_1013_TRY_AGAIN_LATER, reason)
            return
        tab_id = secrets.token_hex(TAB_ID_BYTES)
        tab = Tab(settings, address=f"/tabs/{tab_id}")
        tabs[tab_id] = tab
        heartbeat = asyncio.create_task(_send_heartbeats(socket))
        try:
            await _answer_requests(socket, tab)
        finally:
            heartbeat.cancel()
            del tabs[tab_id]
            await run_in_threadpool(tab.close)

    def tab_of(request: Request) -> Tab:
        if request.path_params["tab"] not in tabs:
            raise HTTPException(HTTP_404_NOT_FOUND)
        return tabs[request.path_params["tab"]]

    async def upload(request: Request) -> Response:
        transfers = tab_of(request).transfers
        with suppress(ClientDisconnect):  # the file is then not whole, which whoever asks for it is told
            async for piece in request.stream():
                await run_in_threadpool(transfers.add_to_upload, piece)
        return Response(status_code=HTTP_204_NO_CONTENT)

    async def download(request: Request) -> Response:
        content = tab_of(request).transfers.downloads.get(request.path_params["name"])
        if content is None:
            raise HTTPException(HTTP_404_NOT_FOUND)
        if isinstance(content, Path):
            return FileResponse(content, media_type=BYTES)
        return Response(content, media_type=BYTES)

    routes = [
        Route("/tabs/{tab}/upload", upload, methods=["PUT"]),
        Route("/tabs/{tab}/files/{name}", download),
        WebSocketRoute("/tab", serve_tab),
        WebSocketRoute("/{path:path}", refuse_socket),
        Mount("/", StaticFiles(packages=[(__package__, "static")], html=True)),
    ]
    return Starlette(routes=routes, middleware=[Middleware(Guard, host, token)], exception_handlers=ERROR_HANDLERS)


async def _answer_requests(socket: WebSocket, tab: Tab) -> None:
    """Answer one request at a time, on a worker thread, until the page goes."""
    with suppress(WebSocketDisconnect):
        while (message := await socket.receive())["type"] == "websocket.receive":
            reply = await run_in_threadpool(tab.answer, message.get("bytes") or b"")
            await socket.send_text(reply)


async def _send_heartbeats(socket: WebSocket) -> None:
    """Send an empty text again and again, by which the page tells a busy server from one that has stopped."""
    with suppress(WebSocketDisconnect, RuntimeError):  # the second is Uvicorn's word for a socket that it has closed
        while True:
            await socket.send_text("")
            await asyncio.sleep(HEARTBEAT_S)
