"""Removes what has expired, and what an interrupted removal left behind."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial

from uhpkit._store import expiry, files, sessions
from uhpkit._store.database import Sql, StorageFailed
from uhpkit._tasks.deletion import SessionRemover, remove_due_leftovers
from uhpkit._tasks.files import stored_content
from uhpkit._tasks.hooks import TaskHooks
from uhpkit._tasks.resources import Resources
from uhpkit._util import filesystem, threads
from uhpkit._util.background import logged_failure

_LEFTOVERS_SECONDS = 1


class Sweeper:
    """A server's periodic clean-up. `steps` are further writes to make in each sweep.

    Each is repeated for as long as it returns True.
    """

    def __init__(
        self,
        resources: Resources,
        remover: SessionRemover,
        hooks: Sequence[TaskHooks],
        steps: Sequence[Callable[[Sql, float], bool]] = (),
    ) -> None:
        self._resources = resources
        self._remover = remover
        self._hooks = hooks
        self._steps = [*steps, expiry.expire_some_keys]

    async def keep_sweeping(self, seconds: float) -> None:
        """Sweep this often for ever, or more often if something expires sooner."""
        settings = self._resources.settings
        lifetimes = (settings.session_seconds or seconds, settings.upload_seconds)
        while True:
            await asyncio.sleep(max(min(seconds, *lifetimes), 1))
            await self.sweep()

    async def sweep(self) -> None:
        """Remove expired keys, uploads and sessions, and let each sub-protocol sweep.

        What fails is left to the next sweep. On a full disk, the rest may be what makes room.
        """
        database = self._resources.database
        parts: list[Callable[[], Awaitable[None]]] = [
            self._remove_sessions,
            self._expire_uploads,
            *(hooks.sweep for hooks in self._hooks),
            *(partial(self._repeat, step) for step in self._steps),
            partial(remove_due_leftovers, database),
        ]
        for part in parts:
            with logged_failure("A sweep failed in part"), suppress(StorageFailed):
                await part()
        await database.checkpoint()

    async def keep_removing_leftovers(self) -> None:
        """Finish the removal of large responses, such as those that were not to be stored."""
        while True:
            await asyncio.sleep(_LEFTOVERS_SECONDS)
            with suppress(StorageFailed):
                await remove_due_leftovers(self._resources.database)

    async def _repeat(self, step: Callable[[Sql, float], bool]) -> None:
        now = time.time()
        while await self._resources.database.write_large(step, now):
            pass

    async def _remove_sessions(self) -> None:
        database, cutoff = self._resources.database, self._resources.expiry_cutoff
        after: str | None = ""
        while cutoff and after is not None:
            after = await database.write(sessions.begin_expiry, cutoff, after)
        for session_id in await database.read_large(
            sessions.being_removed, time.time()
        ):
            with (
                logged_failure(f"Session {session_id} could not be removed yet"),
                suppress(StorageFailed),
            ):
                await self._remover.remove(session_id)

    async def _expire_uploads(self) -> None:
        resources, database = self._resources, self._resources.database
        cutoff = time.time() - resources.settings.upload_seconds
        while expired := await database.read_large(files.expired_uploads, cutoff):
            await stored_content.remove_uploads(resources, expired)

    async def remove_orphans(self, before: float) -> None:
        """Remove files that dead processes made before this time, and never recorded."""
        recorded = await self._resources.database.read(files.upload_ids)
        uploads = self._resources.folder.uploads
        await threads.run_bulk(filesystem.prune, uploads, recorded, before)
        # It is safe at any time and looks at every stored file, so nothing waits for it.
        self._resources.background.spawn(stored_content.remove_orphans(self._resources))
        for hooks in self._hooks:
            await hooks.remove_orphans(before)
