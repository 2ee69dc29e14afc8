"""The interface between the server and whatever database it runs on."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

from uhpkit_api.errors import ServerError, UHPError

P = ParamSpec("P")
T = TypeVar("T")


Step = TypeVar("Step", bound=Callable[..., object])

REPEATED: set[Callable[..., object]] = set()


def repeated(step: Step) -> Step:
    """Marks a read of one statement that every request makes, so that it is made cheap."""
    REPEATED.add(step)
    return step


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


class Rows(Protocol):
    @property
    def rowcount(self) -> int: ...
    def fetchone(self) -> Any: ...
    def fetchall(self) -> list[Any]: ...


class Sql(Protocol):
    """A connection inside a transaction. Parameters are written `?`."""

    def execute(self, statement: str, parameters: Sequence[Any] = ..., /) -> Rows: ...
    def executemany(self, statement: str, rows: Iterable[Sequence[Any]], /) -> Rows: ...


def ping(sql: Sql) -> None:
    sql.execute("SELECT 1 FROM principals LIMIT 1").fetchall()


class Database(Protocol):
    failures: int
    """How many steps have failed for a fault of the storage."""

    def read(
        self, step: Callable[Concatenate[Sql, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> Awaitable[T]:
        """Run a step that changes nothing. It sees only what is committed."""

    def write(
        self, step: Callable[Concatenate[Sql, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> Awaitable[T]:
        """Run a step wholly or not at all. It is committed when this resolves."""

    async def scrub(self) -> None:
        """Drop any copies of deleted data that the database still holds."""

    async def close(self) -> None: ...
