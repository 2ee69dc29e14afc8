"""A deleted session or response is gone for good."""

import asyncio
import itertools
import threading
from contextlib import suppress
from json import loads

import pytest

import uhpkit
from tests.support.scripted import lag_until, script
from tests.support.servers import on_each_deployment, under_each_version
from tests.support.serving import wait_for
from tests.support.tasks import (
    DESCRIBE,
    ENDLESS,
    running,
    session_of,
)
from tests.support.wire import refusal, text_of

pytestmark = [on_each_deployment, under_each_version]


def holding(folder, marker):
    files = (each for each in folder.rglob("*") if each.is_file())
    return [each.name for each in files if marker.encode() in each.read_bytes()]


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
