"""A harness's two settings for its agent's memories (MEM-106, MEM-107)."""

from typing import NamedTuple

from uhpkit._memories import access
from uhpkit._memories.access import Privilege
from uhpkit._memories.faults import invalid
from uhpkit._memories.members import Member
from uhpkit._store import harnesses
from uhpkit._store.database import Sql
from uhpkit_api import models


class AgentSettings(NamedTuple):
    """Where an agent writes unless it names a memory, and whether its turns go there."""

    default_memory_id: str | None = None
    observes: bool = True


def settings_of(sql: Sql, agent: Member) -> AgentSettings:
    """Return an agent's settings. A default where it can no longer write does not count."""
    row = sql.execute(
        "SELECT default_memory_id, observes FROM harness_memories WHERE harness_id = ?",
        (agent.harness_id,),
    ).fetchone()
    if not row:
        return AgentSettings()
    default = row[0] if row[0] and _may_write(sql, agent, row[0]) else None
    return AgentSettings(default, bool(row[1]))


def configure(sql: Sql, agent: Member, body: models.HarnessMemorySettings) -> None:
    """Change the settings that are given."""
    assert agent.harness_id
    harnesses.get_locked(sql, agent.principal, agent.harness_id)
    default, observes = settings_of(sql, agent)
    if "default_memory_id" in body.model_fields_set:
        default = body.default_memory_id
        if default is not None and not _may_write(sql, agent, default):
            problem = f"must be a memory in which {agent.id} has been granted write"
            raise invalid("default_memory_id", problem)
    sql.execute(
        "INSERT INTO harness_memories VALUES (?, ?, ?) ON CONFLICT (harness_id) DO UPDATE"
        " SET default_memory_id = excluded.default_memory_id, observes = excluded.observes",
        (
            agent.harness_id,
            default,
            int(observes if body.observe is None else body.observe),
        ),
    )


def forget_deleted(sql: Sql) -> None:
    """Remove the settings of harnesses that are gone."""
    sql.execute(
        "DELETE FROM harness_memories"
        " WHERE NOT EXISTS (SELECT 1 FROM harnesses WHERE id = harness_id)"
    )


def _may_write(sql: Sql, agent: Member, memory_id: str) -> bool:
    return Privilege.WRITE in access.to(sql, agent, [memory_id]).privileges(memory_id)
