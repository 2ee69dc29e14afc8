"""Readers share what they follow, and do no work twice."""

import asyncio
import json
import tracemalloc
from itertools import pairwise

import pytest

from tests.support.building import builder
from uhpkit import Text
from uhpkit._store import skeletons
from uhpkit._store.tasks import TaskRef
from uhpkit._tasks import lifecycle
from uhpkit._tasks.response.builder import ResponseBuilder
from uhpkit._tasks.response.event_log import EventLog
from uhpkit._tasks.response.feeds import FeedKey, Feeds
from uhpkit._tasks.response.reading import MemoryReader

pytestmark = pytest.mark.anyio

TASK = TaskRef("resp_1", "hsess1", "default")
FEED = FeedKey(TASK.principal, "harness")


@pytest.fixture
def anyio_backend():
    return "asyncio"


def announce(feeds, events):
    feeds.announce("harness", TASK, events, bytearray(), is_last=False)


async def test_feed_readers_that_never_read_have_no_backlogs_of_their_own():
    feeds = Feeds()
    readers = [feeds.listen(FEED) for _ in range(100)]
    events = [b'{"type":"x"}'] * 100
    tracemalloc.start()
    try:
        for _ in range(100):
            announce(feeds, events)
        size, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert size < 100_000
    feeds.close()
    seen = [event async for batch in readers[0] for event in batch.events]
    assert len(seen) == 10_000
    ids = {"response_id": "resp_1", "session_id": "hsess1"}
    assert json.loads(seen[0]) == {"type": "x"} | ids


async def test_only_the_feed_reader_that_falls_behind_is_dropped():
    feeds = Feeds()
    slow, quick = feeds.listen(FEED), feeds.listen(FEED)
    event = json.dumps({"delta": "x" * 2**20}).encode()
    for _ in range(70):
        announce(feeds, [event])
        assert len((await anext(quick)).events) == 1
    assert [batch async for batch in slow] == []
    await quick.aclose()
    assert not feeds.has_listeners(FEED)


async def test_a_followed_task_is_not_rebuilt_for_each_read():
    building = builder()
    log = EventLog(building.shared)
    said = ""
    for text in ("small", "x" * 100_000, "more"):
        building.apply(Text(text))
        said += text
        log.publish(building.take_batch(len(log.events)).events)
        body = await MemoryReader(log.shared).whole(await log.current())
        assert json.loads(body)["output"][0]["content"][0]["text"] == said
        log.events[:] = [b"not to be read again"] * len(log.events)


async def test_a_long_text_that_an_earlier_release_left_open_is_ended_in_pieces():
    events = builder(Text("a")).events
    events[-1] = json.dumps(json.loads(events[-1]) | {"delta": "\0" * 10**5}).encode()
    restarted = ResponseBuilder.from_events(events, shared=bytearray())
    final = restarted.finish(lifecycle.INTERRUPTED)
    assert not skeletons.is_whole(final.body)
    assert max(map(len, restarted.events[len(events) :])) < 1000
    body = json.loads(await MemoryReader(restarted.shared).whole(final.body))
    assert body["output"][0]["content"][0]["text"] == "\0" * 10**5


async def test_citations_past_the_limit_are_left_out_with_a_notice():
    building = builder(Text("made"), max_bytes=100_000)
    citations = [{"file_id": str(n), "filename": "f" * 1000} for n in range(500)]
    final = building.finish(lifecycle.COMPLETED, citations)
    body = json.loads(await MemoryReader(building.shared).whole(final.body))
    kept = len(body["output"][0]["content"][0]["annotations"])
    [notice] = body["metadata"]["uhpkit_notices"]
    assert 90 < kept < 100 and notice["code"] == "uhpkit_citations_left_out"
    assert notice["message"].startswith(f"{500 - kept} artifacts")


async def test_many_readers_of_a_large_output_take_turns():
    building = builder(Text("x" * 2_000_000))
    body = building.finish(lifecycle.COMPLETED).body
    chunks = []

    async def read():
        async for _ in MemoryReader(building.shared).chunks(body):
            chunks.append(None)

    readers = asyncio.gather(*(read() for _ in range(50)))
    counts = []
    while not readers.done():
        await asyncio.sleep(0)
        counts.append(len(chunks))
    assert counts[-1] >= 50 * 7
    assert max(after - before for before, after in pairwise(counts)) <= 4
