"""The builds that run in this process."""

import asyncio

from uhpkit._environments.building.builder import INTERRUPTED, EnvironmentBuilder
from uhpkit._environments.store import builds
from uhpkit._tasks.resources import Resources
from uhpkit._util.background import logged_failure
from uhpkit_api import errors


class BuildRunner:
    """Starts builds in the background, and stops them when the process does."""

    def __init__(self, resources: Resources) -> None:
        self.builder = EnvironmentBuilder(resources)
        self._resources = resources
        self._running: set[asyncio.Task[None]] = set()

    async def submit(self, principal: str, environment_id: str) -> builds.BuildKey:
        """Record a new build of an environment, and run it here."""
        if self._resources.is_draining:
            raise errors.EnvironmentUnavailableError(
                "The server is stopping.", retry_after=5
            )
        own = self._resources.settings.limits_of(principal)
        limits = own.max_storage_bytes, own.max_running_builds
        key = await self._resources.database.write(
            builds.start, principal, environment_id, *limits
        )
        self.start(key, principal)
        return key

    def start(self, key: builds.BuildKey, principal: str) -> asyncio.Task[None]:
        """Run a build that is recorded already."""
        build = self._resources.background.spawn(self.builder.run(key, principal))
        self._running.add(build)
        build.add_done_callback(self._running.discard)
        return build

    async def drain(self, deadline: float) -> None:
        """Wait for the builds, and interrupt those that run past the loop's `deadline`."""
        while self._running:
            if asyncio.get_running_loop().time() >= deadline:
                for build in self._running:
                    if not build.cancelling():
                        build.cancel()
            await asyncio.sleep(0.02)

    async def end_unfinished(self) -> None:
        """Fail the builds that the last process left running."""
        for key in await self._resources.database.read(builds.unfinished):
            with logged_failure(
                f"Build {key.version} of {key.environment_id} could not be ended"
            ):
                await self.builder.end(key, INTERRUPTED)
