"""Runs a cluster's worker as a process."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from uhpkit._harness_api.base import Base
from uhpkit._process import lifetime
from uhpkit._sandbox import availability
from uhpkit._settings import Settings
from uhpkit._store import opening
from uhpkit._subprotocols import Subprotocols
from uhpkit._tasks.resources import Resources
from uhpkit._util import descriptors
from uhpkit._util.requirements import require_posix
from uhpkit_api.errors import ArgumentError

if TYPE_CHECKING:
    from uhpkit._cluster.worker import Worker


def work(
    bases: Sequence[Base], settings: Settings, on_ready: Callable[[], None]
) -> None:
    """Run tasks and builds until a signal comes, and then drain."""
    if not settings.database:
        raise ArgumentError(
            "a worker needs --database; SQLite's server runs its own tasks"
        )
    require_posix()
    descriptors.raise_limit()
    lifetime.run(_work(bases, settings, on_ready), settings)


async def _work(
    bases: Sequence[Base], settings: Settings, on_ready: Callable[[], None]
) -> None:
    is_drained = asyncio.Event()
    async with open_worker(bases, settings) as worker:

        async def stop(seconds: float) -> None:
            await worker.drain(seconds)
            is_drained.set()

        lifetime.operate(worker.resources, stop)
        await worker.start()
        on_ready()
        availability.warn_if_missing(settings)
        await is_drained.wait()


@asynccontextmanager
async def open_worker(
    bases: Sequence[Base], settings: Settings
) -> AsyncIterator["Worker"]:
    """Connect a worker that is ready to be started, and close it afterwards."""
    assert settings.database
    async with opening.postgres(
        settings.database, settings.direct_database, retry_on_outage=True
    ) as database:
        await database.check_notifications()
        from uhpkit._cluster.worker import Worker  # It needs the extra.

        resources = Resources(database, settings)
        await resources.check_keys()
        by_name = {base.name: base for base in bases}
        worker = Worker(resources, database, by_name, Subprotocols(resources).hooks)
        try:
            yield worker
        finally:
            await worker.close()
