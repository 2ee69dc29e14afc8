"""The interface between the server and whatever database it runs on.

A step is a plain function whose first argument is an `Sql`. A `Database` runs it in a
transaction, so the same steps serve SQLite and PostgreSQL. A step may be rolled back and
run again, on any thread, so it must change nothing but the database.

SQLite runs one write at a time, and PostgreSQL many. So a step locks what it decides on,
and all steps take their locks in this order:

1. an idempotency key
2. sessions, in the order of their ids
3. an upload, a response's parts, an environment, or a harness; or trees of memories in the
   order of their roots, then a memory, then a record's file
4. principals' counters, in the order of their names, and only through `Sql.last`; the
   lock on a principal's counters also covers its rows in the ledger
"""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar

from uhpkit_api.errors import ServerError, UHPError

P = ParamSpec("P")
T = TypeVar("T")


StepT = TypeVar("StepT", bound=Callable[..., object])

FREQUENT_READS: set[Callable[..., object]] = set()


def frequent(step: StepT) -> StepT:
    """Mark a step as a small read that many requests make, and that needs no snapshot.

    Simultaneous requests share its answer. PostgreSQL gets all such reads in one message.
    """
    FREQUENT_READS.add(step)
    return step


class Essential(Generic[P, T]):
    """Wraps a write that must work even on a full disk, such as a deletion.

    SQLite runs it on a thread, lends it the space that is kept in reserve, and soon
    afterwards drops from its log whatever was deleted.
    """

    def __init__(self, step: Callable[Concatenate["Sql", P], T]) -> None:
        self._step = step

    def __call__(self, sql: "Sql", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._step(sql, *args, **kwargs)


class StoreError(UHPError):
    """A store cannot be opened. The message is for its operator."""


class StorageFailed(ServerError):
    """The database or the disk refused a step."""

    code = "uhpkit_storage_failed"
    status = 503

    def __init__(self, *, may_be_stored: bool = False) -> None:
        super().__init__("The server's storage is full or unavailable.")
        self.may_be_stored = may_be_stored
        """True if the connection broke while committing. Otherwise nothing was kept."""
        if may_be_stored:
            self.retry = "never"  # A task sent again with no key could run twice.


class Cursor(Protocol):
    """The result of one statement."""

    @property
    def rowcount(self) -> int: ...
    def fetchone(self) -> Any: ...
    def fetchall(self) -> list[Any]: ...


class Statements(Protocol):
    """Takes statements whose results no one reads. Parameters are written `?`."""

    def execute(self, statement: str, parameters: Sequence[Any] = ..., /) -> object: ...

    def require(self, query: str, parameters: Sequence[Any], /) -> None:
        """Have the step run again from its start, unless this query gives true.

        It confirms what the step read without a lock, so only PostgreSQL runs the query.
        """


class Sql(Statements, Protocol):
    """A connection inside a transaction.

    PostgreSQL is sent nothing until a result is needed. So a step that reads first and
    writes last makes all its writes, and its commit, in one round trip.
    """

    @property
    def last(self) -> Statements:
        """Statements that may wait until the commit, so the step must not read their effect.

        They are for rows that many need, which then stay locked for no round trip.
        """

    def execute(self, statement: str, parameters: Sequence[Any] = ..., /) -> Cursor: ...
    def executemany(
        self, statement: str, rows: Iterable[Sequence[Any]], /
    ) -> object: ...

    def lock(self, name: str, /, *, is_shared: bool = False) -> None:
        """Wait for the other steps that hold this name, which is usually a row's id."""


def placeholders(count: int) -> str:
    """Return the parameters of an `IN` list."""
    return ", ".join("?" * count)


def ping(sql: Sql) -> None:
    """Read a row, to show that the database answers."""
    sql.execute("SELECT 1 FROM principals LIMIT 1").fetchall()


class Database(Protocol):
    """Runs steps, each in a transaction of its own as far as its caller can tell."""

    @property
    def failures(self) -> int:
        """How many steps have failed for a fault of the storage."""

    def read(
        self, step: Callable[Concatenate[Sql, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> Awaitable[T]:
        """Run a step that changes nothing. It sees only what is committed."""

    def read_large(
        self, step: Callable[Concatenate[Sql, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> Awaitable[T]:
        """Run a read whose cost grows with a caller's data, on a thread.

        It holds a snapshot, so the step should fetch and leave parsing for afterwards.
        """

    def write(
        self, step: Callable[Concatenate[Sql, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> Awaitable[T]:
        """Run a step wholly or not at all. It is committed when this resolves."""

    def write_large(
        self, step: Callable[Concatenate[Sql, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> Awaitable[T]:
        """Run a write of many rows on a thread. SQLite's other writes still wait for it."""

    async def checkpoint(self, *, vacuums: bool = False) -> None:
        """Drop any copies of deleted data that the database still holds.

        If another program's reading prevents that, it is logged and done later.
        With `vacuums`, so are the stale copies within pages, if that can be done quickly.
        """

    async def close(self) -> None: ...
