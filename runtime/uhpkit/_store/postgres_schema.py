"""PostgreSQL's format: the shared tables, Procrastinate's, and those of a cluster."""

import secrets
from typing import Any

import psycopg
from procrastinate.schema import SchemaManager

from uhpkit._store import migrations

# A released entry never changes. Procrastinate's own migrations belong here too, when
# its pinned version moves.
_CLUSTER_MIGRATIONS = (
    """
    CREATE TABLE dispatches (
        key TEXT PRIMARY KEY,
        job_id BIGINT NOT NULL,
        deadline TIMESTAMPTZ NOT NULL,
        cancelled_at TIMESTAMPTZ,
        verdict TEXT,
        reaping_until TIMESTAMPTZ,
        brief BLOB NOT NULL
    );
    CREATE TABLE request_credit (
        principal TEXT PRIMARY KEY,
        credit DOUBLE PRECISION NOT NULL,
        spent_at TIMESTAMPTZ NOT NULL
    );
    CREATE INDEX sessions_by_harness ON sessions (harness_id, updated_at);
    CREATE INDEX sessions_being_removed ON sessions (id)
        WHERE phase IN ('deleting', 'expiring');
    CREATE INDEX responses_lingering ON responses (completed_at)
        WHERE visibility IN ('passing', 'deleted')
    """,
)
FORMAT = (migrations.FORMAT, len(_CLUSTER_MIGRATIONS))


def migrate(connection: psycopg.Connection[Any]) -> str:
    """Give the store's id. The caller's lock keeps processes that start together apart."""
    connection.execute(
        "CREATE TABLE IF NOT EXISTS uhpkit_store"
        " (id TEXT NOT NULL, format INTEGER NOT NULL, cluster_format INTEGER NOT NULL)"
    )
    if not (row := connection.execute("SELECT * FROM uhpkit_store").fetchone()):
        row = (secrets.token_hex(16), 0, 0)
        connection.execute("INSERT INTO uhpkit_store VALUES (%s, %s, %s)", row)
        connection.execute(SchemaManager.get_schema())
    store_id, shared, cluster = row
    for found, newest in zip((shared, cluster), FORMAT, strict=True):
        migrations.check_known(found, newest)
    for script in (*migrations.MIGRATIONS[shared:], *_CLUSTER_MIGRATIONS[cluster:]):
        # Ids must sort by their bytes, whatever the database's language is.
        connection.execute(
            script.replace("BLOB", "BYTEA").replace("TEXT", 'TEXT COLLATE "C"')
        )
    connection.execute(
        "UPDATE uhpkit_store SET format = %s, cluster_format = %s", FORMAT
    )
    return str(store_id)
