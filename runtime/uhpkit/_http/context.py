"""What services share, which exists only while the app's lifespan is entered."""

import hmac
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import lru_cache

from uhpkit._harness_api.base import Base
from uhpkit._harnesses.registry import HarnessRegistry
from uhpkit._sandbox import sandboxes
from uhpkit._settings import Settings
from uhpkit._store import opening, principals
from uhpkit._store.database import Database
from uhpkit._store.folder import DataFolder
from uhpkit._tasks.dispatcher import Dispatcher
from uhpkit._tasks.execution.launcher import preparer
from uhpkit._tasks.request.resolver import TaskResolver
from uhpkit._tasks.solo import LocalDispatcher
from uhpkit._telemetry import logs
from uhpkit_api import errors

DEFAULT_PRINCIPAL = "default"

_digest = lru_cache(maxsize=256)(principals.digest)


class Running:
    def __init__(self, engine: Dispatcher, bases: Sequence[Base], mounts: bool) -> None:
        self.engine = engine
        self.catalogue = HarnessRegistry(engine.database, bases)
        self.orders = TaskResolver(engine, self.catalogue, mounts)


class Context:
    def __init__(self, bases: Sequence[Base], settings: Settings) -> None:
        self.settings = settings
        self.folder = DataFolder(settings.data_dir)
        self.has_environments = settings.environments and sandboxes.is_usable(settings)
        self._bases = bases
        self._running: Running | None = None
        self._own_key = principals.digest(settings.api_key) if settings.api_key else ""

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            engine = await self._engine(stack)
            try:
                await engine.start()
                self._running = Running(engine, self._bases, self.has_environments)
                yield
            finally:
                await engine.close()
                self._running = None

    async def _engine(self, stack: AsyncExitStack) -> Dispatcher:
        settings, folder = self.settings, self.folder
        if settings.database:
            shared = await stack.enter_async_context(
                opening.postgres(settings.database)
            )
            from uhpkit._cluster.dispatcher import (
                QueueDispatcher,  # It needs the extra.
            )

            return QueueDispatcher(shared, folder, settings)
        stack.enter_context(folder.locked())
        database = await stack.enter_async_context(folder.database())
        return LocalDispatcher(
            database, folder, settings, preparer(self._bases, settings)
        )

    @property
    def site(self) -> Dispatcher | None:
        return self._running.engine if self._running else None

    @property
    def running(self) -> Running:
        if not self._running:
            raise errors.ServerError(
                "The app's lifespan is not running. A mounted app gets none, so its "
                "host must enter it: pass lifespan=app.lifespan to the host.",
                code="uhpkit_not_started",
                status=503,
            )
        return self._running

    async def authenticate(self, token: str) -> str | None:
        running, digest = self.running, _digest(token)
        principal: str | None = DEFAULT_PRINCIPAL
        if not hmac.compare_digest(digest, self._own_key):
            # AUTH-3: never cached, so that revoking takes effect at once.
            principal = await running.engine.database.read(principals.owner, digest)
        if principal is not None:
            logs.tag(principal=principal)
            if per_minute := self.settings.max_requests_per_minute:
                await self._spend_request(principal, per_minute)
            await running.catalogue.welcome(principal)
        return principal

    async def _spend_request(self, principal: str, per_minute: int) -> None:
        """A token bucket that holds one minute of requests."""
        if wait := await self.running.engine.spend_request(principal, per_minute):
            raise errors.RateLimitedError(
                f"The limit is {per_minute} requests a minute.", retry_after=wait
            )


class Service:
    def __init__(self, context: Context) -> None:
        self._context = context

    @property
    def _engine(self) -> Dispatcher:
        return self._context.running.engine

    @property
    def _database(self) -> Database:
        return self._engine.database

    @property
    def _catalogue(self) -> HarnessRegistry:
        return self._context.running.catalogue
