"""`uhpkit.testing`, as a harness's author uses it."""

import asyncio
import contextlib
import contextvars
import json
import socket
import subprocess
import sys

import pytest

from uhpkit import Client, TaskFailed, Text, testing
from uhpkit_api.errors import ArgumentError, AuthenticationError, RateLimitedError


async def parrot(task):
    yield Text(" ".join([*(turn.prompt for turn in task.history), task.prompt]))


async def locator(task):
    yield Text(str(task.workspace))


def test_a_task_runs_in_one_line():
    response = testing.run(parrot, "Hello", metadata={"team": "a"})
    assert (response.status, response.output_text) == ("completed", "Hello")
    assert response.metadata.model_extra["team"] == "a"


def test_an_async_test_shares_its_loop_with_the_harness():
    loops = []

    async def agent(task):
        loops.append(asyncio.get_running_loop())
        yield Text(task.prompt)

    async def test():
        assert (await testing.run_async(agent, "Hi")).output_text == "Hi"
        assert loops == [asyncio.get_running_loop()]
        assert asyncio.all_tasks() == {asyncio.current_task()}

    asyncio.run(test())


def test_any_client_can_reach_the_server_with_its_key():
    with testing.Server(parrot) as server:
        first = server.client.run("one")
        with Client(server.url, server.api_key) as other:
            second = other.run("two", previous_response_id=first.id)
        assert second.output_text == "one two"
        with Client(server.url, "wrong") as other, pytest.raises(AuthenticationError):
            other.run("three")


def test_one_server_serves_async_tests_that_each_have_a_loop():
    with testing.Server(parrot) as server:
        for prompt in ("one", "two"):
            assert asyncio.run(server.async_client.run(prompt)).output_text == prompt


def test_a_connection_that_a_harness_keeps_works_in_the_next_test():
    ours, theirs = socket.socketpair()
    kept = []

    async def agent(task):
        if not kept:
            kept.extend(await asyncio.open_connection(sock=ours))
        asyncio.get_running_loop().call_later(0.01, theirs.send, task.prompt.encode())
        yield Text((await kept[0].read(100)).decode())
        if task.prompt == "two":
            kept[1].close()

    with theirs:
        assert testing.run(agent, "one").output_text == "one"
        assert testing.run(agent, "two").output_text == "two"


def test_the_harness_sees_the_context_that_the_server_was_started_in():
    model = contextvars.ContextVar("model", default="real")

    async def agent(task):
        yield Text(model.get())

    token = model.set("fake")
    assert testing.run(agent, "Hi").output_text == "fake"
    model.reset(token)
    assert testing.run(agent, "Hi").output_text == "real"


def test_a_blocking_client_is_refused_where_it_would_wait_for_ever():
    async def test():
        async with testing.Server(parrot) as server:
            with pytest.raises(ArgumentError, match="use async_client"):
                server.client.run("Hi")

    asyncio.run(test())


def test_a_refusal_is_not_retried():
    with testing.Server(parrot, max_requests_per_minute=1) as server:
        server.client.list_harnesses()
        with pytest.raises(RateLimitedError):
            server.client.list_harnesses()


async def broken(task):
    yield Text("So far")
    raise KeyError(task.prompt)


def test_the_harness_exception_is_raised_with_its_traceback():
    with pytest.raises(KeyError, match="city") as caught:
        testing.run(broken, "city")
    assert caught.traceback[-1].name == "broken"
    with pytest.raises(KeyError, match="city"):
        asyncio.run(testing.run_async(broken, "city"))


def test_a_wrong_update_is_raised():
    async def agent(task):
        yield "Hi"

    with pytest.raises(TypeError, match="a harness yields updates"):
        testing.run(agent, "Hi")


def test_a_failed_assertion_does_not_hide_its_cause():
    with pytest.raises(KeyError) as caught, testing.Server(broken) as server:
        assert server.client.run("Hi").status == "completed"
    assert isinstance(caught.value.__context__, AssertionError)


def test_an_interrupt_is_not_replaced():
    with pytest.raises(KeyboardInterrupt), testing.Server(broken) as server:
        server.client.run("Hi")
        raise KeyboardInterrupt


def test_an_exception_stays_with_its_server_which_may_keep_it():
    with (
        testing.Server(parrot),
        testing.Server(broken, raise_exceptions=False) as server,
    ):
        response = server.client.run("Hi")
    assert (response.status, response.error.code) == ("failed", "harness_error")


def test_task_failed_is_a_result():
    async def agent(task):
        yield Text("")
        raise TaskFailed("No such city.")

    response = testing.run(agent, "Hi")
    assert (response.status, response.error.message) == ("failed", "No such city.")


def test_nothing_is_left_behind(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with testing.Server(locator) as server:
        assert server.client.run("Hi").output_text.startswith(str(tmp_path))
        port = int(server.url.rpartition(":")[2])
    assert not list(tmp_path.iterdir())
    socket.create_server(("127.0.0.1", port)).close()
    with pytest.raises(ArgumentError, match="not running"):
        server.client.run("Hi")


def test_leaving_stops_a_task_and_ends_its_stream():
    stopped = []

    async def agent(task):
        try:
            yield Text("Working")
            await asyncio.Event().wait()
        finally:
            stopped.append(task.prompt)

    with contextlib.ExitStack() as outer:
        with testing.Server(agent) as server:
            client = outer.enter_context(Client(server.url, server.api_key))
            stream = outer.enter_context(client.stream("Hi"))
            assert next(stream.text()) == "Working"
        assert stopped == ["Hi"]
        assert stream.final_response().status == "failed"


def test_a_program_ends_though_its_harness_ignores_cancellation():
    program = """
import asyncio, contextlib, sys
from uhpkit import Text, testing

async def agent(task):
    yield Text("Working")
    while True:
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.sleep(1)

with testing.Server(agent) as server, server.client.stream("Hi") as stream:
    print(next(stream.text()), "pytest" in sys.modules)
"""
    said = subprocess.check_output([sys.executable, "-c", program], timeout=60)
    assert said.split() == [b"Working", b"False"]


def test_the_developers_variables_change_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("UHPKIT_DATA_DIR", str(tmp_path / "real"))
    monkeypatch.setenv("UHPKIT_MAX_OUTPUT_BYTES", "1")
    monkeypatch.setenv("UHPKIT_DATABASE", "not a URL")
    monkeypatch.setenv("UHP_API_KEY", "real")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        with testing.Server(parrot) as server:
            assert server.client.run("Hi").output_text == "Hi"
            assert server.api_key != "real"
    assert not list(tmp_path.iterdir())


def test_a_file_gives_harnesses_and_limits_but_not_its_deployment(tmp_path):
    config = tmp_path / "uhpkit.toml"
    config.write_text(f"""
        data_dir = "real"
        database = "postgresql:///real?host={tmp_path}"
        public_url = "https://agents.invalid"
        max_artifacts = 1
        bases.scripted.python = "tests.support.scripted:agent"
        """)
    steps = [["write", "a.txt", "a"], ["write", "b.txt", "b"]]
    with testing.Server(config=config) as server:
        response = server.client.run(json.dumps(steps))
        [citation] = response.output[-1].content[0].annotations
        assert citation.download_url.startswith(server.url)
    assert list(tmp_path.iterdir()) == [config]


def test_a_given_folder_outlasts_the_server(tmp_path):
    server = testing.Server(parrot, data_dir=tmp_path)
    with server:
        first = server.client.run("one")
    with server:
        second = server.client.run("two", previous_response_id=first.id)
    assert second.output_text == "one two"


def test_a_failure_to_start_is_raised_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with (
        pytest.raises(ArgumentError, match="did you mean 'sandbox'"),
        testing.Server(parrot, sandbx=False),
    ):
        pass
    assert not list(tmp_path.iterdir())


def test_a_files_harness_is_imported_outside_any_event_loop(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    (tmp_path / "uhpkit.toml").write_text('bases.own.python = "self_starter:agent"')
    (tmp_path / "self_starter.py").write_text("""
import asyncio, uhpkit

GREETING = asyncio.run(asyncio.sleep(0, "Hello"))

async def agent(task):
    yield uhpkit.Text(GREETING)
""")
    with testing.Server(config=tmp_path / "uhpkit.toml") as server:
        assert server.client.run("Hi").output_text == "Hello"


def test_an_exit_in_a_subtask_is_raised_and_hangs_nothing():
    async def leave():
        sys.exit(3)

    async def agent(task):
        yield Text(await asyncio.create_task(leave()))

    with pytest.raises(SystemExit):
        testing.run(agent, "Hi")
    assert testing.run(parrot, "Hi").output_text == "Hi"
