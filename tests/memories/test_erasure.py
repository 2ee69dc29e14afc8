"""What memories take of the allowance, and what erasing and deleting leave behind."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.generating import uhpkit
from tests.support.memories import (
    ALL,
    INVALID,
    MEMORIES,
    NO_RECORD,
    Memory,
    file_part,
    ids,
    reference,
)
from tests.support.processes import SCRIPTED, ServerProcess
from tests.support.servers import on_each_deployment
from tests.support.serving import wait_for
from tests.support.stores import query_sqlite
from tests.support.wire import Wire

SECRET = "zyxqwvutk"
QUOTA = (429, "quota_exhausted")
TABLES = ("bodies", "versions", "attributes", "links", "files", "erasures")


def usage(query):
    return dict(query("SELECT name, bytes FROM principals"))


def rows_left(query):
    return [name for name in TABLES if query(f"SELECT 1 FROM record_{name}")]


def holders_of_the_secret(folder):
    files = (each for each in folder.rglob("*") if each.is_file())
    return [each.name for each in files if SECRET.encode() in each.read_bytes()]


def fill(memory):
    """Put the secret in each part of some records, and return them."""
    part = file_part(memory.wire, SECRET.encode() * 1000, f"{SECRET}.txt")
    [episode] = memory.observe(f"She said {SECRET}. " * 5000, key="a")
    fact = {"type": "fact", "references": [reference("subject", episode)]}
    held = {"predicate": SECRET, "holds": "one", SECRET: [SECRET]}
    old = memory.remember([part], title=SECRET, attributes=held, key="a", **fact)
    new = memory.remember(
        [part, {"type": "text", "text": SECRET}], attributes=held, **fact
    )
    memory.revise(new, content=f"{SECRET} again")
    memory.forget(old)
    memory.wire.ok("DELETE", f"/v1/files/{part['file']['id']}")
    return [episode, old, new]


@on_each_deployment
def test_the_creator_pays_and_gets_it_all_back(
    wire, guest, query, data_dir, database_url
):
    for each in (wire, guest):
        each.ok("GET", MEMORIES)  # A principal's first request gives it a harness.
    nothing = usage(query)
    memory = Memory.create(wire)
    memory.grant("guest", *ALL)
    empty, shared = usage(query), memory.seen_by(guest)
    records = fill(shared)
    assert usage(query)["guest"] == nothing["guest"]
    assert usage(query)["default"] > empty["default"] + 100_000
    assert shared.erase(*records) == {"erased": ids(records), "unreachable": []}
    assert (usage(query), rows_left(query)) == (empty, [])
    assert holders_of_the_secret(data_dir) == []
    if database_url:
        from tests.support.postgres import all_rows

        assert SECRET.encode() not in all_rows(database_url)
    assert memory.ok("GET")["records"] == {"count": 0}

    child = shared.child()
    fill(child)
    fill(memory)
    child.ok("POST", "/snapshots", name="a")
    assert usage(query)["guest"] > nothing["guest"] + 100_000
    memory.ok("DELETE")
    assert (usage(query), rows_left(query)) == (nothing, [])


@on_each_deployment
def test_a_full_allowance_refuses_writes_and_allows_removals(start, token, data_dir):
    wire = start(max_storage_bytes=100_000)
    memory = Memory.create(wire)
    grant, record = memory.grant("guest", "write"), memory.remember(" " * 80_000)
    with Wire(wire.base_url, token) as guest:
        shared, part = memory.seen_by(guest), file_part(guest, b"x" * 20_000)
        for content in (" " * 20_000, [part]):
            reply = shared.send("POST", "/records", content=content)
            assert reply.status_code == 429
            assert reply.json()["error"]["detail"] == {"max_bytes": 100_000}
        assert list((data_dir / "memories").iterdir()) == []
        while memory.send("POST", "/snapshots", name="a").status_code == 200:
            pass
        assert memory.refusal("POST", "/records", title="a") == QUOTA
        memory.forget(record)
        memory.erase(record)
        shared.remember([part])
    memory.ok("DELETE", f"/grants/{grant['id']}")


@pytest.mark.parametrize("is_deleted", [False, True], ids=["erased", "deleted"])
def test_nothing_is_left_in_the_folder_or_the_log(tmp_path, is_deleted):  # MEM-69
    with ServerProcess(tmp_path, SCRIPTED) as server:
        kept = Memory.create(server.wire)
        memory = kept.child(description=SECRET if is_deleted else "")
        record, records = kept.remember("She said more"), fill(memory)
        memory.ok("POST", "/recall", text=SECRET)
        assert len(holders_of_the_secret(tmp_path)) > 1
        if is_deleted:
            memory.ok("POST", "/snapshots", name=SECRET)
            memory.ok("DELETE")
        else:
            memory.erase(*records)
        assert holders_of_the_secret(tmp_path) == []
        assert kept.found() == [record]


@on_each_deployment
def test_erasing_follows_what_was_derived(wire, memory, guest):  # MEM-69 MEM-70
    def derived(place, *sources):
        return place.remember(
            references=[reference("derived_from", r) for r in sources]
        )

    elsewhere = Memory.create(wire)
    first, second, spared = (memory.remember() for _ in range(3))
    summary = derived(elsewhere, first)
    digest = derived(memory, summary, spared)
    memory.revise(first, references=[reference("derived_from", digest)])  # A cycle.
    about = memory.remember(references=[reference("about", first)])
    theirs = Memory.create(guest)
    copy = derived(theirs, digest)
    unknown = [second["id"], "hrec_unknown"]
    assert memory.refusal("POST", "/erase", record_ids=unknown) == NO_RECORD
    assert memory.erase(first, second) == {
        "erased": ids([first, second, summary, digest]),
        "unreachable": [first["id"]],
    }
    assert ids(memory.records(include="all")) == ids([spared, about])
    assert (elsewhere.records(), theirs.records()) == ([], [copy])


def test_only_the_erasers_own_derived_records_count_against_its_limit(memory, guest):
    sources = memory.observe(*map(str, range(100)))
    references = [reference("derived_from", each) for each in sources]
    theirs = Memory.create(guest)
    for _ in range(101):
        theirs.remember(references=references)
    grant = theirs.grant("default", "delete")
    assert memory.refusal("POST", "/erase", record_ids=ids(sources)) == INVALID
    theirs.ok("DELETE", f"/grants/{grant['id']}")
    assert memory.erase(*sources) == {
        "erased": ids(sources),
        "unreachable": ids(sources),
    }


@pytest.mark.parametrize(
    ("table", "is_deleted"),
    [("record_versions", False), ("record_files", False), ("record_versions", True)],
)
def test_the_next_server_finishes_what_a_crash_cut_short(tmp_path, table, is_deleted):
    def change(statement):
        with closing(sqlite3.connect(server.data / "store.sqlite3")) as sql:
            sql.execute(statement)

    def query(statement):
        return query_sqlite(server.data, statement)

    with ServerProcess(tmp_path, SCRIPTED) as server:
        server.wire.ok("GET", MEMORIES)
        nothing = usage(query)
        memory = Memory.create(server.wire)
        expected, records = nothing if is_deleted else usage(query), fill(memory)
        # The removal stops at this table, where the server is then killed.
        change(
            f"CREATE TRIGGER stop BEFORE DELETE ON {table} BEGIN SELECT RAISE(ABORT, 'x'); END"
        )
        request = ("DELETE", "") if is_deleted else ("POST", "/erase")
        assert memory.send(*request, record_ids=ids(records)).status_code >= 500
        server.kill()
        change("DROP TRIGGER stop")
        assert rows_left(query)
        server.start()
        wait_for(lambda: not holders_of_the_secret(tmp_path))
        assert (usage(query), rows_left(query)) == (expected, [])


@on_each_deployment
def test_a_backup_or_a_copy_has_memories_whole(tmp_path, data_dir, database_url, start):
    def everything(memory):
        return (
            memory.ok("GET", "/grants"),
            memory.ok("GET", "/snapshots"),
            [memory.history(each) for each in records],
            ids(memory.found({"field": "attributes.holds", "value": "one"})),
            ids(memory.found(None, text=SECRET)),
            memory.download(records[1]).content,
        )

    (tmp_path / "first").mkdir()
    with ServerProcess(tmp_path / "first", SCRIPTED) as server:
        memory = Memory.create(server.wire)
        memory.grant("guest", "read")
        memory.ok("POST", "/snapshots", name="a")
        records = fill(memory)
        before = everything(memory)
        assert (
            uhpkit("store", "backup", data_dir, "--data-dir", server.data).exit_code
            == 0
        )
    if database_url:
        copied = uhpkit(
            "store", "copy", "--data-dir", data_dir, "--database", database_url
        )
        assert copied.exit_code == 0, copied.output
    restored = memory.seen_by(start())
    assert everything(restored) == before
    restored.ok("DELETE")
    assert list((data_dir / "memories").iterdir()) == []
