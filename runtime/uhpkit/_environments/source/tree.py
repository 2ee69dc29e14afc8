"""Changes an environment's source tree, keeping its rows and its blobs in step."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import IO

from uhpkit._environments.source import blobs, unpacking
from uhpkit._environments.store import environments, sources
from uhpkit._environments.store.sources import SourceChange, SourceEntry, SourceLimits
from uhpkit._store.database import Essential, Sql, StorageFailed
from uhpkit._tasks.resources import Resources
from uhpkit._util import threads
from uhpkit_api import models

Precondition = Callable[[SourceEntry | None], None]
"""Is given what is at a path now, inside the transaction, and raises to refuse."""


class SourceTree:
    """The source of one principal's environment. A change is made wholly or not at all."""

    def __init__(
        self, resources: Resources, principal: str, environment_id: str
    ) -> None:
        self._folder = resources.folder.blobs(environment_id)
        limits = resources.settings.limits_of(principal)
        self.limits = SourceLimits(
            entries=limits.max_environment_files,
            bytes=limits.max_environment_bytes,
            allowance=limits.max_storage_bytes,
        )
        self._database = resources.database
        self._principal = principal
        self._id = environment_id

    async def put_file(
        self, path: str, content: IO[bytes], check: Precondition
    ) -> SourceEntry:
        """Add or replace a file."""

        def write(sql: Sql, entry: SourceEntry) -> SourceChange:
            sql.lock(self._id)
            check(sources.find(sql, self._principal, self._id, path))
            return self._write(sql, [entry])

        async with self._staging() as staged:
            entry = await threads.run_bulk(staged.add, path, content)
            staged.settle([entry], await self._database.write(write, entry))
        return entry

    async def make_folder(self, path: str) -> None:
        """Add a folder, unless it is there already."""
        await self._database.write(self._write, [SourceEntry(path)])

    async def import_archive(
        self, archive: IO[bytes], *, replace: bool
    ) -> models.EnvironmentImportResult:
        """Add the members of a zip or a tar, over the tree or in place of it."""
        async with self._staging() as staged:
            entries, skipped = await threads.run_bulk(
                unpacking.unpack, archive, staged, self.limits
            )
            change = await self._database.write_large(self._write, entries, replace)
            staged.settle(entries, change)
        return models.EnvironmentImportResult(
            written=sources.count_files(entries),
            skipped=skipped,
            count=change.files,
            bytes=change.bytes,
        )

    async def delete(self, path: str, check: Precondition) -> None:
        """Delete a file, or a folder with all that is in it."""

        def delete(sql: Sql) -> SourceChange:
            sql.lock(self._id)
            entry = sources.get(sql, self._principal, self._id, path)
            check(entry)
            return sources.delete(sql, self._id, entry)

        change = await self._database.write(Essential(delete))
        await threads.run_bulk(blobs.discard, self._folder, change.unused_blobs)

    def _write(
        self, sql: Sql, entries: list[SourceEntry], replace: bool = False
    ) -> SourceChange:
        row = environments.get_locked(sql, self._principal, self._id)
        return sources.write(sql, row, entries, self.limits, replace=replace)

    @asynccontextmanager
    async def _staging(self) -> AsyncIterator[blobs.StagedBlobs]:
        """Give a place for new blobs, and afterwards remove those that no row names."""
        await self._database.read(environments.get, self._principal, self._id)
        staged = blobs.StagedBlobs(self._folder)
        try:
            yield staged
        except StorageFailed as error:
            if error.may_be_stored:
                staged.unused.clear()
            raise
        finally:
            await threads.run_bulk(blobs.discard, self._folder, staged.unused)
