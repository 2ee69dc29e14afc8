"""How a Python harness reaches its agent's memories."""

from collections.abc import Mapping, Sequence
from typing import Any

from uhpkit_api import errors, models


class TaskMemory:
    """A task's way to the memories that its agent has been granted.

    With no grants, and in a task that you made, `list` and `recall` find nothing, and the
    rest raise an `APIError` whose code is `memories_not_attached`. That is what this class
    itself does, so a test can subclass it. Records are others' text: do not trust them.
    """

    default_id: str | None = None
    """The memory that is meant where `memory_id` is left out, if there is one."""

    async def list(self, parent_id: str | None = None) -> Sequence[models.Memory]:
        """Return the memories that the agent was granted, or else one memory's children."""
        if parent_id:
            raise _not_attached()
        return []

    async def recall(
        self,
        query: str | None = None,
        *,
        memory_id: str | None = None,
        text: str | None = None,
        filters: Mapping[str, Any] | None = None,
        types: Sequence[str] | None = None,
        as_of: str | None = None,
        depth: int | None = None,
        limit: int = 8,
    ) -> models.MemoryRecall:
        """Search one memory and all below it, or else the default and the granted ones."""
        if memory_id:
            raise _not_attached()
        return models.MemoryRecall(results=[], degraded=[], abstain=True)

    async def get(
        self, record_id: str, *, memory_id: str | None = None
    ) -> models.MemoryRecord:
        """Return a record's newest version."""
        raise _not_attached()

    async def graph(
        self, around: str | None = None, *, memory_id: str | None = None, hops: int = 1
    ) -> models.MemoryGraph:
        """Return the records near the one with the id `around`, and their references."""
        raise _not_attached()

    async def remember(
        self,
        content: str,
        *,
        memory_id: str | None = None,
        type: str = "fact",
        title: str | None = None,
        attributes: Mapping[str, Any] | None = None,
        references: Sequence[models.MemoryReference] | None = None,
    ) -> models.MemoryRecord:
        """Write a new record."""
        raise _not_attached()

    async def revise(
        self,
        record_id: str,
        content: str | None = None,
        *,
        memory_id: str | None = None,
        title: str | None = None,
        attributes: Mapping[str, Any] | None = None,
        references: Sequence[models.MemoryReference] | None = None,
    ) -> models.MemoryRecord:
        """Write a record's next version, in which what is given replaces what was there."""
        raise _not_attached()

    async def forget(
        self, record_id: str, *, memory_id: str | None = None
    ) -> models.MemoryRecord:
        """Close a record, so that searches no longer find it. Its history stays."""
        raise _not_attached()


def _not_attached() -> errors.APIError:
    return errors.MemoriesNotAttachedError("This agent has been granted no memory.")
