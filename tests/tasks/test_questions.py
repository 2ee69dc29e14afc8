"""A task that ends with a question, and the task that answers it."""

import asyncio
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import uhpkit
from tests.support.processes import SCRIPTED, ServerProcess
from tests.support.scripted import script
from tests.support.servers import on_each_deployment, under_each_version
from tests.support.wire import refusal, text_of

COLOUR = {
    "prompt": "Which one?",
    "kind": "choice",
    "options": {"red": "Red", "b": "Blue"},
}
NOT_PENDING = (409, "input_not_pending")


def ask(wire, *before, **question):
    return wire.run(script(*before, ["ask", question or COLOUR]))


def answer_item(asked, value):
    question = asked["output"][-1]
    return {
        "type": "input_response",
        "input_request_id": question["id"],
        "answer": value,
    }


def answer(wire, asked, value, *steps, **fields):
    items = [answer_item(asked, value)]
    if steps:
        items.append({"role": "user", "content": script(*steps)})
    return wire.submit(items, previous_response_id=asked["id"], **fields)


@on_each_deployment
@under_each_version
def test_a_question_ends_its_turn_and_its_answer_is_the_next(wire):
    assert wire.ok("GET", "/v1/uhp")["capabilities"]["input_requests"] is True
    asked = ask(wire, ["text", "Two are left."])
    assert asked["status"] == "incomplete"
    assert asked["incomplete_details"] == {"reason": "input_required"}
    said, stated, item = asked["output"]
    assert said["content"][0]["text"] == "Two are left."
    assert stated["content"][0]["text"] == "Which one?\n- Red\n- Blue (b)"  # INPUT-4
    assert item.pop("id").startswith("inreq_")
    assert item == {
        "type": "input_request",
        "kind": "choice",
        "prompt": "Which one?",
        "options": [{"id": "red", "label": "Red"}, {"id": "b", "label": "Blue"}],
        "status": "completed",
    }

    asked = wire.ok("GET", f"/v1/responses/{asked['id']}")
    answered = answer(wire, asked, "b").json()
    assert text_of(answered) == "You asked: Which one?\nMy answer: Blue (b)"  # INPUT-9
    assert answered["metadata"]["session_id"] == asked["metadata"]["session_id"]
    assert "voided_input_requests" not in answered["metadata"]
    assert refusal(answer(wire, asked, "b")) == NOT_PENDING


def test_the_harness_gets_the_question_with_its_answer(start):
    async def agent(task):
        if task.answer is None:
            yield uhpkit.Ask("Sure?", kind="confirm")
            yield uhpkit.Text("This is never reached.")
        else:
            yield uhpkit.Text(f"{task.answer.question.prompt} {task.answer.value}")

    wire = start(agent)
    asked = wire.run("Delete it")
    assert text_of(asked) == "Sure?\n- Yes\n- No"
    assert text_of(answer(wire, asked, "no").json()) == "Sure? no"


@on_each_deployment
@pytest.mark.parametrize("length", [5, 300_000])
def test_a_question_is_streamed_as_one_item(wire, length):
    with wire.streamed(script(["text", "a" * length], ["ask", COLOUR])) as events:
        *_, added, done, last = events
    assert added["type"] == "response.output_item.added"  # INPUT-5
    assert done["type"] == "response.output_item.done"
    assert last["type"] == "response.incomplete"
    asked = last["response"]
    assert done["item"] == asked["output"][done["output_index"]] == asked["output"][-1]
    assert added["item"]["id"] == done["item"]["id"]
    assert wire.ok("GET", f"/v1/responses/{asked['id']}") == asked
    assert answer(wire, asked, "red").json()["status"] == "completed"


@pytest.mark.parametrize(
    ("question", "unfit", "fit"),
    [
        (COLOUR, "Red", "red"),
        ({"prompt": "Sure?", "kind": "confirm"}, "maybe", "yes"),
        ({"prompt": "Name?"}, " ", "Zoë"),
        ({"prompt": "Key?", "kind": "secret"}, "a\0b", "hunter2"),
    ],
)
def test_an_unfit_answer_leaves_the_question_open(wire, question, unfit, fit):
    asked = ask(wire, **question)
    refused = answer(wire, asked, unfit)
    assert refusal(refused) == (422, "input_response_invalid")  # INPUT-13
    detail = refused.json()["error"]["detail"]
    assert detail["input_request_id"] == asked["output"][-1]["id"]
    assert answer(wire, asked, fit).json()["status"] == "completed"


def test_an_answer_in_the_wrong_form_or_place_is_refused(wire):
    asked, other = ask(wire), ask(wire)
    item, after = answer_item(asked, "red"), {"previous_response_id": asked["id"]}
    invalid = (400, "invalid_input")
    assert refusal(wire.submit([item])) == invalid  # INPUT-10
    assert refusal(wire.submit([item, item], **after)) == invalid
    assert refusal(wire.submit([item], branch=True, **after)) == invalid  # BRANCH-4
    assert refusal(wire.submit([answer_item(other, "red")], **after)) == NOT_PENDING
    plain = wire.run("hi")
    assert refusal(wire.submit([item], previous_response_id=plain["id"])) == NOT_PENDING
    assert answer(wire, asked, "red").status_code == 200


@on_each_deployment
def test_of_racing_answers_one_wins(wire):
    for _ in range(5):
        asked = ask(wire)
        with ThreadPoolExecutor(8) as pool:
            race = [pool.submit(answer, wire, asked, "red") for _ in range(8)]
        replies = [each.result() for each in race]
        assert [refusal(r) for r in replies if r.is_error] == [NOT_PENDING] * 7
        session = asked["metadata"]["session_id"]
        assert len(wire.ok("GET", f"/v1/sessions/{session}/turns")["turns"]) == 2


@on_each_deployment
def test_racing_answers_with_one_key_get_one_result(wire):
    asked = ask(wire)
    with ThreadPoolExecutor(8) as pool:
        race = [pool.submit(answer, wire, asked, "red", key="k") for _ in range(8)]
    assert len({each.result().json()["id"] for each in race}) == 1


def test_an_answer_that_is_not_admitted_leaves_the_question_open(start):
    wire = start(max_running_tasks=1)
    asked = ask(wire)
    busy = wire.run(script(["sleep", 60]), background=True)
    assert answer(wire, asked, "red").status_code == 429
    wire.ok("POST", f"/v1/responses/{busy['id']}/cancel")
    assert answer(wire, asked, "red").status_code == 200


def test_a_question_expires(wire):
    asked = ask(wire, prompt="Quick?", expires_in=0.01)
    time.sleep(asked["output"][-1]["expires_at"] - time.time() + 0.01)
    assert refusal(answer(wire, asked, "yes")) == (410, "input_request_expired")
    assert wire.run("on", previous_response_id=asked["id"])["status"] == "completed"


@on_each_deployment
@pytest.mark.parametrize("from_an_older_turn", [False, True])
def test_any_other_turn_voids_a_question(wire, from_an_older_turn):
    first = wire.run("hi")
    asked = wire.run(script(["ask", COLOUR]), previous_response_id=first["id"])
    previous = first if from_an_older_turn else asked  # GAP-42
    later = wire.run("Never mind", previous_response_id=previous["id"])
    assert later["metadata"]["voided_input_requests"] == [asked["output"][-1]["id"]]
    assert refusal(answer(wire, asked, "red")) == NOT_PENDING
    last = wire.run("more", previous_response_id=later["id"])
    assert "voided_input_requests" not in last["metadata"]


def test_a_branch_leaves_a_question_open(wire):
    asked = ask(wire)
    branch = wire.run("Aside", previous_response_id=asked["id"], branch=True)
    assert "voided_input_requests" not in branch["metadata"]
    assert answer(wire, asked, "red").status_code == 200


def test_a_question_waits_across_a_restart(tmp_path):
    with ServerProcess(tmp_path, SCRIPTED) as server:
        asked = ask(server.wire, ["write", "draft.txt", "kept"])
        server.kill()
        answered = answer(server.start().wire, asked, "red", ["describe"]).json()
    assert json.loads(text_of(answered))["workspace"] == {"draft.txt": "kept"}


@pytest.mark.parametrize(
    "question",
    [
        {"prompt": " "},
        {"prompt": "a", "kind": "number"},
        {"prompt": "a", "kind": "choice", "options": {"one": "One"}},
        {"prompt": "a", "options": {"a": "A", "b": "B"}},
        {"prompt": "a", "expires_in": 0},
        {"prompt": "a" * 20_000},
    ],
)
def test_a_question_that_could_not_be_answered_cannot_be_made(question):
    with pytest.raises(uhpkit.ArgumentError, match="a question"):
        uhpkit.Ask(**question)


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"kind": "choice", "options": ["red", "blue"]}, "labels by id"),
        ({"kind": "confirm", "options": ("go", "stop")}, "labels by id"),
        ({"expires_in": "60"}, "number of seconds"),
    ],
)
def test_a_field_of_the_wrong_type_is_explained(fields, complaint):
    with pytest.raises(uhpkit.ArgumentError, match=complaint):
        uhpkit.Ask("Which?", **fields)


SECRET = 'c0rrect "hörse" staple'


async def indiscreet(task):
    if task.answer is None:
        yield uhpkit.Ask("Password?", kind="secret")
        return
    secret = task.answer.value
    assert secret == SECRET
    assert secret not in task.prompt
    for kind in (uhpkit.Reasoning, uhpkit.Text):
        for letter in f"<{secret}>":
            yield kind(letter)
            await asyncio.sleep(0)
    yield uhpkit.ToolCall("login", {"password": secret}, call_id="1")
    yield uhpkit.ToolResult(json.dumps([secret]), call_id="1")
    yield uhpkit.Text((await task.run(["printenv", "UHP_ANSWER"])).stdout)
    yield uhpkit.State({"password": secret})
    yield uhpkit.Notice(f"Used {secret}")
    if "fail" in task.prompt:
        raise uhpkit.TaskFailed(f"{secret} was refused")
    raise RuntimeError(f"{secret!r} was refused")


@on_each_deployment
@pytest.mark.parametrize("ending", ["fail", "raise"])
def test_a_secret_is_kept_nowhere(start, data_dir, database_url, caplog, ending):
    caplog.set_level("DEBUG", "uhpkit")
    wire = start(indiscreet)
    asked = wire.run("Log in")
    items = [answer_item(asked, SECRET), {"role": "user", "content": ending}]
    with wire.streamed(
        items, previous_response_id=asked["id"], headers={"idempotency-key": "k"}
    ) as events:
        seen = list(events)
    response = seen[-1]["response"]
    assert text_of(response) == "<<hidden>><hidden>\n"
    assert response["status"] == "failed"

    session = f"/v1/sessions/{asked['metadata']['session_id']}"
    seen += [
        wire.ok("GET", f"/v1/responses/{response['id']}"),
        wire.ok("GET", f"/v1/responses/{response['id']}/input_items"),
        wire.ok("GET", f"{session}/turns"),
        wire.ok("GET", wire.ok("POST", f"{session}/share")["url"]),
        caplog.text,
    ]
    stored = [each.read_bytes() for each in data_dir.rglob("*") if each.is_file()]
    if database_url:
        from tests.support.postgres import all_rows

        stored.append(all_rows(database_url))
    assert b"Password?" in b"".join(stored)
    everything = b"".join([json.dumps(seen).encode(), *stored])
    assert [part for part in ("c0rrect", "staple") if part.encode() in everything] == []


def test_text_that_only_begins_like_a_secret_is_not_lost(wire):
    asked = ask(wire, prompt="Key?", kind="secret")
    steps = [["text", "hun"], ["text", "gry hunt"], ["text", "er2 hunte"]]
    assert (
        text_of(answer(wire, asked, "hunter2", *steps).json())
        == "hungry <hidden> hunte"
    )
