"""One build, from its snapshot to its ending."""

import asyncio
import logging
import os
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path

from uhpkit._environments import mounts
from uhpkit._environments.building.context import BuildContext, BuildFailed
from uhpkit._environments.building.installer import Installer
from uhpkit._environments.building.log import BuildLog
from uhpkit._environments.masking import Mask
from uhpkit._environments.sandbox import registries, toolchain
from uhpkit._environments.sandbox.build_sandbox import BuildSandboxFactory
from uhpkit._environments.source import blobs
from uhpkit._environments.store import builds, environments, sources
from uhpkit._store.database import StorageFailed
from uhpkit._tasks.resources import Resources
from uhpkit._telemetry import logs
from uhpkit._util import filesystem, threads
from uhpkit._util.json import dumps
from uhpkit_api import models

log = logging.getLogger("uhpkit")

INTERRUPTED = builds.BuildResult("The server stopped during the build.")
_REPORT_SECONDS = 0.25


class EnvironmentBuilder:
    def __init__(self, resources: Resources) -> None:
        self._metrics = resources.metrics
        self._database = resources.database
        self._folder = resources.folder
        self._sandbox = resources.sandbox
        self._settings = resources.settings
        self.workshops = BuildSandboxFactory(
            resources.settings, resources.folder.scratch
        )

    async def run(self, key: builds.BuildKey) -> None:
        """Make a version. Cancelling this fails the build."""
        journal = BuildLog(self._settings.max_build_log_bytes)
        making = asyncio.create_task(self._attempt(key, journal))
        reporting = asyncio.create_task(self._report(key, journal))
        try:
            await asyncio.wait([making, reporting], return_when="FIRST_COMPLETED")
        finally:
            for task in (making, reporting):
                task.cancel()
            await asyncio.wait([making, reporting])
            result = INTERRUPTED if making.cancelled() else making.result()
            while not await self._try_to_end(key, result, journal.log):
                await asyncio.sleep(1)

    async def _try_to_end(
        self, key: builds.BuildKey, result: builds.BuildResult, log: bytes
    ) -> bool:
        with suppress(StorageFailed):
            await self.end(key, result, log)
            return True
        # The version may be what fills the disk. It is only ours to remove if it failed.
        if result.error:
            await asyncio.to_thread(filesystem.remove, self._folder.version(*key))
        return False

    async def end(
        self, key: builds.BuildKey, result: builds.BuildResult, log: bytes | None = None
    ) -> None:
        allowance = self._settings.max_storage_bytes
        ended = await self._database.write(builds.finish, key, result, log, allowance)
        folder = self._folder.blobs(key.environment_id)
        await asyncio.to_thread(blobs.discard, folder, ended.loose_blobs)
        if ended.status and ended.is_first:
            self._metrics.ended_builds.labels(ended.status).inc()
            logs.info("build ended", **key._asdict(), status=ended.status)
        if ended.status == "failed":
            await asyncio.to_thread(filesystem.remove, self._folder.version(*key))

    async def _report(self, key: builds.BuildKey, journal: BuildLog) -> None:
        """ENV-8. It returns if someone else has ended the build."""
        write = self._database.write
        while await journal.has_news.wait():
            journal.has_news.clear()
            with suppress(StorageFailed):
                if not await write(builds.report, key, journal.stage, journal.log):
                    return
            await asyncio.sleep(_REPORT_SECONDS)

    async def _attempt(
        self, key: builds.BuildKey, journal: BuildLog
    ) -> builds.BuildResult:
        seconds = self._settings.max_build_seconds
        try:
            async with asyncio.timeout(seconds):
                row = await self._database.read(builds.order, key)
                return await self._make(key, row, journal) if row else INTERRUPTED
        except BuildFailed as error:
            return builds.BuildResult(journal.mask.over(str(error)))
        except TimeoutError:
            return builds.BuildResult(
                f"The build took more than the limit of {seconds:g} s."
            )
        except Exception:
            log.exception("Build %d of %s failed", key.version, key.environment_id)
            return builds.BuildResult(
                "The build failed; the server's log has the cause."
            )

    async def _make(
        self, key: builds.BuildKey, row: environments.EnvironmentRow, journal: BuildLog
    ) -> builds.BuildResult:
        if not self._sandbox.is_usable:
            raise BuildFailed("The worker has no sandbox to build in.")
        journal.begin("copying files")
        entries = await self._database.read(sources.snapshot, *key)
        target, stop = self._folder.version(*key), threading.Event()
        copy = partial(
            blobs.copy_out, self._folder.blobs(row.id), entries, target, stop
        )
        await threads.run_to_completion(copy, stop.set)
        tools = await asyncio.to_thread(toolchain.find)
        listed = self.workshops.variables
        access = registries.for_pip_and_npm(listed)
        journal.mask = Mask.of(access)
        config = models.EnvironmentCreate.model_validate_json(row.config)
        async with self.workshops.open(access) as shop:
            steps = BuildContext(
                shop, access, tools, journal, target, mounts.mount_point(row.slug)
            )
            packages = await Installer(steps, registries.for_apt(listed)).install(
                config
            )
        files, size = await asyncio.to_thread(_measure, target)
        if size > (most := self._settings.max_environment_bytes):
            raise BuildFailed(f"The version is larger than the limit of {most} bytes.")
        return builds.BuildResult("", files, size, len(packages), dumps(packages))


def _measure(version: Path) -> tuple[int, int]:
    files = size = 0
    pending = [str(version)]
    try:
        while pending:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
                    else:
                        files += 1
                        size += entry.stat(follow_symlinks=False).st_size
    except OSError:
        # What cannot be read could not be counted against any limit.
        raise BuildFailed("The build left a folder that cannot be read.") from None
    return files, size
