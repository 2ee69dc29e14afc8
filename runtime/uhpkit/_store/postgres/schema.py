"""PostgreSQL's format: the shared tables, those of a cluster, the queue, and our functions.

The functions are part of the format, and are installed anew whenever that changes. So a
change to one needs a new file among the migrations, even if that file does nothing.
"""

import secrets
from pathlib import Path
from typing import Any

import psycopg

from uhpkit._store import migrations
from uhpkit._store.database import StoreError
from uhpkit._store.postgres import queue
from uhpkit._store.postgres.transactions import WRITING

FORMAT = (migrations.FORMAT, len(migrations.CLUSTER))
FUNCTIONS = migrations.scripts_in(Path(__file__).parent / "functions")
# Earlier releases take this lock for every write.
_LOCK = f"SELECT pg_advisory_xact_lock({int.from_bytes(b'uhpkit')})"


def migrate(connection: psycopg.Connection[Any]) -> tuple[str, str]:
    """Bring a database to the newest format. Return its store's id, and its queue's schema."""
    connection.execute(";".join([*WRITING, "SET LOCAL lock_timeout = 0", _LOCK]))
    connection.execute(
        "CREATE TABLE IF NOT EXISTS uhpkit_store"
        " (id TEXT NOT NULL, format INTEGER NOT NULL, cluster_format INTEGER NOT NULL)"
    )
    row = connection.execute("SELECT * FROM uhpkit_store").fetchone()
    if not row:
        row = (secrets.token_hex(16), 0, 0)
        connection.execute("INSERT INTO uhpkit_store VALUES (%s, %s, %s)", row)
    store_id, shared, cluster = row
    for found, newest in zip((shared, cluster), FORMAT, strict=True):
        migrations.check_known(found, newest)
    queue_schema = queue.schema_name(connection)
    if (shared, cluster) != FORMAT:
        if queue.has_live_workers(connection, queue_schema, cluster):
            raise StoreError(
                "the store needs a migration, but workers of an earlier release are "
                "using it; stop all of that release's processes first"
            )
        queue.install(connection, queue_schema, cluster)
        for script in (*migrations.SHARED[shared:], *migrations.CLUSTER[cluster:]):
            connection.execute(_translated(script))
        for script in FUNCTIONS:
            connection.execute(script)
        connection.execute(
            "UPDATE uhpkit_store SET format = %s, cluster_format = %s", FORMAT
        )
    connection.commit()
    return str(store_id), queue_schema


def _translated(script: str) -> str:
    """Return a migration with PostgreSQL's types."""
    script = script.replace("INTEGER PRIMARY KEY", "BIGINT PRIMARY KEY")
    # Ids must sort by their bytes, whatever the database's language is.
    return script.replace("BLOB", "BYTEA").replace("TEXT", 'TEXT COLLATE "C"')
