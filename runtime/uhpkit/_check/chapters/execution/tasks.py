"""Checks of running a task, and of the response that it gives."""

import time

from uhpkit._check.assertions import Failed, Skipped, assume, expect, expect_equal
from uhpkit._check.client import HttpReply, Json, ServerUnderTest, StreamReply, paths
from uhpkit._check.declarations import Chapter, scenario
from uhpkit._check.fixtures import prompts, unknown
from uhpkit._check.fixtures.tasks import blocking_call, blocking_task
from uhpkit._check.fixtures.ticket_server import TicketHarness, relay_harness
from uhpkit._check.responses import (
    FINAL_STATUSES,
    TOO_SOON,
    assume_running,
    describe_end,
    expect_not_stopped,
    output_items,
    reason_incomplete,
)
from uhpkit._check.shapes import expect_keys, expect_shape
from uhpkit_api import models

chapter = Chapter("tasks")

_UNUSED_FIELDS: Json = {
    "tools": [{"type": "function", "name": "uhpkit_check", "parameters": {}}],
    "include": ["uhpkit.check"],
    "uhpkit_unknown_field": True,
}
_YEAR_2286_IN_SECONDS = 10**10
_BUDGET_SECONDS = 1
_TOO_SHORT_TO_TELL_SECONDS = 2
"""A task that ends within this may have done so before the server could act."""


@scenario(tasks=1)
async def task_with_unused_fields(server: ServerUnderTest) -> HttpReply:
    """The reply to a task with fields that a UHP server does not use."""
    return await server.submit(prompts.SHORT, **_UNUSED_FIELDS)


@scenario(needs="streaming", tasks=1)
async def task_short_of_time(server: ServerUnderTest) -> StreamReply:
    """The whole stream of a long task that was allowed one second."""
    stream = await server.stream(prompts.LONG, timeout_seconds=_BUDGET_SECONDS)
    await stream.wait_for_end()
    return stream


def _ignored_fields(response: Json) -> list[str]:
    return response["metadata"].get("ignored_fields") or []


def _assume_not_ignored(response: Json, field: str) -> None:
    is_ignored = field in _ignored_fields(response)
    assume(not is_ignored, f"the server reports that it ignores {field}")


@chapter.check("TASK-1", blocking_call)
async def completes(server: ServerUnderTest, response: Json) -> str:
    """A plain task completes."""
    expect(response.get("status") == "completed", describe_end(response))
    return f"completed, with {len(response['output'])} item(s) of output"


@chapter.check("TASK-6", blocking_call, official="T-01 T-07")
async def response_fields(server: ServerUnderTest, response: Json) -> str:
    """A response fits its schema, and has every field that is always present."""
    expect_shape(response, models.Response, "the response")
    expect_keys(response, "error metadata previous_response_id store", "the response")
    created_at = response["created_at"]
    expect(created_at < _YEAR_2286_IN_SECONDS, f"created_at {created_at} is no seconds")
    status = response["status"]
    if status != "cancelled" and (status == "failed") != bool(response["error"]):
        raise Failed(f"the status is {status}, and the error is {response['error']}")
    return f"{response['id']} is whole"


@chapter.check("TASK-11", blocking_call, official="T-02")
async def blocking_is_final(server: ServerUnderTest, response: Json) -> str:
    """A blocking call returns a response that has ended."""
    status = response.get("status")
    expect(status in FINAL_STATUSES, f"a blocking call gave the status {status!r}")
    return f"the status is {status}"


@chapter.check("TASK-4", blocking_task, official="T-03")
async def model_named(server: ServerUnderTest, response: Json) -> str:
    """A response names the model that ran."""
    expect(response.get("model"), "the response names no model")
    return f"{response['model']} ran"


@chapter.check("TASK-4", tasks=1)
async def unknown_model(server: ServerUnderTest) -> str:
    """A model that cannot run is refused, or its replacement is reported."""
    reply = await server.submit(prompts.SHORT, model=unknown.MODEL)
    if not reply.is_success:
        return reply.expect_error(422, "model_unavailable")
    response = reply.expect_ok()
    expect_not_stopped(response)
    model = response["model"]
    metadata = response["metadata"]
    expect(model != unknown.MODEL, f"the response says that {unknown.MODEL} ran")
    expect_equal(metadata.get("requested_model"), unknown.MODEL, "requested_model")
    expect_equal(metadata.get("model_fallback"), True, "model_fallback")
    expect(metadata.get("model_fallback_reason"), "model_fallback_reason is missing")
    return f"{model} ran instead, and that is reported"


@chapter.check("SESS-1", blocking_task, official="T-04")
async def session_named(server: ServerUnderTest, response: Json) -> str:
    """A response names its session."""
    found = paths.session_id(response)
    expect(found.startswith("hsess"), f"the session id {found} lacks the prefix hsess")
    return found


@chapter.check("TASK-7", blocking_task, official="T-05")
async def usage(server: ServerUnderTest, response: Json) -> str:
    """Usage is counted or null, and never zeros for a task that gave output."""
    expect_keys(response, "usage", "the response")
    found = response["usage"]
    if found is not None:
        expect_shape(found, models.Usage, "usage")
        expect_keys(found, "input_tokens output_tokens total_tokens", "usage")
        is_real = any(found.values()) or not response["output"]
        expect(is_real, "usage is all zeros, where unknown usage is null")
    return f"usage is {found or 'null'}"


@chapter.check("TASK-12", blocking_task, official="T-06")
async def read_back(server: ServerUnderTest, response: Json) -> str:
    """A stored response is read back as it was given."""
    found = await server.reread(response)
    for name in ("id", "status", "output"):
        expect_equal(found.get(name), response[name], f"the stored {name}")
    return "the same id, status and output"


@chapter.check("TASK-12", blocking_task)
async def input_items(server: ServerUnderTest, response: Json) -> str:
    """A task's input can be read back."""
    reply = await server.get(f"{paths.of_response(response)}/input_items")
    reply.expect_ok(models.InputItemList)
    expect(prompts.SHORT in reply.text, f"expected the prompt, but {reply}")
    return "they hold the prompt"


@chapter.check("TASK-2", task_with_unused_fields, official="T-08")
async def unused_fields_accepted(server: ServerUnderTest, reply: HttpReply) -> str:
    """Reserved and unknown fields do not stop a task."""
    status = reply.expect_ok()["status"]
    expect(status in ("completed", "incomplete"), f"the task did not run: {reply}")
    return f"the task is {status}"


@chapter.check("TASK-2", task_with_unused_fields, official="T-09")
async def unused_fields_reported(server: ServerUnderTest, reply: HttpReply) -> str:
    """Reserved and unknown fields are listed in metadata.ignored_fields."""
    expect_not_stopped(reply.expect_ok())
    found = sorted(_ignored_fields(reply.expect_ok()))
    expect_equal(found, sorted(_UNUSED_FIELDS), "ignored_fields")
    return f"ignored_fields is {found}"


@chapter.check("TASK-2", blocking_task, official="T-10")
async def nothing_else_reported(server: ServerUnderTest, response: Json) -> str:
    """A field that was not sent is not reported as ignored."""
    expect_equal(sorted(_ignored_fields(response)), [], "ignored_fields")
    return "none is reported"


@chapter.check("TASK-3")
async def unknown_harness(server: ServerUnderTest) -> str:
    """A task for an unknown harness is refused, not given to another."""
    reply = await server.submit(prompts.SHORT, metadata={"harness_id": unknown.HARNESS})
    return reply.expect_error(404, "harness_not_found")


@chapter.check("TASK-11", blocking_task, official="T-11", tasks=1)
async def background(server: ServerUnderTest, control: Json) -> str:
    """A background call returns while its task runs."""
    reply = await server.submit(prompts.LONG, background=True)
    seconds = time.monotonic() - reply.sent_at
    status = reply.expect_ok()["status"]
    expect(status != "failed", describe_end(reply.expect_ok()))
    if status != "in_progress":
        assume(seconds > _TOO_SHORT_TO_TELL_SECONDS, TOO_SOON)
    expect(status == "in_progress", f"it waited {seconds:.1f} s, until {status}")
    assume_running(await server.reread(reply.expect_ok()))
    return f"accepted in {seconds:.2f} s, and read back as in_progress"


@chapter.check("TASK-10", task_short_of_time)
async def time_budget(server: ServerUnderTest, stream: StreamReply) -> str:
    """A task is stopped as incomplete when its time is up, and not before."""
    response = stream.final_response()
    _assume_not_ignored(response, "timeout_seconds")
    seconds = stream.seconds
    status = response["status"]
    found = f"with {_BUDGET_SECONDS} s allowed, it was {status} after {seconds:.1f} s"
    reason = reason_incomplete(response)
    assume(reason not in ("input_required", "max_steps"), f"it stopped for {reason}")
    # GAP-4: the error table also has a `timeout` failure.
    code = (response.get("error") or {}).get("code")
    if status == "incomplete" or code == "timeout":
        expect(seconds >= _BUDGET_SECONDS * 0.95, found)
        return found
    assume(status != "failed", f"the task failed for another reason: {code}")
    assume(seconds > _TOO_SHORT_TO_TELL_SECONDS, TOO_SOON)
    raise Failed(found)


def _expect_details(response: Json) -> str:
    expect_keys(response, "incomplete_details", "the response")
    status = response["status"]
    details = response["incomplete_details"]
    found = f"the status is {status}, and incomplete_details is {details or 'null'}"
    has_reason = isinstance(details, dict) and bool(details.get("reason"))
    expect(has_reason if status == "incomplete" else details is None, found)
    return found


@chapter.check("NEW-4", blocking_task, needs="2026-10-19")
async def incomplete_details(server: ServerUnderTest, response: Json) -> str:
    """Every response has incomplete_details, which is null unless it is incomplete."""
    return _expect_details(response)


@chapter.check("NEW-4", task_short_of_time, needs="2026-10-19")
async def incomplete_reason(server: ServerUnderTest, stream: StreamReply) -> str:
    """An incomplete response says why."""
    response = stream.final_response()
    assume(response["status"] == "incomplete", f"the task is {response['status']}")
    return _expect_details(response)


@chapter.check("TASK-10", relay_harness, official="T-12", tasks=1)
async def step_budget(server: ServerUnderTest, harness: TicketHarness) -> str:
    """A task is stopped as incomplete when its steps are used up, and not before."""
    metadata = {"harness_id": harness.id}
    reply = await server.submit(prompts.CALL_UNTIL_DONE, max_step=1, metadata=metadata)
    response = reply.expect_ok()
    _assume_not_ignored(response, "max_step")
    status = response["status"]
    calls = output_items(response, "function_call")
    arguments = " ".join(each.get("arguments", "") for each in calls)
    if status == "incomplete":
        reason = reason_incomplete(response)
        assume(reason not in ("input_required", "timeout"), f"it stopped for {reason}")
        # Any tool counts, since an agent may spend its step on looking ours up.
        is_answered = output_items(response, "function_call_output")
        expect(is_answered, "it was stopped before its one step had a result")
        # An agent in another process may begin a second call before it is stopped.
        took_three = harness.ticket(2) in arguments
        expect(not took_three, "with one step allowed, it took three")
        return f"incomplete after {len(calls)} call(s), with the reason {reason}"
    went_on = harness.ticket(1) in arguments
    expect(not went_on, f"with one step allowed, it took a second and was {status}")
    expect_not_stopped(response)
    assume(calls, prompts.NOT_CALLED)
    raise Skipped("the agent needed no second step")
