"""What a real agent must do through the HTTP API. `isolation` runs this file."""

import json
import os
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support.processes import ServerProcess
from tests.support.serving import wait_for
from tests.support.tide_plugin import PLUGIN, TIDE
from tests.support.wire import text_of
from tests.system.agents.dialects import INPUT_TOKENS, THOUGHT, Call, Say
from tests.system.agents.endpoint import Endpoint, Refuse

KEY = "dummy-model-key"


class Agent(NamedTuple):
    key_variable: str
    url_variable: str
    models: tuple[str, str]
    shell: Callable[[str], Call]
    tide: Callable[[str], Call]
    """Calls the tool of the MCP server with this name."""
    blockable: str | None
    """A tool that the model is no longer offered once it is disabled."""


NAME = os.environ["AGENT"]
AGENT = {
    "codex": Agent(
        "OPENAI_API_KEY",
        "OPENAI_BASE_URL={}/v1",
        ("model-one", "model-two"),
        lambda line: Call("exec_command", {"cmd": line}),
        lambda server: Call("tide", {"port": "Leith"}, f"mcp__{server}"),
        None,
    ),
    "claude": Agent(
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_BASE_URL={}",
        ("model-one", "model-two"),
        lambda line: Call("Bash", {"command": line}),
        lambda server: Call(f"mcp__{server}__tide", {"port": "Leith"}),
        "WebFetch",
    ),
    "gemini": Agent(
        "GEMINI_API_KEY",
        "GOOGLE_GEMINI_BASE_URL={}",
        ("model-one", "model-two"),
        lambda line: Call("run_shell_command", {"command": line}),
        lambda server: Call(f"mcp_{server}_tide", {"port": "Leith"}),
        "web_fetch",
    ),
    "opencode": Agent(
        "OPENAI_API_KEY",
        "OPENAI_BASE_URL={}/v1",
        ("openai/model-one", "openai/model-two"),
        lambda line: Call("bash", {"command": line, "description": "Run it"}),
        lambda server: Call(f"{server}_tide", {"port": "Leith"}),
        "webfetch",
    ),
}[NAME]


@pytest.fixture(scope="module")
def endpoint():
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    with Endpoint() as endpoint:
        yield endpoint
        endpoint.shutdown()


@pytest.fixture(scope="module")
def running(endpoint, tmp_path_factory):
    arguments = [f"--acp={NAME}", *(f"--model={m}" for m in (*AGENT.models, "default"))]
    arguments += [f"--env={AGENT.key_variable}={KEY}"]
    arguments += [f"--env={AGENT.url_variable.format(endpoint.url)}"]
    folder = tmp_path_factory.mktemp("server")
    with ServerProcess(folder, *arguments, allow_hosts="127.0.0.1") as server:
        yield server


@pytest.fixture
def server(running):
    yield running
    print(running.log.read_text())


def stream(server, script, words="", **fields):
    """The final response, and all the events."""
    server.wire.timeout = 120
    with server.wire.streamed(f"{script.name} {words}", **fields) as events:
        events = list(events)
    return events[-1]["response"], events


def items(response, kind):
    return [item for item in response["output"] if item["type"] == kind]


def codes(events):
    return [event["code"] for event in events if event["type"] == "error"]


def on_harness(server, **config):
    harness = server.wire.ok("POST", "/v1/harnesses", json={"base": NAME, **config})
    return {"harness_id": harness["id"]}


def programs(server):
    """The commands of all the processes in this network, but for the tests' own."""
    network, found = os.readlink("/proc/self/ns/net"), []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            is_ours = int(process.name) in (os.getpid(), server.process.pid)
            if not is_ours and os.readlink(process / "ns/net") == network:
                found.append((process / "cmdline").read_text().replace("\0", " "))
    return found


def test_it_streams_writes_a_file_and_continues_after_a_restart(server, endpoint):
    write = AGENT.shell("echo ebb-$((6 * 7)) | tee note.txt")
    script = endpoint.script(write, Say("The note is saved."))
    first, events = stream(server, script, instructions="Speak like a pilot.")
    assert (first["status"], text_of(first)) == ("completed", "The note is saved.")
    assert sum(each["type"] == "response.output_text.delta" for each in events) > 1
    assert THOUGHT in json.dumps(items(first, "reasoning"))
    [call], [result] = items(first, "function_call"), items(
        first, "function_call_output"
    )
    assert "note.txt" in call["arguments"] and "ebb-42" in result["output"]
    counted_calls = 1 if NAME == "opencode" else 2
    assert first["usage"]["input_tokens"] == counted_calls * INPUT_TOKENS
    assert "Speak like a pilot." in script.requests[0]
    assert "model-one" in script.requests[0] and KEY in endpoint.keys
    if AGENT.blockable:  # Or its absence, once disabled, would prove nothing.
        assert f'"name": "{AGENT.blockable}"' in script.requests[0]
    [citation] = items(first, "message")[-1]["content"][0]["annotations"]
    assert server.wire.get(citation["download_url"]).content == b"ebb-42\n"

    server.kill()
    server.start()
    script = endpoint.script(Say("Still here."))
    second, events = stream(
        server,
        script,
        previous_response_id=first["id"],
        model=AGENT.models[1],
        instructions="Speak like a diver.",
    )
    assert (second["status"], text_of(second)) == ("completed", "Still here.")
    assert "uhpkit_session_restarted" not in codes(events)
    assert second["usage"]["input_tokens"] == INPUT_TOKENS
    # Only the agent's own session has the tool's output.
    assert "ebb-42" in script.requests[0]
    assert "Speak like a diver." in script.requests[0]
    assert (
        '"model": "model-two"' in script.requests[0]
        or "/model-two:" in script.requests[0]
    )


def test_it_gets_skills_and_mcp_servers_but_no_disabled_tool(server, endpoint):
    remote = {
        "name": "pier",
        "url": f"{endpoint.url}/mcp",
        "headers": {"x-moon": "new"},
    }
    disabled = [AGENT.blockable or "web_search"]
    metadata = on_harness(
        server, plugins=[PLUGIN], mcp_servers=[remote], disabled_tools=disabled
    )
    script = endpoint.script(AGENT.tide("buoy"), AGENT.tide("pier"), Say("High."))
    response, _ = stream(server, script, metadata=metadata)
    assert response["status"] == "completed"
    local, distant = (
        each["output"] for each in items(response, "function_call_output")
    )
    assert TIDE in local and "moon new" in distant
    assert all("tide" in call["name"] for call in items(response, "function_call"))
    assert "About knots" in script.requests[0]
    assert f"Never use these tools: {disabled[0]}" in script.requests[0]
    assert f'"name": "{disabled[0]}"' not in script.requests[0]


def test_it_stops_at_max_step_and_can_go_on(server, endpoint):
    steps = AGENT.shell("touch first"), AGENT.shell("sleep 1; touch second")
    stopped = endpoint.script(*steps, Say("Both."))
    response, _ = stream(server, stopped, max_step=1)
    assert response["status"] == "incomplete"
    assert response["incomplete_details"] == {"reason": "max_steps"}
    assert len(items(response, "function_call")) == 1
    wait_for(lambda: not programs(server))
    session = server.data / "sessions" / response["metadata"]["session_id"]
    assert os.listdir(session / "workspace") == ["first"]

    script = endpoint.script(Say("Going on."))
    response, _ = stream(server, script, previous_response_id=response["id"])
    assert (response["status"], text_of(response)) == ("completed", "Going on.")
    assert stopped.name in script.requests[0]


def test_cancelling_leaves_no_process(server, endpoint):
    script = endpoint.script(AGENT.shell("setsid sleep 617 & tail -f /dev/null"))
    response = server.wire.run(script.name, background=True)
    wait_for(lambda: "sleep 617 " in programs(server), 120)
    cancelled = server.wire.ok("POST", f"/v1/responses/{response['id']}/cancel")
    assert cancelled["status"] == "cancelled"
    wait_for(lambda: not programs(server), 5)


def test_an_error_of_the_default_model_fails_the_task(server, endpoint):
    script = endpoint.script(Refuse)
    response, events = stream(server, script, model="default")
    assert script.requests and "model-one" not in script.requests[0]
    assert (response["status"], text_of(response)) == ("failed", "")
    assert endpoint.url not in json.dumps(events)
    assert Refuse.MESSAGE in server.log.read_text()
