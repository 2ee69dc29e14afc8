"""The steps that keep vectors, and that know which bodies lack them.

A memory's bodies are numbered in the order of their commits. Those with vectors are always
one unbroken *span* of numbers, which starts at the newest body and grows at both ends. So
two numbers say what is missing, and what a process has yet to copy.
"""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from uhpkit._memories.builtin import conditions
from uhpkit._memories.provider import Selection
from uhpkit._memories.store.accounts import Account
from uhpkit._store import principals
from uhpkit._store.database import Essential, Sql, placeholders
from uhpkit._store.principals import AllowanceOf

_ROW_BYTES = 128
_BODY_BYTES_PER_STEP = 1024 * 1024
# With `=` or `max`, PostgreSQL may scan all the bodies, in the hope of an early match.
_END = (
    "(SELECT number FROM record_bodies AS b WHERE b.memory_id BETWEEN m.id AND m.id"
    " ORDER BY b.memory_id {0}, number {0} LIMIT 1)"
)
_OLDEST, _NEWEST = _END.format("ASC"), _END.format("DESC")
_SPANS = "memories AS m LEFT JOIN memory_vector_spans AS s ON s.memory_id = m.id"


class Model(NamedTuple):
    """What made some vectors."""

    name: str
    dimensions: int


class Span(NamedTuple):
    """The first and last of a memory's bodies that have a model's vectors."""

    low: int
    high: int
    generation: str
    """It changes whenever a vector is removed, so that copies are known to be stale."""


class Progress(NamedTuple):
    """How far the embedding of a memory has come."""

    memory_id: str
    payer: str
    span: Span | None
    newest: int
    """The number of its last body, or 0."""
    lacks_older: bool

    @property
    def lacks_newer(self) -> bool:
        return self.newest > (self.span.high if self.span else 0)


def progress(sql: Sql, memory_ids: Sequence[str], model: Model) -> list[Progress]:
    """Return the progress of those of these memories that are not being deleted."""
    rows = sql.execute(
        f"SELECT m.id, m.principal, low, high, generation, {_NEWEST}, {_OLDEST} < low"
        f" FROM {_SPANS} AND model = ? AND dimensions = ?"
        f" WHERE m.id IN ({placeholders(len(memory_ids))}) AND phase = 'live'",
        (*model, *memory_ids),
    )
    return [
        Progress(name, payer, Span(*span) if span[0] else None, new or 0, bool(old))
        for name, payer, *span, new, old in rows.fetchall()
    ]


def unfinished(sql: Sql, model_name: str) -> list[tuple[str, str]]:
    """Return the id and the payer of each memory that lacks some vectors."""
    return sql.execute(
        f"SELECT m.id, m.principal FROM {_SPANS} AND model = ? WHERE phase = 'live'"
        f" AND ({_NEWEST} > coalesce(high, 0) OR {_OLDEST} < low)",
        (model_name,),
    ).fetchall()


def payer_of(sql: Sql, memory_id: str) -> str | None:
    """Return the principal whose allowance a memory uses, if the memory is still there."""
    query = "SELECT principal FROM memories WHERE id = ?"
    row = sql.execute(query, (memory_id,)).fetchone()
    return row[0] if row else None


class Body(NamedTuple):
    """A body that is to be embedded."""

    number: int
    encoded: bytes
    paid: int
    """The bytes that another model's vectors of it take."""


class Batch(NamedTuple):
    """The bodies next to a span, nearest first, and the payer's stored bytes."""

    span: Span | None
    bodies: list[Body]
    stored_bytes: int


def next_batch(sql: Sql, memory_id: str, model: Model, limit: int) -> Batch | None:
    """Return the bodies to embed next: new ones first, and then ever older ones."""
    found = progress(sql, [memory_id], model)
    if not found or not (found[0].lacks_newer or found[0].lacks_older):
        return None
    payer, span = found[0].payer, found[0].span
    if not span:
        which, edge = "number > ? ORDER BY number DESC", 0
    elif found[0].lacks_newer:
        which, edge = "number > ? ORDER BY number", span.high
    else:
        which, edge = "number < ? ORDER BY number DESC", span.low
    sizes = sql.execute(
        f"SELECT number, bytes FROM record_bodies WHERE memory_id = ? AND {which} LIMIT ?",
        (memory_id, edge, limit),
    )
    numbers, total = [], 0
    for number, size in sizes.fetchall():
        if total < _BODY_BYTES_PER_STEP:
            numbers.append(number)
        total += size
    bodies, paid = _of_bodies(sql, "body", numbers), _paid(sql, numbers)
    return Batch(
        span,
        [Body(each, bodies[each], paid.get(each, 0)) for each in numbers],
        principals.usage(sql, payer).stored_bytes,
    )


def size_of(vector_bytes: int) -> int:
    """Return what a body's vectors count for in the allowance."""
    return _ROW_BYTES + vector_bytes


def _of_bodies(sql: Sql, column: str, numbers: Sequence[int]) -> dict[int, Any]:
    among = f"number IN ({placeholders(len(numbers))})"
    query = f"SELECT number, {column} FROM record_bodies WHERE {among}"
    return dict(sql.execute(query, numbers).fetchall())


def _paid(sql: Sql, numbers: Sequence[int]) -> dict[int, int]:
    rows = sql.execute(
        "SELECT body_number, length(vectors) FROM record_vectors"
        f" WHERE body_number IN ({placeholders(len(numbers))})",
        numbers,
    )
    return {number: size_of(length) for number, length in rows.fetchall()}


def add(
    sql: Sql,
    memory_id: str,
    model: Model,
    span: Span | None,
    vectors: Mapping[int, bytes],
    allowance_of: AllowanceOf,
) -> None:
    """Extend a span by a batch, unless another process has moved its ends since."""
    account = Account(sql, memory_id)  # Erasure takes this lock too.
    now = progress(sql, [memory_id], model)[0].span
    if (now and now[:2]) != (span and span[:2]):
        return
    remaining = list(_of_bodies(sql, "1", list(vectors)))
    if not remaining:
        return
    size = sum(size_of(len(vectors[each])) for each in remaining)
    size -= sum(_paid(sql, remaining).values())
    account.require_room(size, allowance_of)
    sql.executemany(
        "INSERT INTO record_vectors VALUES (?, ?, ?)"
        " ON CONFLICT (body_number) DO UPDATE SET vectors = excluded.vectors",
        [(each, memory_id, vectors[each]) for each in remaining],
    )
    ends = [*remaining, *(now[:2] if now else ())]
    generation = now.generation if now else secrets.token_hex(8)
    sql.execute("DELETE FROM memory_vector_spans WHERE memory_id = ?", (memory_id,))
    sql.execute(
        "INSERT INTO memory_vector_spans VALUES (?, ?, ?, ?, ?, ?)",
        (memory_id, *model, min(ends), max(ends), generation),
    )
    account.charge(size)


replace = Essential(add)
"""As `add`, for bodies with another model's vectors, of which no trace may stay."""


def remove(sql: Sql, memory_id: str, numbers: Sequence[int]) -> int:
    """Delete some bodies' vectors, whatever made them. Return the bytes that this frees."""
    paid = _paid(sql, numbers)
    if paid:
        among = f"body_number IN ({placeholders(len(paid))})"
        sql.execute(f"DELETE FROM record_vectors WHERE {among}", list(paid))
        sql.execute(
            "UPDATE memory_vector_spans SET generation = ? WHERE memory_id = ?",
            (secrets.token_hex(8), memory_id),
        )
        sql.execute(
            "DELETE FROM memory_vector_spans WHERE memory_id = ?"
            " AND NOT EXISTS (SELECT 1 FROM record_vectors WHERE memory_id = ?)",
            (memory_id, memory_id),
        )
    return sum(paid.values())


def generations(sql: Sql) -> dict[str, str]:
    """Return the generation of each memory that has vectors."""
    query = "SELECT memory_id, generation FROM memory_vector_spans"
    return dict(sql.execute(query).fetchall())


def page(
    sql: Sql, memory_id: str, model: Model, part: Span, limit: int, is_descending: bool
) -> list[tuple[int, bytes]]:
    """Return the vectors from one end of a part of a span, unless another model's replace it."""
    return sql.execute(
        "SELECT body_number, vectors FROM record_vectors"
        " WHERE memory_id = ? AND body_number BETWEEN ? AND ? AND EXISTS"
        " (SELECT 1 FROM memory_vector_spans"
        " WHERE memory_id = ? AND model = ? AND dimensions = ? AND low <= ?)"
        f" ORDER BY body_number {'DESC' if is_descending else ''} LIMIT ?",
        (memory_id, part.low, part.high, memory_id, *model, part.low, limit),
    ).fetchall()


def selected(sql: Sql, selection: Selection) -> list[int]:
    """Return the numbers of all a selection's bodies."""
    text, values = conditions.of(selection)
    query = f"SELECT v.body_number FROM record_versions AS v WHERE {text}"
    return [row[0] for row in sql.execute(query, values).fetchall()]


def selected_among(sql: Sql, selection: Selection, numbers: Sequence[int]) -> set[int]:
    """Return those of some bodies that a selection has."""
    text, values = conditions.of(selection)
    # As a WHERE clause, the condition would have SQLite read all the memory's versions.
    rows = sql.execute(
        f"SELECT v.body_number, {text} FROM record_versions AS v"
        f" WHERE v.body_number IN ({placeholders(len(numbers))})",
        (*values, *numbers),
    )
    return {number for number, is_selected in rows.fetchall() if is_selected}
