"""A task that cannot be ended normally costs only itself when a server starts."""

import sqlite3
from contextlib import closing

import httpx2
import pytest

from tests.support.processes import SCRIPTED, ServerProcess
from tests.support.scripted import script
from tests.support.stores import query_sqlite
from tests.support.tasks import FOREVER, failure_of, id_after_text, replay, session_of
from tests.support.wire import text_of

OVERSIZED = b'{"type":"response.output_text.delta","delta":"%b"}' % (b"a" * 17 * 2**20)
LAST_BATCH = "(SELECT max(first_number) FROM events WHERE response_id = :id)"
DAMAGE = {
    "oversized": f"UPDATE events SET payloads = :oversized WHERE first_number = {LAST_BATCH}",
    "corrupt": f"UPDATE events SET payloads = x'ff00' WHERE first_number = {LAST_BATCH}",
    "corrupt opening": "UPDATE events SET payloads = x'5b5d' WHERE first_number = 0",
    "missing": "DELETE FROM events WHERE true",
}
INTERRUPTED = ("failed", "uhpkit_interrupted")


@pytest.fixture(scope="module")
def recovered(tmp_path_factory):
    """A server that has started on damaged tasks, and each one's id."""
    prompt = script(["write", "a.txt", "a"], ["text", "so"], FOREVER)
    folder, ids = tmp_path_factory.mktemp("recovery"), {}
    with ServerProcess(folder, SCRIPTED, max_output_bytes=10_000) as server:
        for name in (*DAMAGE, "folder", "sound"):
            with server.wire.streamed(prompt) as events:
                ids[name] = id_after_text(events)
        response = server.wire.ok("GET", f"/v1/responses/{ids['folder']}")
        server.kill()
        session = server.data / "sessions" / response["metadata"]["session_id"]
        (session / "known.json").write_text("{")
        with closing(sqlite3.connect(server.data / "store.sqlite3")) as sql, sql:
            for name, statement in DAMAGE.items():
                values = {"id": ids[name], "oversized": OVERSIZED}
                sql.execute(f"{statement} AND response_id = :id", values)
        yield server.start(), ids


@pytest.mark.parametrize("name", DAMAGE)
def test_a_task_with_unusable_events_fails_and_is_logged(recovered, name):
    server, ids = recovered
    wire = server.wire
    response = wire.ok("GET", f"/v1/responses/{ids[name]}")
    assert (failure_of(response), response["output"]) == (INTERRUPTED, [])
    assert f"Task {ids[name]} cannot be rebuilt" in server.log.read_text()
    url = f"{server.url}/openai/v1/responses/{ids[name]}"
    assert httpx2.get(url, headers=wire.headers).json()["status"] == "failed"
    assert text_of(wire.run("on", previous_response_id=ids[name])) == "on"
    wire.ok("DELETE", session_of(response))


@pytest.mark.parametrize("name", ["folder", "sound"])
def test_the_other_tasks_keep_their_output(recovered, name):
    server, ids = recovered
    response = replay(server.wire, ids[name])[-1]["response"]
    assert (failure_of(response), text_of(response)) == (INTERRUPTED, "so")
    assert query_sqlite(server.data, "SELECT running FROM principals") == [(0,)]
