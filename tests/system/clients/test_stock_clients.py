"""Six clients that we did not write, against /openai/v1. Needs scripts/install-clients."""

import json
import subprocess
from itertools import product
from pathlib import Path

import pytest

import uhpkit
from tests.support import ROOT, scripted
from tests.support.processes import KEY
from tests.support.scripted import script
from tests.test_examples import blocks
from uhpkit import testing

HERE = Path(__file__).parent
INSTALLED = ROOT / ".tools" / "clients"
PAGE = ROOT / "docs" / "openai.md"
NODE_CLIENTS = ["openai-node", "vercel"]
CLIENTS = ["openai-python", "openai-agents", "langchain", "pydantic-ai", *NODE_CLIENTS]


def busy(answer):
    """A turn that reasons, uses tools, gives a notice and writes a file."""
    return script(
        ["reason", "Let me look."],
        ["call", "list_files", "c1"],
        ["call", "read_file", "c2"],
        ["result", "the second result", "c2"],
        ["notice", "A server is down."],
        ["result", "the first result", "c1"],
        ["write", "report.txt", answer],
        ["text", answer[:3]],
        ["text", answer[3:]],
        ["usage", 7, 5],
    )


@pytest.fixture
def tasks():
    return []


@pytest.fixture
def server(tasks):
    def recording(task):
        tasks.append(task)
        return scripted.agent(task)

    bases = [
        uhpkit.Base(scripted.agent, name="other"),
        uhpkit.Base(recording, name="codex"),
    ]
    with testing.Server(*bases, api_key=KEY, sandbox=False) as server:
        yield server


def run(language, program, server, *arguments, stdin=""):
    """Runs a program with nothing in its environment that could lead to a vendor."""
    if language == "js":  # The current folder is where it finds its packages.
        command = [
            INSTALLED / "bin" / "node",
            "--input-type=module",
            "-e",
            program,
            "-",
        ]
    else:
        command = [
            INSTALLED / "bin" / "python",
            "-W",
            "error::UserWarning",
            "-c",
            program,
        ]
    assert command[0].exists(), "run scripts/install-clients first"
    done = subprocess.run(
        [*command, *arguments],
        cwd=INSTALLED,
        env={
            "OPENAI_BASE_URL": f"{server.url}/openai/v1",
            "OPENAI_API_KEY": KEY,
            "OPENAI_AGENTS_DISABLE_TRACING": "1",
        },
        input=stdin,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def converse(client, server, conversations):
    language, file = (
        ("js", "converse.mjs") if client in NODE_CLIENTS else ("python", "converse.py")
    )
    given = [
        {
            "model": "codex",
            "prompts": prompts,
            "is_streamed": streamed,
            "is_chained": chained,
        }
        for prompts, streamed, chained in conversations
    ]
    arguments = client, f"{server.url}/openai/v1", KEY
    program = (HERE / file).read_text()
    return json.loads(
        run(language, program, server, *arguments, stdin=json.dumps(given))
    )


@pytest.mark.parametrize("client", CLIENTS)
def test_it_holds_two_turns_streamed_and_blocking(client, server, tasks):
    answers = ["Première answer.", "Second answer."]
    prompts = [busy(each) for each in answers]
    ways = list(product([False, True], [False, True]))

    results = converse(client, server, [(prompts, *way) for way in ways])

    for way, turns in zip(ways, results, strict=True):
        assert [each.get("text", each) for each in turns] == answers, way
        for shown in ("Let me look.", "list_files", "the first result", "report.txt"):
            assert shown in turns[0]["kept"], way
    assert [task.prompt for task in tasks] == prompts * len(ways)
    for way, first, second in zip(ways, tasks[::2], tasks[1::2], strict=True):
        [earlier] = second.history
        assert earlier.prompt == prompts[0], way
        # pydantic-ai sends reasoning back as text, before the answer.
        assert earlier.output_text.split("</think>\n\n")[-1] == answers[0], way
        _, is_chained = way
        assert (second.session_id == first.session_id) == is_chained, way


@pytest.mark.parametrize("client", CLIENTS)
def test_it_reports_a_failed_task_and_does_not_run_it_again(client, server, tasks):
    prompts = [
        script(["fail", "The disk broke."]),
        script(["text", "a"], ["fail", "The disk broke."]),
    ]
    conversations = [
        ([prompt], streamed, False) for prompt in prompts for streamed in (False, True)
    ]

    results = converse(client, server, conversations)

    assert all("error" in turn for [turn] in results), results
    assert [task.prompt for task in tasks] == [prompt for [prompt], *_ in conversations]


@pytest.mark.parametrize("client", CLIENTS)
def test_it_shows_a_question_and_its_next_message_answers_it(client, server, tasks):
    prompts = [script(["ask", {"prompt": "Sure?", "kind": "confirm"}]), "yes"]

    results = converse(
        client, server, [(prompts, each, True) for each in (False, True)]
    )

    assert all("Sure?" in asked["text"] and "text" in last for asked, last in results)
    assert [task.answer and task.answer.value for task in tasks] == [None, "yes"] * 2


# pydantic-ai takes no empty answer, and asks for one in a further turn.
@pytest.mark.parametrize("client", [each for each in CLIENTS if each != "pydantic-ai"])
def test_a_turn_with_no_words_and_no_usage_runs_once(client, server, tasks):
    prompt = script(["call", "list_files", "c1"], ["result", "a.txt", "c1"])

    results = converse(
        client, server, [([prompt], each, False) for each in (False, True)]
    )

    assert [turn.get("text", turn) for [turn] in results] == ["", ""]
    assert len(tasks) == 2


EXAMPLES = [(each, code) for each in ("python", "js") for code in blocks(PAGE, each)]


@pytest.mark.parametrize(("language", "code"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_examples_in_the_docs_hold_a_session(language, code, server, tasks):
    printed = run(language, code, server)

    first, second = tasks
    assert first.session_id == second.session_id
    assert printed.splitlines()[-1] == second.prompt
