"""Sessions are continued, listed, cancelled and expired."""

import threading
from concurrent.futures import ThreadPoolExecutor
from json import loads

import pytest

import uhpkit
from tests.support.scripted import agent, script
from tests.support.servers import on_each_deployment, under_each_version
from tests.support.serving import wait_for
from tests.support.tasks import DESCRIBE, ENDLESS, running, session_of
from tests.support.wire import refusal, text_of

pytestmark = [on_each_deployment, under_each_version]

SECOND = uhpkit.Base(agent, name="second", models=["small", "large"])


def test_a_continuation_gets_history_state_and_files(start):  # SESS-1
    wire = start(SECOND)
    prompt = script(["write", "a.txt", "kept"], ["state", {"n": 1}], ["text", "one"])
    first = wire.run(prompt, instructions="only once")
    second = wire.run(DESCRIBE, previous_response_id=first["id"], model="large")
    assert session_of(second) == session_of(first)
    assert second["previous_response_id"] == first["id"]
    seen = loads(text_of(second))
    assert seen["history"] == [
        {
            "id": first["id"],
            "prompt": prompt,
            "output_text": "one",
            "status": "completed",
        }
    ]
    assert (seen["state"], seen["workspace"]) == ({"n": 1}, {"a.txt": "kept"})
    assert (seen["model"], seen["instructions"]) == ("large", "")
    fresh = loads(text_of(wire.run(DESCRIBE)))
    assert (fresh["history"], fresh["state"], fresh["workspace"]) == ([], None, {})


def test_a_session_stays_with_its_harness(start):  # SESS-1 SESS-2
    wire = start(agent, SECOND)
    default, other = (h["id"] for h in wire.ok("GET", "/v1/harnesses")["harnesses"])
    first = wire.run("hi", metadata={"harness_id": other})
    after = {"previous_response_id": first["id"]}
    moved = wire.submit("hi", metadata={"harness_id": default}, **after)
    assert refusal(moved) == (409, "harness_mismatch")
    assert wire.run("hi", **after)["metadata"]["harness_id"] == other
    wire.run("on the default")
    listed = wire.ok("GET", "/v1/sessions", params={"harness": other})["sessions"]
    assert [each["id"] for each in listed] == [first["metadata"]["session_id"]]


def test_an_idle_session_expires_but_a_working_one_does_not(start, data_dir):  # SESS-2
    wire = start(session_seconds=0.3)
    busy = running(wire)
    idle = wire.run(script(["write", "old.txt", "x"]))
    wait_for(lambda: wire.get(session_of(idle)).is_error)
    answer = wire.submit("hi", previous_response_id=idle["id"])
    assert refusal(answer) == (404, "session_expired")
    wait_for(lambda: idle["metadata"]["session_id"] not in str([*data_dir.glob("*/*")]))
    answer = wire.submit("hi", previous_response_id=idle["id"])
    assert refusal(answer) == (404, "session_expired")
    assert wire.ok("GET", session_of(busy))["status"] == "in_progress"


def test_one_of_six_simultaneous_continuations_is_accepted(wire):  # SESS-3
    first, barrier = wire.run("hi"), threading.Barrier(6)

    def attempt(_):
        barrier.wait()
        return wire.submit(ENDLESS, previous_response_id=first["id"], background=True)

    with ThreadPoolExecutor(6) as pool:
        refused = [each for each in pool.map(attempt, range(6)) if each.is_error]
    assert [refusal(each) for each in refused] == [(409, "session_busy")] * 5
    assert {each.headers["x-should-retry"] for each in refused} == {"false"}
    assert len(wire.ok("GET", f"{session_of(first)}/turns")["turns"]) == 2
    assert wire.run("another session")["status"] == "completed"


def test_pages_hold_every_session_once(wire):  # SESS-4
    made = [wire.run("hi")["metadata"]["session_id"] for _ in range(4)]
    first = wire.ok("GET", "/v1/sessions?limit=2")
    wire.ok("DELETE", f"/v1/sessions/{first['sessions'][-1]['id']}")
    last = wire.ok("GET", f"/v1/sessions?limit=2&cursor={first['next_cursor']}")
    assert last["next_cursor"] is None
    assert sorted(s["id"] for s in first["sessions"] + last["sessions"]) == sorted(made)
    for query in ("limit=0", "limit=101", "cursor=nonsense"):
        assert refusal(wire.get(f"/v1/sessions?{query}")) == (400, "invalid_input")


def test_a_session_shows_its_turns_oldest_first(wire):  # SESS-5 SESS-6
    first = wire.run("plan  a\ntrip")
    steps = ["call", "ls", "c"], ["result", "r", "c"], ["write", "a.txt", "x"]
    second = wire.run(script(*steps, ["fail", "no"]), previous_response_id=first["id"])
    session = wire.ok("GET", session_of(first))
    assert (session["title"], session["status"]) == ("plan a trip", "failed")
    assert session["harness_id"] == first["metadata"]["harness_id"]
    assert first["created_at"] == session["created_at"] <= session["updated_at"]
    one, two = wire.ok("GET", f"{session_of(first)}/turns")["turns"]
    assert (one["id"], one["status"]) == (first["id"], "completed")
    assert one["user"] == one["assistant"] == "plan  a\ntrip"
    assert (two["id"], two["status"]) == (second["id"], "failed")
    assert [(tool["name"], tool["output"]) for tool in two["tools"]] == [("ls", "r")]
    assert [file["filename"] for file in two["files"]] == ["a.txt"]


@pytest.mark.parametrize("scope", ["response", "session"])
@pytest.mark.parametrize("pause", [["sleep", 60], ["resist", 0.8]])
def test_cancelling_keeps_the_output_and_the_session(wire, scope, pause):  # SESS-7
    response = running(wire, script(["text", "so far"], pause, ["text", " too late"]))
    path = f"/v1/responses/{response['id']}"
    target = path if scope == "response" else session_of(response)
    assert wire.ok("POST", f"{target}/cancel")["status"] == "cancelled"
    assert text_of(wire.run("next", previous_response_id=response["id"])) == "next"
    final = wire.ok("GET", path)
    assert (final["status"], text_of(final)) == ("cancelled", "so far")
    assert final["error"] is None
