import os
import subprocess
import sys

import pytest

import uhpkit
from tests.support.processes import UHPKIT, ServerProcess
from tests.support.wire import text_of

CONFIG = f"""
sandbox = false

[bases.loud]
command = ['{sys.executable}', "loud.py"]
label = "Très fort"
models = ["a", "b"]

[bases.own]
python = "beside_the_config:agent"
"""
AGENT = "import uhpkit\nasync def agent(task): yield uhpkit.Text('own')"


@pytest.mark.parametrize("start_of_file, newline", [("", "\n"), ("\ufeff", "\r\n")])
def test_one_file_offers_several_bases(tmp_path, start_of_file, newline):
    (folder := tmp_path / "my café").mkdir()
    (folder / "loud.py").write_text("print(input().upper())")
    (folder / "beside_the_config.py").write_text(AGENT)
    config = folder / "uhpkit.toml"
    config.write_text(start_of_file + CONFIG, encoding="utf-8", newline=newline)
    with ServerProcess(tmp_path, "--config", config) as server:
        harnesses = server.wire.ok("GET", "/v1/harnesses")["harnesses"]
        answers = {
            each["baseLabel"]: text_of(
                server.wire.run("hi", metadata={"harness_id": each["id"]})
            )
            for each in harnesses
        }
        assert answers == {"Très fort": "HI\n", "own": "own"}
        assert server.wire.run("hi")["model"] == "a"


@pytest.mark.parametrize(
    "table, message",
    [
        ("", "bases.x: give exactly one of python, command and acp"),
        ("command = 'cat'\nacp = 'cat'", "exactly one"),
        ("comand = 'cat'", "bases.x.comand"),
        ("command = 'no-such-program'", "bases.x: the program 'no-such-program'"),
        ("python = 'no_such_module:agent'", "bases.x: cannot load"),
    ],
)
def test_a_wrong_base_is_named(tmp_path, table, message):
    (config := tmp_path / "uhpkit.toml").write_text(f"[bases.x]\n{table}")
    with pytest.raises(uhpkit.UHPError, match=message):
        uhpkit.create_app(config=config)


def test_with_no_sandbox_a_program_needs_the_flag(tmp_path):
    result = subprocess.run(
        [UHPKIT, "serve", "--port", "0", "--command", sys.executable],
        cwd=tmp_path,
        env=os.environ | {"PATH": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
    assert result.returncode == 2 and "Traceback" not in result.stderr
    assert "no sandbox" in result.stderr and "--no-sandbox" in result.stderr
