"""The store's format. A released entry never changes: add the next one."""

import sqlite3

from uhpkit._store.database import StoreError

MIGRATIONS = (
    """
    CREATE TABLE principals (
        name TEXT PRIMARY KEY,
        bytes BIGINT NOT NULL DEFAULT 0,
        running INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE tokens (
        hash TEXT PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        principal TEXT NOT NULL,
        created_at BIGINT NOT NULL,
        revoked_at BIGINT
    );
    CREATE TABLE seeded_bases (
        principal TEXT NOT NULL,
        base TEXT NOT NULL,
        PRIMARY KEY (principal, base)
    );
    CREATE TABLE harnesses (
        id TEXT PRIMARY KEY,
        principal TEXT NOT NULL,
        base TEXT NOT NULL,
        revision INTEGER NOT NULL,
        created_at BIGINT NOT NULL,
        config BLOB NOT NULL
    );
    CREATE INDEX harnesses_by_principal ON harnesses (principal, base, id);
    CREATE TABLE sessions (
        id TEXT PRIMARY KEY,
        principal TEXT NOT NULL,
        harness_id TEXT NOT NULL,
        phase TEXT NOT NULL,
        status TEXT NOT NULL,
        turns INTEGER NOT NULL,
        created_at BIGINT NOT NULL,
        updated_at DOUBLE PRECISION NOT NULL,
        bytes BIGINT NOT NULL,
        workspace_bytes BIGINT NOT NULL DEFAULT 0,
        state BLOB
    );
    CREATE INDEX sessions_by_principal ON sessions (principal, id);
    CREATE TABLE responses (
        id TEXT PRIMARY KEY,
        session_id TEXT NOT NULL,
        turn INTEGER NOT NULL,
        status TEXT NOT NULL,
        visibility TEXT NOT NULL,
        created_at BIGINT NOT NULL,
        completed_at BIGINT,
        bytes BIGINT NOT NULL,
        title BLOB,
        exchanges BLOB,
        input BLOB,
        body BLOB
    );
    CREATE UNIQUE INDEX responses_by_session ON responses (session_id, turn);
    CREATE TABLE events (
        response_id TEXT NOT NULL,
        first_number INTEGER NOT NULL,
        payloads BLOB NOT NULL,
        PRIMARY KEY (response_id, first_number)
    );
    CREATE TABLE idempotency_keys (
        principal TEXT NOT NULL,
        key TEXT NOT NULL,
        response_id TEXT NOT NULL,
        created_at BIGINT NOT NULL,
        PRIMARY KEY (principal, key)
    );
    CREATE INDEX idempotency_keys_by_age ON idempotency_keys (created_at);
    CREATE TABLE files (
        id TEXT PRIMARY KEY,
        principal TEXT NOT NULL,
        session_id TEXT,
        filename TEXT NOT NULL,
        bytes BIGINT NOT NULL,
        created_at BIGINT NOT NULL
    );
    CREATE INDEX files_by_session ON files (session_id, id);
    CREATE TABLE shares (
        id TEXT PRIMARY KEY,
        session_id TEXT NOT NULL UNIQUE
    )
    """,
    """
    CREATE TABLE environments (
        id TEXT PRIMARY KEY,
        principal TEXT NOT NULL,
        slug TEXT NOT NULL,
        phase TEXT NOT NULL,
        config BLOB NOT NULL,
        active INTEGER,
        latest INTEGER NOT NULL DEFAULT 0,
        is_building INTEGER NOT NULL DEFAULT 0,
        entries INTEGER NOT NULL DEFAULT 0,
        files INTEGER NOT NULL DEFAULT 0,
        file_bytes BIGINT NOT NULL DEFAULT 0,
        bytes BIGINT NOT NULL DEFAULT 0,
        created_at BIGINT NOT NULL,
        updated_at BIGINT NOT NULL
    );
    CREATE UNIQUE INDEX environments_by_slug ON environments (principal, slug)
        WHERE phase = 'live';
    CREATE TABLE sources (
        environment_id TEXT NOT NULL,
        is_retired INTEGER NOT NULL,
        path TEXT NOT NULL,
        blob TEXT,
        bytes BIGINT NOT NULL,
        is_program INTEGER NOT NULL,
        modified_at BIGINT NOT NULL,
        after_version INTEGER NOT NULL,
        PRIMARY KEY (environment_id, is_retired, path)
    );
    CREATE TABLE builds (
        environment_id TEXT NOT NULL,
        version INTEGER NOT NULL,
        status TEXT NOT NULL,
        stage TEXT NOT NULL,
        started_at BIGINT NOT NULL,
        finished_at BIGINT,
        error TEXT NOT NULL DEFAULT '',
        files BIGINT NOT NULL DEFAULT 0,
        bytes BIGINT NOT NULL DEFAULT 0,
        package_count INTEGER NOT NULL DEFAULT 0,
        config BLOB NOT NULL,
        packages BLOB,
        log BLOB,
        PRIMARY KEY (environment_id, version)
    );
    ALTER TABLE sessions ADD COLUMN environment_id TEXT;
    ALTER TABLE sessions ADD COLUMN environment_version INTEGER;
    CREATE INDEX sessions_by_environment ON sessions (environment_id)
        WHERE environment_id IS NOT NULL
    """,
)
FORMAT = len(MIGRATIONS)


def check_known(found: int, newest: int) -> None:
    if found > newest:
        raise StoreError(
            f"the store has format {found}, newer than this release's {newest}; "
            "upgrade uhpkit"
        )


def refuse_newer(connection: sqlite3.Connection) -> int:
    """The store's format, if this release knows it."""
    found: int = connection.execute("PRAGMA user_version").fetchone()[0]
    check_known(found, FORMAT)
    return found


def migrate(connection: sqlite3.Connection) -> None:
    found = refuse_newer(connection)
    for number, script in enumerate(MIGRATIONS[found:], found + 1):
        for statement in script.split(";"):
            connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {number}")
