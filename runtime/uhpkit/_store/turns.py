"""A session's stored responses as its turns, a page at a time."""

from typing import NamedTuple

from uhpkit._store import parts, shared_output
from uhpkit._store.database import Sql
from uhpkit._store.statuses import Status

PAST_THE_LAST = 2**31 - 1
"""A number that no turn reaches."""

_TURNS_PER_PAGE = 256
_BYTES_PER_PAGE = 2 * 1024 * 1024
_KEPT = "FROM responses WHERE session_id = ? AND visibility = 'kept'"
_COLUMNS = "turn, id, status, created_at, completed_at, imported_by, exchanges, answer"


class TurnRow(NamedTuple):
    """A response as a turn of its session. It has no answer or body while it runs."""

    number: int
    id: str
    status: Status
    created_at: int
    completed_at: int | None
    imported_by: str | None
    """None for a turn that ran in this session."""
    exchanges: bytes
    answer: bytes | None
    """What the agent said, in UTF-8. A long or an old response has it only in its body."""
    body: bytes | None

    @property
    def size(self) -> int:
        return len(self.exchanges) + len(self.answer or b"") + len(self.body or b"")


def page_after(sql: Sql, session_id: str, number: int) -> list[TurnRow]:
    """Return the next turns, oldest first, or none past the last. Bodies are skeletons."""
    return _page(sql, session_id, number, "turn > ? ORDER BY turn", "body")


def page_before(sql: Sql, session_id: str, number: int) -> list[TurnRow]:
    """Return the earlier turns, newest first. Only those with no answer have a body."""
    return _texts(sql, session_id, number, "turn < ? ORDER BY turn DESC")


def texts_after(sql: Sql, session_id: str, number: int) -> list[TurnRow]:
    """Return the next turns, oldest first. Only those with no answer have a body."""
    return _texts(sql, session_id, number, "turn > ? ORDER BY turn")


def _texts(sql: Sql, session_id: str, number: int, beyond: str) -> list[TurnRow]:
    body = "CASE WHEN answer IS NULL THEN body END"
    return [
        row._replace(body=row.body and shared_output.whole(sql, row.id, row.body))
        for row in _page(sql, session_id, number, beyond, body)
    ]


def _page(
    sql: Sql, session_id: str, number: int, beyond: str, body: str
) -> list[TurnRow]:
    """Read as many turns as fit in a page, and at least one."""
    selection = f"{_KEPT} AND {beyond} LIMIT ?"
    sizes = sql.execute(
        f"SELECT bytes {selection}", (session_id, number, _TURNS_PER_PAGE)
    )
    count = total = 0
    for (size,) in sizes.fetchall():
        total += size
        if count and total > _BYTES_PER_PAGE:
            break
        count += 1
    rows = sql.execute(
        f"SELECT {_COLUMNS}, {body} {selection}", (session_id, number, count)
    )
    return [_whole(sql, TurnRow(*row)) for row in rows.fetchall()]


def _whole(sql: Sql, row: TurnRow) -> TurnRow:
    if row.exchanges == parts.IN_PARTS:
        row = row._replace(
            exchanges=parts.load(sql, row.id, "exchanges", row.exchanges)
        )
    return row
