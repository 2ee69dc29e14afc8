"""The contract of the Database interface, on SQLite and on PostgreSQL."""

import asyncio
from collections import Counter

import pytest

from tests.support.store_steps import DAY, LIMITS, NOW, admit, finish
from uhpkit._store import (
    expiry,
    idempotency_keys,
    leftovers,
    principals,
    responses,
    sessions,
    tasks,
)
from uhpkit_api import errors

pytestmark = pytest.mark.anyio


def usage(store):
    return store.read(principals.usage, "ann")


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


async def test_a_resolved_write_is_visible_to_another_connection(store, connect):
    other = connect()
    await store.write(principals.charge, "ann", 7)
    assert await usage(other) == (7, 0)
    await other.close()


async def test_a_failing_step_keeps_nothing(store):
    with pytest.raises(ValueError):
        await store.write(change_then_refuse)
    assert await usage(store) == (0, 0)


@pytest.mark.parametrize(
    "step", [refuse, change_then_refuse, change_then_break_a_constraint]
)
async def test_a_failing_step_does_not_spoil_its_batch(store, step):
    before, failure, after = await asyncio.gather(
        store.write(principals.charge, "ann", 1),
        store.write(step),
        store.write(principals.charge, "ann", 2),
        return_exceptions=True,
    )
    assert (before, after) == (None, None)
    assert isinstance(failure, Exception)
    assert await usage(store) == (3, 0)


async def test_one_of_many_racing_turns_gets_the_session(store):  # SESS-3
    await admit(store, "a")
    await finish(store, "a")
    outcomes = await race(admit(store, f"b{n}", after="a") for n in range(6))
    assert outcomes == {str: 1, errors.SessionBusyError: 5}


async def test_text_with_a_null_character_names_nothing(store):
    assert await store.read(sessions.find, "ann", "a\0") is None


async def test_racing_admissions_do_not_exceed_the_running_limit(store):
    limits = LIMITS._replace(max_running_tasks=2)
    outcomes = await race(admit(store, f"a{n}", limits=limits) for n in range(6))
    assert outcomes == {str: 2, errors.RateLimitedError: 4}


async def test_racing_repeats_of_a_key_start_one_task(store):  # TASK-13
    answers = await asyncio.gather(*(admit(store, n, key="k") for n in "abc"))
    assert len(set(answers)) == 1
    assert (await usage(store))[1] == 1


async def test_a_key_holds_for_a_day_and_for_one_principal(store):  # TASK-13
    await admit(store, "a", key="k")
    await store.write(expiry.expire_some_keys, NOW + DAY)
    assert await admit(store, "b", key="k", now=NOW + DAY) == "a"
    assert await admit(store, "c", key="k", who="bob") == "c"
    assert await admit(store, "d", key="k", now=NOW + DAY + 1) == "d"
    assert await admit(store, "e", key="k", now=NOW + DAY + 2) == "d"


@pytest.mark.parametrize("is_reused", [False, True])
async def test_an_unstored_response_goes_when_its_key_expires(store, is_reused):
    await admit(store, "a", key="k", store=False)
    await finish(store, "a")
    assert await store.read(responses.body, "a") == b"completed"
    if is_reused:
        await admit(store, "b", key="k", now=NOW + DAY + 1)
    await store.write(expiry.expire_some_keys, NOW + DAY + 2)
    assert await store.read(responses.events_from, "a", 0) == []


async def test_an_admission_expires_no_key_but_its_own(store):
    await admit(store, "a", key="old")
    await admit(store, "b", key="new", now=NOW + 2 * DAY)
    assert await store.read(idempotency_keys.find, "ann", "old", NOW) == "a"


async def test_the_first_ending_wins(store):  # TASK-9
    await admit(store, "a")
    await finish(store, "a", "cancelled")
    used = await usage(store)
    await finish(store, "a", "completed")
    late = tasks.EventBatch(2, [b"2"])
    await store.write(tasks.append, tasks.TaskRef("a", "a", "ann"), late)
    assert await store.read(responses.body, "a") == b"cancelled"
    assert await store.read(responses.events_from, "a", 0) == [b"0", b"1"]
    assert await usage(store) == used


async def test_an_ending_does_not_bring_a_removed_session_back(store):  # SESS-13
    await admit(store, "a")
    await store.write(sessions.begin_deletion, "ann", "a")
    await store.write(sessions.remove_some, "a", 0)
    while await store.write(leftovers.remove_some, "a"):
        pass
    await finish(store, "a")
    assert await store.read(responses.events_from, "a", 0) == []
    assert await usage(store) == (0, 0)
