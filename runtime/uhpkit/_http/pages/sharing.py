"""Gives a browser a share link as a page, and leaves the JSON for everyone else to the API."""

import re
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from pydantic_core import from_json
from starlette.datastructures import Headers
from starlette.responses import Response, StreamingResponse
from starlette.routing import BaseRoute, Match, NoMatchFound
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from uhpkit._http import json_lists
from uhpkit._http.probes import own_path
from uhpkit._http.services.sessions import SessionsService
from uhpkit._util import long_json, threads
from uhpkit_api import errors, models
from uhpkit_api._support.serving import log_crash

PREFIX = "/v1/shares/"

_LINK = re.compile(rf"{PREFIX}([\w-]+)", re.ASCII)
_PRIVATE = {
    "cache-control": "no-store",
    "x-robots-tag": "noindex, nofollow, noarchive",
    "vary": "Accept",
}
# A reader needs no token, so what it can make us hold of a turn is bounded.
_MAX_TURN_BYTES = 4 * 1024 * 1024
_MAX_TEXT_CHARACTERS = 1_000_000


class ShareRoute(BaseRoute):
    """The route of share links, which comes before the API's."""

    def __init__(self, sessions: SessionsService, api: ASGIApp) -> None:
        self._sessions = sessions
        self._api = api

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        return (Match.FULL if _share_id(scope) else Match.NONE), {}

    def url_path_for(self, name: str, /, **path_params: Any) -> Any:
        raise NoMatchFound(name, path_params)

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Answer a request whose path starts with `PREFIX`."""

        async def send_with_vary(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"vary", b"Accept")]
            await send(message)

        share_id = _share_id(scope)
        if share_id and _prefers_html(Headers(scope=scope).get("accept", "")):
            scope["uhp.operation"] = "getSharedSession"
            reply = await self._page(share_id, is_head=scope["method"] == "HEAD")
            await reply(scope, receive, send)
        else:
            await self._api(scope, receive, send_with_vary)

    async def _page(self, share_id: str, *, is_head: bool) -> Response:
        threads.work_for("readers of pages")
        headers = _PRIVATE | await threads.run_step(_headers)
        try:
            session, pages = await self._sessions.open_share(share_id)
        except Exception as error:  # noqa: BLE001  # A browser gets a page for any.
            refusal = error if isinstance(error, errors.APIError) else log_crash(error)
            status = refusal.status
            body = await _render("unavailable.html", is_gone=status == 404)
            return Response(body, status, headers, "text/html")
        parts = iter(()) if is_head else _parts(session, pages)
        return StreamingResponse(parts, 200, headers, "text/html")


def _share_id(scope: Scope) -> str | None:
    is_read = scope.get("method") in ("GET", "HEAD")
    link = _LINK.fullmatch(own_path(scope)) if is_read else None
    return link[1] if link else None


def _prefers_html(accept: str) -> bool:
    """Say whether an `Accept` header names HTML, and likes it better than JSON."""
    weights = {}
    for choice in accept.lower().replace(" ", "").split(","):
        with suppress(ValueError):
            weights[choice.partition(";")[0]] = float(choice.partition(";q=")[2] or 1)
    html = weights.get("text/html", 0)
    if "application/json" in weights:
        return html > weights["application/json"]
    return html > 0 and html >= weights.get("application/*", weights.get("*/*", 0))


async def _parts(
    session: models.SharedSession, pages: AsyncIterator[json_lists.Page]
) -> AsyncIterator[bytes]:
    """Yield the page a turn at a time, and only as fast as it is read."""
    yield await _render("share_start.html", session=session)
    number = 0
    async for page in pages:
        for turn in await _turns_in(page):
            number += 1
            yield await _render(
                "share_turn.html", turn=turn, number=number, limit=_MAX_TEXT_CHARACTERS
            )
    yield await _render("share_end.html", count=number)


async def _turns_in(page: json_lists.Page) -> list[dict[str, Any]]:
    """Parse the very JSON that programs get, so that the page cannot show more than that."""
    if isinstance(page, bytes):
        return await threads.compute(len(page), _parse_all, page)
    start = bytearray()
    async for chunk in page:
        start += chunk
        if len(start) > _MAX_TURN_BYTES:
            break
    return [await threads.run_computation(_parse_start, start)]


def _parse_all(page: bytes) -> list[dict[str, Any]]:
    return list(long_json.loads(b"[%b]" % page))


def _parse_start(start: bytearray) -> dict[str, Any]:
    # The cut may fall within a character.
    turn = from_json(start.decode(errors="ignore"), allow_partial="trailing-strings")
    return {**turn, "is_cut": len(start) > _MAX_TURN_BYTES}


async def _render(template: str, **values: object) -> bytes:
    def render() -> bytes:
        from uhpkit._http.pages import rendering

        return rendering.render(template, **values)

    return await threads.run_computation(render)


def _headers() -> dict[str, str]:
    # Imported on first use, and on this thread, so that a server starts without it.
    from uhpkit._http.pages import rendering

    return rendering.headers()
