"""The half of the Environments service that edits source files."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import BinaryIO

from uhpkit._environments import validation
from uhpkit._environments.source import blobs, git, unpacking
from uhpkit._environments.source.unpacking import StagedEntries
from uhpkit._environments.store import environments, sources
from uhpkit._http import downloads
from uhpkit._http.context import Service
from uhpkit._store.database import Sql, StorageFailed
from uhpkit_api import errors, models
from uhpkit_api.server import Call, Download, Upload

_READ_ATTEMPTS = 5


class Sources(Service):
    @property
    def _limits(self) -> sources.SourceLimits:
        settings = self._resources.settings
        return sources.SourceLimits(
            settings.max_environment_files,
            settings.max_environment_bytes,
            settings.max_storage_bytes,
        )

    async def owned(
        self, call: Call, *, environment_id: str
    ) -> environments.EnvironmentRow:
        return await self._database.read(
            environments.get, call.principal, environment_id
        )

    async def list_environment_files(
        self, call: Call, *, environment_id: str
    ) -> models.EnvironmentFileList:
        tree = await self._database.read(sources.tree, call.principal, environment_id)
        entries = [
            models.EnvironmentFileEntry(
                path=each.path,
                dir=not each.blob,
                bytes=each.bytes,
                mtime=each.modified_at,
            )
            for each in tree
        ]
        return models.EnvironmentFileList(
            entries=entries,
            count=sum(bool(each.blob) for each in tree),
            bytes=sum(each.bytes for each in tree),
        )

    async def get_environment_file(
        self, call: Call, *, environment_id: str, path: str
    ) -> Download:
        await self.owned(call, environment_id=environment_id)
        folder, path = self._resources.folder.blobs(
            environment_id
        ), validation.check_path(path)
        for _ in range(_READ_ATTEMPTS):
            entry = await self._database.read(
                sources.get, call.principal, environment_id, path
            )
            if not entry.blob:
                raise validation.invalid_field("path", "is a folder")
            with suppress(FileNotFoundError):  # It was replaced just now.
                return downloads.of_file(folder / entry.blob, path, entry.bytes)
        raise StorageFailed

    async def put_environment_file(
        self, call: Call, *, environment_id: str, path: str, body: Upload
    ) -> models.EnvironmentFileWritten:
        path = validation.check_path(path)

        def stage(into: blobs.StagedBlobs) -> StagedEntries:
            entry = into.add(path, body.file)
            assert entry.blob
            call.reply_headers["etag"] = downloads.etag(entry.blob)
            return StagedEntries([entry], 0)

        await self._write(call, environment_id, stage, target=path)
        return models.EnvironmentFileWritten(
            path=path, bytes=body.file.tell(), dir=False
        )

    async def make_environment_directory(
        self,
        call: Call,
        *,
        environment_id: str,
        body: models.EnvironmentDirectoryCreate,
    ) -> models.EnvironmentDirectory:
        folder = sources.SourceEntry(validation.check_path(body.path))
        await self._write(call, environment_id, lambda _: StagedEntries([folder], 0))
        return models.EnvironmentDirectory(path=folder.path, dir=True)

    async def delete_environment_file(
        self, call: Call, *, environment_id: str, path: str
    ) -> models.EnvironmentFileDeleted:
        await self.owned(call, environment_id=environment_id)
        path = validation.check_path(path)

        def delete(sql: Sql) -> sources.SourceChange:
            entry = sources.get(sql, call.principal, environment_id, path)
            call.check_preconditions(_etag(entry))
            return sources.delete(sql, call.principal, environment_id, path)

        change = await self._database.write(delete)
        folder = self._resources.folder.blobs(environment_id)
        await asyncio.to_thread(blobs.discard, folder, change.loose_blobs)
        return models.EnvironmentFileDeleted(path=path, deleted=True)

    async def import_environment(
        self,
        call: Call,
        *,
        environment_id: str,
        body: models.EnvironmentImport | Upload,
        replace: int = 0,
    ) -> models.EnvironmentImportResult:
        if isinstance(body, Upload):
            return await self._import(call, environment_id, body.file, bool(replace))
        if not body.git:
            raise validation.invalid_field(
                "git", "is needed, unless the body is a zip or a tar"
            )
        ref = validation.check_ref(body.git.ref)
        clears = bool(replace) or body.replace
        async with git.fetched(
            self._components.builds.builder.workshops,
            self._resources.addresses,
            body.git.url,
            ref,
            self._limits,
            self._resources.settings.max_build_seconds,
        ) as tar:
            with tar.open("rb") as archive:
                return await self._import(call, environment_id, archive, clears)

    async def _import(
        self, call: Call, environment_id: str, archive: BinaryIO, replace: bool
    ) -> models.EnvironmentImportResult:
        limits = self._limits
        return await self._write(
            call,
            environment_id,
            lambda to: unpacking.unpack(archive, to, limits),
            replace,
        )

    async def _write(
        self,
        call: Call,
        environment_id: str,
        stage: Callable[[blobs.StagedBlobs], StagedEntries],
        replace: bool = False,
        target: str | None = None,
    ) -> models.EnvironmentImportResult:
        """Put bytes on disk, and then change the tree wholly or not at all.

        `target` is the path that the caller's preconditions are about.
        """
        row = await self.owned(call, environment_id=environment_id)
        staging = blobs.StagedBlobs(folder := self._resources.folder.blobs(row.id))
        loose, limits = staging.names, self._limits

        def write(
            sql: Sql, entries: Sequence[sources.SourceEntry]
        ) -> sources.SourceChange:
            if target:
                call.check_preconditions(_etag_at(sql, call, row.id, target))
            return sources.write(
                sql, call.principal, row.id, entries, limits, replace=replace
            )

        try:
            entries, skipped = await asyncio.to_thread(stage, staging)
            change = await self._database.write(write, entries)
            loose = [*set(loose) - {each.blob for each in entries}, *change.loose_blobs]
        except StorageFailed as error:
            if error.may_be_stored:
                loose = []
            raise
        finally:
            await asyncio.to_thread(blobs.discard, folder, loose)
        return models.EnvironmentImportResult(
            written=sum(bool(each.blob) for each in entries),
            skipped=skipped,
            count=change.files,
            bytes=change.bytes,
        )


def _etag(entry: sources.SourceEntry) -> str:
    """A folder has no tag that a caller could know, so only `*` matches it."""
    return downloads.etag(entry.blob) if entry.blob else 'W/"folder"'


def _etag_at(sql: Sql, call: Call, environment_id: str, path: str) -> str | None:
    try:
        return _etag(sources.get(sql, call.principal, environment_id, path))
    except errors.FileNotFoundError:
        return None
