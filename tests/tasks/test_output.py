"""What a stored response tells of messages, failed tools, notices and failures."""

import os

import pytest

from tests.support.scripted import script
from tests.support.servers import on_each_deployment, under_each_version
from uhpkit import Notice, TaskFailed, Text, ToolCall, ToolResult

pytestmark = [on_each_deployment, under_each_version]


def messages(response):
    items = (item for item in response["output"] if item["type"] == "message")
    return [item["content"][0]["text"] for item in items]


def test_a_changed_id_starts_a_new_message(start):
    async def agent(task):
        yield Text(str([turn.output_text for turn in task.history]), message_id="a")
        yield Text("4", message_id="b")
        yield Text("2", message_id="b")
        yield Text("!")
        (task.workspace / "answer.txt").write_text("42")

    wire = start(agent)
    first = wire.run("Hi")
    assert messages(first) == ["[]", "42!"]
    second = wire.run("Again", previous_response_id=first["id"])
    assert messages(second)[0] == str(["[]\n\n42!"])
    turns = wire.ok("GET", f"/v1/sessions/{first['metadata']['session_id']}/turns")
    assert turns["turns"][0]["assistant"] == "[]\n\n42!"


def test_a_failed_tool_has_that_status(start):
    async def agent(task):
        yield ToolCall("good")
        yield ToolCall("bad")
        yield ToolResult("Done.")
        yield ToolResult("Exit status 3.", is_error=True)

    response = start(agent).run("Hi")
    assert response["status"] == "completed"
    statuses = [item["status"] for item in response["output"]]
    assert statuses == ["completed", "completed", "completed", "failed"]


def test_notices_can_be_read_from_the_stored_response(wire):
    response = wire.run(script(["notice", "Slow."], ["text", "Hi"]))
    stored = wire.ok("GET", f"/v1/responses/{response['id']}")
    assert stored["metadata"]["uhpkit_notices"] == [
        {"code": "uhpkit_notice", "message": "Slow."}
    ]


def test_a_caller_cannot_forge_notices(wire):
    forged = {"uhpkit_notices": [{"code": "a", "message": "b"}]}
    assert "uhpkit_notices" not in wire.run("Hi", metadata=forged)["metadata"]


def test_stored_notices_are_bounded_and_still_tell_of_skipped_artifacts(start):
    async def agent(task):
        for _ in range(100):
            yield Notice("long " * 1000)
        (task.workspace / "a").touch()
        os.link(task.workspace / "a", task.workspace / "b")

    *kept, gap, last = start(agent).run("Hi")["metadata"]["uhpkit_notices"]
    assert [len(each["message"]) for each in kept] == [1000] * 31
    assert gap["code"] == "uhpkit_notices_left_out" and "69" in gap["message"]
    assert last["code"] == "uhpkit_artifacts_skipped"


@pytest.mark.parametrize(
    ("code", "reason"), [("rate_limited", None), ("provider_error", "key_refused")]
)
def test_a_harness_chooses_its_failures_code(start, code, reason):
    async def agent(task):
        yield Text("So far")
        raise TaskFailed("Not now.", code=code, reason=reason)

    error = start(agent).run("Hi")["error"]
    assert (error["type"], error["code"]) == ("harness_error", code)
    assert error["detail"] == (reason and {"reason": reason})
