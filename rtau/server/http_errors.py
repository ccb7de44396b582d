"""How the dashboard and the review answer a user's mistake over HTTP: with its message, for the page to show."""

from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.status import HTTP_409_CONFLICT

from rtau.errors import RtauError
from rtau.text import encodable


def _explain(request: Request, error: Exception) -> Response:
    return JSONResponse({"error": encodable(str(error))}, status_code=HTTP_409_CONFLICT)


ERROR_HANDLERS: dict[Any, Any] = {RtauError: _explain}
