"""What every request passes through: its id, its log line, its metrics, CORS and HSTS."""

import re
import time
from collections.abc import Awaitable, Callable

from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from uhpkit._http.probes import Probes, own_path
from uhpkit._settings import Settings
from uhpkit._tasks.resources import Resources
from uhpkit._telemetry import logs
from uhpkit._telemetry.metrics import Metrics
from uhpkit._util.ids import random_hex

_HSTS = (b"strict-transport-security", b"max-age=31536000")
_REQUEST_ID = re.compile(rb"[\w.-]{1,64}")
_EXPOSED = (
    "UHP-Version",
    "ETag",
    "Retry-After",
    "Content-Disposition",
    "X-Request-Id",
    "Accept-Ranges",
    "Content-Range",
)
# Other values in a path are the caller's own text or, in a share link, a secret.
_LOGGED_IDS = ("response_id", "session_id", "harness_id", "environment_id")


class RequestMiddleware:
    """Wraps the app for every HTTP request, and answers the probes itself."""

    def __init__(
        self,
        app: ASGIApp,
        resources: Callable[[], Resources | None],
        settings: Settings,
    ) -> None:
        origins = settings.cors_origins
        if origins:
            app = CORSMiddleware(
                app, origins, ["*"], allow_headers=["*"], expose_headers=_EXPOSED
            )
        self._app = app
        self._resources = resources
        self._probes = Probes(resources, settings.metrics_token, is_public=True)
        self._never_read = Metrics(lambda: 0)  # For requests outside the lifespan.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if own_path(scope) in self._probes.paths:
            await self._probes(scope, receive, send)
            return
        request_id = _request_id(scope)
        started = time.monotonic()
        status = 0
        logs.new_context(request_id=request_id.decode())
        resources = self._resources()
        metrics = resources.metrics if resources else self._never_read

        def send_with_headers(message: Message) -> Awaitable[None]:
            nonlocal status
            if not status:
                status = message["status"]
                operation = scope.get("uhp.operation", "none")
                seconds = time.monotonic() - started
                metrics.request_seconds(operation, status).observe(seconds)
                message["headers"] = [
                    *message["headers"],
                    (b"x-request-id", request_id),
                ]
                if scope.get("scheme") == "https":
                    message["headers"].append(_HSTS)
            return send(message)

        metrics.open_requests += 1
        try:
            await self._app(scope, receive, send_with_headers)
        finally:
            metrics.open_requests -= 1
            named = scope.get("path_params")
            if named:
                logs.add_context(
                    **{k: named[k][:64] for k in _LOGGED_IDS if k in named}
                )
            logs.info(
                "request",
                operation=scope.get("uhp.operation", "none"),
                status=status,
                ms=int((time.monotonic() - started) * 1000),
            )


def _request_id(scope: Scope) -> bytes:
    """Return the id that a proxy sent, if it is a plain one, or else a new id."""
    for name, value in scope["headers"]:
        if name == b"x-request-id" and _REQUEST_ID.fullmatch(value):
            return bytes(value)
    return random_hex().encode()
