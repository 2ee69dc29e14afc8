"""What a memory holds counts against the allowance of the principal who made it.

That principal can always free it, which a writer who has lost its grant could not.
"""

from uhpkit._store import principals
from uhpkit._store.database import Sql
from uhpkit_api import errors

ROW_BYTES = 512
"""What a grant, a version or a snapshot takes, with its index entries."""


class Account:
    """A memory that a step has locked, so that it can add to it or take from it."""

    def __init__(
        self, sql: Sql, memory_id: str, *, may_be_deleting: bool = False
    ) -> None:
        sql.lock(memory_id)
        row = sql.execute(
            "SELECT principal, clock, phase FROM memories WHERE id = ?", (memory_id,)
        ).fetchone()
        if not row or not (row[2] == "live" or may_be_deleting):
            raise errors.MemoryNotFoundError("There is no such memory.")
        self.memory_id = memory_id
        self.principal: str = row[0]
        self.clock: int = row[1]
        """The instant of its last write."""
        self._sql = sql

    def require_room(self, size: int, allowance_of: principals.AllowanceOf) -> None:
        """Refuse `size` more bytes, without telling a guest what the owner has stored."""
        allowance = allowance_of(self.principal)
        try:
            principals.require_room(self._sql, self.principal, size, allowance)
        except errors.QuotaExhaustedError:
            raise no_room(allowance) from None

    def charge(self, size: int, records: int = 0) -> None:
        """Add to its bytes and its active records. Either may be negative."""
        self._sql.execute(
            "UPDATE memories SET bytes = bytes + ?, records = records + ?, clock = ?"
            " WHERE id = ?",
            (size, records, self.clock, self.memory_id),
        )
        principals.charge(self._sql, self.principal, size)


def no_room(allowance: int) -> errors.APIError:
    """Return the refusal of a write to a memory whose creator has no room."""
    return errors.QuotaExhaustedError(
        "The storage allowance of the memory's creator is used up.",
        detail={"max_bytes": allowance},
    )
