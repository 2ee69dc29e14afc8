"""Finds the files that a request's input holds or names."""

from collections.abc import Sequence

from uhpkit._store import files
from uhpkit._tasks.request.inputs import GivenFile
from uhpkit._tasks.resources import Resources
from uhpkit._tasks.workspace import Attachment
from uhpkit._util import filenames
from uhpkit_api import errors


async def find(
    resources: Resources, principal: str, given: Sequence[GivenFile]
) -> list[Attachment]:
    """Return a task's attachments, each with a safe name of its own."""
    if not given:
        return []
    found = [await _find_one(resources, principal, each) for each in given]
    names = filenames.distinct([filenames.plain(each.name) for each in found])
    return [each._replace(name=name) for each, name in zip(found, names, strict=True)]


async def _find_one(
    resources: Resources, principal: str, file: GivenFile
) -> Attachment:
    if file.content is None:
        row = await resources.database.read(
            files.get, principal, file.file_id, resources.expiry_cutoff, file.param
        )
        source = resources.folder.file(row.id, row.session_id)
        stored = str(source.relative_to(resources.folder.root))
        return Attachment(file.name or row.filename, row.bytes, stored=stored)
    limit = resources.settings.max_upload_bytes
    if len(file.content) > limit:
        raise errors.FileTooLargeError(
            f"A file is larger than the limit of {limit} bytes.",
            param=file.param,
            detail={"max_bytes": limit},
        )
    return Attachment(file.name, len(file.content), file.content)
