"""Runs the small reads of all requests together, on one connection and with no thread."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, cast

from uhpkit._store.database import Sql, StorageFailed, T
from uhpkit._store.postgres.async_connection import AsyncConnection
from uhpkit._store.postgres.batching import Batcher
from uhpkit._store.postgres.statements import Result, Statement


class _Unanswered(Exception):
    """Stops a step at the first statement that has no result yet."""

    def __init__(self, statement: Statement) -> None:
        self.statement = statement


class _Replay:
    """Gives a step the results that have been fetched for it so far."""

    def __init__(self, results: Sequence[Result]) -> None:
        self._results = iter(results)

    def execute(self, statement: str, parameters: Sequence[Any] = (), /) -> Result:
        result = next(self._results, None)
        if result is None:
            raise _Unanswered(Statement(statement, tuple(parameters)))
        return result


class SharedReads:
    """Sends equal statements once. Each caller's is sent after it asked, so none is stale."""

    def __init__(self, connection: AsyncConnection) -> None:
        self._connection = connection
        self._batcher = Batcher(self._send)

    def fetch(self, statement: Statement) -> Awaitable[Result]:
        """Run one query."""
        return self._batcher.ask(statement)

    async def run(self, step: Callable[[Sql], T]) -> T:
        """Run a step that only reads. It cannot await, so it starts anew after each query."""
        results: list[Result] = []
        while True:
            try:
                return step(cast(Sql, _Replay(results)))
            except _Unanswered as stop:
                statement = stop.statement
            results.append(await self.fetch(statement))

    async def _send(self, statements: Sequence[Statement]) -> list[Result]:
        distinct = list(dict.fromkeys(statements))
        try:
            results = await self._connection.run(*distinct)
        except StorageFailed:
            raise StorageFailed from None  # A read stores nothing, so it may be retried.
        by_statement = dict(zip(distinct, results, strict=True))
        return [by_statement[each] for each in statements]
