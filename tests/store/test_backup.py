"""`uhpkit store backup`, and serving what it makes."""

import os
import stat
import subprocess

import pytest

from tests.support.processes import SCRIPTED, UHPKIT, ServerProcess
from tests.support.scripted import script
from tests.support.stores import query_sqlite, read_format_1, restore
from tests.support.tasks import failure_of, id_after_text, session_of
from tests.support.wire import text_of
from uhpkit import _settings
from uhpkit._process.store_backup import back_up
from uhpkit._util.tree_copy import TreeCopier


def run_backup(data, destination, *more):
    command = [UHPKIT, "store", "backup", destination, "--data-dir", data, *more]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def upload(wire, content):
    return wire.ok("POST", "/v1/files", files={"file": ("up.txt", content)})["id"]


def artifact(wire, response):
    (file,) = wire.ok("GET", f"{session_of(response)}/files")["files"]
    path = f"/v1/containers/{file['container_id']}/files/{file['id']}/content"
    return wire.get(path).content


def test_a_backup_taken_while_a_task_streams_can_be_served(tmp_path):
    restored = tmp_path / "restored"
    (tmp_path / "secret").write_text("outside")
    with ServerProcess(tmp_path, SCRIPTED) as server:
        wire = server.wire
        done, file_id = wire.run(script(["write", "a.txt", "a"])), upload(wire, b"up")
        workspace = f"sessions/{done['metadata']['session_id']}/workspace"
        (server.data / workspace / "link").symlink_to(tmp_path / "secret")
        (server.data / workspace / "up").symlink_to(tmp_path)
        os.mkfifo(server.data / workspace / "pipe")
        with (server.data / workspace / "sparse").open("wb") as sparse:
            sparse.truncate(2**30)
        with wire.streamed(script(["count", 10**6, 0.001])) as events:
            streaming = id_after_text(events)
            result = run_backup(server.data, restored / "data")
    assert result.returncode == 0, result.stderr
    copy = restored / "data"
    assert stat.S_IMODE(copy.stat().st_mode) == 0o700
    assert stat.S_IMODE((copy / "store.sqlite3").stat().st_mode) == 0o600
    assert (copy / workspace / "link").is_symlink()
    assert (copy / workspace / "up").is_symlink()
    holes = (copy / workspace / "sparse").stat()
    assert (holes.st_size, holes.st_blocks) == (2**30, 0)
    (copy / workspace / "sparse").unlink()
    with ServerProcess(restored, SCRIPTED) as server:
        wire = server.wire
        assert wire.ok("GET", f"/v1/responses/{done['id']}") == done
        assert artifact(wire, done) == b"a"
        assert (copy / "uploads" / file_id).read_bytes() == b"up"
        interrupted = wire.ok("GET", f"/v1/responses/{streaming}")
        assert failure_of(interrupted) == ("failed", "uhpkit_interrupted")
        assert text_of(interrupted).startswith("0 ")
        assert wire.run("on", previous_response_id=done["id"])["status"] == "completed"


def test_what_is_deleted_during_a_backup_is_not_named_by_it(tmp_path, monkeypatch):
    restored, copy = tmp_path / "restored", TreeCopier.copy
    with ServerProcess(tmp_path, SCRIPTED) as server:
        wire = server.wire
        gone, kept = (wire.run(script(["write", "a.txt", text])) for text in "gk")
        file_id = upload(wire, b"up")
        deletions = [session_of(gone), f"/v1/files/{file_id}"]

        def delete_first(*arguments):
            while deletions:
                wire.ok("DELETE", deletions.pop())
            copy(*arguments)

        monkeypatch.setattr(TreeCopier, "copy", delete_first)
        back_up(_settings.load(None, {"data_dir": server.data}), restored / "data")
        used = query_sqlite(server.data, "SELECT bytes FROM principals")
    with ServerProcess(restored, SCRIPTED) as server:
        assert server.wire.get(session_of(gone)).status_code == 404
        assert artifact(server.wire, kept) == b"k"
        assert query_sqlite(server.data, "SELECT count(*) FROM files") == [(1,)]
        assert query_sqlite(server.data, "SELECT bytes FROM principals") == used


def test_a_backup_keeps_an_old_format(tmp_path):
    restore(tmp_path / "old", "format-1.sql")
    assert run_backup(tmp_path / "old", tmp_path / "data").returncode == 0
    for name in ("old", "data"):
        assert query_sqlite(tmp_path / name, "PRAGMA user_version") == [(1,)]
    with ServerProcess(tmp_path, SCRIPTED) as server:
        read_format_1(server.wire)


@pytest.mark.parametrize(
    ("destination", "more", "reason"),
    [
        ("taken", [], "already exists"),
        ("data/inside", [], "inside the data folder"),
        ("new", ["--database", "postgresql:///unused"], "pg_dump"),
        ("new", [], "no backup was made"),
    ],
)
def test_a_refused_backup_leaves_nothing(tmp_path, destination, more, reason):
    for name in ("data/store.sqlite3", "taken/precious"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("This is no database. " * 100)
    before = sorted(tmp_path.rglob("*"))
    result = run_backup(tmp_path / "data", tmp_path / destination, *more)
    assert (result.returncode, reason in result.stderr) == (2, True)
    assert sorted(tmp_path.rglob("*")) == before


def test_a_file_replaced_during_a_backup_is_whole_in_it(tmp_path, monkeypatch):
    restored, copy = tmp_path / "restored", TreeCopier.copy
    with ServerProcess(tmp_path, SCRIPTED) as server:
        made = server.wire.ok("POST", "/v1/environments", json={"name": "tools"})
        path, replacements = f"/v1/environments/{made['id']}/files/a.txt", [b"new"]
        server.wire.ok("PUT", path, content=b"old")

        def replace_first(*arguments):
            if replacements:
                server.wire.ok("PUT", path, content=replacements.pop())
            copy(*arguments)

        monkeypatch.setattr(TreeCopier, "copy", replace_first)
        back_up(_settings.load(None, {"data_dir": server.data}), restored / "data")
    with ServerProcess(restored, SCRIPTED) as server:
        assert server.wire.get(path).content == b"new"
