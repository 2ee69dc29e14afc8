"""Ends the tasks and builds that no worker will end. None of them is ever run again."""

import asyncio
import logging
import time
from collections import deque

from uhpkit._cluster import dispatches
from uhpkit._environments import building
from uhpkit._store import builds
from uhpkit._store.database import StorageFailed
from uhpkit._store.postgres import Postgres
from uhpkit._tasks import lifecycle
from uhpkit._tasks.resources import Resources
from uhpkit._tasks.spec import TaskSpec
from uhpkit._telemetry import logs
from uhpkit._telemetry.metrics import ClusterStats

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
    def __init__(self, site: Resources, database: Postgres) -> None:
        self._site, self._database = site, database
        # This process may be starting because an outage has just ended.
        self._doubts_until = time.monotonic() + dispatches.RECONNECT_SECONDS
        ages = range(dispatches.ALIVE_SECONDS, 0, -_PERIOD_SECONDS)
        self._answered_at = deque((time.monotonic() - age for age in ages), len(ages))

    @property
    def heard_since(self) -> float:
        """A worker heard after this is alive. It stands still during an outage."""
        return self._answered_at[0]

    @property
    def _trusts_silence(self) -> bool:
        """After an outage, every heartbeat is old."""
        return time.monotonic() > self._doubts_until

    async def keep_watch(self) -> None:
        self._site.metrics.cluster = ClusterStats(0, 0)
        while True:
            started = time.monotonic()
            try:
                found = await self._database.alone(
                    dispatches.census, self._trusts_silence
                )
                was_cut_off = time.monotonic() - started > dispatches.RECONNECT_SECONDS
            except StorageFailed:
                found, was_cut_off = None, True
            if was_cut_off:
                self._doubts_until = time.monotonic() + dispatches.RECONNECT_SECONDS
            elif found:
                self._answered_at.append(time.monotonic())
                self._site.metrics.cluster = ClusterStats(found[0], found[1])
                if found[2]:
                    await self.reap()
            await asyncio.sleep(_PERIOD_SECONDS)

    async def reap(self) -> None:
        write, condemn = self._database.write, dispatches.condemn
        try:
            while found := await write(condemn, self._trusts_silence, _AT_ONCE):
                await asyncio.gather(*map(self._end, found))
        except StorageFailed:
            return  # The next round finds them again.

    async def _end(self, work: dispatches.Condemned) -> None:
        site = self._site
        if work.verdict == "interrupted":
            log.warning("The worker of %s has gone, so it fails", work.key)
        try:
            if work.brief:
                brief = TaskSpec.decoded(work.brief)
                logs.begin(request_id=brief.request_id, **brief.owner._asdict())
                outcome = _OUTCOMES[work.verdict]
                await site.endings.interrupt(brief.owner, brief.base_url, outcome)
                if brief.mount:
                    await site.continue_deletion(brief.mount.environment_id)
            else:
                result = (
                    _NEVER_TAKEN if work.verdict == "timeout" else building.INTERRUPTED
                )
                await site.builder.end(dispatches.build_of(work.key), result)
            await self._database.write(dispatches.release, work.key, is_condemned=True)
        except StorageFailed:
            raise
        except Exception:
            log.exception("%s could not be ended yet", work.key)
