"""The one place that decides what a member may do in a memory (MEM-24 to MEM-28)."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from enum import IntFlag
from itertools import islice
from typing import Any, NamedTuple, Self

from uhpkit._memories.members import Member
from uhpkit._store.database import Sql, placeholders
from uhpkit_api import errors

_IDS_PER_QUERY = 500
_SELECT = (
    "SELECT memories.id, path, principal, is_restricted, created_at, updated_at, name,"
    " description, privileges FROM memories"
    " LEFT JOIN memory_grants ON memory_id = memories.id AND grantee = ?"
    " WHERE phase = 'live' AND "
)


class Privilege(IntFlag):
    """Some privileges. Their values are stored."""

    NONE = 0
    READ = 1
    WRITE = 2
    CREATE = 4
    DELETE = 8
    ALL = READ | WRITE | CREATE | DELETE

    @classmethod
    def named(cls, names: Iterable[str]) -> Self:
        """Return the privileges that have these names in the protocol."""
        return cls(sum(cls[name.upper()] for name in set(names)))

    @property
    def names(self) -> list[Any]:
        """Their names in the protocol."""
        return [str(each.name).lower() for each in self]


class Node(NamedTuple):
    """A memory's place in its tree, and its settings."""

    id: str
    path: str
    """The ids from its root down to itself, each followed by a slash."""
    principal: str
    """Its creator, against whose allowance it counts."""
    is_restricted: int
    created_at: int
    updated_at: int
    name: bytes
    description: bytes

    @property
    def ancestors(self) -> list[str]:
        return self.path.split("/")[:-2]

    @property
    def parent_id(self) -> str | None:
        return self.ancestors[-1] if self.depth else None

    @property
    def depth(self) -> int:
        return self.path.count("/") - 1


def subtree_of(node: Node) -> tuple[str, tuple[str, str]]:
    """Return the SQL condition for a memory and all below it, with its values."""
    return "path >= ? AND path < ?", (node.path, node.path + "~")


class Access:
    """What one member may do in the memories that have been loaded, with their ancestors."""

    def __init__(self, member: Member) -> None:
        self.member = member
        self._nodes: dict[str, Node] = {}
        self._privileges: dict[str, Privilege] = {}
        self._children: defaultdict[str | None, list[Node]] = defaultdict(list)
        # These are worked out while loading, which is not done on the event loop.
        self._readable: set[str] = set()
        self._visible_children = Counter[str | None]()

    def load(self, sql: Sql, memory_ids: Iterable[str]) -> Self:
        """Read these memories, of which any may be unknown."""
        rows = self._rows(sql, set(memory_ids) - self._nodes.keys())
        above = {each for row in rows for each in Node(*row[:-1]).ancestors}
        missing = above - self._nodes.keys() - {row[0] for row in rows}
        self._add(rows + self._rows(sql, missing))
        return self

    def load_below(self, sql: Sql, node: Node, levels: int | None = None) -> None:
        """Read a loaded memory's descendants, down to so many levels."""
        condition, values = subtree_of(node)
        deepest = 2**30 if levels is None else min(node.depth + levels, 2**30)
        rows = sql.execute(
            f"{_SELECT}{condition} AND depth <= ?", (self.member.id, *values, deepest)
        )
        self._add(rows.fetchall())

    def load_sources(self, sql: Sql) -> Self:
        """Read each memory that the member made, or on which it has a grant."""
        granted = "SELECT memory_id FROM memory_grants WHERE grantee = ?"
        rows = sql.execute(granted, (self.member.id,)).fetchall()
        if not self.member.harness_id:
            made = "SELECT id FROM memories WHERE principal = ?"
            rows += sql.execute(made, (self.member.principal,)).fetchall()
        return self.load(sql, [row[0] for row in rows])

    def _rows(self, sql: Sql, memory_ids: Collection[str]) -> list[Sequence[Any]]:
        ids, rows = list(memory_ids), []
        for start in range(0, len(ids), _IDS_PER_QUERY):
            some = ids[start : start + _IDS_PER_QUERY]
            query = f"{_SELECT}memories.id IN ({placeholders(len(some))})"
            rows += sql.execute(query, (self.member.id, *some)).fetchall()
        return rows

    def _add(self, rows: Iterable[Sequence[Any]]) -> None:
        for *columns, granted in sorted(rows, key=lambda row: row[1]):  # Parents first.
            node = Node(*columns)
            if node.id in self._nodes:
                continue
            held = Privilege(granted or 0)
            if Member(node.principal) == self.member:
                held = Privilege.ALL
            if not node.is_restricted:
                held |= self.privileges(node.parent_id)
            self._nodes[node.id], self._privileges[node.id] = node, held
            self._children[node.parent_id].append(node)
            self._visible_children[node.parent_id] += bool(held)
            if Privilege.READ in held:
                self._readable.add(node.id)

    def has_loaded(self, memory_ids: Iterable[str]) -> bool:
        return all(each in self._nodes for each in memory_ids)

    def privileges(self, memory_id: str | None) -> Privilege:
        """Return what the member may do in a memory. One that is unknown allows nothing."""
        return self._privileges.get(memory_id or "", Privilege.NONE)

    def may_read(self, memory_id: str | None) -> bool:
        return memory_id in self._readable

    def require(
        self, memory_id: str, needed: Privilege, param: str | None = None
    ) -> Node:
        """Return a memory, or refuse in a way that gives no hint of a hidden one (GAP-27)."""
        held = self.privileges(memory_id)
        if not held:
            raise errors.MemoryNotFoundError("There is no such memory.", param=param)
        if missing := needed & ~held:
            raise errors.MemoryForbiddenError(
                f"This needs the privilege {' and '.join(missing.names)} in the memory.",
                param=param,
            )
        return self._nodes[memory_id]

    def node(self, memory_id: str) -> Node:
        """Return a loaded memory, whatever the member may do there."""
        return self._nodes[memory_id]

    def visible_ancestors(self, node: Node) -> list[str]:
        """Return a memory's ancestors from the top, as far up as the member sees (MEM-12)."""
        seen: list[str] = []
        for ancestor in reversed(node.ancestors):
            if not self.privileges(ancestor):
                break
            seen.insert(0, ancestor)
        return seen

    def visible_children(self, node: Node) -> list[Node]:
        """Return the loaded children in which the member has any privilege."""
        return [each for each in self._children[node.id] if self.privileges(each.id)]

    def count_visible_children(self, node: Node) -> int:
        return self._visible_children[node.id]

    def subtree(self, node: Node, levels: int | None = None) -> Iterator[Node]:
        """Yield a memory and its loaded descendants, visible or not, shallowest first."""
        level = [node]
        while level and (levels is None or level[0].depth <= node.depth + levels):
            yield from level
            level = [child for each in level for child in self._children[each.id]]

    def readable(
        self, node: Node, levels: int | None = None, limit: int | None = None
    ) -> list[Node]:
        """Return those of a subtree that the member may read, each judged by itself (MEM-80)."""
        nodes = self.subtree(node, levels)
        return list(islice((n for n in nodes if n.id in self._readable), limit))

    def entry_points(self) -> list[Node]:
        """Return the visible memories that have no visible parent (MEM-15)."""
        return [
            each
            for each in self._shallowest_first()
            if self.privileges(each.id) and not self.privileges(each.parent_id)
        ]

    def granted(self) -> list[Node]:
        """Return the readable memories where the privileges are not the parent's (MEM-16)."""
        return [
            each
            for each in self._shallowest_first()
            if self.may_read(each.id)
            and self.privileges(each.id) != self.privileges(each.parent_id)
        ]

    def _shallowest_first(self) -> list[Node]:
        return sorted(self._nodes.values(), key=lambda each: (each.depth, each.id))


def to(sql: Sql, member: Member, memory_ids: Iterable[str]) -> Access:
    """Return a member's access to some memories."""
    return Access(member).load(sql, memory_ids)


def below(
    sql: Sql, member: Member, memory_id: str, needed: Privilege, levels: int | None
) -> Access:
    """Return a member's access to a subtree, at whose top it must have these privileges."""
    found = to(sql, member, [memory_id])
    found.load_below(sql, found.require(memory_id, needed), levels)
    return found
