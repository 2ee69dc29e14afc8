"""A server is killed while a task's output is large."""

import sqlite3
from contextlib import closing

from tests.support.processes import SCRIPTED, ServerProcess
from tests.support.scripted import script
from tests.support.stores import query_sqlite
from tests.support.tasks import FOREVER, failure_of, replay, streamed_text
from tests.support.wire import cited, text_of

LONG = 'é\0"' * 100_000


def test_a_restart_keeps_it_and_drops_pieces_that_no_event_has(tmp_path):
    prompt = script(
        ["write", "a.txt", "a"],
        ["reason", LONG],
        ["notice", "kept"],
        ["text", LONG],
        ["text", "end"],
        FOREVER,
    )
    with ServerProcess(tmp_path, SCRIPTED) as server:
        with server.wire.streamed(prompt) as events:
            response_id = next(events)["response"]["id"]
            next(event for event in events if event.get("delta") == "end")
            server.kill()
        # As if the kill had come while the next long update was being stored.
        with closing(sqlite3.connect(server.data / "store.sqlite3")) as store, store:
            store.execute(
                "INSERT INTO events SELECT response_id, first_number - length(payloads),"
                " CAST('stray' AS BLOB) FROM events ORDER BY first_number LIMIT 1"
            )
        wire = server.start().wire
        final = wire.ok("GET", f"/v1/responses/{response_id}")
        events = replay(wire, response_id)
    assert failure_of(final) == ("failed", "uhpkit_interrupted")
    assert final == events[-1]["response"]
    assert text_of(final) == streamed_text(events) == LONG + "end"
    assert final["output"][0]["summary"][0]["text"] == LONG
    assert final["metadata"]["uhpkit_notices"][0]["message"] == "kept"
    assert cited(final)["a.txt"]["end_index"] == len(LONG) + 3
    stray = "SELECT 1 FROM events WHERE payloads = CAST('stray' AS BLOB)"
    assert not query_sqlite(server.data, stray)
