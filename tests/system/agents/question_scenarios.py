"""How a real agent asks, awaits approval, resumes and branches. `isolation` runs this."""

import json
import os

import pytest

from tests.support.processes import ServerProcess
from tests.support.serving import wait_for
from tests.support.wire import text_of
from tests.system.agents import scenarios
from tests.system.agents.dialects import Say
from tests.system.agents.scenarios import (
    AGENT,
    KEY,
    NAME,
    NETWORK,
    counted_calls,
    items,
    on_harness,
    stream,
    workspace,
)

endpoint = scenarios.endpoint
SECRET = "swordfish-4711"
# It also lists the files that have it now, as a killed agent would leave those behind.
READ_SECRET = (
    "printenv UHP_ANSWER | rev > seen; printenv UHP_ANSWER | grep -rlFf - ~ >> seen"
)


def serve(endpoint, folder, *flags):
    arguments = [f"--acp={NAME}", f"--model={AGENT.models[0]}", *flags]
    arguments += [f"--env={AGENT.key_variable}={KEY}"]
    arguments += [f"--env={each.format(endpoint.url)}" for each in AGENT.variables]
    with ServerProcess(folder, *arguments, **NETWORK) as server:
        server.wire.timeout = 120
        yield server
        print(server.log.read_text())


@pytest.fixture(scope="module")
def asking(endpoint, tmp_path_factory):
    yield from serve(endpoint, tmp_path_factory.mktemp("asking"), "--ask")


@pytest.fixture(scope="module")
def approving(endpoint, tmp_path_factory):
    yield from serve(
        endpoint, tmp_path_factory.mktemp("approving"), "--ask", "--approve"
    )


def ask_user(**arguments):
    call = AGENT.tide("uhpkit")
    name = "uhp_ask_user" if NAME == "gemini" else "ask_user"
    return call._replace(name=call.name.replace("tide", name), arguments=arguments)


def shell(line):
    """A command for which the agent requests permission."""
    call = AGENT.shell(line)
    if NAME != "codex":
        return call
    more = {"sandbox_permissions": "require_escalated", "justification": "It writes."}
    return call._replace(arguments=call.arguments | more)


def question_of(response):
    assert response["incomplete_details"] == {"reason": "input_required"}, response
    return items(response, "input_request")[-1]


def answer(server, response, value, script):
    """Answer a response's question, and have the model go on with this script."""
    item = {"type": "input_response", "answer": value}
    item["input_request_id"] = question_of(response)["id"]
    return server.wire.run(
        [item], previous_response_id=response["id"], instructions=script.name
    )


def test_it_asks_and_goes_on_in_its_own_session(asking, endpoint):
    options = [{"id": "red", "label": "Red"}, {"id": "teal", "label": "Teal"}]
    bad = ask_user(kind="choice", prompt="Which?")
    good = ask_user(kind="choice", prompt="Which?", options=options)
    script = endpoint.script(
        AGENT.shell("echo ebb-$((6 * 7))"), bad, good, Say("Asked.")
    )
    first, _ = stream(asking, script)
    assert (question_of(first)["options"], counted_calls(first)) == (options, 4)
    assert "two or more options" in script.requests[2]
    names = [each["name"] for each in items(first, "function_call")]
    assert [name.endswith("_ask_user") for name in names] == [False, True, True]

    script = endpoint.script(Say("Teal it is."))
    second = answer(asking, first, "teal", script)
    assert (second["status"], counted_calls(second)) == ("completed", 1)
    assert "ebb-42" in script.requests[0]  # Only its own session has that.


def test_its_shell_reads_a_secret_that_nothing_keeps(asking, endpoint):
    ask = ask_user(kind="secret", prompt="Password?")
    first, _ = stream(asking, endpoint.script(ask, Say("Asked.")))
    script = endpoint.script(AGENT.shell(READ_SECRET), Say("Read."))
    second = answer(asking, first, SECRET, script)
    assert (workspace(asking, second) / "seen").read_text() == f"{SECRET[::-1]}\n"
    assert "UHP_ANSWER" in script.requests[0] and SECRET not in "".join(script.requests)
    files = [each for each in asking.data.rglob("*") if each.is_file()]
    assert [each for each in files if SECRET.encode() in each.read_bytes()] == []


def test_yes_allows_one_call_once_and_no_allows_none(approving, endpoint):
    append = shell(f"true {'far ' * 100}; echo ebb >> tide.txt")
    response, _ = stream(approving, endpoint.script(append, Say("Done.")))
    question, folder = question_of(response), workspace(approving, response)
    assert (
        question["kind"] == "confirm" and "echo ebb >> tide.txt" in question["prompt"]
    )
    assert os.listdir(folder) == []
    response = answer(
        approving, response, "yes", endpoint.script(append, append, Say("2"))
    )
    assert (folder / "tide.txt").read_text() == "ebb\n"
    response = answer(
        approving, response, "no", endpoint.script(append, Say("Anyway."))
    )
    assert question_of(response) and (folder / "tide.txt").read_text() == "ebb\n"


def test_a_plain_command_writes_nothing_without_approval(approving, endpoint):
    script = endpoint.script(AGENT.shell("touch unasked"), Say("Done."))
    response, _ = stream(approving, script)
    assert script.requests and os.listdir(workspace(approving, response)) == []


def test_approval_covers_an_mcp_call_and_its_arguments(approving, endpoint):
    remote = {
        "name": "pier",
        "url": f"{endpoint.url}/mcp",
        "headers": {"x-moon": "new"},
    }
    metadata = on_harness(approving, mcp_servers=[remote])
    leith, oban = (
        AGENT.tide("pier")._replace(arguments={"port": "far " * 100 + name})
        for name in ("Leith", "Oban")
    )
    response, _ = stream(approving, endpoint.script(leith, Say("1")), metadata=metadata)
    assert "Leith" in question_of(response)["prompt"]
    response = answer(approving, response, "yes", endpoint.script(oban, Say("2")))
    assert "Oban" in question_of(response)["prompt"]
    assert "high tide" not in json.dumps(response)
    # Its own question needs no approval.
    script = endpoint.script(oban, ask_user(kind="free_text", prompt="More?"), Say("3"))
    response = answer(approving, response, "yes", script)
    assert "high tide" in json.dumps(response)
    assert question_of(response)["prompt"] == "More?"


def test_a_branch_knows_the_turns_before_it_and_no_later_one(asking, endpoint):
    early = endpoint.script(Say("Ebbing."))
    first, _ = stream(asking, early)
    late = endpoint.script(Say("Flowing."))
    stream(asking, late, previous_response_id=first["id"])
    script = endpoint.script(Say("Elsewhere."))
    response, _ = stream(asking, script, previous_response_id=first["id"], branch=True)
    assert (response["status"], text_of(response)) == ("completed", "Elsewhere.")
    assert early.name in script.requests[0] and "Ebbing." in script.requests[0]
    assert late.name not in script.requests[0]


def test_a_resumed_turn_knows_what_was_interrupted(asking, endpoint):
    cut = endpoint.script(AGENT.shell("touch begun; sleep 617"))
    first = asking.wire.run(cut.name, background=True)
    wait_for((workspace(asking, first) / "begun").exists, 120)
    asking.kill()
    asking.start()
    asking.wire.timeout = 120
    script = endpoint.script(Say("Going on."))
    response = asking.wire.run(
        [{"type": "resume"}], previous_response_id=first["id"], instructions=script.name
    )
    assert (response["status"], text_of(response)) == ("completed", "Going on.")
    assert cut.name in script.requests[0]
