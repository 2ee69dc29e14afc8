"""Running a task, and the response that it gives."""

import time

from uhpkit._check import paths
from uhpkit._check.registry import Chapter, scenario
from uhpkit._check.replies import Json, Reply, Stream
from uhpkit._check.scenarios import (
    ABSENT,
    BRIEF,
    FINAL_STATUSES,
    LONG,
    TOO_SOON,
    assume_running,
    blocking_call,
    blocking_task,
)
from uhpkit._check.server import Server
from uhpkit._check.verdicts import (
    Failed,
    assume,
    ending_of,
    expect,
    expect_equal,
    expect_keys,
    expect_not_stopped,
    expect_shape,
)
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
async def task_with_unused_fields(server: Server) -> Reply:
    return await server.submit(BRIEF, **_UNUSED_FIELDS)


@scenario(needs="streaming", tasks=1)
async def task_short_of_time(server: Server) -> Stream:
    stream = await server.stream(LONG, timeout_seconds=_BUDGET_SECONDS)
    await stream.until_end()
    return stream


def _ignored_fields(response: Json) -> list[str]:
    return sorted(response["metadata"].get("ignored_fields") or ())


@chapter.check("TASK-1", blocking_call)
async def completes(server: Server, response: Json) -> str:
    """A plain task completes."""
    expect(response.get("status") == "completed", ending_of(response))
    return f"completed, with {len(response['output'])} item(s) of output"


@chapter.check("TASK-6", blocking_call, official="T-01 T-07")
async def response_fields(server: Server, response: Json) -> str:
    """A response fits its schema, and has every field that is always present."""
    expect_shape(response, models.Response, "the response")
    expect_keys(response, "error metadata previous_response_id store", "the response")
    created_at, status = response["created_at"], response["status"]
    expect(created_at < _YEAR_2286_IN_SECONDS, f"created_at {created_at} is no seconds")
    expect(
        status == "cancelled" or (status == "failed") == bool(response["error"]),
        f"the status is {status}, and the error is {response['error']}",
    )
    return f"{response['id']} is whole"


@chapter.check("TASK-11", blocking_call, official="T-02")
async def blocking_is_final(server: Server, response: Json) -> str:
    """A blocking call returns a response that has ended."""
    status = response.get("status")
    expect(status in FINAL_STATUSES, f"a blocking call gave the status {status!r}")
    return f"the status is {status}"


@chapter.check("TASK-4", blocking_task, official="T-03")
async def model_named(server: Server, response: Json) -> str:
    """A response names the model that ran."""
    expect(response.get("model"), "the response names no model")
    return f"{response['model']} ran"


@chapter.check("TASK-4", tasks=1)
async def unknown_model(server: Server) -> str:
    """A model that cannot run is refused, or its replacement is reported."""
    wanted = "uhpkit-no-such-model"
    reply = await server.submit(BRIEF, model=wanted)
    if not reply.is_success:
        reply.refused(422, "model_unavailable")
        return "422 model_unavailable"
    expect_not_stopped(reply.ok())
    model, metadata = reply.ok()["model"], reply.ok()["metadata"]
    expect(model != wanted, f"the response says that {wanted} ran")
    expect_equal(metadata.get("requested_model"), wanted, "requested_model")
    expect_equal(metadata.get("model_fallback"), True, "model_fallback")
    expect(metadata.get("model_fallback_reason"), "model_fallback_reason is missing")
    return f"{model} ran instead, and that is reported"


@chapter.check("SESS-1", blocking_task, official="T-04")
async def session_named(server: Server, response: Json) -> str:
    """A response names its session."""
    found = paths.session_id(response)
    expect(found.startswith("hsess"), f"the session id {found} lacks the prefix hsess")
    return found


@chapter.check("TASK-7", blocking_task, official="T-05")
async def usage(server: Server, response: Json) -> str:
    """Usage is counted or null, and never zeros for a task that gave output."""
    expect_keys(response, "usage", "the response")
    if (found := response["usage"]) is not None:
        expect_shape(found, models.Usage, "usage")
        expect_keys(found, "input_tokens output_tokens total_tokens", "usage")
        is_real = any(found.values()) or not response["output"]
        expect(is_real, "usage is all zeros, where unknown usage is null")
    return f"usage is {found or 'null'}"


@chapter.check("TASK-12", blocking_task, official="T-06")
async def read_back(server: Server, response: Json) -> str:
    """A stored response is read back as it was given."""
    found = await server.reread(response)
    for name in ("id", "status", "output"):
        expect_equal(found.get(name), response[name], f"the stored {name}")
    return "the same id, status and output"


@chapter.check("TASK-12", blocking_task)
async def input_items(server: Server, response: Json) -> str:
    """A task's input can be read back."""
    reply = await server.get(f"{paths.of_response(response)}/input_items")
    reply.ok(models.InputItemList)
    expect(BRIEF in reply.text, f"expected the prompt, but {reply}")
    return "they hold the prompt"


@chapter.check("TASK-2", task_with_unused_fields, official="T-08")
async def unused_fields_accepted(server: Server, reply: Reply) -> str:
    """Reserved and unknown fields do not stop a task."""
    status = reply.ok()["status"]
    expect(status in ("completed", "incomplete"), f"the task did not run: {reply}")
    return f"the task is {status}"


@chapter.check("TASK-2", task_with_unused_fields, official="T-09")
async def unused_fields_reported(server: Server, reply: Reply) -> str:
    """Reserved and unknown fields are listed in metadata.ignored_fields."""
    expect_not_stopped(reply.ok())
    found = _ignored_fields(reply.ok())
    expect_equal(found, sorted(_UNUSED_FIELDS), "ignored_fields")
    return f"ignored_fields is {found}"


@chapter.check("TASK-2", blocking_task, official="T-10")
async def nothing_else_reported(server: Server, response: Json) -> str:
    """A field that was not sent is not reported as ignored."""
    expect_equal(_ignored_fields(response), [], "ignored_fields")
    return "none is reported"


@chapter.check("TASK-3")
async def unknown_harness(server: Server) -> str:
    """A task for an unknown harness is refused, not given to another."""
    reply = await server.submit(BRIEF, metadata={"harness_id": f"chrn_{ABSENT}"})
    reply.refused(404, "harness_not_found")
    return "404 harness_not_found"


@chapter.check("TASK-11", blocking_task, official="T-11", tasks=1)
async def background(server: Server, control: Json) -> str:
    """A background call returns while its task runs."""
    reply = await server.submit(LONG, background=True)
    seconds, status = time.monotonic() - reply.sent_at, reply.ok()["status"]
    expect(status != "failed", ending_of(reply.ok()))
    if status != "in_progress":
        assume(seconds > _TOO_SHORT_TO_TELL_SECONDS, TOO_SOON)
    expect(status == "in_progress", f"it waited {seconds:.1f} s, until {status}")
    assume_running(await server.reread(reply.ok()))
    return f"accepted in {seconds:.2f} s, and read back as in_progress"


@chapter.check("TASK-10", task_short_of_time)
async def time_budget(server: Server, stream: Stream) -> str:
    """A task is stopped as incomplete when its time is up, and not before."""
    response = stream.final_response()
    assume(
        "timeout_seconds" not in _ignored_fields(response),
        "the server reports that it ignores timeout_seconds",
    )
    seconds, status = stream.arrivals[-1] - stream.sent_at, response["status"]
    found = f"with {_BUDGET_SECONDS} s allowed, it was {status} after {seconds:.1f} s"
    reason = (response.get("incomplete_details") or {}).get("reason")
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
    status, details = response["status"], response["incomplete_details"]
    found = f"the status is {status}, and incomplete_details is {details or 'null'}"
    has_reason = isinstance(details, dict) and details.get("reason")
    expect(has_reason if status == "incomplete" else details is None, found)
    return found


@chapter.check("NEW-4", blocking_task, needs="2026-10-19")
async def incomplete_details(server: Server, response: Json) -> str:
    """Every response has incomplete_details, which is null unless it is incomplete."""
    return _expect_details(response)


@chapter.check("NEW-4", task_short_of_time, needs="2026-10-19")
async def incomplete_reason(server: Server, stream: Stream) -> str:
    """An incomplete response says why."""
    response = stream.final_response()
    assume(response["status"] == "incomplete", f"the task is {response['status']}")
    return _expect_details(response)
