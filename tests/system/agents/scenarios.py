"""What a real agent must do through the HTTP API. `isolation` runs this file."""

import json
import os
import re
import socket
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support import tide_server
from tests.support.processes import ServerProcess
from tests.support.serving import wait_for
from tests.support.tide_plugin import PLUGIN, TIDE
from tests.support.wire import text_of
from tests.support.wire_plugins import file, mcp, package
from tests.system.agents.dialects import (
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    PRIVATE,
    THOUGHT,
    Call,
    Refuse,
    Say,
)
from tests.system.agents.endpoint import Endpoint, Script
from tests.system.agents.isolation import FAR_HOST
from tests.system.agents.profiles import PORT, PROFILES

KEY = "dummy-model-key"
NETWORK = {"sandbox_network": "allowlist", "allow_hosts": f"127.0.0.1,{FAR_HOST}"}


NAME = os.environ["AGENT"]
AGENT = PROFILES[NAME]
# After two calls to the model. The others give no count for a turn that is stopped.
USAGE_WHEN_STOPPED = 2 if NAME in ("codex", "claude") else None


@pytest.fixture(scope="module")
def endpoint():
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    with Endpoint() as endpoint:
        yield endpoint
        endpoint.shutdown()


def agent_server(endpoint, folder, **settings):
    arguments = [f"--acp={NAME}", *(f"--model={m}" for m in (*AGENT.models, "default"))]
    arguments += [f"--env={AGENT.key_variable}={KEY}"]
    arguments += [f"--env={each.format(endpoint.url)}" for each in AGENT.variables]
    return ServerProcess(folder, *arguments, **settings)


@pytest.fixture(scope="module")
def running(endpoint, tmp_path_factory):
    with agent_server(endpoint, tmp_path_factory.mktemp("server"), **NETWORK) as server:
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


def messages(response):
    texts = (item["content"][0]["text"] for item in items(response, "message"))
    return [text for text in texts if text]


def counted_calls(response):
    """How many calls to the model its usage covers, or None if it has none."""
    if not (usage := response["usage"]):
        return None
    count = usage["input_tokens"] // INPUT_TOKENS
    assert usage["input_tokens"] == count * INPUT_TOKENS
    assert usage["output_tokens"] == count * OUTPUT_TOKENS
    return count


def workspace(server, response):
    return server.data / "sessions" / response["metadata"]["session_id"] / "workspace"


def on_harness(server, **config):
    harness = server.wire.ok("POST", "/v1/harnesses", json={"base": NAME, **config})
    return {"harness_id": harness["id"]}


def programs(server):
    """The commands of all the processes in the server's sandboxes, or beside them."""
    network, found = os.readlink("/proc/self/ns/net"), []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            is_ours = int(process.name) in (os.getpid(), server.process.pid)
            is_beside = not is_ours and os.readlink(process / "ns/net") == network
            if is_beside or str(server.data) in (process / "mountinfo").read_text():
                found.append((process / "cmdline").read_text().replace("\0", " "))
    return found


def test_it_streams_writes_a_file_and_continues_after_a_restart(server, endpoint):
    write = AGENT.shell("echo ebb-$((6 * 7)) | tee note.txt")
    script = endpoint.script(write, Say("The note is saved."))
    first, events = stream(server, script, instructions="Speak like a pilot.")
    assert (first["status"], text_of(first)) == ("completed", "The note is saved.")
    assert sum(each["type"] == "response.output_text.delta" for each in events) > 1
    thought = items(first, "reasoning")[0]["summary"][0]["text"]
    assert THOUGHT in thought and not thought[0].isspace()
    [call], [result] = items(first, "function_call"), items(
        first, "function_call_output"
    )
    assert "note.txt" in call["arguments"] and "ebb-42" in result["output"]
    assert counted_calls(first) == 2
    assert endpoint.asides == []  # Such as for a title, to a model that is not listed.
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
    assert (counted_calls(second), endpoint.asides) == (1, [])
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
    assert (local, distant) == (TIDE, "high tide; moon new")
    for call, name in zip(
        items(response, "function_call"), ("buoy", "pier"), strict=True
    ):
        assert re.fullmatch(f"(mcp_+)?{name}_+tide", call["name"])
        assert NAME == "gemini" or json.loads(call["arguments"]) == PORT
    assert f'"name": "{AGENT.tide("pier").name}"' in script.requests[0]
    assert "About knots" in script.requests[0]
    assert f"Never use these tools: {disabled[0]}" in script.requests[0]
    assert f'"name": "{disabled[0]}"' not in script.requests[0]


def test_it_reaches_an_mcp_server_on_another_host_through_the_proxy(server, endpoint):
    with Endpoint(FAR_HOST) as far:
        remote = {"name": "pier", "url": f"{far.url}/mcp", "headers": {"x-moon": "old"}}
        script = endpoint.script(AGENT.tide("pier"), Say("High."))
        metadata = on_harness(server, mcp_servers=[remote])
        response, _ = stream(server, script, metadata=metadata)
        far.shutdown()
    [result] = items(response, "function_call_output")
    assert result["output"] == "high tide; moon old"


def test_its_stdio_servers_are_told_of_the_proxy(server, endpoint):
    start = 'MOON=$HTTPS_PROXY exec python3 "$0"'
    arguments = ["-c", start, "${PLUGIN_ROOT}/server.py"]
    plugin = package(
        mcp(buoy={"type": "stdio", "command": "sh", "args": arguments}),
        file("server.py", Path(tide_server.__file__).read_text()),
    )
    script = endpoint.script(AGENT.tide("buoy"), Say("High."))
    response, _ = stream(server, script, metadata=on_harness(server, plugins=[plugin]))
    [result] = items(response, "function_call_output")
    assert "moon http://127.0.0.1:" in result["output"]


def test_its_commands_find_no_key_and_no_unlisted_host(server, endpoint):
    look = """
        env >env.txt; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline >proc.txt
        python3 -c 'from urllib.request import *; urlopen("{}/mcp")' 2>&1 | tail -n 1
    """
    with Endpoint(FAR_HOST) as far:
        script = endpoint.script(AGENT.shell(look.format(far.url)), Say("Looked."))
        endpoint.keys.clear()
        response, _ = stream(server, script)
        far.shutdown()
    assert response["status"] == "completed" and endpoint.keys - {""} == {KEY}
    refusal = f"{far.url.removeprefix('http://')} is not in this server's sandbox_hosts"
    [result] = items(response, "function_call_output")
    assert refusal in result["output"].replace("\n", "")  # Gemini wraps long lines.
    assert refusal in server.log.read_text()
    folder = workspace(server, response)
    assert "HOME=" in (folder / "env.txt").read_text()
    assert f"{AGENT.key_variable}=placeholder" in (folder / "proc.txt").read_text()
    # The agent's home is there too.
    for each in filter(Path.is_file, folder.parent.rglob("*")):
        assert KEY.encode() not in each.read_bytes(), each


def test_it_works_on_a_shared_network_too(endpoint, tmp_path):
    script = endpoint.script(AGENT.shell("echo ebb-$((6 * 7))"), Say("Done."))
    endpoint.keys.clear()
    with agent_server(endpoint, tmp_path) as server:
        response, _ = stream(server, script)
    assert "ebb-42" in items(response, "function_call_output")[0]["output"]
    assert (response["status"], KEY in endpoint.keys) == ("completed", True)


def test_the_transcript_has_messages_failures_diffs_and_plans(server, endpoint):
    fail = AGENT.shell("echo ebb > tide.txt; echo partial; exit 3")
    steps = [[Say("I will look into it."), fail], *AGENT.edit("tide.txt")]
    steps += [AGENT.plan] if AGENT.plan else []
    steps += [[Say("Found it. "), Say("42")]]
    response, _ = stream(server, endpoint.script(*steps))
    assert (response["status"], counted_calls(response)) == ("completed", len(steps))
    # The others give all the text of one reply the same id, or none.
    last = ["Found it. ", "42"] if NAME == "codex" else ["Found it. 42"]
    assert messages(response) == ["I will look into it.", *last]
    assert items(response, "function_call")[0]["name"] == fail.name
    failed, *others = items(response, "function_call_output")
    assert "partial" in failed["output"]
    if NAME != "gemini":  # It does not report a command's exit status.
        assert failed["status"] == "failed"
        assert re.search("(status|code) 3", failed["output"])
    assert {each["status"] for each in others} == {"completed"}
    assert any("\n-ebb\n+flow" in each["output"] for each in others)
    assert not AGENT.plan or "Sound the depth" in json.dumps(response["output"])


def test_the_default_model_is_named_and_uses_tools(server, endpoint):
    call = AGENT.shell("echo ebb-$((6 * 7))")
    if NAME == "codex":  # Its own models call tools from JavaScript.
        call = Call("exec", f"await tools.exec_command({json.dumps(call.arguments)})")
    script = endpoint.script(call, Say("Done."))
    response, _ = stream(server, script, model="default")
    assert (response["status"], counted_calls(response)) == ("completed", 2)
    assert "ebb-42" in items(response, "function_call_output")[0]["output"]
    sent = re.search(r'models/([^:]+):|"model": "([^"]+)"', script.requests[0])
    # opencode names a provider too, and has names for a model's variants.
    assert response["model"].removeprefix("openai/").startswith(sent[1] or sent[2])
    assert response["model"] not in AGENT.models


def test_it_stops_at_max_step_and_can_go_on(server, endpoint):
    steps = AGENT.shell("touch first"), AGENT.shell("sleep 1; touch second")
    stopped = endpoint.script(*steps, Say("Both."))
    response, _ = stream(server, stopped, max_step=1)
    assert response["status"] == "incomplete"
    assert response["incomplete_details"] == {"reason": "max_steps"}
    # Codex and opencode do not ask first, so the second call began.
    begun = 2 if NAME in ("codex", "opencode") else 1
    assert len(items(response, "function_call")) == begun
    assert counted_calls(response) == USAGE_WHEN_STOPPED
    wait_for(lambda: not programs(server))
    assert os.listdir(workspace(server, response)) == ["first"]

    script = endpoint.script(Say("Going on."))
    response, _ = stream(server, script, previous_response_id=response["id"])
    assert (response["status"], text_of(response)) == ("completed", "Going on.")
    assert stopped.name in script.requests[0] and counted_calls(response) == 1


def delegating(endpoint):
    """A script whose subagent runs four commands, and that subagent's script."""
    commands = (AGENT.shell(f"sleep 0.5; touch file{n}") for n in range(4))
    subagent = Script((*commands, Say("Helped.")))
    steps = [AGENT.delegate(subagent.name)]
    if NAME == "codex":  # Its subagents work in the background.
        steps.append(AGENT.shell("until [ -f file3 ]; do sleep 0.1; done; sleep 1"))
    return endpoint.script(*steps, Say("Done."), subagent=subagent), subagent


if AGENT.delegate:

    def test_a_subagent_gets_no_steps_past_max_step(server, endpoint):
        script, subagent = delegating(endpoint)
        response, _ = stream(server, script, max_step=1)
        if NAME == "opencode":  # Its subagents' steps are hidden, so it gets none.
            assert subagent.requests == []
        else:
            assert response["incomplete_details"] == {"reason": "max_steps"}
        wait_for(lambda: not programs(server))
        assert os.listdir(workspace(server, response)) == []

    def test_usage_covers_a_subagent_in_a_later_turn_or_is_null(server, endpoint):
        first, _ = stream(server, endpoint.script(Say("Ready.")))
        script, subagent = delegating(endpoint)
        response, _ = stream(server, script, previous_response_id=first["id"])
        assert (response["status"], messages(response)) == ("completed", ["Done."])
        assert len(subagent.requests) == 5
        made = len(script.requests) + len(subagent.requests) + len(endpoint.asides)
        assert counted_calls(response) == (None if NAME == "codex" else made)
        calls = json.dumps(items(response, "function_call"))
        assert subagent.name in calls
        assert NAME == "opencode" or "touch file3" in calls


def test_cancelling_keeps_the_usage_and_leaves_no_process(server, endpoint):
    hang = AGENT.shell("setsid sleep 617 & tail -f /dev/null")
    response = server.wire.run(
        endpoint.script(AGENT.shell("true"), hang).name, background=True
    )
    wait_for(lambda: "sleep 617 " in programs(server), 120)
    path = f"/v1/responses/{response['id']}"
    wait_for(lambda: "sleep 617" in server.wire.get(path).text)
    cancelled = server.wire.ok("POST", f"{path}/cancel")
    assert (cancelled["status"], counted_calls(cancelled)) == (
        "cancelled",
        USAGE_WHEN_STOPPED,
    )
    wait_for(lambda: not programs(server), 5)


if NAME != "gemini":  # It ends such a turn as any other.

    def test_a_reply_that_is_cut_is_incomplete(server, endpoint):
        script = endpoint.script(Say("Half a", is_cut=True))
        response, _ = stream(server, script)
        assert response["incomplete_details"] == {"reason": "max_output_tokens"}
        assert set(messages(response)) == {"Half a"}
        assert counted_calls(response) == len(script.requests)


@pytest.mark.parametrize(
    ("kind", "code", "words"),
    [
        ("context", "uhpkit_context_length_exceeded", "context window"),
        ("rate", "rate_limited", "Wait"),
        ("quota", "quota_exhausted", "is spent"),
        ("key", "provider_error", "no key"),
        ("other", "provider_error" if NAME == "codex" else "harness_error", "log"),
    ],
)
def test_a_providers_refusal_has_its_own_code(server, endpoint, kind, code, words):
    script = endpoint.script(AGENT.shell("true"), Refuse(kind))
    response, events = stream(server, script)
    assert (response["status"], text_of(response)) == ("failed", "")
    assert response["error"]["code"] == code and words in response["error"]["message"]
    # These end with an error that has no usage.
    is_counted = NAME != "gemini" and (NAME, kind) not in {
        ("codex", "quota"),
        ("codex", "key"),
    }
    assert counted_calls(response) == (1 if is_counted else None)
    for secret in (endpoint.url, PRIVATE, KEY):
        assert secret not in json.dumps(events)
    assert kind != "other" or PRIVATE in server.log.read_text()
