"""Records: their versions, references, files and keys, and facts that change."""

import itertools

from tests.support.memories import (
    INVALID,
    MEMORIES,
    NO_RECORD,
    Memory,
    file_part,
    ids,
    reference,
    text_in,
)
from tests.support.servers import on_each_deployment
from tests.support.wire import refusal

pytestmark = on_each_deployment


def test_versions_and_what_was_believed_at_each_instant(memory):  # MEM-66 MEM-75
    def snapshot(name):
        return memory.ok("POST", "/snapshots", name=name)["at"]

    empty = snapshot("empty")
    first = memory.remember("one", title="T", written_by={"kind": "member", "id": "x"})
    assert first["written_by"] == {"kind": "member", "id": "default"}  # MEM-37
    early = snapshot("early")
    second = memory.revise(first, content="two")
    assert (second["title"], second["version"], second["supersedes"]) == ("T", 2, 1)
    late = snapshot("late")
    forgotten = memory.forget(first)
    assert memory.forget(first) == memory.get(first) == forgotten  # GAP-29
    assert memory.refusal("PATCH", f"/records/{first['id']}", title="x") == INVALID

    for at, expected in ((empty, []), (early, [first]), (late, [second])):
        assert memory.records(as_of=at) == memory.found(as_of=at) == expected
    assert memory.get(first, as_of=early) == first
    assert memory.refusal("GET", f"/records/{first['id']}", as_of=empty) == NO_RECORD
    assert memory.records() == memory.found() == []  # MEM-68
    assert memory.records(include="all") == memory.found(include="all") == [forgotten]
    assert memory.ok("GET")["records"] == {"count": 0}
    history = memory.history(first)  # MEM-74
    assert [(each["status"], text_in(each)) for each in history] == [
        ("superseded", "one"),
        ("superseded", "two"),
        ("forgotten", "two"),
    ]
    assert history[0]["time"]["invalidated_at"] == second["time"]["written_at"]
    snapshots = memory.ok("GET", "/snapshots")["data"]  # MEM-76
    assert [each["at"] for each in snapshots] == [empty, early, late]


def test_a_record_is_reached_only_through_its_own_memory(memory):  # MEM-32
    child = memory.child()
    record = child.remember([file_part(memory.wire, b"x")])
    at = f"/records/{record['id']}"
    for method, tail, fields in (
        *(("GET", at + each, {}) for each in ("", "/history", "/content/0")),
        ("PATCH", at, {"title": "x"}),
        ("DELETE", at, {}),
        ("POST", "/erase", {"record_ids": [record["id"]]}),
    ):
        assert memory.refusal(method, tail, **fields) == NO_RECORD
    assert child.history(record) == [record]


def test_episodes_are_kept_once_and_listed_in_pages(memory):  # MEM-64 MEM-73
    episodes = memory.observe(*"abcde", "a")
    assert episodes.pop() == episodes[0]
    assert memory.observe("c") == [episodes[2]]
    assert (
        memory.refusal("PATCH", f"/records/{episodes[0]['id']}", title="x") == INVALID
    )
    note = memory.remember(type="x.mine")
    pages = [memory.ok("GET", "/records", limit=2)]
    while pages[-1]["next"]:
        pages.append(memory.ok("GET", "/records", limit=2, cursor=pages[-1]["next"]))
    assert [each["data"] for each in pages] == [
        episodes[:2],
        episodes[2:4],
        [episodes[4], note],
    ]
    assert memory.records(type="x.mine") == [note]
    assert memory.refusal("GET", "/records", cursor="x") == INVALID


def test_a_hidden_reference_outlasts_a_revision(wire, memory, guest):  # MEM-51 MEM-52
    secret, plain = Memory.create(wire).remember(), memory.remember()
    references = [reference("about", secret), reference("part_of", plain)]
    record, shared = memory.remember(references=references), memory.seen_by(guest)
    memory.grant("guest", "read", "write")
    hidden = {"record_id": secret["id"], "available": False}
    assert shared.get(record)["references"] == [hidden, references[1]]
    for sent in ([hidden], []):
        assert shared.revise(record, references=sent)["references"] == [hidden]
    assert memory.get(record)["references"] == references[:1]
    assert memory.revise(record, references=[])["references"] == []
    two = [reference("subject", each) for each in (secret, plain)]  # MEM-50
    assert memory.refusal("POST", "/records", title="x", references=two) == INVALID


def test_a_contradiction_shows_on_both_and_follows_a_match(memory):  # MEM-53 MEM-86
    first = memory.remember("yes", type="x.asked")
    alone = memory.ok("POST", "/snapshots", name="alone")["at"]
    second = memory.remember("no", references=[reference("contradicts", first)])
    both = memory.ok("POST", "/snapshots", name="both")["at"]
    memory.revise(second, content="never", references=[])
    assert memory.get(first)["references"] == [reference("contradicts", second)]

    def said(**fields):
        return list(map(text_in, memory.found(types=["x.asked"], limit=1, **fields)))

    assert said() == ["yes", "never"]
    memory.forget(second)
    assert said() == said(as_of=alone) == ["yes"]
    assert said(as_of=both) == ["yes", "no"]


def lives_in(person, value, year, **attributes):
    return {
        "type": "fact",
        "references": [reference("subject", person)],
        "attributes": {"predicate": "lives_in", "value": value, "holds": "one"}
        | {"stated_at": f"{year}-01-01", **attributes},  # MEM-55
    }


def test_facts_end_each_other_alike_in_any_order(wire):  # MEM-56 to MEM-59
    for order in itertools.permutations(
        {"Oslo": 2001, "Rome": 2002, "Bern": 2003}.items()
    ):
        memory = Memory.create(wire)
        person = memory.remember(type="entity")
        for city, year in order:
            memory.remember(city, **lives_in(person, city, year))
        ends = {text_in(r): r["time"]["valid_to"] for r in memory.records(type="fact")}
        assert ends == {
            "Oslo": "2002-01-01T00:00:00Z",
            "Rome": "2003-01-01T00:00:00Z",
            "Bern": None,
        }


def test_a_write_says_which_facts_it_closed_or_contradicts(memory):  # MEM-60 MEM-61
    person, other = memory.remember(), memory.remember()

    def state(*fact, **attributes):
        record = memory.remember(**lives_in(*fact, **attributes))
        return record, (record.get("closed"), record.get("conflicts"))

    old, _ = state(person, 1, 2001)
    assert state(other, 2, 2002)[1] == ([], [])
    assert state(person, 2, 2002, holds="many")[1] == (None, None)
    same, outcome = state(person, 1.0, 2002)
    assert outcome == ([], [])
    new, outcome = state(person, 2, 2003, predicate="Lives In")
    assert outcome == (ids([old, same]), [])
    assert state(person, 3, 2003)[1] == ([], [new["id"]])  # MEM-58
    assert "closed" not in memory.get(new)
    before, after = memory.history(old)  # MEM-57, GAP-30
    assert (before["time"]["valid_to"], after["status"]) == (None, "active")
    assert after["written_by"] == {
        "kind": "provider",
        "id": "uhpkit",
        "on_behalf_of": "member:default",
    }


def test_a_file_is_the_records_own(wire, memory, guest):  # MEM-43 MEM-46 GAP-34
    part = file_part(guest, b"<b>\0\xff", "page.txt", "text/html")
    assert memory.refusal("POST", "/records", content=[part])[0] == 404
    memory.grant("guest", "read", "write")
    stated = {"type": "file", "file": part["file"] | {"bytes": 1}, "text": "A page"}
    record = memory.seen_by(guest).remember([{"type": "x.mine", "a": [1]}, stated])
    known = {"name": "page.txt", "media_type": "text/html", "bytes": 5}
    assert record["content"] == [
        {"type": "x.mine", "a": [1]},
        stated | {"file": part["file"] | known, "text_source": "stated"},
    ]
    guest.ok("DELETE", f"/v1/files/{part['file']['id']}")
    reply = memory.download(record, 1)
    assert reply.content == b"<b>\0\xff"
    assert reply.headers["content-type"].startswith("text/html")
    assert reply.headers["content-disposition"].startswith("attachment")
    assert reply.headers["x-content-type-options"] == "nosniff"
    for index in (0, 2, 10**30):
        assert refusal(memory.download(record, index)) == NO_RECORD

    # Another writer can keep the file, and an old version still has it (MEM-47).
    memory.revise(record, content=[part])
    assert memory.download(record).content == reply.content
    memory.revise(record, content=[file_part(wire, b"new")])
    memory.forget(record)
    assert memory.download(record).content == b"new"
    then = record["time"]["written_at"]
    assert memory.download(record, 1, as_of=then).content == reply.content


def test_a_repeated_key_writes_nothing(wire, memory, guest):  # MEM-72
    record, doomed = memory.remember(), memory.remember()
    for method, tail, fields in (
        ("POST", "/records", {"content": "once"}),
        ("POST", "/observe", {"episodes": [{"content": "once"}]}),
        ("PATCH", f"/records/{record['id']}", {"content": "once"}),
        ("POST", "/snapshots", {"name": "once"}),
        ("POST", "/erase", {"record_ids": [doomed["id"]]}),
    ):
        first = memory.ok(method, tail, key="k", **fields)
        assert memory.ok(method, tail, key="k", **fields) == first
    assert [each["version"] for each in memory.records()] == [2, 1, 1]
    options = {"json": {"name": "a"}, "headers": {"idempotency-key": "k"}}
    made = [each.ok("POST", MEMORIES, **options) for each in (wire, wire, guest)]
    assert made[0] == made[1] != made[2]

    memory.grant("guest", "read", "write")
    assert text_in(memory.seen_by(guest).remember("theirs", key="k")) == "theirs"
    memory.erase(memory.remember("ignored", key="k"))
    assert memory.refusal("POST", "/records", key="k", content="once") == NO_RECORD


def test_priming_takes_the_latest_standing_records_that_fit(memory):  # MEM-113 MEM-114
    standing = {"attributes": {"standing": True}}
    old, gone, new = (memory.remember("x" * 396, **standing) for _ in range(3))
    below = memory.child().remember(**standing)
    memory.forget(gone)
    memory.remember(attributes={"standing": "true"})
    for query, records, truncated in (
        ({}, [new, old], False),
        ({"budget": 200}, [new, old], False),
        ({"budget": 199}, [new], True),
        ({"budget": 1}, [new], True),
        ({"depth": 10**30, "budget": 10**30}, [below, new, old], False),
    ):
        primed = memory.ok("GET", "/prime", **query)
        assert (primed["records"], primed["truncated"]) == (records, truncated)


def test_the_graph_follows_references_both_ways(wire, memory):  # MEM-87 MEM-88
    ada = memory.remember("Ada", type="entity")
    firm = Memory.create(wire).remember("Firm", type="entity")
    ends = [reference("subject", ada), reference("object", firm)]
    fact = memory.child().remember("works", type="fact", references=ends)
    memory.forget(memory.remember("old", references=[reference("about", ada)]))

    def graph(**fields):
        reply = memory.ok("POST", "/graph", **fields)
        names = [text_in(each["record"]) for each in reply["nodes"]]
        return names, [each["rel"] for each in reply["edges"]], reply["truncated"]

    whole = (["Ada", "works", "Firm"], ["subject", "object"], False)
    assert graph() == graph(around=ada["id"], hops=2, limit=3) == whole
    assert graph(around=fact["id"], hops=0) == (["works"], [], False)
    assert graph(around=ada["id"]) == (["Ada", "works"], ["subject"], False)
    assert graph(around=ada["id"], hops=3, limit=2) == (
        ["Ada", "works"],
        ["subject"],
        True,
    )
    assert graph(around=ada["id"], hops=2, types=["entity"]) == (
        ["Ada", "Firm"],
        [],
        False,
    )
    assert memory.refusal("POST", "/graph", around=firm["id"]) == NO_RECORD
