"""Records of uploads and artifacts. Their bytes are on disk."""

from collections.abc import Sequence
from typing import NamedTuple

from uhpkit._store import contents, principals, sessions
from uhpkit._store.content_folder import Content
from uhpkit._store.database import Essential, Sql, frequent, placeholders
from uhpkit_api import errors

_COLUMNS = "id, session_id, filename, bytes, created_at"
_UPLOADS_PER_BATCH = 50


class FileRow(NamedTuple):
    """An upload or an artifact."""

    id: str
    session_id: str | None
    """None for an upload."""
    filename: str
    bytes: int
    created_at: int


class SessionUsage(NamedTuple):
    """What a session's own folders count against an allowance."""

    principal: str
    workspace_bytes: int


class StoredUpload(NamedTuple):
    """What the removal of an upload needs to know."""

    id: str
    principal: str
    bytes: int
    content_name: str | None
    """None if it was stored before format 3, as a copy of its own."""


def insert(sql: Sql, principal: str, rows: Sequence[FileRow]) -> None:
    """Record files whose bytes are on disk already."""
    sql.executemany(
        f"INSERT INTO files ({_COLUMNS}, principal) VALUES (?, ?, ?, ?, ?, ?)",
        [(*row, principal) for row in rows],
    )


def add_upload(
    sql: Sql,
    principal: str,
    row: FileRow,
    content: Content,
    allowance: int,
    media_type: str | None = None,
) -> None:
    """Record an upload, if its principal has room for it."""
    contents.hold(sql, contents.Holder(principal, row.id, row.id), [content], allowance)
    insert(sql, principal, [row])
    if media_type:
        sql.execute(
            "UPDATE files SET media_type = ? WHERE id = ?", (media_type, row.id)
        )


def declared_media_type(sql: Sql, file_id: str) -> str | None:
    """Return the media type that an upload came with, if it had a useful one."""
    row = sql.execute(
        "SELECT media_type FROM files WHERE id = ?", (file_id,)
    ).fetchone()
    return row[0] if row else None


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


def unrecorded(sql: Sql, file_ids: Sequence[str]) -> list[str]:
    """Return those of a batch of ids that no file has."""
    rows = sql.execute(f"SELECT id FROM files WHERE {_among(file_ids)}", file_ids)
    recorded = {row[0] for row in rows.fetchall()}
    return [each for each in file_ids if each not in recorded]


@frequent
def session_usage(sql: Sql, session_id: str) -> SessionUsage | None:
    """Return whose a session's folders are, and their size when a task last ended."""
    row = sql.execute(
        "SELECT principal, workspace_bytes FROM sessions WHERE id = ?", (session_id,)
    ).fetchone()
    return SessionUsage(*row) if row else None


def upload_ids(sql: Sql) -> set[str]:
    """Return the id of every upload."""
    rows = sql.execute("SELECT id FROM files WHERE session_id IS NULL")
    return {row[0] for row in rows.fetchall()}


def expired_uploads(sql: Sql, cutoff: float) -> list[StoredUpload]:
    """Return a batch of the uploads made before `cutoff`."""
    return _uploads(sql, "created_at < ?", [int(cutoff)])


def upload(sql: Sql, principal: str, file_id: str) -> StoredUpload:
    """Return one of a principal's uploads."""
    found = _uploads(sql, "id = ? AND files.principal = ?", [file_id, principal])
    if not found:
        raise errors.FileNotFoundError("There is no such upload.")
    return found[0]


@Essential
def delete_upload(sql: Sql, upload: StoredUpload) -> None:
    """Forget an upload, and refund the bytes that nothing else holds."""
    file_id, principal, size, content_name = upload
    sql.lock(file_id)
    if not sql.execute("DELETE FROM files WHERE id = ?", (file_id,)).rowcount:
        return
    if content_name:
        holder = contents.Holder(principal, file_id, file_id)
        contents.release(sql, holder, [content_name])
    else:
        principals.charge(sql, principal, -size)


def _uploads(sql: Sql, condition: str, values: list[object]) -> list[StoredUpload]:
    rows = sql.execute(
        "SELECT id, files.principal, bytes, name FROM files"
        " LEFT JOIN content_holders ON owner_id = id"
        f" WHERE session_id IS NULL AND {condition} LIMIT ?",
        (*values, _UPLOADS_PER_BATCH),
    )
    return [StoredUpload(*row) for row in rows.fetchall()]


def _among(file_ids: Sequence[str]) -> str:
    return f"id IN ({placeholders(len(file_ids))})"
