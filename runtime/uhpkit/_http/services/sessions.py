"""The Sessions chapter: listing, turns, cancelling, deleting and share links."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress
from itertools import groupby

from uhpkit._http import json_lists, recorded, turn_items
from uhpkit._http.context import Service
from uhpkit._store import responses, sessions, skeletons, turns
from uhpkit._tasks.response import reading
from uhpkit._tasks.response.event_log import EventLog
from uhpkit._tasks.response.reading import ResponseSource
from uhpkit._util import long_json, threads
from uhpkit._util.errors import invalid
from uhpkit._util.json import loads
from uhpkit_api import errors, models
from uhpkit_api.server import Call, RecordedJson, SessionsApi

_CURSOR = re.compile(r"(hsess[0-9a-f]{32})?")
_CANCEL_SECONDS = 0.8


class SessionsService(Service, SessionsApi):
    """Answers for sessions, and cancels responses, which the protocol puts here."""

    async def _get(self, call: Call, session_id: str) -> sessions.SessionRow:
        cutoff = self._resources.expiry_cutoff
        return await self._database.read(
            sessions.get, call.principal, session_id, cutoff
        )

    async def list_sessions(
        self,
        call: Call,
        *,
        limit: int = 20,
        cursor: str | None = None,
        harness: str | None = None,
    ) -> models.SessionList:
        if not _CURSOR.fullmatch(cursor or ""):
            raise invalid("cursor", "is not from this server")
        # SESS-4: one row more than a page tells whether it is the last.
        rows = await self._database.read(
            sessions.page,
            call.principal,
            self._resources.expiry_cutoff,
            cursor or "",
            harness or "",
            limit + 1,
        )
        return models.SessionList(
            sessions=[_session(row) for row in rows[:limit]],
            next_cursor=rows[limit - 1].id if len(rows) > limit else None,
        )

    async def get_session(self, call: Call, *, session_id: str) -> models.Session:
        return _session(await self._get(call, session_id))

    async def get_session_turns(
        self, call: Call, *, session_id: str
    ) -> json_lists.Reply:
        await self._get(call, session_id)
        pages = self._turns(session_id, turn_items.for_owner)
        return await json_lists.of_pages(models.TurnList(turns=[]), "turns", pages)

    async def _turns(
        self, session_id: str, show: Callable[[turns.TurnRow], models.TurnItem]
    ) -> AsyncIterator[json_lists.Page]:
        """Yield the JSON of a session's turns, a page at a time."""
        read, number = self._database.read_large, 0
        while rows := await read(turns.page_after, session_id, number):
            number = rows[-1].number
            running = None
            if rows[-1].status == "in_progress":
                running = await self._components.dispatcher.follow(rows[-1].id)
                body = await self._progress(running, rows[-1].id)
                rows[-1] = rows[-1]._replace(body=body)
            for is_whole, group in groupby(rows, _is_whole):
                some = list(group)
                if is_whole:
                    size = sum(row.size for row in some)
                    yield await threads.compute(size, _encoded, some, show)
                    continue
                for row in some:
                    source = running if running and row is rows[-1] else row.id
                    yield await self._large_turn(row, source, show)

    async def _progress(
        self, running: EventLog | None, response_id: str
    ) -> bytes | None:
        """Return the body of a response whose task was running a moment ago."""
        if running:
            return await running.current()
        with suppress(errors.ResponseNotFoundError):
            return await self._database.read(responses.skeleton, response_id)
        return None

    async def _large_turn(
        self,
        row: turns.TurnRow,
        source: ResponseSource,
        show: Callable[[turns.TurnRow], models.TurnItem],
    ) -> json_lists.Page:
        """Return a turn that is made of placeholders, whose texts are read as it is sent."""
        response = skeletons.decode(row.body or b"")
        try:
            items = reading.items(self._database, source, response)
            response["output"] = [item async for item in items]
        except errors.ResponseNotFoundError:  # It has been deleted meanwhile.
            return b""

        def encode() -> bytes:
            shown = row._replace(body=long_json.dumps(response))
            return skeletons.of_json(_encoded([shown], show))

        skeleton = await threads.run_bulk(encode)
        return reading.reader(self._database, source).chunks(skeleton)

    async def cancel_response(  # type: ignore[override]
        self, call: Call, *, response_id: str
    ) -> models.Response | RecordedJson:
        source, skeleton = await self.cancel(call, response_id)
        if not skeletons.is_whole(skeleton):
            return recorded.body(skeleton, reading.reader(self._database, source))
        # It may have been made under any version, with keys that were the caller's own.
        oldest = {"version": call.discovery["versions"][0]}
        return models.Response.model_validate(loads(skeleton), context=oldest)

    async def cancel(
        self, call: Call, response_id: str
    ) -> tuple[ResponseSource, bytes]:
        """Stop a task if it is running. Return where to read its response, and its body."""
        row = await self._database.read(
            responses.get, call.principal, response_id, self._resources.expiry_cutoff
        )
        if row.status == "in_progress":
            event_log = await self._components.dispatcher.cancel(row.id)
            if event_log:
                return event_log, await ending_or_progress(event_log)
        return row.id, await self._database.read(responses.skeleton, row.id)  # SESS-8

    async def cancel_session(
        self, call: Call, *, session_id: str
    ) -> models.SessionCancelled:
        status = (await self._get(call, session_id)).status
        event_log = await self._components.remover.cancel_task(session_id)
        if event_log:
            status = skeletons.decode(await ending_or_progress(event_log))["status"]
        return models.SessionCancelled(id=session_id, status=status)

    async def delete_session(
        self, call: Call, *, session_id: str
    ) -> models.SessionDeleted:
        await self._components.remover.delete(call.principal, session_id)
        return models.SessionDeleted(id=session_id, deleted=True)

    async def delete_trace(
        self, call: Call, *, session_id: str
    ) -> models.SessionDeleted:
        return await self.delete_session(call, session_id=session_id)

    async def share_session(
        self, call: Call, *, session_id: str, body: models.ShareRequest | None = None
    ) -> models.SessionShare:
        if body and not body.enabled:
            return await self.revoke_session_share(call, session_id=session_id)
        cutoff = self._resources.expiry_cutoff
        return _share(
            await self._database.write(
                sessions.share, call.principal, session_id, cutoff
            )
        )

    async def get_session_share(
        self, call: Call, *, session_id: str
    ) -> models.SessionShare:
        cutoff = self._resources.expiry_cutoff
        link = await self._database.read(
            sessions.share_id, call.principal, session_id, cutoff
        )
        if not link:
            raise errors.InvalidRequestError(
                "The session is not shared.", code="uhpkit_not_shared", status=404
            )
        return _share(link)

    async def revoke_session_share(
        self, call: Call, *, session_id: str
    ) -> models.SessionShare:
        cutoff = self._resources.expiry_cutoff
        link = await self._database.write(
            sessions.unshare, call.principal, session_id, cutoff
        )
        return _share(link or "", enabled=False)

    async def get_shared_session(
        self, call: Call, *, share_id: str
    ) -> json_lists.Reply:
        shared, pages = await self.open_share(share_id)
        call.reply_headers["cache-control"] = "no-store"
        return await json_lists.of_pages(shared, "turns", pages)

    async def open_share(
        self, share_id: str
    ) -> tuple[models.SharedSession, AsyncIterator[json_lists.Page]]:
        """Return what a share link shows: the session, and the JSON of its turns."""
        row = await self._database.read(
            sessions.shared, share_id, self._resources.expiry_cutoff
        )
        # Anyone may have the link, and its readers must not use up the owner's threads.
        threads.work_for(f"readers of {row.principal}")
        session = _session(row)
        shared = models.SharedSession(
            id=share_id,
            object="session.shared",
            title=session.title,
            status=session.status,
            created_at=session.created_at,
            updated_at=session.updated_at,
            turns=[],
        )
        return shared, self._turns(row.id, turn_items.for_share)


async def ending_or_progress(event_log: EventLog) -> bytes:
    """Return a stopped task's ending, unless its files take too long to copy (SESS-7)."""
    with suppress(TimeoutError):
        return await asyncio.wait_for(event_log.result(), _CANCEL_SECONDS)
    return event_log.committed()


def _session(row: sessions.SessionRow) -> models.Session:
    return models.Session(
        id=row.id,
        object="session",
        harness_id=row.harness_id,
        branched_from=loads(row.branched_from) if row.branched_from else None,
        environment=row.environment_id,
        title=(row.title or b"").decode(),
        status=row.status,
        created_at=row.created_at,
        updated_at=int(row.updated_at),
    )


def _is_whole(row: turns.TurnRow) -> bool:
    return skeletons.is_whole(row.body or b"")


def _encoded(
    rows: Sequence[turns.TurnRow], show: Callable[[turns.TurnRow], models.TurnItem]
) -> bytes:
    return json_lists.encode(show(row) for row in rows if row.body)


def _share(link: str, *, enabled: bool = True) -> models.SessionShare:
    url = f"/v1/shares/{link}" if link else ""
    return models.SessionShare(
        id=link, url=url, object="session.share", enabled=enabled
    )
