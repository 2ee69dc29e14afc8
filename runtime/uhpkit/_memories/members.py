"""Who acts on a memory: a principal, or the agent of one of its harnesses (MEM-22)."""

from typing import NamedTuple

from uhpkit._store.harnesses import HarnessRow
from uhpkit_api import typed_dicts

_PREFIX = "member:"


class Member(NamedTuple):
    """A holder of grants."""

    principal: str
    """Whose token or task it is, and so whose uploads it may name."""
    harness_id: str | None = None
    """Set for an agent."""
    published_agent: str | None = None
    """A published harness's id is everyone's, so its agent has this name instead."""

    @property
    def name(self) -> str:
        return self.published_agent or self.harness_id or self.principal

    @property
    def id(self) -> str:
        """Its name in grants."""
        return _PREFIX + self.name

    @property
    def as_writer(self) -> typed_dicts.MemoryWriter:
        """The stamp on what it writes. A token may be a person's or a program's."""
        writer = typed_dicts.MemoryWriter(kind="member", id=self.name)
        if self.harness_id:
            writer["type"] = "agent"
        return writer


def agent_of(principal: str, harness: HarnessRow) -> Member:
    """Return the member that a harness's agent is in a principal's tasks."""
    return Member(principal, harness.id, harness.published_agent)


def harness_of(grantee: str) -> str | None:
    """Return the id of the harness whose agent has this name in grants, if it may be one."""
    return grantee.removeprefix(_PREFIX) if grantee.startswith(_PREFIX) else None
