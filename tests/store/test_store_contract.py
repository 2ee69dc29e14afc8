"""The contract of the Database interface, on SQLite and on PostgreSQL."""

import asyncio
from collections import Counter

import pytest

from tests.support.servers import on_each_deployment
from uhpkit._store import (
    idempotency_keys,
    leftovers,
    principals,
    responses,
    sessions,
    tasks,
)
from uhpkit._store.postgres.database import Postgres
from uhpkit._store.sqlite import Sqlite
from uhpkit_api import errors

pytestmark = [pytest.mark.anyio, on_each_deployment]

NOW, DAY = 1_000_000, 24 * 3600
LIMITS = tasks.AdmissionLimits(
    max_storage_bytes=10**6, max_running_tasks=100, expiry_cutoff=0, is_draining=False
)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def connect(tmp_path, database_url):
    """Opens the same database each time."""
    if database_url:
        return lambda: Postgres(database_url)
    return lambda: Sqlite(tmp_path / "store.sqlite3")


@pytest.fixture
async def database(connect):
    database = connect()
    for principal in ("ann", "bob"):
        await database.write(principals.enrol, principal)
    yield database
    await database.close()


def admit(database, name, *, after=None, who="ann", limits=LIMITS, **fields):
    """A response called `name`, in a session that is called after its first one."""
    admission = tasks.Admission(
        ref=tasks.TaskRef(name, after or name, who),
        harness_id="h",
        harness_revision=1,
        previous_id=after,
        title=b"t",
        exchanges=b"[]",
        input=b'""',
        attached_bytes=0,
        **{"key": None, "store": True, "now": NOW} | fields,
    )
    return database.write(tasks.admit, admission, [b"0"], limits)


def finish(database, name, status="completed"):
    ending = tasks.Ending(
        tasks.EventBatch(1, [b"1"]), status, status.encode(), 9, None, NOW
    )
    return database.write(tasks.finish, tasks.TaskRef(name, name, "ann"), ending)


def usage(database):
    return database.read(principals.usage, "ann")


async def race(writes):
    """The type of each write's outcome, counted."""
    return Counter(map(type, await asyncio.gather(*writes, return_exceptions=True)))


def refuse(sql):
    raise ValueError


def change_then_refuse(sql):
    principals.charge(sql, "ann", 100)
    raise ValueError


def change_then_break_a_constraint(sql):
    principals.charge(sql, "ann", 100)
    sql.execute("INSERT INTO principals (name) VALUES ('ann')")


async def test_a_resolved_write_is_visible_to_another_connection(database, connect):
    other = connect()
    await database.write(principals.charge, "ann", 7)
    assert await usage(other) == (7, 0)
    await other.close()


async def test_a_failing_step_keeps_nothing(database):
    with pytest.raises(ValueError):
        await database.write(change_then_refuse)
    assert await usage(database) == (0, 0)


@pytest.mark.parametrize(
    "step", [refuse, change_then_refuse, change_then_break_a_constraint]
)
async def test_a_failing_step_does_not_spoil_its_batch(database, step):
    before, failure, after = await asyncio.gather(
        database.write(principals.charge, "ann", 1),
        database.write(step),
        database.write(principals.charge, "ann", 2),
        return_exceptions=True,
    )
    assert (before, after) == (None, None)
    assert isinstance(failure, Exception)
    assert await usage(database) == (3, 0)


async def test_one_of_many_racing_turns_gets_the_session(database):  # SESS-3
    await admit(database, "a")
    await finish(database, "a")
    outcomes = await race(admit(database, f"b{n}", after="a") for n in range(6))
    assert outcomes == {str: 1, errors.SessionBusyError: 5}


async def test_racing_connections_agree(database, connect):
    others = [connect() for _ in range(4)]
    keyed = (admit(each, f"a{n}", key="k") for n, each in enumerate(others))
    (first,) = set(await asyncio.gather(*keyed))
    await finish(database, first)
    turns = (admit(each, f"b{n}", after=first) for n, each in enumerate(others))
    assert await race(turns) == {str: 1, errors.SessionBusyError: 3}
    for each in others:
        await each.close()


async def test_text_with_a_null_character_names_nothing(database):
    assert await database.read(sessions.find, "ann", "a\0") is None


async def test_racing_admissions_do_not_exceed_the_running_limit(database):
    limits = LIMITS._replace(max_running_tasks=2)
    outcomes = await race(admit(database, f"a{n}", limits=limits) for n in range(6))
    assert outcomes == {str: 2, errors.RateLimitedError: 4}


async def test_racing_repeats_of_a_key_start_one_task(database):  # TASK-13
    answers = await asyncio.gather(*(admit(database, n, key="k") for n in "abc"))
    assert len(set(answers)) == 1
    assert (await usage(database))[1] == 1


async def test_a_key_holds_for_a_day_and_for_one_principal(database):  # TASK-13
    await admit(database, "a", key="k")
    await database.write(idempotency_keys.expire_some, NOW + DAY)
    assert await admit(database, "b", key="k", now=NOW + DAY) == "a"
    assert await admit(database, "c", key="k", who="bob") == "c"
    assert await admit(database, "d", key="k", now=NOW + DAY + 1) == "d"
    assert await admit(database, "e", key="k", now=NOW + DAY + 2) == "d"


@pytest.mark.parametrize("is_reused", [False, True])
async def test_an_unstored_response_goes_when_its_key_expires(database, is_reused):
    await admit(database, "a", key="k", store=False)
    await finish(database, "a")
    assert await database.read(responses.body, "a") == b"completed"
    if is_reused:
        await admit(database, "b", key="k", now=NOW + DAY + 1)
    await database.write(idempotency_keys.expire_some, NOW + DAY + 2)
    assert await database.read(responses.events_from, "a", 0) == []


async def test_the_first_ending_wins(database):  # TASK-9
    await admit(database, "a")
    await finish(database, "a", "cancelled")
    used = await usage(database)
    await finish(database, "a", "completed")
    late = tasks.EventBatch(2, [b"2"])
    await database.write(tasks.append, tasks.TaskRef("a", "a", "ann"), late)
    assert await database.read(responses.body, "a") == b"cancelled"
    assert await database.read(responses.events_from, "a", 0) == [b"0", b"1"]
    assert await usage(database) == used


async def test_an_ending_does_not_bring_a_removed_session_back(database):  # SESS-13
    await admit(database, "a")
    await database.write(sessions.begin_deletion, "ann", "a")
    await database.write(sessions.remove_some, "a", 0)
    while await database.write(leftovers.remove_some, "a"):
        pass
    await finish(database, "a")
    assert await database.read(responses.events_from, "a", 0) == []
    assert await usage(database) == (0, 0)
