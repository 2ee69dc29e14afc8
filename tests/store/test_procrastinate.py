"""What `_store/postgres/queue.py` relies on in Procrastinate is as it was.

If one of these fails after an upgrade, read what changed. A new schema needs a migration.
"""

import asyncio
import hashlib
import inspect
import json
from importlib.resources import files

import pytest
from procrastinate import sql
from procrastinate.manager import JobManager
from procrastinate.schema import SchemaManager

from uhpkit._store.postgres import queue, schema

QUERIES = (
    "prune_stalled_workers",
    "register_worker",
    "update_heartbeat",
    "list_jobs_to_abort",
    "unregister_worker",
)


def digest(*texts):
    return hashlib.sha256("".join(texts).encode()).hexdigest()[:16]


def test_its_schema_and_queries_are_those_that_we_have_read():
    assert digest(SchemaManager.get_schema()) == "c70ec4b400a60ad9"
    assert digest(*(sql.queries[name] for name in QUERIES)) == "1e2ae8443206ddfc"


def test_a_change_to_our_functions_comes_with_a_new_format():
    ours = files("uhpkit._store.postgres").joinpath("queue.sql").read_text("utf-8")
    assert (sum(schema.FORMAT), digest(ours, *schema.FUNCTIONS)) == (
        9,
        "51d8509181c3912d",
    )


@pytest.mark.parametrize("name", ["fetch_job", "finish_job"])
def test_the_methods_that_we_replace_take_what_they_did(name):
    ours = type(queue.app_for(Stand(), Stand()).job_manager)
    theirs, replaced = (inspect.signature(getattr(c, name)) for c in (JobManager, ours))
    assert list(theirs.parameters) == list(replaced.parameters)


class Stand:
    """Stands in for the database and for the source of jobs, and records each call."""

    queue_schema = "queue"

    def __init__(self):
        self.calls = []
        self.jobs = [(1, "short", "a"), (2, "long", "b")]
        self.is_running = asyncio.Event()
        self.is_done = asyncio.Event()

    def new_connection(self):
        return self

    async def run(self, _, statement):
        (name,) = (
            each
            for each in QUERIES
            if sql.queries[each].partition("%")[0].rstrip(";") in statement.text
        )
        self.calls.append(name)
        rows = [({"worker_id": 7},)] * (name == "register_worker")
        return None, type("Result", (), {"rows": rows})

    async def listen(self, channel):
        await self.is_running.wait()
        yield json.dumps({"type": "job_inserted"})
        yield json.dumps({"type": "abort_job_requested", "job_id": 2})
        await asyncio.Event().wait()

    async def take(self, worker_id):
        self.calls.append(f"take by {worker_id}")
        return self.jobs.pop(0) if self.jobs else None

    async def remove(self, job_id, key):
        self.calls.append(f"remove {key}")
        if key == "b":
            self.is_done.set()

    def wake(self):
        self.calls.append("wake")


@pytest.mark.anyio
async def test_its_worker_starts_aborts_and_removes_jobs_through_us():
    stand = Stand()
    app = queue.app_for(stand, stand)

    @app.task(name="short")
    async def short(key):
        stand.calls.append(f"start {key}")

    @app.task(name="long")
    async def long(key):
        stand.is_running.set()
        await asyncio.Event().wait()

    options = {"concurrency": 2, "install_signal_handlers": False}
    worker = asyncio.create_task(app.run_worker_async(**options))
    await asyncio.wait_for(stand.is_done.wait(), 10)
    worker.cancel()
    await asyncio.wait([worker])
    calls = stand.calls
    # A job has started by the time that the next is asked for.
    assert calls[:4] == [*QUERIES[:2], "take by 7", "start a"]
    assert {"wake", "remove a", "remove b"} <= set(calls)
    assert calls[-1] == "unregister_worker"
