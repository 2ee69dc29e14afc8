"""The steps that keep stems in the full-text index: FTS5, or a GIN index of `tsvector`s.

Neither database parses any text. A *token* is a memory's scope followed by a *term*, and a
term is a stem, or a stem with a count that the body reaches, such as `cat·3`. The terms are
also in `record_words`, from which PostgreSQL builds its index and SQLite learns what to remove.
"""

import base64
import hashlib
import sqlite3
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from uhpkit._store.database import Sql, placeholders
from uhpkit._util.json import dumps

COUNTS = (1, 2, 3, 5, 9, 17)
"""The counts that the index tells apart. BM25 gives little for more."""

_SCOPE_LENGTH = 10
# A `tsvector` holds a megabyte, and a token at most 270 bytes.
_TERMS_PER_ROW = 3000
_ROW_BYTES = 96
_POSTING_BYTES = 12

_MATCHING_IN_SQLITE = """
    SELECT wanted.key, (
        SELECT group_concat(rowid) FROM record_words_index
        WHERE record_words_index MATCH '"' || wanted.value || '"'
    ) FROM json_each(?) AS wanted
"""
_MATCHING_IN_POSTGRES = """
    SELECT place - 1, (
        SELECT string_agg(number::text, ',') FROM record_words
        WHERE array_to_tsvector(string_to_array(scope || replace(terms, ' ', ' ' || scope), ' '))
            @@ quote_literal(token)::tsquery
    ) FROM json_array_elements_text(?::json) WITH ORDINALITY AS wanted (token, place)
"""


class Document(NamedTuple):
    """What the index keeps of one body."""

    scope: str
    length: int
    rows: Sequence[str]
    """Its terms, with spaces between them."""

    @classmethod
    def of(cls, memory_id: str, stems: Mapping[str, int]) -> "Document":
        terms = list(stems)
        for count in COUNTS[1:]:
            terms += [term(stem, count) for stem, n in stems.items() if n >= count]
        starts = range(0, len(terms), _TERMS_PER_ROW)
        rows = [" ".join(terms[start : start + _TERMS_PER_ROW]) for start in starts]
        return cls(scope_of(memory_id), sum(stems.values()), rows)

    @property
    def size(self) -> int:
        """The bytes that it takes at most, which is when all its terms are new."""
        return sum(
            _ROW_BYTES + len(row.encode()) * 2 + (row.count(" ") + 1) * _POSTING_BYTES
            for row in self.rows
        )


class Totals(NamedTuple):
    """The size of some memories, as BM25 needs it."""

    scopes: Sequence[str]
    """Those of the memories that have any words."""
    bodies: int
    length: int


def scope_of(memory_id: str) -> str:
    """Return the prefix of a memory's tokens."""
    digest = hashlib.sha256(memory_id.encode()).digest()
    return base64.b32encode(digest).decode().lower()[:_SCOPE_LENGTH]


def term(stem: str, count: int) -> str:
    """Return the term of the bodies that have a stem at least this often."""
    return stem if count == 1 else f"{stem}·{count}"


def has_fts5(sql: Sql) -> bool:
    """Say whether the database is SQLite."""
    return isinstance(sql, sqlite3.Connection)


def add(sql: Sql, number: int, *, memory_id: str, document: Document) -> None:
    """Index a body."""
    scope, length, rows = document
    if not rows:
        return
    sql.executemany(
        "INSERT INTO record_words VALUES (?, ?, ?, ?, ?)",
        [(number, part, length, scope, terms) for part, terms in enumerate(rows)],
    )
    sql.execute(
        "INSERT INTO word_totals VALUES (?, 1, ?) ON CONFLICT (memory_id) DO UPDATE SET"
        " bodies = word_totals.bodies + 1, length = word_totals.length + excluded.length",
        (memory_id, length),
    )
    if has_fts5(sql):
        sql.execute(
            "INSERT INTO record_words_index (rowid, tokens) VALUES (?, ?)",
            (number, _tokens(scope, rows)),
        )


def remove(sql: Sql, memory_id: str, numbers: Sequence[int]) -> None:
    """Take bodies out of the index. SQLite keeps their words until `segments` has merged it."""
    among = f"number IN ({placeholders(len(numbers))})"
    found = sql.execute(
        f"SELECT number, length, terms FROM record_words WHERE {among} ORDER BY number, part",
        numbers,
    ).fetchall()
    if not found:
        return
    lengths = {number: length for number, length, _ in found}
    sql.execute(f"DELETE FROM record_words WHERE {among}", numbers)
    sql.execute(
        "UPDATE word_totals SET bodies = bodies - ?, length = length - ? WHERE memory_id = ?",
        (len(lengths), sum(lengths.values()), memory_id),
    )
    sql.execute(
        "DELETE FROM word_totals WHERE memory_id = ? AND bodies = 0", (memory_id,)
    )
    if has_fts5(sql):
        rows: dict[int, list[str]] = {number: [] for number in lengths}
        for number, _, terms in found:
            rows[number].append(terms)
        scope = scope_of(memory_id)
        sql.executemany(
            "INSERT INTO record_words_index (record_words_index, rowid, tokens)"
            " VALUES ('delete', ?, ?)",
            [(number, _tokens(scope, each)) for number, each in rows.items()],
        )
        sql.execute("UPDATE record_words_removals SET made = made + 1")


def _tokens(scope: str, rows: Sequence[str]) -> str:
    return scope + " ".join(rows).replace(" ", f" {scope}")


def begin_search(sql: Sql, memory_ids: Sequence[str]) -> Totals:
    """Make a step ready for `matching`, and return the size of what it is to search."""
    if not has_fts5(sql):
        # While the table is small a scan looks cheap, but it reads everyone's rows.
        sql.execute("SET LOCAL enable_seqscan = off")
        sql.execute("SET LOCAL jit = off")
    rows = sql.execute(
        "SELECT memory_id, bodies, length FROM word_totals"
        f" WHERE memory_id IN ({placeholders(len(memory_ids))})",
        memory_ids,
    ).fetchall()
    scopes = [scope_of(row[0]) for row in rows]
    return Totals(scopes, sum(row[1] for row in rows), sum(row[2] for row in rows))


def matching(
    sql: Sql, wanted: Sequence[tuple[str, str]], count: int
) -> dict[tuple[str, str], list[str]]:
    """For each scope and stem, return the numbers of any bodies that have it this often.

    The numbers stay text, since few of them will be needed as anything else.
    """
    tokens = dumps([scope + term(stem, count) for scope, stem in wanted]).decode()
    query = _MATCHING_IN_SQLITE if has_fts5(sql) else _MATCHING_IN_POSTGRES
    rows = sql.execute(query, (tokens,)).fetchall()
    return {wanted[place]: numbers.split(",") for place, numbers in rows if numbers}
