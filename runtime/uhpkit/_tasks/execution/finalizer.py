"""Ends a task: gathers its artifacts, cites them, and commits the final response."""

import time
from collections.abc import Callable
from contextlib import suppress

from uhpkit._store import files, principals, tasks
from uhpkit._store.database import Sql
from uhpkit._tasks import artifacts, workspace
from uhpkit._tasks.artifacts import WorkspaceScan
from uhpkit._tasks.lifecycle import Outcome
from uhpkit._tasks.resources import Resources
from uhpkit._tasks.response import reading
from uhpkit._tasks.response.builder import FinalResponse, ResponseBuilder
from uhpkit._telemetry import logs
from uhpkit._util import threads
from uhpkit._util.background import logged_failure
from uhpkit._util.ids import container_of
from uhpkit_api import typed_dicts


class Finalizer:
    """Stores tasks' endings, by the step `finish`. Only a task's first ending counts."""

    def __init__(
        self,
        resources: Resources,
        finish: Callable[[Sql, tasks.TaskRef, tasks.Ending], bool] = tasks.finish,
    ) -> None:
        self._resources = resources
        self._database = resources.database
        self._finish = finish

    async def collect_artifacts(self, ref: tasks.TaskRef) -> WorkspaceScan | None:
        """Copy out a task's new files. Return None if its session has no folder."""
        session = self._resources.folder.sessions / ref.session_id
        if not session.exists():
            return None
        used = await self._database.read(principals.usage, ref.principal)
        existing = await self._database.read(files.count, ref.session_id)
        settings = self._resources.settings
        limits = artifacts.ArtifactLimits(
            files=settings.max_artifacts - existing,
            bytes_each=settings.max_artifact_bytes,
            bytes_in_all=settings.max_storage_bytes - used.stored_bytes,
        )
        return await threads.run_bulk(
            artifacts.collect, session, ref.response_id, limits
        )

    def conclude(
        self,
        builder: ResponseBuilder,
        outcome: Outcome,
        scan: WorkspaceScan | None,
        base_url: str,
    ) -> FinalResponse:
        """Build a task's last events, which cite its new artifacts."""
        if not scan:
            return builder.finish(outcome)
        if scan.skipped:
            builder.add_notice(
                "uhpkit_artifacts_skipped",
                f"{scan.skipped} files stay in the workspace but are no artifacts: "
                "they are over a limit, unreadable or hard links.",
            )
        citations = [_citation(file, base_url) for file in scan.new.artifacts]
        return builder.finish(outcome, citations)

    async def commit(
        self,
        ref: tasks.TaskRef,
        batch: tasks.EventBatch,
        final: FinalResponse,
        scan: WorkspaceScan | None,
    ) -> bool:
        """Store a task's ending. Return False if someone else had ended the task."""
        new = scan.new if scan else None
        ending = tasks.Ending(
            batch,
            final.status,
            final.body,
            final.event_bytes,
            new,
            time.time(),
            final.answer,
        )
        if scan:
            is_first = await self._commit_with_index(ref, ending, scan.file_index)
        else:
            is_first = await self._database.write(self._finish, ref, ending)
        if is_first:
            self._resources.metrics.ended_tasks(final.status).inc()
            logs.info(
                "task ended",
                response_id=ref.response_id,
                session_id=ref.session_id,
                status=final.status,
            )
        return is_first

    async def _commit_with_index(
        self, ref: tasks.TaskRef, ending: tasks.Ending, index: workspace.FileIndex
    ) -> bool:
        session = self._resources.folder.sessions / ref.session_id
        # Were this lost, the next turn would only cite the same files again.
        with suppress(OSError):
            workspace.stage_index(session, ref.response_id, index)
        is_first = False
        try:
            is_first = await self._database.write(self._finish, ref, ending)
        finally:
            if not is_first:
                with suppress(OSError):
                    workspace.discard_staged_index(session, ref.response_id)
        return is_first

    async def end_abandoned(
        self, ref: tasks.TaskRef, base_url: str, outcome: Outcome
    ) -> None:
        """End a task that no process runs, with all the output that was committed."""
        builder = await reading.resume(self._database, ref.response_id)
        if not builder:
            return
        committed = len(builder.events)
        scan = None
        with logged_failure(f"The files of {ref.response_id} could not be collected"):
            scan = await self.collect_artifacts(ref)
        final = self.conclude(builder, outcome, scan, base_url)
        batch = builder.take_batch(committed)
        await self.commit(ref, batch, final, scan)


def _citation(file: files.FileRow, base_url: str) -> typed_dicts.Annotation:
    container = container_of(file.session_id or "")
    return {
        "type": "container_file_citation",
        "container_id": container,
        "file_id": file.id,
        "filename": file.filename,
        "download_url": f"{base_url}/v1/containers/{container}/files/{file.id}/content",
    }
