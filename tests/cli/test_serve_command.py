import os
import re
import socket
import subprocess

import pytest

from tests.support.processes import UHPKIT, ServerProcess
from tests.support.wire import Wire


@pytest.fixture
def refused(tmp_path):
    """What `uhpkit serve` says as it declines to start."""

    def refused(*arguments):
        result = subprocess.run(
            [UHPKIT, "serve", "--port", "0", *map(str, arguments)],
            cwd=tmp_path,
            env={k: v for k, v in os.environ.items() if not k.startswith("UHP")},
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )
        assert (result.returncode, result.stdout) == (2, ""), result.stderr
        assert "Traceback" not in result.stderr
        return result.stderr

    return refused


def test_a_new_server_prints_a_token_once_and_echoes(tmp_path):
    server = ServerProcess(tmp_path, key=None)
    with server:
        server.wire.ok("GET", "/v1/uhp")  # The greeting is over once it answers.
        [token] = re.findall(r"UHP_API_KEY=(\S+)", server.log.read_text())
        assert server.url.startswith("http://127.0.0.1:")
        with Wire(server.url, token) as wire, wire.streamed("Hello there") as stream:
            events = list(stream)
            deltas = [e["delta"] for e in events if e["type"].endswith("text.delta")]
            assert deltas == ["Hello ", "there"]
            [file] = events[-1]["response"]["output"][0]["content"][0]["annotations"]
            assert wire.get(file["download_url"]).text == "Hello there"
    with server, Wire(server.url, token) as wire:
        assert len(wire.ok("GET", "/v1/sessions")["sessions"]) == 1
        assert "UHP_API_KEY" not in server.log.read_text()


def test_flags_beat_the_environment_which_beats_the_file(tmp_path):
    names = ("max_upload_bytes", "max_body_bytes", "max_storage_bytes")
    text = "".join(f"{name} = 5000\r\n" for name in names)
    (config := tmp_path / "windows.toml").write_bytes(text.encode("utf-8-sig"))
    server = ServerProcess(tmp_path, "--config", config, max_upload_bytes=7000)
    variables = [f"UHPKIT_{name.upper()}=6000" for name in names[:2]]
    server.command = ["env", *variables, *server.command]
    with server:
        answers = [
            server.wire.post("/v1/files", files={"file": ("a", b"x" * 8000)}),
            server.wire.submit("x" * 8000),
            server.wire.submit("x" * 5500),
        ]
    limits = [answer.json()["error"]["detail"]["max_bytes"] for answer in answers]
    assert limits == [7000, 6000, 5000]


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ("mine", "as MODULE:ATTR"),
        ("absent:agent", "No module named 'absent'"),
        ("mine.py:absent", "no attribute 'absent'"),
        ("mine:agent", "agent is no harness"),
        ("broken:agent", "broken.py:2: division by zero"),
        ("--set=max_body_byte=1", "did you mean 'max_body_bytes'?"),
        ("--set=max_body_bytes=lots", "setting max_body_bytes"),
        ("--config=absent.toml", "absent.toml: No such file"),
    ],
)
def test_a_mistaken_argument_is_explained(refused, tmp_path, argument, expected):
    (tmp_path / "mine.py").write_text("async def agent(task):\n    return 'hi'\n")
    (tmp_path / "broken.py").write_text("\n1 / 0\n")
    assert expected in refused(argument)
    assert not (tmp_path / ".uhpkit").exists()


def test_a_broken_default_config_file_is_named(refused, tmp_path):
    (tmp_path / "uhpkit.toml").write_text("port =")
    assert "uhpkit.toml is not valid" in refused()


def test_a_port_in_use_is_named(refused):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"cannot listen on 127.0.0.1:{port}" in refused("--port", port)


def test_a_second_server_on_one_folder_is_refused(refused, wire, data_dir):
    assert "another server is using it" in refused("--data-dir", data_dir)
    assert wire.run("hi")["status"] == "completed"
