"""Makes one build, from copying the source to recording how it ended."""

import asyncio
import logging
import os
import threading
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from uhpkit._environments import mounts
from uhpkit._environments.building import stages
from uhpkit._environments.building.context import BuildContext, BuildFailed
from uhpkit._environments.building.log import BuildLog
from uhpkit._environments.config import EnvironmentConfig
from uhpkit._environments.sandbox import registries, toolchain
from uhpkit._environments.sandbox.build_sandbox import BuildSandboxFactory
from uhpkit._environments.source import blobs
from uhpkit._environments.store import builds, sources
from uhpkit._environments.store.builds import BuildKey, BuildResult, PendingBuild
from uhpkit._settings import Limits
from uhpkit._store.database import StorageFailed
from uhpkit._tasks.resources import Resources
from uhpkit._telemetry import logs
from uhpkit._util import filesystem, threads
from uhpkit._util.json import dumps, encodable
from uhpkit_api import models

logger = logging.getLogger("uhpkit")

INTERRUPTED = BuildResult("The server stopped during the build.")
_PROGRESS_SECONDS = 0.25


class EnvironmentBuilder:
    """Makes and ends builds that are recorded in the store."""

    def __init__(self, resources: Resources) -> None:
        self.sandboxes = BuildSandboxFactory(
            resources.settings, resources.folder.scratch
        )
        self._resources = resources
        self._database = resources.database
        self._folder = resources.folder
        self._settings = resources.settings

    async def run(self, key: BuildKey, principal: str) -> None:
        """Make a version. Cancelling this fails the build."""
        limits = self._settings.limits_of(principal)
        log = BuildLog(limits.max_build_log_bytes)
        building = asyncio.create_task(self._attempt(key, log, limits))
        saving = asyncio.create_task(self._save_progress(key, log))
        try:
            await asyncio.wait([building, saving], return_when="FIRST_COMPLETED")
        finally:
            building.cancel()
            saving.cancel()
            await asyncio.wait([building, saving])
            result = INTERRUPTED if building.cancelled() else building.result()
            await self._end_with_retries(key, result, log.content)

    async def end(self, key: BuildKey, result: BuildResult, log: bytes = b"") -> None:
        """Record a build's result, unless it has one, and remove what is not needed now."""
        ended = await self._database.write_large(
            builds.finish, key, result, log, self._settings.allowance_of
        )
        folder = self._folder.blobs(key.environment_id)
        await threads.run_bulk(blobs.discard, folder, ended.unused_blobs)
        if ended.status and ended.is_first:
            self._resources.metrics.ended_builds(ended.status).inc()
            logs.info("build ended", **key._asdict(), status=ended.status)
        if ended.status == "failed":
            await threads.run_bulk(filesystem.remove, self._folder.version(*key))

    async def _end_with_retries(
        self, key: BuildKey, result: BuildResult, log: bytes
    ) -> None:
        while True:
            with suppress(StorageFailed):
                await self.end(key, result, log)
                return
            # The version may be what fills the disk. We may remove it only if it failed.
            if result.error:
                await threads.run_bulk(filesystem.remove, self._folder.version(*key))
            await asyncio.sleep(1)

    async def _save_progress(self, key: BuildKey, log: BuildLog) -> None:
        """Store the stage and log as they change (ENV-8), until someone ends the build."""
        write = self._database.write
        while True:
            await log.changed.wait()
            log.changed.clear()
            with suppress(StorageFailed):
                if not await write(builds.save_progress, key, log.stage, log.content):
                    return
            await asyncio.sleep(_PROGRESS_SECONDS)

    async def _attempt(
        self, key: BuildKey, log: BuildLog, limits: Limits
    ) -> BuildResult:
        """Build within the time limit, and turn any failure into a result."""
        seconds = limits.max_build_seconds
        try:
            async with asyncio.timeout(seconds):
                pending = await self._database.read(builds.pending, key)
                if not pending:
                    return INTERRUPTED
                return await self._build(key, pending, log, limits)
        except BuildFailed as error:
            return BuildResult(encodable(log.redactor.redact(str(error))))
        except TimeoutError:
            return BuildResult(f"The build took more than the limit of {seconds:g} s.")
        except Exception:
            logger.exception("Build %d of %s failed", key.version, key.environment_id)
            return BuildResult("The build failed; the server's log has the cause.")

    async def _build(
        self, key: BuildKey, pending: PendingBuild, log: BuildLog, limits: Limits
    ) -> BuildResult:
        if not self._resources.sandbox.is_usable:
            raise BuildFailed("The worker has no sandbox to build in.")
        folder = self._folder.version(*key)
        log.begin_stage("copying files")
        await self._copy_source(key, folder)
        packages = await self._install(pending, folder, log, limits)
        files, size = await threads.run_bulk(_count_files_and_bytes, folder)
        limit = limits.max_environment_bytes
        if size > limit:
            raise BuildFailed(f"The version is larger than the limit of {limit} bytes.")
        return BuildResult("", files, size, len(packages), dumps(packages))

    async def _copy_source(self, key: BuildKey, folder: Path) -> None:
        entries = await self._database.read_large(sources.snapshot, *key)
        source = self._folder.blobs(key.environment_id)
        stop = threading.Event()
        copy = partial(blobs.copy_out, source, entries, folder, stop)
        await threads.run_to_completion(copy, stop.set)

    async def _install(
        self, pending: PendingBuild, folder: Path, log: BuildLog, limits: Limits
    ) -> list[models.EnvironmentPackage]:
        tools = await threads.run_step(toolchain.find)
        config = EnvironmentConfig.model_validate_json(pending.config)
        mount = mounts.mount_point(pending.slug)
        build_env = self.sandboxes.build_env
        access = await threads.run_step(registries.for_pip_and_npm, build_env)
        log.hide_secrets(access)
        async with self.sandboxes.within(limits).open(access) as sandbox:
            writable = {sandbox.home: sandbox.home, mount: folder}
            spec = replace(sandbox.spec, cwd=mount, writable=writable)
            context = BuildContext(
                sandbox=sandbox,
                spec=mounts.with_search_paths(spec, mount),
                tools=tools,
                log=log,
                mount=mount,
                folder=folder,
            )
            return await stages.install(context, config, registries.for_apt(build_env))


def _count_files_and_bytes(version: Path) -> tuple[int, int]:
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
