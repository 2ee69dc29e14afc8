"""Keeps a harness's `sys.exit()` from ending the process.

asyncio lets `SystemExit` and `KeyboardInterrupt` out of the event loop, from whichever
asyncio task or callback raised them. A loop of our own is simply run again. On a host's
loop, they are caught in the asyncio tasks that harnesses start.
"""

import asyncio
import logging
import signal
import threading
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

log = logging.getLogger("uhpkit")
T = TypeVar("T")

in_harness = ContextVar("in_harness", default=False)
"""True in a harness, and in whatever it starts."""


class HarnessExited(Exception):
    """An asyncio task that a harness started tried to end the process."""


def run_despite_exits(
    loop: asyncio.AbstractEventLoop, main: Coroutine[Any, Any, T]
) -> T:
    """Run a loop until `main` ends. No other code's exit stops it."""
    running = loop.create_task(main)
    while not running.done():
        try:
            loop.run_until_complete(running)
        except (SystemExit, KeyboardInterrupt) as error:
            if running.done() or _may_be_a_signal(error):
                raise
            # Its text may hold a secret. A harness that awaits the exit fails with it.
            log.warning(
                "A task's code raised %s; the server goes on", type(error).__name__
            )
    return running.result()


@contextmanager
def contained() -> Iterator[None]:
    """On the running loop, turn an exit in a harness's asyncio tasks into an error."""
    loop = asyncio.get_running_loop()
    hosts_factory = loop.get_task_factory()

    def create_task(
        loop: asyncio.AbstractEventLoop, work: Any, /, **options: Any
    ) -> asyncio.Future[Any]:
        is_guarded = in_harness.get() and asyncio.iscoroutine(work)
        coroutine = _without_exits(work) if is_guarded else work
        task: asyncio.Future[Any]
        if hosts_factory:
            task = hosts_factory(loop, coroutine, **options)
        else:
            task = asyncio.Task(coroutine, loop=loop, **options)
        if is_guarded:  # If it is cancelled before it starts, nothing awaits the work.
            task.add_done_callback(lambda _: work.close())
        return task

    loop.set_task_factory(create_task)
    try:
        yield
    finally:
        if loop.get_task_factory() is create_task:
            loop.set_task_factory(hosts_factory)


async def _without_exits(work: Coroutine[Any, Any, T]) -> T:
    try:
        return await work
    except (SystemExit, KeyboardInterrupt) as error:
        if _may_be_a_signal(error):
            raise
        raise HarnessExited(f"a subtask raised {type(error).__name__}") from error


def _may_be_a_signal(error: BaseException) -> bool:
    """Whether this could be Ctrl-C, which it cannot once a server handles that signal."""
    return (
        isinstance(error, KeyboardInterrupt)
        and threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
