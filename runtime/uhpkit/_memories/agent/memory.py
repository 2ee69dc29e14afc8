"""An agent's operations in one task, which `Task.memory` and the tools share."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import PydanticSerializationError

from uhpkit._harness_api.memory import TaskMemory
from uhpkit._memories.agent.priming import MAX_MEMORIES
from uhpkit._memories.faults import invalid, no_such_record
from uhpkit._memories.members import Member
from uhpkit._memories.memories import Memories
from uhpkit._memories.records import CONTRADICTS, RecordKey
from uhpkit._memories.store.agents import Reach
from uhpkit._tasks.execution import masking
from uhpkit._util import threads
from uhpkit._util.json import dumps, loads
from uhpkit_api import errors, models

ModelT = TypeVar("ModelT", bound=BaseModel)

_ID = re.compile(r"\w{1,100}", re.ASCII)


class AgentMemory(TaskMemory):
    """Acts as a harness's agent, whose access `Memories` checks on each call (MEM-105)."""

    def __init__(
        self, memories: Memories, agent: Member, reach: Reach, secret: str | None
    ) -> None:
        self.default_id = reach.default_id
        self._memories = memories
        self._agent = agent
        self._reach = reach
        self._secret = secret

    async def list(self, parent_id: str | None = None) -> Sequence[models.Memory]:
        tree = self._memories.tree
        if parent_id:
            return await tree.list_memories(self._agent, parent=self._id(parent_id))
        listed = await tree.list_memories(self._agent, granted=True)  # MEM-110
        if self.default_id and all(each.id != self.default_id for each in listed):
            with suppress(errors.MemoryNotFoundError, errors.MemoryForbiddenError):
                listed.insert(0, await tree.get(self._agent, self.default_id))
        return listed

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
        body = await self._body(
            models.MemoryRecallRequest,
            {"query": query, "text": text, "filters": filters and dict(filters)},
            types=types,
            as_of=as_of,
            depth=depth,
            limit=limit,
        )
        if memory_id:
            return await self._memories.recall(self._agent, self._id(memory_id), body)
        starts, found = self._starts(depth), []
        for start, levels in starts[:MAX_MEMORIES]:
            # One that has been taken away since the task began holds nothing for it.
            with suppress(errors.MemoryNotFoundError, errors.MemoryForbiddenError):
                search = body.model_copy(update={"depth": levels})
                found.append(await self._memories.recall(self._agent, start, search))
        merged = found[0] if len(found) == 1 else _merged(found, limit)
        if len(starts) > MAX_MEMORIES:
            merged.degraded.append(f"granted:capped_at_{MAX_MEMORIES}_memories")
        return merged

    def _starts(self, depth: int | None) -> Sequence[tuple[str, int | None]]:
        """Return where a search that names no memory starts, and how deep it goes there."""
        readable, above = self._reach.readable, []
        if self._reach.is_chosen:  # Beside a session's own memory lie other people's.
            own = [each for each in readable if each.id == self.default_id]
            above = own[0].ancestors if own else [each.id for each in readable]
        whole = {each.id for each in readable if each.id not in above}
        return [
            (each.id, depth if each.id in whole else 0)
            for each in readable
            if depth is not None or whole.isdisjoint(each.ancestors)
        ]

    async def get(
        self, record_id: str, *, memory_id: str | None = None
    ) -> models.MemoryRecord:
        key = self._key(memory_id, record_id)
        return await self._memories.reading.get(self._agent, key)

    async def first_versions(
        self, record_id: str, memory_id: str | None
    ) -> Sequence[models.MemoryRecord]:
        """Return the first page of a record's history."""
        key = self._key(memory_id, record_id)
        return await anext(self._memories.reading.history(self._agent, key))

    async def graph(
        self, around: str | None = None, *, memory_id: str | None = None, hops: int = 1
    ) -> models.MemoryGraph:
        start = self._key(memory_id, around).record_id if around else None
        body = await self._body(models.MemoryGraphRequest, {}, around=start, hops=hops)
        return await self._memories.graph(self._agent, self._id(memory_id), body)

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
        if not (memory_id or self.default_id):
            raise _no_default()
        words = _words(content, title, attributes, references) | {"type": type}
        body = await self._body(models.MemoryRecordCreate, words)
        writing = self._memories.writing
        return await writing.remember(self._agent, self._id(memory_id), body)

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
        words = _words(content, title, attributes, references)
        body = await self._body(models.MemoryRecordRevise, words)
        key = self._key(memory_id, record_id)
        return await self._memories.writing.revise(self._agent, key, body)

    async def forget(
        self, record_id: str, *, memory_id: str | None = None
    ) -> models.MemoryRecord:
        key = self._key(memory_id, record_id)
        return await self._memories.writing.forget(self._agent, key)

    def _id(self, named: str | None) -> str:
        """Return the memory that is named, or else the default, or else the only one."""
        memory_id, reach = named or self.default_id, self._reach
        if not (memory_id or reach.is_chosen) and len(reach.readable) == 1:
            return reach.readable[0].id
        if not memory_id:
            raise _no_default()
        if not _ID.fullmatch(memory_id):
            raise errors.MemoryNotFoundError(
                "There is no such memory. Name one by its id."
            )
        return memory_id

    def _key(self, memory_id: str | None, record_id: str) -> RecordKey:
        if not _ID.fullmatch(record_id):
            raise no_such_record()
        return RecordKey(self._id(memory_id), record_id)

    async def _body(
        self, model: type[ModelT], words: Mapping[str, Any], **others: object
    ) -> ModelT:
        """Return a request of what is given, with a secret answer masked in the `words`."""

        def build() -> ModelT:
            fields = {key: value for key, value in others.items() if value is not None}
            for key, value in words.items():
                if value is not None:
                    fields[key] = masking.without(self._secret, _as_json(key, value))
            return validated(model, fields)

        return await threads.run_computation(build)


def validated(model: type[ModelT], fields: Mapping[str, Any]) -> ModelT:
    """Return a model of some fields, or raise `memory_invalid` for their first fault."""
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        name = ".".join(map(str, fault["loc"]))[:200] or "content"
        raise invalid(name, f"is not valid: {fault['msg']}") from None


def _as_json(name: str, value: object) -> Any:
    try:
        return loads(dumps(value))
    except (PydanticSerializationError, ValueError):
        raise invalid(name, "must be JSON data, with valid Unicode") from None


def _words(
    content: str | None,
    title: str | None,
    attributes: Mapping[str, Any] | None,
    references: Sequence[models.MemoryReference] | None,
) -> dict[str, Any]:
    if not isinstance(content, str | None):
        raise invalid("content", "must be text")
    return {
        "content": content,
        "title": title,
        "attributes": attributes and dict(attributes),
        "references": references,
    }


def _no_default() -> errors.APIError:
    return errors.MemoriesNotAttachedError(
        "There is no default memory, so name one by its id."
    )


def _merged(found: Sequence[models.MemoryRecall], limit: int) -> models.MemoryRecall:
    """Return the best of several searches' matches, and then whatever contradicts those."""
    matches = [match for each in found for match in each.results]
    matches.sort(key=lambda match: -(match.score or 0))
    direct = {m.record.id: m for m in matches if m.why != [CONTRADICTS]}
    best = dict(list(direct.items())[:limit])
    opposed = {
        reference.record_id
        for match in best.values()
        for reference in match.record.references or ()
        if reference.rel == CONTRADICTS
    }
    for match in matches:
        if match.record.id in opposed:
            best.setdefault(match.record.id, match)
    return models.MemoryRecall(
        results=list(best.values()),
        degraded=sorted({reason for each in found for reason in each.degraded}),
        abstain=not best,
    )
