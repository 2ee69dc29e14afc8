"""Records of uploads and artifacts. Their bytes are on disk."""

from collections.abc import Sequence
from typing import NamedTuple

from uhpkit._store import principals, sessions
from uhpkit._store.database import Sql
from uhpkit_api import errors

_COLUMNS = "id, session_id, filename, bytes, created_at"


class FileRow(NamedTuple):
    id: str
    session_id: str | None
    """None for an upload."""
    filename: str
    bytes: int
    created_at: int


def insert(sql: Sql, principal: str, rows: Sequence[FileRow]) -> None:
    sql.executemany(
        f"INSERT INTO files ({_COLUMNS}, principal) VALUES (?, ?, ?, ?, ?, ?)",
        [(*row, principal) for row in rows],
    )


def add_upload(sql: Sql, principal: str, row: FileRow, allowance: int) -> None:
    principals.reserve(sql, principal, row.bytes, allowance)
    insert(sql, principal, [row])


def get(
    sql: Sql, principal: str, file_id: str, cutoff: float, param: str | None = None
) -> FileRow:
    found = sql.execute(
        f"SELECT {_COLUMNS} FROM files WHERE id = ? AND principal = ?",
        (file_id, principal),
    ).fetchone()
    if row := FileRow(*found) if found else None:
        if not row.session_id:
            return row
        if session := sessions.find(sql, principal, row.session_id):
            session.check_fresh(cutoff, param)
            return row
    raise errors.FileNotFoundError("There is no such file.", param=param)


def latest(sql: Sql, principal: str, session_id: str, cutoff: float) -> list[FileRow]:
    """The newest artifact of each name."""
    sessions.get(sql, principal, session_id, cutoff)
    rows = sql.execute(
        f"SELECT {_COLUMNS} FROM files WHERE session_id = ? ORDER BY id", (session_id,)
    )
    return list({row[2]: FileRow(*row) for row in rows.fetchall()}.values())


def count(sql: Sql, session_id: str) -> int:
    found = sql.execute(
        "SELECT count(*) FROM files WHERE session_id = ?", (session_id,)
    )
    return int(found.fetchone()[0])


def upload_ids(sql: Sql) -> set[str]:
    rows = sql.execute("SELECT id FROM files WHERE session_id IS NULL")
    return {row[0] for row in rows.fetchall()}


def expire_uploads(sql: Sql, cutoff: float) -> list[str]:
    rows = sql.execute(
        "SELECT id, principal, bytes FROM files"
        " WHERE session_id IS NULL AND created_at < ?",
        (int(cutoff),),
    ).fetchall()
    for file_id, principal, size in rows:
        sql.execute("DELETE FROM files WHERE id = ?", (file_id,))
        principals.charge(sql, principal, -size)
    return [row[0] for row in rows]
