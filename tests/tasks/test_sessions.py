import asyncio
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from json import loads

import pytest

import uhpkit
from tests.support.scripted import agent, lag_until, script
from tests.support.serving import wait_for
from tests.support.wire import Wire, refusal, text_of

DESCRIBE = script(["describe"])
ENDLESS = script(["text", "so far"], ["sleep", 60])
SECOND = uhpkit.Base(agent, name="second", models=["small", "large"])


def session_of(response):
    return f"/v1/sessions/{response['metadata']['session_id']}"


def running(wire, prompt=ENDLESS):
    """A background task that has written some text."""
    response = wire.run(prompt, background=True)
    wait_for(lambda: text_of(wire.ok("GET", f"/v1/responses/{response['id']}")))
    return response


def holding(folder, marker):
    files = (each for each in folder.rglob("*") if each.is_file())
    return [each.name for each in files if marker.encode() in each.read_bytes()]


@pytest.fixture
def visitor(wire):
    with Wire(wire.base_url) as client:
        yield client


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


def test_a_share_is_readable_by_anyone_and_grants_no_more(wire, visitor):  # SESS-10
    session = session_of(wire.run("public"))
    assert wire.get(f"{session}/share").status_code == 404
    share = wire.ok("POST", f"{session}/share")
    assert share["object"] == "session.share"
    assert wire.ok("GET", f"{session}/share") == share  # SESS-9
    view = visitor.ok("GET", share["url"])
    assert [turn["assistant"] for turn in view["turns"]] == ["public"]
    for method in ("POST", "PUT", "PATCH", "DELETE"):
        assert visitor.request(method, share["url"]).status_code == 405
    as_token = visitor.get(session, headers={"authorization": f"Bearer {share['id']}"})
    assert refusal(as_token) == (401, "invalid_credential")
    assert visitor.ok("GET", share["url"]) == view


def test_a_shared_view_holds_nothing_private(start):  # SESS-11
    async def discreet(task):
        yield uhpkit.ToolCall("login", {"password": "private argument"})
        yield uhpkit.ToolResult("private result")
        yield uhpkit.State("private state")
        yield uhpkit.Text("public")

    wire = start(discreet)
    wire.run("private neighbour")
    response = wire.run("hi", instructions="private", metadata={"token": "private"})
    view = wire.get(wire.ok("POST", f"{session_of(response)}/share")["url"]).text
    assert "public" in view
    assert "private" not in view


@pytest.mark.parametrize("route", ["sessions", "traces"])
@pytest.mark.parametrize("pause", [["sleep", 0], ["sleep", 60]])
def test_a_deleted_session_leaves_no_trace(wire, data_dir, route, pause):  # SESS-13
    marker, kept = "zebra-marker", wire.run("kept")
    steps = ["write", "a.txt", marker], ["state", marker], ["text", marker], pause
    response = running(wire, script(*steps))
    session = session_of(response)
    assert holding(data_dir, marker)
    assert wire.ok("DELETE", session.replace("sessions", route))["deleted"] is True
    assert holding(data_dir, marker) == []
    assert list(data_dir.rglob(response["metadata"]["session_id"])) == []
    for tail in ("", "/turns", "/files", "/share"):
        assert refusal(wire.get(session + tail)) == (404, "session_not_found")
    assert refusal(wire.delete(session)) == (404, "session_not_found")
    assert wire.get(f"/v1/responses/{response['id']}").status_code == 404
    assert wire.ok("GET", f"/v1/responses/{kept['id']}") == kept


def test_files_written_in_spite_of_deletion_are_removed(start, data_dir):  # SESS-13
    is_deleted, has_ended = threading.Event(), threading.Event()

    def scribble(folder):
        for number in itertools.count():
            was_deleted = is_deleted.is_set()
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                (folder / str(number % 500)).touch()
            if was_deleted:
                return has_ended.set()

    async def stubborn(task):
        writing = asyncio.create_task(asyncio.to_thread(scribble, task.workspace))
        yield uhpkit.Text("hi")
        while not writing.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([writing])

    wire = start(stubborn)
    session = session_of(running(wire))
    try:
        assert wire.ok("DELETE", session)["deleted"] is True
    finally:
        is_deleted.set()
    assert refusal(wire.get(session)) == (404, "session_not_found")
    wait_for(has_ended.is_set)
    wait_for(lambda: not any((data_dir / "sessions").iterdir()))


def test_a_task_has_left_its_folder_when_its_end_is_seen(start, data_dir):  # SESS-13
    is_checked = threading.Event()

    async def writer(task):
        if task.prompt == "first":
            (task.workspace / "a.txt").write_text("a")
            lag_until(is_checked)
        yield uhpkit.Text("hi")

    def changed():
        return (data_dir / "sessions" / session_id).stat().st_mtime_ns

    wire = start(writer)
    try:
        session_id = wire.run("first")["metadata"]["session_id"]
        at_the_end = changed()
    finally:
        is_checked.set()
    wire.run("another session, which the same process gets to afterwards")
    assert changed() == at_the_end


def test_deleting_a_session_frees_its_storage(start):  # SESS-13
    wire = start(max_storage_bytes=100_000)
    for _ in range(3):
        large = wire.run(script(["count", 2000, 0]))
        assert refusal(wire.submit("hi")) == (429, "quota_exhausted")
        wire.ok("DELETE", session_of(large))
    assert wire.run("hi")["status"] == "completed"


def test_a_deleted_response_never_comes_back(wire):  # TASK-14 SESS-2
    first = wire.run("kept")
    after = {"previous_response_id": first["id"]}
    gone = wire.run(ENDLESS, key="k", background=True, **after)
    path = f"/v1/responses/{gone['id']}"
    wire.ok("DELETE", path)
    wire.ok("POST", f"{session_of(first)}/cancel")
    for answer in (
        wire.get(path),
        wire.delete(path),
        wire.post(f"{path}/cancel"),
        wire.submit("hi", previous_response_id=gone["id"]),
        wire.submit(ENDLESS, key="k", background=True, **after),
    ):
        assert refusal(answer) == (404, "response_not_found")
    turns = wire.ok("GET", f"{session_of(first)}/turns")["turns"]
    history = loads(text_of(wire.run(DESCRIBE, **after)))["history"]
    assert [t["id"] for t in turns] == [t["id"] for t in history] == [first["id"]]
