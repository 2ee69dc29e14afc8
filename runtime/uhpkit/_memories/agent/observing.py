"""Keeps a finished turn in the agent's default memory, as an episode (MEM-117)."""

import asyncio
import logging

from uhpkit._harness_api.updates import Ask, Text, ToolCall, Update
from uhpkit._memories.agent import showing
from uhpkit._memories.members import Member
from uhpkit._memories.memories import Memories
from uhpkit._store.statuses import Status
from uhpkit._tasks.execution import masking
from uhpkit._tasks.hooks import LaunchingTask
from uhpkit._util import threads
from uhpkit._util.background import logged_failure
from uhpkit._util.json import dumps, encodable, shortened
from uhpkit_api import errors, models

log = logging.getLogger("uhpkit")

_FINISHED = ("completed", "incomplete")
_WAIT_SECONDS = 0.5
_MAX_TOOLS = 50
_MAX_TOOL_LENGTH = 100
_CUT = " […]"
_BYTES_PER_PART = 64


class EpisodeWriter:
    """The `TurnObserver` that gathers one turn's request, answer and tools."""

    def __init__(
        self, memories: Memories, agent: Member, memory_id: str, task: LaunchingTask
    ) -> None:
        self._memories = memories
        self._agent = agent
        self._memory_id = memory_id
        self._task = task
        limits = memories.gate.resources.settings.limits_of(agent.principal)
        self._max_bytes = limits.max_record_bytes
        self._answer: list[str] = []
        self._room = self._max_bytes
        """How many more characters of the answer are worth holding."""
        self._message_id: str | None = None
        self._is_message_over = False
        self._tools: list[str] = []

    def see(self, update: Update) -> None:
        if isinstance(update, Text) and update.text:
            self._is_message_over |= update.message_id not in (None, self._message_id)
            self._message_id = update.message_id or self._message_id
            self._add(update.text)
        elif isinstance(update, Ask):
            self._is_message_over = True
            self._add(update.prompt)
        elif isinstance(update, ToolCall):
            self._is_message_over = True
            name = shortened(update.name, _MAX_TOOL_LENGTH)
            if name not in self._tools and len(self._tools) < _MAX_TOOLS:
                self._tools.append(name)

    def _add(self, text: str) -> None:
        if self._room <= 0:
            return
        if self._is_message_over and self._answer:
            self._answer.append("\n\n")
        self._is_message_over = False
        self._answer.append(text[: self._room])
        self._room -= len(text)

    async def ending(self, status: Status) -> None:
        """Write the episode. A slow write goes on by itself, and the task ends without it."""
        if status in _FINISHED:
            background = self._memories.gate.resources.background
            writing = background.spawn(self._write(status))
            await asyncio.wait([writing], timeout=_WAIT_SECONDS)

    async def _write(self, status: Status) -> None:
        response_id = self._task.ref.response_id
        with logged_failure(f"{response_id} could not be kept as an episode"):
            episode = await threads.run_computation(self._episode, status)
            if not episode.content:
                return
            body = models.MemoryObserve(episodes=[episode])
            try:
                await self._memories.writing.observe(
                    self._agent, self._memory_id, body, response_id
                )
            except errors.APIError as error:  # Such as for a full allowance.
                log.warning("%s is not kept as an episode: %s", response_id, error.code)

    def _episode(self, status: Status) -> models.MemoryEpisode:
        task = self._task
        attributes = {
            "session_id": task.ref.session_id,
            "response_id": task.ref.response_id,
            "status": status,
        }
        texts = {
            "user": task.prompt,
            "tool": self._tools and f"Tools used: {', '.join(self._tools)}",
            "assistant": "".join(self._answer),
        }
        secret = task.answer.secret if task.answer else None
        parts = {
            role: encodable(masking.without(secret, text)[: self._max_bytes])
            for role, text in texts.items()
            if isinstance(text, str) and text
        }
        room = self._max_bytes - len(dumps(attributes)) - _BYTES_PER_PART * len(parts)
        content = [
            models.MemoryContentPart.model_validate(
                {"type": "text", "role": role, "text": text}
            )
            for role, text in _fitted(parts, room).items()
        ]
        return models.MemoryEpisode(content=content, attributes=attributes)


def _fitted(texts: dict[str, str], room: int) -> dict[str, str]:
    """Cut the longest texts until all fit, so that a long request leaves the answer room."""
    fitted = dict(texts)
    by_size = sorted(texts, key=lambda role: len(dumps(texts[role])))
    for done, role in enumerate(by_size):
        kept = showing.cut(texts[role], room // (len(texts) - done))
        room -= len(dumps(kept))
        fitted[role] = kept if kept == texts[role] else kept + _CUT
    return fitted
