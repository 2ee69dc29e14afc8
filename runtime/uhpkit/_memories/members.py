"""Who acts on a memory: a principal, or the agent of one of its harnesses (MEM-22)."""

from typing import NamedTuple

from uhpkit_api import typed_dicts

_PREFIX = "member:"


class Member(NamedTuple):
    """A holder of grants."""

    principal: str
    """Whose token or task it is, and so whose uploads it may name."""
    harness_id: str | None = None
    """Set for an agent."""

    @property
    def name(self) -> str:
        return self.harness_id or self.principal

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


def harness_of(grantee: str) -> str | None:
    """Return the id of the harness whose agent has this name in grants, if it may be one."""
    return grantee.removeprefix(_PREFIX) if grantee.startswith(_PREFIX) else None
