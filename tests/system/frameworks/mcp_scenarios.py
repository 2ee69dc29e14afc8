"""A task's MCP servers and skills, as both frameworks' agents get them."""

import base64
import socket
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.support import wire_plugins
from tests.support.serving import serving, wait_for
from tests.support.tide_plugin import PLUGIN, TIDE
from tests.system.frameworks import mcp_server
from tests.system.frameworks.model import Call, Reply
from tests.system.frameworks.transcripts import notices, results, transcript
from uhpkit import testing
from uhpkit_api import models


def plugin(*files, **servers):
    return wire_plugins.package(wire_plugins.mcp(**servers), *files)


def python(*arguments):
    return {"type": "stdio", "command": "python3", "args": list(arguments)}


HARBOUR = plugin(
    wire_plugins.file("harbour.py", Path(mcp_server.__file__).read_text()),
    harbour=python("${PLUGIN_ROOT}/harbour.py"),
)


@pytest.fixture(autouse=True)
def python_with_the_sdk(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")


@contextmanager
def conversation(base, max_output_bytes=None, **configuration):
    limit = {"max_output_bytes": max_output_bytes}
    with testing.Server(base, allow_hosts=["127.0.0.1"], **limit) as server:
        body = models.HarnessCreate(name="equipped", base=base.name, **configuration)
        harness = server.client.create_harness(body)
        yield server.client.conversation(harness_id=harness.id)


def processes_with(text):
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [file] if text.encode() in file.read_bytes() else []
        except OSError:
            continue
    return found


def test_a_plugins_stdio_server_and_skill_are_used(framework, model):
    model.will(
        Reply("", Call("read_skill", {"skill": "knots"})),
        Reply("", Call("mcp__buoy__tide", {"port": "Oslo"})),
        Reply("High."),
    )
    with conversation(framework.harness(), plugins=[PLUGIN]) as chat:
        response = chat.run("The tide?")
    _, skill, *rest = transcript(response)
    assert "About knots" in skill[1]
    assert rest == [
        ("calls", "mcp__buoy__tide", {"port": "Oslo"}),
        ("gets", TIDE),
        ("says", "High."),
    ]
    assert model.was_sent("Tells the tide.") and model.was_sent(TIDE)


def test_only_a_skills_own_files_can_be_read(framework, model):
    wrong = [{"skill": "knots", "file": "../../plugin.json"}, {"skill": "sails"}, {}]
    model.will(Reply("", *(Call("read_skill", each) for each in wrong)), Reply("No."))
    with conversation(framework.harness(), plugins=[PLUGIN]) as chat:
        response = chat.run("Read.")
    assert [kind for kind, _ in results(response)] == ["fails"] * 3
    assert model.was_sent("It has: SKILL.md")


@pytest.mark.parametrize("transport", ["streamable-http", "sse"])
def test_a_plugins_remote_server_gets_its_headers(framework, model, transport):
    is_sse, server = transport == "sse", mcp_server.server
    model.will(Reply("", Call("mcp__pier__moon")), Reply("New."))
    with serving(server.sse_app() if is_sse else server.streamable_http_app()) as url:
        address = f"{url}/sse" if is_sse else f"{url}/mcp"
        pier = {"type": transport, "url": address, "headers": {"x-moon": "new"}}
        with conversation(framework.harness(), plugins=[plugin(pier=pier)]) as chat:
            assert results(chat.run("The moon?")) == [("gets", "new")]


def test_errors_long_results_and_images_come_through(framework, model):
    with conversation(framework.harness(), plugins=[HARBOUR]) as chat:
        model.will(Reply("Hello."))
        chat.run("Hello.")
        [chart] = (name for name in model.tool_names() if "chart" in name)
        assert chart.startswith("mcp__harbour__chart_of_the_harbour_")
        calls = [
            Call("mcp__harbour__sink"),
            Call("mcp__harbour__moon", "[1]"),
            Call("mcp__harbour__logbook"),
            Call(chart),
        ]
        model.will(*(Reply("", call) for call in calls), Reply("Done."), Reply("Yes."))
        sunk, malformed, long, image = results(chat.run("Try them."))
        assert chat.run("Sure?").status == "completed"
    assert sunk[0] == "fails" and "The boat sank." in sunk[1]
    assert (malformed[0], long) == ("fails", ("gets", "é" * 200_000))
    assert image == ("gets", "[image/png]")
    assert model.was_sent(
        f"data:image/png;base64,{base64.b64encode(b'pixels').decode()}"
    )


def test_servers_that_cannot_be_reached_give_notices(framework, model, caplog):
    model.will(Reply("", Call("mcp__buoy__tide")), Reply("High."))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        broken = plugin(
            absent={"type": "stdio", "command": "no-such-program"},
            crashing=python("-c", "import no_such_module"),
            http={"type": "streamable-http", "url": url},
            sse={"type": "sse", "url": url},
        )
        broken["files"][0] = wire_plugins.package(name="broken")["files"][0]
        with conversation(framework.harness(), plugins=[broken, PLUGIN]) as chat:
            response = chat.run("The tide?")
    assert (response.status, results(response)) == ("completed", [("gets", TIDE)])
    named = [message.split("'")[1] for message in notices(response)]
    assert named == ["absent", "crashing", "http", "sse"]
    assert "No module named" in caplog.text


def test_a_stdio_server_that_dies_fails_only_its_calls(framework, model, caplog):
    calls = [Call("mcp__harbour__die"), Call("mcp__harbour__moon")]
    model.will(*(Reply("", call) for call in calls), Reply("Lost."))
    with conversation(framework.harness(), plugins=[HARBOUR]) as chat:
        response = chat.run("Try them.")
    assert [kind for kind, _ in results(response)] == ["fails", "fails"]
    assert response.status == "completed" and "Out of fuel." in caplog.text


def test_a_stdio_server_with_an_endless_line_is_stopped(framework, model, caplog):
    endless = plugin(endless=python("-c", "while 1: print(end='x' * 999)"))
    model.will(Reply("Alone."))
    with conversation(framework.harness(), 100_000, plugins=[endless]) as chat:
        assert chat.run("Try it.").status == "completed"
    assert "It sent a message that is too long." in caplog.text


def test_a_remote_server_that_goes_fails_only_its_calls(framework, model):
    with ExitStack() as remote:

        def stop_server() -> str:
            remote.close()
            return "stopped"

        url = remote.enter_context(serving(mcp_server.server.streamable_http_app()))
        calls = [Call("stop_server"), Call("mcp__pier__moon"), Call("mcp__pier__moon")]
        model.will(*(Reply("", call) for call in calls), Reply("Lost."))
        pier = {"name": "pier", "url": f"{url}/mcp"}
        with conversation(framework.harness(stop_server), mcp_servers=[pier]) as chat:
            response = chat.run("Try them.")
    assert [kind for kind, _ in results(response)] == ["gets", "fails", "fails"]
    assert response.status == "completed"


def test_a_tool_is_disabled_by_either_of_its_names(framework, model):
    model.will(Reply("Hello."))
    disabled = ["die", "mcp__harbour__sink", "chart.of/the harbour"]
    with conversation(
        framework.harness(), plugins=[HARBOUR], disabled_tools=disabled
    ) as chat:
        chat.run("Hello.")
    assert model.tool_names() == {"mcp__harbour__moon", "mcp__harbour__logbook"}


def test_cancelling_ends_a_server_that_never_answers(framework, model, tmp_path):
    mark = str(tmp_path)
    mute = plugin(mute=python("-c", "import time; time.sleep(600)", mark))
    with (
        conversation(framework.harness(), plugins=[mute]) as chat,
        chat.stream("Hello.") as stream,
    ):
        wait_for(lambda: processes_with(mark))
        stream.cancel()
        assert stream.final_response().status == "cancelled"
        wait_for(lambda: not processes_with(mark))
    assert not model.requests
