import asyncio
import json
import sys

import pytest

import uhpkit
from tests.support.processes import ServerProcess
from tests.support.programs import ENDINGS, PYTHON, ending_all, lingering
from tests.support.wire import text_of


@pytest.fixture
def wire(start):
    return start(uhpkit.command_harness(PYTHON, models=["small", "large"]))


@pytest.mark.parametrize(
    "prompt",
    ["no newline", "\ufeffcafé\r\n$(x) `y` '\"\\\n\n", "é" * 300_000],
    ids=["plain", "awkward", "long"],
)
def test_the_prompt_arrives_exactly(start, prompt):
    response = start(uhpkit.command_harness("cat")).run(prompt)
    assert (response["status"], text_of(response)) == ("completed", prompt)


def test_a_program_need_not_read_its_input(start):
    assert text_of(start(uhpkit.command_harness("echo hi")).run("x" * 10**6)) == "hi\n"


def test_output_is_streamed_and_split_characters_are_joined(wire, data_dir):
    program = """
import os, time
os.write(1, b"caf\\xc3")
while not os.path.exists("go"): time.sleep(0.01)
os.write(1, b"\\xa9 \\xff")
"""
    with wire.streamed(program) as stream:
        assert next(each["delta"] for each in stream if "delta" in each) == "caf"
        next(data_dir.glob("sessions/*/workspace")).joinpath("go").touch()
        assert text_of(list(stream)[-1]["response"]) == "café \ufffd"


def test_a_failure_keeps_the_output_and_logs_the_rest(start, caplog):  # ERR-2 AUTH-3
    wire = start(uhpkit.command_harness(PYTHON, env=["KEY=sk-very-secret"]))
    program = "import os, sys; print('so far'); sys.exit('bad ' + os.environ['KEY'])"
    response = wire.run(program)
    assert (response["status"], text_of(response)) == ("failed", "so far\n")
    assert response["error"]["message"] == "The command exited with status 1."
    assert "bad <hidden>" in caplog.text and "sk-very" not in caplog.text


def test_much_error_output_does_not_block(wire):
    program = "import sys; sys.stderr.write('x' * 10**7); print('ok')"
    assert text_of(wire.run(program)) == "ok\n"


def test_instructions_and_history_arrive_in_files(wire):
    first = wire.run("print('oné')")
    program = """
import json, os
read = lambda name: open(os.environ[f"UHP_{name}_FILE"], encoding="utf-8").read()
task = json.loads(read("TASK"))
print(json.dumps([read("INSTRUCTIONS"), json.loads(read("HISTORY")), task["model"]]))
"""
    more = {"instructions": "Be brief.", "model": "large"}
    second = wire.run(program, previous_response_id=first["id"], **more)
    instructions, [turn], model = json.loads(text_of(second))
    assert (instructions, model) == ("Be brief.", "large")
    assert (turn["prompt"], turn["output_text"]) == ("print('oné')", "oné\n")
    session = second["metadata"]["session_id"]
    assert wire.ok("GET", f"/v1/sessions/{session}/files")["files"] == []


def test_a_link_in_the_home_is_not_followed(wire, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    plant = f"""
import os, shutil
shutil.rmtree(folder := os.path.expanduser("~/.uhp"))
os.symlink({str(outside)!r}, folder)
"""
    second = wire.run("print(1)", previous_response_id=wire.run(plant)["id"])
    assert text_of(second) == "1\n" and not list(outside.iterdir())


def test_a_step_limit_is_reported_as_ignored(wire):  # TASK-2
    assert wire.run("1", max_step=1)["metadata"]["ignored_fields"] == ["max_step"]


def test_only_listed_variables_are_passed(start, monkeypatch):
    monkeypatch.setenv("LISTED", "1")
    monkeypatch.setenv("UNLISTED", "2")
    base = uhpkit.command_harness("env", env=["LISTED"])
    lines = text_of(start(base, sandbox_env=["ALL=a=b"]).run("-")).splitlines()
    assert {"LISTED=1", "ALL=a=b"} <= set(lines) and "UNLISTED=2" not in lines


@pytest.mark.parametrize(
    "command, options, message",
    [
        ("no-such-program", {}, "'no-such-program' was not found"),
        (__file__, {}, "is not executable"),
        ("cat 'open", {}, "cannot split"),
        ("", {}, "is not a command"),
        ("cat", {"env": ["UHP_API_KEY"]}, "the server's own"),
        ("cat", {"env": ["A B"]}, "not the name of an environment variable"),
        ("cat", {"paths": ["/no/such/path"]}, "is not there"),
    ],
)
def test_a_wrong_command_is_refused_at_once(command, options, message):
    with pytest.raises(uhpkit.UHPError, match=message):
        uhpkit.command_harness(command, **options)


@pytest.mark.parametrize("ending", ENDINGS)
def test_no_process_of_the_group_outlives_its_task(tmp_path, ending):
    seconds = 2 if ending == "timeout" else 50
    with (
        ServerProcess(tmp_path, "--command", PYTHON, "--no-sandbox") as server,
        ending_all(server, lingering(), timeout_seconds=seconds) as response,
    ):
        ENDINGS[ending](server, response)


def test_a_child_left_behind_does_not_hold_the_task_open(wire):
    response = wire.run(lingering(parent="time.sleep(0.3)"), timeout_seconds=10)
    assert (response["status"], text_of(response)) == ("completed", "held\n")


def test_a_task_runs_programs_without_a_server(tmp_path, monkeypatch):
    monkeypatch.setenv("UHPKIT_SANDBOX", "false")
    task = uhpkit.Task("", tmp_path)
    program = "import os, sys; print(input(), os.environ['A']); sys.exit(os.getcwd())"
    running = task.run([sys.executable, "-c", program], input="é", env={"A": "$b"})
    done = asyncio.run(running)
    assert (done.returncode, done.stdout) == (1, "é $b\n")
    assert done.stderr == f"{tmp_path}\n"
