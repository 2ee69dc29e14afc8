"""Keeps the records of stored content in step with the disk.

Content is recorded after it is written. It is removed before its record is, so that a full
disk has room for that write, and a removal that is cut short can be done again.
"""

import asyncio
import os
from collections.abc import Sequence

from uhpkit._store import contents, files
from uhpkit._store.content_folder import Content, ContentFolder
from uhpkit._store.contents import BATCH, Holder
from uhpkit._store.database import Database
from uhpkit._store.tasks import TaskRef
from uhpkit._tasks.files import artifacts, layout
from uhpkit._tasks.resources import Resources
from uhpkit._util import filesystem, threads


async def hold(
    resources: Resources, ref: TaskRef, purpose: str, held: Sequence[Content]
) -> None:
    """Record that a running task's session holds these contents."""
    holder = Holder(ref.principal, ref.session_id, purpose)
    for start in range(0, len(held), BATCH):
        batch = held[start : start + BATCH]
        await resources.database.write(
            contents.hold_for_task, ref.response_id, holder, batch
        )


async def hold_provisioned(
    resources: Resources, ref: TaskRef, wanted: Sequence[Content]
) -> None:
    """Record what a session's skills and plugins hold now, if that has changed."""
    holder = Holder(ref.principal, ref.session_id, contents.PROVISIONED)
    recorded = set(await _held(resources.database, holder))
    new = [each for each in wanted if each.name not in recorded]
    await hold(resources, ref, holder.purpose, new)
    dropped = list(recorded.difference(each.name for each in wanted))
    await release_some(resources, holder, dropped)


async def release_some(
    resources: Resources, holder: Holder, names: Sequence[str]
) -> None:
    """Remove and refund some of a holder's contents, to which it has no more links."""
    if names:
        await threads.run_bulk(resources.folder.content(holder.principal).prune, names)
        await _release(resources.database, holder, names)


async def release(resources: Resources, holders: Sequence[Holder]) -> None:
    """Remove and refund the content of holders whose own links are gone."""
    held = {holder: await _held(resources.database, holder) for holder in holders}
    for holder, names in held.items():
        content = resources.folder.content(holder.principal)
        await threads.run_bulk(content.prune, names)
    for holder, names in held.items():
        await _release(resources.database, holder, names)


async def remove_session_files(resources: Resources, session_id: str) -> None:
    """Remove a session's folder, and the content that only it held."""
    session = resources.folder.sessions / session_id
    if session.exists():
        usage = await resources.database.read(files.session_usage, session_id)
        # A task that never reached its ending has laid out files, and recorded none.
        laid_out = await threads.run_step(layout.stored_contents, session)
        await threads.run_bulk(filesystem.remove, session)
        if usage and laid_out:
            names = [each.name for each in laid_out.values()]
            content = resources.folder.content(usage.principal)
            await threads.run_bulk(content.prune, names)
    await release(resources, await _holders(resources.database, session_id))


async def remove_uploads(
    resources: Resources, uploads: Sequence[files.StoredUpload]
) -> None:
    """Remove uploads, and the content that only they held."""

    def remove() -> None:
        for upload in uploads:
            resources.folder.file(upload.id, None).unlink(missing_ok=True)
            if upload.content_name:
                resources.folder.content(upload.principal).prune([upload.content_name])

    await threads.run_step(remove)
    for upload in uploads:
        await resources.database.write(files.delete_upload, upload)


async def unrecorded_artifacts(resources: Resources, ref: TaskRef) -> list[str]:
    """Return the names in a session's folder of artifacts that no ending has stored."""
    folder = resources.folder.sessions / ref.session_id / artifacts.FOLDER
    names = await threads.run_bulk(os.listdir, folder) if folder.exists() else []
    unrecorded = []
    for start in range(0, len(names), BATCH):
        await asyncio.sleep(0)
        batch = names[start : start + BATCH]
        unrecorded += await resources.database.read(files.unrecorded, batch)
    return unrecorded


async def remove_unrecorded(
    resources: Resources, ref: TaskRef, names: Sequence[str]
) -> None:
    """Remove the artifacts that a process was making when it died."""
    content = resources.folder.content(ref.principal)

    def remove() -> None:
        for name in names:
            resources.folder.file(name, ref.session_id).unlink(missing_ok=True)
        content.prune_all()

    await threads.run_bulk(remove)
    purposes = await threads.run_bulk(set, names)
    holders = await _holders(resources.database, ref.session_id)
    await release(resources, [each for each in holders if each.purpose in purposes])


async def remove_orphans(resources: Resources) -> None:
    """Remove the content to which nothing refers, which only a crash leaves."""

    def prune() -> None:
        for root in resources.folder.contents.glob("*"):
            ContentFolder(root).prune_all()

    await threads.run_bulk(prune)


async def _holders(database: Database, owner_id: str) -> list[Holder]:
    holders: list[Holder] = []
    after = ""
    while holder := await database.read(contents.next_holder, owner_id, after):
        holders.append(holder)
        after = holder.purpose
    return holders


async def _held(database: Database, holder: Holder) -> list[str]:
    page = await database.read(contents.held, holder)
    names = list(page)
    while len(page) == BATCH:
        await asyncio.sleep(0)  # SQLite's reads do not give way by themselves.
        page = await database.read(contents.held, holder, names[-1])
        names.extend(page)
    return names


async def _release(database: Database, holder: Holder, names: Sequence[str]) -> None:
    for start in range(0, len(names), BATCH):
        await database.write(contents.release, holder, names[start : start + BATCH])
