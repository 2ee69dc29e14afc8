"""A real server runs out of disk."""

import resource

import pytest

from tests.support.processes import SCRIPTED, ServerProcess
from tests.support.scripted import script
from tests.support.serving import wait_for
from tests.support.stores import query_sqlite
from tests.support.tasks import (
    FOREVER,
    failure_of,
    id_after_text,
    replay,
    streamed_text,
)
from tests.support.wire import cited, refusal, text_of


def fill_disk(server):
    """The events of a task that writes until no file may grow any more."""
    room = max(file.stat().st_size for file in server.data.glob("store.*")) + 400_000
    limit_files(server, room)
    with server.wire.streamed(script(["count", 100_000, 0.001])) as events:
        seen = list(events)
    assert failure_of(seen[-1]["response"]) == ("failed", "uhpkit_storage_failed")
    assert text_of(seen[-1]["response"]) == streamed_text(seen) != ""
    return seen


def limit_files(server, size):
    hard = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size or hard, hard))


needs_prlimit = pytest.mark.skipif(
    not hasattr(resource, "prlimit"), reason="Linux only"
)


@needs_prlimit
def test_a_full_disk_fails_the_task_and_work_goes_on_once_there_is_room(tmp_path):
    with ServerProcess(tmp_path, SCRIPTED) as server:
        wire, seen = server.wire, fill_disk(server)
        response_id = seen[0]["response"]["id"]
        assert refusal(wire.submit("x" * 100_000)) == (503, "uhpkit_storage_failed")
        limit_files(server, None)
        wait_for(lambda: wire.submit("on", previous_response_id=response_id).is_success)
        assert replay(wire, response_id) == seen
    assert query_sqlite(server.data, "PRAGMA integrity_check") == [("ok",)]


@needs_prlimit
def test_files_of_an_ending_that_found_no_room_are_cited_by_the_next_task(tmp_path):
    prompt = script(["write", "a.txt", "a"], ["text", "so"], FOREVER)
    with ServerProcess(tmp_path, SCRIPTED) as server:
        wire = server.wire
        with wire.streamed(prompt) as events:
            response_id = id_after_text(events)
        limit_files(server, 10_000)  # Room for small files, but not for a commit.
        final = wire.ok("POST", f"/v1/responses/{response_id}/cancel")
        assert failure_of(final) == ("failed", "uhpkit_storage_failed")
        assert not cited(final)
        limit_files(server, None)
        wait_for(
            lambda: query_sqlite(server.data, "SELECT running FROM principals")
            == [(0,)]
        )
        following = wire.run("on", previous_response_id=response_id)
    assert list(cited(following)) == ["a.txt"]


@needs_prlimit
def test_a_kill_while_the_disk_is_full_loses_no_output(tmp_path):
    with ServerProcess(tmp_path, SCRIPTED) as server:
        seen = fill_disk(server)
        response_id = seen[0]["response"]["id"]
        server.kill()
        wire = server.start().wire
        events = replay(wire, response_id)
        # The ending itself could not be stored, so its error code may differ.
        assert events[:-1] == seen[:-1]
        assert events[-1]["response"]["status"] == "failed"
        assert text_of(wire.run("on", previous_response_id=response_id)) == "on"
    assert query_sqlite(server.data, "PRAGMA integrity_check") == [("ok",)]
