"""The steps that read records. Each takes a bounded number of rows and bytes."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import product
from typing import Any, Literal, TypeVar

from uhpkit._memories.builtin import conditions
from uhpkit._memories.builtin.conditions import Condition
from uhpkit._memories.faults import no_such_record
from uhpkit._memories.provider import Page, Selection
from uhpkit._memories.records import Link, Record, RecordKey, Reference
from uhpkit._store.database import Sql, placeholders
from uhpkit._util.json import loads

T = TypeVar("T")

PAGE_BYTES = 8 * 1024 * 1024
"""A page ends with the record that takes it past this size."""
_VERSIONS_PER_PAGE = 200
_IDS_PER_QUERY = 500
_SELECT = (
    "SELECT v.body_number, b.bytes, v.memory_id, v.record_id, v.type, v.version,"
    " v.is_forgotten, v.writer, v.written_at, v.invalidated_at, v.valid_from, v.valid_to"
    " FROM record_versions AS v JOIN record_bodies AS b ON b.number = v.body_number"
)


def _batches(items: Collection[T]) -> Iterator[tuple[T, ...]]:
    listed = tuple(items)
    for start in range(0, len(listed), _IDS_PER_QUERY):
        yield listed[start : start + _IDS_PER_QUERY]


def _rows(sql: Sql, where: Condition, order: str, limit: int) -> list[Any]:
    query = f"{_SELECT} WHERE {where.text} ORDER BY {order} LIMIT ?"
    return sql.execute(query, (*where.values, limit)).fetchall()


def _page(sql: Sql, rows: Sequence[Any], limit: int, as_of: int | None = None) -> Page:
    """Fetch the bodies of as many rows as fit."""
    kept, size = [], 0
    for row in rows[:limit]:
        if size > PAGE_BYTES:
            break
        kept.append(row)
        size += row[1]
    bodies: dict[int, list[bytes]] = {}
    for numbers in _batches({row[0] for row in kept}):
        found = sql.execute(
            "SELECT number, links, body FROM record_bodies"
            f" WHERE number IN ({placeholders(len(numbers))})",
            numbers,
        )
        bodies |= {number: rest for number, *rest in found.fetchall()}
    records = [_record(row[2:], bodies[row[0]], as_of) for row in kept]
    return Page(records, len(kept) < len(rows))


def _record(row: Sequence[Any], stored: Sequence[bytes], as_of: int | None) -> Record:
    memory_id, record_id, kind, version, is_forgotten, writer, *times = row
    written_at, invalidated_at, valid_from, valid_to = times
    status: Literal["active", "superseded", "forgotten"] = "superseded"
    if is_forgotten:
        status, invalidated_at = "forgotten", written_at
    elif invalidated_at is None or as_of is not None:  # MEM-75: as it then was.
        status, invalidated_at = "active", None
    return Record(
        key=RecordKey(memory_id, record_id),
        type=kind,
        version=version,
        status=status,
        writer=loads(writer),
        written_at=written_at,
        invalidated_at=invalidated_at,
        valid_from=valid_from,
        valid_to=valid_to,
        references=[Reference(*each) for each in loads(stored[0])],
        encoded_body=stored[1],
    )


def _one(sql: Sql, key: RecordKey, which: Condition, as_of: int | None) -> Record:
    text = f"v.memory_id = ? AND v.record_id = ? AND {which.text}"
    rows = _rows(sql, Condition(text, (*key, *which.values)), "v.version DESC", 1)
    if not rows:
        raise no_such_record()
    return _page(sql, rows, 1, as_of).records[0]


def get(sql: Sql, key: RecordKey, as_of: int | None = None) -> Record:
    """Return a record as it is, or as it was at an instant."""
    return _one(sql, key, conditions.current_at(as_of), as_of)


def version(sql: Sql, key: RecordKey, number: int) -> Record:
    """Return one version of a record."""
    return _one(sql, key, Condition("v.version = ?", (number,)), None)


def history(sql: Sql, key: RecordKey, after: int) -> Page:
    """Return a record's next versions."""
    text = "v.memory_id = ? AND v.record_id = ? AND v.version > ?"
    where = Condition(text, (*key, after))
    rows = _rows(sql, where, "v.version", _VERSIONS_PER_PAGE + 1)
    return _page(sql, rows, _VERSIONS_PER_PAGE)


def following(sql: Sql, selection: Selection, after: str, limit: int) -> Page:
    """Return the records whose ids follow `after`."""
    text, values = conditions.of(selection)
    where = Condition(f"{text} AND v.record_id > ?", (*values, after))
    rows = _rows(sql, where, "v.record_id", limit + 1)
    return _page(sql, rows, limit, selection.as_of)


def newest(sql: Sql, selection: Selection, limit: int) -> Page:
    """Return the records that were made last."""
    rows = _rows(sql, conditions.of(selection), "v.record_id DESC", limit)
    return _page(sql, rows, limit, selection.as_of)


def by_body(
    sql: Sql, selection: Selection, numbers: Sequence[int]
) -> tuple[Mapping[int, Record], bool]:
    """Return the selected records that have these bodies, and whether some did not fit."""
    if not numbers:
        return {}, False
    text, values = conditions.of(selection)
    among = f"v.body_number IN ({placeholders(len(numbers))})"
    # Given the bare condition, SQLite would read all of the memory's versions.
    selected = f"CASE WHEN {text} THEN 1 ELSE 0 END = 1"
    where = Condition(f"{among} AND {selected}", (*numbers, *values))
    rows = _rows(sql, where, "v.body_number", len(numbers))
    rows.sort(key=lambda row: numbers.index(row[0]))
    records, is_cut = _page(sql, rows, len(rows), selection.as_of)
    return {row[0]: each for row, each in zip(rows, records, strict=False)}, is_cut


def standing(sql: Sql, memory_ids: Sequence[str], limit: int) -> Page:
    """Return the standing records, latest first."""
    text, values = conditions.of(Selection(memory_ids))
    where = Condition(f"v.is_standing = 1 AND {text}", values)
    rows = _rows(sql, where, "v.written_at DESC, v.record_id DESC", limit + 1)
    return _page(sql, rows, limit)


def _heads(
    sql: Sql, keys: Collection[RecordKey], as_of: int | None = None
) -> list[Any]:
    wanted, rows = set(keys), []
    text, values = conditions.current_at(as_of)
    for ids in _batches({key.record_id for key in wanted}):
        among = f"v.record_id IN ({placeholders(len(ids))})"
        where = Condition(f"{among} AND {text}", (*ids, *values))
        rows += _rows(sql, where, "v.record_id", len(ids))
    return [row for row in rows if RecordKey(*row[2:4]) in wanted]


def active(
    sql: Sql, keys: Collection[RecordKey], limit: int, as_of: int | None = None
) -> Page:
    """Return those of some records that are active, or were, oldest first."""
    rows = [row for row in _heads(sql, keys, as_of) if not row[6]]
    return _page(sql, sorted(rows, key=lambda row: row[3]), limit, as_of)


def require(sql: Sql, keys: Collection[RecordKey]) -> None:
    """Raise unless all these records exist."""
    if len(_heads(sql, keys)) < len(set(keys)):
        raise no_such_record("record_ids")


def counts(sql: Sql, memory_ids: Sequence[str]) -> dict[str, int]:
    """Return how many active records each memory has."""
    found: dict[str, int] = {}
    for ids in _batches(memory_ids):
        query = (
            f"SELECT id, records FROM memories WHERE id IN ({placeholders(len(ids))})"
        )
        found |= dict(sql.execute(query, ids).fetchall())
    return found


def _to_any(targets: Collection[RecordKey], rel: str | None) -> Iterator[Condition]:
    for ids in _batches({key.record_id for key in targets}):
        among = f"to_record_id IN ({placeholders(len(ids))})"
        yield (
            Condition(f"{among} AND rel = ?", (*ids, rel))
            if rel
            else Condition(among, ids)
        )


def linking_memories(
    sql: Sql, targets: Collection[RecordKey], rel: str | None
) -> set[str]:
    """Return the memories with a reference to any of these records."""
    found = set()
    for text, values in _to_any(targets, rel):
        query = f"SELECT DISTINCT memory_id FROM record_links WHERE {text}"
        found |= {row[0] for row in sql.execute(query, values).fetchall()}
    return found


def linked_from(
    sql: Sql, targets: Collection[RecordKey], rel: str, memory_ids: Collection[str]
) -> set[RecordKey]:
    """Return those of these records to which any of some memories refers."""
    found = set()
    for text, values in _to_any(targets, rel):
        for ids in _batches(memory_ids):
            rows = sql.execute(
                "SELECT DISTINCT to_memory_id, to_record_id FROM record_links"
                f" WHERE {text} AND memory_id IN ({placeholders(len(ids))})",
                (*values, *ids),
            )
            found |= {RecordKey(*row) for row in rows.fetchall()}
    return found.intersection(targets)


def links_to(
    sql: Sql,
    targets: Collection[RecordKey],
    rel: str | None,
    memory_ids: Collection[str],
    limit: int,
) -> list[Link]:
    """Return the references to these records that some memories hold."""
    by_memory, links = defaultdict[str, list[RecordKey]](list), list[Link]()
    for key in targets:
        by_memory[key.memory_id].append(key)
    # A reference that names the wrong memory leads nowhere, and must not use up the limit.
    for target_memory, keys in by_memory.items():
        for (text, values), ids in product(_to_any(keys, rel), _batches(memory_ids)):
            rows = sql.execute(
                "SELECT memory_id, record_id, rel, to_record_id, created_at"
                f" FROM record_links WHERE {text} AND to_memory_id = ?"
                f" AND memory_id IN ({placeholders(len(ids))}) ORDER BY created_at LIMIT ?",
                (*values, target_memory, *ids, limit - len(links)),
            )
            links += [
                Link(RecordKey(*source), name, RecordKey(target_memory, to), created_at)
                for *source, name, to, created_at in rows.fetchall()
            ]
    return links
