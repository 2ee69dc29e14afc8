"""Removes what has expired, and what an interrupted removal left behind."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from uhpkit._store import files, responses, sessions
from uhpkit._store.database import Sql, StorageFailed
from uhpkit._tasks.deletion import SessionRemover
from uhpkit._tasks.hooks import TaskHooks
from uhpkit._tasks.resources import Resources
from uhpkit._util import filesystem, threads


class Sweeper:
    """A server's periodic clean-up. `steps` are further writes to make in each sweep."""

    def __init__(
        self,
        resources: Resources,
        remover: SessionRemover,
        hooks: Sequence[TaskHooks],
        steps: Sequence[Callable[[Sql, float], None]] = (),
    ) -> None:
        self._resources = resources
        self._remover = remover
        self._hooks = hooks
        self._steps = [*steps, responses.expire_keys]

    async def keep_sweeping(self, seconds: float) -> None:
        """Sweep this often for ever, or more often if something expires sooner."""
        settings = self._resources.settings
        lifetimes = (settings.session_seconds or seconds, settings.upload_seconds)
        while True:
            await asyncio.sleep(max(min(seconds, *lifetimes), 1))
            with suppress(StorageFailed):
                await self.sweep()

    async def sweep(self) -> None:
        """Remove expired keys, uploads and sessions, and let each sub-protocol sweep."""
        resources, database = self._resources, self._resources.database
        now = time.time()
        for step in self._steps:
            await database.write(step, now)
        uploaded_before = now - resources.settings.upload_seconds
        for file_id in await database.write(files.expire_uploads, uploaded_before):
            resources.folder.file(file_id, None).unlink(missing_ok=True)
        if resources.expiry_cutoff:
            await database.write(sessions.begin_expiry, resources.expiry_cutoff)
        for session_id in await database.read(sessions.being_removed):
            await self._remover.remove(session_id)
        for hooks in self._hooks:
            await hooks.sweep()
        await database.checkpoint()

    async def remove_orphans(self, before: float) -> None:
        """Remove files that dead processes made before this time, and never recorded."""
        recorded = await self._resources.database.read(files.upload_ids)
        uploads = self._resources.folder.uploads
        await threads.run_bulk(filesystem.prune, uploads, recorded, before)
        for hooks in self._hooks:
            await hooks.remove_orphans(before)
