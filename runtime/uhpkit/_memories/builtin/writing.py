"""The steps that add versions. Nothing is overwritten but the time at which one was replaced.

A record's words are in a *body*, which versions share unless a revision brings a new one.
"""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from uhpkit._memories import instants
from uhpkit._memories.builtin import facts, files, reading
from uhpkit._memories.builtin.conditions import StoredValue, storable
from uhpkit._memories.builtin.files import StoredFile
from uhpkit._memories.faults import invalid
from uhpkit._memories.provider import Write
from uhpkit._memories.records import (
    CONTRADICTS,
    MAX_REFERENCES,
    Draft,
    Record,
    RecordKey,
    Reference,
    Written,
    attribute_values,
)
from uhpkit._memories.store import keys
from uhpkit._memories.store.accounts import ROW_BYTES, Account
from uhpkit._store.database import Sql
from uhpkit._store.principals import AllowanceOf
from uhpkit._util.ids import new_id
from uhpkit._util.json import dumps
from uhpkit_api import errors, typed_dicts

PROVIDER_ID = "uhpkit"
MAX_VERSIONS = 1000
_SMALL_ROW_BYTES = 128
# A body's number is its instant and these random bits, so that replicas need no counter.
_RANDOM_BITS = 11


class IndexEntry(NamedTuple):
    """What one index keeps of a body."""

    size: int
    add: Callable[[Sql, int], None]
    """Stores it under the body's number."""


class Prepared(NamedTuple):
    """A draft with all that could be worked out before its transaction."""

    draft: Draft
    keys: facts.Keys
    entries: Sequence[IndexEntry]
    files: Sequence[StoredFile] = ()


def repeated(sql: Sql, write: Write) -> list[Written] | None:
    """Return the versions that an earlier request with this key wrote."""
    outcome = keys.result(sql, write.key)
    if outcome is None:
        return None
    return [
        Written(reading.version(sql, RecordKey(write.memory_id, name), number), *lists)
        for name, number, *lists in outcome
    ]


class _Writer:
    """One step's writes to one memory, which all have the same instant."""

    def __init__(self, sql: Sql, write: Write, allowance_of: AllowanceOf) -> None:
        self._sql = sql
        self._write = write
        self._allowance_of = allowance_of
        self._account = Account(sql, write.memory_id)
        # A replica's clock may lag, and an earlier `as_of` must never see a later write.
        self.now = max(instants.now(), self._account.clock + 1)
        self._account.clock = self.now
        self._bodies = self._size = self._records = 0

    def add(self, prepared: Prepared, head: Record | None = None) -> Record:
        """Write a new record, or the version that follows `head`."""
        draft, memory_id = prepared.draft, self._write.memory_id
        record = Record(
            key=head.key if head else RecordKey(memory_id, new_id("hrec_")),
            type=draft.type,
            version=head.version + 1 if head else 1,
            status="active",
            writer=self._write.member.as_writer,
            written_at=self.now,
            invalidated_at=None,
            valid_from=draft.valid_from,
            valid_to=draft.valid_to,
            references=draft.references,
            encoded_body=draft.body.encoded,
        )
        record_id = record.key.record_id
        number = self._add_body(record_id, prepared)
        if head:
            self._supersede(record_id)
        self._sql.execute(
            "INSERT INTO record_versions VALUES (?, ?, ?, ?, ?, 0, ?, ?, NULL, ?, ?, ?, ?, ?)",
            (
                *(record_id, record.version, memory_id, number, draft.type),
                int(draft.body.attributes.get("standing") is True),
                *(self.now, draft.valid_from, draft.valid_to, *prepared.keys),
                dumps(record.writer),
            ),
        )
        self._relink(record_id, head.references if head else (), draft.references)
        files.attach(self._sql, record_id, prepared.files, self._allowance_of)
        self._size += ROW_BYTES
        self._records += not head
        return record

    def _add_body(self, record_id: str, prepared: Prepared) -> int:
        body, links = prepared.draft.body, dumps(prepared.draft.references)
        self._account.clock = self.now + self._bodies
        self._bodies += 1
        number = self._account.clock << _RANDOM_BITS | secrets.randbits(_RANDOM_BITS)
        attributes = [
            (storable(path), int(is_item), *StoredValue.of(value))
            for path, is_item, value in attribute_values(body.attributes)
        ]
        size = (
            len(body.encoded)
            + len(links) * 3  # They are in `record_links` and its index too.
            + sum(
                _SMALL_ROW_BYTES + len(row[0]) + len(row[3] or "") for row in attributes
            )
            + sum(entry.size for entry in prepared.entries)
        )
        insert = (
            "INSERT INTO record_bodies VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
        )
        row = (self._write.memory_id, record_id, size, links, body.encoded)
        while not self._sql.execute(insert, (number, *row)).rowcount:
            number += 1  # Another memory drew the same one.
        self._sql.executemany(
            "INSERT INTO record_attributes VALUES (?, ?, ?, ?, ?, ?)",
            [(number, *each) for each in attributes],
        )
        for entry in prepared.entries:
            entry.add(self._sql, number)
        self._size += size
        return number

    def _relink(
        self, record_id: str, before: Sequence[Reference], after: Sequence[Reference]
    ) -> None:
        self._sql.executemany(
            "DELETE FROM record_links"
            " WHERE record_id = ? AND rel = ? AND to_memory_id = ? AND to_record_id = ?",
            [(record_id, *each) for each in before if each not in after],
        )
        origin = (self._write.memory_id, self.now)
        self._sql.executemany(
            "INSERT INTO record_links VALUES (?, ?, ?, ?, ?, ?)",
            [(record_id, *each, *origin) for each in after if each not in before],
        )

    def _supersede(self, record_id: str) -> None:
        self._sql.execute(
            "UPDATE record_versions SET invalidated_at = ?"
            " WHERE record_id = ? AND invalidated_at IS NULL",
            (self.now, record_id),
        )

    def _continue(self, record_id: str, columns: str, *values: object) -> None:
        """Add a version with the same body. `columns` gives the last six of the new row."""
        self._supersede(record_id)
        self._sql.execute(
            "INSERT INTO record_versions (record_id, version, memory_id, body_number, type,"
            " valid_from, value_key, written_at, is_forgotten, is_standing, valid_to,"
            " match_key, writer) SELECT record_id, version + 1, memory_id, body_number, type,"
            f" valid_from, value_key, invalidated_at, {columns} FROM record_versions"
            " WHERE record_id = ? ORDER BY version DESC LIMIT 1",
            (*values, record_id),
        )
        self._size += ROW_BYTES

    def close(self, record_id: str, valid_to: int) -> None:
        """End a fact, on behalf of the writer of the one that replaces it (MEM-57)."""
        writer = typed_dicts.MemoryWriter(
            kind="provider", id=PROVIDER_ID, on_behalf_of=self._write.member.id
        )
        columns = "0, is_standing, ?, match_key, ?"
        self._continue(record_id, columns, valid_to, dumps(writer))

    def forget(self, record_id: str) -> None:
        """Add the version that says a record is forgotten."""
        writer = dumps(self._write.member.as_writer)
        self._continue(record_id, "1, 0, valid_to, NULL, ?", writer)
        self._records -= 1

    def settle(self, written: Sequence[Written], *, needs_room: bool = True) -> None:
        """Charge for all that was added, and keep the outcome under the request's key."""
        if not self._size:
            return
        if needs_room:
            self._account.require_room(self._size, self._allowance_of)
        self._account.charge(self._size, self._records)
        outcome = [(r.key.record_id, r.version, *lists) for r, *lists in written]
        keys.record(self._sql, self._write.key, self._write.memory_id, outcome)


def remember(
    sql: Sql, write: Write, prepared: Prepared, allowance_of: AllowanceOf
) -> Written:
    """Write a record, and end or contradict the facts that it meets."""
    writer = _Writer(sql, write, allowance_of)
    if earlier := repeated(sql, write):
        return earlier[0]
    draft = prepared.draft
    if facts.holds_one(draft):
        start = writer.now if draft.valid_from is None else draft.valid_from
        closed, conflicts, end = facts.place(sql, prepared.keys, start, draft.valid_to)
        added = [Reference(CONTRADICTS, write.memory_id, each) for each in conflicts]
        references = list(dict.fromkeys([*draft.references, *added]))
        if len(references) > MAX_REFERENCES:
            raise invalid("time", "is that of too many facts with other values")
        if end is not None and end < start:
            raise invalid("time.valid_from", "is needed for a fact that has ended")
        for record_id in closed:
            writer.close(record_id, start)
        draft = replace(draft, references=references, valid_from=start, valid_to=end)
        written = Written(writer.add(prepared._replace(draft=draft)), closed, conflicts)
    else:
        written = Written(writer.add(prepared))
    writer.settle([written])
    return written


def observe(
    sql: Sql, write: Write, episodes: Sequence[Prepared], allowance_of: AllowanceOf
) -> list[Written]:
    """Write the episodes that the memory lacks."""
    writer = _Writer(sql, write, allowance_of)
    if earlier := repeated(sql, write):
        return earlier
    written = []
    for prepared in episodes:
        if known := facts.repeat_of(sql, prepared.keys):
            written.append(Written(reading.get(sql, RecordKey(write.memory_id, known))))
            continue
        draft = prepared.draft
        if draft.valid_from is None:
            draft = replace(draft, valid_from=writer.now)
        written.append(Written(writer.add(prepared._replace(draft=draft))))
    writer.settle(written)
    return written


def revise(
    sql: Sql, write: Write, head: Record, prepared: Prepared, allowance_of: AllowanceOf
) -> Written | None:
    """Write a record's next version, unless `head` is no longer its newest."""
    writer = _Writer(sql, write, allowance_of)
    if earlier := repeated(sql, write):
        return earlier[0]
    if reading.get(sql, head.key).version != head.version:
        return None
    if head.version >= MAX_VERSIONS:
        raise errors.MemoryInvalidError(
            f"A record may have {MAX_VERSIONS} versions; write a new one."
        )
    written = Written(writer.add(prepared, head))
    writer.settle([written])
    return written


def forget(sql: Sql, write: Write, record_id: str) -> Record:
    """Close a record. This needs no room, and does nothing a second time (GAP-29)."""
    writer = _Writer(sql, write, allowance_of=lambda _: 0)
    key = RecordKey(write.memory_id, record_id)
    if reading.get(sql, key).status == "active":
        writer.forget(record_id)
        writer.settle([], needs_room=False)
    return reading.get(sql, key)
