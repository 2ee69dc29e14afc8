"""Finds the memory or the harness that a person names."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from uhpkit import APIError, ArgumentError, Client, UHPError
from uhpkit._client import models

_MAX_CANDIDATES = 20
_ROUTES = ("providers", "types")  # These stand where a URL has a memory's id.


class PlacedMemory(NamedTuple):
    """A memory, with the names that lead to it from the top of the caller's sight."""

    memory: models.Memory
    names: tuple[str, ...]

    @property
    def path(self) -> str:
        return "/".join(self.names)

    def is_called(self, name: str) -> bool:
        """Whether this is its name, alone or after those of its nearest ancestors."""
        tails = (self.names[start:] for start in range(len(self.names)))
        return any("/".join(tail) == name for tail in tails)


def walk_memories(
    client: Client, top: models.Memory | None = None
) -> Iterator[PlacedMemory]:
    """Yield each memory that the caller can see, or those from `top` down, parents first."""
    tops = [top] if top else client.list_memories().data or []
    pending = [PlacedMemory(each, (each.name,)) for each in reversed(tops)]
    seen = set()
    while pending:
        placed = pending.pop()
        if placed.memory.id not in seen:
            seen.add(placed.memory.id)
            yield placed
            for child in reversed(_children(client, placed.memory)):
                pending.append(PlacedMemory(child, (*placed.names, child.name)))


def _children(client: Client, memory: models.Memory) -> list[models.Memory]:
    if memory.children and memory.children.count == 0:
        return []
    try:
        return client.list_memories(parent=memory.id).data or []
    except APIError as error:
        if error.code not in ("memory_forbidden", "memory_not_found"):
            raise
        return []  # The caller may only write to it, or it has just been deleted.


def memory_id(client: Client, name: str) -> str:
    """The id of the one memory with this id, name or path."""
    try:
        if name not in _ROUTES:
            return client.get_memory(name).id
    except ArgumentError:
        pass  # Some names, such as "..", cannot be put in a URL.
    except APIError as error:
        if error.code == "memory_forbidden":  # GAP-27: it is there, but not to be read.
            return name
        if error.status not in (400, 404, 422):
            raise
    found = [each for each in walk_memories(client) if each.is_called(name)]
    return _only("memory", name, [(each.memory.id, each.path) for each in found])


def harness_id(client: Client, name: str) -> str:
    """The id of the one harness with this id or name."""
    listed = client.list_harnesses().harnesses
    found = [each for each in listed if each.id == name]
    found = found or [each for each in listed if each.name == name]
    return _only("harness", name, [(each.id, each.base) for each in found])


def _only(kind: str, name: str, candidates: Sequence[tuple[str, str]]) -> str:
    """The id of a sole candidate. Each is an id, and what tells it from the others."""
    if not candidates:
        raise UHPError(f"you have no {kind} with the id or name {name!r}")
    if len(candidates) > 1:
        shown = [f"{id} ({hint})" for id, hint in candidates[:_MAX_CANDIDATES]]
        if len(candidates) > len(shown):
            shown.append(f"and {len(candidates) - len(shown)} more")
        raise UHPError(f"more than one {kind} is called {name!r}: {', '.join(shown)}")
    return candidates[0][0]
