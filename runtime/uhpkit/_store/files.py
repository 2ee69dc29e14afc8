"""Records of uploads and artifacts. Their bytes are on disk."""

from collections.abc import Sequence
from typing import NamedTuple

from uhpkit._store import principals, sessions
from uhpkit._store.database import Sql
from uhpkit_api import errors

_COLUMNS = "id, session_id, filename, bytes, created_at"


class FileRow(NamedTuple):
    """An upload or an artifact."""

    id: str
    session_id: str | None
    """None for an upload."""
    filename: str
    bytes: int
    created_at: int


def insert(sql: Sql, principal: str, rows: Sequence[FileRow]) -> None:
    """Record files whose bytes are on disk already."""
    sql.executemany(
        f"INSERT INTO files ({_COLUMNS}, principal) VALUES (?, ?, ?, ?, ?, ?)",
        [(*row, principal) for row in rows],
    )


def add_upload(sql: Sql, principal: str, row: FileRow, allowance: int) -> None:
    """Record an upload, if its principal has room for it."""
    principals.reserve(sql, principal, row.bytes, allowance)
    insert(sql, principal, [row])


def get(
    sql: Sql, principal: str, file_id: str, cutoff: float, param: str | None = None
) -> FileRow:
    """Return one of a principal's files. `param` is the field that named it."""
    found = sql.execute(
        f"SELECT {_COLUMNS} FROM files WHERE id = ? AND principal = ?",
        (file_id, principal),
    ).fetchone()
    row = FileRow(*found) if found else None
    if row and not row.session_id:
        return row
    session = sessions.find(sql, principal, row.session_id or "") if row else None
    if not (row and session):
        raise errors.FileNotFoundError("There is no such file.", param=param)
    session.check_not_expired(cutoff, param)
    return row


def latest(sql: Sql, principal: str, session_id: str, cutoff: float) -> list[FileRow]:
    """Return a session's newest artifact of each name."""
    sessions.get(sql, principal, session_id, cutoff)
    rows = sql.execute(
        f"SELECT {_COLUMNS} FROM files WHERE session_id = ? ORDER BY id", (session_id,)
    )
    oldest_first = map(FileRow._make, rows.fetchall())
    return list({row.filename: row for row in oldest_first}.values())


def count(sql: Sql, session_id: str) -> int:
    """Return how many artifacts a session has."""
    found = sql.execute(
        "SELECT count(*) FROM files WHERE session_id = ?", (session_id,)
    )
    return int(found.fetchone()[0])


def upload_ids(sql: Sql) -> set[str]:
    """Return the id of every upload."""
    rows = sql.execute("SELECT id FROM files WHERE session_id IS NULL")
    return {row[0] for row in rows.fetchall()}


def expire_uploads(sql: Sql, cutoff: float) -> list[str]:
    """Forget the uploads made before `cutoff`, and return their ids."""
    rows = sql.execute(
        "SELECT id, principal, bytes FROM files"
        " WHERE session_id IS NULL AND created_at < ?",
        (int(cutoff),),
    ).fetchall()
    for file_id, principal, size in rows:
        sql.execute("DELETE FROM files WHERE id = ?", (file_id,))
        principals.charge(sql, principal, -size)
    return [row[0] for row in rows]
