"""Turns a framework's run, which calls back, into a harness, which yields."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from typing import Any

from uhpkit._harness_api.base import HarnessFunction
from uhpkit._harness_api.task import Task
from uhpkit._harness_api.updates import ToolCall, ToolResult, Update, Usage

RunFunction = Callable[[Task, "Reporter"], Coroutine[Any, Any, None]]


def as_harness(run: RunFunction) -> HarnessFunction:
    """Return a harness that calls `run` for each task, and yields what it reports."""
    return lambda task: Reporter().updates(run, task)


class Reporter:
    """Takes the updates of one run, and holds the run until the server has each.

    So a run that waits for `report_call` cannot start a tool that `max_step` forbids.
    """

    def __init__(self) -> None:
        self.open_calls: set[str] = set()
        """The ids of the calls that have no result yet."""
        self._queue: asyncio.Queue[Update | None] = asyncio.Queue()
        self._counted: Counter[str] = Counter()
        self._has_ended = False

    async def updates(self, run: RunFunction, task: Task) -> AsyncIterator[Update]:
        """Start the run, and yield what it reports. Closing this cancels it."""
        # In a task of its own, as the frameworks' cancel scopes cannot span a yield.
        running = asyncio.create_task(run(task, self))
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
        """Hand over an update, and wait until the server has taken it."""
        if self._has_ended:
            raise asyncio.CancelledError
        self._queue.put_nowait(update)
        await self._queue.join()

    async def report_call(
        self, call_id: str, name: str, arguments: Mapping[str, Any] | str | None
    ) -> None:
        """Report a tool call, before the tool runs."""
        self.open_calls.add(call_id)
        await self.send(ToolCall(name, arguments or "{}", call_id=call_id))

    async def report_result(self, call_id: str, output: str, *, is_error: bool) -> None:
        """Report the result of a call that was reported."""
        # A provider may give the result of a call that it never showed.
        if call_id in self.open_calls:
            self.open_calls.remove(call_id)
            await self.send(ToolResult(output, call_id=call_id, is_error=is_error))

    async def report_total_usage(
        self, inputs: int, outputs: int, cache_reads: int, cache_writes: int
    ) -> None:
        """Report what the run's totals have grown by.

        Both frameworks give zero for a count that they do not know, so zero is left out.
        """
        totals = Counter(
            input=inputs, output=outputs, read=cache_reads, write=cache_writes
        )
        added = totals - self._counted  # It keeps only the counts that have grown.
        if added:
            self._counted = totals
            usage = Usage(
                input_tokens=added["input"],
                output_tokens=added["output"],
                cache_read_tokens=added.get("read"),
                cache_write_tokens=added.get("write"),
            )
            await self.send(usage)
