"""Whether a data folder is the one that goes with a database."""

import logging

from uhpkit._store.folder import DataFolder
from uhpkit._store.postgres import Postgres

log = logging.getLogger("uhpkit")


def is_ours(folder: DataFolder, database: Postgres) -> bool:
    """If not, files that the database does not name may be another store's."""
    folder.create()
    if not (folder.cluster_id() or folder.database_file.exists()):
        folder.join(database.id)
    elif folder.cluster_id() != database.id:
        log.warning(
            "%s holds another store's files; `uhpkit store copy` moves a SQLite store",
            folder.root,
        )
        return False
    return True
