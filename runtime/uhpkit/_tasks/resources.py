"""What every process of a server works with."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from uhpkit._environments import removal
from uhpkit._environments.building import EnvironmentBuilder
from uhpkit._sandbox.sandboxes import Sandbox
from uhpkit._settings import Settings
from uhpkit._store import tasks
from uhpkit._store.database import Database
from uhpkit._store.folder import DataFolder
from uhpkit._tasks.execution.finalizer import Finalizer, Finish
from uhpkit._telemetry.metrics import Metrics
from uhpkit._util.addresses import AddressPolicy

log = logging.getLogger("uhpkit")
T = TypeVar("T")

# How long a harness that ignores cancellation may hold up what comes after it.
GRACE_SECONDS = 2


class Resources:
    def __init__(
        self,
        database: Database,
        folder: DataFolder,
        settings: Settings,
        finish: Finish = tasks.finish,
    ) -> None:
        self.database = database
        self.folder = folder
        self.settings = settings
        self.sandbox = Sandbox(settings)
        self.addresses = AddressPolicy(
            settings.allow_hosts, public=settings.allow_public_hosts
        )
        self.metrics = Metrics(lambda: database.failures)
        self.endings = Finalizer(database, folder, settings, finish, self.metrics)
        self.builder = EnvironmentBuilder(
            database, folder, self.sandbox, settings, self.metrics
        )
        self.is_draining = False
        self.on_exception: Callable[[BaseException], None] | None = None
        """Is given each exception that a task logs, so that a test can raise it."""
        self._background: set[asyncio.Task[Any]] = set()

    @property
    def cutoff(self) -> float:
        """A session that has been idle since before this time has expired."""
        lifetime = self.settings.session_seconds
        return time.time() - lifetime if lifetime else 0

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Work that outlives its request, and ends with the process."""
        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._background.discard)
        return task

    def keep(self, loop: Callable[[], Awaitable[None]]) -> None:
        """Run a loop that the process cannot do without, again whenever it fails."""

        async def persist() -> None:
            while True:
                try:
                    return await loop()
                except Exception:
                    log.exception("A background loop failed, and starts again")
                await asyncio.sleep(1)

        self.spawn(persist())

    async def continue_deletion(self, environment_id: str) -> None:
        try:
            await removal.continue_deletion(self.database, self.folder, environment_id)
        except OSError:
            log.exception("Environment %s could not be removed yet", environment_id)

    async def drain(self, seconds: float) -> float:
        """Give running work some time. The result is what is left for open requests."""
        self.is_draining = True
        return seconds

    async def close(self) -> None:
        if not self.is_draining:
            await self.drain(self.settings.drain_seconds)
        for task in self._background:
            task.cancel()
        if self._background:
            await asyncio.wait(self._background, timeout=GRACE_SECONDS)
