"""The files in examples/ and the code in docs/frameworks.md, run as the page says."""

import subprocess
import sys

import pytest

import uhpkit
from tests.support import ROOT
from tests.support.processes import ServerProcess
from tests.support.tide_plugin import PLUGIN, TIDE
from tests.system.frameworks import builders
from tests.system.frameworks.model import INPUT_TOKENS, Call, Reply
from tests.system.frameworks.transcripts import transcript
from tests.test_examples import FRAMEWORKS, blocks
from uhpkit_api import models


@pytest.fixture(autouse=True)
def provider(model, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    monkeypatch.setenv("OPENAI_API_KEY", builders.KEY)


@pytest.mark.parametrize("example", ["pydantic_ai_agent", "openai_agents_agent"])
def test_an_example_holds_two_turns_across_a_restart(example, model, tmp_path):
    (file := tmp_path / "my log.txt").write_text("three small words")
    model.will(
        Reply("", Call("count_words", {"file_name": file.name}), thought="Count."),
        Reply("Three."),
        Reply("", Call("mcp__buoy__tide")),
        Reply("High."),
    )
    server = ServerProcess(tmp_path, f"examples.{example}:harness")
    with server, uhpkit.Client(server.url, server.key) as client:
        [listed] = client.list_harnesses().harnesses
        body = models.HarnessCreate(name="tides", base=listed.base, plugins=[PLUGIN])
        harness = client.create_harness(body)
        first = client.run("How long?", files=[file], harness_id=harness.id)
    with server, uhpkit.Client(server.url, server.key) as client:
        second = client.run("And the tide?", previous_response_id=first.id)

    assert transcript(first) == [
        ("thinks", "Count."),
        ("calls", "count_words", {"file_name": "my log.txt"}),
        ("gets", "3 my log.txt\n"),
        ("says", "Three."),
    ]
    assert transcript(second)[1:] == [("gets", TIDE), ("says", "High.")]
    assert second.usage.input_tokens == 2 * INPUT_TOKENS
    assert model.was_sent("- my log.txt", 0) and model.was_sent("3 my log.txt")


def test_the_pages_test_passes_without_the_provider(model):
    program = f"{blocks(FRAMEWORKS, 'python')[-1]}\ntest_the_agent_answers()"
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)
    assert not model.requests
