"""The switches that let a base ask: `--ask`, `--approve`, and their settings."""

import pytest

from tests.support.generating import uhpkit as command
from tests.support.processes import ServerProcess
from tests.support.wire import text_of

GREET = """
if [ -z "$UHP_ANSWER" ]; then echo "Name?" > "$UHP_QUESTION_FILE"
else printf "Hello, %s" "$UHP_ANSWER"; fi
"""


@pytest.mark.parametrize("by_flag", [True, False], ids=["flag", "setting"])
def test_a_command_asks_and_is_answered(tmp_path, by_flag):
    script, config = tmp_path / "greet.sh", tmp_path / "bases.toml"
    script.write_text(GREET)
    config.write_text(f'[bases.greet]\ncommand = "sh {script}"\nask = true\n')
    flags = [f"--command=sh {script}", "--ask"] if by_flag else [f"--config={config}"]
    with ServerProcess(tmp_path, *flags) as server:
        first = server.wire.run("Hi")
        question = first["output"][-1]
        assert (first["status"], question["prompt"]) == ("incomplete", "Name?")
        item = {"type": "input_response", "input_request_id": question["id"]}
        answer = [item | {"answer": "Ada"}]
        second = server.wire.run(answer, previous_response_id=first["id"])
    assert (second["status"], text_of(second)) == ("completed", "Hello, Ada")


@pytest.mark.parametrize(
    ("flags", "table", "words"),
    [
        (["--ask"], "", "--ask goes with"),
        (["--command=cat", "--approve"], "", "--approve goes with --acp"),
        ([], '[bases.a]\ncommand = "cat"\napprove = true', "approve goes with acp"),
        ([], '[bases.a]\npython = "a:b"\nask = true', "ask goes with command"),
    ],
)
def test_a_switch_that_would_do_nothing_is_refused(tmp_path, flags, table, words):
    config = tmp_path / "bases.toml"
    config.write_text(table)
    result = command("worker", "--data-dir", tmp_path, "--config", config, *flags)
    assert result.exit_code == 2 and words in result.stderr
