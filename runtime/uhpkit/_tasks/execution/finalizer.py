"""Ends a task: gathers its artifacts, cites them, and commits the final response."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from uhpkit._settings import Settings
from uhpkit._store import files, principals, responses, tasks
from uhpkit._store.database import Database, Sql
from uhpkit._store.folder import DataFolder
from uhpkit._tasks import lifecycle, workspace
from uhpkit._tasks.lifecycle import Outcome
from uhpkit._tasks.response.builder import (
    FinalResponse,
    Item,
    ResponseBuilder,
    final_in,
)
from uhpkit._tasks.workspace import Collected
from uhpkit._telemetry import logs
from uhpkit._telemetry.metrics import Metrics
from uhpkit._util.ids import container_of

Finish = Callable[[Sql, tasks.TaskRef, tasks.Ending], bool]


class Finalizer:
    def __init__(
        self,
        database: Database,
        folder: DataFolder,
        settings: Settings,
        finish: Finish,
        metrics: Metrics,
    ) -> None:
        self._metrics = metrics
        self._finish = finish
        self._database = database
        self._folder = folder
        self._settings = settings

    async def collect(self, owner: tasks.TaskRef) -> Collected | None:
        if not (session := self._folder.sessions / owner.session_id).exists():
            return None
        stored, _ = await self._database.read(principals.usage, owner.principal)
        existing = await self._database.read(files.count, owner.session_id)
        room = workspace.Room(
            self._settings.max_artifacts - existing,
            self._settings.max_artifact_bytes,
            self._settings.max_storage_bytes - stored,
        )
        return await asyncio.to_thread(
            workspace.collect, session, owner.response_id, room
        )

    def conclude(
        self,
        fold: ResponseBuilder,
        outcome: Outcome,
        collected: Collected | None,
        base_url: str,
    ) -> FinalResponse:
        if not collected:
            return fold.finish(outcome)
        if collected.skipped:
            fold.notice(
                "uhpkit_artifacts_skipped",
                f"{collected.skipped} files stay in the workspace but are no artifacts: "
                "they are over a limit, unreadable or hard links.",
            )
        return fold.finish(
            outcome, [_cite(f, base_url) for f in collected.harvest.artifacts]
        )

    async def commit(
        self,
        owner: tasks.TaskRef,
        fold: ResponseBuilder,
        batch: tasks.EventBatch,
        final: FinalResponse,
        collected: Collected | None,
    ) -> bool:
        """False if someone else had ended the task."""
        harvest = collected.harvest if collected else None
        ending = tasks.Ending(
            batch, final.status, final.body, fold.size, harvest, time.time()
        )
        if collected:
            is_first = await self._store_with_files(owner, ending, collected)
        else:
            is_first = await self._database.write(self._finish, owner, ending)
        if not is_first:
            return False
        self._metrics.ended_tasks[final.status] += 1
        logs.note(
            "task ended",
            response_id=owner.response_id,
            session_id=owner.session_id,
            status=final.status,
        )
        return True

    async def _store_with_files(
        self, owner: tasks.TaskRef, ending: tasks.Ending, collected: Collected
    ) -> bool:
        session, is_first = self._folder.sessions / owner.session_id, False
        # Were this lost, the next turn would only cite the same files again.
        with suppress(OSError):
            workspace.bequeath(session, owner.response_id, collected.known)
        try:
            is_first = await self._database.write(self._finish, owner, ending)
        finally:
            if not is_first:
                with suppress(OSError):
                    workspace.revoke(session, owner.response_id)
        return is_first

    async def interrupt(
        self,
        owner: tasks.TaskRef,
        base_url: str,
        outcome: Outcome = lifecycle.INTERRUPTED,
    ) -> None:
        """End a task that no process runs, with all the output that was committed."""
        events: list[bytes] = []
        read = self._database.read
        while page := await read(responses.events_from, owner.response_id, len(events)):
            events += page
        if not events or final_in(events[-1]):
            return
        fold, collected = ResponseBuilder.resumed(events), None
        fold.restore_totals(await read(tasks.totals, owner.response_id))
        with suppress(OSError):
            collected = await self.collect(owner)
        final = self.conclude(fold, outcome, collected, base_url)
        batch = tasks.EventBatch(len(events), fold.events[len(events) :])
        await self.commit(owner, fold, batch, final, collected)


def _cite(file: files.FileRow, base_url: str) -> Item:
    container = container_of(file.session_id or "")
    return {
        "type": "container_file_citation",
        "container_id": container,
        "file_id": file.id,
        "filename": file.filename,
        "download_url": f"{base_url}/v1/containers/{container}/files/{file.id}/content",
    }
