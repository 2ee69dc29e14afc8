"""What an app's services share. Most of it exists only inside the app's lifespan."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from uhpkit._harness_api.base import Base
from uhpkit._harnesses.published import declarations
from uhpkit._harnesses.registry import HarnessRegistry
from uhpkit._http.components import Components, replica, single_server
from uhpkit._http.readers import Readers
from uhpkit._settings import Settings
from uhpkit._store.database import Database
from uhpkit._tasks.resources import Resources
from uhpkit._util.requirements import require_posix
from uhpkit_api import errors


class AppContext:
    """An app's settings and bases, and its components while it runs."""

    def __init__(self, bases: Sequence[Base], settings: Settings) -> None:
        require_posix()
        self.settings = settings
        self.readers = Readers(settings)
        self._bases = {base.name: base for base in bases}
        self._published = declarations.read(settings, self._bases)
        self._components: Components | None = None

    @asynccontextmanager
    async def started(self) -> AsyncIterator[Components]:
        """Run the server's components for the length of a `with` block."""
        if self.settings.database:
            running = replica(self._bases, self.settings, self.settings.database)
        else:
            running = single_server(self._bases, self.settings)
        # The last lifespan may have run on another loop.
        self.readers = Readers(self.settings)
        try:
            async with running as components:
                resources = components.resources
                await components.harnesses.published.publish(
                    self._published,
                    self._bases,
                    resources.database,
                    resources.addresses,
                )
                self._components = components
                yield components
        finally:
            self._components = None

    def resources(self) -> Resources | None:
        """Return the server's resources, or None outside its lifespan."""
        return self._components.resources if self._components else None

    def require_started(self) -> Components:
        """Return the server's components, or refuse a request outside its lifespan."""
        if not self._components:
            raise errors.ServerError(
                "The app's lifespan is not running. A mounted app gets none, so its "
                "host must enter it: pass lifespan=app.lifespan to the host.",
                code="uhpkit_not_started",
                status=503,
            )
        return self._components


class Service:
    """The base of the classes that answer requests, with short ways to what they use."""

    def __init__(self, context: AppContext) -> None:
        self._context = context

    @property
    def _components(self) -> Components:
        return self._context.require_started()

    @property
    def _resources(self) -> Resources:
        return self._components.resources

    @property
    def _database(self) -> Database:
        return self._resources.database

    @property
    def _harnesses(self) -> HarnessRegistry:
        return self._components.harnesses
