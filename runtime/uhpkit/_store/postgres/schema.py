"""PostgreSQL's format: the shared tables, Procrastinate's, and those of a cluster."""

import secrets
from typing import Any

import psycopg
from procrastinate.schema import SchemaManager

from uhpkit._store import migrations

FORMAT = (migrations.FORMAT, len(migrations.CLUSTER))


def migrate(connection: psycopg.Connection[Any]) -> str:
    """Bring a database to the newest format, and return its store's id.

    The caller's lock keeps processes that start together apart.
    """
    connection.execute(
        "CREATE TABLE IF NOT EXISTS uhpkit_store"
        " (id TEXT NOT NULL, format INTEGER NOT NULL, cluster_format INTEGER NOT NULL)"
    )
    row = connection.execute("SELECT * FROM uhpkit_store").fetchone()
    if not row:
        row = (secrets.token_hex(16), 0, 0)
        connection.execute("INSERT INTO uhpkit_store VALUES (%s, %s, %s)", row)
        connection.execute(SchemaManager.get_schema())
    store_id, shared, cluster = row
    for found, newest in zip((shared, cluster), FORMAT, strict=True):
        migrations.check_known(found, newest)
    for script in (*migrations.SHARED[shared:], *migrations.CLUSTER[cluster:]):
        # Ids must sort by their bytes, whatever the database's language is.
        connection.execute(
            script.replace("BLOB", "BYTEA").replace("TEXT", 'TEXT COLLATE "C"')
        )
    connection.execute(
        "UPDATE uhpkit_store SET format = %s, cluster_format = %s", FORMAT
    )
    return str(store_id)
