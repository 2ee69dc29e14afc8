"""Ends a task: gathers its artifacts, cites them, and commits the final response."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from uhpkit._store import files, tasks
from uhpkit._store.database import Database, Sql, StorageFailed
from uhpkit._tasks import lifecycle
from uhpkit._tasks.files import checkpoints, stored_content
from uhpkit._tasks.files.task_files import TaskFiles
from uhpkit._tasks.lifecycle import Outcome
from uhpkit._tasks.resources import Resources
from uhpkit._tasks.response import reading
from uhpkit._tasks.response.builder import FinalResponse, ResponseBuilder
from uhpkit._telemetry import logs
from uhpkit._util import threads
from uhpkit._util.background import logged_failure
from uhpkit._util.ids import container_of
from uhpkit_api import typed_dicts

_MAX_ARTIFACTS_ON_LOOP = 200


StoreEnding = Callable[[tasks.TaskRef, tasks.Ending], Awaitable[bool]]
"""Commits an ending, and returns False if the task had one already."""


def with_step(
    database: Database, finish: Callable[[Sql, tasks.TaskRef, tasks.Ending], bool]
) -> StoreEnding:
    """Return the `StoreEnding` that runs a step."""

    def store(ref: tasks.TaskRef, ending: tasks.Ending) -> Awaitable[bool]:
        new = ending.new_artifacts
        is_large = new and len(new.artifacts) > _MAX_ARTIFACTS_ON_LOOP
        write = database.write_large if is_large else database.write
        return write(finish, ref, ending)

    return store


class Finalizer:
    """Builds tasks' endings, and has them stored. Only a task's first ending counts."""

    def __init__(self, resources: Resources, store: StoreEnding) -> None:
        self._resources = resources
        self._database = resources.database
        self._store = store
        self._unsettled: dict[str, list[TaskFiles]] = {}
        """By response id, the files of endings that failed, until one is stored."""

    async def collect_artifacts(self, ref: tasks.TaskRef) -> TaskFiles | None:
        """Store a task's new files. Return None if its session has no folder."""
        if not (self._resources.folder.sessions / ref.session_id).exists():
            return None
        task_files = TaskFiles(self._resources, ref)
        try:
            await task_files.collect()
        except Exception as error:
            await self.give_up(task_files, error)
            raise
        return task_files

    async def conclude(
        self,
        builder: ResponseBuilder,
        outcome: Outcome,
        scan: TaskFiles | None,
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
        citations = (_citation(file, base_url) for file in scan.artifacts)
        if len(scan.artifacts) <= _MAX_ARTIFACTS_ON_LOOP:
            return builder.finish(outcome, list(citations))
        # The task's outcome is decided, so nothing else writes to its builder.
        return await threads.run_to_completion(
            lambda: builder.finish(outcome, list(citations))
        )

    async def commit(
        self,
        ref: tasks.TaskRef,
        batch: tasks.EventBatch,
        final: FinalResponse,
        scan: TaskFiles | None,
        *,
        has_no_files: bool = False,
    ) -> bool:
        """Store a task's ending. Return False if someone else had ended the task."""
        failed = self._unsettled.get(ref.response_id)
        new = None
        checkpoint = checkpoints.EMPTY if has_no_files else None
        if scan:
            new, checkpoint = scan.for_ending(with_artifacts=True), scan.checkpoint
        elif failed:
            new = failed[-1].for_ending(with_artifacts=False)
        ending = tasks.Ending(
            batch,
            final.status,
            final.body,
            final.event_bytes,
            new,
            time.time(),
            final.answer,
            final.question,
            checkpoint,
            final.used,
        )
        if scan:
            is_first = await self._commit_with_files(ending, scan)
        else:
            is_first = await self._store(ref, ending)
        if failed:
            await self._settle(ref)
        if is_first:
            self._report(ref, final)
        return is_first

    def _report(self, ref: tasks.TaskRef, final: FinalResponse) -> None:
        """Count a task that has ended in the metrics, and write its last log line."""
        metrics, used = self._resources.metrics, final.used
        metrics.ended_tasks(final.status).inc()
        metrics.input_tokens += used.input_tokens
        metrics.output_tokens += used.output_tokens
        logs.info(
            "task ended",
            principal=ref.principal,
            response_id=ref.response_id,
            session_id=ref.session_id,
            status=final.status,
            harness_id=used.harness,
            model=used.model,
            input_tokens=used.input_tokens,
            output_tokens=used.output_tokens,
            duration_ms=used.milliseconds,
            error_code=final.error_code,
        )

    async def _commit_with_files(self, ending: tasks.Ending, scan: TaskFiles) -> bool:
        try:
            is_first = await self._store(scan.ref, ending)
        except Exception as error:
            await self.give_up(scan, error)
            raise
        if not is_first:
            await self.discard_unless_recorded(scan)
        return is_first

    async def give_up(self, scan: TaskFiles | None, error: Exception) -> None:
        """Free the disk of a failed ending's copies now, if it surely was not stored."""
        if not scan:
            return
        self._unsettled.setdefault(scan.ref.response_id, []).append(scan)
        if not (isinstance(error, StorageFailed) and error.may_be_stored):
            with suppress(StorageFailed, OSError):
                await scan.discard()

    async def _settle(self, ref: tasks.TaskRef) -> None:
        """Finish with a task's failed endings, now that the store is known to have one."""
        for scan in self._unsettled.pop(ref.response_id, ()):
            await self.discard_unless_recorded(scan)

    async def discard_unless_recorded(self, scan: TaskFiles | None) -> None:
        """Take back the copies of an ending that another has overtaken."""
        # Whatever this leaves goes with the session.
        with suppress(StorageFailed, OSError):
            if scan and not await scan.are_recorded():
                await scan.discard()

    async def end_abandoned(
        self, ref: tasks.TaskRef, base_url: str, outcome: Outcome
    ) -> None:
        """End a task that no process runs, with all the output that was committed."""
        builder = await reading.resume(self._database, ref.response_id)
        if not builder:
            return
        committed = len(builder.events)
        scan = None
        has_no_files = False
        leftovers: list[str] = []
        with logged_failure(f"The files of {ref.response_id} could not be collected"):
            # They are listed first: after the commit, a new name may be the next task's.
            leftovers = await stored_content.unrecorded_artifacts(self._resources, ref)
            scan = await self.collect_artifacts(ref)
            has_no_files = not scan
        if has_no_files and outcome is lifecycle.INTERRUPTED:
            earlier = await self._database.read(files.session_usage, ref.session_id)
            if earlier and earlier.workspace_bytes:
                outcome = lifecycle.interrupted(has_files=False)
        final = await self.conclude(builder, outcome, scan, base_url)
        batch = builder.take_batch(committed)
        is_first = await self.commit(ref, batch, final, scan, has_no_files=has_no_files)
        if is_first and leftovers:
            with suppress(StorageFailed, OSError):
                await stored_content.remove_unrecorded(self._resources, ref, leftovers)


def _citation(file: files.FileRow, base_url: str) -> typed_dicts.Annotation:
    container = container_of(file.session_id or "")
    return {
        "type": "container_file_citation",
        "container_id": container,
        "file_id": file.id,
        "filename": file.filename,
        "download_url": f"{base_url}/v1/containers/{container}/files/{file.id}/content",
    }
