"""What services share, which exists only while the app's lifespan is entered."""

import hmac
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import lru_cache

from uhpkit._engine.engine import Engine
from uhpkit._harness import Base
from uhpkit._sandbox import cells
from uhpkit._server.catalogue import Catalogue
from uhpkit._server.orders import Orders
from uhpkit._settings import Settings
from uhpkit._store import principals
from uhpkit._store.database import Database
from uhpkit._store.folder import DataFolder
from uhpkit_api import errors

DEFAULT_PRINCIPAL = "default"

_digest = lru_cache(maxsize=256)(principals.digest)


class Running:
    def __init__(self, engine: Engine, bases: Sequence[Base], mounts: bool) -> None:
        self.engine = engine
        self.catalogue = Catalogue(engine.database, bases)
        self.orders = Orders(engine, self.catalogue, mounts)


class Context:
    def __init__(self, bases: Sequence[Base], settings: Settings) -> None:
        self.settings = settings
        self.folder = DataFolder(settings.data_dir)
        self.has_environments = settings.environments and cells.is_usable(settings)
        self._bases = bases
        self._running: Running | None = None
        self._own_key = principals.digest(settings.api_key) if settings.api_key else ""
        self._credit: dict[str, tuple[float, float]] = {}

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        with self.folder.locked():
            async with self.folder.database() as database:
                engine = Engine(database, self.folder, self.settings)
                try:
                    if any(base.spawns for base in self._bases):
                        engine.sandbox.require()
                    await engine.recover()
                    self._running = Running(engine, self._bases, self.has_environments)
                    yield
                finally:
                    await engine.close()
                    self._running = None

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
            self._spend_request(principal)
            await running.catalogue.welcome(principal)
        return principal

    def _spend_request(self, principal: str) -> None:
        """A token bucket that holds one minute of requests."""
        if not (per_minute := self.settings.max_requests_per_minute):
            return
        now = time.monotonic()
        credit, then = self._credit.get(principal, (per_minute, now))
        credit = min(credit + (now - then) * per_minute / 60, per_minute)
        if credit < 1:
            raise errors.RateLimitedError(
                f"The limit is {per_minute} requests a minute.",
                retry_after=(1 - credit) * 60 / per_minute,
            )
        self._credit[principal] = (credit - 1, now)


class Service:
    def __init__(self, context: Context) -> None:
        self._context = context

    @property
    def _engine(self) -> Engine:
        return self._context.running.engine

    @property
    def _database(self) -> Database:
        return self._engine.database

    @property
    def _catalogue(self) -> Catalogue:
        return self._context.running.catalogue
