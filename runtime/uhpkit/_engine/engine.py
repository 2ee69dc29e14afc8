"""Owns the running tasks, and the work that outlives any request."""

import asyncio
import logging
import math
import time
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from uhpkit._addresses import AddressPolicy
from uhpkit._engine import lifecycle, workspace
from uhpkit._engine.endings import Endings
from uhpkit._engine.feeds import Feeds
from uhpkit._engine.run import Order, Run
from uhpkit._environments import building, removal
from uhpkit._sandbox.cells import Sandbox
from uhpkit._settings import Settings
from uhpkit._store import builds, environments, files, responses, sessions, tasks
from uhpkit._store.database import Database, StorageFailed
from uhpkit._store.folder import DataFolder
from uhpkit_api import errors

log = logging.getLogger("uhpkit")
T = TypeVar("T")

_SWEEP_SECONDS = 300
# How long a harness that ignores cancellation may hold up what comes after it.
_GRACE_SECONDS = 2


class Engine:
    def __init__(
        self, database: Database, folder: DataFolder, settings: Settings
    ) -> None:
        self.database = database
        self.folder = folder
        self.settings = settings
        self.sandbox = Sandbox(settings)
        self.addresses = AddressPolicy(
            settings.allow_hosts, public=settings.allow_public_hosts
        )
        self.endings = Endings(database, folder, settings)
        self.feeds = Feeds()
        self.runs: dict[str, Run] = {}
        self._builder = building.Builder(database, folder, self.sandbox, settings)
        self._builds: set[asyncio.Task[None]] = set()
        self._is_draining = False
        self._background: set[asyncio.Task[Any]] = set()
        self._stragglers: dict[str, asyncio.Task[None]] = {}

    @property
    def cutoff(self) -> float:
        """A session that has been idle since before this time has expired."""
        lifetime = self.settings.session_seconds
        return time.time() - lifetime if lifetime else 0

    def _spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._background.discard)
        return task

    def announce(self, run: Run, payloads: list[bytes]) -> None:
        self.feeds.announce(run.harness_id, run.owner, payloads)

    async def submit(self, order: Order) -> Run | str:
        """The new run, or the id of the response that the same key started before."""
        admitted: asyncio.Future[Run | str] = asyncio.get_running_loop().create_future()
        # STRM-8: the task belongs to the server, whatever becomes of this request.
        self._spawn(self._conduct(order, admitted))
        return await admitted

    async def _conduct(self, order: Order, admitted: asyncio.Future[Run | str]) -> None:
        owner, settings = order.admission.owner, self.settings
        run = Run(self, order)
        terms = tasks.Terms(
            settings.max_storage_bytes,
            settings.max_running_tasks,
            self.cutoff,
            self._is_draining,
        )
        self.runs[owner.response_id] = run
        try:
            answering = await run.admit(terms)
            is_new = answering == owner.response_id
            if not admitted.done():
                admitted.set_result(run if is_new else answering)
            if is_new:
                await run.supervise()
        except Exception as error:
            if admitted.done():
                raise
            admitted.set_exception(error)
        finally:
            del self.runs[owner.response_id]
            if run.worker and not run.worker.done():
                self._watch(owner.session_id, run.worker)
        if mounted := order.admission.environment:
            with suppress(StorageFailed):
                await self._continue_deletion(mounted.environment_id)

    def _watch(self, session_id: str, worker: asyncio.Task[None]) -> None:
        def forget(_: object) -> None:
            if self._stragglers.get(session_id) is worker:
                del self._stragglers[session_id]

        self._stragglers[session_id] = worker
        worker.add_done_callback(forget)

    async def await_straggler(self, session_id: str) -> None:
        if worker := self._stragglers.get(session_id):
            await asyncio.wait([worker], timeout=_GRACE_SECONDS)

    async def cancel_session(self, session_id: str) -> Run | None:
        running = await self.database.read(sessions.running_response, session_id)
        if run := self.runs.get(running or ""):
            run.stop(lifecycle.CANCELLED)
        return run

    async def delete_session(self, principal: str, session_id: str) -> None:
        async def delete() -> None:
            await self.database.write(sessions.begin_deletion, principal, session_id)
            await self._remove(session_id)
            await self.database.scrub()

        await asyncio.shield(self._spawn(delete()))

    async def _remove(self, session_id: str) -> None:
        if run := await self.cancel_session(session_id):
            await run.result()
        await self.await_straggler(session_id)
        if worker := self._stragglers.get(session_id):
            # It may yet write files, so they are removed again when it ends.
            worker.add_done_callback(lambda _: self._spawn(self._remove(session_id)))
        await asyncio.to_thread(workspace.remove, self.folder.sessions / session_id)
        await self.database.write(sessions.finish_removal, session_id)

    async def start_build(self, principal: str, environment_id: str) -> builds.Key:
        if self._is_draining:
            raise errors.EnvironmentUnavailableError(
                "The server is stopping.", retry_after=5
            )
        terms = self.settings.max_storage_bytes, self.settings.max_running_builds
        key = await self.database.write(builds.start, principal, environment_id, *terms)
        self._builds.add(task := self._spawn(self._builder.run(key)))
        task.add_done_callback(self._builds.discard)
        return key

    async def delete_environment(self, principal: str, environment_id: str) -> None:
        await self.database.write(
            environments.begin_deletion, principal, environment_id
        )
        await self._continue_deletion(environment_id)
        await self.database.scrub()

    async def _continue_deletion(self, environment_id: str) -> None:
        try:
            await removal.continue_deletion(self.database, self.folder, environment_id)
        except OSError:
            log.exception("Environment %s could not be removed yet", environment_id)

    async def recover(self) -> None:
        """Finish what the last process left half done."""
        base_url = self.settings.public_url or self.settings.local_url
        for owner in await self.database.read(tasks.unfinished):
            await self.endings.interrupt(owner, base_url.rstrip("/"))
        for key in await self.database.read(builds.unfinished):
            await self._builder.end(key, building.INTERRUPTED)
        workspace.prune(self.folder.uploads, await self.database.read(files.upload_ids))
        await removal.clear_litter(self.database, self.folder, math.inf)
        await self._sweep()
        self._spawn(self._keep_sweeping())

    async def _keep_sweeping(self) -> None:
        settings = self.settings
        periods = (_SWEEP_SECONDS, settings.session_seconds, settings.upload_seconds)
        while True:
            await asyncio.sleep(max(min(filter(None, periods)), 1))
            with suppress(StorageFailed):
                await self._sweep()

    async def _sweep(self) -> None:
        write, now = self.database.write, time.time()
        await write(responses.expire_keys, now)
        for file_id in await write(
            files.expire_uploads, now - self.settings.upload_seconds
        ):
            self.folder.file(file_id, None).unlink(missing_ok=True)
        if self.cutoff:
            await write(sessions.begin_expiry, self.cutoff)
        for session_id in await self.database.read(sessions.being_removed):
            try:
                await self._remove(session_id)
            except OSError:
                log.exception("Session %s could not be removed yet", session_id)
        for key, phase in (await self.database.read(environments.phases)).items():
            if phase == "deleting":
                await self._continue_deletion(key)
        await self.database.scrub()

    async def drain(self, seconds: float) -> None:
        """Take no more tasks, and give the running ones some time to finish."""
        self._is_draining = True
        deadline = time.monotonic() + seconds
        while unfinished := [run for run in self.runs.values() if not run.final]:
            for run in unfinished if time.monotonic() >= deadline else ():
                run.stop(lifecycle.INTERRUPTED)
            await asyncio.sleep(0.02)
        while self._builds:
            for task in self._builds if time.monotonic() >= deadline else ():
                if not task.cancelling():
                    task.cancel()
            await asyncio.sleep(0.02)
        self.feeds.close()

    async def close(self) -> None:
        await self.drain(self.settings.drain_seconds)
        for task in self._background:
            task.cancel()
        if unfinished := {*self._background, *self._stragglers.values()}:
            await asyncio.wait(unfinished, timeout=_GRACE_SECONDS)
