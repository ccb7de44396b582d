"""The review's routes."""

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles

from rtau.assets import LEVEL_PICTURES
from rtau.errors import InputError
from rtau.review.session import ReviewSession
from rtau.server.guard import Guard, refuse_socket
from rtau.server.http_errors import ERROR_HANDLERS


def make_app(session: ReviewSession, host: str, token: str | None) -> Starlette:
    """The web application. `host` and `token` are as for `Guard`."""

    def state(request: Request) -> Response:
        return JSONResponse(session.state())

    def face(request: Request) -> Response:
        return Response(session.shown(request.path_params["key"]).face, media_type="image/jpeg")

    def clip(request: Request) -> Response:
        return Response(session.shown(request.path_params["key"]).clip, media_type="image/webp")

    def reading(request: Request) -> Response:
        return JSONResponse(session.reading(request.path_params["key"]))

    async def answer(request: Request) -> Response:
        try:
            content = await request.json()
            coded, levels = content["coded"], content["levels"]
        except (ValueError, KeyError, TypeError):
            raise InputError("the page sent something that is not an answer; reload it") from None
        await run_in_threadpool(session.answer, request.path_params["key"], coded, levels)
        return JSONResponse({})

    def adapt(request: Request) -> Response:
        return JSONResponse(session.adapt())

    def model(request: Request) -> Response:
        adapted = session.adapted
        if adapted is None:
            raise InputError("the answers have changed since the model was adapted; adapt it again")
        return Response(adapted.packed(), media_type="application/octet-stream")

    routes = [
        Route("/state", state),
        Route("/frames/{key}/face", face),
        Route("/frames/{key}/clip", clip),
        Route("/frames/{key}/reading", reading),
        Route("/frames/{key}/answer", answer, methods=["PUT"]),
        Route("/adapt", adapt, methods=["POST"]),
        Route("/model", model),
        WebSocketRoute("/{path:path}", refuse_socket),
        Mount("/levels", StaticFiles(directory=LEVEL_PICTURES)),
        Mount("/dashboard", StaticFiles(packages=[("rtau.server", "static")])),
        Mount("/", StaticFiles(packages=[(__package__, "static")], html=True)),
    ]
    guard = Middleware(Guard, host, token)
    return Starlette(routes=routes, middleware=[guard], exception_handlers=ERROR_HANDLERS)
