"""Prepares a branch: a new session with another's turns and files, as they were at one turn."""

import asyncio
import errno
import sys
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from uhpkit._store import contents, imports, responses, sessions
from uhpkit._store import turns as stored_turns
from uhpkit._store.database import StorageFailed
from uhpkit._store.imports import ImportedTurn
from uhpkit._tasks import turns, workspace
from uhpkit._tasks.deletion import SessionRemover
from uhpkit._tasks.files import checkpoints, scanning
from uhpkit._tasks.files.artifacts import ArtifactCopier, ArtifactLimits
from uhpkit._tasks.imports import TurnImporter
from uhpkit._tasks.resources import Resources
from uhpkit._tasks.response.event_log import EventLog
from uhpkit._tasks.spec import PendingTask
from uhpkit._util import threads
from uhpkit._util.json import dumps
from uhpkit_api import errors, models

Submit = Callable[[PendingTask], Awaitable[EventLog | str]]

# The content is the principal's already, and has passed the limits once.
_NO_LIMITS = ArtifactLimits(*[sys.maxsize] * 4)


def _unavailable(reason: str) -> errors.APIError:
    return errors.BranchUnavailableError(
        f"No branch can start at that response: {reason}.", param="previous_response_id"
    )


async def submit(
    resources: Resources, remover: SessionRemover, task: PendingTask, submit: Submit
) -> EventLog | str:
    """Prepare a task's session wholly, and then submit it (BRANCH-7, BRANCH-8).

    This goes on if the caller hangs up, so that nothing is left half made.
    """
    branch = _Branch(resources, task)

    async def prepare_and_submit() -> EventLog | str:
        await branch.begin()
        try:
            await branch.copy_turns()
            await branch.copy_files()
            answer = await submit(task)
        except Exception as error:
            # After an uncertain commit, only a sweep can tell whether the session is in use.
            if not (isinstance(error, StorageFailed) and error.may_be_stored):
                await discard()
            raise
        if isinstance(answer, str):  # A request with the same key got there first.
            await discard()
        return answer

    async def discard() -> None:
        with suppress(StorageFailed):
            await remover.remove(task.spec.ref.session_id)

    return await asyncio.shield(resources.background.spawn(prepare_and_submit()))


class _Branch:
    """Copies one source into one task's new session."""

    def __init__(self, resources: Resources, task: PendingTask) -> None:
        assert task.source
        self._resources = resources
        self._database = resources.database
        self._allowance = resources.settings.allowance_of(task.spec.ref.principal)
        self._task = task
        self._ref = task.spec.ref
        self._source = task.source
        self._source_folder = resources.folder.sessions / task.source.session.id
        self._folder = resources.folder.sessions / self._ref.session_id
        self._last_turn = 0
        self._checkpoint = checkpoints.EMPTY

    async def begin(self) -> None:
        """Refuse a source that has no checkpoint, and otherwise add the session."""
        if self._source.status == "in_progress":
            raise _unavailable("it is still running")
        state = await self._database.read(responses.state_of, self._source.id)
        if not state or state.checkpoint is None:
            raise _unavailable("no checkpoint of its files was kept")
        self._last_turn, self._checkpoint = state.number, state.checkpoint
        _, session_id, principal = self._ref
        await self._database.write(
            sessions.begin_branch,
            principal,
            session_id,
            self._task.spec.harness_id,
            time.time(),
        )

    async def copy_turns(self) -> None:
        """Copy the text of each turn up to the source, a page at a time."""
        spec, admission, source = self._task.spec, self._task.admission, self._source
        importer = TurnImporter(
            spec.ref.session_id, spec.harness_id, spec.model, admission.now
        )
        number = 0
        while number < self._last_turn:
            page = await self._database.read_large(
                stored_turns.texts_after, source.session.id, number
            )
            rows = [row for row in page if row.number <= self._last_turn]
            if not rows:
                raise _unavailable("it has just been deleted")
            copies = await threads.run_computation(_copies, importer, rows)
            await self._database.write_large(
                imports.add_branch_turns,
                self._ref,
                copies,
                self._allowance,
                time.time(),
            )
            number = rows[-1].number
        admission.imported_turns = importer.count
        point = models.BranchPoint(
            response_id=source.id, session_id=source.session.id, turn=importer.count
        )
        await self._database.write(
            imports.set_branch_point, spec.ref.session_id, dumps(point)
        )

    async def copy_files(self) -> None:
        """Write the checkpoint's files into the new workspace, and make artifacts of them."""
        if self._checkpoint == checkpoints.EMPTY:
            return
        source = self._source_folder
        try:
            files = await threads.run_bulk(
                checkpoints.files_of, source, self._checkpoint
            )
            size = await threads.run_bulk(
                checkpoints.stored_bytes, source, files.values()
            )
            await self._database.write(
                imports.reserve_workspace, self._ref, size, self._allowance, time.time()
            )
            copier = await threads.run_to_completion(lambda: self._write_files(files))
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise StorageFailed from error
            raise _unavailable("its checkpoint cannot be read") from error
        except (ValueError, TypeError) as error:
            raise _unavailable("its checkpoint is damaged") from error
        artifacts = list(zip(copier.rows, copier.contents, strict=True))
        for start in range(0, len(artifacts), contents.BATCH):
            batch = artifacts[start : start + contents.BATCH]
            await self._database.write(
                imports.add_branch_files,
                self._ref,
                copier.rows[0].id,
                batch,
                time.time(),
            )

    def _write_files(self, files: dict[str, checkpoints.SavedFile]) -> ArtifactCopier:
        folder = self._folder
        checkpoints.restore(self._source_folder, files, folder / workspace.WORKSPACE)
        content = self._resources.folder.content(self._ref.principal)
        copier = ArtifactCopier(folder, content)  # GAP-38
        if files:
            scan = scanning.scan(folder, self._source.id, use_gitignore=False)
            copier.copy(scan.changed, scan.file_index, _NO_LIMITS)
            workspace.stage_index(folder, self._source.id, scan.file_index)
        return copier


def _copies(
    importer: TurnImporter, rows: Sequence[stored_turns.TurnRow]
) -> list[ImportedTurn]:
    copies = []
    for row in rows:
        *earlier, last = turns.exchanges_of(row)
        copies.append(
            importer.add([*earlier, last._replace(answer=turns.answer_of(row) or "")])
        )
    return copies
