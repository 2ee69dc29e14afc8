"""A worker commits many tasks' events together, and a replica keeps what it has read."""

import asyncio

from tests.support.postgres import query
from tests.support.serving import wait_for
from tests.support.tasks import ended, reread, running
from tests.support.wire import text_of
from uhpkit import Text


def test_a_row_that_the_database_refuses_fails_only_its_own_task(start, database_url):
    everyone = asyncio.Barrier(4)

    async def agent(task):
        await everyone.wait()
        yield Text(task.prompt)
        await asyncio.Event().wait()

    wire = start(agent, concurrency=4)
    query(
        database_url,
        "ALTER TABLE events ADD CHECK (position('refused'::bytea in payloads) = 0)",
    )
    *good, bad = (
        wire.run(each, background=True) for each in ("a", "b", "c", "refused")
    )
    assert ended(wire, bad)["error"]["code"] == "uhpkit_internal_error"
    for response, text in zip(good, "abc", strict=True):
        wait_for(lambda response=response: text_of(reread(wire, response)))
        shown = reread(wire, response)
        assert (shown["status"], text_of(shown)) == ("in_progress", text)


def test_a_replica_reads_a_running_tasks_events_once(start, database_url):
    wire = start()
    response = running(wire)
    query(database_url, "UPDATE events SET payloads = 'spoiled'")
    assert text_of(reread(wire, response)) == "so far"
