"""Moves a server from SQLite to PostgreSQL. Its files stay where they are."""

from uhpkit._environments.building.runner import BuildRunner
from uhpkit._settings import Settings
from uhpkit._store import opening
from uhpkit._store.database import StoreError
from uhpkit._store.folder import DataFolder
from uhpkit._tasks.execution.recovery import Recovery
from uhpkit._tasks.resources import Resources


async def copy_store(settings: Settings, url: str) -> dict[str, int]:
    """Copy the data folder's store to an empty database, and count each table's rows."""
    folder = DataFolder(settings.data_dir)
    folder.require_store()
    with folder.locked():
        async with opening.postgres(url) as target, folder.database() as source:
            from uhpkit._store.postgres.copying import (
                copy_tables,  # It needs the extra.
            )

            if folder.cluster_id() not in (None, target.id):
                raise StoreError(
                    f"{folder.root} belongs to another PostgreSQL store; if that is no "
                    "longer used, delete the file cluster-id there"
                )
            # No worker would ever own what a killed server left running.
            resources = Resources(source, settings)
            if await Recovery(resources).end_unfinished():
                raise StoreError(
                    f"{folder.root} has no room to end its interrupted tasks"
                )
            await BuildRunner(resources).end_unfinished()
            target.outages.answer_seconds = None
            counts = await target.write(copy_tables, folder.database_file)
            folder.join(target.id)
            return counts
