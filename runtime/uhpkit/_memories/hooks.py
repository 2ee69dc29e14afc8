"""Joins Memories to tasks."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from uhpkit._memories.agent import priming, tools
from uhpkit._memories.agent.memory import AgentMemory
from uhpkit._memories.agent.observing import EpisodeWriter
from uhpkit._memories.faults import invalid
from uhpkit._memories.members import Member, agent_of
from uhpkit._memories.memories import Memories
from uhpkit._memories.store import agents
from uhpkit._tasks.hooks import (
    LaunchAdditions,
    LaunchingTask,
    RequestAdditions,
    TaskRequest,
)
from uhpkit._tasks.resources import Resources
from uhpkit_api import errors

_PARAM = "metadata.memory"
_FIRST_VERSION = "2026-10-04"
_ID_PREFIX = "hmem_"
_ID = re.compile(_ID_PREFIX + "[0-9a-f]{32}")
_PRIMED_TOKENS = "uhpkit_primed_tokens"
# A key of its own, since an older worker would take the harness's id for the agent's name.
_PUBLISHED = "published_memory"


class MemoryHooks:
    """The `TaskHooks` of Memories."""

    def __init__(self, resources: Resources, memories: Memories) -> None:
        self._resources = resources
        self._memories = memories

    async def resolve(self, request: TaskRequest, additions: RequestAdditions) -> None:
        """Choose the session's memory, and note whether the task may have any (MEM-109)."""
        named = _requested(request, additions, self._resources.settings.memories)
        if not self._resources.settings.memories:
            return
        if named is None and not await self._may_have_memories(request):
            return
        session = request.session
        chosen = session.memory_id if session else None
        if session and session.id == request.ref.session_id:
            if named not in (None, chosen):  # GAP-23
                additions.ignored_fields.append(_PARAM)
        else:
            if named is not None:
                await self._check_choice(request, named)
            chosen = named or chosen
            if chosen:
                session_id = request.ref.session_id
                step = partial(agents.choose, session_id=session_id, memory_id=chosen)
                additions.admission_steps.append(step)
        if chosen:
            additions.response_metadata["memory"] = chosen
        additions.reserved_metadata.add(_PRIMED_TOKENS)
        data = {"id": chosen, "store": request.body.store}
        if agent := request.harness.published_agent:
            additions.hook_data[_PUBLISHED] = data | {"agent": agent}
        else:
            additions.hook_data["memory"] = data

    async def _may_have_memories(self, request: TaskRequest) -> bool:
        if not request.harness.published_agent:
            return bool(request.harness.was_granted)
        if request.session and request.session.memory_id:
            return True
        # This read takes the place of the one that finds a principal's own harness.
        agent = agent_of(request.ref.principal, request.harness)
        return await self._resources.database.read(agents.has_grant, agent.id)

    async def _check_choice(self, request: TaskRequest, memory_id: str) -> None:
        agent = agent_of(request.ref.principal, request.harness)
        read = self._resources.database.read
        is_id = bool(_ID.fullmatch(memory_id))
        if is_id and await read(agents.may_choose, agent, memory_id):
            return
        raise errors.MemoryNotFoundError(
            f"There is no such memory that you can read and {agent.id} has been granted.",
            param=_PARAM,
        )

    async def prepare(self, task: LaunchingTask, additions: LaunchAdditions) -> None:
        """Give the agent its memories, and arrange to prime it and to observe the turn."""
        # A job of an earlier release has neither.
        data = task.hook_data.get("memory") or task.hook_data.get(_PUBLISHED)
        if not (data and self._resources.settings.memories):
            return
        agent = Member(task.ref.principal, task.harness_id, data.get("agent"))
        read = self._resources.database.read_large
        reach = await read(agents.reach, agent, data["id"])
        if not (reach.readable or reach.may_write):
            return
        secret = task.answer.secret if task.answer else None
        memory = AgentMemory(self._memories, agent, reach, secret)

        async def prime() -> str:
            text, tokens = await priming.write(self._memories, agent, reach)
            additions.response_metadata[_PRIMED_TOKENS] = tokens  # MEM-116
            return text

        additions.task_arguments["memory"] = memory
        additions.tools += tools.offered(memory, reach)
        if reach.readable:
            additions.prime = prime
        if reach.default_id and reach.observes and data["store"]:  # GAP-33
            additions.observer = EpisodeWriter(
                self._memories, agent, reach.default_id, task
            )

    async def finished(self, hook_data: Mapping[str, Any]) -> None:
        pass

    async def sweep(self) -> None:
        """Go on with the deletions that were cut short."""
        await self._memories.sweep()

    async def remove_orphans(self, before: float) -> None:
        """Remove the files that no record names, if they are older than `before`."""
        await self._memories.provider.remove_orphans(before)


def _requested(
    request: TaskRequest, additions: RequestAdditions, is_offered: bool
) -> str | None:
    """Return the memory that the request itself names, if it may name one."""
    metadata = request.body.metadata
    named = (metadata.model_extra or {}).get("memory") if metadata else None
    if named is None:
        return None
    is_id = isinstance(named, str) and named.startswith(_ID_PREFIX)
    # GAP-51: under a version that has no memories, any other value is the caller's own.
    if request.version < _FIRST_VERSION and not (is_id and is_offered):
        return None
    additions.reserved_metadata.add("memory")
    if not is_offered:
        additions.ignored_fields.append(_PARAM)
        return None
    if not isinstance(named, str):
        raise invalid(_PARAM, "must be the id of a memory")
    return named
