"""Answers the pages' paths, and leaves every other request to the API."""

from collections.abc import Awaitable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from uhpkit._http.pages import policy, sharing, static
from uhpkit._http.probes import own_path
from uhpkit._http.services.sessions import SessionsService
from uhpkit._settings import Settings
from uhpkit._util import threads
from uhpkit._util.json import dumps
from uhpkit_api._operations import API
from uhpkit_api._support.serving import ApiRoute

_CONSOLE = "/console/"
_DOCS = "/docs"
_OPENAPI = "/openapi.json"
# A relative address is right under any prefix, even one that a proxy hides from us.
_REDIRECTS = {"/": "console/", "/console": "console/", "/docs/": "../docs"}
_PATHS = {"", _DOCS, _OPENAPI, *_REDIRECTS}
_PREFIXES = (_CONSOLE, sharing.PREFIX)


def console_url(settings: Settings) -> str:
    """Return the address at which to open a server's console."""
    # A browser refuses the address that stands for every interface.
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    root = settings.public_url or settings.model_copy(update={"host": host}).local_url
    return root.rstrip("/") + _CONSOLE


class _Reference(NamedTuple):
    """The API's description, for programs and for people."""

    document: bytes
    """Its JSON, which has no `servers` yet."""
    page: static.Asset
    page_headers: dict[str, str]


class Pages:
    """A server's pages. Each is made on a thread, when it is first asked for."""

    def __init__(
        self, api: ApiRoute, sessions: SessionsService, settings: Settings
    ) -> None:
        self._api = api
        self._settings = settings
        self.share_route = sharing.ShareRoute(sessions, api.handle)

    def before(self, otherwise: ASGIApp) -> ASGIApp:
        """Return an app that answers for the pages, and gives the rest to another."""

        def app(scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
            if scope.get("method") in ("GET", "HEAD"):
                path = own_path(scope)
                if path in _PATHS or path.startswith(_PREFIXES):
                    return answer(path, scope, receive, send)
            return otherwise(scope, receive, send)

        async def answer(path: str, scope: Scope, receive: Receive, send: Send) -> None:
            if path.startswith(sharing.PREFIX):
                await self.share_route.handle(scope, receive, send)
            elif reply := await self._reply(path, Request(scope)):
                scope["uhp.operation"] = "uhpkit.getPage"
                await reply(scope, receive, send)
            else:
                await otherwise(scope, receive, send)

        return app

    async def _reply(self, path: str, request: Request) -> Response | None:
        threads.work_for("readers of pages")
        if path in _REDIRECTS:
            return RedirectResponse(_REDIRECTS[path])
        if not path:  # It is the prefix itself, with no slash after it.
            last_segment = quote(request.scope["path"].rpartition("/")[2])
            return RedirectResponse(f"./{last_segment}{_CONSOLE}")
        if path.startswith(_CONSOLE):
            files = await threads.run_step(lambda: self._console_files)
            file = files.get(path.removeprefix(_CONSOLE) or "index.html")
            return file.reply(request, policy.CONSOLE) if file else None
        reference = await threads.run_computation(lambda: self._reference)
        if path == _DOCS:
            return reference.page.reply(request, reference.page_headers)
        servers = dumps([{"url": self._server_url(request.scope)}])
        document = b'%b,"servers":%b}' % (reference.document[:-1], servers)
        return static.Asset(document, "application/json").reply(request, policy.DATA)

    def _server_url(self, scope: Scope) -> str:
        """Return the API's root. OpenAPI reads a relative one from the document's address."""
        known = self._settings.public_url or quote(scope.get("root_path", ""))
        return known.rstrip("/") or "."

    @cached_property
    def _console_files(self) -> dict[str, static.Asset]:
        return static.read_folder(Path(__file__).with_name("console"))

    @cached_property
    def _reference(self) -> _Reference:
        # Imported on first use, so that a server starts without them.
        from uhpkit._http.pages import openapi, reference, rendering

        version = self._settings.default_version or API.default_version
        document = openapi.describe(self._api, version)
        page = static.Asset(reference.page(document), "text/html; charset=utf-8")
        return _Reference(dumps(document), page, rendering.headers())
