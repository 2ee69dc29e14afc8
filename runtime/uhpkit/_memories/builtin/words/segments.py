"""The steps that merge FTS5's segments, a few pages at a time.

Each commit adds a segment to the index, on the lowest of several levels. Removing a body adds
one too, which repeats its words as markers. Words and markers vanish only when all segments
are merged into one that is alone on the last level.

FTS5's own command for that is not enough. It keeps the markers if an empty level follows,
and in SQLite 3.40 each use adds a level, until at 2,000 the index reads as corrupt. So we
arrange the levels ourselves, in the "structure record" that FTS5's manual describes.
"""

from collections.abc import Iterator
from typing import NamedTuple

from uhpkit._memories.builtin.words.postings import has_fts5
from uhpkit._store.database import Essential, Sql

_PAGES_PER_STEP = 32
_MAX_PAGES_PER_STEP = 256
_MERGES_PER_PAGE = 8
_STRUCTURE_ID = 10
_COOKIE_BYTES = 4
# So high that new segments do not reach a full merge's level while it lasts.
_FULL_MERGE_LEVEL = 20


class Removals(NamedTuple):
    """How many steps have removed bodies, and of how many of them no trace is left."""

    made: int
    scrubbed: int


class _Level(NamedTuple):
    being_merged: int
    segments: list[tuple[int, int, int]]
    """Each one's id, first page and last page. The oldest is first."""


class _Structure(NamedTuple):
    cookie: bytes
    writes: int
    levels: list[_Level]


def removals(sql: Sql) -> Removals | None:
    """Return the counts of removals, or None if the database has no segments."""
    if not has_fts5(sql):
        return None
    row = sql.execute("SELECT made, scrubbed FROM record_words_removals").fetchone()
    return Removals(*row)


def merge_some(sql: Sql) -> bool:
    """Go on with a merge, or begin one on a crowded level. Say whether more is to be done."""
    levels = _advance(sql)
    return any(level.being_merged or len(level.segments) > 1 for level in levels)


@Essential
def continue_full_merge(sql: Sql) -> bool:
    """Go on with the merge of all segments. Say whether it is unfinished."""
    return _advance(sql)[_FULL_MERGE_LEVEL].being_merged > 0


def _advance(sql: Sql) -> list[_Level]:
    """Merge some pages: more if much has been written, as FTS5 turns to that first."""
    newest = [each for level in _read(sql).levels[:1] for each in level.segments]
    written = sum(last - first for _, first, last in newest)
    _merge(sql, min(_PAGES_PER_STEP + written * _MERGES_PER_PAGE, _MAX_PAGES_PER_STEP))
    return _read(sql).levels


@Essential
def pad(sql: Sql) -> None:
    """Add segments that say nothing, since FTS5 does not merge one alone."""
    sql.execute("INSERT INTO record_words_index (rowid, tokens) VALUES (0, '0')")
    sql.execute(
        "INSERT INTO record_words_index (record_words_index, rowid, tokens)"
        " VALUES ('delete', 0, '0')"
    )


@Essential
def begin_full_merge(sql: Sql) -> int | None:
    """Begin to merge all segments. Return the removals that this covers, or None to `pad`."""
    _merge(sql, 0)  # After this, the connection has no copy of the structure.
    structure = _read(sql)
    segments = [each for level in structure.levels[::-1] for each in level.segments]
    if len(segments) < 2:
        return None
    levels = [*[_Level(0, [])] * _FULL_MERGE_LEVEL, _Level(0, segments)]
    _write(sql, structure._replace(levels=levels))
    _merge(sql, _PAGES_PER_STEP)
    made: int = sql.execute("SELECT made FROM record_words_removals").fetchone()[0]
    return made


@Essential
def note_scrubbed(sql: Sql, count: int) -> None:
    """Note that a full merge has ended."""
    sql.execute("UPDATE record_words_removals SET scrubbed = ?", (count,))


def _merge(sql: Sql, pages: int) -> None:
    sql.execute(
        "INSERT INTO record_words_index (record_words_index, rank) VALUES ('merge', ?)",
        (pages,),
    )


def _read(sql: Sql) -> _Structure:
    [block] = sql.execute(
        "SELECT block FROM record_words_index_data WHERE id = ?", (_STRUCTURE_ID,)
    ).fetchone()
    take = _decoded(block[_COOKIE_BYTES:]).__next__
    level_count, _, writes = take(), take(), take()
    levels = [
        _Level(take(), [(take(), take(), take()) for _ in range(take())])
        for _ in range(level_count)
    ]
    return _Structure(block[:_COOKIE_BYTES], writes, levels)


def _write(sql: Sql, structure: _Structure) -> None:
    cookie, writes, levels = structure
    numbers = [len(levels), sum(len(level.segments) for level in levels), writes]
    for being_merged, segments in levels:
        numbers += [being_merged, len(segments)]
        numbers += [number for segment in segments for number in segment]
    sql.execute(
        "UPDATE record_words_index_data SET block = ? WHERE id = ?",
        (cookie + b"".join(map(_encoded, numbers)), _STRUCTURE_ID),
    )


def _decoded(data: bytes) -> Iterator[int]:
    """Read SQLite's varints, of which none here needs the ninth byte."""
    number = 0
    for byte in data:
        number = number << 7 | byte & 0x7F
        if byte < 0x80:
            yield number
            number = 0


def _encoded(number: int) -> bytes:
    groups = [number & 0x7F]
    while number := number >> 7:
        groups.append(number & 0x7F | 0x80)
    return bytes(reversed(groups))
