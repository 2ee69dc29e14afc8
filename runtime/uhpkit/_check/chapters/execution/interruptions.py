"""Checks of a running task that is cancelled, disconnected or deleted."""

import asyncio
import time
from collections.abc import Callable
from typing import NamedTuple

from uhpkit._check.assertions import Skipped, assume, expect, expect_equal
from uhpkit._check.client import HttpReply, Json, ServerUnderTest, StreamReply, paths
from uhpkit._check.declarations import Chapter, scenario
from uhpkit._check.fixtures import prompts
from uhpkit._check.fixtures.sessions import delete_session
from uhpkit._check.fixtures.tasks import blocking_task, start_running
from uhpkit._check.responses import TOO_SOON, describe_end, text_of
from uhpkit_api import models

chapter = Chapter("interruptions")

_FIRST_TEXT_SECONDS = 1
_SETTLING_SECONDS = 0.2
"""Lets a server notice a disconnect, or make the last write of a task."""
_RACE_SECONDS = 0.5
"""A task that ends by itself this soon after being stopped may have won the race."""


class CancelledTask(NamedTuple):
    """A task that was cancelled as it ran. `reply` is the reply to the cancellation."""

    stream: StreamReply
    reply: HttpReply
    text_before: str
    stored: Json


class DisconnectedTask(NamedTuple):
    """A task whose stream was dropped, and then asked for again."""

    last_sequence_number: int
    was_running: bool
    resumed: StreamReply
    stored: Json


class DeletedTask(NamedTuple):
    """A task whose response was deleted as it ran. `reply` is the reply to the deletion."""

    stream: StreamReply
    reply: HttpReply
    response: Json


async def _start_and_cancel(
    server: ServerUnderTest, path_of: Callable[[Json], str]
) -> CancelledTask:
    """Start a long task, and cancel the object whose path `path_of` gives."""
    stream, response = await start_running(server, prompts.LONG)
    await stream.wait_for_text(_FIRST_TEXT_SECONDS)
    text_before = stream.streamed_text
    assume(not stream.terminal_event, TOO_SOON)
    reply = await server.post(f"{path_of(response)}/cancel")
    reply.expect_status(200)
    stored = await server.wait_for_task(response)
    if "cancelled" not in (stored["status"], reply.json.get("status")):
        assume(time.monotonic() - reply.sent_at > _RACE_SECONDS, TOO_SOON)
    return CancelledTask(stream, reply, text_before, stored)


@scenario(needs="streaming cancellation", tasks=1)
async def cancelled_task(server: ServerUnderTest) -> CancelledTask:
    """A long task, cancelled through its response."""
    return await _start_and_cancel(server, paths.of_response)


@scenario(needs="streaming", tasks=1)
async def dropped_task(server: ServerUnderTest) -> DisconnectedTask:
    """A task that lost its connection after its first events."""
    stream, response = await start_running(server, prompts.MEDIUM)
    await stream.disconnect()
    assume(not stream.terminal_event, TOO_SOON)
    await asyncio.sleep(_SETTLING_SECONDS)
    was_running = (await server.reread(response))["status"] == "in_progress"
    last_sequence_number = stream.events[-1]["sequence_number"]
    resumed = await server.follow(response, after=last_sequence_number)
    stored = await server.wait_for_task(response)
    return DisconnectedTask(last_sequence_number, was_running, resumed, stored)


@scenario(needs="streaming", tasks=1)
async def deleted_task(server: ServerUnderTest) -> DeletedTask:
    """A task that ran on after its response was deleted."""
    stream, response = await start_running(server, prompts.MEDIUM)
    reply = await server.delete(paths.of_response(response))
    reply.expect_status(200)
    if stream.terminal_event:
        assume(stream.final_response()["status"] != "completed", TOO_SOON)
    await stream.wait_for_end()
    return DeletedTask(stream, reply, response)


@chapter.check("SESS-7", cancelled_task, official="C-03")
async def cancel_response(server: ServerUnderTest, cancelled: CancelledTask) -> str:
    """Cancelling a running response ends it as cancelled."""
    cancelled.reply.expect_ok(models.Response)
    expect_equal(cancelled.stored["status"], "cancelled", "the final status")
    return "it was running, and is cancelled"


@chapter.check("STRM-4", cancelled_task)
async def cancelled_stream(server: ServerUnderTest, cancelled: CancelledTask) -> str:
    """A cancelled task's stream ends in response.failed, with the status cancelled."""
    stream = cancelled.stream
    await stream.wait_for_end()
    expect_equal(stream.final_response()["status"], "cancelled", "the last status")
    expect_equal(stream.events[-1]["type"], "response.failed", "the last event")
    return "response.failed, cancelled"


@chapter.check("TASK-9", cancelled_task)
async def cancel_keeps_output(server: ServerUnderTest, cancelled: CancelledTask) -> str:
    """A cancelled response keeps the text that was streamed."""
    before = cancelled.text_before
    kept = text_of(cancelled.stored)
    assume(before, "the task gave no text before it was cancelled")
    expect(kept.startswith(before), f"{before!r} was streamed, but {kept!r} is kept")
    return f"{len(kept)} characters are kept"


@chapter.check("SESS-7", needs="streaming sessions cancellation", tasks=1)
async def cancel_session(server: ServerUnderTest) -> str:
    """Cancelling a session ends its task as cancelled, and keeps the session."""
    cancelled = await _start_and_cancel(server, paths.of_session)
    cancelled.reply.expect_ok(models.SessionCancelled)
    expect_equal(cancelled.stored["status"], "cancelled", "the final status")
    if server.has("session_listing"):
        await server.read(paths.of_session(cancelled.stored))
    return "its task is cancelled"


@chapter.check("SESS-8", blocking_task, official="C-02", needs="cancellation")
async def cancel_finished(server: ServerUnderTest, response: Json) -> str:
    """Cancelling a finished response, or its session, succeeds and changes nothing."""
    (await server.post(f"{paths.of_session(response)}/cancel")).expect_ok()
    answer = (await server.post(f"{paths.of_response(response)}/cancel")).expect_ok()
    for found in (answer, await server.reread(response)):
        for name in ("status", "output"):
            expect_equal(found.get(name), response[name], f"the {name} afterwards")
    return f"it is still {response['status']}"


def _expect_finished(response: Json, cause: str) -> str:
    """Fail unless a task ran to its own end, and return the evidence.

    A check that calls this takes `blocking_task` as a control, which shows that the
    server's tasks do finish when they are left alone.
    """
    status = response["status"]
    found = f"after {cause}, the task ended as {status}"
    expect(status in ("completed", "incomplete"), found)
    return found


@chapter.check("STRM-8", dropped_task, blocking_task)
async def disconnect(
    server: ServerUnderTest, dropped: DisconnectedTask, control: Json
) -> str:
    """A task outlives its connection, and its result is stored."""
    found = _expect_finished(dropped.stored, "a disconnect")
    assume(dropped.was_running, TOO_SOON)
    expect(dropped.stored["output"], f"{found}, but with no output")
    return found


@chapter.check("STRM-9", dropped_task)
async def reattach(server: ServerUnderTest, dropped: DisconnectedTask) -> str:
    """If a stream can be resumed, it goes on right after Last-Event-ID to its end."""
    stream = dropped.resumed
    if 0 < stream.status < 500 or stream.status == 501:
        assume(stream.is_sse, "GET with stream=true gives no stream, which is allowed")
    await stream.wait_for_end()
    first = dropped.last_sequence_number + 1
    for number, event in enumerate(stream.expect_events(), first):
        expect_equal(event.get("sequence_number"), number, "a resumed sequence_number")
    last = stream.final_response()
    assume(last["status"] != "failed", describe_end(last))
    expect_equal(last["output"], dropped.stored["output"], "the resumed output")
    return f"events {first} to {first + len(stream.events) - 1} followed"


@chapter.check("TASK-14", deleted_task, blocking_task)
async def delete_running_response(
    server: ServerUnderTest, deleted: DeletedTask, control: Json
) -> str:
    """Deleting a running response leaves its task and its stream alone."""
    deleted.reply.expect_ok(models.ResponseDeleted)
    return _expect_finished(deleted.stream.final_response(), "the deletion")


@chapter.check("TASK-14", deleted_task)
async def deleted_response_stays_gone(
    server: ServerUnderTest, deleted: DeletedTask
) -> str:
    """A response that was deleted while it ran does not come back at the end."""
    await asyncio.sleep(_SETTLING_SECONDS)
    path = paths.of_response(deleted.response)
    for each in (path, f"{path}/input_items", f"{path}?stream=true"):
        (await server.get(each)).expect_status(404)
    if not deleted.stream.terminal_event:
        raise Skipped("the stream broke, so the task's end was not seen")
    last = deleted.stream.final_response()
    # It may have failed before the deletion, and so had nothing left to write.
    assume(last["status"] != "failed", describe_end(last))
    return "404 after its task ended"


@chapter.check("SESS-13", needs="streaming sessions", tasks=1)
async def delete_running_session(server: ServerUnderTest) -> str:
    """Deleting a session stops its task, and neither comes back."""
    stream, response = await start_running(server, prompts.LONG)
    asked_at = time.monotonic()
    await delete_session(server, response)
    await stream.wait_for_end()
    if stream.terminal_event and stream.final_response()["status"] != "cancelled":
        assume(stream.arrival_times[-1] - asked_at > _RACE_SECONDS, TOO_SOON)
    expect_equal(stream.final_response()["status"], "cancelled", "the last status")
    await asyncio.sleep(_SETTLING_SECONDS)
    for path in (paths.of_session(response), paths.of_response(response)):
        (await server.get(path)).expect_status(404)
    return "the task was cancelled, and both are 404"
