"""What is deleted leaves the database, its log and the folder, whatever its size."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.scripted import script
from tests.support.servers import on_each_deployment
from tests.support.serving import wait_for
from tests.support.stores import query_sqlite
from tests.support.tasks import FOREVER, running, session_of
from tests.support.wire import refusal, text_of

MARKER = "zebra-marker"
LARGE = f"{MARKER} " * 200_000


def is_held(folder):
    files = (each for each in folder.rglob("*") if each.is_file())
    # Closing a descriptor of the log's index would drop this process's locks on it.
    files = (each for each in files if not each.name.endswith("-shm"))
    return any(MARKER.encode() in each.read_bytes() for each in files)


def response(wire, text=MARKER):
    return f"/v1/responses/{wire.run(text)['id']}"


def large_response(wire):
    return response(wire, LARGE)


def large_session(wire):
    return session_of(wire.run(LARGE, key=MARKER))


def long_session(wire):
    last = wire.run(MARKER)
    for _ in range(205):
        last = wire.run(MARKER, previous_response_id=last["id"])
    return session_of(last)


def key_of_a_deleted_response(wire):
    made = wire.run("hi", key=MARKER)
    wire.ok("DELETE", f"/v1/responses/{made['id']}")
    return session_of(made)


def harness(wire):
    base = wire.ok("GET", "/v1/harnesses")["harnesses"][0]["base"]
    made = wire.ok("POST", "/v1/harnesses", json={"name": MARKER, "base": base})
    return f"/v1/harnesses/{made['id']}"


def upload(wire):
    made = wire.ok("POST", "/v1/files", files={"file": (MARKER, MARKER.encode())})
    return f"/v1/files/{made['id']}"


@pytest.mark.parametrize(
    "make",
    [
        response,
        large_response,
        large_session,
        long_session,
        key_of_a_deleted_response,
        harness,
        upload,
    ],
)
def test_it_is_gone_when_delete_answers(wire, data_dir, make):
    path = make(wire)
    assert is_held(data_dir)
    wire.ok("DELETE", path)
    assert not is_held(data_dir)


@pytest.mark.parametrize("text", [MARKER, LARGE], ids=["small", "large"])
def test_a_response_that_is_not_stored_is_gone_soon(wire, data_dir, text):
    assert text_of(wire.run(text, store=False)) == text
    wait_for(lambda: not is_held(data_dir))


def test_a_response_deleted_while_it_runs_is_gone_soon_after(wire, data_dir):
    made = running(wire, script(["text", MARKER], FOREVER))
    wire.ok("DELETE", f"/v1/responses/{made['id']}")
    wire.ok("POST", f"{session_of(made)}/cancel")
    wait_for(lambda: not is_held(data_dir))


def test_the_large_input_of_a_refused_task_is_gone_soon(wire, data_dir):
    busy = running(wire)
    refused = wire.submit(LARGE, previous_response_id=busy["id"])
    assert refusal(refused) == (409, "session_busy")
    wait_for(lambda: not is_held(data_dir))
    assert query_sqlite(data_dir, "SELECT * FROM leftovers") == []
    wire.ok("DELETE", session_of(busy))


def test_an_outside_reader_delays_only_the_log(wire, data_dir, caplog):
    path, log = response(wire), data_dir / "store.sqlite3-wal"
    with closing(sqlite3.connect(data_dir / "store.sqlite3")) as outsider:
        outsider.execute("BEGIN")
        outsider.execute("SELECT * FROM responses").fetchall()
        wire.ok("DELETE", path)
        assert text_of(wire.run("on")) == "on"
        assert MARKER.encode() in log.read_bytes()
        assert caplog.text.count("is delayed") == 1
    wait_for(lambda: "is now gone" in caplog.text)
    assert not is_held(data_dir)


@on_each_deployment
def test_an_input_in_parts_is_read_whole_and_counted(start):
    wire = start(max_storage_bytes=6 * len(LARGE))
    for _ in range(2):
        made = wire.run(script(["text", "hi"]) + " " * len(LARGE) * 2)
        (item,) = wire.ok("GET", f"/v1/responses/{made['id']}/input_items")["data"]
        (turn,) = wire.ok("GET", f"{session_of(made)}/turns")["turns"]
        assert item["content"][0]["text"] == turn["user"]
        assert len(turn["user"]) > 2 * len(LARGE)
        assert refusal(wire.submit(LARGE * 2)) == (429, "quota_exhausted")
        wire.ok("DELETE", session_of(made))
