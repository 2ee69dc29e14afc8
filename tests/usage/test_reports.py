"""`uhpkit usage`, and `GET /uhpkit/v1/usage`."""

import csv
import json
import logging
from contextlib import ExitStack

import pytest

from tests.support.generating import uhpkit
from tests.support.servers import start_server
from tests.support.usage import BOTH_STORES, get_usage, ledger, spend
from tests.support.wire import Wire, refusal

FORMULA = '=cmd|"a,b"\u00e9'


@pytest.fixture
def store(data_dir, database_url):
    return ["--database", database_url] if database_url else ["--data-dir", data_dir]


def client(wire, store, name, *options):
    token = uhpkit("token", "create", name, *options, *store).stdout.strip()
    return Wire(str(wire.base_url), token)


def printed(*arguments):
    result = uhpkit("usage", "--format", "json", *arguments)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)["usage"]


@BOTH_STORES
def test_the_command_prints_the_ledger_while_the_server_runs_and_after(
    data_dir, database_url, store
):
    with ExitStack() as stack:
        wire = start_server(stack, data_dir, database=database_url)
        assert printed(*store) == []
        assert uhpkit("usage", *store).stderr == "No usage is recorded.\n"
        other = stack.enter_context(client(wire, store, FORMULA))
        spend(wire, 3), spend(other, 0)
        rows = [*ledger(other), *ledger(wire)]
        assert printed(*store) == rows
    assert printed(*store) == rows
    assert printed(*store, "--principal", FORMULA) == rows[:1]
    day = rows[1]["day"]
    assert rows[1] in printed(*store, "--since", day, "--until", day)
    assert printed(*store, "--since", "2999-01-01") == []
    assert printed(*store, "--until", "2000-01-01") == []

    cells = [list(rows[0]), *([str(cell) for cell in row.values()] for row in rows)]
    text = uhpkit("usage", *store).stdout.splitlines()
    assert [line.split() for line in text] == cells
    cells[1][1] = f"'{FORMULA}"
    as_csv = uhpkit("usage", "--format", "csv", *store).stdout.splitlines()
    assert list(csv.reader(as_csv)) == cells


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "store"),
        (["--since", "yesterday"], "--since"),
        (["--since", "2026-02-02", "--until", "2026-02-01"], "is after --until"),
        (["--principal", "\udcff"], "printable"),
    ],
)
def test_a_wrong_call_makes_no_store(data_dir, arguments, message):
    result = uhpkit("usage", "--data-dir", data_dir, *arguments)
    assert result.exit_code == 2 and message in result.stderr
    assert not data_dir.exists()


@BOTH_STORES
def test_only_an_operator_reads_the_usage_of_others(wire, store, caplog):
    def principals(caller, **query):
        return [row["principal"] for row in ledger(caller, **query)]

    def logged():
        return [each for each in caplog.messages if "read_usage" in each]

    caplog.set_level(logging.INFO, "uhpkit")
    with (
        client(wire, store, "ann") as ann,
        client(wire, store, "ann", "--read-only") as reader,
        client(wire, store, "ops", "--operator") as operator,
    ):
        spend(wire, 1), spend(ann, 2)
        assert principals(ann) == principals(reader, principal="ann") == ["ann"]
        assert get_usage(ann, principal="default").status_code == 403
        assert refusal(get_usage(ann, since="1 May"))[0] == 400
        assert principals(ann, until="2000-01-01") == []
        assert not logged()
        assert principals(operator) == ["ann", "default"]
        assert principals(operator, principal="ann") == ["ann"]
        assert len(logged()) == 2
