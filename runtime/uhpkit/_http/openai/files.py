"""Uploads and artifacts for OpenAI's clients. A session's artifacts are a container."""

from uhpkit._http import json_lists
from uhpkit._http.context import AppContext, Service
from uhpkit._http.services.files import FilesService
from uhpkit._store import files
from uhpkit._util.ids import container_of, session_of
from uhpkit_api.server import Call, Download, Upload
from uhpkit_openai import models


class OpenAIFiles(Service):
    """Answers the routes for files and containers."""

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self._files = FilesService(context)

    async def upload_file(self, call: Call, *, file: Upload) -> models.File:
        """Store a file for later tasks."""
        uploaded = await self._files.upload_file(call, file=file)
        return await self.get_file(call, file_id=uploaded.id)

    async def get_file(self, call: Call, *, file_id: str) -> models.File:
        """Describe an upload or an artifact."""
        row = await self._row(call, file_id)
        return models.File(
            id=row.id,
            filename=row.filename,
            bytes=row.bytes,
            created_at=row.created_at,
            purpose="assistants_output" if row.session_id else "user_data",
        )

    async def delete_file(self, call: Call, *, file_id: str) -> models.FileDeleted:
        """Delete an upload."""
        await self._files.delete_file(call, file_id=file_id)
        return models.FileDeleted(id=file_id, deleted=True)

    async def get_file_content(self, call: Call, *, file_id: str) -> Download:
        """Download an upload or an artifact."""
        return self._files.content(await self._row(call, file_id))

    async def list_container_files(
        self, call: Call, *, container_id: str
    ) -> json_lists.Reply:
        """List the newest version of each of a session's artifacts, as one page."""
        rows = await self._files.latest(call, session_of(container_id))
        page = models.ContainerFileList(
            data=[],
            first_id=rows[0].id if rows else None,
            last_id=rows[-1].id if rows else None,
            has_more=False,
        )
        return await json_lists.of_rows(page, "data", rows, _container_file)

    async def get_container_file(
        self, call: Call, *, container_id: str, file_id: str
    ) -> models.ContainerFile:
        """Describe one of a session's artifacts."""
        return _container_file(await self._files.artifact(call, container_id, file_id))

    async def _row(self, call: Call, file_id: str) -> files.FileRow:
        cutoff = self._resources.expiry_cutoff
        return await self._database.read(files.get, call.principal, file_id, cutoff)


def _container_file(row: files.FileRow) -> models.ContainerFile:
    return models.ContainerFile(
        id=row.id,
        container_id=container_of(row.session_id or ""),
        path=row.filename,
        bytes=row.bytes,
        created_at=row.created_at,
    )
