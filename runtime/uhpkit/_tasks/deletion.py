"""Removes sessions and responses, in steps between which others' writes go on."""

import asyncio
import logging
import time

from uhpkit._store import leftovers, responses, sessions
from uhpkit._store.database import Database
from uhpkit._tasks.dispatcher import Dispatcher
from uhpkit._tasks.files import stored_content
from uhpkit._tasks.resources import Resources
from uhpkit._tasks.response.event_log import EventLog

log = logging.getLogger("uhpkit")


class SessionRemover:
    """Removes a session: first its running task, then its files, then its rows."""

    def __init__(self, resources: Resources, dispatcher: Dispatcher) -> None:
        self._resources = resources
        self._database = resources.database
        self._dispatcher = dispatcher

    async def cancel_task(self, session_id: str) -> EventLog | None:
        """Stop a session's running task and return its event log, if it has one."""
        running = await self._database.read(sessions.running_response, session_id)
        return await self._dispatcher.cancel(running) if running else None

    async def delete(self, principal: str, session_id: str) -> None:
        """Delete a caller's session. It goes on even if the caller hangs up."""
        deleting = self._resources.background.spawn(self._delete(principal, session_id))
        await asyncio.shield(deleting)

    async def _delete(self, principal: str, session_id: str) -> None:
        await self._database.write(sessions.begin_deletion, principal, session_id)
        await self.remove(session_id)
        await self._database.checkpoint()

    async def remove(self, session_id: str) -> None:
        """Remove a session that the store has marked as deleting or expiring."""
        event_log = await self.cancel_task(session_id)
        if event_log:
            await event_log.result()
        await self._dispatcher.wait_for_harness(session_id)
        try:
            await stored_content.remove_session_files(self._resources, session_id)
        except OSError as error:
            # A harness may still be writing. Each sweep tries again.
            log.warning("Session %s could not be removed yet: %s", session_id, error)
        else:
            await self._remove_rows(session_id)

    async def _remove_rows(self, session_id: str) -> None:
        turn: int | None = 0
        while turn is not None:
            removed = await self._database.write(sessions.remove_some, session_id, turn)
            for response_id in removed.with_leftovers:
                await _remove_leftovers(self._database, response_id)
            turn = removed.last_turn


async def delete_response(
    resources: Resources, principal: str, response_id: str
) -> None:
    """Delete a caller's response. A sweep finishes this if it is cut short."""
    database = resources.database
    await database.write(
        responses.delete, principal, response_id, resources.expiry_cutoff
    )
    await _remove_leftovers(database, response_id)
    await database.checkpoint()


async def remove_due_leftovers(database: Database) -> None:
    """Remove what is left of large responses that are gone, or were never admitted."""
    for response_id in await database.read(leftovers.due, time.time()):
        await _remove_leftovers(database, response_id)


async def _remove_leftovers(database: Database, response_id: str) -> None:
    while await database.write(leftovers.remove_some, response_id):
        pass
