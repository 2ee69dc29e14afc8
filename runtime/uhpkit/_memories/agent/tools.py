"""The `memory_*` tools: their arguments, and what a model gets back (MEM-111, GAP-28)."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, Field, WithJsonSchema

from uhpkit._harness_api.tools import ServerTool, ToolError
from uhpkit._memories.agent import showing
from uhpkit._memories.agent.memory import AgentMemory, validated
from uhpkit._memories.store.agents import Reach
from uhpkit._util import threads
from uhpkit_api import errors, models

_MAX_RESULT_BYTES = 32_000
_WHOLE_BYTES = 16_000
_EXCERPT_BYTES = 2000
_NODE_BYTES = 300

_STRING = {"type": "string"}
_Memory = Annotated[
    str, Field(description="A memory's id. Leave it out for your default memory.")
]
_Record = Annotated[str, Field(description="A record's id.")]
_Attributes = Annotated[
    dict[str, Any] | None,
    WithJsonSchema({"type": "object"}),
    Field(
        description='Any JSON fields. With "standing": true, you are shown the record at'
        " the start of every session, so use that seldom."
    ),
]
_References = Annotated[
    list[models.MemoryReference] | None,
    WithJsonSchema(
        {
            "type": "array",
            "items": {
                "type": "object",
                "properties": dict.fromkeys(("rel", "record_id", "memory_id"), _STRING),
                "required": ["record_id"],
            },
        }
    ),
    Field(description="Links to other records, with a rel such as subject."),
]
# Some models' APIs refuse a schema with a union, so none of these shows its null.
_OptionalText = Annotated[str | None, WithJsonSchema(_STRING)]
_OptionalCount = Annotated[int | None, WithJsonSchema({"type": "integer"})]


class _Call(BaseModel, ABC, extra="forbid"):
    """One call's arguments. A subclass's docstring is what the model reads of its tool."""

    name: ClassVar[str]

    @abstractmethod
    async def run(self, memory: AgentMemory) -> str:
        """Carry the call out, and return its result."""


class _List(_Call):
    """List your memories, or the children of one."""

    name = "memory_list"
    memory: str = Field("", description="The id of the memory whose children to list.")
    offset: int = Field(0, ge=0, description="How many to skip.")

    async def run(self, memory: AgentMemory) -> str:
        listed = await memory.list(self.memory)
        return await _result(
            showing.memory(
                each.id,
                each.name,
                each.description or "",
                parent=each.parent_id,
                default=each.id == memory.default_id,
                privileges=each.privileges,
                records=each.records and each.records.count,
                children=each.children and each.children.count,
            )
            for each in listed[self.offset :]
        )


class _Recall(_Call):
    """Search your memories for what was learnt or said in earlier sessions."""

    name = "memory_recall"
    query: _OptionalText = Field(None, description="A question, in plain words.")
    text: _OptionalText = Field(None, description="Words to look for.")
    memory: str = Field("", description="A memory's id, to search only it and below.")
    filters: Annotated[dict[str, Any] | None, WithJsonSchema({"type": "object"})] = (
        Field(
            None,
            description='Such as {"field": "attributes.topic", "op": "eq", "value": "x"}.',
        )
    )
    types: list[str] = Field([], description="Only these, such as fact or episode.")
    as_of: _OptionalText = Field(None, description="An RFC 3339 time to look back to.")
    depth: _OptionalCount = Field(None, description="How many levels to go down.")
    limit: int = Field(8, ge=1, le=100)

    async def run(self, memory: AgentMemory) -> str:
        fields = self.model_dump(exclude={"memory"})
        found = await memory.recall(memory_id=self.memory, **fields)
        return await _result(
            (showing.record(each.record, _EXCERPT_BYTES) for each in found.results),
            found.degraded,
        )


class _Get(_Call):
    """Read one record in full, or its earlier versions."""

    name = "memory_get"
    record: _Record
    memory: _Memory = ""
    offset: int = Field(0, ge=0, description="Where to go on in a long record.")
    history: bool = Field(False, description="Show its versions, oldest first.")

    async def run(self, memory: AgentMemory) -> str:
        if self.history:
            records = await memory.first_versions(self.record, self.memory)
        else:
            records = [await memory.get(self.record, memory_id=self.memory)]
        size = _EXCERPT_BYTES if self.history else _WHOLE_BYTES
        return await _result(showing.record(r, size, self.offset) for r in records)


class _Graph(_Call):
    """Show the records that are linked to one record, with their references."""

    name = "memory_graph"
    around: str = Field("", description="A record's id. Leave it out for all records.")
    memory: _Memory = ""
    hops: int = Field(1, ge=0, le=3)

    async def run(self, memory: AgentMemory) -> str:
        graph = await memory.graph(self.around, memory_id=self.memory, hops=self.hops)
        return await _result(
            (showing.record(each.record, _NODE_BYTES) for each in graph.nodes),
            [*(graph.degraded or ()), *(["truncated"] if graph.truncated else [])],
        )


class _Remember(_Call):
    """Keep something for later sessions. Write one fact, that is clear by itself."""

    name = "memory_remember"
    content: str
    memory: _Memory = ""
    type: str = Field("fact", description="fact, note, procedure, link or entity.")
    title: _OptionalText = None
    attributes: _Attributes = None
    references: _References = None

    async def run(self, memory: AgentMemory) -> str:
        fields = self.model_dump(exclude={"memory"})
        return _receipt(await memory.remember(memory_id=self.memory, **fields))


class _Revise(_Call):
    """Correct a record. What you give replaces what was there, and its history stays."""

    name = "memory_revise"
    record: _Record
    memory: _Memory = ""
    content: _OptionalText = None
    title: _OptionalText = None
    attributes: _Attributes = None
    references: _References = None

    async def run(self, memory: AgentMemory) -> str:
        fields = self.model_dump(exclude={"memory", "record"})
        revised = await memory.revise(self.record, memory_id=self.memory, **fields)
        return _receipt(revised)


class _Forget(_Call):
    """Close a record that is wrong or unwanted, so that searches no longer find it."""

    name = "memory_forget"
    record: _Record
    memory: _Memory = ""

    async def run(self, memory: AgentMemory) -> str:
        return _receipt(await memory.forget(self.record, memory_id=self.memory))


def offered(memory: AgentMemory, reach: Reach) -> list[ServerTool]:
    """Return the tools that can work for an agent."""
    kinds: list[type[_Call]] = []
    if reach.readable:
        kinds += [_List, _Recall, _Get, _Graph]
    if reach.may_write:
        kinds += [_Remember, _Revise, _Forget]
    return [
        ServerTool(
            name=kind.name,
            description=kind.__doc__ or "",
            input_schema=_schema_of(kind),
            handler=partial(_handle, kind, memory),
        )
        for kind in kinds
    ]


@cache
def _schema_of(kind: type[_Call]) -> dict[str, Any]:
    """Return a tool's schema, with only the keywords that every model's API takes."""
    schema = kind.model_json_schema()
    properties = {
        name: {k: v for k, v in each.items() if k not in ("title", "default")}
        for name, each in schema["properties"].items()
    }
    required = schema.get("required", [])
    return {"type": "object", "properties": properties, "required": required}


async def _handle(
    kind: type[_Call], memory: AgentMemory, arguments: Mapping[str, Any]
) -> str:
    given = {name: value for name, value in arguments.items() if value is not None}
    try:
        call = await threads.run_computation(validated, kind, given)
        return await call.run(memory)
    except errors.APIError as error:
        raise ToolError(f"{error.code}: {error.message}") from None


async def _result(lines: Iterable[str], degraded: Sequence[str] = ()) -> str:
    """Return as many lines as a result may hold, and say what is missing."""

    def compose() -> str:
        kept: list[str] = []
        notes, room = [], _MAX_RESULT_BYTES
        for line in lines:
            room -= len(line.encode()) + 1
            if room < 0 and kept:
                notes.append(f"Only the first {len(kept)} fit in one result.")
                break
            kept.append(line)
        if degraded:
            notes.append(f"The result may be incomplete: {', '.join(degraded)}.")
        return "\n".join(
            [showing.block(kept) if kept else "Nothing was found.", *notes]
        )

    return await threads.run_computation(compose)


def _receipt(record: models.MemoryRecord) -> str:
    return showing.line(
        {
            "record": record.id,
            "memory": record.memory_id,
            "version": record.version,
            "status": record.status,
            "closed": (record.closed or [])[:100],
            "conflicts": (record.conflicts or [])[:100],
        }
    )
