"""How a command asks, and how it gets its answer."""

import asyncio
import json

import pytest

import uhpkit
from uhpkit import Answer, Ask

COLOURS = Ask("Café?", kind="choice", options={"r": "r", "b": "b"})
AS_JSON = '{"prompt": "Café?",\r\n"options": ["r", "b"]}\r\n'


def run(tmp_path, script, *, ask=True, **fields):
    base = uhpkit.command_harness("sh", ask=ask)
    assert base.asks is ask

    async def collect():
        task = uhpkit.Task(script, tmp_path, **fields)
        return [update async for update in base.run(task)]

    return asyncio.run(collect())


def asked(tmp_path, content):
    (tmp_path / "q").write_bytes(content)
    updates = run(tmp_path, 'cp q "$UHP_QUESTION_FILE"')
    return next((each for each in updates if isinstance(each, Ask)), None)


def said(updates):
    return "".join(each.text for each in updates if isinstance(each, uhpkit.Text))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize(
    ("text", "question"),
    [("Café?\r\n", Ask("Café?")), (AS_JSON, COLOURS), (" \r\n", None)],
)
def test_the_file_may_be_saved_in_any_usual_way(tmp_path, encoding, text, question):
    assert asked(tmp_path, text.encode(encoding)) == question


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("Café?".encode("latin-1"), "not UTF-8"),
        (b"{'prompt': 'Why?'}", "not JSON"),
        (b'{"question": "Why?"}', "only the fields prompt"),
        (b'{"prompt": "Why?", "kind": "choice"}', "two or more options"),
        (b'{"prompt": "Why?", "expires_in": "soon"}', "number of seconds"),
        (b"?" * 300_000, "more than"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_an_unusable_file_gets_a_clear_message(tmp_path, content, words):
    with pytest.raises(uhpkit.TaskFailed, match=f"UHP_QUESTION_FILE.*{words}"):
        asked(tmp_path, content)


@pytest.mark.parametrize(
    "script",
    [
        'echo Why > q; ln -s "$PWD/q" "$UHP_QUESTION_FILE"',
        'echo Why > question; rm -r ~/.uhp; ln -s "$PWD" ~/.uhp',
        'mkfifo "$UHP_QUESTION_FILE"',
        'mkdir "$UHP_QUESTION_FILE"',
    ],
)
def test_only_an_ordinary_file_is_read(tmp_path, script):
    with pytest.raises(uhpkit.TaskFailed, match="not an ordinary"):
        run(tmp_path, script)


def test_it_cannot_ask_unless_the_base_says_so(tmp_path):
    script = 'echo Why > ~/.uhp/question; printf %s "${UHP_QUESTION_FILE-unset}"'
    updates = run(tmp_path, script, ask=False)
    assert said(updates) == "unset" and not isinstance(updates[-1], Ask)


@pytest.mark.parametrize(
    ("kind", "value", "in_variable", "in_file"),
    [
        ("free_text", "$(x) é", "$(x) é", "$(x) é"),
        ("secret", "hunter2", "hunter2", None),
        ("free_text", "a\0b", "", "a\0b"),
        ("free_text", "x" * 200_000, "", "x" * 200_000),
    ],
    ids=["plain", "secret", "nul", "long"],
)
def test_it_gets_the_answer(tmp_path, kind, value, in_variable, in_file):
    answer = Answer(question=Ask("Well?", kind=kind), value=value)
    script = 'printf %s "$UHP_ANSWER"; cp "$UHP_TASK_FILE" task.json'
    updates = run(tmp_path, script, answer=answer)
    assert said(updates) == in_variable
    assert isinstance(updates[0], uhpkit.Notice) is (in_variable == "")
    described = json.loads((tmp_path / "task.json").read_bytes())["answer"]
    assert described == {"prompt": "Well?", "kind": kind, "value": in_file}
