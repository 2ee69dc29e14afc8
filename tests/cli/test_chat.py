"""`uhpkit chat`, on a real pseudo-terminal and from a pipe."""

import json
import re

import pytest

from tests.support.commands import ESCAPE, complaint, mocked, printed
from tests.support.generating import uhpkit
from tests.support.scripted import script
from tests.support.stub import RESPONSE
from tests.support.terminals import on_terminal

PROMPT = "you> "
CTRL_C, CTRL_D = "\x03", "\x04"
COLOUR = {"prompt": "Colour?", "kind": "choice", "options": {"r": "Red", "b": "Blue"}}

pytestmark = pytest.mark.usefixtures("client")


def turns_in(client, shown):
    """The turns of the session that the chat last said how to continue."""
    session = re.findall(r"chat --continue (hsess\w+)", shown)[-1]
    return client.get_session_turns(session).turns


def test_ctrl_c_cancels_the_turn_and_not_the_chat(client):
    with on_terminal("chat") as terminal:
        terminal.type_after(PROMPT, script(["count", 3, 0], ["sleep", 600]) + "\n")
        terminal.type_after("0 1 2", CTRL_C)
        terminal.expect(": cancelled")
        terminal.type_after(PROMPT, "half a thought")
        terminal.type_after("half a thought", CTRL_C)
        terminal.expect("To leave")
        terminal.type_after(PROMPT, "café\n")
        terminal.type_after(PROMPT, CTRL_D)
        assert terminal.exit_status() == 0
    first, second = turns_in(client, terminal.shown)
    assert (first.status, second.assistant) == ("cancelled", "café")


def test_a_second_ctrl_c_stops_waiting_and_keeps_the_chat():
    with on_terminal("chat") as terminal:
        terminal.type_after(PROMPT, script(["count", 3, 0], ["resist", 3]) + "\n")
        terminal.type_after("0 1 2", CTRL_C)
        terminal.type_after("Cancelling.", CTRL_C)
        terminal.expect("Stopped waiting.")
        terminal.type_after(PROMPT, script(["count", 2, 0]) + "\n")
        terminal.expect("0 1 \r\n")
        terminal.type_after(PROMPT, CTRL_D)
        assert terminal.exit_status() == 0


def test_a_message_may_be_long_or_have_many_lines(client):
    long = "word " * 1000 + "end"
    with on_terminal("chat") as terminal:
        terminal.type_after(PROMPT, "one\\\n")
        terminal.type_after("...  ", "two\n")
        terminal.type_after(PROMPT, "pasted\n\nlines\n")
        terminal.type_after(PROMPT, f"{long}\n")
        terminal.type_after(PROMPT, "/exit\n")
        assert terminal.exit_status() == 0
    sent = [each.user for each in turns_in(client, terminal.shown)]
    assert sent == ["one\ntwo", "pasted\n\nlines", long]


def test_a_question_can_wait_even_for_a_later_chat(client):
    with on_terminal("chat") as terminal:
        terminal.type_after(PROMPT, script(["ask", COLOUR]) + "\n")
        terminal.type_after("Answer: ", CTRL_C)
        terminal.type_after("still open", "/answer\n")
        terminal.type_after("Answer: ", CTRL_D)
        terminal.type_after(PROMPT, CTRL_D)
        assert terminal.exit_status() == 0
    [asked] = turns_in(client, terminal.shown)
    with on_terminal("chat", "--continue", asked.id) as terminal:
        terminal.expect("Colour?")
        terminal.type_after("Answer: ", "2\n")
        terminal.type_after(PROMPT, CTRL_D)
        assert terminal.exit_status() == 0
    _, answered = turns_in(client, terminal.shown)
    assert answered.status == "completed" and "Blue" in answered.assistant


def test_an_earlier_session_is_recalled_and_its_running_task_followed(client):
    first = client.run(f"Harbour{ESCAPE}")
    endless = script(["count", 3, 0], ["text", ESCAPE], ["sleep", 600])
    client.start(endless, previous_response_id=first.id)
    with on_terminal("chat", "--continue", "harbour") as terminal:
        terminal.expect("  > Harbour")
        terminal.type_after(r"0 1 2 \x1b]0;title", CTRL_C)
        terminal.type_after(PROMPT, "next\n")
        terminal.type_after(PROMPT, CTRL_D)
        assert terminal.exit_status() == 0
    assert terminal.shown.replace("\r\n", "").isprintable()
    statuses = [each.status for each in turns_in(client, terminal.shown)]
    assert statuses == ["completed", "cancelled", "completed"]


def test_files_go_in_and_out_and_a_slip_costs_only_its_line(tmp_path):
    (tmp_path / "my notes.txt").write_text("N")
    with on_terminal("chat", cwd=tmp_path) as terminal:
        for line, reply in (
            ("/save", "error: the session has not begun"),
            ("/file missing", "error: missing is not a file"),
            ("/nonsense", "error: there is no /nonsense"),
            ("/resume", "error: the latest task was not interrupted"),
            ("/help", "/save [DIR]"),
            ("/file 'my notes.txt' ", "will go with your next message"),
            (script(["describe"]), '"workspace": {"my notes.txt": "N"}'),
            (script(["describe"], ["write", "a.txt", "A"]), '"files": []'),
            ("/files", "1 B   a.txt"),
            ("/save my notes.txt", "error: cannot save"),
            ("/save out", "saved out/a.txt"),
            ("/new", "starts a new session"),
            (script(["describe"]), '"history": []'),
        ):
            terminal.type_after(PROMPT, f"{line}\n")
            terminal.expect(reply)
        terminal.type_after(PROMPT, CTRL_D)
        assert terminal.exit_status() == 0
    assert "Files to /save: a.txt" in terminal.shown
    assert (tmp_path / "out" / "a.txt").read_text() == "A"


def test_a_redirected_output_gets_only_the_answers(tmp_path):
    with (
        open(tmp_path / "log", "w") as log,
        on_terminal("chat", stdout=log) as terminal,
    ):
        terminal.type_after(PROMPT, "hello\n")
        terminal.type_after(PROMPT, CTRL_D)
        assert terminal.exit_status() == 0
    assert (tmp_path / "log").read_text() == "hello\n"


def test_each_piped_line_is_a_message_or_an_answer(client):
    lines = ["one", "", "/etc/hosts is", "//new", script(["ask", COLOUR]), "blue"]
    result = uhpkit("chat", stdin="\r\n".join(lines))
    assert result.exit_code == 0 and "? Colour?" in result.stderr
    assert result.stdout.startswith("one\n/etc/hosts is\n/new\n")
    *_, answered = turns = turns_in(client, result.stderr)
    assert len(turns) == 5 and "Blue" in answered.assistant


@pytest.mark.parametrize(
    ("rest", "status", "cause"),
    [
        (script(["fail", "No luck."]) + "\nnever", 1, "No luck."),
        (script(["ask", COLOUR]), 1, "Colour?"),
        (script(["ask", COLOUR]) + "\ngreen\nnever", 2, "the ids are r, b"),
        ("/file missing\nnever", 2, "not a file"),
        ("caf\xe9\nnever", 2, "UTF-8"),
    ],
)
def test_a_piped_chat_stops_at_its_first_failure(rest, status, cause):
    result = uhpkit("chat", stdin=f"one\n{rest}".encode("latin-1"))
    assert result.exit_code == status and "never" not in result.stdout
    assert cause in result.stderr and "chat --continue hsess" in result.stderr


def test_json_has_each_final_response():
    assert json.loads(printed("chat", "--json", stdin="one\n"))["status"] == "completed"


def test_a_wrong_key_is_found_before_anything_is_typed():
    assert "--api-key" in complaint("chat", "--api-key", "wrong")


def test_an_interrupted_task_is_resumed(monkeypatch):
    error = {"type": "server_error", "code": "harness_error", "message": "Cut off."}
    error["detail"] = {"reason": "interrupted"}
    with mocked(monkeypatch, sessions=True, resume=True) as mock:
        cut_off = RESPONSE | {"id": "resp_cut", "status": "failed", "error": error}
        mock.answers["/v1/responses/resp_cut"] = cut_off
        mock.answers["/v1/responses"] = RESPONSE | {"status": "completed"}
        result = uhpkit("chat", "--continue", "resp_cut", stdin="/resume\n")
    assert result.exit_code == 0 and "type /resume" in result.stderr
    sent = json.loads(mock.sent_to("/v1/responses")[0].content)
    assert sent["input"] == [{"type": "resume"}]
    assert sent["previous_response_id"] == "resp_cut"
