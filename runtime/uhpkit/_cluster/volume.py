"""Whether a data folder is the one that goes with a database."""

import logging

from uhpkit._cluster import queries
from uhpkit._store.folder import DataFolder
from uhpkit._store.postgres.database import Postgres

log = logging.getLogger("uhpkit")


async def is_ours(folder: DataFolder, database: Postgres) -> bool:
    """Say whether a folder goes with a database, and mark it so if both are new.

    If it does not, files that the database does not name may be another store's.
    """
    folder.create()
    # Asked first: whoever has used the store had marked its folder by then.
    has_been_used = await database.read(queries.has_been_used)
    if not (folder.cluster_id() or has_been_used or folder.database_file.exists()):
        folder.join(database.id)
    elif folder.cluster_id() != database.id:
        log.warning(
            "%s is not this database's volume, so files will be missing. Give every "
            "process the same --data-dir, and move a SQLite store with `uhpkit store copy`",
            folder.root,
        )
        return False
    return True
