"""The steps that destroy records, a bounded batch at a time."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from uhpkit._memories.builtin import files
from uhpkit._memories.builtin.meaning import stored as vectors
from uhpkit._memories.records import RecordKey
from uhpkit._memories.store.accounts import ROW_BYTES, Account
from uhpkit._store.database import Essential, Sql, placeholders
from uhpkit_api import errors

Unindex = Callable[[Sql, str, Sequence[int]], None]
"""Takes a memory's bodies out of the indexes, while their rows are still there."""

_VERSIONS_PER_STEP = 200
_BYTES_PER_STEP = 1024 * 1024


@Essential
def begin(sql: Sql, keys: Collection[RecordKey]) -> None:
    """Note that records are to be erased, so that a crash cannot leave part of one."""
    sql.executemany(
        "INSERT INTO record_erasures (memory_id, record_id) VALUES (?, ?)"
        " ON CONFLICT DO NOTHING",
        sorted(keys),
    )


def unfinished(sql: Sql) -> list[RecordKey]:
    """Return the records whose erasure has begun."""
    rows = sql.execute("SELECT memory_id, record_id FROM record_erasures")
    return [RecordKey(*row) for row in rows.fetchall()]


@Essential
def finish(sql: Sql, keys: Collection[RecordKey]) -> None:
    """Note that nothing is left of these records."""
    sql.executemany(
        "DELETE FROM record_erasures WHERE memory_id = ? AND record_id = ?",
        sorted(keys),
    )


@Essential
def purge(
    sql: Sql, memory_id: str, record_ids: Sequence[str] | None, unindex: Unindex
) -> bool:
    """Remove a batch of some records' versions, or of all. Return False if none was left.

    A record's newest version goes last, so until then it reads as it did.
    """
    try:
        account = Account(sql, memory_id, may_be_deleting=True)
    except errors.MemoryNotFoundError:
        return False
    if record_ids is None:
        sql.execute("DELETE FROM memory_snapshots WHERE memory_id = ?", (memory_id,))
    rows = _next_versions(sql, memory_id, record_ids)
    if not rows:
        return False
    sql.executemany(
        "DELETE FROM record_versions WHERE record_id = ? AND version = ?",
        [row[:2] for row in rows],
    )
    sizes = {number: size for *_, number, size in rows}
    shared = sql.execute(
        "SELECT body_number FROM record_versions"
        f" WHERE body_number IN ({placeholders(len(sizes))})",
        list(sizes),
    )
    numbers = sorted(sizes.keys() - {row[0] for row in shared.fetchall()})
    if numbers:
        unindex(sql, memory_id, numbers)
        # An embedder that is no longer configured may have left some.
        account.charge(-vectors.remove(sql, memory_id, numbers))
        among = f"IN ({placeholders(len(numbers))})"
        sql.execute(f"DELETE FROM record_attributes WHERE body_number {among}", numbers)
        sql.execute(f"DELETE FROM record_bodies WHERE number {among}", numbers)
    active = 0
    for record_id, _, invalidated_at, is_forgotten, *_ in rows:
        if invalidated_at is None:
            active += not is_forgotten
            sql.execute("DELETE FROM record_links WHERE record_id = ?", (record_id,))
            files.detach(sql, record_id)
    account.charge(-ROW_BYTES * len(rows) - sum(sizes[n] for n in numbers), -active)
    return True


def _next_versions(
    sql: Sql, memory_id: str, record_ids: Sequence[str] | None
) -> list[Any]:
    among = (
        f"AND v.record_id IN ({placeholders(len(record_ids))})" if record_ids else ""
    )
    rows = sql.execute(
        "SELECT v.record_id, version, invalidated_at, is_forgotten, number, bytes"
        " FROM record_versions AS v JOIN record_bodies ON number = body_number"
        f" WHERE v.memory_id = ? {among} ORDER BY v.record_id, version LIMIT ?",
        (memory_id, *(record_ids or ()), _VERSIONS_PER_STEP),
    ).fetchall()
    size = 0
    for count, row in enumerate(rows, 1):
        size += row[-1]
        if size > _BYTES_PER_STEP:
            return rows[:count]
    return rows
