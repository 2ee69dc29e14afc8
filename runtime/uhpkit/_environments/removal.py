"""Removes the files of environments that no record, and no running task, needs."""

import asyncio
from collections.abc import Collection
from pathlib import Path

from uhpkit._store import builds, environments, sources
from uhpkit._store.database import Database
from uhpkit._store.folder import DataFolder
from uhpkit._util import filesystem


async def continue_deletion(
    database: Database, folder: DataFolder, environment_id: str
) -> None:
    """If it was deleted, remove all but the versions that running tasks read."""
    needed = await database.read(environments.still_needed, environment_id)
    root = folder.environments / environment_id
    if needed:
        await asyncio.to_thread(filesystem.prune, root, set(map(str, needed)))
    elif needed is not None:
        await asyncio.to_thread(filesystem.remove, root)
        await database.write(environments.finish_deletion, environment_id)


async def clear_litter(database: Database, folder: DataFolder, before: float) -> None:
    """Remove what dead processes left, if it was last changed before that time."""

    async def prune(root: Path, kept: Collection[object]) -> None:
        await asyncio.to_thread(filesystem.prune, root, kept, before)

    phases = await database.read(environments.phases)
    await prune(folder.scratch, ())
    await prune(folder.environments, phases)
    for each in (key for key, phase in phases.items() if phase == "live"):
        rows = await database.read(builds.every, each)
        versions = {str(row.version) for row in rows if row.status != "failed"}
        if await database.read(environments.still_needed, each) is None:
            await prune(
                folder.environments / each, {folder.blobs(each).name, *versions}
            )
            await prune(folder.blobs(each), await database.read(sources.blobs, each))
