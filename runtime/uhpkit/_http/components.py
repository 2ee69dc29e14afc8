"""Puts a server together: as one process on SQLite, or as a replica on PostgreSQL."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from functools import partial

from uhpkit._environments.building.runner import BuildRunner
from uhpkit._environments.store.builds import BuildKey
from uhpkit._harness_api.base import Base
from uhpkit._harnesses.registry import HarnessRegistry
from uhpkit._http.rate_limits import LocalRateLimiter, RateLimiter
from uhpkit._settings import Settings
from uhpkit._store import opening
from uhpkit._store.database import StorageFailed
from uhpkit._store.folder import DataFolder
from uhpkit._subprotocols import Subprotocols
from uhpkit._tasks.deletion import SessionRemover
from uhpkit._tasks.dispatcher import Dispatcher, LocalDispatcher
from uhpkit._tasks.execution.recovery import Recovery
from uhpkit._tasks.request.resolver import TaskResolver
from uhpkit._tasks.resources import GRACE_SECONDS, Resources
from uhpkit._tasks.sweeper import Sweeper
from uhpkit._util.background import logged_failure

log = logging.getLogger("uhpkit")

_LOCAL_SWEEP_SECONDS = 300
_CLUSTER_SWEEP_SECONDS = 30
# In a cluster, a younger file may be another process's work in hand.
_ORPHAN_AGE_SECONDS = 24 * 3600


class Components:
    """The parts of a running server, which its services work with."""

    def __init__(
        self,
        resources: Resources,
        bases: Mapping[str, Base],
        subprotocols: Subprotocols,
        dispatcher: Dispatcher,
        builds: BuildRunner,
        submit_build: Callable[[str, str], Awaitable[BuildKey]],
        rate_limiter: RateLimiter,
    ) -> None:
        self.resources = resources
        self.dispatcher = dispatcher
        self.builds = builds
        self.submit_build = submit_build
        """Starts a build of a principal's environment, here or on a worker."""
        self.rate_limiter = rate_limiter
        self.harnesses = HarnessRegistry(
            resources.database, bases, resources.settings, resources.keyring
        )
        self.memories = subprotocols.memories
        self.resolver = TaskResolver(resources, self.harnesses, subprotocols.hooks)
        self.remover = SessionRemover(resources, dispatcher)

    async def drain(self, seconds: float) -> float:
        """Give running work this long, and return the seconds left for open requests."""
        self.resources.is_draining = True
        deadline = asyncio.get_running_loop().time() + seconds
        left, _ = await asyncio.gather(
            self.dispatcher.drain(deadline), self.builds.drain(deadline)
        )
        return left

    async def close(self) -> None:
        """Drain, unless that was done, and stop all background work."""
        if not self.resources.is_draining:
            await self.drain(self.resources.settings.drain_seconds)
        await self.resources.background.cancel(GRACE_SECONDS)
        await self.dispatcher.close()


@asynccontextmanager
async def single_server(
    bases: Mapping[str, Base], settings: Settings
) -> AsyncIterator[Components]:
    """Open the data folder's store, and recover from however the last process ended."""
    folder = DataFolder(settings.data_dir)
    with folder.locked():
        async with folder.database() as database:
            resources = Resources(database, settings)
            await resources.check_keys()
            subprotocols = Subprotocols(resources)
            hooks, builds = subprotocols.hooks, BuildRunner(resources)
            dispatcher = LocalDispatcher(resources, bases, hooks)
            limiter = LocalRateLimiter()
            components = Components(
                resources,
                bases,
                subprotocols,
                dispatcher,
                builds,
                builds.submit,
                limiter,
            )
            sweeper = Sweeper(resources, components.remover, hooks)
            try:
                recovery = Recovery(resources)
                if left := await recovery.end_unfinished():
                    resources.background.spawn(recovery.keep_trying(left))
                await builds.end_unfinished()
                if folder.cluster_id():
                    log.warning("%s also serves a PostgreSQL database", folder.root)
                else:
                    with logged_failure("Stray files could not be removed"):
                        await sweeper.remove_orphans(math.inf)
                await sweeper.sweep()
                sweeping = partial(sweeper.keep_sweeping, _LOCAL_SWEEP_SECONDS)
                resources.background.supervise(sweeping)
                resources.background.supervise(sweeper.keep_removing_leftovers)
                yield components
            finally:
                await components.close()


@asynccontextmanager
async def replica(
    bases: Mapping[str, Base], settings: Settings, url: str
) -> AsyncIterator[Components]:
    """Join a cluster, whose workers run the tasks and builds."""
    async with opening.postgres(url, settings.direct_database) as database:
        await database.check_notifications()
        # These need the `postgres` extra, which opening has checked for.
        from uhpkit._cluster import dispatches, revisions, volume
        from uhpkit._cluster.dispatcher import QueueDispatcher
        from uhpkit._cluster.rate_limits import SharedRateLimiter

        resources = Resources(database, settings)
        await resources.check_keys()
        subprotocols = Subprotocols(resources)
        hooks, builds = subprotocols.hooks, BuildRunner(resources)
        queue = QueueDispatcher(resources, database, hooks, builds.builder)
        limiter = SharedRateLimiter(database)
        components = Components(
            resources, bases, subprotocols, queue, builds, queue.submit_build, limiter
        )
        steps = [dispatches.purge_lingering, revisions.forget_unused]
        sweeper = Sweeper(resources, components.remover, hooks, steps)
        try:
            owns_folder = await volume.is_ours(resources.folder, database)
            resources.background.spawn(_first_sweep(sweeper, owns_folder))
            queue.start()
            sweeping = partial(sweeper.keep_sweeping, _CLUSTER_SWEEP_SECONDS)
            resources.background.supervise(sweeping)
            resources.background.supervise(sweeper.keep_removing_leftovers)
            yield components
        finally:
            await components.close()


async def _first_sweep(sweeper: Sweeper, owns_folder: bool) -> None:
    with suppress(StorageFailed, OSError):
        if owns_folder:
            await sweeper.remove_orphans(time.time() - _ORPHAN_AGE_SECONDS)
        await sweeper.sweep()
