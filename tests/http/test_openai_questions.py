"""Questions under `/openai/v1`, where they are plain messages both ways."""

import pytest

from tests.http.test_openai import connect
from tests.support.servers import on_each_deployment
from uhpkit import Ask, Incomplete, Text, ToolCall, ToolResult

pytestmark = [on_each_deployment, pytest.mark.filterwarnings("error::UserWarning")]

QUESTIONS = {
    "choice": Ask("Colour?", kind="choice", options={"r": "Red", "b": "Blue"}),
    "confirm": Ask("Sure?", kind="confirm"),
    "free_text": Ask("Name?"),
    "secret": Ask("Token?", kind="secret"),
}
BEFORE = {
    "nothing": [],
    "an open call": [Text("Well."), ToolCall("ask_user", {})],
    "a long text": [Text("long " * 100_000)],
    "many items": [ToolCall("t", {"n": 1}), ToolResult("r" * 80)] * 300,
}


@pytest.fixture
def tasks():
    return []


@pytest.fixture
def wire(start, tasks):
    async def agent(task):
        tasks.append(task)
        if task.history:
            yield Text("Thanks.")
            return
        kind, _, before = task.prompt.partition(" after ")
        for update in (*BEFORE.get(before, ()), QUESTIONS[kind]):
            yield update

    return start(agent)


@pytest.fixture
def client(wire):
    with connect(wire) as client:
        yield client


@pytest.mark.parametrize("before", BEFORE)
def test_a_question_is_the_last_message_of_a_finished_answer(
    wire, client, tasks, before
):
    events = list(client.responses.create(input=f"choice after {before}", stream=True))

    final = events[-1].response
    assert (events[-1].type, final.status) == ("response.completed", "completed")
    assert final.incomplete_details is None and final.output[-1].status == "completed"
    assert "Colour?" in final.output[-1].content[0].text
    assert [each.sequence_number for each in events] == list(range(len(events)))
    done = [each for each in events if each.type == "response.output_item.done"]
    assert {e.output_index: e.item for e in done} == dict(enumerate(final.output))
    assert client.responses.retrieve(final.id) == final
    after = len(events) - 3
    rest = client.responses.retrieve(final.id, stream=True, starting_after=after)
    assert list(rest) == events[-2:]

    question = wire.ok("GET", f"/v1/responses/{final.id}")["output"][-1]
    assert final.metadata["uhpkit_input_request_id"] == question["id"]
    assert final.metadata["uhpkit_input_request_kind"] == "choice"
    client.responses.create(input="Blue", previous_response_id=final.id)
    assert tasks[-1].answer.value == "b"


@pytest.mark.parametrize(
    ("kind", "message", "answer"),
    [
        ("choice", "r", "r"),
        ("choice", " blue\n", "b"),
        ("choice", "Neither.", None),
        ("confirm", "Yes", "yes"),
        ("confirm", "yes, but not that file", None),
        ("free_text", "Zoe", "Zoe"),
    ],
)
def test_a_message_that_fits_is_the_answer(client, tasks, kind, message, answer):
    asked = client.responses.create(input=kind)
    given = [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": [{"type": "input_text", "text": message}]},
    ]
    reply = client.responses.create(input=given, previous_response_id=asked.id)
    assert (tasks[-1].answer and tasks[-1].answer.value) == answer
    assert "Be brief." in tasks[-1].instructions
    assert ("voided_input_requests" in reply.metadata) == (answer is None)

    client.responses.create(input=message, previous_response_id=asked.id)
    assert tasks[-1].answer is None and tasks[-1].prompt.strip() == message.strip()


def test_a_secret_stays_out_of_the_conversation_even_if_it_is_late(wire, client, tasks):
    asked = client.responses.create(input="secret")
    file = {
        "type": "input_file",
        "filename": "a",
        "file_data": "data:text/plain;base64,QQ==",
    }
    content = [{"type": "input_text", "text": "hunter2"}, file]
    for _ in range(2):
        reply = client.responses.create(
            input=[{"role": "user", "content": content}], previous_response_id=asked.id
        )
        assert "hunter2" not in str(client.responses.input_items.list(reply.id).data)
    _, in_time, late = tasks
    assert in_time.answer.value == "hunter2" and len(in_time.files) == 1
    assert late.answer is None and "was dropped" in late.prompt
    turns = wire.ok("GET", f"/v1/sessions/{late.session_id}/turns")
    assert "hunter2" not in str(turns) + in_time.prompt + late.prompt


def test_a_client_may_send_the_protocols_own_answer(client, tasks):
    asked = client.responses.create(input="confirm")
    question_id = asked.metadata["uhpkit_input_request_id"]
    item = {"type": "input_response", "input_request_id": question_id, "answer": "no"}
    reply = client.responses.create(input=[item], previous_response_id=asked.id)
    assert (reply.output_text, tasks[-1].answer.value) == ("Thanks.", "no")
    [listed] = client.responses.input_items.list(reply.id).data
    assert (listed.role, listed.content[0].text) == ("user", "no")


def test_a_task_that_only_names_that_reason_stays_incomplete(start):
    async def agent(task):
        yield Incomplete("input_required")

    # Strictly read, a reason must be one of OpenAI's own.
    with connect(start(agent), _strict_response_validation=False) as client:
        *_, last = client.responses.create(input="Go.", stream=True)
    assert (last.type, last.response.status) == ("response.incomplete", "incomplete")
