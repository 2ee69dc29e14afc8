"""Finds the files that a request's input holds or names."""

import asyncio
from collections.abc import Sequence

from uhpkit._store import files
from uhpkit._tasks.request.inputs import GivenFile
from uhpkit._tasks.resources import Resources
from uhpkit._tasks.workspace import Attachment
from uhpkit._util import filenames
from uhpkit_api import errors

_KEPT_LENGTH = 512


async def find(
    resources: Resources, principal: str, given: Sequence[GivenFile]
) -> list[Attachment]:
    """Return a task's attachments, under the names that they were given."""
    found = []
    for each in given:
        found.append(await _find_one(resources, principal, each))
        await asyncio.sleep(0)  # SQLite's reads never give way to other callers.
    return found


def with_safe_names(found: list[Attachment]) -> list[Attachment]:
    """Return the attachments, each with a safe name of its own."""
    if not found:
        return found
    names = filenames.distinct([filenames.plain(_ends(each.name)) for each in found])
    return [each._replace(name=name) for each, name in zip(found, names, strict=True)]


def _ends(name: str) -> str:
    """A name without the middle that no file system could keep."""
    if len(name) <= 2 * _KEPT_LENGTH:
        return name
    return name[:_KEPT_LENGTH] + name[-_KEPT_LENGTH:]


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
    limit = resources.settings.limits_of(principal).max_upload_bytes
    if len(file.content) > limit:
        raise errors.FileTooLargeError(
            f"A file is larger than the limit of {limit} bytes.",
            param=file.param,
            detail={"max_bytes": limit},
        )
    return Attachment(file.name, len(file.content), file.content)
