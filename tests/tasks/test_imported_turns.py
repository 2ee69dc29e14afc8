"""Earlier messages in a first request become its session's first turns."""

import json

import pytest

from tests.support.servers import on_each_deployment, under_each_version
from tests.support.stores import USAGE, query_sqlite
from tests.support.tasks import DESCRIBE, replay, reread, session_of, turns_of
from tests.support.wire import refusal, text_of


def messages(*texts):
    roles = ("user", "assistant")
    return [{"role": roles[n % 2], "content": text} for n, text in enumerate(texts)]


def history(response):
    turns = json.loads(text_of(response))["history"]
    return [(turn["prompt"], turn["output_text"]) for turn in turns]


@on_each_deployment
@under_each_version
def test_earlier_messages_are_stored_as_turns(wire):
    rule = {"role": "developer", "content": "Be brief."}
    response = wire.run([*messages("a", "b", "c", "d"), rule, *messages(DESCRIBE)])
    assert history(response) == [("a", "b"), ("c", "d")]  # HIST-1
    assert json.loads(text_of(response))["instructions"] == "Be brief."  # HIST-2
    *imported, own = turns_of(wire, response)
    assert (own["user"], own["imported"]) == (DESCRIBE, False)
    assert [(t["user"], t["assistant"]) for t in imported] == [("a", "b"), ("c", "d")]
    for turn in imported:
        assert (turn["imported"], turn["status"]) == (True, "completed")  # HIST-4
        assert turn["created_at"] == turn["completed_at"]
        stored = reread(wire, turn)  # GAP-47
        assert (text_of(stored), stored["usage"]) == (turn["assistant"], None)
        assert replay(wire, turn["id"])[-1]["response"] == stored

    later = wire.run(DESCRIBE, previous_response_id=response["id"])
    assert history(later) == [*history(response), (DESCRIBE, text_of(response))]


def test_the_last_message_alone_is_the_task(wire):
    response = wire.run([*messages("Some context."), *messages(DESCRIBE)])
    assert history(response) == [("Some context.", "")]


def test_nothing_is_imported_into_a_session_that_exists(wire):
    first = wire.run("hi")
    wire.run(messages("a", "b", "c"), previous_response_id=first["id"])
    assert [t["imported"] for t in turns_of(wire, first)] == [False, False]  # HIST-7


@pytest.mark.parametrize("earlier", [["a", "b"] * 201, ["a" * 600_000, "b"]], ids=len)
def test_past_a_limit_nothing_is_imported_and_the_task_still_runs(wire, earlier):
    response = wire.run(messages(*earlier, DESCRIBE))
    assert len(history(response)) == len(earlier) // 2
    assert [turn["imported"] for turn in turns_of(wire, response)] == [False]  # HIST-6


@on_each_deployment
def test_imported_turns_go_with_the_response_that_brought_them(wire):
    response = wire.run(messages("a", "b", "c"))
    imported, _ = turns_of(wire, response)
    later = wire.run("on", previous_response_id=response["id"])
    wire.ok("DELETE", f"/v1/responses/{response['id']}")
    assert [turn["id"] for turn in turns_of(wire, later)] == [later["id"]]
    reply = wire.get(f"/v1/responses/{imported['id']}")
    assert refusal(reply) == (404, "response_not_found")


def test_imported_turns_count_against_the_allowance_until_they_are_deleted(
    wire, data_dir
):
    wire.ok("GET", "/v1/harnesses")
    [(before, _)] = query_sqlite(data_dir, USAGE)
    response = wire.run(messages("a", "b" * 10_000, "c"))
    assert query_sqlite(data_dir, USAGE)[0][0] > before + 20_000
    wire.ok("DELETE", session_of(response))
    assert query_sqlite(data_dir, USAGE) == [(before, 0)]
