"""What services ask of the tasks and builds, wherever those run."""

import asyncio
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import cached_property

from uhpkit._environments import removal
from uhpkit._store import builds, environments, files, responses, sessions, tasks
from uhpkit._store.database import StorageFailed
from uhpkit._tasks.resources import Resources
from uhpkit._tasks.response.event_log import EventLog
from uhpkit._tasks.response.feeds import Feeds
from uhpkit._tasks.spec import PendingTask
from uhpkit._util import filesystem

log = logging.getLogger("uhpkit")


class Dispatcher(Resources, ABC):
    _sweep_seconds: float = 300

    @cached_property
    def feeds(self) -> Feeds:
        return Feeds()

    @abstractmethod
    async def start(self) -> None: ...

    @abstractmethod
    async def submit(self, order: PendingTask) -> EventLog | str:
        """The new task, or the id of the response that the same key started before."""

    @abstractmethod
    async def live(self, response_id: str, status: str) -> EventLog | None:
        """A task whose status was just read. None if the store has its ending."""

    @abstractmethod
    async def cancel(self, response_id: str, status: str) -> EventLog | None:
        """As `live`, but stop the task."""

    @abstractmethod
    async def listen(self, harness_id: str) -> AsyncIterator[list[bytes]]:
        """The events of a harness's tasks from now on."""

    @abstractmethod
    async def start_build(
        self, principal: str, environment_id: str
    ) -> builds.BuildKey: ...

    @abstractmethod
    async def spend_request(self, principal: str, per_minute: int) -> float:
        """Zero, or else the seconds until the principal may make a request."""

    async def _await_straggler(self, session_id: str) -> None:
        """Give a harness that ignores cancellation a moment, if it runs here."""

    def _terms(self, *, is_draining: bool) -> tasks.AdmissionLimits:
        most = self.settings.max_storage_bytes, self.settings.max_running_tasks
        return tasks.AdmissionLimits(*most, self.cutoff, is_draining)

    async def cancel_session(self, session_id: str) -> EventLog | None:
        running = await self.database.read(sessions.running_response, session_id)
        return await self.cancel(running, "in_progress") if running else None

    async def delete_session(self, principal: str, session_id: str) -> None:
        async def delete() -> None:
            await self.database.write(sessions.begin_deletion, principal, session_id)
            await self._remove(session_id)
            await self.database.scrub()

        await asyncio.shield(self.spawn(delete()))

    async def _remove(self, session_id: str) -> None:
        if task := await self.cancel_session(session_id):
            await task.result()
        await self._await_straggler(session_id)
        try:
            await asyncio.to_thread(
                filesystem.remove, self.folder.sessions / session_id
            )
        except OSError as error:
            # A harness may still be writing. Each sweep tries again.
            log.warning("Session %s could not be removed yet: %s", session_id, error)
        else:
            await self.database.write(sessions.finish_removal, session_id)

    async def delete_environment(self, principal: str, environment_id: str) -> None:
        await self.database.write(
            environments.begin_deletion, principal, environment_id
        )
        await self.continue_deletion(environment_id)
        await self.database.scrub()

    async def _clear_litter(self, before: float) -> None:
        """Remove files that dead processes made before that time, and never recorded."""
        recorded = await self.database.read(files.upload_ids)
        await asyncio.to_thread(filesystem.prune, self.folder.uploads, recorded, before)
        await removal.clear_litter(self.database, self.folder, before)

    async def _keep_sweeping(self) -> None:
        settings = self.settings
        periods = (
            self._sweep_seconds,
            settings.session_seconds,
            settings.upload_seconds,
        )
        while True:
            await asyncio.sleep(max(min(filter(None, periods)), 1))
            with suppress(StorageFailed):
                await self._sweep()

    async def _sweep(self) -> None:
        write, now = self.database.write, time.time()
        await write(responses.expire_keys, now)
        for file_id in await write(
            files.expire_uploads, now - self.settings.upload_seconds
        ):
            self.folder.file(file_id, None).unlink(missing_ok=True)
        if self.cutoff:
            await write(sessions.begin_expiry, self.cutoff)
        for session_id in await self.database.read(sessions.being_removed):
            await self._remove(session_id)
        for key, phase in (await self.database.read(environments.phases)).items():
            if phase == "deleting":
                await self.continue_deletion(key)
        await self.database.scrub()
