"""The Files chapter: uploads, and the artifacts of sessions."""

import asyncio
import hashlib
import os
import time
from pathlib import Path
from typing import BinaryIO

from uhpkit._http import downloads, json_lists
from uhpkit._http.context import Service
from uhpkit._store import files
from uhpkit._store.content_folder import Content, ContentFolder
from uhpkit._store.database import StorageFailed
from uhpkit._tasks.files import stored_content
from uhpkit._util import filenames, media_types, threads
from uhpkit._util.ids import container_of, new_id
from uhpkit_api import errors, models
from uhpkit_api.server import Call, Download, FilesApi, Upload


class FilesService(Service, FilesApi):
    """Stores uploads and sends files. `/openai/v1` uses its other public methods too."""

    async def upload_file(
        self, call: Call, *, file: Upload, purpose: str = "user_data"
    ) -> models.File:
        file_id = new_id("file_")
        target = self._resources.folder.file(file_id, None)
        folder = self._resources.folder.content(call.principal)
        content, size = await threads.run_bulk(_save, file.file, folder, target)
        name = filenames.plain(file.filename)
        row = files.FileRow(file_id, None, name, size, int(time.time()))
        allowance = self._resources.settings.allowance_of(call.principal)
        try:
            await self._database.write(
                files.add_upload,
                call.principal,
                row,
                content,
                allowance,
                media_types.declared(file.media_type),
            )
        except Exception as error:
            if not (isinstance(error, StorageFailed) and error.may_be_stored):
                await threads.run_step(_unsave, content, folder, target)
            raise
        return _file(row)

    async def delete_file(self, call: Call, *, file_id: str) -> models.FileDeleted:
        upload = await self._database.read(files.upload, call.principal, file_id)
        # It goes on even if the caller hangs up, so that no record outlives its bytes.
        removal = stored_content.remove_uploads(self._resources, [upload])
        await asyncio.shield(self._resources.background.spawn(removal))
        await self._database.checkpoint()
        return models.FileDeleted(id=file_id, object="file", deleted=True)

    async def latest(self, call: Call, session_id: str) -> list[files.FileRow]:
        """Return the newest artifact of each name in one of the caller's sessions."""
        cutoff = self._resources.expiry_cutoff
        return await self._database.read_large(
            files.latest, call.principal, session_id, cutoff
        )

    async def list_session_files(
        self, call: Call, *, session_id: str
    ) -> json_lists.Reply:
        rows = await self.latest(call, session_id)
        empty = models.SessionFileList(files=[])
        return await json_lists.of_rows(empty, "files", rows, _file)

    async def download_session_archive(
        self, call: Call, *, session_id: str
    ) -> Download:
        rows = await self.latest(call, session_id)
        return await threads.run_computation(self._archive, session_id, rows)

    def _archive(self, session_id: str, rows: list[files.FileRow]) -> Download:
        members = [
            (row, self._resources.folder.file(row.id, session_id)) for row in rows
        ]
        digest = hashlib.sha256(" ".join(row.id for row in rows).encode()).hexdigest()
        # Weak, since another zlib may compress the same files to other bytes.
        etag = f'W/"{digest[:32]}"'
        archive = threads.iterate(downloads.zipped(members))
        return Download(archive, filename=f"{session_id}.zip", etag=etag)

    async def artifact(
        self, call: Call, container_id: str, file_id: str
    ) -> files.FileRow:
        """Return one of the caller's artifacts, if it is in this container."""
        row = await self._database.read(
            files.get, call.principal, file_id, self._resources.expiry_cutoff
        )
        if not row.session_id or container_of(row.session_id) != container_id:
            raise errors.FileNotFoundError("There is no such file.")
        return row

    async def download_file(
        self, call: Call, *, container_id: str, file_id: str
    ) -> Download:
        return self.content(await self.artifact(call, container_id, file_id))

    def content(self, row: files.FileRow) -> Download:
        """Return the bytes of an upload or an artifact."""
        file = self._resources.folder.file(row.id, row.session_id)
        try:
            return downloads.of_file(file, row.filename, row.bytes, row.created_at)
        except FileNotFoundError:  # Its session is being deleted.
            raise errors.FileNotFoundError("There is no such file.") from None

    async def preview_file(
        self, call: Call, *, container_id: str, file_id: str
    ) -> Download:
        await self.artifact(call, container_id, file_id)
        raise errors.PreviewUnavailableError("This server makes no previews.")  # FILE-6


def _file(row: files.FileRow) -> models.File:
    return models.File(
        id=row.id,
        object="file",
        container_id=container_of(row.session_id) if row.session_id else None,
        filename=row.filename,
        bytes=row.bytes,
        created_at=row.created_at,
    )


def _save(source: BinaryIO, folder: ContentFolder, target: Path) -> tuple[Content, int]:
    """Store an upload at `target`, and return its content and its size."""
    try:
        size = source.seek(0, os.SEEK_END)
        return folder.link_or_add(source, size, target), size
    except OSError as error:
        target.unlink(missing_ok=True)
        raise StorageFailed from error


def _unsave(content: Content, folder: ContentFolder, target: Path) -> None:
    target.unlink(missing_ok=True)
    folder.prune([content.name])
