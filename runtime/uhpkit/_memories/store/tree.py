"""Makes, changes, moves and deletes memories. Each step checks access under its tree's lock."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from uhpkit._memories import access
from uhpkit._memories.access import Access, Node, Privilege, subtree_of
from uhpkit._memories.faults import invalid
from uhpkit._memories.members import Member
from uhpkit._memories.store import keys
from uhpkit._memories.store.accounts import Account
from uhpkit._store import principals
from uhpkit._store.database import Essential, Sql
from uhpkit._util.ids import new_id
from uhpkit_api import errors, models

MAX_LEVELS = 32
# Enough for the longest name and description, so that renaming needs no room.
_MEMORY_BYTES = 4096


class Limits(NamedTuple):
    """What one principal may have."""

    memories: int
    storage_bytes: int


def locked(sql: Sql, member: Member, memory_ids: Sequence[str]) -> Access:
    """Lock the trees of some memories, and return a member's access as it then is."""
    before = access.to(sql, member, memory_ids)
    nodes = [before.node(each) for each in memory_ids if before.privileges(each)]
    for root in sorted({node.path.partition("/")[0] for node in nodes}):
        sql.lock(f"tree {root}")
    for node in nodes:  # It may have moved to another tree meanwhile.
        sql.require(
            "SELECT NOT EXISTS (SELECT 1 FROM memories WHERE id = ? AND path != ?)",
            (node.id, node.path),
        )
    return access.to(sql, member, [node.id for node in nodes])


def create(
    sql: Sql, member: Member, body: models.MemoryCreate, limits: Limits, key: str | None
) -> str:
    """Add a memory, and return its id."""
    if key:
        sql.lock(key)
    if earlier := keys.result(sql, key):
        return str(earlier)
    memory_id, above = new_id("hmem_"), ""
    if body.parent_id is not None:
        found = locked(sql, member, [body.parent_id])
        above = found.require(body.parent_id, Privilege.CREATE, "parent_id").path
    depth = above.count("/")
    _check_depth(depth)
    principal = member.principal
    sql.lock(f"memories of {principal}")
    made = sql.execute(
        "SELECT count(*) FROM memories WHERE principal = ?", (principal,)
    )
    if made.fetchone()[0] >= limits.memories:
        raise errors.QuotaExhaustedError(
            f"A principal may make {limits.memories} memories; delete some.",
            detail={"max_memories": limits.memories},
        )
    principals.reserve(sql, principal, _MEMORY_BYTES, limits.storage_bytes)
    now = _milliseconds()
    sql.execute(
        "INSERT INTO memories (id, path, depth, phase, principal, is_restricted,"
        " created_at, updated_at, bytes, name, description)"
        " VALUES (?, ?, ?, 'live', ?, ?, ?, ?, ?, ?, ?)",
        (
            *(memory_id, f"{above}{memory_id}/", depth, principal),
            *(int(bool(body.restricted)), now, now, _MEMORY_BYTES),
            *(body.name.encode(), (body.description or "").encode()),
        ),
    )
    keys.record(sql, key, memory_id, memory_id)
    return memory_id


def update(
    sql: Sql, member: Member, memory_id: str, body: models.MemoryUpdate
) -> Access:
    """Change the settings that are given (MEM-18), and return the access that results."""
    found = locked(sql, member, [memory_id, *filter(None, [body.parent_id])])
    node = found.require(memory_id, Privilege.WRITE)
    # A memory as it was read can be sent back, even by one who does not see its parent.
    shown_parent = node.parent_id if found.privileges(node.parent_id) else None
    moves = "parent_id" in body.model_fields_set and body.parent_id != shown_parent
    is_restricted = node.is_restricted if body.restricted is None else body.restricted
    if moves or is_restricted != node.is_restricted:
        found.require(memory_id, Privilege.DELETE)
    if moves:
        parent = None
        if body.parent_id is not None:
            parent = found.require(body.parent_id, Privilege.CREATE, "parent_id")
        _move(sql, node, parent)
    name = node.name if body.name is None else body.name.encode()
    about = node.description if body.description is None else body.description.encode()
    sql.execute(
        "UPDATE memories SET name = ?, description = ?, is_restricted = ?, updated_at = ?"
        " WHERE id = ?",
        (name, about, int(is_restricted), _milliseconds(), memory_id),
    )
    after = access.to(sql, member, [memory_id])
    after.load_below(sql, after.node(memory_id), 1)
    return after


def _move(sql: Sql, node: Node, parent: Node | None) -> None:
    above = parent.path if parent else ""
    if above.startswith(node.path):
        raise invalid("parent_id", "may not be the memory itself, or one below it")
    subtree, values = subtree_of(node)
    shift = above.count("/") - node.depth
    deepest = sql.execute(f"SELECT max(depth) FROM memories WHERE {subtree}", values)
    _check_depth(deepest.fetchone()[0] + shift)
    own_part = len(node.path) - len(node.id)
    sql.execute(
        f"UPDATE memories SET path = ? || substr(path, ?), depth = depth + ? WHERE {subtree}",
        (above, own_part, shift, *values),
    )


def _check_depth(depth: int) -> None:
    if depth >= MAX_LEVELS:
        raise invalid("parent_id", f"would give the tree more than {MAX_LEVELS} levels")


class Deletion(NamedTuple):
    """The ids of a subtree that is being deleted."""

    everything: list[str]
    visible: list[str]
    """Those that its deleter may be told of (MEM-17)."""


@Essential
def begin_deletion(sql: Sql, member: Member, memory_id: str) -> Deletion:
    """Put a memory and all below it out of reach."""
    found = locked(sql, member, [memory_id])
    node = found.require(memory_id, Privilege.DELETE)
    found.load_below(sql, node)
    subtree, values = subtree_of(node)
    sql.execute(f"UPDATE memories SET phase = 'deleting' WHERE {subtree}", values)
    ids = [each.id for each in found.subtree(node)]
    return Deletion(ids, [each for each in ids if found.privileges(each)])


def being_deleted(sql: Sql) -> list[str]:
    """Return the memories whose deletion has not been finished."""
    rows = sql.execute("SELECT id FROM memories WHERE phase = 'deleting'")
    return [row[0] for row in rows.fetchall()]


@Essential
def finish_deletion(sql: Sql, memory_id: str) -> None:
    """Remove a memory whose records are gone, and refund all that is left."""
    try:
        principal = Account(sql, memory_id, may_be_deleting=True).principal
    except errors.MemoryNotFoundError:
        return
    row = sql.execute(
        "SELECT bytes FROM memories WHERE id = ?", (memory_id,)
    ).fetchone()
    sql.execute("DELETE FROM memory_grants WHERE memory_id = ?", (memory_id,))
    sql.execute("DELETE FROM memories WHERE id = ?", (memory_id,))
    principals.charge(sql, principal, -row[0])


def _milliseconds() -> int:
    return time.time_ns() // 1_000_000
