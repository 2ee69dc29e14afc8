"""The engine of a server that accepts requests, and leaves the work to workers."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial

from uhpkit._cluster import dispatches, queries
from uhpkit._cluster.reaper import Reaper
from uhpkit._cluster.relay import Relay
from uhpkit._cluster.volume import is_ours
from uhpkit._cluster.watches import Watches
from uhpkit._settings import Settings
from uhpkit._store import builds, tasks
from uhpkit._store.database import StorageFailed
from uhpkit._store.folder import DataFolder
from uhpkit._store.postgres import Postgres
from uhpkit._tasks.dispatcher import Dispatcher
from uhpkit._tasks.response.event_log import EventLog
from uhpkit._tasks.spec import PendingTask

_LINGER_SECONDS = 60
# Younger files may be another process's work in hand.
_LITTER_SECONDS = 24 * 3600
# Time for a balancer to see that this replica is not ready.
_NOTICE_SECONDS = 2


class QueueDispatcher(Dispatcher):
    _sweep_seconds = 30

    def __init__(
        self, database: Postgres, folder: DataFolder, settings: Settings
    ) -> None:
        finish = partial(dispatches.finish, is_condemned=True)
        super().__init__(database, folder, settings, finish)
        self._postgres = database
        self._relay = Relay(database)
        self._watches = Watches(database, self._relay, self.feeds)
        self._reaper = Reaper(self, database)

    async def start(self) -> None:
        self.spawn(self._tidy(await is_ours(self.folder, self._postgres)))
        self.keep(self._relay.keep_fetching)
        self.keep(self._relay.keep_polling)
        self.keep(partial(self._relay.keep_listening, self._watches.poke))
        self.keep(self._reaper.keep_watch)
        self.keep(self._keep_sweeping)

    async def _tidy(self, owns_folder: bool) -> None:
        with suppress(StorageFailed, OSError):
            if owns_folder:
                await self._clear_litter(time.time() - _LITTER_SECONDS)
            await self._sweep()

    async def _sweep(self) -> None:
        before = time.time() - _LINGER_SECONDS
        await self.database.write(dispatches.purge_lingering, before)
        await super()._sweep()

    async def submit(self, order: PendingTask) -> EventLog | str:
        response_id, opening = order.brief.owner.response_id, order.fold.events
        answering = await self.database.write(
            dispatches.admit,
            order.admission,
            tasks.EventBatch(0, opening),
            self._terms(is_draining=False),
            order.brief.encoded(),
            order.brief.seconds,
            self._reaper.heard_since,
        )
        if answering != response_id:
            return answering
        transcript = self._relay.begin(response_id)
        if not transcript.published:
            transcript.publish(opening)
        self._relay.poke(response_id)  # A quick worker may have notified already.
        return transcript

    async def live(self, response_id: str, status: str) -> EventLog | None:
        is_running = status == "in_progress"
        return await self._relay.caught_up(response_id) if is_running else None

    async def cancel(self, response_id: str, status: str) -> EventLog | None:
        if transcript := await self.live(response_id, status):
            is_unattended = await self.database.write(dispatches.cancel, response_id)
            if is_unattended:
                self.spawn(self._reaper.reap())
        return transcript

    async def listen(self, harness_id: str) -> AsyncIterator[list[bytes]]:
        batches = self.feeds.listen(harness_id)
        if await self._watches.open(harness_id):
            self.spawn(self._watches.keep(harness_id))
        return batches

    async def start_build(self, principal: str, environment_id: str) -> builds.BuildKey:
        settings = self.settings
        terms = settings.max_storage_bytes, settings.max_running_builds
        return await self.database.write(
            dispatches.start_build,
            principal,
            environment_id,
            terms,
            settings.max_build_seconds,
            self._reaper.heard_since,
        )

    async def spend_request(self, principal: str, per_minute: int) -> float:
        is_spent = await self._postgres.alone(
            queries.spend_request, principal, per_minute
        )
        return 0 if is_spent else 60 / per_minute

    async def drain(self, seconds: float) -> float:
        """No task depends on this process, so it refuses none while it still listens."""
        self.is_draining = True
        await asyncio.sleep(notice := min(seconds, _NOTICE_SECONDS))
        self.feeds.close()
        return seconds - notice
