"""How `uhpkit run` answers, resumes and branches, on a terminal and off one."""

import json
import re
import signal
import termios
from contextlib import contextmanager

import pytest

from tests.support.clients import Mock, connected, discovery, refusal
from tests.support.generating import uhpkit
from tests.support.processes import KEY
from tests.support.stub import RESPONSE
from tests.support.terminals import on_terminal
from uhpkit import Ask, Text, testing
from uhpkit_api.errors import ResponseNotFoundError

ESCAPE = "\x1b]0;title\a\x9b2J\r"
COLOUR = {"prompt": "Colour?", "kind": "choice", "options": {"r": "Red", "b": "Blue"}}
TOKEN = {"prompt": "Token?", "kind": "secret"}
QUESTION = {
    "type": "input_request",
    "id": "inreq_1",
    "kind": "confirm",
    "prompt": "Go?",
}


async def agent(task):
    """Asks the questions that its first prompt lists, and says each answer backwards."""
    if task.answer:
        yield Text(f"Got {task.answer.value[::-1]!r} {task.instructions}.")
    first = task.history[0].prompt if task.history else task.prompt
    for question in json.loads(first)[len(task.history) :][:1]:
        yield Ask(**question)


def asking(*questions):
    return json.dumps(questions)


@pytest.fixture(scope="module")
def server():
    with testing.Server(agent, api_key=KEY) as server:
        yield server


@pytest.fixture(autouse=True)
def environment(server, monkeypatch):
    monkeypatch.setenv("UHP_BASE_URL", server.url)
    monkeypatch.setenv("UHP_API_KEY", KEY)
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def mock(monkeypatch):
    mock = Mock({"/v1/uhp": discovery(input_requests=True, resume=True)})
    with connected("blocking", mock) as client:

        @contextmanager
        def lent(*_):
            yield client

        monkeypatch.setattr("uhpkit_cli.remote.Client", lent)
        yield mock


def test_a_person_answers_each_kind_of_question():
    numbers = {"prompt": "How many?", "kind": "choice", "options": {"2": "a", "1": "b"}}
    confirm = {"prompt": "Sure?", "kind": "confirm"}
    prompt = asking(COLOUR, numbers, confirm, TOKEN, {"prompt": "Name?"})
    with on_terminal("run", prompt, "--instructions", "kindly") as terminal:
        terminal.type_after("Type 1 for Red, 2 for Blue.\r\nAnswer: ", "green\n")
        terminal.type_after("Choose one of 1, 2.\r\nAnswer: ", "\n")
        terminal.type_after("Answer: ", "2\n")
        terminal.expect("Got 'b' kindly.")
        terminal.type_after("Answer: ", "1\n")
        terminal.expect("Got '1'")
        terminal.type_after("Answer: ", "Y\n")
        terminal.expect("Got 'sey'")
        terminal.type_after("Secret (not shown): ", "hunter2\n")
        terminal.expect("Got '2retnuh'")
        terminal.type_after("Answer: ", "Zoe Ann\n")
        assert terminal.exit_status() == 0
    assert "Zoe Ann\r\nGot 'nnA eoZ' kindly." in terminal.shown
    assert "hunter2" not in terminal.shown
    assert terminal.shown.count("Colour?") == terminal.shown.count("Name?") == 1


def test_a_question_cannot_control_the_terminal():
    options = {f"i{ESCAPE}d": f"la{ESCAPE}\nbel", "1": "One"}
    question = {"prompt": f"a{ESCAPE}b\nc", "kind": "choice", "options": options}
    with on_terminal("run", asking(question)) as first:
        first.type_after("Answer: ", "\x04")
        assert first.exit_status() == 1
    [asked] = re.findall(r"--answer (\S+)", first.shown)
    with on_terminal("run", "--answer", asked) as terminal:
        terminal.type_after("Answer: ", "x\n")
        terminal.type_after("Answer: ", "one\n")
        assert terminal.exit_status() == 0
    lines = re.split(r"\r+\n", first.shown + terminal.shown)
    assert all(line.isprintable() for line in lines)
    assert "? a\\x1b]0;title" in terminal.shown and "\n? c\r" in terminal.shown


def test_a_person_may_leave_and_answer_later():
    with on_terminal("run", asking(TOKEN)) as terminal:
        terminal.expect("Secret (not shown): ")
        terminal.child.send_signal(signal.SIGINT)
        assert terminal.exit_status() == 1
        assert termios.tcgetattr(terminal.screen)[3] & termios.ECHO
    [asked] = re.findall(r"uhpkit run --answer (\S+) < FILE", terminal.shown)
    with on_terminal("run", "--answer", asked) as terminal:
        terminal.type_after("Secret (not shown): ", "\x04")
        assert terminal.exit_status() == 1
    with on_terminal("run", "--answer", asked) as terminal:
        terminal.type_after("? Token?\r\nSecret (not shown): ", "hunter2\n")
        assert terminal.exit_status() == 0
    assert "Got '2retnuh'" in terminal.shown and "hunter2" not in terminal.shown


def test_json_never_waits_for_a_person():
    with on_terminal("run", asking(COLOUR), "--json") as terminal:
        assert terminal.exit_status() == 1
    assert "To answer: " in terminal.shown


def test_off_a_terminal_it_says_how_to_answer():
    result = uhpkit("run", asking(COLOUR, TOKEN))
    *question, how, ending = result.stderr.splitlines()
    asked = ending.removesuffix(": incomplete (input_required)")
    assert result.exit_code == 1 and "Colour?" in result.stdout
    assert question == ["? Colour?", "  1) Red [r]", "  2) Blue [b]"]
    assert how == f"To answer: uhpkit run --answer {asked} ANSWER"

    unfit = uhpkit("run", "--answer", asked, "green")
    assert unfit.exit_code == 2 and "input_response_invalid" in unfit.stderr
    assert "the ids are r, b" in unfit.stderr
    second = json.loads(uhpkit("run", "--answer", asked, "r", "--json").stdout)
    done = uhpkit("run", "--answer", second["id"], stdin=" hunter2\r\n")
    assert done.exit_code == 0 and done.stdout.startswith("Got '2retnuh '")


@pytest.mark.parametrize(
    ("question", "typed", "sent"),
    [
        (COLOUR, "Blue", "b"),
        (COLOUR, "2", "b"),
        ({"prompt": "Sure?", "kind": "confirm"}, "n", "no"),
        ({"prompt": "Name?"}, "y", "y"),
    ],
)
def test_an_argument_names_an_option_as_a_person_would(server, question, typed, sent):
    asked = server.client.run(asking(question))
    assert f"Got {sent[::-1]!r}" in uhpkit("run", "--answer", asked.id, typed).stdout


def test_a_question_that_was_not_stored_is_explained(server):
    asked = server.client.run(asking(COLOUR), store=False)
    assert "store=false" in uhpkit("run", "--answer", asked.id, "r").stderr
    for source in (asked, asked.id):
        with pytest.raises(ResponseNotFoundError, match="store=false"):
            server.client.run("r", answer_to=source)


def test_passing_over_a_question_is_warned_of(server):
    asked = server.client.run(asking(COLOUR))
    result = uhpkit("run", "r", "--continue", asked.id)
    assert result.exit_code == 0 and "question was passed over" in result.stderr


def test_an_answer_that_the_server_refuses_is_asked_again(mock, monkeypatch):
    monkeypatch.setattr("uhpkit_cli.questions.can_ask", lambda: True)
    asked = RESPONSE | {"status": "incomplete", "output": [QUESTION]}
    refusals = (
        refusal(422, "input_response_invalid"),
        refusal(409, "input_request_expired"),
    )
    answers = iter([asked, *refusals])
    mock.answers["/v1/responses"] = lambda _: next(answers)
    result = uhpkit("run", "Go.", stdin=f"{'y' * 5000}\n1\nno\n")
    sent = [json.loads(each.content) for each in mock.sent_to("/v1/responses")[1:]]
    assert [each["input"][0]["answer"] for each in sent] == ["yes", "no"]
    assert "so long a line" in result.stderr
    assert result.exit_code == 2 and result.stderr.count("send a new task") == 1


def test_an_interrupted_task_is_resumed_with_or_without_a_note(mock):
    detail = {"reason": "interrupted"}
    error = {"type": "server_error", "code": "x", "message": "Cut.", "detail": detail}
    mock.answers["/v1/responses"] = RESPONSE | {"status": "failed", "error": error}
    assert "To go on: uhpkit run --resume resp_1\n" in uhpkit("run", "Go.").stderr
    for note in ([], ["Slowly."], ["-"]):
        uhpkit("run", "--resume", "resp_1", *note, stdin="Piped.")
    sent = [json.loads(each.content) for each in mock.sent_to("/v1/responses")[1:]]
    assert {each["previous_response_id"] for each in sent} == {"resp_1"}
    assert [each["input"] for each in sent] == [
        [{"type": "resume"}],
        [{"type": "resume", "note": "Slowly."}],
        [{"type": "resume", "note": "Piped."}],
    ]


def test_a_branch_is_shown_with_its_source_and_its_imported_turn(server):
    first = server.client.run(asking())
    branch = json.loads(uhpkit("run", "x", "--branch", first.id, "--json").stdout)
    shown = uhpkit("sessions", "show", branch["metadata"]["session_id"]).stdout
    source, copied, own = (line for line in shown.splitlines() if line[0] != " ")
    assert source == f"branched from {first.id}, turn 1 of {first.metadata.session_id}"
    assert copied.endswith(": completed (imported)")
    assert own == f"{branch['id']}: completed"


def test_two_ways_to_go_on_are_refused():
    result = uhpkit("run", "x", "--continue", "resp_1", "--branch", "resp_2")
    assert result.exit_code == 2 and "--continue and --branch" in result.stderr
