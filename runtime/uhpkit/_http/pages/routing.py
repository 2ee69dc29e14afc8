"""Answers the pages' paths, and leaves every other request to the API."""

from collections.abc import Awaitable
from functools import cached_property
from pathlib import Path

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from uhpkit._http.pages import policy, static
from uhpkit._http.probes import own_path
from uhpkit._util import threads

_CONSOLE = "/console/"
_PATHS = {"", "/", "/console"}


class Pages:
    """An ASGI app for the requests that no route of the user's has taken."""

    def __init__(self, otherwise: ASGIApp) -> None:
        self._otherwise = otherwise

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        if scope.get("method") in ("GET", "HEAD"):
            path = own_path(scope)
            if path in _PATHS or path.startswith(_CONSOLE):
                return self._answer(path, scope, receive, send)
        return self._otherwise(scope, receive, send)

    async def _answer(
        self, path: str, scope: Scope, receive: Receive, send: Send
    ) -> None:
        threads.work_for("readers of pages")
        reply = await self._reply(path, Request(scope))
        if reply:
            scope["uhp.operation"] = "uhpkit.getPage"
        await (reply or self._otherwise)(scope, receive, send)

    async def _reply(self, path: str, request: Request) -> Response | None:
        if path.startswith(_CONSOLE):
            files = await threads.run_step(lambda: self._console_files)
            file = files.get(path.removeprefix(_CONSOLE) or "index.html")
            return file.reply(request, policy.CONSOLE) if file else None
        # A relative address is right under any prefix, even one that a proxy hides from us.
        if path:
            return RedirectResponse("console/")
        return RedirectResponse(
            f"./{request.scope['path'].rpartition('/')[2]}/console/"
        )

    @cached_property
    def _console_files(self) -> dict[str, static.Asset]:
        return static.read_folder(Path(__file__).with_name("console"))
