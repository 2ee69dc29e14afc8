"""The store's contract on PostgreSQL, its format, and the move from SQLite."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from procrastinate.schema import SchemaManager

from tests.support import FIXTURES
from tests.support.generating import uhpkit
from tests.support.postgres import lasting_port, query
from tests.support.processes import SCRIPTED, ServerProcess
from tests.support.projects import Project
from tests.support.scripted import script
from tests.support.stores import read_format_1, read_format_2, restore
from tests.support.tasks import ended
from tests.support.wire import text_of
from uhpkit._store import migrations
from uhpkit._store.postgres import schema
from uhpkit._store.postgres.database import Postgres


def test_processes_that_start_together_make_one_store(database_url):
    with ThreadPoolExecutor(6) as pool:
        ids = {each.id for each in pool.map(Postgres, [database_url] * 6)}
    assert [(*ids,)] == query(database_url, "SELECT id FROM uhpkit_store")


@pytest.mark.parametrize("column", ["format", "cluster_format"])
def test_a_newer_format_is_refused(database_url, column):
    Postgres(database_url)
    query(database_url, f"UPDATE uhpkit_store SET {column} = 99")
    result = uhpkit("token", "list", "--database", database_url)
    assert result.exit_code == 2 and "upgrade uhpkit" in result.stderr
    assert query(database_url, f"SELECT {column} FROM uhpkit_store") == [(99,)]


def test_a_store_of_cluster_format_1_is_read_whole(database_url, start):
    query(database_url, SchemaManager.get_schema())
    query(database_url, (FIXTURES / "stores/postgres-2-1.sql").read_text())
    query(
        database_url,
        "UPDATE idempotency_keys SET created_at = extract(epoch FROM now())",
    )
    read_format_2(start(sandbox=True))


def test_a_store_of_cluster_format_2_runs_its_queued_jobs(
    database_url, start, monkeypatch
):
    with monkeypatch.context() as as_it_was:
        as_it_was.setattr(schema, "FORMAT", (3, 2))
        as_it_was.setattr(migrations, "SHARED", migrations.SHARED[:3])
        as_it_was.setattr(migrations, "CLUSTER", migrations.CLUSTER[:2])
        Postgres(database_url)
    query(database_url, (FIXTURES / "stores/postgres-3-2.sql").read_text())
    query(database_url, "UPDATE dispatches SET deadline = now() + interval '10 min'")
    ids = query(database_url, "SELECT id FROM responses ORDER BY id")
    wire = start()
    done, interrupted, changed, unchanged = (ended(wire, {"id": id_}) for (id_,) in ids)
    assert text_of(done) == "Héllo"
    assert (interrupted["status"], text_of(interrupted)) == ("failed", "so far")
    prompts = [json.loads(text_of(e))["instructions"] for e in (changed, unchanged)]
    assert prompts == ["Be first.", "Be second."]


def test_an_unusable_database_is_explained_without_its_password(postgres):
    deaf = postgres.url("x").replace(str(postgres.port), str(lasting_port()))
    for url in (
        postgres.url("absent"),
        deaf,
        "mysql://a:hunter2@b",
        "postgres://a:hunter2%@[",
    ):
        result = uhpkit("token", "list", "--database", url)
        assert (result.exit_code, len(result.stderr.splitlines())) == (2, 1)
        assert "hunter2" not in result.stderr


def copy(data_dir, url):
    return uhpkit("store", "copy", "--data-dir", data_dir, "--database", url)


def test_an_old_store_is_copied_whole_and_only_once(data_dir, database_url, start):
    restore(data_dir, "format-1.sql")
    assert copy(data_dir, database_url).exit_code == 0
    with closing(sqlite3.connect(data_dir / "store.sqlite3")) as source:
        tables = source.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        own = migrations.SQLITE_ONLY_TABLES
        shared = [name for (name,) in tables.fetchall() if not name.startswith(own)]
        for statement in (f"SELECT * FROM {name}" for name in shared):
            assert set(source.execute(statement)) == set(query(database_url, statement))
    again = copy(data_dir, database_url)
    assert again.exit_code == 2 and "already" in again.stderr
    read_format_1(start())


def test_a_killed_servers_files_and_environments_come_along(cluster):
    with ServerProcess(cluster.folder, SCRIPTED) as server:
        wire = server.wire
        project = Project(wire, files={"a": b"\0\xff"})
        project.build()
        upload = wire.ok("POST", "/v1/files", files={"file": ("in", b"x")})
        with wire.streamed(
            script(["write", "a", "é"], ["text", "so far"], ["sleep", 60])
        ) as events:
            response = next(events)["response"]
            next(each for each in events if "delta" in each)
        assert "locked" in copy(cluster.data, cluster.database).stderr
    assert copy(cluster.data, cluster.database).exit_code == 0
    project.wire = wire = cluster.start(1, 1)[0].wire
    ended = wire.ok("GET", f"/v1/responses/{response['id']}")
    assert (ended["status"], text_of(ended)) == ("failed", "so far")
    parts = [{"type": "input_text", "text": script(["describe"])}]
    parts.append({"type": "input_file", "file_id": upload["id"]})
    seen = json.loads(project.says(parts, previous_response_id=ended["id"]))
    assert (
        seen["workspace"].keys() == {"a", "in"}
        and "/env/studio" in seen["instructions"]
    )
    assert (project.tree(), project.build()["version"]) == ({"a": b"\0\xff"}, 2)


def test_a_copied_folder_is_not_used_for_another_store(data_dir, postgres):
    restore(data_dir, "format-1.sql")
    assert copy(data_dir, postgres.new_database()).exit_code == 0
    for result in (
        copy(data_dir, postgres.new_database()),
        uhpkit("token", "revoke", "format-1-token", "--data-dir", data_dir),
        uhpkit("token", "create", "a", "--data-dir", data_dir),
    ):
        assert result.exit_code == 2 and "PostgreSQL store" in result.stderr


def test_a_process_on_another_folder_says_so(cluster):
    (first,) = cluster.start(workers=1)
    cluster.store = (*cluster.store[:-1], cluster.folder / "elsewhere")
    (second,) = cluster.start(workers=1)
    logs = [each.log.read_text() for each in (first, second)]
    assert ["not this database's volume" in each for each in logs] == [False, True]
