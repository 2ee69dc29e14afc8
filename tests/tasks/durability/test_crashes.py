"""A real server is killed, and loses nothing that a client saw."""

import json
import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx2

from tests.support.processes import SCRIPTED, ServerProcess
from tests.support.scripted import script
from tests.support.serving import wait_for
from tests.support.stores import USAGE, query_sqlite
from tests.support.tasks import (
    FOREVER,
    failure_of,
    id_after_text,
    replay,
    streamed_text,
)
from tests.support.wire import TERMINAL, cited, text_of

WORKLOADS = (
    script(["count", 5000, 0.001], FOREVER),
    script(*[["count", 300, 0], ["sleep", 0.02]] * 3, FOREVER),
    script(["reason", "hm"], ["call", "ls", "c1"], ["count", 99, 0.003], FOREVER),
    script(["write", "a.txt", "a"], ["count", 10, 0.002]),
)


def watch_until_killed(server, keys, count):
    """What each workload's client saw, when the kill came after `count` events."""
    seen = [[] for _ in keys]

    def watch(prompt, key, events):
        with (
            suppress(httpx2.TransportError),
            server.wire.streamed(prompt, headers={"idempotency-key": key}) as stream,
        ):
            for event in stream:
                events.append(event)
                if sum(map(len, seen)) >= count and sum(map(bool, seen)) > 2:
                    server.process.kill()

    with ThreadPoolExecutor(len(keys)) as pool:
        list(pool.map(watch, WORKLOADS, keys, seen))
    server.kill()
    return seen


def check_survived(wire, prompt, key, seen):
    response_id = seen[0]["response"]["id"]
    events = replay(wire, response_id)
    assert events[: len(seen)] == seen
    assert replay(wire, response_id, len(seen) - 1) == events[len(seen) :]  # STRM-9
    assert [e["sequence_number"] for e in events] == list(range(len(events)))  # STRM-2
    assert [e for e in events if e["type"] in TERMINAL] == events[-1:]  # STRM-3
    final = wire.ok("GET", f"/v1/responses/{response_id}")
    assert final == events[-1]["response"]
    assert text_of(final) == streamed_text(events)  # TASK-9
    if FOREVER in json.loads(prompt) or final["status"] != "completed":
        assert failure_of(final) == ("failed", "uhpkit_interrupted")
    assert wire.run(prompt, key=key) == final  # TASK-13
    assert text_of(wire.run("on", previous_response_id=response_id)) == "on"  # SESS-1


def test_all_that_clients_saw_survives_a_kill_at_any_point(tmp_path):
    chance = random.Random(1)
    with ServerProcess(tmp_path, SCRIPTED) as server:
        for point in range(12):
            keys = [f"{point}-{number}" for number in range(len(WORKLOADS))]
            count = chance.randint(int(1.8**point), int(1.8 ** (point + 1)))
            seen = watch_until_killed(server, keys, count)
            assert sum(map(len, seen)) >= count
            server.start()
            for prompt, key, events in zip(WORKLOADS, keys, seen, strict=True):
                if events:
                    check_survived(server.wire, prompt, key, events)
    assert query_sqlite(server.data, "PRAGMA integrity_check") == [("ok",)]
    assert query_sqlite(server.data, "SELECT sum(running) FROM principals") == [(0,)]


def test_an_interrupted_session_keeps_its_state_files_and_history(tmp_path):
    prompt = script(["state", {"n": 1}], ["write", "a", "b"], ["text", "so"], FOREVER)
    with ServerProcess(tmp_path, SCRIPTED) as server:
        with server.wire.streamed(prompt) as events:
            response_id = id_after_text(events)
        server.kill()
        wire = server.start().wire
        answer = wire.run(script(["describe"]), previous_response_id=response_id)
    task = json.loads(text_of(answer))
    assert (task["state"], task["workspace"]) == ({"n": 1}, {"a": "b"})
    assert "so" in task["history"][-1].values()


def test_usage_and_notices_that_a_client_saw_survive_a_kill(tmp_path):
    steps = ["notice", "Slow."], ["usage", 10, 1], ["sleep", 0.05], ["usage", 20, 2]
    with ServerProcess(tmp_path, SCRIPTED) as server:
        response = server.wire.run(script(*steps, FOREVER), background=True)
        path = f"/v1/responses/{response['id']}"
        usage = {"input_tokens": 30, "output_tokens": 3, "total_tokens": 33}
        wait_for(lambda: server.wire.ok("GET", path)["usage"] == usage)
        server.kill()
        final = server.start().wire.ok("GET", path)
        events = replay(server.wire, response["id"])
    assert (failure_of(final), final["usage"]) == (
        ("failed", "uhpkit_interrupted"),
        usage,
    )
    assert [each["message"] for each in final["metadata"]["uhpkit_notices"]] == [
        "Slow."
    ]
    kinds = ["response.created", "response.in_progress", "error", "response.failed"]
    assert [each["type"] for each in events] == kinds


def test_a_kill_just_before_an_ending_is_stored_loses_no_artifact(tmp_path):
    prompt = script(["write", "a.txt", "a"], ["text", "so"], FOREVER)
    with ServerProcess(tmp_path, SCRIPTED) as server, ThreadPoolExecutor() as pool:
        with server.wire.streamed(prompt) as events:
            response_id = id_after_text(events)
        with closing(sqlite3.connect(server.data / "store.sqlite3")) as connection:
            connection.execute("BEGIN IMMEDIATE")
            pool.submit(server.wire.post, f"/v1/responses/{response_id}/cancel")
            wait_for(lambda: list(server.data.glob("sessions/*/*.bequest")))
            server.kill()
        wire = server.start().wire
        assert list(cited(wire.ok("GET", f"/v1/responses/{response_id}"))) == ["a.txt"]
        assert not cited(wire.run("on", previous_response_id=response_id))


def test_a_deletion_killed_half_way_is_finished_at_the_next_start(tmp_path):  # SESS-13
    prompt = script(["write", "a.txt", "a"], ["text", "confidential"], ["resist", 600])
    with ServerProcess(tmp_path, SCRIPTED) as server, ThreadPoolExecutor() as pool:
        wire = server.wire
        wire.ok("GET", "/v1/harnesses")  # The first harness takes some room too.
        before = query_sqlite(server.data, USAGE)
        with wire.streamed(prompt) as events:
            response_id = id_after_text(events)
        session = "/v1/sessions/" + wire.ok("GET", "/v1/sessions")["sessions"][0]["id"]
        link = wire.ok("POST", f"{session}/share")["url"]
        # The harness ignores cancellation, which holds the deletion open.
        pool.submit(wire.delete, session)
        wait_for(lambda: wire.get(session).status_code == 404)
        server.kill()
        assert query_sqlite(server.data, "SELECT phase FROM sessions") == [
            ("deleting",)
        ]
        server.start()
        for path in (session, link, f"/v1/responses/{response_id}"):
            assert server.wire.get(path).status_code == 404
    assert not list((server.data / "sessions").iterdir())
    for file in server.data.glob("store.*"):
        assert b"confidential" not in file.read_bytes()
    assert query_sqlite(server.data, USAGE) == before
