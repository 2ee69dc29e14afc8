"""Finds the memory, harness, environment, session or response that a person names."""

import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from uhpkit import APIError, ArgumentError, Client, UHPError
from uhpkit._client import models
from uhpkit_cli import remote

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
    if _is_id(name, "chrn_"):
        return name
    listed = client.list_harnesses().harnesses
    found = [each for each in listed if each.id == name]
    found = found or [each for each in listed if each.name == name]
    return _only("harness", name, [(each.id, each.base) for each in found])


def environment_id(client: Client, name: str) -> str:
    """The id of the one environment with this id, name or slug."""
    if _is_id(name, "henv_"):
        return name
    remote.require(client, "environments")
    listed = client.list_environments().environments
    found = [each for each in listed if each.id == name]
    found = found or [each for each in listed if name in (each.name, each.slug)]
    return _only("environment", name, [(each.id, each.slug) for each in found])


def session_id(client: Client, name: str, *, exact: bool = False) -> str:
    """The id of the one session with this id or title.

    Unless `exact`, the start of its title or the id of one of its responses will do.
    """
    if _is_id(name, "resp_") and not exact:
        metadata = client.get_response(name).metadata
        if not (metadata and metadata.session_id):
            raise UHPError(f"the server does not say which session {name} is in")
        return metadata.session_id
    if _is_id(name, "hsess") or not client.supports("session_listing"):
        return name
    return _only("session", name, _sessions_called(client, name, exact))


def response_id(client: Client, name: str) -> str:
    """The id of this response, or of the latest turn of this session."""
    if _is_id(name, "resp_"):
        return name
    session = name
    if not _is_id(name, "hsess"):
        if not client.supports("session_listing"):
            return name
        found = _sessions_called(client, name, exact=False)
        if not found:  # A server may have ids of another form.
            with suppress(APIError, ArgumentError):
                return client.get_response(name).id
        session = _only("session", name, found)
    with remote.relying_on(client, "session_listing"):
        turns = client.get_session_turns(session).turns
    if not turns:
        raise UHPError(f"{session} has no stored turn")
    return turns[-1].id


def _sessions_called(client: Client, name: str, exact: bool) -> list[tuple[str, str]]:
    titled, begun = [], []
    wanted = " ".join(name.split())
    for session in client.sessions():
        title = " ".join((session.title or "").split())
        candidate = (session.id, textwrap.shorten(title, 60, placeholder="..."))
        if session.id == name:
            return [candidate]
        if wanted and title == wanted:
            titled.append(candidate)
        elif wanted and not exact and title.casefold().startswith(wanted.casefold()):
            begun.append(candidate)
    return titled or begun


def _is_id(name: str, prefix: str) -> bool:
    """Whether a name has the form of an id (VER-8), and so needs no search."""
    return name.startswith(prefix) and " " not in name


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
