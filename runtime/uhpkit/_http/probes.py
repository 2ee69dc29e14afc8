"""The operator's routes: liveness, readiness and metrics."""

import asyncio
import hmac
from collections.abc import Callable
from contextlib import suppress

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from uhpkit._store.database import StorageFailed, ping
from uhpkit._tasks.resources import Resources

_PING_SECONDS = 2


class Probes:
    def __init__(
        self,
        site: Callable[[], Resources | None],
        token: str | None,
        *,
        is_public: bool,
    ) -> None:
        self._site = site
        self._credential = token and f"Bearer {token}".encode()
        has_metrics = bool(token) or not is_public
        self.paths = {"/healthz", "/readyz", *["/metrics"] * has_metrics}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = await self._answer(own_path(scope), Headers(scope=scope))
        response.headers["cache-control"] = "no-store"
        await response(scope, receive, send)

    async def _answer(self, path: str, headers: Headers) -> Response:
        if path not in self.paths:
            return JSONResponse({"status": "not found"}, 404)
        if path != "/metrics":
            status = await self._readiness() if path == "/readyz" else "ok"
            return JSONResponse({"status": status}, 200 if status == "ok" else 503)
        given = headers.get("authorization", "").encode("latin-1")
        if self._credential and not hmac.compare_digest(given, self._credential):
            challenge = {"www-authenticate": "Bearer"}
            return JSONResponse({"status": "needs the metrics token"}, 401, challenge)
        site = self._site()
        if not site:
            return JSONResponse({"status": "not started"}, 503)
        return Response(generate_latest(site.metrics), media_type=CONTENT_TYPE_LATEST)

    async def _readiness(self) -> str:
        if not (site := self._site()):
            return "not started"
        if site.is_draining:
            return "draining"
        with suppress(StorageFailed, TimeoutError):
            await asyncio.wait_for(site.database.read(ping), _PING_SECONDS)
            return "ok"
        return "no database"


def own_path(scope: Scope) -> str:
    """The path below where the app is mounted."""
    return str(scope["path"]).removeprefix(scope.get("root_path", "").rstrip("/"))
