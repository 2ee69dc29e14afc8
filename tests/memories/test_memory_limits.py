"""Each stated limit: what fits it works, and what passes it is refused or flagged."""

from tests.support.memories import (
    ALL,
    EVERYTHING,
    INVALID,
    MEMORIES,
    Memory,
    file_part,
    ids,
)
from tests.support.wire import refusal

QUOTA = (429, "quota_exhausted")


def test_the_sizes_of_fields(wire, memory):
    def links(count):
        return [{"rel": "about", "record_id": str(n)} for n in range(count)]

    def episodes(count):
        return [{"content": str(n)} for n in range(count)]

    record = memory.remember()
    text, grant = {"type": "text", "text": ""}, {"privileges": ["read"]}
    for method, tail, limit, fields in (
        ("PUT", "", 200, lambda n: {"name": "é" * n}),
        ("PUT", "", 2000, lambda n: {"description": "é" * n}),
        ("POST", "/grants", 293, lambda n: grant | {"principal": "member:" + "a" * n}),
        ("POST", "/snapshots", 200, lambda n: {"name": "é" * n}),
        ("POST", "/snapshots", 2000, lambda n: {"name": "a", "message": "é" * n}),
        ("POST", "/records", 300, lambda n: {"title": "é" * n}),
        ("POST", "/records", 100, lambda n: {"title": "a", "type": "a" * n}),
        ("POST", "/records", 2000, lambda n: {"content": [text] * n}),
        ("POST", "/records", 100, lambda n: {"title": "a", "references": links(n)}),
        (
            "POST",
            "/records",
            1000,
            lambda n: {"title": "a", "attributes": {"a": [0] * n}},
        ),
        (
            "POST",
            "/records",
            254,
            lambda n: {"title": "a", "attributes": {"a": {"b" * n: {}}}},
        ),
        ("POST", "/observe", 100, lambda n: {"episodes": episodes(n)}),
        ("POST", "/recall", 4000, lambda n: {"text": "é" * n}),
        ("POST", "/recall", 100, lambda n: {"text": "a", "limit": n}),
        ("POST", "/recall", 100, lambda n: {"text": "a", "types": ["a"] * n}),
        ("POST", "/graph", 3, lambda n: {"hops": n}),
        ("POST", "/erase", 1000, lambda n: {"record_ids": [record["id"]] * n}),
    ):
        assert memory.refusal(method, tail, **fields(limit + 1)) == INVALID, fields(1)
        memory.ok(method, tail, **fields(limit))
    parts = [file_part(wire, b"x") for _ in range(101)]
    assert memory.refusal("POST", "/records", content=parts) == INVALID
    assert memory.download(memory.remember(parts[:100]), 99).content == b"x"


def test_the_two_settings(start):
    wire = start(max_memories=2, max_record_bytes=1000)
    memory, other = Memory.create(wire), Memory.create(wire)
    assert refusal(wire.post(MEMORIES, json={"name": "a"})) == QUOTA
    other.ok("DELETE")
    memory.child()
    record, too_large = memory.remember("a" * 900), (413, "file_too_large")
    assert (
        memory.refusal("PATCH", f"/records/{record['id']}", title="a" * 100)
        == too_large
    )
    episodes = [{"content": letter * 900} for letter in "abcde"]
    assert memory.refusal("POST", "/observe", episodes=episodes) == too_large
    memory.ok("POST", "/observe", episodes=episodes[:4])


def test_a_tree_has_32_levels(wire, memory):
    chain = [memory]
    while len(chain) < 32:
        chain.append(chain[-1].child())
    body = {"name": "a", "parent_id": chain[-1].id}
    assert refusal(wire.post(MEMORIES, json=body)) == INVALID
    other = Memory.create(wire)
    assert memory.refusal("PUT", parent_id=other.id) == INVALID
    chain[1].ok("PUT", parent_id=other.id)


def test_a_thousand_versions_grants_and_snapshots(memory):
    record = memory.remember()
    for method, tail, count, fields in (
        ("PATCH", f"/records/{record['id']}", 999, lambda n: {"title": str(n)}),
        ("POST", "/snapshots", 1000, lambda n: {"name": str(n)}),
        (
            "POST",
            "/grants",
            1000,
            lambda n: {"principal": f"group:{n}", "privileges": ALL},
        ),
    ):
        for number in range(count):
            memory.ok(method, tail, **fields(number))
        assert memory.refusal(method, tail, **fields(count)) == INVALID
    memory.forget(record)
    assert [each["version"] for each in memory.history(record)] == [*range(1, 1002)]


def test_a_search_says_what_it_left_out(memory):  # MEM-81 MEM-84
    children = [memory.child() for _ in range(1000)]
    reached, _ = children[-2].remember(), children[-1].remember()
    reply = memory.ok("POST", "/recall", filters=EVERYTHING)
    assert [each["record"] for each in reply["results"]] == [reached]
    assert reply["degraded"] == [
        "subtree:capped_at_1000_memories",
        "children:capped_at_200",
    ]
    assert len(reply["children"]) == 200


def test_pages_and_graphs_are_bounded_in_records_and_in_bytes(wire, memory):
    for batch in range(11):
        memory.observe(*(f"{batch} {n}" for n in range(100)))
    assert (len(memory.records()), len(memory.records(limit=10**30))) == (50, 200)
    graph = memory.ok("POST", "/graph", limit=10**30)
    assert (len(graph["nodes"]), graph["truncated"]) == (1000, True)
    assert graph["degraded"] == ["nodes:capped_at_1000"]

    large = Memory.create(wire)
    written = [large.remember(" " * 260_000)["id"] for _ in range(35)]
    first = large.ok("GET", "/records")
    assert len(first["data"]) == 33
    assert ids(first["data"] + large.records(cursor=first["next"])) == written
    reply = large.ok("POST", "/recall", filters=EVERYTHING, limit=35)
    assert reply["degraded"] == ["results:capped_by_size"]
