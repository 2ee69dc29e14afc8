"""The ledger's days and bounds, in each of the three ways in which it is written."""

import asyncio
from contextlib import AsyncExitStack

import pytest

from tests.support.store_steps import DAY, LIMITS, NOW, BatchedPostgres, admit, finish
from uhpkit._store import ledger, opening, principals
from uhpkit._store.folder import DataFolder
from uhpkit_api import errors

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(params=["sqlite", "postgres", "batched"])
async def database(request, tmp_path):
    async with AsyncExitStack() as stack:
        if request.param == "sqlite":
            store = await stack.enter_async_context(DataFolder(tmp_path).database())
        else:
            url = request.getfixturevalue("postgres").new_database()
            if request.param == "postgres":
                store = await stack.enter_async_context(opening.postgres(url))
            else:
                store = BatchedPostgres(url)
                stack.push_async_callback(store.close)
                await store.prepare()
        for principal in ("ann", "bob"):
            await store.write(principals.enrol, principal)
        yield store


async def run(database, name, model="m", *, now=NOW, who="ann", limits=LIMITS):
    await admit(database, name, now=now, who=who, limits=limits)
    used = ledger.TaskUsage("h", model, 500, 7, 3)
    assert await finish(database, name, now=now, who=who, used=used)
    assert not await finish(database, name, now=now, who=who, used=used)


async def test_simultaneous_endings_each_count_once(database):
    names = [(f"{who}{number}", who) for number in range(20) for who in ("ann", "bob")]
    await asyncio.gather(*(run(database, name, who=who) for name, who in names))
    assert await database.read(ledger.report, None, None, None) == [
        ("1970-01-12", who, "h", "m", 20, 10, 140, 60) for who in ("ann", "bob")
    ]


async def test_the_budget_is_renewed_at_midnight_by_utc(database):
    limits, midnight = LIMITS._replace(max_tokens_per_day=10), 12 * DAY
    await run(database, "a", now=midnight - 2, limits=limits)
    with pytest.raises(errors.QuotaExhaustedError) as refused:
        await run(database, "b", now=midnight - 1, limits=limits)
    assert refused.value.retry_after == 1
    await run(database, "c", now=midnight, limits=limits)
    for day in ("1970-01-12", "1970-01-13"):
        [row] = await database.read(ledger.report, "ann", day, day)
        assert (row.day, row.tasks) == (day, 1)


async def test_a_day_has_a_bounded_number_of_rows(database):
    def fill(sql):
        sql.executemany(
            "INSERT INTO ledger VALUES ('ann', '1970-01-12', 'h', ?, 1, 0, 0, 0)",
            [(f"filler{number}",) for number in range(ledger.MAX_ROWS - 1)],
        )

    await database.write(fill)
    for number, model in enumerate(["last", "over", "last", "further"]):
        await run(database, str(number), model)
    await run(database, "bob's", "over", who="bob")
    await run(database, "tomorrow's", "over", now=NOW + DAY)
    rows = await database.read(ledger.report, None, None, None)
    assert [row[:5] for row in rows if row.input_tokens] == [
        ("1970-01-12", "ann", "(other)", "(other)", 2),
        ("1970-01-12", "ann", "h", "last", 2),
        ("1970-01-12", "bob", "h", "over", 1),
        ("1970-01-13", "ann", "h", "over", 1),
    ]
