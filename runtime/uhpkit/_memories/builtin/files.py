"""The files of records. Each is kept as an upload is, among the content of the memory's creator.

A file is written before its row, and removed before it. A row with no record waits for that.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from uhpkit._memories.faults import no_such_record
from uhpkit._memories.records import NewFile
from uhpkit._memories.store.accounts import no_room
from uhpkit._store import contents
from uhpkit._store.content_folder import Content
from uhpkit._store.database import Essential, Sql, StorageFailed, placeholders
from uhpkit._store.folder import DataFolder
from uhpkit._store.principals import AllowanceOf
from uhpkit._util.ids import new_id
from uhpkit_api import errors

_BATCH = 50


class StoredFile(NamedTuple):
    """A record's own copy of a file."""

    id: str
    file_id: str
    """That of the upload or artifact, by which parts name it."""
    principal: str
    content: Content

    @property
    def holder(self) -> contents.Holder:
        return contents.Holder(self.principal, self.id, self.id)


def copy(folder: DataFolder, principal: str, new: NewFile) -> StoredFile:
    """Store a file's bytes for a record (GAP-34). It blocks."""
    name = new_id("hfile_")
    target = folder.record_files / name
    try:
        with new.path.open("rb") as source:
            content = folder.content(principal).link_or_add(
                source, new.file["bytes"], target
            )
    except OSError as error:
        target.unlink(missing_ok=True)
        if not new.path.exists():
            raise errors.FileNotFoundError("The file has just been deleted.") from None
        raise StorageFailed from error
    return StoredFile(name, new.file["id"], principal, content)


def unlink(folder: DataFolder, files: Iterable[StoredFile]) -> None:
    """Remove files' bytes, unless something else has them too. It blocks."""
    for each in files:
        (folder.record_files / each.id).unlink(missing_ok=True)
        folder.content(each.principal).prune([each.content.name])


def payer(sql: Sql, memory_id: str) -> str:
    """Return the principal whose content a memory's files are."""
    row = sql.execute("SELECT principal FROM memories WHERE id = ?", (memory_id,))
    found = row.fetchone()
    if not found:
        raise errors.MemoryNotFoundError("There is no such memory.")
    return str(found[0])


def attach(
    sql: Sql, record_id: str, files: Sequence[StoredFile], allowance_of: AllowanceOf
) -> None:
    """Record a record's new files, if there is room for them."""
    for each in files:
        allowance = allowance_of(each.principal)
        try:
            contents.hold(sql, each.holder, [each.content], allowance)
        except errors.QuotaExhaustedError:
            raise no_room(allowance) from None
        sql.execute(
            "INSERT INTO record_files VALUES (?, ?, ?, ?, ?)",
            (each.id, record_id, each.file_id, each.principal, each.content.name),
        )


def name_of(sql: Sql, record_id: str, file_id: str) -> str:
    """Return the name on disk of a file in a record."""
    row = sql.execute(
        "SELECT id FROM record_files WHERE record_id = ? AND file_id = ?",
        (record_id, file_id),
    ).fetchone()
    if not row:
        raise no_such_record()
    return str(row[0])


def unattached(sql: Sql, files: Sequence[StoredFile]) -> list[StoredFile]:
    """Return those of a write's files that it did not record."""
    rows = sql.execute(
        f"SELECT id FROM record_files WHERE id IN ({placeholders(len(files))})",
        [each.id for each in files],
    )
    recorded = {row[0] for row in rows.fetchall()}
    return [each for each in files if each.id not in recorded]


def names(sql: Sql) -> set[str]:
    """Return the name of every recorded file."""
    return {row[0] for row in sql.execute("SELECT id FROM record_files").fetchall()}


def detach(sql: Sql, record_id: str) -> None:
    """Mark a record's files for removal."""
    sql.execute(
        "UPDATE record_files SET record_id = NULL WHERE record_id = ?", (record_id,)
    )


def detached(sql: Sql) -> list[StoredFile]:
    """Return a batch of the files that are marked for removal."""
    rows = sql.execute(
        "SELECT id, file_id, principal, content_name FROM record_files"
        " WHERE record_id IS NULL LIMIT ?",
        (_BATCH,),
    )
    return [
        StoredFile(name, file_id, principal, Content(content, 0))
        for name, file_id, principal, content in rows.fetchall()
    ]


@Essential
def forget(sql: Sql, file: StoredFile) -> None:
    """Remove the row of a file that is gone, and refund what only it held."""
    contents.release(sql, file.holder, [file.content.name])
    sql.execute("DELETE FROM record_files WHERE id = ?", (file.id,))
