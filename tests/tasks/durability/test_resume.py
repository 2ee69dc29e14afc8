"""A task that the server did not let finish is resumed."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.processes import SCRIPTED, ServerProcess
from tests.support.scripted import script
from tests.support.tasks import DESCRIBE, FOREVER, reread, resume, running
from tests.support.wire import refusal, text_of

WORKING = script(["state", 1], ["write", "a.txt", "half"], ["text", "so far"], FOREVER)
NOT_PENDING = (409, "resume_not_pending")


@pytest.fixture
def server(tmp_path):
    with ServerProcess(tmp_path, SCRIPTED, drain_seconds=0.1) as server:
        yield server


def interrupt(server, *responses):
    server.kill()
    server.start()
    return [reread(server.wire, each) for each in responses]


@pytest.mark.parametrize("signal", ["kill", "terminate"])
def test_an_interrupted_task_goes_on_with_its_files(server, signal):
    started = running(server.wire, WORKING)
    getattr(server.process, signal)()
    server.process.wait(30)
    wire = server.start().wire
    error = reread(wire, started)["error"]
    assert error["detail"] == {
        "reason": "interrupted",
        "workspace": "kept",
        "effects_may_repeat": True,
    }
    assert "files are kept" in error["message"]  # RESUME-3

    resumed = resume(wire, started, DESCRIBE).json()
    given = json.loads(text_of(resumed))
    assert (given["workspace"], given["state"]) == ({"a.txt": "half"}, 1)
    assert given["history"][-1]["output_text"] == "so far"
    assert resumed["metadata"]["session_id"] == started["metadata"]["session_id"]
    assert refusal(resume(wire, started)) == NOT_PENDING


def test_the_agent_is_told_what_happened_and_then_the_note(server):
    [cut] = interrupt(server, running(server.wire))
    prompt = text_of(resume(server.wire, cut, " Skip the tests. ").json())
    assert prompt.startswith("Your last turn was cut short")
    assert "may or may not have taken effect" in prompt
    assert prompt.endswith("\n\n Skip the tests. ")  # RESUME-6


def test_a_workspace_that_is_gone_is_reported_as_lost(server):
    first = server.wire.run(script(["write", "a.txt", "a"]))
    second = server.wire.run(WORKING, background=True, previous_response_id=first["id"])
    server.kill()
    shutil.rmtree(server.data / "sessions")
    [cut] = interrupt(server, second)
    assert cut["error"]["detail"]["workspace"] == "lost"
    assert "files were lost" in text_of(resume(server.wire, cut).json())  # RESUME-7


def test_a_task_that_was_drained_before_it_began_has_no_effects(tmp_path):
    with ServerProcess(tmp_path, SCRIPTED, drain_seconds=0, concurrency=1) as server:
        running(server.wire)
        waiting = server.wire.run("later", background=True)
        server.process.terminate()
        server.process.wait(30)
        detail = reread(server.start().wire, waiting)["error"]["detail"]
    assert detail["effects_may_repeat"] is False


def test_a_task_is_resumed_once_and_only_as_its_sessions_next_turn(server):
    raced, keyed, passed = interrupt(server, *(running(server.wire) for _ in range(3)))
    wire = server.wire
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda _: resume(wire, raced), range(6)))
        same = list(pool.map(lambda _: resume(wire, keyed, key="k"), range(6)))
    assert [refusal(each) for each in replies if each.is_error] == [NOT_PENDING] * 5
    assert len({each.json()["id"] for each in same}) == 1  # RESUME-9
    assert text_of(wire.run("on", previous_response_id=passed["id"])) == "on"
    assert refusal(resume(wire, passed)) == NOT_PENDING


@pytest.mark.parametrize("step", [["text", "a"], ["fail", "no"], ["incomplete", "x"]])
def test_only_an_interruption_can_be_resumed(wire, step):
    response = wire.run(script(step))
    assert refusal(resume(wire, response)) == NOT_PENDING  # RESUME-8
    assert reread(wire, response) == response


def test_a_resume_in_the_wrong_form_is_refused(wire):
    item, after = {"type": "resume"}, {"previous_response_id": wire.run("hi")["id"]}
    replies = [
        wire.submit([item]),
        wire.submit([item, item], **after),
        wire.submit([item, {"role": "user", "content": "and"}], **after),
        wire.submit([item | {"note": 1}], **after),
        wire.submit([item], branch=True, **after),
    ]
    assert {refusal(each) for each in replies} == {(400, "invalid_input")}  # RESUME-10
