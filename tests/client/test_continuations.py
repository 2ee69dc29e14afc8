"""Answering, resuming and branching from both clients, and keys for new harnesses."""

import asyncio
import json
import logging
import traceback

import httpx2
import pytest

import uhpkit
from tests.support.clients import (
    KINDS,
    Mock,
    both_clients,
    connected,
    discovery,
    event_stream,
    refusal,
    scripted_server,
)
from tests.support.scripted import script
from tests.support.stub import RESPONSE
from uhpkit import Ask, Text, testing
from uhpkit_api import errors, models

SECRET = 'hunter"2-é'
TASKS = "/v1/responses"
QUESTION = {"type": "input_request", "id": "inreq_1", "kind": "secret", "prompt": "?"}
ASKED = RESPONSE | {"status": "incomplete", "output": [QUESTION]}
SOURCE = RESPONSE | {"id": "resp_0", "metadata": {"session_id": "hsess0"}}


async def painter(task):
    if task.answer is None:
        yield Ask("Colour?", kind="choice", options={"red": "Red", "blue": "Blue"})
    elif task.answer.question.kind == "choice":
        yield Ask(f"Name the {task.answer.value} one.")
    else:
        yield Text(f"{task.answer.value}: {task.instructions}")


@pytest.fixture(scope="module")
def painting_server():
    with testing.Server(painter) as server:
        yield server


@pytest.fixture(params=KINDS)
def client(request, painting_server):
    url, key = painting_server.url, painting_server.api_key
    with connected(request.param, url, key) as client:
        yield client


def test_questions_are_found_and_answered_in_each_way(client):
    asked = client.run("Paint.")
    assert [each.id for each in uhpkit.question_of(asked).options] == ["red", "blue"]
    with pytest.raises(errors.InputResponseInvalidError):  # INPUT-17
        client.run("green", answer_to=asked)
    with client.stream("blue", answer_to=asked.id) as stream:
        again = stream.final_response()
    assert uhpkit.question_of(again).prompt == "Name the blue one."
    done = client.wait(client.start("Bo", answer_to=again))
    assert done.output_text.startswith("Bo:") and not uhpkit.question_of(done)
    with pytest.raises(errors.InputNotPendingError):
        client.run("red", answer_to=asked)
    with pytest.raises(uhpkit.ArgumentError, match="did not end with a question"):
        client.run("red", answer_to=done)


def test_a_conversation_may_begin_with_an_answer_and_give_more(client):
    chat = client.conversation(answer_to=client.run("Paint."))
    done = chat.run("Bo", answer_to=chat.run("red"))
    assert (done.status, chat.response_id) == ("completed", done.id)
    assert chat.run("More.").previous_response_id == done.id


def test_a_harness_is_tested_with_its_answers():
    options = {"instructions": "Be brief.", "idempotency_key": "k"}
    done = testing.run(painter, "Paint.", answers=["red", "Bo"], **options)
    assert done.output_text == "Bo: Be brief."
    with pytest.raises(uhpkit.ArgumentError, match="did not end with a question"):
        testing.run(painter, "Paint.", answers=["red", "Bo", "spare"])
    with pytest.raises(uhpkit.ArgumentError, match="must be a list"):
        testing.run(painter, "Paint.", answers="red")


def test_a_harness_is_tested_with_its_answers_on_the_tests_loop():
    asked = asyncio.run(testing.run_async(painter, "Paint.", answers=["blue"]))
    assert uhpkit.question_of(asked).prompt == "Name the blue one."


@both_clients
def test_a_branch_rewinds_and_its_conversation_stays_in_it(kind, tmp_path):
    with scripted_server(tmp_path) as url, connected(kind, url) as client:
        first = client.run(script(["write", "a", "old"]))
        client.run(script(["write", "a", "new"]), previous_response_id=first.id)
        chat = client.conversation(branch_from=first.id)
        branch, later = chat.run(script(["describe"])), chat.run("More.")
        started = client.start("Other.", branch_from=first)
    assert json.loads(branch.output_text)["workspace"] == {"a": "old"}
    assert branch.metadata.branched_from == started.metadata.branched_from == first.id
    assert later.metadata.session_id == branch.metadata.session_id
    assert later.metadata.session_id != first.metadata.session_id


@both_clients
@pytest.mark.parametrize("note", ["", "Skip the tests."])
def test_a_task_is_resumed_after_a_shutdown(kind, note, tmp_path):
    async def agent(task):
        yield Text(f"{task.is_resumed}: {task.prompt}")

    with scripted_server(tmp_path) as url, connected(kind, url) as client:
        endless = script(["text", "so far"], ["sleep", 600])
        with client.stream(endless) as stream:
            next(each for each in stream if each.type == "response.output_text.delta")
    with (
        testing.Server(agent, data_dir=tmp_path) as server,
        connected(kind, server.url, server.api_key) as client,
    ):
        cut = client.get_response(stream.response_id)
        assert uhpkit.interruption_of(cut).workspace == "kept"
        done = client.run(note, resume_from=cut)
        assert done.output_text.startswith("True: ")
        assert done.output_text.endswith(note)
        assert uhpkit.interruption_of(done) is None
        with pytest.raises(errors.ResumeNotPendingError):
            client.run("", resume_from=cut)


def failure(**detail):
    error = {"type": "server_error", "code": "any", "message": "Cut.", "detail": detail}
    return {"status": "failed", "error": error}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (failure(reason="interrupted"), (None, True)),
        (
            failure(reason="interrupted", workspace=[], effects_may_repeat=0),
            (None, True),
        ),
        (failure(reason="interrupted", effects_may_repeat=False), (None, False)),
        (
            {"incomplete_details": {"reason": "interrupted", "workspace": "lost"}},
            ("lost", True),
        ),
        (failure(reason="timeout"), None),
        ({"incomplete_details": {"reason": "max_steps"}}, None),
    ],
)
def test_an_interruption_is_read_from_either_place(fields, expected):  # GAP-45
    found = uhpkit.interruption_of(uhpkit.Response.model_validate(RESPONSE | fields))
    assert (found and (found.workspace, found.effects_may_repeat)) == expected


@both_clients
@pytest.mark.parametrize(
    ("prompt", "options", "complaint"),
    [
        ("x", {"answer_to": "resp_1"}, "offer input_requests"),
        ("x", {"resume_from": "resp_1"}, "offer resume"),
        ([{"type": "resume"}], {"previous_response_id": "resp_1"}, "offer resume"),
        ("x", {"branch_from": "resp_1"}, "offer session_branching"),
        ("x", {"extra": {"branch": True}}, "offer session_branching"),
        ("x", {"branch_from": "resp_1", "previous_response_id": "resp_2"}, "only one"),
        ("x", {"branch_from": True}, "a response or its id"),
        ("x", {"answer_to": ""}, "a response or its id"),
        ([], {"answer_to": "resp_1"}, "must be text"),
        ("x", {"resume_from": "resp_1", "files": ["a"]}, "no files"),
    ],
)
def test_no_task_is_sent_if_it_could_be_misread(kind, prompt, options, complaint):
    with (
        connected(kind, mock := Mock()) as client,
        pytest.raises(uhpkit.ArgumentError, match=complaint),
    ):
        client.run(prompt, **options)
    assert not mock.sent_to(TASKS)


@both_clients
@pytest.mark.parametrize("is_streamed", [False, True])
@pytest.mark.parametrize(
    "metadata",
    [
        {"session_id": "hsess0", "branched_from": "resp_0"},
        {"session_id": "hsess1"},
        {"session_id": "hsess1", "branched_from": "resp_9"},
        {"branched_from": "resp_0"},
    ],
)
def test_a_false_branch_is_cancelled(kind, is_streamed, metadata):  # BRANCH-13
    started = RESPONSE | {"status": "in_progress", "metadata": metadata}
    created = {"type": "response.created", "response": started}
    mock = Mock(
        {
            "/v1/uhp": discovery(session_branching=True, streaming=is_streamed),
            TASKS: event_stream(created) if is_streamed else started,
            f"{TASKS}/resp_0": SOURCE,
            f"{TASKS}/resp_1": started,
        }
    )
    with connected(kind, mock) as client:
        chat = client.conversation(branch_from="resp_0")
        with pytest.raises(uhpkit.ProtocolError, match="resp_1 as a branch of resp_0"):
            chat.run("x")
        assert chat.response_id is None
    assert len(mock.sent_to(TASKS)) == len(mock.sent_to(f"{TASKS}/resp_1/cancel")) == 1


@both_clients
def test_a_branch_may_have_an_unstored_source_and_late_metadata(kind):
    metadata = {"session_id": "hsess1", "branched_from": "resp_0"}
    mock = Mock(
        {
            "/v1/uhp": discovery(session_branching=True),
            TASKS: RESPONSE | {"status": "in_progress"},
            f"{TASKS}/resp_1": RESPONSE | {"metadata": metadata},
        }
    )
    with connected(kind, mock) as client:
        assert client.run("x", branch_from="resp_0").status == "completed"


@both_clients
@pytest.mark.parametrize("status", [422, 500])
def test_a_secret_is_in_no_error_repr_or_log(kind, status, caplog):
    caplog.set_level(logging.DEBUG)
    quoting = {"message": f"{SECRET} is bad", "detail": {"answer": SECRET}}
    mock = Mock(
        {
            "/v1/uhp": discovery(input_requests=True),
            TASKS: refusal(status, "input_response_invalid", **quoting),
            f"{TASKS}/resp_1": ASKED,
        }
    )
    with connected(kind, mock) as client:
        with pytest.raises(uhpkit.UHPError, match="<hidden> is bad") as caught:
            client.run(SECRET, answer_to="resp_1")
        with pytest.raises(uhpkit.ArgumentError) as unsendable:
            client.run(f"{SECRET}\ud800", answer_to="resp_1")
    [sent] = mock.sent_to(TASKS)
    assert json.loads(sent.content)["input"] == [
        {"type": "input_response", "input_request_id": "inreq_1", "answer": SECRET}
    ]
    raised = [caught.value, caught.value.__cause__ or caught.value, unsendable.value]
    shown = [(each, vars(each), traceback.format_exception(each)) for each in raised]
    frames = [frame for frame, _ in traceback.walk_tb(caught.value.__traceback__)]
    requests = [f.f_locals["request"] for f in frames if "request" in f.f_locals]
    assert "inreq_1" in repr(requests)
    assert "hunter" not in repr([shown, requests]) + caplog.text


@both_clients
@pytest.mark.parametrize("is_offered", [False, True])
def test_earlier_turns_that_may_be_dropped_are_warned_of(kind, is_offered, caplog):
    mock = Mock({"/v1/uhp": discovery(input_history=is_offered)})
    messages = [{"role": r, "content": "x"} for r in ("user", "assistant", "user")]
    with connected(kind, mock) as client:
        client.run(messages[:1])
        client.run(messages)
    assert caplog.text.count("input_history") == (0 if is_offered else 1)  # HIST-8


def losing_one_answer(**capabilities):
    harness = {"id": "chrn_1", "name": "n", "base": "b"}
    answers = iter([httpx2.Response(502), harness])
    return Mock(
        {"/v1/uhp": discovery(**capabilities), "/v1/harnesses": lambda _: next(answers)}
    )


@both_clients
@pytest.mark.parametrize("key", [None, "mine"])
def test_a_harness_is_created_again_only_where_its_key_counts(kind, key):  # HKEY-5
    body = models.HarnessCreate(base="b")
    with connected(kind, mock := losing_one_answer(harness_idempotency=True)) as client:
        assert client.create_harness(body, idempotency_key=key).id == "chrn_1"
    first, second = (
        r.headers["idempotency-key"] for r in mock.sent_to("/v1/harnesses")
    )
    assert first == second == (key or first)

    mock = losing_one_answer(idempotency=True)
    with connected(kind, mock) as client, pytest.raises(uhpkit.APIError):
        client.create_harness(body, idempotency_key=key)
    [only] = mock.sent_to("/v1/harnesses")
    assert only.headers.get("idempotency-key") == key


def test_each_creation_has_a_key_of_its_own(client):
    body = models.HarnessCreate(base="painter")
    assert client.create_harness(body).id != client.create_harness(body).id
