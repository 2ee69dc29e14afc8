"""A harness is given its session's earlier turns, as far as it wants them and they fit."""

import sqlite3
from contextlib import closing
from json import loads

import pytest

import uhpkit
from tests.support.scripted import agent, script
from tests.support.servers import on_each_deployment
from tests.support.tasks import DESCRIBE, session_of
from tests.support.wire import text_of
from uhpkit._store import turns
from uhpkit._store.folder import DataFolder


def say(wire, *answers):
    """The last response of a session with these answers."""
    previous = None
    for answer in answers:
        response = wire.run(script(["text", answer]), previous_response_id=previous)
        previous = response["id"]
    return response


def answers_in(described):
    return [turn["output_text"] for turn in loads(text_of(described))["history"]]


def alter(data_dir, statement):
    with closing(sqlite3.connect(DataFolder(data_dir).database_file)) as sql, sql:
        sql.execute(statement)


@pytest.fixture
def short_pages(monkeypatch):
    monkeypatch.setattr(turns, "_TURNS_PER_PAGE", 2)


@on_each_deployment
def test_turns_of_any_size_come_whole_and_in_order(wire, short_pages):
    answers = ["one", "", "nul \0 é", "long é\n" * 200_000, "five", "six", "seven"]
    last = say(wire, *answers)
    listed = wire.ok("GET", f"{session_of(last)}/turns")["turns"]
    assert [turn["assistant"] for turn in listed] == answers
    shared = wire.ok("GET", wire.ok("POST", f"{session_of(last)}/share")["url"])
    assert [turn["assistant"] for turn in shared["turns"]] == answers
    assert answers_in(wire.run(DESCRIBE, previous_response_id=last["id"])) == answers


def test_history_is_read_without_the_earlier_responses(wire, data_dir):
    last = say(wire, "one", "two")
    alter(data_dir, "UPDATE responses SET body = CAST('not JSON' AS BLOB)")
    described = wire.run(DESCRIBE, previous_response_id=last["id"])
    assert answers_in(described) == ["one", "two"]


def test_turns_from_before_answers_were_stored_are_read(wire, data_dir):
    last = say(wire, "one", "two")
    alter(data_dir, "UPDATE responses SET answer = NULL WHERE turn = 1")
    described = wire.run(DESCRIBE, previous_response_id=last["id"])
    assert answers_in(described) == ["one", "two"]


def test_nothing_is_fetched_for_a_base_that_reads_no_history(start, data_dir):
    wire = start(uhpkit.Base(agent, name="forgetful", reads_history=False))
    first = wire.run(script(["state", 7]))
    alter(data_dir, "UPDATE responses SET exchanges = CAST('not JSON' AS BLOB)")
    given = [
        {"role": "user", "content": "earlier"},
        {"role": "assistant", "content": "answered"},
        {"role": "user", "content": DESCRIBE},
    ]
    seen = loads(text_of(wire.run(given, previous_response_id=first["id"])))
    assert (seen["history"], seen["state"]) == ([], 7)


@on_each_deployment
def test_only_the_latest_turns_that_fit_are_given(start, short_pages):
    wire = start(max_history_bytes=8000)
    answers = [letter * 1000 for letter in "abcde"]  # Each prompt holds its answer too.
    last = say(wire, *answers[:4])
    assert "uhpkit_notices" not in last["metadata"]
    last = wire.run(script(["text", answers[4]]), previous_response_id=last["id"])
    described = wire.run(DESCRIBE, previous_response_id=last["id"])
    assert answers_in(described) == answers[2:]
    [notice] = described["metadata"]["uhpkit_notices"]
    assert notice["code"] == "uhpkit_history_truncated"


def test_a_long_input_is_listed_whole_under_both_prefixes(wire):
    texts = [f"{number} é\n" * 200 for number in range(1501)]
    roles = ("user", "assistant")
    given = [{"role": roles[n % 2], "content": text} for n, text in enumerate(texts)]
    path = f"/v1/responses/{wire.run(given)['id']}/input_items"
    assert wire.ok("GET", path)["data"] == given
    page = wire.probe(f"/openai{path}", **wire.headers).json()
    assert [item["content"][0]["text"] for item in page["data"]] == texts[::-1]
    assert page["last_id"] == page["data"][-1]["id"]
