"""Requests that meet. PostgreSQL runs their steps side by side."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tests.support.memories import (
    ALL,
    MEMORIES,
    Memory,
    file_part,
    ids,
    reference,
    text_in,
)
from tests.support.servers import on_each_deployment

pytestmark = on_each_deployment
ROUNDS = 10


def at_once(*calls):
    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(lambda call: call(), calls))


def test_moves_never_make_a_cycle(wire):
    for _ in range(ROUNDS):
        ring = [Memory.create(wire) for _ in range(3)]
        moves = [
            partial(each.send, "PUT", parent_id=ring[at - 1].id)
            for at, each in enumerate(ring)
        ]
        assert sorted(each.status_code for each in at_once(*moves)) == [200, 200, 422]
        chain = sorted(
            (each.ok("GET") for each in ring), key=lambda m: len(m["ancestors"])
        )
        assert [each["ancestors"] for each in chain] == [
            ids(chain[:n]) for n in range(3)
        ]


def test_nothing_that_is_written_during_a_deletion_outlasts_it(wire, query, data_dir):
    part = file_part(wire, b"x")
    before = query("SELECT sum(bytes) FROM principals")
    for _ in range(ROUNDS):
        memory = Memory.create(wire)
        child = memory.child()
        at = f"/records/{child.remember()['id']}"
        replies = at_once(
            partial(child.send, "POST", "/records", content=[part]),
            partial(wire.post, MEMORIES, json={"name": "a", "parent_id": child.id}),
            partial(memory.send, "DELETE"),
            partial(child.send, "PATCH", at, content=[part]),
            partial(child.send, "POST", "/grants", principal="group:a", privileges=ALL),
            partial(child.send, "POST", "/snapshots", name="a"),
            partial(child.send, "POST", "/erase", record_ids=[at.split("/")[-1]]),
            partial(child.send, "DELETE"),
        )
        assert {each.status_code for each in replies} <= {200, 404}
    for table in ("memories", "memory_grants", "memory_snapshots", "record_bodies"):
        assert query(f"SELECT 1 FROM {table}") == [], table
    assert query("SELECT sum(bytes) FROM principals") == before
    assert list((data_dir / "memories").iterdir()) == []


def test_simultaneous_revisions_lose_no_change(memory):
    for _ in range(ROUNDS):
        record = memory.remember()
        changes = {"title": "new", "content": "new", "attributes": {"new": True}}
        revisions = [
            partial(memory.revise, record, **{k: v}) for k, v in changes.items()
        ]
        assert sorted(each["version"] for each in at_once(*revisions)) == [2, 3, 4]
        head = memory.get(record)
        assert (head["title"], text_in(head), head["attributes"]) == (
            *changes.values(),
        )


def test_simultaneous_facts_form_one_timeline(memory):
    starts = [f"{year}-01-01T00:00:00Z" for year in range(2001, 2011)]
    fact = {"type": "fact", "references": [reference("subject", memory.remember())]}
    held = {"predicate": "is", "holds": "one"}
    at_once(
        *(
            partial(
                memory.remember, each, attributes=held | {"stated_at": each}, **fact
            )
            for each in starts
        )
    )
    times = [each["time"] for each in memory.records(type="fact")]
    ends = {each["valid_from"]: each["valid_to"] for each in times}
    assert ends == dict(zip(starts, [*starts[1:], None], strict=True))


def test_simultaneous_repeats_write_once(wire, memory):  # MEM-64 MEM-72
    options = {"json": {"name": "a"}, "headers": {"idempotency-key": "k"}}
    for call in (
        partial(wire.ok, "POST", MEMORIES, **options),
        partial(memory.remember, key="k"),
        lambda: memory.observe("once")[0],
    ):
        assert len(set(ids(at_once(*[call] * 6)))) == 1
    assert memory.ok("GET")["records"] == {"count": 2}


def test_two_memories_can_be_written_in_one_microsecond(wire, monkeypatch):
    monkeypatch.setattr("uhpkit._memories.instants.now", lambda: 2 * 10**15)
    monkeypatch.setattr("secrets.randbits", lambda count: 0)
    memories = [Memory.create(wire) for _ in range(4)]
    written = at_once(*(partial(each.remember, each.id) for each in memories))
    assert [each.found() for each in memories] == [[each] for each in written]
