"""The server's own threads, of which each principal has a share.

They are apart from the loop's default executor, which harnesses fill. Each kind of work
has its own, so that a principal's short steps do not wait for its own copies either.
"""

import asyncio
import contextvars
import threading
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, ParamSpec, TypeAlias, TypeVar, TypeVarTuple

T = TypeVar("T")
P = ParamSpec("P")
Args = TypeVarTuple("Args")

_Call: TypeAlias = tuple[Future[Any], Callable[[], object]]

MAX_BYTES_ON_THE_LOOP = 64 * 1024
"""Parsing or encoding no more than this costs less than the trip to a thread."""

# The server's own background jobs share the empty name.
_principal = contextvars.ContextVar("principal", default="")


def work_for(principal: str) -> None:
    """Count the threads of the current asyncio task, and of its new ones, as a principal's."""
    _principal.set(principal)


class FairExecutor(ThreadPoolExecutor):
    """A pool in which one principal's calls take at most `share` of the `total` threads.

    Its further calls wait in a queue of its own. Threads start only when they are needed.
    """

    def __init__(self, name: str, *, share: int, total: int) -> None:
        super().__init__(total, name)
        self._share = share
        self._is_shut_down = False
        self._accounting = threading.Lock()
        self._in_pool: Counter[str] = Counter()
        self._waiting: dict[str, deque[_Call]] = {}

    def submit(
        self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs
    ) -> Future[T]:
        principal = _principal.get()
        future: Future[T] = Future()
        call = future, partial(fn, *args, **kwargs)
        with self._accounting:
            if self._in_pool[principal] >= self._share:
                self._waiting.setdefault(principal, deque()).append(call)
                return future
            self._in_pool[principal] += 1
        self._start(principal, call)
        return future

    def _start(self, principal: str, call: _Call) -> None:
        """Put a call at the back of the pool's queue, in a place that its principal holds."""
        future, _ = call
        try:
            super().submit(self._run, principal, call)
        except RuntimeError:
            # If only a new thread was refused, the call is queued for an old one.
            if self._is_shut_down:
                future.cancel()
                raise

    def _run(self, principal: str, call: _Call) -> None:
        future, work = call
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except BaseException as error:  # noqa: BLE001  # The caller gets it.
                future.set_exception(error)
        if following := self._pass_on(principal):
            self._start(principal, following)

    def _pass_on(self, principal: str) -> _Call | None:
        """Return the call that takes a principal's place next, or give the place up."""
        with self._accounting:
            if waiting := self._waiting.get(principal):
                return waiting.popleft()
            self._waiting.pop(principal, None)
            self._in_pool[principal] -= 1
            if not self._in_pool[principal]:
                del self._in_pool[principal]
        return None

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Stop the threads. Calls that are still over their principal's share never run."""
        with self._accounting:
            self._is_shut_down = True
            dropped = [call for calls in self._waiting.values() for call in calls]
            self._waiting.clear()
            self._in_pool.clear()
        for future, _ in dropped:
            future.cancel()
        super().shutdown(wait, cancel_futures=cancel_futures)


_steps = FairExecutor("step", share=16, total=256)
_bulk = FairExecutor("bulk", share=8, total=256)
# More would only take the interpreter lock from each other, and from the loop.
_computing = FairExecutor("compute", share=2, total=32)
_lookups = FairExecutor("lookup", share=16, total=256)


def executor_for_harnesses() -> FairExecutor:
    """Return a default executor, for a loop that is ours and runs harnesses."""
    return FairExecutor("harness", share=32, total=1024)


async def run_step(work: Callable[[*Args], T], *arguments: *Args) -> T:
    """Run a short blocking step on a thread."""
    return await _run(_steps, work, *arguments)


async def run_bulk(work: Callable[[*Args], T], *arguments: *Args) -> T:
    """Run work on files that grows with a caller's data, such as a copy, on a thread."""
    return await _run(_bulk, work, *arguments)


async def run_lookup(work: Callable[[*Args], T], *arguments: *Args) -> T:
    """Look up a name on a thread, which a caller's name server may keep for long."""
    return await _run(_lookups, work, *arguments)


async def run_computation(work: Callable[[*Args], T], *arguments: *Args) -> T:
    """Parse, check or encode a caller's data on a thread.

    The loop runs only between the work's calls into C, so each of those must be short.
    """
    return await _run(_computing, work, *arguments)


async def compute(size: int, work: Callable[[*Args], T], *arguments: *Args) -> T:
    """Run a computation over about `size` bytes, on a thread only if that is many."""
    if size <= MAX_BYTES_ON_THE_LOOP:
        return work(*arguments)
    return await run_computation(work, *arguments)


async def run_to_completion(
    work: Callable[[], T], on_cancel: Callable[[], None] | None = None
) -> T:
    """Run bulk work, and wait for its end even if cancelled.

    A thread cannot be cancelled, so `on_cancel` is called to ask the work to stop.
    """
    running = asyncio.ensure_future(run_bulk(work))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        if on_cancel:
            on_cancel()
        await asyncio.gather(running, return_exceptions=True)
        raise


async def iterate(chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    """Yield what a blocking iterator does, with each of its steps as bulk work."""
    step = partial(next, chunks, None)
    while (chunk := await run_to_completion(step)) is not None:
        yield chunk


def _run(
    executor: FairExecutor, work: Callable[[*Args], T], *arguments: *Args
) -> asyncio.Future[T]:
    context = contextvars.copy_context()
    loop = asyncio.get_running_loop()
    return loop.run_in_executor(executor, lambda: context.run(work, *arguments))
