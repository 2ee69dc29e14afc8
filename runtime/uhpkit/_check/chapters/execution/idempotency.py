"""Checks of requests that repeat an Idempotency-Key."""

import asyncio
import uuid
from typing import NamedTuple

from uhpkit._check.assertions import expect, expect_equal
from uhpkit._check.client import HttpReply, Json, ServerUnderTest
from uhpkit._check.declarations import Chapter, scenario
from uhpkit._check.fixtures import prompts
from uhpkit._check.responses import FINAL_STATUSES, assume_running, expect_not_stopped

chapter = Chapter("idempotency", needs="idempotency")

_COPIES = 4


class RepeatedRequest(NamedTuple):
    """Simultaneous copies of one request, which all had the same Idempotency-Key."""

    headers: dict[str, str]
    replies: list[HttpReply]

    @property
    def response(self) -> Json:
        """The response in a reply that succeeded."""
        return min(self.replies, key=lambda reply: reply.status).expect_ok()


def _new_key_header() -> dict[str, str]:
    return {"Idempotency-Key": f"uhpkit-check-{uuid.uuid4().hex}"}


@scenario(needs="idempotency", tasks=1)
async def keyed_task(server: ServerUnderTest) -> RepeatedRequest:
    """One task, asked for several times at once."""
    headers = _new_key_header()
    copies = (server.submit(prompts.SHORT, headers=headers) for _ in range(_COPIES))
    replies = await asyncio.gather(*copies)
    for reply in replies:
        if reply.is_success:
            expect_not_stopped(reply.json)
    return RepeatedRequest(headers, replies)


@chapter.check("TASK-13", keyed_task)
async def concurrent(server: ServerUnderTest, repeated: RepeatedRequest) -> str:
    """Simultaneous requests with one key all wait for one task."""
    responses = [reply.expect_ok() for reply in repeated.replies]
    ids = {response["id"] for response in responses}
    expect(len(ids) == 1, f"{_COPIES} requests with one key ran {len(ids)} tasks")
    for response in responses:
        expect(response["status"] in FINAL_STATUSES, "a repeat did not wait")
    return f"{_COPIES} requests got {ids.pop()}"


@chapter.check("TASK-13", keyed_task)
async def later(server: ServerUnderTest, repeated: RepeatedRequest) -> str:
    """A repeat after the end gets the first result."""
    repeat = (await server.submit(prompts.SHORT, headers=repeated.headers)).expect_ok()
    earlier = {reply.json.get("id") for reply in repeated.replies}
    expect(repeat["id"] in earlier, f"the repeat ran again, as {repeat['id']}")
    stored = await server.reread(repeat)
    expect_equal(repeat["output"], stored["output"], "the repeat's output")
    return f"it got {repeat['id']} again"


@chapter.check("TASK-13", keyed_task, needs="streaming sessions", tasks=1)
async def while_busy(server: ServerUnderTest, repeated: RepeatedRequest) -> str:
    """A repeat of a running continuation is not refused as session_busy."""
    fields = {
        "headers": _new_key_header(),
        "previous_response_id": repeated.response["id"],
    }
    first = await server.stream(prompts.LONG, **fields)
    running = await server.reread(first.first_response())
    assume_running(running)
    repeat = await server.stream(prompts.LONG, **fields)
    found = repeat.first_response() if repeat.is_sse else repeat.expect_ok()
    expect_equal(found["id"], running["id"], "the repeat's id")
    return f"it joined {running['id']}"
