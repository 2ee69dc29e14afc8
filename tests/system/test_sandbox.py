import asyncio
import json
import os
import subprocess
import sys

import pytest

import uhpkit
from tests.support.processes import KEY, UHPKIT, ServerProcess
from tests.support.programs import ENDINGS, PYTHON, ending_all, lingering
from tests.support.servers import data_dir, start
from tests.support.wire import text_of
from tests.support.wire_plugins import file, mcp, package, skill_md

__all__ = ["data_dir", "start"]

PRELUDE = """
import glob, json, os
def can(path, mode):
    try:
        with open(path, mode) as file:
            return mode != "rb" or bool(file.read())
    except OSError:
        return False
"""


def asked(expression):
    return f"{PRELUDE}print(json.dumps({expression}))"


def answer(wire, expression, **fields):
    return json.loads(text_of(wire.run(asked(expression), **fields)))


@pytest.fixture
def server(tmp_path):
    """The operator shows a folder that holds the store and the settings."""
    (tmp_path / "shown.txt").write_text("shown")
    (config := tmp_path / "uhpkit.toml").write_text("keep_alive_seconds = 9")
    arguments = ("--command", PYTHON, "--path", tmp_path, "--config", config)
    with ServerProcess(tmp_path, *arguments, "--env", "LISTED=yes") as server:
        yield server


def test_a_program_sees_only_its_own_session(server, tmp_path):
    other = server.wire.run("open('theirs', 'w').write('x')")["metadata"]["session_id"]
    paths = [
        tmp_path / "shown.txt",
        tmp_path / "uhpkit.toml",
        server.data / "store.sqlite3",
        server.data / "sessions" / other / "workspace" / "theirs",
    ]
    assert all(each.read_bytes() for each in paths)
    seen = answer(server.wire, f"[can(p, 'rb') for p in {list(map(str, paths))}]")
    assert seen == [True, False, False, False]
    sessions = answer(server.wire, "os.listdir('../..')")
    assert len(sessions) == 1 and other not in sessions


def test_a_program_sees_no_token_and_no_other_process(server):  # AUTH-3
    files = "glob.glob('/proc/[0-9]*/environ') + glob.glob('/proc/[0-9]*/cmdline')"
    texts = answer(server.wire, f"[open(p).read() for p in {files} if can(p, 'rb')]")
    assert "LISTED=yes" in str(texts)
    assert KEY not in str(texts) and "--data-dir" not in str(texts)


def test_only_the_workspace_home_and_tmp_can_be_written(server, tmp_path):
    body = {"base": "command", "skills": [{"name": "s", "files": [skill_md("s")]}]}
    body["plugins"] = [package(skill_md("p", "skills/p/"))]
    chosen = {"harness_id": server.wire.ok("POST", "/v1/harnesses", json=body)["id"]}
    skills = "json.load(open(os.environ['UHP_TASK_FILE']))['skills'].values()"
    tried = f"[[can(s + '/SKILL.md', m) for m in ('rb', 'a')] for s in {skills}]"
    assert answer(server.wire, tried, metadata=chosen) == [[True, False]] * 2
    folders = [".", "~", "/tmp", "..", "/", sys.prefix, str(tmp_path)]
    tried = f"[can(os.path.expanduser(f + '/probe'), 'w') for f in {folders}]"
    assert answer(server.wire, tried) == [True] * 3 + [False] * 4


@pytest.mark.parametrize("ending", ENDINGS)
def test_even_a_detached_process_ends_with_its_task(server, ending):
    program = lingering(child="os.setsid()")
    seconds = 2 if ending == "timeout" else 50
    with ending_all(server, program, timeout_seconds=seconds) as response:
        ENDINGS[ending](server, response)


def test_a_python_harness_runs_programs_in_the_sandbox(start, data_dir):
    async def agent(task):
        yield uhpkit.Text((await task.run(PYTHON, input=task.prompt)).stdout)

    wire = start(agent, sandbox=True)
    tried = f"[can('new', 'w'), can('{data_dir}/store.sqlite3', 'rb')]"
    assert answer(wire, tried) == [True, False]


def test_a_plugin_server_is_sandboxed_whoever_starts_it(start, data_dir):  # PLUG-14
    async def agent(task):
        [server] = task.mcp_servers
        child = await asyncio.create_subprocess_exec(
            server.command, *server.args, stdout=asyncio.subprocess.PIPE, env={}
        )
        yield uhpkit.Text((await child.communicate())[0].decode())

    tried = f"""[
        os.environ["A"],
        can("new", "w"),
        can(os.environ["PLUGIN_DATA"] + "/new", "w"),
        can("{data_dir}/store.sqlite3", "rb"),
    ]"""
    local = {"type": "stdio", "command": "./run", "env": {"A": "b"}}
    plugin = package(mcp(a=local), file("run", f"#!{sys.executable}{asked(tried)}"))
    wire = start(agent, sandbox=True)
    harness = wire.ok(
        "POST", "/v1/harnesses", json={"base": "agent", "plugins": [plugin]}
    )
    response = wire.run("-", metadata={"harness_id": harness["id"]})
    assert json.loads(text_of(response)) == ["b", False, True, False]


def test_it_works_on_a_python_with_no_memfd(start, monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    wire = start(uhpkit.command_harness(PYTHON), sandbox=True)
    assert answer(wire, "[can('new', 'w'), can('/new', 'w')]") == [True, False]


def test_user_namespaces_that_are_off_are_named(tmp_path):
    # The limit is that of a new user namespace, which ends with the command.
    script = 'echo 0 >/proc/sys/user/max_user_namespaces && exec "$@"'
    inside = ("unshare", "--user", "--map-root-user", "sh", "-c", script, "sh")
    done = subprocess.run(
        [*inside, UHPKIT, "serve", "--port=0", "--command=cat"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
    assert done.returncode == 2, done.stderr
    assert "sysctl user.max_user_namespaces=" in done.stderr
