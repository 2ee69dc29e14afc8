"""The functions that store many tasks at once do just what the shared steps do."""

import asyncio

import pytest

from tests.support.store_steps import NOW, BatchedPostgres, admit, finish, rows
from uhpkit._cluster import batches, dispatches
from uhpkit._store import files, ledger, principals, tasks

pytestmark = pytest.mark.anyio

TABLES = (
    "principals",
    "sessions",
    "responses",
    "events",
    "idempotency_keys",
    "files",
    "ledger",
)
JOBS = "SELECT key, principal, brief, harness_id, harness_revision FROM dispatches"


@pytest.fixture
def anyio_backend():
    return "asyncio"


async def rows_after_the_usual_tasks(url):
    database = BatchedPostgres(url)
    await database.prepare()
    for principal in ("ann", "bob"):
        await database.write(principals.enrol, principal)
    await asyncio.gather(
        admit(database, "a", now=NOW + 0.75),
        admit(database, "b", key="it's \\ é", store=False, attached_bytes=5),
        admit(database, "c", who="bob", store=False),
    )
    file = files.FileRow("file", "a", 'é "x".txt', 3, NOW)
    await asyncio.gather(
        finish(
            database,
            "a",
            new_artifacts=tasks.NewArtifacts([file], 4096),
            batch=tasks.EventBatch(1, [b"\0", b"\xff"], b"state"),
            answer=b"",
            question=b"{}",
            checkpoint="1",
            used=ledger.TaskUsage("h", "m", 1500, 7, 3),
        ),
        finish(database, "c", "failed", who="bob", now=NOW + 1.75),
    )
    await admit(database, "d", after="a", key="k", now=NOW + 2, seen_turns=1)
    await finish(
        database,
        "d",
        session="a",
        new_artifacts=tasks.NewArtifacts([], 100),
        used=ledger.TaskUsage("h", "m", 1, ledger.MAX_COUNT, 3),
    )
    queries = [*(f"TABLE {name}" for name in TABLES), JOBS]
    found = {query: set(await rows(database, query)) for query in queries}
    await database.close()
    return found


async def test_both_ways_store_the_same_rows(postgres, monkeypatch):
    with monkeypatch.context() as only_batches:
        only_batches.setattr(dispatches, "admit", None)
        only_batches.setattr(tasks, "insert_batch", None)
        batched = await rows_after_the_usual_tasks(postgres.new_database())
    monkeypatch.setattr(batches, "_MAX_BATCHED_BYTES", 0)
    assert batched == await rows_after_the_usual_tasks(postgres.new_database())
    assert all(batched.values())
