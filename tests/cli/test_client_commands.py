"""The commands that talk to a server. Signals and terminals need real processes."""

import json
import os
import pty
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress

import pytest

from tests.support.clients import (
    Mock,
    connected,
    discovery,
    event_stream,
    message,
    refusal,
)
from tests.support.generating import uhpkit
from tests.support.packages import read
from tests.support.processes import UHPKIT
from tests.support.scripted import script
from tests.support.stub import RESPONSE

ENDLESS = script(["text", "so far"], ["sleep", 600])
ESCAPE = "\x1b]0;title\a\x9b2J\r"

pytestmark = pytest.mark.usefixtures("client")


@pytest.fixture
def mock(monkeypatch):
    with connected("blocking", mock := Mock()) as client:
        monkeypatch.setattr("uhpkit_cli.remote.Client", lambda *_: client)
        yield mock


@contextmanager
def process(*arguments, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([UHPKIT, *arguments], **pipes | options) as child:
        try:
            yield child
        finally:
            child.kill()


def as_json(*arguments):
    result = uhpkit(*arguments, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def complaint(result):
    [line] = result.stderr.splitlines()
    assert (result.exit_code, result.stdout) == (2, "") and line.startswith("error: ")
    return line


def test_the_answer_and_the_activity_go_apart():
    result = uhpkit(
        "run",
        script(
            ["reason", "Hmm."],
            ["text", "Looking."],
            ["call", "ls", "c"],
            ["result", "a\nb" + "c" * 999, "c"],
            ["text", "Fo"],
            ["notice", "Slow."],
            ["text", "und."],
        ),
    )
    assert (result.exit_code, result.stdout) == (0, "Looking.\nFound.\n")
    thought, call, output, warning, ending = result.stderr.splitlines()
    assert (thought, warning) == ("~ Hmm.", "warning: Slow.")
    assert call.startswith("> ls {") and output == "< a b" + "c" * 157 + "..."
    assert ending.startswith("resp_") and ending.endswith(": completed")


def test_a_piped_prompt_and_answer_are_utf_8_in_any_locale():
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    text = f"é ☃ {ESCAPE}\r\n".encode()
    with process("run", env=ascii_only) as child:
        answer, _ = child.communicate(b"\xef\xbb\xbf" + text, timeout=60)
    assert (child.returncode, answer) == (0, text)


@pytest.mark.parametrize(
    ("argument", "stdin", "cause"),
    [
        ("", None, "empty"),
        ("-", " \n", "empty"),
        ("caf\udce9", None, "UTF-8"),
        ("-", "café".encode("latin-1"), "UTF-8"),
        ("-", "hi".encode("utf-16-le"), "UTF-8"),
    ],
)
def test_an_unusable_prompt_is_refused(argument, stdin, cause):
    assert cause in complaint(uhpkit("run", argument, stdin=stdin))


def test_files_go_in_and_artifacts_come_out_of_a_continued_session(tmp_path):
    (file := tmp_path / "résumé.txt").write_text("R")
    first = as_json("run", "one", "--file", file)
    prompt = script(["describe"], ["write", "d/é.txt", "E"])
    out = tmp_path / "out"
    result = uhpkit("run", prompt, "--continue", first["id"], "--save", out)
    task = json.loads(result.stdout)
    assert task["workspace"] == {"résumé.txt": "R"} and len(task["history"]) == 1
    assert read(out) == {"d/é.txt": b"E"} and f"saved {out}/d/é.txt" in result.stderr


def test_a_folder_that_cannot_be_made_costs_no_task(mock, tmp_path):
    (tmp_path / "file").touch()
    assert "file" in complaint(uhpkit("run", "hi", "--save", tmp_path / "file" / "out"))
    assert not mock.sent_to("/v1/responses")


def test_a_task_that_does_not_complete_is_status_1_and_keeps_its_work(tmp_path):
    prompt = script(["text", "half"], ["write", "a", "A"], ["fail", "No luck."])
    failed = uhpkit("run", prompt, "--save", tmp_path)
    assert (failed.exit_code, failed.stdout) == (1, "half\n")
    assert "failed (No luck.)" in failed.stderr and read(tmp_path) == {"a": b"A"}
    short = uhpkit("run", script(["call", "ls", "c"]), "--max-step", 0, "--json")
    assert (short.exit_code, json.loads(short.stdout)["status"]) == (1, "incomplete")


@pytest.mark.parametrize("deltas", [[], ["Slack"], ["Slack", " water"]])
def test_an_answer_is_whole_however_little_of_it_is_streamed(mock, deltas):  # STRM-11
    final = RESPONSE | {"status": "completed", "output": [message("Slack water")]}
    mock.answers["/v1/responses"] = event_stream(
        {"type": "response.created", "response": final | {"status": "in_progress"}},
        *({"type": "response.output_text.delta", "delta": each} for each in deltas),
        {"type": "response.completed", "response": final},
    )
    result = uhpkit("run", "Go.")
    assert (result.exit_code, result.stdout) == (0, "Slack water\n")


def test_a_replaced_model_is_reported():
    result = uhpkit("run", "hi", "--model", "large")
    assert "warning: default ran in place of large" in result.stderr


def test_ctrl_c_cancels_the_task(client):
    with process("run", ENDLESS) as child:
        assert child.stdout.read(6) == b"so far"
        child.send_signal(signal.SIGINT)
        _, notes = child.communicate(timeout=60)
    response_id, status = notes.decode().splitlines()[-1].split(": ")
    assert (child.returncode, status) == (1, "cancelled")
    assert client.get_response(response_id).status == "cancelled"


def test_no_escape_reaches_a_terminal():
    steps = [[each, f"a{ESCAPE}b"] for each in ("reason", "text", "notice", "fail")]
    screen, device = pty.openpty()
    shown = b""
    with process("run", script(*steps), stdout=device, stderr=device):
        os.close(device)
        with open(screen, "rb", buffering=0) as reader, suppress(OSError):
            while chunk := reader.read(4096):  # Linux ends with an error.
                shown += chunk
    lines = shown.decode().split("\r\n")
    assert all(line.isprintable() for line in lines)
    assert sum(r"a\x1b]0;title" in line for line in lines) == len(steps)


def test_an_unreachable_server_is_one_line():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{closed.getsockname()[1]}"
        line = complaint(uhpkit("run", "hi", "--base-url", f"http://ada:pw@{host}"))
    assert line.startswith(f"error: cannot connect to {host}: ")


@pytest.mark.parametrize(
    "command", ["run hi", "harnesses", "sessions list", "sessions delete hsess1"]
)
def test_a_wrong_key_is_one_line(command):
    line = complaint(uhpkit(*command.split(), "--api-key", "s3cret"))
    assert "--api-key" in line and "s3cret" not in line


def test_other_slips_are_one_line(url):
    assert "without /v1" in complaint(uhpkit("run", "hi", "--base-url", f"{url}/v1"))
    assert "http://" in complaint(uhpkit("discovery", "--base-url", "127.0.0.1"))
    assert "not_found" in complaint(uhpkit("run", "hi", "--continue", "resp_none"))
    for action in ("show", "cancel", "delete"):
        assert "session_not_found" in complaint(uhpkit("sessions", action, "hsess1"))


def test_discovery_needs_no_key(monkeypatch):
    monkeypatch.delenv("UHP_API_KEY")
    rows = dict(row.split(None, 1) for row in uhpkit("discovery").stdout.splitlines())
    assert rows["class"] == as_json("discovery")["conformance_class"] == "full"
    assert "streaming" in rows["has"] and "environments" in rows["lacks"]


def test_discovery_shows_a_server_that_is_too_new_to_use(mock):
    mock.answers["/v1/uhp"] = discovery("2027-01-05") | {"implementation": {}}
    shown = uhpkit("discovery").stdout
    assert "2027-01-05" in shown and "None" not in shown


def test_harnesses_are_listed():
    [harness] = as_json("harnesses")["harnesses"]
    _, row = uhpkit("harnesses").stdout.splitlines()
    assert row.split()[:3] == [harness["id"], "agent", "default"]


def test_a_session_is_listed_shown_cancelled_and_deleted(client):
    first = client.run(f"one{ESCAPE}")
    running = client.start(ENDLESS, previous_response_id=first.id)
    session = first.metadata.session_id
    _, row = uhpkit("sessions", "list", "--limit", 1).stdout.splitlines()
    assert row.startswith(session) and row.isprintable()
    shown = uhpkit("sessions", "show", session).stdout
    assert f"{first.id}: completed\n  > one\\x1b" in shown
    assert len(as_json("sessions", "show", session)["turns"]) == 2
    assert uhpkit("sessions", "cancel", session).stdout == f"{session}: cancelled\n"
    assert client.wait(running).status == "cancelled"
    assert uhpkit("sessions", "delete", session).stdout == f"{session}: deleted\n"
    assert session not in str(as_json("sessions", "list"))


def test_deletion_falls_back_to_the_older_path(mock):  # SESS-13
    mock.answers["/v1/sessions/hsess1"] = refusal(405, "no_method")
    mock.answers["/v1/traces/hsess1"] = {"deleted": True}
    assert uhpkit("sessions", "delete", "hsess1").stdout == "hsess1: deleted\n"
    assert mock.sent_to("/v1/traces/hsess1")[0].method == "DELETE"


def test_what_a_server_lacks_is_said(mock, tmp_path):
    assert "cannot delete" in complaint(uhpkit("sessions", "delete", "hsess1"))
    assert "session_listing" in complaint(uhpkit("sessions", "list"))
    assert "not offer artifacts" in uhpkit("run", "hi", "--save", tmp_path).stderr
