"""Input that holds our own earlier output, or references to it."""

import json

import pytest

from tests.support.scripted import script
from tests.support.servers import on_each_deployment, under_each_version
from tests.support.wire import Wire, refusal, text_of

pytestmark = [on_each_deployment, under_each_version]


BUSY = script(
    ["reason", "Hmm."],
    ["text", "I will look."],
    ["call", "ls", "c1"],
    ["result", "a.txt", "c1"],
    ["write", "a.txt", "A"],
    ["text", "One file."],
)
DESCRIBE = {"role": "user", "content": script(["describe"])}
ASKED = {"role": "user", "content": "List files"}


def history(response):
    turns = json.loads(text_of(response))["history"]
    return [(turn["prompt"], turn["output_text"]) for turn in turns]


def references(items):
    return [{"type": "item_reference", "id": item["id"]} for item in items]


def notices(response):
    return response["metadata"].get("uhpkit_notices", [])


@pytest.mark.parametrize(
    "form", [list, references, lambda items: references(items * 2)]
)
def test_earlier_output_becomes_history(wire, form):
    first = wire.run(BUSY)
    second = wire.run([ASKED, *form(first["output"]), DESCRIBE])
    assert history(second) == [("List files", "I will look.\n\nOne file.")]
    assert notices(second) == []


@pytest.mark.parametrize(
    "item",
    [
        {"type": "function_call", "call_id": "c1", "name": "ls", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "c1", "output": [{"type": "x"}]},
        {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": None},
        {"type": "mcp_call", "id": "fc_1", "name": "ls", "output": None},
        {"type": "message", "role": "assistant", "content": []},
    ],
)
def test_a_turn_with_no_words_does_not_join_the_next_prompt(wire, item):
    assert history(wire.run([ASKED, item, DESCRIBE])) == [("List files", "")]


def test_a_tool_result_is_no_task(wire):
    result = {"type": "function_call_output", "call_id": "c1", "output": "a.txt"}
    answer = wire.submit([ASKED, result])
    assert refusal(answer) == (400, "invalid_input")
    assert "/openai/v1" in answer.json()["error"]["message"]


def test_a_reference_that_leads_nowhere_gives_one_notice(wire):
    deleted, unstored = wire.run("gone"), wire.run("gone", store=False)
    wire.ok("DELETE", f"/v1/responses/{deleted['id']}")
    past_the_end = {"id": wire.run("kept")["output"][0]["id"] + "9"}
    unknown = [*deleted["output"], *unstored["output"], past_the_end]
    unknown += [{"id": each} for each in ("msg_other", "", "\0", "é" * 9000)]

    with wire.streamed([ASKED, *references(unknown), DESCRIBE]) as events:
        events = list(events)

    final = events[-1]["response"]
    assert history(final) == [("List files", "")]
    [notice] = notices(final)
    assert notice["code"] == "uhpkit_item_not_found"
    assert "input.1, input.2, input.3, input.4, input.5 and 2 more" in notice["message"]
    assert [e["message"] for e in events if e["type"] == "error"] == [notice["message"]]


def test_another_principals_item_is_unknown(wire, token):  # AUTH-2
    secret = wire.run("the launch code")
    with Wire(wire.base_url, token) as other:
        answer = other.run([ASKED, *references(secret["output"]), DESCRIBE])
    assert history(answer) == [("List files", "")]
    assert [each["code"] for each in notices(answer)] == ["uhpkit_item_not_found"]


def test_references_cannot_bring_in_more_than_a_body_could(start):
    wire = start(max_body_bytes=2000)
    answers = [wire.run(script(["count", 300, 0]))["output"][0] for _ in range(2)]
    assert wire.submit([ASKED, *references(answers[:1]), ASKED]).status_code == 200
    both = wire.submit([ASKED, *references(answers), ASKED])
    assert refusal(both) == (413, "file_too_large")


def test_a_reference_needs_an_id(wire):
    answer = wire.submit([ASKED, {"type": "item_reference"}, ASKED])
    assert (answer.status_code, answer.json()["error"]["param"]) == (400, "input.1.id")
