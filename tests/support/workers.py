"""A cluster's worker inside the test's own process."""

import asyncio
import threading
from contextlib import contextmanager

from tests.support.serving import wait_for
from uhpkit import _settings
from uhpkit._agents import bases
from uhpkit._process.worker import open_worker


@contextmanager
def working(harnesses, given):
    """A worker on a thread, which can run a test's own functions."""
    settings, started, stop = _settings.load(None, given), [], threading.Event()

    async def work():
        async with open_worker(bases.gather(harnesses, settings), settings) as worker:
            started.append(await worker.start())
            await asyncio.to_thread(stop.wait)

    thread = threading.Thread(
        target=lambda: asyncio.new_event_loop().run_until_complete(work())
    )
    thread.start()
    try:
        wait_for(lambda: started)
        yield
    finally:
        stop.set()
        thread.join()
