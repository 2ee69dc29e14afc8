"""What one principal or one process does in a cluster holds up no other."""

import json
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.support.postgres import query
from tests.support.serving import wait_for
from tests.support.tasks import DESCRIBE, ENDLESS, ended, reread, running, session_of
from tests.support.wire import Wire, text_of
from uhpkit._cluster import revisions
from uhpkit._store import harnesses
from uhpkit._store.postgres.transactions import WRITING, Transaction

LOCK = "SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))"


def new_harness(wire, **config):
    (default,) = wire.ok("GET", "/v1/harnesses")["harnesses"]
    config = {"base": default["base"], **config}
    return wire.ok("POST", "/v1/harnesses", json=config), config


def test_a_frozen_transaction_holds_up_only_its_own_session(start, database_url):
    wire = start()
    held, other = running(wire), wire.run("other")
    with psycopg.connect(database_url) as frozen:
        frozen.execute(LOCK, [held["metadata"]["session_id"]])
        frozen.execute("SELECT pg_advisory_xact_lock(%s)", [int.from_bytes(b"uhpkit")])
        query(database_url, "SELECT uhpkit_abort_job(job_id) FROM dispatches")
        wait_for(
            lambda: query(database_url, "SELECT 1 FROM pg_locks WHERE NOT granted")
        )
        assert text_of(wire.run("on", previous_response_id=other["id"])) == "on"
        assert text_of(wire.run("new", key="k")) == "new"
        wire.ok("DELETE", session_of(other))
    assert ended(wire, held)["status"] == "cancelled"


def test_a_step_that_freezes_does_not_hold_its_principals_counters(wire, database_url):
    wire.run("first")
    with psycopg.connect(database_url, autocommit=True) as connection:
        frozen = Transaction(connection, WRITING)
        harnesses.create(frozen, "default", "base", b"{}", 10**9)
        frozen.flush()
        assert text_of(wire.run("meanwhile")) == "meanwhile"
        frozen.commit()  # It would have been ended, had the task waited for it.


@pytest.mark.parametrize("change", ["PUT", "DELETE"])
def test_a_queued_job_runs_the_revision_that_it_was_accepted_with(
    start, database_url, change
):
    wire = start(concurrency=1)
    prompt = "Be first. " * 100_000
    harness, config = new_harness(wire, system_prompt=prompt)
    blocker = running(wire)
    queued = wire.run(DESCRIBE, background=True, metadata={"harness_id": harness["id"]})
    [(largest,)] = query(database_url, "SELECT max(length(brief)) FROM dispatches")
    assert largest < 2000
    body = {"json": config | {"system_prompt": "Be second."}} if change == "PUT" else {}
    wire.ok(change, f"/v1/harnesses/{harness['id']}", **body)
    assert sweep(database_url) == 1
    wire.ok("POST", f"/v1/responses/{blocker['id']}/cancel")
    assert json.loads(text_of(ended(wire, queued)))["instructions"] == prompt
    assert sweep(database_url) == 0


def sweep(url):
    """How many retired configurations a sweep leaves."""
    with psycopg.connect(url, autocommit=True) as connection:
        transaction = Transaction(connection, WRITING)
        revisions.forget_unused(transaction, 0)
        transaction.commit()
    return len(query(url, "SELECT 1 FROM retired_configs"))


def test_a_harness_may_change_while_its_task_is_admitted(wire, database_url):
    harness, _ = new_harness(wire, system_prompt="Be first.")
    with ThreadPoolExecutor(1) as pool, psycopg.connect(database_url) as deleter:
        deleter.execute(LOCK, [harness["id"]])
        task = pool.submit(wire.run, DESCRIBE, metadata={"harness_id": harness["id"]})
        wait_for(
            lambda: query(database_url, "SELECT 1 FROM pg_locks WHERE NOT granted")
        )
        deleter.execute("DELETE FROM harnesses WHERE id = %s", [harness["id"]])
        deleter.commit()
        assert json.loads(text_of(task.result()))["instructions"] == "Be first."


def test_the_next_free_slot_goes_to_a_principal_with_nothing_running(token, start):
    wire = start(concurrency=5)
    first, *_ = (running(wire) for _ in range(5))
    queued = [wire.run(DESCRIBE, background=True) for _ in range(25)]
    with Wire(wire.base_url, token) as guest:
        waiting = guest.run(ENDLESS, background=True)
        wire.ok("POST", f"/v1/responses/{first['id']}/cancel")
        wait_for(lambda: text_of(reread(guest, waiting)))
    assert {reread(wire, each)["status"] for each in queued} == {"in_progress"}
