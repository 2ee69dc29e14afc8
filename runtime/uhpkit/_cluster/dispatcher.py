"""Sends a replica's tasks and builds to the workers, through the database."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from functools import partial

from uhpkit._cluster import dispatches, payload
from uhpkit._cluster.batches import AdmissionWriter
from uhpkit._cluster.feeds import FeedRelay
from uhpkit._cluster.reaper import Reaper
from uhpkit._cluster.relay import EventRelay
from uhpkit._environments.building.builder import EnvironmentBuilder
from uhpkit._environments.store.builds import BuildKey
from uhpkit._store.postgres.database import Postgres
from uhpkit._tasks.dispatcher import admission_limits
from uhpkit._tasks.hooks import TaskHooks
from uhpkit._tasks.resources import Resources
from uhpkit._tasks.response.event_log import EventLog
from uhpkit._tasks.response.feeds import FeedBatch, FeedKey, Feeds
from uhpkit._tasks.spec import PendingTask
from uhpkit._util import long_json, threads

# Time for a balancer to see that this replica is not ready.
_NOTICE_SECONDS = 2


class QueueDispatcher:
    """The `Dispatcher` of a replica, which accepts tasks and runs none."""

    def __init__(
        self,
        resources: Resources,
        database: Postgres,
        hooks: Sequence[TaskHooks],
        builder: EnvironmentBuilder,
    ) -> None:
        self.feeds = Feeds()
        self._resources = resources
        self._database = database
        self._admissions = AdmissionWriter(database)
        self._relay = EventRelay(database)
        self._feed_relay = FeedRelay(database, self._relay, self.feeds)
        self._reaper = Reaper(resources, database, hooks, builder)

    def start(self) -> None:
        """Start the loops that fetch workers' events and end abandoned work."""
        background = self._resources.background
        background.supervise(self._relay.keep_fetching)
        background.supervise(self._relay.keep_polling)
        background.supervise(partial(self._relay.keep_listening, self._feed_relay.wake))
        background.supervise(self._reaper.keep_checking)

    async def submit(self, task: PendingTask) -> EventLog | str:
        # No task depends on this process, so it refuses none while it still listens.
        principal = task.spec.ref.principal
        limits = admission_limits(self._resources, principal, is_draining=False)
        terms = dispatches.AdmissionTerms(
            limits, self._reaper.heard_since, self._resources.keyring
        )
        if task.is_large:
            encoded = await threads.run_computation(
                payload.encode, task.spec, long_json.dumps
            )
        else:
            encoded = payload.encode(task.spec)
        # It is followed first, as a quick worker may notify before we have our answer.
        event_log = self._relay.event_log(task.spec.ref.response_id)
        response_id = await self._admissions.admit(task, encoded, terms)
        if response_id != task.spec.ref.response_id:
            return response_id
        if not event_log.events:
            event_log.publish(task.builder.events)
        return event_log

    async def submit_build(self, principal: str, environment_id: str) -> BuildKey:
        """Record a new build of an environment, and queue it for a worker."""
        limits = self._resources.settings.limits_of(principal)
        heard_since = self._reaper.heard_since
        return await self._database.write(
            dispatches.start_build, principal, environment_id, limits, heard_since
        )

    async def follow(self, response_id: str) -> EventLog | None:
        return await self._relay.catch_up(response_id)

    async def cancel(self, response_id: str) -> EventLog | None:
        event_log = await self.follow(response_id)
        if event_log:
            has_no_worker = await dispatches.cancel(self._database, response_id)
            if has_no_worker:
                self._resources.background.spawn(self._reaper.reap())
        return event_log

    async def listen(self, key: FeedKey) -> AsyncIterator[FeedBatch]:
        batches = self.feeds.listen(key)
        if await self._feed_relay.open(key):
            self._resources.background.spawn(self._feed_relay.keep_relaying(key))
        return batches

    async def wait_for_harness(self, session_id: str) -> None:
        """Return at once, as no harness runs here."""

    async def drain(self, deadline: float) -> float:
        seconds = max(deadline - asyncio.get_running_loop().time(), 0)
        notice = min(seconds, _NOTICE_SECONDS)
        await asyncio.sleep(notice)
        self.feeds.close()
        return seconds - notice

    async def close(self) -> None:
        """Return at once, as no harness runs here."""
