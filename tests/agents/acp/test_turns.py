"""What an ACP agent reports in one turn, and what it is given for it."""

import json
import os

import pytest

from tests.support.acp import (
    acts,
    call,
    given,
    on_harness,
    progress,
    session_folder,
    stand_in,
    with_notices,
    words,
)
from tests.support.serving import wait_for
from tests.support.tide_plugin import PLUGIN, TIDE
from tests.support.wire import text_of
from uhpkit._agents.acp import agent, connection

SECRET = "sk-not-for-clients"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("acp")


@pytest.fixture(scope="module")
def wire(folder):
    variables = [f"MODEL_KEY={SECRET}", "STAGE=production"]
    with stand_in(folder, "image", env=variables) as wire:
        yield wire


def tool_items(response):
    return [
        (item["call_id"], item.get("name"), item.get("arguments", item.get("output")))
        for item in response["output"]
        if "call_id" in item
    ]


def test_text_and_reasoning_arrive_in_order(wire):
    thought = "update", "agent_thought_chunk", {"content": words("Hm.")}
    response = wire.run(acts(thought, ("say", "High "), ("say", "tide.")))
    assert [item["type"] for item in response["output"]] == ["reasoning", "message"]
    assert response["output"][0]["summary"][0]["text"] == "Hm."
    assert (text_of(response), response["usage"]) == ("High tide.", None)


def test_calls_are_pieced_together_and_overlapping_ones_are_one_step(wire):
    content = [{"type": "content", "content": words("seen")}]
    printed = {"terminal_output_delta": {"data": "la"}}
    steps = acts(
        call("a", rawInput={}),
        call("b", title="echo lala", kind="execute"),
        progress("a", status="in_progress", rawInput={"at": "sea"}, title="At sea"),
        progress("a", status="completed", content=content),
        progress("b", status="in_progress", _meta=printed),
        progress("b", status="completed", _meta=printed),
        progress("b", status="completed"),
    )
    response = wire.run(steps, max_step=1)
    assert response["status"] == "completed"
    assert tool_items(response) == [
        ("a", "look", '{"at": "sea"}'),
        ("b", "execute", '{"title": "echo lala"}'),
        ("a", None, "seen"),
        ("b", None, "lala"),
    ]


def test_a_call_that_never_begins_holds_nothing_back_for_long(wire):
    steps = acts(call("a"), call("b", status="failed"), ("say", "Done."))
    response = wire.run(steps)
    assert tool_items(response)[-1] == ("b", None, "The tool failed.")
    assert len(tool_items(response)) == 3
    assert response["output"][-1]["type"] == "message"


def test_the_step_past_max_step_gets_no_permission(wire, folder):
    response = wire.run(acts(("tool", "first"), ("tool", "second")), max_step=1)
    assert response["incomplete_details"] == {"reason": "max_steps"}
    assert os.listdir(session_folder(folder, response) / "workspace") == ["first"]


def test_permission_goes_by_kind_and_is_refused_for_a_disabled_tool(wire):
    metadata = on_harness(wire, disabled_tools=["Fetch"])
    response = wire.run(acts(("tool", "look"), ("tool", "fetch")), metadata=metadata)
    outputs = [text for _, name, text in tool_items(response) if not name]
    assert outputs == ["allow_once", "reject_once"]
    assert (
        "Never use these tools: Fetch"
        in given(wire.run("Hi", metadata=metadata))["text"]
    )


def test_the_agent_cannot_use_the_servers_files(wire):
    response = wire.run(acts(("request", "fs/read_text_file", {"path": __file__})))
    assert text_of(response) == "-32601"


def test_noise_and_unknown_updates_are_skipped_and_long_lines_are_read(wire):
    noise = [("print", line) for line in ("Welcome!", "", "[1]", '{"id": 2}', "{")]
    steps = acts(*noise, ("update", "weather", {}), ("say", "wave", 500_000))
    assert text_of(wire.run(steps)) == "wave" * 500_000


def test_a_line_without_bounds_fails_the_task(wire, monkeypatch):
    monkeypatch.setattr(connection, "MAX_LINE_BYTES", 100_000)
    response = wire.run(acts(("say", "wave", 500_000)))
    assert response["error"]["message"] == "The agent sent a message that is too long."


@pytest.mark.parametrize(
    ("reason", "status", "details"),
    [
        ("max_tokens", "incomplete", {"reason": "max_output_tokens"}),
        ("max_turn_requests", "incomplete", {"reason": "max_steps"}),
        ("refusal", "failed", None),
        ("cancelled", "failed", None),
        ("boredom", "failed", None),
    ],
)
def test_stop_reasons(wire, reason, status, details):
    response = wire.run(acts(("say", "So far"), ("end", {"stopReason": reason})))
    assert (response["status"], text_of(response)) == (status, "So far")
    assert response.get("incomplete_details") == details


CAUSE = f"Refused at /srv/model for {SECRET}"
BROKEN = {"_meta": {"codex": {"threadStatus": {"type": "systemError"}}}}


@pytest.mark.parametrize(
    ("steps", "code", "message"),
    [
        ([("fail", -32603, CAUSE)], "harness_error", "reported an error"),
        (
            [("say", f"API Error: {CAUSE}"), ("fail", -32603, CAUSE)],
            "harness_error",
            "reported an error",
        ),
        ([("fail", -32000, CAUSE)], "provider_error", "no key"),
        ([("die", CAUSE)], "harness_error", "exited with status 1"),
        (
            [("update", "session_info_update", BROKEN), ("say", CAUSE)],
            "provider_error",
            "model failed",
        ),
    ],
)
def test_a_failures_cause_goes_only_to_the_log(wire, caplog, steps, code, message):
    response = wire.run(acts(("say", "So far"), *steps))
    assert (response["status"], text_of(response)) == ("failed", "So far")
    assert response["error"]["code"] == code and message in response["error"]["message"]
    assert "/srv/model" not in json.dumps(response)
    assert "Refused at /srv/model for <hidden>" in caplog.text


def test_an_answer_that_only_looks_like_an_error_is_kept(wire):
    steps = acts(("say", "API Error one, "), ("say", "and "), ("say", "API Error two"))
    assert text_of(wire.run(steps)) == "API Error one, and API Error two"


def test_keys_are_hidden_in_output_and_places_too_in_notices(wire):
    warning = {"severity": "warning", "title": "Slow: http://model.invalid/v1 /srv/a"}
    steps = acts(
        ("update", "notice", warning),
        call("a", status="completed", rawOutput=f"{SECRET} production"),
    )
    response, notices = with_notices(wire, steps)
    assert tool_items(response)[1] == ("a", None, "<hidden> production")
    assert notices == {"uhpkit_agent_notice": "Slow: <hidden> <hidden>"}


@pytest.mark.parametrize(
    ("trait", "message"),
    [
        ("exits", "exited with status 1"),
        ("hangs", "not ready within 0.3 seconds"),
        ("babbles", "not valid ACP"),
        ("newer", "speaks ACP 2"),
    ],
)
def test_an_agent_that_does_not_start(tmp_path, monkeypatch, trait, message):
    if trait == "hangs":
        monkeypatch.setattr(agent, "START_SECONDS", 0.3)
    with stand_in(tmp_path, trait) as wire:
        error = wire.run("Hi")["error"]
    assert message in error["message"] and "/etc" not in error["message"]


def test_cancelling_ends_the_agent(wire):
    path = f"/v1/responses/{wire.run(acts(['hang']), background=True)['id']}"
    process = int(wait_for(lambda: text_of(wire.ok("GET", path))))
    assert wire.ok("POST", f"{path}/cancel")["status"] == "cancelled"

    def is_gone():
        try:
            os.kill(process, 0)
        except ProcessLookupError:
            return True

    assert wait_for(is_gone)


def test_a_prompt_goes_as_it_is_unless_it_looks_like_a_command(wire):
    assert given(wire.run("Hi"))["prompt"] == [words("Hi")]
    assert given(wire.run("/logout"))["text"] == "The user's message:\n/logout"


def test_files_are_named_and_images_are_shown(wire, folder):
    data = {"type": "input_file", "filename": "a.csv", "file_data": "data:,1"}
    image = {"type": "input_image", "image_url": "data:image/png;base64,AAAA"}
    response = wire.run([{"role": "user", "content": [data, image]}])
    told = given(response)
    assert str(session_folder(folder, response) / "workspace" / "a.csv") in told["text"]
    assert told["prompt"][1:] == [
        {"type": "image", "mimeType": "image/png", "data": "AAAA"}
    ]


def test_a_plugins_server_and_skill_reach_the_agent(wire):
    metadata = on_harness(wire, plugins=[PLUGIN])
    assert text_of(wire.run(acts(["mcp"]), metadata=metadata)) == TIDE
    assert "skills/knots/SKILL.md" in given(wire.run("Hi", metadata=metadata))["text"]


def test_a_server_on_a_transport_that_the_agent_lacks_is_reported(wire):
    url = "https://tides.invalid/mcp"
    pier = {"name": "pier", "url": url, "headers": {"x-moon": "new"}}
    old = {"name": "old", "url": url, "transport": "sse"}
    metadata = on_harness(wire, mcp_servers=[pier, old])
    response, notices = with_notices(wire, "Hi", metadata=metadata)
    headers = [{"name": "x-moon", "value": "new"}]
    assert given(response)["mcpServers"] == [
        pier | {"type": "http", "headers": headers}
    ]
    assert "'old' is left out" in notices["uhpkit_mcp_server_left_out"]


def test_a_server_that_codex_could_not_start_is_a_notice_and_no_step(wire):
    steps = acts(call("mcp_startup.pier.1", status="failed"))
    response, notices = with_notices(wire, steps, max_step=1)
    assert response["output"] == []
    assert "'pier' did not start" in notices["uhpkit_mcp_server_left_out"]
