"""What an agent reaches, and its two settings (MEM-105 to MEM-109)."""

from typing import NamedTuple

from uhpkit._memories import access
from uhpkit._memories.access import Access, Node, Privilege
from uhpkit._memories.faults import invalid
from uhpkit._memories.members import Member, harness_of
from uhpkit._store import harnesses
from uhpkit._store.database import Sql, frequent
from uhpkit_api import models

_CHILDREN_READ = 200


class AgentSettings(NamedTuple):
    """Where an agent writes unless it names a memory, and whether its turns go there."""

    default_memory_id: str | None = None
    observes: bool = True


class Reach(NamedTuple):
    """An agent's memories as one task finds them. Each use is checked again."""

    default_id: str | None
    is_chosen: bool
    """Whether the session chose its own default, even one that it has since lost."""
    observes: bool
    readable: list[Node]
    """The default, and then those that it was granted."""
    may_write: bool
    """Whether there is any memory in which it may."""


def settings_of(sql: Sql, agent: Member) -> AgentSettings:
    """Return an agent's settings. A default where it can no longer write does not count."""
    row = sql.execute(
        "SELECT default_memory_id, observes FROM harness_memories WHERE member = ?",
        (agent.name,),
    ).fetchone()
    if not row:
        return AgentSettings()
    default = row[0] if row[0] and _may_write(sql, agent, row[0]) else None
    return AgentSettings(default, bool(row[1]))


def configure(sql: Sql, agent: Member, body: models.HarnessMemorySettings) -> None:
    """Change the settings that are given."""
    assert agent.harness_id
    if agent.published_agent:
        sql.lock(agent.name)
    else:
        harnesses.get_locked(sql, agent.principal, agent.harness_id)
    default, observes = settings_of(sql, agent)
    if "default_memory_id" in body.model_fields_set:
        default = body.default_memory_id
        if default is not None and not _may_write(sql, agent, default):
            problem = f"must be a memory in which {agent.id} has been granted write"
            raise invalid("default_memory_id", problem)
    sql.execute(
        "INSERT INTO harness_memories VALUES (?, ?, ?, ?) ON CONFLICT (member) DO UPDATE"
        " SET default_memory_id = excluded.default_memory_id, observes = excluded.observes",
        (
            agent.name,
            agent.harness_id,
            default,
            int(observes if body.observe is None else body.observe),
        ),
    )


def note_grant(sql: Sql, grantee: str) -> None:
    """Mark the harness of an agent that is given a grant, so that its tasks look for it."""
    if harness_id := harness_of(grantee):
        if harnesses.was_published(sql, harness_id):
            raise invalid(
                "principal",
                "names a published harness, whose agent is another member for each "
                f"principal; GET /v1/harnesses/{harness_id}/memories has yours",
            )
        sql.execute(
            "UPDATE harnesses SET was_granted = 1 WHERE id = ? AND was_granted = 0",
            (harness_id,),
        )


@frequent
def has_grant(sql: Sql, grantee: str) -> bool:
    """Say whether a published harness's agent, which has no row to mark, has any grant."""
    found = sql.execute(
        "SELECT 1 FROM memory_grants WHERE grantee = ? LIMIT 1", (grantee,)
    )
    return bool(found.fetchone())


def may_choose(sql: Sql, agent: Member, memory_id: str) -> bool:
    """Say whether a memory can be the default of one of an agent's sessions (GAP-23)."""
    caller = Member(agent.principal)
    is_granted = bool(access.to(sql, agent, [memory_id]).privileges(memory_id))
    return is_granted and access.to(sql, caller, [memory_id]).may_read(memory_id)


def choose(sql: Sql, session_id: str, memory_id: str) -> None:
    """Fix a new session's default memory."""
    sql.execute(
        "UPDATE sessions SET memory_id = ? WHERE id = ?", (memory_id, session_id)
    )


def reach(sql: Sql, agent: Member, chosen_id: str | None) -> Reach:
    """Return what an agent reaches in a session, which may have chosen a memory."""
    default, observes = settings_of(sql, agent)
    if chosen_id:  # The harness's default is no stand-in: other people may read that.
        default = chosen_id if may_choose(sql, agent, chosen_id) else None
    found = Access(agent).load_sources(sql).load(sql, filter(None, [default]))
    readable = [each for each in found.granted() if each.id != default]
    if default and found.may_read(default):
        readable.insert(0, found.node(default))
    granted = sql.execute(
        "SELECT memory_id FROM memory_grants WHERE grantee = ?", (agent.id,)
    )
    may_write = any(
        Privilege.WRITE in found.privileges(row[0]) for row in granted.fetchall()
    )
    observes = observes and Privilege.WRITE in found.privileges(default)
    return Reach(default, bool(chosen_id), observes, readable, may_write)


def first_children(sql: Sql, agent: Member, node: Node) -> list[Node]:
    """Return those of a memory's oldest children that an agent may read."""
    condition, values = access.subtree_of(node)
    rows = sql.execute(
        f"SELECT id FROM memories WHERE {condition} AND depth = ? ORDER BY path LIMIT ?",
        (*values, node.depth + 1, _CHILDREN_READ),
    )
    ids = [row[0] for row in rows.fetchall()]
    found = access.to(sql, agent, ids)
    return [found.node(each) for each in ids if found.may_read(each)]


def forget_deleted(sql: Sql) -> None:
    """Remove the settings of harnesses that are gone. A withdrawn one may come back."""
    sql.execute(
        "DELETE FROM harness_memories"
        " WHERE NOT EXISTS (SELECT 1 FROM harnesses WHERE id = harness_id)"
        " AND harness_id NOT IN (SELECT id FROM published_harnesses)"
    )


def _may_write(sql: Sql, agent: Member, memory_id: str) -> bool:
    return Privilege.WRITE in access.to(sql, agent, [memory_id]).privileges(memory_id)
