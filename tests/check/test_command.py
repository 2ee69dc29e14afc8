import asyncio
import json
import signal
import socket
import subprocess
from xml.etree import ElementTree

import pytest

from tests.check.faults.core import TASK
from tests.check.faults.injection import answering, on
from tests.support.generating import uhpkit
from tests.support.processes import KEY, UHPKIT
from tests.support.serving import wait_for
from tests.support.wire import Wire
from uhpkit._check.chapters import CHECKS

PASS_FAIL_AND_SKIP = ("--only=E-01", "--only=H-03", "--only=isolation.sessions")


def check(target, *options):
    return uhpkit("check", "--base-url", target.url, "--api-key", KEY, *options)


@pytest.fixture
def garbled_target(target):
    """Fails H-03 with a body that no terminal or XML file should get as it is."""
    body = f"\x1b[2J\x00\n]]></failure>\ufffe é {KEY} {'x' * 5000}".encode()
    target.app.set_fault(answering("GET /models", 500, body))
    return target


def test_results_and_progress_are_kept_apart(target):
    result = check(target, "--only", "T-01", "--only", "T-02")
    assert result.exit_code == 0
    assert [line[:4] for line in result.stdout.splitlines()] == ["PASS", "PASS", "2 pa"]
    assert "up to 1 tasks" in result.stderr.splitlines()[0]


@pytest.mark.parametrize("form", ["text", "json", "junit"])
def test_server_text_stays_text_and_holds_no_key(garbled_target, form):
    result = check(garbled_target, *PASS_FAIL_AND_SKIP, "--format", form)
    assert result.exit_code == 1
    assert "x1b[2J" in result.stdout and KEY not in result.output
    assert result.output.replace("\n", "").isprintable() and len(result.output) < 2000


def test_json_has_every_result(garbled_target):
    results = json.loads(
        check(garbled_target, *PASS_FAIL_AND_SKIP, "--format=json").stdout
    )["results"]
    assert [each["outcome"] for each in results] == ["pass", "fail", "skip"]
    assert results[0] == {
        "name": "errors.envelope",
        "rule": "ERR-1",
        "outcome": "pass",
        "evidence": "404 harness_not_found",
    }


def test_junit_marks_failures_and_skips(garbled_target):
    [suite] = ElementTree.fromstring(
        check(garbled_target, *PASS_FAIL_AND_SKIP, "--format=junit").stdout
    )
    assert [suite.get(name) for name in ("tests", "failures", "skipped")] == [
        "3",
        "1",
        "1",
    ]
    assert [case[0].tag for case in suite] == ["system-out", "failure", "skipped"]
    assert "]]></failure>" in suite[1][0].get("message")


def test_the_list_needs_no_server():
    lines = uhpkit("check", "--list").stdout.splitlines()
    assert [line.split()[0] for line in lines[1:]] == [c.name for c in CHECKS]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--only=stream", "did you mean 'streams'"),
        ("--api-key=not-the-key", "refuses the API key"),
        ("--api-key=", "needs an API key"),
        ("--api-key=é", "printable ASCII"),
        ("--second-api-key=not-the-key", "refuses the second"),
        (f"--second-api-key={KEY}", "another principal"),
        ("--harness=chrn_none", "no harness with that id"),
        ("--timeout=nan", "positive number"),
        ("--base-url=no-scheme", "must be http(s)"),
        ("--base-url=http://127.0.0.1:port", "must be http(s)"),
    ],
)
def test_a_wrong_call_is_one_line_and_starts_nothing(target, option, message):
    result = check(target, option)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr and result.stderr.count("\n") == 1
    assert not target.app.task_ids


def test_an_unreachable_server_is_status_2():
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{not_listening.getsockname()[1]}"
        result = uhpkit("check", "--base-url", url)
    assert result.exit_code == 2 and "cannot reach" in result.stderr


@pytest.fixture
def interruptible():
    """A test runner that was started in the background would pass on SIG_IGN."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_removes_a_task_whose_id_has_yet_to_arrive(target, interruptible):
    @on(TASK)
    async def slow_to_answer(request, app):
        reply = await app.forward(request)
        app.state["started"] = True
        while "interrupted" not in app.state:
            await asyncio.sleep(0.01)
        return reply

    target.app.set_fault(slow_to_answer)
    options = ["--base-url", target.url, "--api-key", KEY, "--only=STRM-8"]
    with subprocess.Popen(
        [UHPKIT, "check", *options],
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        wait_for(lambda: target.app.state)
        process.send_signal(signal.SIGINT)
        assert any(line.endswith("Cleaning up.\n") for line in process.stderr)
        target.app.state["interrupted"] = True
        assert process.stderr.read() == "Interrupted.\n"
    assert process.returncode == 130
    with Wire(target.url, KEY) as wire:
        assert wire.ok("GET", "/v1/sessions")["sessions"] == []
