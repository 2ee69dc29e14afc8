"""Turns a framework's run, which calls back, into a harness, which yields."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from typing import Any

from uhpkit._harness_api.updates import ToolCall, ToolResult, Update, Usage


class Reporter:
    """Takes the updates of one run, and holds the run until the server has each.

    So a run that waits for `call` cannot start a tool that `max_step` forbids.
    """

    def __init__(self) -> None:
        self.open_calls: set[str] = set()
        """The ids of the calls that have no result yet."""
        self._queue: asyncio.Queue[Update | None] = asyncio.Queue()
        self._counted = (0, 0, 0, 0)
        self._has_ended = False

    async def updates(
        self, work: Callable[[], Coroutine[Any, Any, None]]
    ) -> AsyncIterator[Update]:
        """Run `work`, and yield what it reports. Closing this cancels it."""
        # In a task of its own, as the frameworks' cancel scopes cannot span a yield.
        running = asyncio.create_task(work())
        running.add_done_callback(lambda _: self._queue.put_nowait(None))
        try:
            while (update := await self._queue.get()) is not None:
                yield update
                self._queue.task_done()
        finally:
            self._has_ended = True
            running.cancel()
            await asyncio.wait([running])
            if not running.cancelled():
                running.result()  # It may fail while it is being stopped, too.
        running.result()

    async def send(self, update: Update) -> None:
        if self._has_ended:
            raise asyncio.CancelledError
        self._queue.put_nowait(update)
        await self._queue.join()

    async def call(
        self, call_id: str, name: str, arguments: Mapping[str, Any] | str
    ) -> None:
        self.open_calls.add(call_id)
        await self.send(ToolCall(name, arguments or "{}", call_id=call_id))

    async def result(self, call_id: str, output: str, *, is_error: bool) -> None:
        # A provider may give the result of a call that it never showed.
        if call_id in self.open_calls:
            self.open_calls.remove(call_id)
            await self.send(ToolResult(output, call_id=call_id, is_error=is_error))

    async def total_usage(
        self, inputs: int, outputs: int, cache_reads: int, cache_writes: int
    ) -> None:
        """Report what the run's totals have grown by.

        Both frameworks give zero for a count that they do not know, so zero is left out.
        """
        totals = (inputs, outputs, cache_reads, cache_writes)
        added = [
            max(now - then, 0) for now, then in zip(totals, self._counted, strict=True)
        ]
        if any(added):
            self._counted = totals
            usage = Usage(
                input_tokens=added[0],
                output_tokens=added[1],
                cache_read_tokens=added[2] or None,
                cache_write_tokens=added[3] or None,
            )
            await self.send(usage)
