"""What happens to a running task when it is cancelled, dropped or deleted."""

import asyncio
import time
from typing import NamedTuple

from uhpkit._check import paths
from uhpkit._check.registry import Chapter, scenario
from uhpkit._check.replies import Json, Reply, Stream
from uhpkit._check.scenarios import (
    LONG,
    MEDIUM,
    TOO_SOON,
    blocking_task,
    delete_session,
    start_running,
    text_of,
)
from uhpkit._check.server import Server
from uhpkit._check.verdicts import assume, ending_of, expect, expect_equal
from uhpkit_api import models

chapter = Chapter("interruptions")

_FIRST_TEXT_SECONDS = 1
_SETTLING_SECONDS = 0.2
"""Lets a server notice a disconnect, or make the last write of a task."""
_PHOTO_FINISH_SECONDS = 0.5
"""A task that ends by itself this soon after being stopped may have won the race."""


class Cancelled(NamedTuple):
    stream: Stream
    reply: Reply
    text_before: str
    stored: Json


class Dropped(NamedTuple):
    last_number: int
    was_running: bool
    resumed: Stream
    stored: Json


class Deleted(NamedTuple):
    stream: Stream
    reply: Reply
    response: Json


async def _cancel(server: Server, *, whole_session: bool) -> Cancelled:
    stream, response = await start_running(server, LONG)
    await stream.until_text(_FIRST_TEXT_SECONDS)
    text_before = stream.streamed_text
    assume(not stream.terminal, TOO_SOON)
    target = paths.of_session if whole_session else paths.of_response
    reply = await server.post(f"{target(response)}/cancel")
    reply.expect_status(200)
    stored = await server.final(response)
    if "cancelled" not in (stored["status"], reply.json.get("status")):
        assume(time.monotonic() - reply.sent_at > _PHOTO_FINISH_SECONDS, TOO_SOON)
    return Cancelled(stream, reply, text_before, stored)


@scenario(needs="streaming cancellation", tasks=1)
async def cancelled_task(server: Server) -> Cancelled:
    return await _cancel(server, whole_session=False)


@scenario(needs="streaming", tasks=1)
async def dropped_task(server: Server) -> Dropped:
    stream, response = await start_running(server, MEDIUM)
    await stream.disconnect()
    assume(not stream.terminal, TOO_SOON)
    await asyncio.sleep(_SETTLING_SECONDS)
    was_running = (await server.reread(response))["status"] == "in_progress"
    last_number = stream.events[-1]["sequence_number"]
    resumed = await server.follow(response, after=last_number)
    return Dropped(last_number, was_running, resumed, await server.final(response))


@scenario(needs="streaming", tasks=1)
async def deleted_task(server: Server) -> Deleted:
    stream, response = await start_running(server, MEDIUM)
    reply = await server.delete(paths.of_response(response))
    reply.expect_status(200)
    if stream.terminal:
        assume(stream.final_response()["status"] != "completed", TOO_SOON)
    await stream.until_end()
    return Deleted(stream, reply, response)


@chapter.check("SESS-7", cancelled_task, official="C-03")
async def cancel_response(server: Server, cancelled: Cancelled) -> str:
    """Cancelling a running response ends it as cancelled."""
    cancelled.reply.ok(models.Response)
    expect_equal(cancelled.stored["status"], "cancelled", "the final status")
    return "it was running, and is cancelled"


@chapter.check("STRM-4", cancelled_task)
async def cancelled_stream(server: Server, cancelled: Cancelled) -> str:
    """A cancelled task's stream ends in response.failed, with the status cancelled."""
    stream = cancelled.stream
    await stream.until_end()
    expect_equal(stream.final_response()["status"], "cancelled", "the last status")
    expect_equal(stream.events[-1]["type"], "response.failed", "the last event")
    return "response.failed, cancelled"


@chapter.check("TASK-9", cancelled_task)
async def cancel_keeps_output(server: Server, cancelled: Cancelled) -> str:
    """A cancelled response keeps the text that was streamed."""
    before, kept = cancelled.text_before, text_of(cancelled.stored)
    assume(before, "the task gave no text before it was cancelled")
    expect(kept.startswith(before), f"{before!r} was streamed, but {kept!r} is kept")
    return f"{len(kept)} characters are kept"


@chapter.check("SESS-7", needs="streaming sessions cancellation", tasks=1)
async def cancel_session(server: Server) -> str:
    """Cancelling a session ends its task as cancelled, and keeps the session."""
    cancelled = await _cancel(server, whole_session=True)
    cancelled.reply.ok(models.SessionCancelled)
    expect_equal(cancelled.stored["status"], "cancelled", "the final status")
    if server.has("session_listing"):
        (await server.get(paths.of_session(cancelled.stored))).ok()
    return "its task is cancelled"


@chapter.check("SESS-8", blocking_task, official="C-02", needs="cancellation")
async def cancel_finished(server: Server, response: Json) -> str:
    """Cancelling a finished response, or its session, succeeds and changes nothing."""
    (await server.post(f"{paths.of_session(response)}/cancel")).ok()
    answer = (await server.post(f"{paths.of_response(response)}/cancel")).ok()
    for found in (answer, await server.reread(response)):
        for name in ("status", "output"):
            expect_equal(found.get(name), response[name], f"the {name} afterwards")
    return f"it is still {response['status']}"


def _expect_undisturbed(response: Json, cause: str) -> str:
    """Its callers are given `blocking_task`, so undisturbed tasks are known to run."""
    status = response["status"]
    found = f"after {cause}, the task ended as {status}"
    expect(status in ("completed", "incomplete"), found)
    return found


@chapter.check("STRM-8", dropped_task, blocking_task)
async def disconnect(server: Server, dropped: Dropped, control: Json) -> str:
    """A task outlives its connection, and its result is stored."""
    found = _expect_undisturbed(dropped.stored, "a disconnect")
    assume(dropped.was_running, TOO_SOON)
    expect(dropped.stored["output"], f"{found}, but with no output")
    return found


@chapter.check("STRM-9", dropped_task)
async def reattach(server: Server, dropped: Dropped) -> str:
    """If a stream can be resumed, it goes on right after Last-Event-ID to its end."""
    stream, first = dropped.resumed, dropped.last_number + 1
    is_declined = not stream.is_sse and (
        0 < stream.status < 500 or stream.status == 501
    )
    assume(not is_declined, "GET with stream=true gives no stream, which is allowed")
    await stream.until_end()
    stream.expect_events()
    for number, event in enumerate(stream.events, first):
        expect_equal(event.get("sequence_number"), number, "a resumed sequence_number")
    last = stream.final_response()
    assume(last["status"] != "failed", ending_of(last))
    expect_equal(last["output"], dropped.stored["output"], "the resumed output")
    return f"events {first} to {first + len(stream.events) - 1} followed"


@chapter.check("TASK-14", deleted_task, blocking_task)
async def delete_running_response(
    server: Server, deleted: Deleted, control: Json
) -> str:
    """Deleting a running response leaves its task and its stream alone."""
    deleted.reply.ok(models.ResponseDeleted)
    return _expect_undisturbed(deleted.stream.final_response(), "the deletion")


@chapter.check("TASK-14", deleted_task)
async def deleted_response_stays_gone(server: Server, deleted: Deleted) -> str:
    """A response that was deleted while it ran does not come back at the end."""
    await asyncio.sleep(_SETTLING_SECONDS)
    path = paths.of_response(deleted.response)
    for each in (path, f"{path}/input_items", f"{path}?stream=true"):
        (await server.get(each)).expect_status(404)
    assume(deleted.stream.terminal, "the stream broke, so the task's end was not seen")
    last = deleted.stream.final_response()
    # It may have failed before the deletion, and so had nothing left to write.
    assume(last["status"] != "failed", ending_of(last))
    return "404 after its task ended"


@chapter.check("SESS-13", needs="streaming sessions", tasks=1)
async def delete_running_session(server: Server) -> str:
    """Deleting a session stops its task, and neither comes back."""
    stream, response = await start_running(server, LONG)
    asked_at = time.monotonic()
    await delete_session(server, response)
    await stream.until_end()
    if stream.terminal and stream.final_response()["status"] != "cancelled":
        assume(stream.arrivals[-1] - asked_at > _PHOTO_FINISH_SECONDS, TOO_SOON)
    expect_equal(stream.final_response()["status"], "cancelled", "the last status")
    await asyncio.sleep(_SETTLING_SECONDS)
    for path in (paths.of_session(response), paths.of_response(response)):
        (await server.get(path)).expect_status(404)
    return "the task was cancelled, and both are 404"
