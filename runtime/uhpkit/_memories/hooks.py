"""Joins Memories to tasks."""

from collections.abc import Mapping
from typing import Any

from uhpkit._memories.memories import Memories
from uhpkit._tasks.hooks import LaunchAdditions, RequestAdditions, TaskRequest
from uhpkit._tasks.resources import Resources


class MemoryHooks:
    """The `TaskHooks` of Memories."""

    def __init__(self, resources: Resources, memories: Memories) -> None:
        self._resources = resources
        self._memories = memories

    async def resolve(self, request: TaskRequest, additions: RequestAdditions) -> None:
        pass

    def prepare(self, hook_data: Mapping[str, Any], additions: LaunchAdditions) -> None:
        pass

    async def finished(self, hook_data: Mapping[str, Any]) -> None:
        pass

    async def sweep(self) -> None:
        """Go on with the deletions that were cut short."""
        await self._memories.sweep()

    async def remove_orphans(self, before: float) -> None:
        """Remove the files that no record names, if they are older than `before`."""
        await self._memories.provider.remove_orphans(before)
