"""The operator's routes: liveness, readiness and metrics."""

import asyncio
import hmac
import shutil
from collections.abc import Callable

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from uhpkit._store import parts
from uhpkit._store.database import StorageFailed, ping
from uhpkit._tasks.resources import Resources
from uhpkit._util import threads

_PING_SECONDS = 2
_MIN_FREE_BYTES = 256 * 1024


class Probes:
    """An ASGI app for the probes. On a public port, `/metrics` needs a token to exist."""

    def __init__(
        self,
        resources: Callable[[], Resources | None],
        token: str | None,
        *,
        is_public: bool,
    ) -> None:
        self._resources = resources
        self._credential = f"Bearer {token}".encode() if token else None
        self._failures_when_writable = 0
        self.paths = {"/healthz", "/readyz"}
        if token or not is_public:
            self.paths.add("/metrics")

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
        resources = self._resources()
        if not resources:
            return JSONResponse({"status": "not started"}, 503)
        return Response(
            generate_latest(resources.metrics), media_type=CONTENT_TYPE_LATEST
        )

    async def _readiness(self) -> str:
        resources = self._resources()
        if not resources:
            return "not started"
        if resources.is_draining:
            return "draining"
        try:
            await asyncio.wait_for(resources.database.read(ping), _PING_SECONDS)
        except (StorageFailed, TimeoutError):
            return "no database"
        try:
            has_room = await asyncio.wait_for(self._has_room(resources), _PING_SECONDS)
        except (StorageFailed, OSError):
            has_room = False
        return "ok" if has_room else "no storage"

    async def _has_room(self, resources: Resources) -> bool:
        """Look at the disk and, if a step has failed since the last time, try a write."""
        database = resources.database
        if (failures := database.failures) != self._failures_when_writable:
            await database.write(parts.try_writing)
            self._failures_when_writable = failures
        disk = await threads.run_step(shutil.disk_usage, resources.folder.root)
        return disk.free >= _MIN_FREE_BYTES


def own_path(scope: Scope) -> str:
    """Return the path below where the app is mounted."""
    return str(scope["path"]).removeprefix(scope.get("root_path", "").rstrip("/"))
