"""Removes the files of environments that no record, and no running task, needs."""

import logging
from collections.abc import Collection
from pathlib import Path

from uhpkit._environments.store import builds, environments, sources
from uhpkit._tasks.resources import Resources
from uhpkit._util import filesystem, threads

log = logging.getLogger("uhpkit")


async def delete(resources: Resources, principal: str, environment_id: str) -> None:
    """Delete an environment. Versions that running tasks read go when those end."""
    database = resources.database
    await database.write_large(environments.begin_deletion, principal, environment_id)
    await continue_deletion(resources, environment_id)
    await database.checkpoint()


async def continue_deletion(resources: Resources, environment_id: str) -> None:
    """Remove a deleted environment's files, but for the versions that tasks read."""
    database = resources.database
    if await database.read(environments.phase, environment_id) != "deleting":
        return
    in_use = await database.read(environments.versions_in_use, environment_id)
    root = resources.folder.environments / environment_id
    try:
        if in_use:
            await threads.run_bulk(filesystem.prune, root, set(map(str, in_use)))
        else:
            await threads.run_bulk(filesystem.remove, root)
    except OSError:
        log.exception("Environment %s could not be removed yet", environment_id)
        return
    while await database.write(environments.forget_some_sources, environment_id):
        pass
    if not in_use:
        await database.write(environments.finish_deletion, environment_id)


async def remove_orphans(resources: Resources, before: float) -> None:
    """Remove what dead processes left, if it was last changed before that time."""
    database = resources.database
    folder = resources.folder

    async def prune(root: Path, kept: Collection[object]) -> None:
        await threads.run_bulk(filesystem.prune, root, kept, before)

    phases = await database.read(environments.phases)
    await prune(folder.scratch, ())
    await prune(folder.environments, phases)
    for each in (key for key, phase in phases.items() if phase == "live"):
        rows = await database.read(builds.every, each)
        versions = {str(row.version) for row in rows if row.status != "failed"}
        # A deletion that began meanwhile took the rows of versions that tasks still read.
        if await database.read(environments.phase, each) != "deleting":
            blobs = folder.blobs(each)
            await prune(folder.environments / each, {blobs.name, *versions})
            await prune(blobs, await database.read_large(sources.blobs, each))
