"""Ends the tasks and builds that no worker will end. None of them is ever run again."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from uhpkit._cluster import dispatches, fencing, payload
from uhpkit._environments.building.builder import INTERRUPTED, EnvironmentBuilder
from uhpkit._environments.store import builds
from uhpkit._store.database import StorageFailed
from uhpkit._store.postgres.database import Postgres
from uhpkit._tasks import lifecycle
from uhpkit._tasks.execution.recovery import Recovery
from uhpkit._tasks.hooks import TaskHooks
from uhpkit._tasks.resources import Resources
from uhpkit._telemetry import logs
from uhpkit._telemetry.metrics import ClusterStats
from uhpkit._util import threads

log = logging.getLogger("uhpkit")

_PERIOD_SECONDS = 1
_AT_ONCE = 20
_OUTCOMES = {
    "cancelled": lifecycle.CANCELLED,
    "timeout": lifecycle.TIMED_OUT,
    "interrupted": lifecycle.INTERRUPTED,
}
_NEVER_TAKEN = builds.BuildResult("No worker took the build in time.")


class Reaper:
    """A replica's watch over the workers: it counts them, and ends what they abandon."""

    def __init__(
        self,
        resources: Resources,
        database: Postgres,
        hooks: Sequence[TaskHooks],
        builder: EnvironmentBuilder,
    ) -> None:
        self._metrics = resources.metrics
        self._database = database
        self._hooks = hooks
        self._builder = builder
        finish = partial(dispatches.finish, is_fenced=True)
        self._recovery = Recovery(resources, finish)
        # This process may be starting because an outage has just ended.
        self._doubts_until = time.monotonic() + fencing.RECONNECT_SECONDS
        ages = range(fencing.ALIVE_SECONDS, 0, -_PERIOD_SECONDS)
        self._answered_at = deque((time.monotonic() - age for age in ages), len(ages))

    @property
    def heard_since(self) -> float:
        """A worker heard after this is alive. It stands still during an outage."""
        return self._answered_at[0]

    @property
    def _trusts_silence(self) -> bool:
        """False soon after an outage, when every worker's heartbeat is old."""
        return time.monotonic() > self._doubts_until

    async def keep_checking(self) -> None:
        """Count the workers each second, and reap whenever there is abandoned work."""
        self._metrics.cluster = ClusterStats(0, 0)
        while True:
            started, stats = time.monotonic(), None
            with suppress(StorageFailed):
                stats = await self._database.read(
                    fencing.worker_stats, self._trusts_silence
                )
            now = time.monotonic()
            if not stats or now - started > fencing.RECONNECT_SECONDS:
                self._doubts_until = now + fencing.RECONNECT_SECONDS
            else:
                self._answered_at.append(now)
                self._metrics.cluster = ClusterStats(stats.alive, stats.waiting)
                if stats.abandoned:
                    await self.reap()
            await asyncio.sleep(_PERIOD_SECONDS)

    async def reap(self) -> None:
        """Fence and end all abandoned work. After an outage, the next round goes on."""
        with suppress(StorageFailed):
            while jobs := await fencing.fence(
                self._database, self._trusts_silence, _AT_ONCE
            ):
                await asyncio.gather(*map(self._end, jobs))

    async def _end(self, job: fencing.FencedJob) -> None:
        if job.reason == "interrupted":
            log.warning("The worker of %s has gone, so it fails", job.key)
        try:
            encoded = await self._database.read_large(fencing.payload_of, job.key)
            if encoded is None:
                return
            if encoded:
                await self._end_task(job, encoded)
            else:
                result = _NEVER_TAKEN if job.reason == "timeout" else INTERRUPTED
                await self._builder.end(dispatches.build_of(job.key), result)
            await self._database.write(dispatches.release, job.key, is_fenced=True)
        except StorageFailed:
            raise
        except Exception:
            log.exception("%s could not be ended yet", job.key)

    async def _end_task(self, job: fencing.FencedJob, encoded: bytes) -> None:
        outcome = _OUTCOMES[job.reason]
        try:
            header = await threads.compute(len(encoded), payload.decode_header, encoded)
        except (ValueError, LookupError, TypeError):
            log.exception("The job of %s is unreadable", job.key)
            await self._recovery.end(job.key, outcome)
            return
        logs.new_context(request_id=header.request_id, **header.ref._asdict())
        await self._recovery.end(job.key, outcome, header.base_url)
        for hooks in self._hooks:
            await hooks.finished(header.model_extra or {})
