"""Records as plain data, as they pass between the server and a provider."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from uhpkit._util.json import dumps, loads
from uhpkit_api import typed_dicts

CONTRADICTS = "contradicts"
MAX_REFERENCES = 100
CORE_TYPES = {
    "episode": "Something that happened, as it arrived. It cannot be revised.",
    "fact": "One thing that is worth remembering.",
    "note": "A document that someone keeps up to date.",
    "procedure": "How to do something, and when.",
    "link": "The address of something elsewhere, with a description.",
    "entity": "Someone or something that other records are about. Its title is its name.",
}


class RecordKey(NamedTuple):
    """A record's address."""

    memory_id: str
    record_id: str


class Reference(NamedTuple):
    """What a record says of another. It is stored as a JSON array."""

    rel: str
    """Empty if the writer gave none."""
    memory_id: str
    record_id: str

    @property
    def target(self) -> RecordKey:
        return RecordKey(self.memory_id, self.record_id)


class Link(NamedTuple):
    """A reference as its target sees it."""

    source: RecordKey
    rel: str
    target: RecordKey
    created_at: int


class NewFile(NamedTuple):
    """A file of the writer's that a new part names."""

    file: typed_dicts.MemoryFile
    path: Path


@dataclass(frozen=True)
class Body:
    """What a record says."""

    title: str = ""
    content: list[typed_dicts.MemoryContentPart] = field(default_factory=list)
    attributes: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def encoded(self) -> bytes:
        """Its stored form."""
        return dumps([self.title, self.content, self.attributes])

    @property
    def text(self) -> str:
        """All its words, for a search or a reader of text alone (MEM-44)."""
        return "\n".join(filter(None, [self.title, *map(_words_of, self.content)]))


def _words_of(part: typed_dicts.MemoryContentPart) -> str:
    text = part.get("text", "")
    if part["type"] == "file":
        text = f"{part['file']['name']} {text}".strip()
    return f"{part['name']}: {text}" if "name" in part else text


@dataclass(frozen=True, kw_only=True)
class Draft:
    """A version that is to be written, once it has been checked."""

    type: str
    body: Body
    references: Sequence[Reference] = ()
    valid_from: int | None = None
    valid_to: int | None = None
    new_files: Sequence[NewFile] = ()


@dataclass(frozen=True, kw_only=True)
class Record:
    """One version of a record. Its body is parsed when it is first needed."""

    key: RecordKey
    type: str
    version: int
    status: Literal["active", "superseded", "forgotten"]
    writer: typed_dicts.MemoryWriter
    written_at: int
    invalidated_at: int | None
    valid_from: int | None
    valid_to: int | None
    references: Sequence[Reference]
    """Its own, without the contradictions that others have written."""
    encoded_body: bytes

    @cached_property
    def body(self) -> Body:
        return Body(*loads(self.encoded_body))


class Written(NamedTuple):
    """A new record. The lists are there only for a fact that holds one value (MEM-60)."""

    record: Record
    closed: list[str] | None = None
    conflicts: list[str] | None = None


def attribute_values(value: Any, path: str = "") -> Iterator[tuple[str, bool, Any]]:
    """Yield each plain value in attributes, with its dotted path and whether a list has it."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield from attribute_values(member, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from (
                (at, True, each) for at, _, each in attribute_values(item, path)
            )
    else:
        yield path, False, value
