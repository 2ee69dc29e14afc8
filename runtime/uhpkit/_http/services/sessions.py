import asyncio
import re
from contextlib import suppress
from typing import Any

from uhpkit._http.context import Service
from uhpkit._store import responses, sessions
from uhpkit._tasks.response.builder import Item, output_text
from uhpkit._tasks.response.event_log import EventLog
from uhpkit._util.json import loads
from uhpkit_api import errors, models
from uhpkit_api.server import Call, SessionsApi

_CURSOR = re.compile(r"(hsess[0-9a-f]{32})?")
_CANCEL_SECONDS = 0.8
_MOUNTED = ("environment", "environment_version")
_CITED = ("container_id", "file_id", "filename")


class SessionsService(Service, SessionsApi):
    async def _get(self, call: Call, session_id: str) -> sessions.SessionRow:
        cutoff = self._engine.cutoff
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
            raise errors.InvalidInputError(
                "'cursor' is not from this server.", param="cursor"
            )
        # SESS-4: one row more than a page tells whether it is the last.
        rows = await self._database.read(
            sessions.page,
            call.principal,
            self._engine.cutoff,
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
    ) -> models.TurnList:
        await self._get(call, session_id)
        turns = await self._turns(session_id)
        return models.TurnList.model_validate({"turns": turns})

    async def _turns(self, session_id: str) -> list[dict[str, Any]]:
        turns = []
        for row in await self._database.read(responses.turns, session_id):
            if row.body:
                turns.append(_turn(row, loads(row.body)))
            elif run := await self._engine.live(row.id, row.status):
                turns.append(_turn(row, loads(await run.current())))
        return turns

    async def cancel_response(self, call: Call, *, response_id: str) -> models.Response:
        stored = loads(await self.cancel(call, response_id))
        # It may have been made under any version, with keys that were the caller's own.
        oldest = {"version": call.discovery["versions"][0]}
        return models.Response.model_validate(stored, context=oldest)

    async def cancel(self, call: Call, response_id: str) -> bytes:
        """Stop a task if it is running, and give its response's JSON."""
        engine = self._engine
        row = await engine.database.read(
            responses.get, call.principal, response_id, engine.cutoff
        )
        if run := await engine.cancel(row.id, row.status):
            return await _soon(run)
        return await engine.database.read(responses.body, response_id)  # SESS-8

    async def cancel_session(
        self, call: Call, *, session_id: str
    ) -> models.SessionCancelled:
        status = (await self._get(call, session_id)).status
        if run := await self._engine.cancel_session(session_id):
            status = loads(await _soon(run))["status"]
        return models.SessionCancelled(id=session_id, status=status)

    async def delete_session(
        self, call: Call, *, session_id: str
    ) -> models.SessionDeleted:
        await self._engine.delete_session(call.principal, session_id)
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
        cutoff = self._engine.cutoff
        return _share(
            await self._database.write(
                sessions.share, call.principal, session_id, cutoff
            )
        )

    async def get_session_share(
        self, call: Call, *, session_id: str
    ) -> models.SessionShare:
        cutoff = self._engine.cutoff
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
        cutoff = self._engine.cutoff
        link = await self._database.write(
            sessions.unshare, call.principal, session_id, cutoff
        )
        return _share(link or "", enabled=False)

    async def get_shared_session(
        self, call: Call, *, share_id: str
    ) -> models.SharedSession:
        row = await self._database.read(sessions.shared, share_id, self._engine.cutoff)
        # SESS-11: a tool's arguments and results are where secrets would be.
        turns = [
            {key: turn[key] for key in turn if key not in _MOUNTED}
            | {"tools": [{"name": tool["name"]} for tool in turn["tools"]]}
            | {"files": [{"filename": file["filename"]} for file in turn["files"]]}
            for turn in await self._turns(row.id)
        ]
        call.reply_headers["cache-control"] = "no-store"
        view = _session(row).model_dump(exclude={"harness_id", "environment"})
        return models.SharedSession.model_validate(
            view | {"id": share_id, "object": "session.shared", "turns": turns}
        )


async def _soon(run: EventLog) -> bytes:
    """SESS-7: the ending of a stopped task, unless its files take long to copy."""
    with suppress(TimeoutError):
        return await asyncio.wait_for(run.result(), _CANCEL_SECONDS)
    return run.committed()


def _session(row: sessions.SessionRow) -> models.Session:
    return models.Session(
        id=row.id,
        object="session",
        harness_id=row.harness_id,
        environment=row.environment_id,
        title=(row.title or b"").decode(),
        status=row.status,
        created_at=row.created_at,
        updated_at=int(row.updated_at),
    )


def _turn(row: responses.TurnRow, response: Item) -> dict[str, Any]:
    tools: dict[str, Item] = {}
    files: list[Item] = []
    metadata = response["metadata"]
    # Either of these alone is the caller's own key, from before there were environments.
    is_mounted = all(key in metadata for key in _MOUNTED)
    for item in response["output"]:
        if item["type"] == "function_call":
            tools[item["call_id"]] = {
                k: item[k] for k in ("call_id", "name", "arguments")
            }
        elif item["type"] == "function_call_output":
            tools[item["call_id"]]["output"] = item["output"]
        for part in item.get("content", ()):
            files += [
                {key: each[key] for key in _CITED} for each in part["annotations"]
            ]
    return {
        "id": row.id,
        "status": response["status"],
        "user": loads(row.exchanges)[-1][0],
        "assistant": output_text(response),
        "tools": list(tools.values()),
        "files": files,
        "created_at": row.created_at,
        "completed_at": row.completed_at,
        **{key: metadata[key] for key in _MOUNTED if is_mounted},
    }


def _share(link: str, *, enabled: bool = True) -> models.SessionShare:
    url = f"/v1/shares/{link}" if link else ""
    return models.SessionShare(
        id=link, url=url, object="session.share", enabled=enabled
    )
