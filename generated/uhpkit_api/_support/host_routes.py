# uhpkit generated this host_routes.py. Do not edit it.
"""Lets a host app's own routes negotiate, refuse and stream as this package's route does.

It is written for FastAPI, and needs only Starlette.
"""

from collections.abc import AsyncIterable, Mapping
from contextlib import suppress
from typing import Any, ClassVar

from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from . import json_body
from .api import ApiDescription, JsonCodec
from .failures import APIError, ArgumentError, for_status, invalid_request
from .json_events import JsonEventsReply
from .refusals import error_reply
from .reply_forms import EVENT_STREAM
from .replying import Responder
from .serving import log_crash, not_served
from .versioning import choose_version, version_header

_ANY_EVENTS = JsonEventsReply(200, EVENT_STREAM, codec=JsonCodec(Any))
# For these statuses, the error's class has the right code.
_STATUSES_WITH_CODES = (400, 401, 403, 422, 429, 500)
_CODES = {
    404: "uhpkit_not_found",
    405: "uhpkit_method_not_allowed",
    413: "file_too_large",
}


def negotiate(api: ApiDescription, request: Request, response: Response) -> str:
    """Choose a request's version, and name it in the reply."""
    version = choose_version(api, request, _default_version(api, request))
    response.headers["uhp-version"] = version_header(version)
    return version


def _default_version(api: ApiDescription, request: Request) -> str:
    state = getattr(request.scope.get("app"), "state", None)
    version: str = getattr(state, "uhp_default_version", api.default_version)
    if version not in api.versions:
        raise ArgumentError(f"uhp_default_version must be one of {api.versions}")
    return version


def _reply_version(api: ApiDescription, request: Request) -> str:
    """The version of any reply, even that to a request which names an unknown one."""
    default = _default_version(api, request)
    with suppress(APIError):
        return choose_version(api, request, default)
    return default


def error_response(api: ApiDescription, request: Request, error: Exception) -> Response:
    """The error envelope for any exception."""
    given = (error.headers or {}) if isinstance(error, HTTPException) else {}
    if isinstance(error, HTTPException) and error.status_code < 400:
        return Response(status_code=error.status_code, headers=given)
    refusal = _as_refusal(request, error)
    headers, body = error_reply(refusal)
    headers |= {
        "uhp-version": version_header(_reply_version(api, request)),
        "x-content-type-options": "nosniff",
        **{name.lower(): value for name, value in given.items()},
    }
    return Response(body, refusal.status, headers, "application/json")


def _as_refusal(request: Request, error: Exception) -> APIError:
    if isinstance(error, APIError):
        return error
    if isinstance(error, HTTPException):
        return _from_http_exception(request, error)
    # By its name, as the faults of a reply or of a model have `errors` too, and are ours.
    if any(each.__name__ == "RequestValidationError" for each in type(error).__mro__):
        return _from_validation_error(error)
    return log_crash(error)


def _from_http_exception(request: Request, error: HTTPException) -> APIError:
    status = error.status_code
    if status == 404 and "route" not in request.scope:
        return not_served()
    code = None
    if status == 401 and "authorization" not in request.headers:
        code = "missing_credential"
    elif status not in _STATUSES_WITH_CODES:
        code = _CODES.get(status, f"uhpkit_http_{status}")
    detail: object = error.detail  # FastAPI allows any JSON here.
    if isinstance(detail, str):
        return for_status(status)(detail, code=code, status=status)
    return for_status(status)(
        "The request was refused.",
        code=code,
        status=status,
        detail=detail if isinstance(detail, Mapping) else {"detail": detail},
    )


def _from_validation_error(error: Any) -> APIError:
    """Word FastAPI's faults as ours. Each `loc` starts with where the value was sent."""
    faults = list(error.errors())
    if not faults or not faults[0].get("loc"):
        return invalid_request("is not valid")
    first = faults[0]
    place, *path = first["loc"]
    if first["type"] == "json_invalid" and isinstance(error.body, str):
        return invalid_request(f"is not valid JSON: {first['ctx']['error']}")
    if place == "body" and isinstance(error.body, dict | list):
        within = [each for each in faults if each["loc"][0] == "body"]
        details = [each | {"loc": each["loc"][1:]} for each in within]
        return json_body.refusal(details, error.body)
    return invalid_request(json_body.problem(first), str(path[0]) if path else "")


class BaseEventStreamResponse(Response):
    """Sends events as they come. Each package's subclass names its API."""

    api: ClassVar[ApiDescription]
    media_type = EVENT_STREAM

    def __init__(
        self,
        content: AsyncIterable[Any],
        status_code: int = 200,
        headers: Mapping[str, str] | None = None,
        *,
        keep_alive: float = 15,
        event_id: str | None = "sequence_number",
        background: BackgroundTask | None = None,
    ) -> None:
        if not isinstance(content, AsyncIterable):
            raise ArgumentError("the events must come from an async iterable")
        if keep_alive <= 0:
            raise ArgumentError("keep_alive must be more than 0 seconds")
        self._events = content
        self._keep_alive = keep_alive
        self._event_id = event_id
        self.status_code = status_code
        self.background = background
        self.init_headers(headers)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                given = {name for name, _ in self.raw_headers}
                usual = [each for each in message["headers"] if each[0] not in given]
                message["headers"] = usual + self.raw_headers
            await send(message)

        request = Request(scope, receive)
        version = _reply_version(self.api, request)
        responder = Responder(request, send_with_headers, version, self._keep_alive)
        await responder.send_events(
            self.status_code, self._events, _ANY_EVENTS, self._event_id
        )
        if self.background:
            await self.background()
