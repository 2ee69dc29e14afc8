"""The files of a task that is ending, from the scan of its workspace to its commit."""

from contextlib import suppress
from functools import partial

from uhpkit._store import files, principals, tasks
from uhpkit._store.contents import Holder
from uhpkit._tasks import workspace
from uhpkit._tasks.files import checkpoints, scanning, stored_content
from uhpkit._tasks.files.artifacts import ArtifactCopier, ArtifactLimits
from uhpkit._tasks.resources import Resources
from uhpkit._util import threads
from uhpkit._util.background import logged_failure


class TaskFiles:
    """What one attempt to end a task has measured and stored."""

    def __init__(self, resources: Resources, ref: tasks.TaskRef) -> None:
        self._resources = resources
        self.ref = ref
        self._session = resources.folder.sessions / ref.session_id
        self.checkpoint: str | None = None
        """Its name, if the workspace could be recorded whole."""
        self._checkpoint: checkpoints.Checkpoint | None = None
        self._content = resources.folder.content(ref.principal)
        self._copier = ArtifactCopier(self._session, self._content)
        self._disk_bytes: int | None = None
        self._has_staged_index = False

    @property
    def artifacts(self) -> list[files.FileRow]:
        return self._copier.rows

    @property
    def skipped(self) -> int:
        """How many new or changed files could not become artifacts."""
        return self._copier.skipped

    def for_ending(self, *, with_artifacts: bool) -> tasks.NewArtifacts | None:
        """Return what the ending stores. Even a failed one counts the workspace."""
        if self._disk_bytes is None:
            return None
        artifacts = self.artifacts if with_artifacts else []
        return tasks.NewArtifacts(artifacts, self._disk_bytes)

    async def collect(self) -> None:
        """Measure the session's folders, and store the files that have changed."""
        resources, ref = self._resources, self.ref
        scan = await threads.run_to_completion(self._scan)
        self._disk_bytes = scan.disk_bytes
        if scan.provisioned is not None:
            await stored_content.hold_provisioned(resources, ref, scan.provisioned)
        if not scan.is_same:
            limits = await self._limits(scan)
            await threads.run_to_completion(lambda: self._copy(scan, limits))
        if self.artifacts:
            purpose = self.artifacts[0].id
            await stored_content.hold(resources, ref, purpose, self._copier.contents)
        if not self.skipped:
            # A turn that has no checkpoint has still done its work.
            with logged_failure(f"No checkpoint could be made of {ref.response_id}"):
                await self._make_checkpoint(scan)

    async def _make_checkpoint(self, scan: scanning.WorkspaceScan) -> None:
        checkpoint = self._checkpoint = await threads.run_bulk(
            checkpoints.Checkpoint, self._session, scan.file_index, scan.programs
        )
        if checkpoint.unsaved:
            store = partial(checkpoint.store, self._content, await self._limits(scan))
            try:
                is_whole = await threads.run_to_completion(store)
            finally:
                await stored_content.hold(
                    self._resources, self.ref, checkpoints.PURPOSE, checkpoint.contents
                )
            if not is_whole:
                return
        self.checkpoint = await threads.run_to_completion(checkpoint.write)

    async def are_recorded(self) -> bool:
        """Say whether an ending with these artifacts has been committed."""
        first = [row.id for row in self.artifacts[:1]]
        read = self._resources.database.read
        return bool(first) and not await read(files.unrecorded, first)

    async def discard(self) -> None:
        """Take back what `collect` stored, so that the files are new to the next task."""
        _, session_id, principal = self.ref
        await threads.run_bulk(self._remove_copies)
        if self._checkpoint:
            names = await threads.run_bulk(self._checkpoint.remove)
            holder = Holder(principal, session_id, checkpoints.PURPOSE)
            await stored_content.release_some(self._resources, holder, names)
        if self.artifacts:
            holder = Holder(principal, session_id, self.artifacts[0].id)
            await stored_content.release(self._resources, [holder])

    def _scan(self) -> scanning.WorkspaceScan:
        use_gitignore = self._resources.settings.artifacts_gitignore
        return scanning.scan(
            self._session, self.ref.response_id, use_gitignore=use_gitignore
        )

    async def _limits(self, scan: scanning.WorkspaceScan) -> ArtifactLimits:
        limits = self._resources.settings.limits_of(self.ref.principal)
        read = self._resources.database.read
        used = await read(principals.usage, self.ref.principal)
        earlier = await read(files.session_usage, self.ref.session_id)
        freed = max(earlier.workspace_bytes - scan.disk_bytes, 0) if earlier else 0
        return ArtifactLimits(
            files=limits.max_artifacts,
            bytes_each=limits.max_artifact_bytes,
            disk_bytes=limits.max_storage_bytes - used.stored_bytes + freed,
            bytes_read=limits.max_storage_bytes + limits.max_artifact_bytes,
        )

    def _copy(self, scan: scanning.WorkspaceScan, limits: ArtifactLimits) -> None:
        index = scan.file_index
        self._copier.copy(scan.changed, index, limits)
        # Were this lost, the next turn would only cite the same files again.
        with suppress(OSError):
            workspace.stage_index(self._session, self.ref.response_id, index)
            self._has_staged_index = True

    def _remove_copies(self) -> None:
        self._copier.discard()
        if self._has_staged_index:
            workspace.discard_staged_index(self._session, self.ref.response_id)
