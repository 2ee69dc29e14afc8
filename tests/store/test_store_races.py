"""Several connections write at once, as a cluster's processes do, and the rules hold."""

import asyncio
import random
from collections import Counter

import pytest

from tests.support.store_steps import (
    DAY,
    LIMITS,
    NOW,
    admit,
    finish,
    rows,
    wrong_counters,
)
from uhpkit._environments.store import builds, environments, sources
from uhpkit._store import (
    expiry,
    files,
    harnesses,
    principals,
    responses,
    sessions,
)
from uhpkit._store.content_folder import Content
from uhpkit._store.tokens import create_first
from uhpkit_api import errors

pytestmark = pytest.mark.anyio

RACERS, ROUNDS, ROOM = 4, 10, 10**6


@pytest.fixture
async def racers(store, connect):
    """Open connections. Whatever they did, the counters must be exact afterwards."""
    others = [connect() for _ in range(RACERS)]
    for each in others:
        await each.write(principals.enrol, "ann")
    yield others
    for each in others:
        await each.close()
    assert await wrong_counters(store) == []


async def outcomes(writes):
    """The type of each write's outcome, counted."""
    return Counter(map(type, await asyncio.gather(*writes, return_exceptions=True)))


def each_writes(racers, step, *arguments):
    return [each.write(step, *arguments) for each in racers]


async def remove(database, session_id):
    await database.write(sessions.begin_deletion, "ann", session_id)
    await database.write(sessions.remove_some, session_id, 0)


async def test_a_key_starts_one_task_and_a_session_runs_one(store, racers):
    for turn in range(ROUNDS):
        keyed = (admit(r, f"a{turn}-{n}", key=f"k{turn}") for n, r in enumerate(racers))
        (first,) = set(await asyncio.gather(*keyed))
        await finish(store, first)
        turns = (admit(r, f"b{turn}-{n}", after=first) for n, r in enumerate(racers))
        assert await outcomes(turns) == {str: 1, errors.SessionBusyError: RACERS - 1}


async def test_the_running_limit_is_exact(racers):
    for turn in range(1, ROUNDS):
        limits = LIMITS._replace(max_running_tasks=3 * turn)
        starts = (
            admit(r, f"{turn}-{n}", limits=limits) for n, r in enumerate(racers * 2)
        )
        assert await outcomes(starts) == {str: 3, errors.RateLimitedError: 5}


async def test_the_allowance_is_exact(racers):
    for turn in range(1, ROUNDS):
        writes = each_writes(racers, harnesses.create, "ann", "b", b"12", 4 * turn + 1)
        assert await outcomes(writes) == {
            harnesses.HarnessRow: 2,
            errors.QuotaExhaustedError: RACERS - 2,
        }


async def test_principals_in_any_order_do_not_deadlock(racers):
    chance = random.Random(3)

    async def run(database, name, who):
        await admit(database, name, who=who)
        return await finish(database, name, who=who)

    runs = (
        run(each, str(n), chance.choice(["ann", "bob"]))
        for n, each in enumerate(racers * 20)
    )
    assert set(await asyncio.gather(*runs)) == {True}


async def test_one_ending_counts(store, racers):
    for name in map(str, range(ROUNDS)):
        await admit(store, name)
        assert sum(await asyncio.gather(*(finish(each, name) for each in racers))) == 1


async def test_deletions_race_endings_and_continuations(store, racers):
    one, two, three, four = racers
    for name in map(str, range(ROUNDS)):
        await admit(store, name)
        seen = await outcomes(
            [
                finish(one, name),
                two.write(responses.delete, "ann", name, 0),
                admit(three, f"next{name}", after=name),
                remove(four, name),
            ]
        )
        refusals = {errors.ResponseNotFoundError, errors.SessionBusyError}
        assert seen.keys() <= {bool, str, type(None), *refusals}
    assert await store.read(principals.usage, "ann") == (0, 0)


async def test_a_session_either_expires_or_goes_on(store, racers):
    one, two, *_ = racers
    for name in map(str, range(ROUNDS)):
        await admit(store, name)
        await finish(store, name)
        await outcomes(
            [
                admit(one, f"next{name}", after=name, now=NOW + 2),
                two.write(sessions.begin_expiry, NOW + 1, ""),
            ]
        )
    states = set(await rows(store, "SELECT phase, status FROM sessions"))
    assert states <= {("live", "in_progress"), ("expiring", "completed")}


async def test_sweeps_refund_a_response_once(store, racers):
    for name in map(str, range(ROUNDS)):
        await admit(store, name, key=name, store=False)
        await finish(store, name)
        sweeps = each_writes(racers, expiry.expire_some_keys, NOW + DAY + 1)
        await asyncio.gather(*sweeps)
        assert await store.read(principals.usage, "ann") == (0, 0)


async def test_equal_content_is_paid_for_once(store, racers):
    def add(database, file_id):
        row = files.FileRow(file_id, None, "name", 7, NOW)
        return database.write(files.add_upload, "ann", row, Content("sum", 7), ROOM)

    def delete(database, file_id):
        upload = files.StoredUpload(file_id, "ann", 7, "sum")
        return database.write(files.delete_upload, upload)

    one, two, three, four = racers
    for turn in range(ROUNDS):
        await asyncio.gather(
            add(one, f"a{turn}"),
            add(two, f"b{turn}"),
            *(delete(r, f"{n}{turn - 1}") for r in (three, four) for n in "ab"),
        )
        assert await store.read(principals.usage, "ann") == (7, 0)


async def test_what_is_made_once_is_made_once(store, racers):
    tokens = each_writes(racers, create_first, "ann")
    assert (await outcomes(tokens))[str] == 1
    for name in map(str, range(ROUNDS)):
        made = await asyncio.gather(
            *each_writes(racers, harnesses.ensure, "ann", name, b"")
        )
        await admit(store, name)
        links = await asyncio.gather(
            *each_writes(racers, sessions.share, "ann", name, 0)
        )
        assert len(set(made)) == len(set(links)) == 1
        created = each_writes(racers, environments.create, "ann", name, b"{}", ROOM)
        assert await outcomes(created) == {str: 1, errors.EnvironmentExistsError: 3}


async def test_one_change_to_a_harness_wins(store, racers):
    row = await store.write(harnesses.create, "ann", "b", b"{}", ROOM)
    for size in range(ROUNDS):
        changes = each_writes(racers, harnesses.replace, "ann", row, bytes(size), ROOM)
        (row,) = filter(None, await asyncio.gather(*changes))


async def test_an_environment_takes_racing_writes_and_builds(store, racers):
    def put(sql, environment_id):
        row = environments.get_locked(sql, "ann", environment_id)
        entry = sources.SourceEntry("a/b", "blob", 5)
        sources.write(sql, row, [entry], sources.SourceLimits(ROOM, ROOM, ROOM))

    ids = [
        await store.write(environments.create, "ann", str(n), b"{}", ROOM)
        for n in range(RACERS)
    ]
    await asyncio.gather(*each_writes(racers, put, ids[0]))
    row = await store.read(environments.get, "ann", ids[0])
    assert (row.entries, row.file_bytes) == (2, 5)
    starts = (
        each.write(builds.start, "ann", environment_id, ROOM, 2)
        for each, environment_id in zip(racers, ids, strict=True)
    )
    assert await outcomes(starts) == {builds.BuildKey: 2, errors.RateLimitedError: 2}
