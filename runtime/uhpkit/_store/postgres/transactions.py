"""The `Sql` that a step gets on PostgreSQL."""

from collections.abc import Iterable, Sequence
from typing import Any

import psycopg

from uhpkit._store.database import Sql
from uhpkit._store.postgres.statements import BEGIN, Result, Statement

# A process that freezes must soon lose its locks, and no one waits for one for ever.
_TIMEOUTS = (
    "SET LOCAL idle_in_transaction_session_timeout = '5s'",
    "SET LOCAL lock_timeout = '25s'",
)
WRITING = (BEGIN, *_TIMEOUTS)
READING = ("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", *_TIMEOUTS)
# Quoting would double a larger value, and hold the interpreter lock for too long.
_MAX_QUOTED_BYTES = 256 * 1024
_MAX_WAITING_STATEMENTS = 2000


class _Pending:
    """The `Cursor` of a statement, which is sent when its result is first needed."""

    def __init__(self, transaction: "Transaction", statement: Statement) -> None:
        self.statement = statement
        self.result: Result | None = None
        self._transaction = transaction

    def _wait(self) -> Result:
        if self.result is None:
            self._transaction.flush()
        assert self.result is not None
        return self.result

    @property
    def rowcount(self) -> int:
        return self._wait().rowcount

    def fetchone(self) -> Any:
        return self._wait().fetchone()

    def fetchall(self) -> list[Any]:
        return self._wait().rows


class _LastStatements:
    """Gathers the statements that go with the commit."""

    def __init__(self) -> None:
        self.statements: list[Statement] = []

    def execute(self, statement: str, parameters: Sequence[Any] = (), /) -> None:
        self.statements.append(Statement(statement, parameters))

    def require(self, query: str, parameters: Sequence[Any], /) -> None:
        self.execute(_requirement(query), parameters)


class Transaction:
    """Gathers a step's statements, and sends them in as few messages as it can."""

    def __init__(
        self, connection: psycopg.Connection[Any], opening: Sequence[str]
    ) -> None:
        self.connection = connection
        self.last = _LastStatements()
        self._waiting = [_Pending(self, Statement(each)) for each in opening]

    def execute(self, statement: str, parameters: Sequence[Any] = (), /) -> _Pending:
        pending = _Pending(self, Statement(statement, parameters))
        if any(type(v) is bytes and len(v) > _MAX_QUOTED_BYTES for v in parameters):
            self.flush()
            cursor = self.connection.execute(*pending.statement.for_driver())
            pending.result = _result_of(cursor)
            return pending
        if len(self._waiting) >= _MAX_WAITING_STATEMENTS:
            self.flush()
        self._waiting.append(pending)
        return pending

    def executemany(self, statement: str, rows: Iterable[Sequence[Any]], /) -> None:
        for row in rows:
            self.execute(statement, row)

    def lock(self, name: str, /, *, is_shared: bool = False) -> None:
        function = f"pg_advisory_xact_lock{'_shared' if is_shared else ''}"
        self.execute(f"SELECT {function}(hashtextextended(?, 0))", (name,))

    def require(self, query: str, parameters: Sequence[Any], /) -> None:
        self.execute(_requirement(query), parameters)

    def flush(self) -> None:
        """Send the statements that are waiting, and give each its result."""
        waiting, self._waiting = self._waiting, []
        if not waiting:
            return
        cursor = psycopg.ClientCursor(self.connection)
        cursor.execute(";".join(each.statement.quoted(cursor) for each in waiting))
        for pending in waiting:
            pending.result = _result_of(cursor)
            cursor.nextset()

    def commit(self) -> None:
        """Send all that is left, with the commit."""
        for statement in (*self.last.statements, Statement("COMMIT")):
            self._waiting.append(_Pending(self, statement))
        self.flush()


def connection_of(sql: Sql) -> psycopg.Connection[Any]:
    """Return the driver's connection, for a step that runs only on PostgreSQL."""
    assert isinstance(sql, Transaction)
    sql.flush()
    return sql.connection


def _requirement(query: str) -> str:
    return f"SELECT uhpkit_require(({query}))"


def _result_of(cursor: psycopg.Cursor[Any]) -> Result:
    has_rows = cursor.rownumber is not None
    return Result(cursor.fetchall() if has_rows else [], cursor.rowcount)
