import json
import sqlite3
from contextlib import closing

import pytest

from tests.support.generating import uhpkit
from tests.support.stores import (
    FORMAT_6_SETTINGS,
    read_format_1,
    read_format_3,
    read_format_4,
    read_format_5,
    read_format_6,
    restore,
)
from uhpkit._store import migrations
from uhpkit._store.folder import DataFolder


def test_a_newer_format_is_refused_and_left_untouched(tmp_path):
    with closing(sqlite3.connect(file := tmp_path / "store.sqlite3")) as sql:
        sql.execute(f"PRAGMA user_version = {migrations.FORMAT + 1}")
    before = file.read_bytes()
    result = uhpkit("token", "list", "--data-dir", tmp_path)
    assert result.exit_code == 2 and "upgrade uhpkit" in result.stderr
    assert file.read_bytes() == before


def format_of(data_dir):
    with closing(sqlite3.connect(data_dir / "store.sqlite3")) as sql:
        return sql.execute("PRAGMA user_version").fetchone()[0]


@pytest.mark.parametrize(
    "command", ["usage", "token list", "token create ann", "token revoke ann"]
)
def test_no_command_migrates_a_store_under_an_earlier_server(data_dir, command):
    restore(data_dir, "format-5.sql")
    with DataFolder(data_dir).locked():  # As the server of every release does.
        refused = uhpkit(*command.split(), "--data-dir", data_dir)
    assert refused.exit_code == 2 and "needs a migration" in refused.stderr
    assert format_of(data_dir) == 5

    assert uhpkit("token", "create", "ann", "--data-dir", data_dir).exit_code == 0
    assert format_of(data_dir) == migrations.FORMAT
    with DataFolder(data_dir).locked():
        assert uhpkit(*command.split(), "--data-dir", data_dir).exit_code == 0


@pytest.mark.parametrize("number", range(1, migrations.FORMAT + 1))
def test_a_store_of_each_format_is_read_whole(start, data_dir, number):
    restore(data_dir, f"format-{number}.sql")
    read_format_1(start(**FORMAT_6_SETTINGS if number == 6 else {}))


def test_format_3_keeps_long_answers_and_files_by_content(start, data_dir):
    restore(data_dir, "format-3.sql")
    read_format_3(start())
    assert not [each for each in data_dir.glob("content*/*/*") if each.is_file()]


def test_format_4_keeps_questions_checkpoints_and_keys(start, data_dir):
    restore(data_dir, "format-4.sql")
    read_format_4(start())


def test_format_5_keeps_memories_and_their_index(start, data_dir):
    restore(data_dir, "format-5.sql")
    read_format_5(start())
    assert not list((data_dir / "memories").iterdir())


def test_format_6_keeps_tokens_usage_and_encrypted_harnesses(start, data_dir):
    restore(data_dir, "format-6.sql")
    read_format_6(start(**FORMAT_6_SETTINGS))


def test_an_old_responses_own_environment_version_is_no_mount(wire, data_dir):
    """Before there were environments, a caller could store that key."""
    response = wire.run("hi")
    response["metadata"]["environment_version"] = "mine"
    with closing(sqlite3.connect(data_dir / "store.sqlite3")) as store, store:
        store.execute("UPDATE responses SET body = ?", (json.dumps(response).encode(),))
    path = f"/v1/sessions/{response['metadata']['session_id']}/turns"
    [turn] = wire.ok("GET", path)["turns"]
    assert turn["assistant"] == "hi" and "environment" not in turn
