"""The rows that hold a large response's shared output (see `skeletons`).

They lie in `events`, so that they are copied and deleted with the events. The piece that
begins at byte N has the `first_number` -2 - N, below that of any event and of the totals.
"""

from uhpkit._store import skeletons
from uhpkit._store.database import Sql
from uhpkit._store.skeletons import PIECE_BYTES, Reference
from uhpkit_api import errors

MAX_BYTES = 1024**3
"""No task's output is larger, whatever the settings say: a `first_number` has 32 bits."""
_FIRST_ROW = -2


def row_number(start: int) -> int:
    """Return the `first_number` of the piece that begins at this byte."""
    return _FIRST_ROW - start


def insert(sql: Sql, response_id: str, start: int, output: bytes) -> None:
    """Store more of a response's shared output."""
    for offset in range(0, len(output), PIECE_BYTES):
        piece = output[offset : offset + PIECE_BYTES]
        sql.execute(
            "INSERT INTO events VALUES (?, ?, ?)",
            (response_id, row_number(start + offset), piece),
        )


def truncate(sql: Sql, response_id: str, size: int) -> None:
    """Remove the pieces that were stored for events which never were."""
    sql.execute(
        "DELETE FROM events WHERE response_id = ? AND first_number <= ?",
        (response_id, row_number(size)),
    )


def page(sql: Sql, response_id: str, start: int) -> bytes:
    """Return about a piece of shared output, from a byte that is known to be there."""
    rows = sql.execute(
        "SELECT first_number, payloads FROM events WHERE response_id = ?"
        " AND first_number > ? AND first_number <= (SELECT min(first_number) FROM events"
        "   WHERE response_id = ? AND first_number BETWEEN ? AND ?)"
        " ORDER BY first_number DESC",
        (
            response_id,
            row_number(start + PIECE_BYTES),
            response_id,
            row_number(start),
            _FIRST_ROW,
        ),
    ).fetchall()
    found = bytearray()
    first = _FIRST_ROW - rows[0][0] if rows else 0
    for number, piece in rows:
        if number != row_number(first + len(found)):
            break  # It is being deleted.
        found += piece
    if first + len(found) <= start:
        raise errors.ResponseNotFoundError("There is no such response.")
    return bytes(found[start - first :])


def whole(sql: Sql, response_id: str, skeleton: bytes) -> bytes:
    """Return the plain JSON of a stored body."""
    if skeletons.is_whole(skeleton):
        return skeleton
    pieces = []
    for part in skeletons.split(skeleton):
        if not isinstance(part, Reference):
            pieces.append(part)
            continue
        start, end = part.start, part.start + part.size
        while start < end:
            pieces.append(page(sql, response_id, start)[: end - start])
            start += len(pieces[-1])
    return b"".join(pieces)
