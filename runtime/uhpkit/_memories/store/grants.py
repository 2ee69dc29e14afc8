"""Makes, lists and revokes grants (MEM-29, MEM-30)."""

from typing import NamedTuple

from uhpkit._memories import access
from uhpkit._memories.access import Privilege
from uhpkit._memories.faults import invalid, no_such
from uhpkit._memories.members import Member
from uhpkit._memories.store import agents, tree
from uhpkit._memories.store.accounts import ROW_BYTES, Account
from uhpkit._store.database import Essential, Sql, placeholders
from uhpkit._store.principals import AllowanceOf
from uhpkit._util.ids import new_id

MAX_GRANTS = 1000


class Grant(NamedTuple):
    """What one member or group may do in a memory, and below it."""

    memory_id: str
    grantee: str
    id: str
    privileges: int


def put(
    sql: Sql,
    member: Member,
    memory_id: str,
    grantee: str,
    privileges: Privilege,
    allowance_of: AllowanceOf,
) -> Grant:
    """Give privileges, in place of any that the grantee was given on this memory."""
    tree.locked(sql, member, [memory_id]).require(memory_id, Privilege.DELETE)
    account = Account(sql, memory_id)
    rows = sql.execute(
        "SELECT grantee, id FROM memory_grants WHERE memory_id = ?", (memory_id,)
    )
    ids = dict(rows.fetchall())
    if grantee not in ids:
        if len(ids) >= MAX_GRANTS:
            raise invalid("principal", f"would be over a memory's {MAX_GRANTS} grants")
        account.require_room(ROW_BYTES, allowance_of)
        account.charge(ROW_BYTES)
    grant_id = ids.get(grantee) or new_id("hgrant_")
    grant = Grant(memory_id, grantee, grant_id, int(privileges))
    sql.execute(
        "INSERT INTO memory_grants VALUES (?, ?, ?, ?) ON CONFLICT (memory_id, grantee)"
        " DO UPDATE SET privileges = excluded.privileges",
        grant,
    )
    agents.note_grant(sql, grantee)
    return grant


def in_force(sql: Sql, member: Member, memory_id: str) -> list[Grant]:
    """Return the grants that reach a memory.

    Those of a hidden ancestor are left out, as each would name it (MEM-17).
    """
    found = access.to(sql, member, [memory_id])
    node = found.require(memory_id, Privilege.DELETE)
    ids = [memory_id]
    for ancestor in reversed(found.visible_ancestors(node)):
        if found.node(ids[-1]).is_restricted:
            break
        ids.append(ancestor)
    rows = sql.execute(
        "SELECT memory_id, grantee, id, privileges FROM memory_grants"
        f" WHERE memory_id IN ({placeholders(len(ids))}) ORDER BY id",
        ids,
    )
    return [Grant(*row) for row in rows.fetchall()]


@Essential
def revoke(sql: Sql, member: Member, memory_id: str, grant_id: str) -> None:
    """Take back a grant that was made on this very memory."""
    tree.locked(sql, member, [memory_id]).require(memory_id, Privilege.DELETE)
    account = Account(sql, memory_id)
    removed = sql.execute(
        "DELETE FROM memory_grants WHERE memory_id = ? AND id = ?",
        (memory_id, grant_id),
    )
    if not removed.rowcount:
        raise no_such("grant of its own", "grant_id")
    account.charge(-ROW_BYTES)
