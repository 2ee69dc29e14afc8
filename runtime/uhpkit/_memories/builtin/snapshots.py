"""Names for instants in a memory (MEM-76)."""

from uhpkit._memories import instants
from uhpkit._memories.provider import Snapshot, Write
from uhpkit._memories.store import keys
from uhpkit._memories.store.accounts import ROW_BYTES, Account
from uhpkit._store.database import Sql
from uhpkit._store.principals import AllowanceOf
from uhpkit._util.ids import new_id
from uhpkit_api import errors

MAX_SNAPSHOTS = 1000


def of(sql: Sql, memory_id: str) -> list[Snapshot]:
    """Return a memory's snapshots, oldest first."""
    rows = sql.execute(
        "SELECT id, instant, name, message FROM memory_snapshots WHERE memory_id = ?"
        " ORDER BY instant, id",
        (memory_id,),
    )
    return [
        Snapshot(snapshot_id, instant, name.decode(), message.decode())
        for snapshot_id, instant, name, message in rows.fetchall()
    ]


def add(
    sql: Sql, write: Write, name: str, message: str, allowance_of: AllowanceOf
) -> Snapshot:
    """Name an instant that is after each write so far, and before any to come."""
    memory_id, account = write.memory_id, Account(sql, write.memory_id)
    if earlier := keys.result(sql, write.key):
        return next(each for each in of(sql, memory_id) if each.id == earlier)
    count = "SELECT count(*) FROM memory_snapshots WHERE memory_id = ?"
    if sql.execute(count, (memory_id,)).fetchone()[0] >= MAX_SNAPSHOTS:
        raise errors.MemoryInvalidError(f"A memory may have {MAX_SNAPSHOTS} snapshots.")
    texts = name.encode(), message.encode()
    size = ROW_BYTES + sum(map(len, texts))
    account.require_room(size, allowance_of)
    account.clock = max(instants.now(), account.clock)
    account.charge(size)
    snapshot = Snapshot(new_id("hsnap_"), account.clock, name, message)
    sql.execute(
        "INSERT INTO memory_snapshots VALUES (?, ?, ?, ?, ?)",
        (memory_id, snapshot.id, snapshot.instant, *texts),
    )
    keys.record(sql, write.key, memory_id, snapshot.id)
    return snapshot
