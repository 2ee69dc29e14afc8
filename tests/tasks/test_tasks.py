"""One task, from its request to its response."""

import sys
from json import loads

import pytest

import uhpkit
from tests.support.scripted import Gate, agent, script
from tests.support.servers import on_each_deployment, under_each_version
from tests.support.tasks import DESCRIBE, ENDLESS, ended
from tests.support.wire import refusal, text_of

pytestmark = [on_each_deployment, under_each_version]

TWO_MODELS = uhpkit.Base(agent, name="two", models=["small", "large"])


def test_input_alone_gives_a_whole_response(wire):  # TASK-1 TASK-6
    response = wire.run("héllo")
    assert (response["status"], text_of(response)) == ("completed", "héllo")
    for name in ("error", "usage", "previous_response_id"):  # TASK-7
        assert response[name] is None
    assert response["store"] is True
    assert response["metadata"]["session_id"].startswith("hsess")
    assert wire.ok("GET", f"/v1/responses/{response['id']}") == response  # TASK-12


@pytest.mark.parametrize(
    "body", [{}, {"input": 1}, {"input": []}, {"input": "x", "max_step": -1}]
)
def test_a_bad_request_opens_no_session(wire, body):  # TASK-1
    assert refusal(wire.post("/v1/responses", json=body)) == (400, "invalid_input")
    assert wire.ok("GET", "/v1/sessions")["sessions"] == []


@pytest.mark.parametrize(
    ("fields", "ignored"),
    [
        ({}, []),
        ({"instructions": "x", "max_step": 3, "timeout_seconds": 9, "store": True}, []),
        ({"tools": [], "include": ["x"], "novel": 1}, ["include", "novel", "tools"]),
        ({"max_output_tokens": 50, "metadata": {"a": "b"}}, ["max_output_tokens"]),
    ],
)
def test_exactly_the_unused_fields_are_reported(wire, fields, ignored):  # TASK-2
    assert wire.run("hi", **fields)["metadata"]["ignored_fields"] == ignored


def test_a_base_chooses_the_fields_that_it_honours(start):  # TASK-2
    wire = start(uhpkit.Base(agent, name="warm", honours=["temperature"]))
    response = wire.run(DESCRIBE, temperature=0.5, instructions="be brief")
    assert response["metadata"]["ignored_fields"] == ["instructions"]
    assert loads(text_of(response))["options"] == {"temperature": 0.5}


def test_own_metadata_is_kept_but_cannot_replace_the_servers(wire):  # TASK-6
    sent = {"ticket": "7", "session_id": "hsessforged"}
    metadata = wire.run("hi", metadata=sent)["metadata"]
    assert metadata["ticket"] == "7"
    assert metadata["session_id"] != sent["session_id"]


def test_a_harness_is_picked_by_id_or_by_default(start):  # TASK-3
    wire = start(agent, TWO_MODELS)
    first, second = (h["id"] for h in wire.ok("GET", "/v1/harnesses")["harnesses"])
    assert wire.run("hi")["metadata"]["harness_id"] == first
    picked = wire.run("hi", metadata={"harness_id": second})
    assert (picked["metadata"]["harness_id"], picked["model"]) == (second, "small")
    unknown = wire.submit("hi", metadata={"harness_id": "chrn_none"})
    assert refusal(unknown) == (404, "harness_not_found")


def test_only_a_replaced_model_is_reported(start):  # TASK-4
    wire = start(TWO_MODELS)
    served, replaced = (wire.run(DESCRIBE, model=m) for m in ("large", "huge"))
    assert served["model"] == loads(text_of(served))["model"] == "large"
    assert not served["metadata"].get("model_fallback")
    assert replaced["model"] == loads(text_of(replaced))["model"] == "small"
    assert replaced["metadata"]["requested_model"] == "huge"
    assert replaced["metadata"]["model_fallback"] is True
    assert replaced["metadata"]["model_fallback_reason"]


def test_without_fallback_an_unknown_model_is_refused(start):  # TASK-4
    answer = start(TWO_MODELS, model_fallback=False).submit("hi", model="huge")
    assert refusal(answer) == (422, "model_unavailable")
    assert answer.json()["error"]["detail"] == {"available": ["small", "large"]}


def test_messages_become_instructions_history_and_prompt(wire):  # TASK-5 TASK-12
    said = {"system": "be brief", "user": "before", "assistant": "answer"}
    given = [{"role": role, "content": text} for role, text in said.items()]
    given += [{"role": "user", "content": [{"type": "input_text", "text": DESCRIBE}]}]
    response = wire.run(given)
    seen = loads(text_of(response))
    assert seen["instructions"] == "be brief"
    history = [(turn["prompt"], turn["output_text"]) for turn in seen["history"]]
    assert history == [("before", "answer")]
    items = wire.ok("GET", f"/v1/responses/{response['id']}/input_items")["data"]
    assert [item["role"] for item in items] == [*said, "user"]
    assert refusal(wire.submit(given[:-1])) == (400, "invalid_input")


def test_usage_is_added_up(wire):  # TASK-7
    usage = wire.run(script(["usage", 3, 4], ["usage", 10, 20]))["usage"]
    assert usage == {"input_tokens": 13, "output_tokens": 24, "total_tokens": 37}


def test_output_keeps_every_kind_of_item_in_order(wire):  # TASK-8
    steps = ["reason", "hm"], ["call", "ls", "c"], ["result", "a", "c"], ["text", "ok"]
    thought, call, result, message = wire.run(script(*steps))["output"]
    assert thought["summary"] == [{"type": "summary_text", "text": "hm"}]
    assert (call["name"], loads(call["arguments"])) == ("ls", {"n": 1})
    assert (result["call_id"], result["output"]) == (call["call_id"], "a")
    assert (message["role"], message["content"][0]["text"]) == ("assistant", "ok")


@pytest.mark.parametrize(
    ("budget", "status", "calls"), [(1, "incomplete", 2), (2, "completed", 3)]
)
def test_max_step_counts_rounds_of_calls(wire, budget, status, calls):  # TASK-10
    first = [["call", "t", "a"], ["call", "t", "b"]]
    first += [["result", "", "a"], ["result", "", "b"]]
    second = [["call", "t", "c"], ["result", "", "c"], ["text", "done"]]
    response = wire.run(script(*first, *second), max_step=budget)
    assert (response["status"], response["error"]) == (status, None)
    assert [i["type"] for i in response["output"]].count("function_call") == calls


@pytest.mark.parametrize(
    ("settings", "fields"),
    [
        ({}, {"timeout_seconds": 1}),
        ({"max_task_seconds": 0.3}, {"timeout_seconds": 99}),
    ],
)
def test_running_out_of_time_keeps_the_output(start, settings, fields):  # TASK-10
    response = start(**settings).run(ENDLESS, **fields)
    assert (response["status"], response["error"]) == ("incomplete", None)
    assert response["incomplete_details"] == {"reason": "timeout"}
    assert text_of(response) == "so far"


@pytest.mark.parametrize(("step", "is_shown"), [("fail", True), ("raise", False)])
def test_only_a_deliberate_failure_shows_its_text(wire, step, is_shown):  # TASK-9
    answer = wire.submit(script(["text", "so far"], [step, "disk 7 broke"]))
    response = answer.json()
    assert (answer.status_code, response["status"]) == (200, "failed")  # ERR-4
    assert (response["error"]["code"], text_of(response)) == ("harness_error", "so far")
    assert ("disk 7 broke" in answer.text) is is_shown  # ERR-2


def test_a_correlation_id_leads_to_the_logged_cause(wire, caplog):  # ERR-2
    detail = wire.run(script(["raise", "disk 7 broke"]))["error"]["detail"]
    [record] = [r for r in caplog.records if detail["correlation_id"] in r.getMessage()]
    assert str(record.exc_info[1]) == "disk 7 broke"


@pytest.mark.parametrize("fault", ["bare text", "number", "exit"])
def test_a_broken_harness_fails_only_its_own_task(start, fault):  # TASK-9
    async def broken(task):
        yield uhpkit.Text("so far")
        if task.prompt == "exit":
            sys.exit(1)
        if task.prompt != "fine":
            yield uhpkit.Text(1) if task.prompt == "number" else task.prompt

    wire = start(broken)
    response = wire.run(fault)
    assert (response["status"], text_of(response)) == ("failed", "so far")
    assert wire.run("fine")["status"] == "completed"


def test_a_background_task_is_answered_before_it_ends(start):  # TASK-11
    gate = Gate()
    wire = start(gate.agent)
    accepted = wire.run("later", background=True)
    assert accepted["status"] == "in_progress"
    gate.set()
    response = ended(wire, accepted)
    assert (response["status"], text_of(response)) == ("completed", "later")


def test_an_unstored_response_cannot_be_read_back(wire):  # TASK-12
    response = wire.run("once", store=False)
    assert (response["store"], text_of(response)) == (False, "once")
    for tail in ("", "/input_items", "?stream=true"):
        answer = wire.get(f"/v1/responses/{response['id']}{tail}")
        assert refusal(answer) == (404, "response_not_found")
