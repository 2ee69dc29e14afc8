"""What the server asks of whatever keeps records.

A provider is asked only about memories that the caller may use, and decides nothing about
access. It must not find a record through a memory that does not hold it (MEM-32).
"""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from uhpkit._memories.filters import Filter
from uhpkit._memories.members import Member
from uhpkit._memories.records import Draft, Link, Record, RecordKey, Written
from uhpkit_api import models


class Selection(NamedTuple):
    """Some memories' records, each in the version that counts."""

    memory_ids: Sequence[str]
    as_of: int | None = None
    includes_forgotten: bool = False
    types: Sequence[str] = ()
    """Empty for every type."""
    filter: Filter | None = None
    searcher: str = ""
    """In a search, the principal whose limits apply."""


class Page(NamedTuple):
    """As many records as were asked for, or as may be held at once."""

    records: list[Record]
    has_more: bool


class Search(NamedTuple):
    """A search by meaning, by words, or by its selection's filter alone."""

    selection: Selection
    query: str | None
    text: str | None
    limit: int


class Match(NamedTuple):
    """A record that a search found, and the signals that found it."""

    record: Record
    score: float | None
    why: list[str]


class Found(NamedTuple):
    """A search's matches, best first, and what it could not do (MEM-84)."""

    matches: list[Match]
    degraded: list[str]


class Snapshot(NamedTuple):
    """A name for an instant."""

    id: str
    instant: int
    name: str
    message: str


class Write(NamedTuple):
    """Who writes where."""

    memory_id: str
    member: Member
    key: str | None = None
    """The digest of an idempotency key, which is unique to its caller and operation."""


class Provider(Protocol):
    """Keeps records, their versions and their files, and searches them."""

    @property
    def id(self) -> str: ...

    def describe(self) -> models.MemoryProvider:
        """Return what it can do, and nothing more (MEM-95)."""

    async def count(self, memory_ids: Sequence[str]) -> Mapping[str, int]:
        """Return how many active records each memory has."""

    async def get(self, key: RecordKey, as_of: int | None = None) -> Record:
        """Return a record, even a forgotten one."""

    async def active(
        self, keys: Collection[RecordKey], limit: int, as_of: int | None = None
    ) -> Page:
        """Return those of some records that are active, or were at an instant."""

    async def list_records(self, selection: Selection, after: str, limit: int) -> Page:
        """Return the records whose ids follow `after`, oldest first."""

    async def history(self, key: RecordKey, after: int) -> Page:
        """Return a record's versions that follow the number `after`."""

    async def standing(self, memory_ids: Sequence[str], limit: int) -> Page:
        """Return the active records that are marked as standing, latest first."""

    async def file(self, key: RecordKey, file_id: str) -> Path:
        """Return where the bytes of a file in one of a record's versions are."""

    async def search(self, search: Search) -> Found:
        """Return the records that best fit a search."""

    async def linking_memories(
        self, targets: Collection[RecordKey], rel: str | None
    ) -> set[str]:
        """Return the memories with a reference to any of these records."""

    async def links_to(
        self,
        targets: Collection[RecordKey],
        rel: str | None,
        memory_ids: Collection[str],
        limit: int,
    ) -> list[Link]:
        """Return the references to these records that some memories hold."""

    async def linked_from(
        self, targets: Collection[RecordKey], rel: str, memory_ids: Collection[str]
    ) -> set[RecordKey]:
        """Return those of these records to which any of some memories refers."""

    async def repeated(self, write: Write) -> list[Written] | None:
        """Return what an earlier write with the same key wrote, if there was one."""

    async def remember(self, write: Write, draft: Draft) -> Written:
        """Write a record, and place it among its subject's facts if it is one."""

    async def observe(self, write: Write, drafts: Sequence[Draft]) -> list[Written]:
        """Write the episodes that the memory lacks, and return them all (MEM-64)."""

    async def revise(self, write: Write, head: Record, draft: Draft) -> Written | None:
        """Write a record's next version. Return None if `head` is no longer its newest."""

    async def forget(self, write: Write, record_id: str) -> Record:
        """Close a record, unless it is closed already."""

    async def require(self, keys: Collection[RecordKey]) -> None:
        """Raise unless all these records exist."""

    async def erase(self, keys: Collection[RecordKey]) -> None:
        """Destroy records with their history and files. A sweep finishes what is cut short."""

    async def erase_memories(self, memory_ids: Sequence[str]) -> None:
        """Destroy all that it has of memories that are being deleted."""

    async def snapshots(self, memory_id: str) -> list[Snapshot]:
        """Return a memory's snapshots, oldest first."""

    async def add_snapshot(self, write: Write, name: str, message: str) -> Snapshot:
        """Name the present instant."""

    async def sweep(self) -> None:
        """Finish any work that was put off or interrupted."""

    async def remove_orphans(self, before: float) -> None:
        """Remove files that no record names, if they last changed before this time."""
