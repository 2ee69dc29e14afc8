"""Copies a SQLite store into an empty PostgreSQL database, in one transaction."""

import sqlite3
from contextlib import closing
from pathlib import Path

from psycopg.sql import SQL, Identifier

from uhpkit._store.database import Sql, StoreError
from uhpkit._store.migrations import SQLITE_ONLY_TABLES
from uhpkit._store.postgres.transactions import connection_of


def copy_tables(sql: Sql, file: Path) -> dict[str, int]:
    """Copy every table of a SQLite file, and return each one's number of rows."""
    sql.lock("store copy")
    if sql.execute(
        "SELECT 1 FROM principals UNION ALL SELECT 1 FROM published_harnesses"
        " UNION ALL SELECT 1 FROM encryption_keys LIMIT 1"
    ).fetchone():
        raise StoreError("the database holds a store already; name an empty one")
    sql.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
    counts = {}
    with (
        closing(sqlite3.connect(file)) as source,
        connection_of(sql).cursor() as target,
    ):
        tables = source.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        for (table,) in tables.fetchall():
            if table.startswith(SQLITE_ONLY_TABLES):
                continue
            rows = source.execute(f'SELECT * FROM "{table}"')
            columns = SQL(", ").join(Identifier(each[0]) for each in rows.description)
            statement = SQL("COPY {} ({}) FROM STDIN").format(
                Identifier(table), columns
            )
            with target.copy(statement) as copy:
                for row in rows:
                    copy.write_row(row)
            counts[table] = target.rowcount
    return counts
