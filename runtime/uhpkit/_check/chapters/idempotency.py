"""Repeats of an Idempotency-Key."""

import asyncio
from typing import NamedTuple

from uhpkit._check.registry import Chapter, scenario
from uhpkit._check.replies import Json, Reply
from uhpkit._check.scenarios import (
    BRIEF,
    FINAL_STATUSES,
    LONG,
    assume_running,
    new_idempotency_key,
)
from uhpkit._check.server import Server
from uhpkit._check.verdicts import expect, expect_equal, expect_not_stopped

chapter = Chapter("idempotency", needs="idempotency")

_COPIES = 4


class Keyed(NamedTuple):
    headers: dict[str, str]
    replies: list[Reply]

    @property
    def response(self) -> Json:
        return min(self.replies, key=lambda reply: reply.status).ok()


@scenario(needs="idempotency", tasks=1)
async def keyed_task(server: Server) -> Keyed:
    headers = new_idempotency_key()
    copies = (server.submit(BRIEF, headers=headers) for _ in range(_COPIES))
    replies = await asyncio.gather(*copies)
    for reply in replies:
        if reply.is_success:
            expect_not_stopped(reply.json)
    return Keyed(headers, replies)


@chapter.check("TASK-13", keyed_task)
async def concurrent(server: Server, keyed: Keyed) -> str:
    """Simultaneous requests with one key all wait for one task."""
    responses = [reply.ok() for reply in keyed.replies]
    ids = {response["id"] for response in responses}
    expect(len(ids) == 1, f"{_COPIES} requests with one key ran {len(ids)} tasks")
    for response in responses:
        expect(response["status"] in FINAL_STATUSES, "a repeat did not wait")
    return f"{_COPIES} requests got {ids.pop()}"


@chapter.check("TASK-13", keyed_task)
async def later(server: Server, keyed: Keyed) -> str:
    """A repeat after the end gets the first result."""
    repeat = (await server.submit(BRIEF, headers=keyed.headers)).ok()
    earlier = {reply.json.get("id"): reply.json for reply in keyed.replies}
    expect(repeat["id"] in earlier, f"the repeat ran again, as {repeat['id']}")
    stored = await server.reread(repeat)
    expect_equal(repeat["output"], stored["output"], "the repeat's output")
    return f"it got {repeat['id']} again"


@chapter.check("TASK-13", keyed_task, needs="streaming sessions", tasks=1)
async def while_busy(server: Server, keyed: Keyed) -> str:
    """A repeat of a running continuation is not refused as session_busy."""
    headers, previous = new_idempotency_key(), keyed.response["id"]
    first = await server.stream(LONG, headers=headers, previous_response_id=previous)
    running = await server.reread(first.first_response())
    assume_running(running)
    repeat = await server.stream(LONG, headers=headers, previous_response_id=previous)
    found = repeat.first_response() if repeat.is_sse else repeat.ok()
    expect_equal(found["id"], running["id"], "the repeat's id")
    return f"it joined {running['id']}"
