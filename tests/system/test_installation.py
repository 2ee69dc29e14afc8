"""uhpkit works as a user gets it: away from its checkout, and with no constraints.

A failure here, while the other tests pass, points at a dependency's new release.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support import ROOT, acp_stand_in
from tests.support.acp import acts
from tests.support.pages import BROWSER, share, visitor
from tests.support.postgres import lasting_port
from tests.support.processes import KEY
from tests.support.serving import wait_for
from tests.support.wire import Wire, text_of

PIP = (sys.executable, "-m", "pip", "--quiet")


def run(*command, cwd):
    words = [str(each) for each in command]
    return subprocess.check_output(words, cwd=cwd, text=True, timeout=600)


def copy_of_the_checkout(folder):
    ignored = shutil.ignore_patterns(".*", "__pycache__")
    return shutil.copytree(ROOT, folder / "source", ignore=ignored)


def install(requirement, folder):
    """The programs of a new environment that holds only this and what it needs."""
    run(sys.executable, "-m", "venv", "--without-pip", "env", cwd=folder)
    programs = folder / "env" / "bin"
    command = ("--python", programs / "python", "install", "--no-compile")
    run(*PIP, *command, requirement, cwd=folder)
    return programs


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    source = copy_of_the_checkout(folder)
    run(*PIP, "wheel", "--no-deps", source, cwd=folder)
    shutil.rmtree(source)
    [wheel] = folder.glob("uhpkit-*.whl")
    return install(f"{wheel}[acp]", folder)


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    """With no extra, so that nothing in the core can lean on one."""
    folder = tmp_path_factory.mktemp("git")
    source = copy_of_the_checkout(folder)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Test"]):
        run("git", *command, cwd=source)
    return install(f"git+file://localhost{source}", folder)


@contextmanager
def serving(programs, folder, *harness, port=None):
    """Gives a function that runs a task with `uhpkit run`, and returns its response."""
    port, log = port or lasting_port(), folder / "server.log"
    command = [programs / "uhpkit", "serve", f"--port={port}", *harness]
    environment = {"PATH": os.environ["PATH"], "UHP_API_KEY": KEY}

    def is_serving():
        assert server.poll() is None, log.read_text()
        return "Serving UHP" in log.read_text()

    def ask(prompt):
        options = ("--base-url", f"http://127.0.0.1:{port}", "--api-key", KEY, "--json")
        return json.loads(run(programs / "uhpkit", "run", prompt, *options, cwd=folder))

    with (
        log.open("w") as errors,
        subprocess.Popen(command, cwd=folder, env=environment, stderr=errors) as server,
    ):
        try:
            wait_for(is_serving, 120)
            yield ask
        finally:
            server.kill()


@pytest.mark.parametrize("source", ["from_wheel", "from_git"])
def test_it_generates(source, request, tmp_path):
    programs = request.getfixturevalue(source)
    assert "serve" in run(programs / "uhpkit", "--help", cwd=tmp_path)
    run(programs / "uhpkit", "generate", cwd=tmp_path)
    committed = ROOT / "generated" / "uhpkit_api" / "models.py"
    assert (tmp_path / "uhp_api" / "models.py").read_text() == committed.read_text()
    imports = "import uhp_api.client, uhp_api.server, uhpkit"
    run(programs / "python", "-c", imports, cwd=tmp_path)


@pytest.mark.parametrize("source", ["from_wheel", "from_git"])
def test_it_has_its_pages(source, request, tmp_path):
    console = ROOT / "runtime" / "uhpkit" / "_http" / "pages" / "console"
    port = lasting_port()
    url = f"http://127.0.0.1:{port}"
    with (
        serving(request.getfixturevalue(source), tmp_path, port=port) as ask,
        visitor(url) as anyone,
        Wire(url, KEY) as wire,
    ):
        start = anyone.get("/", follow_redirects=True)
        assert start.content == (console / "index.html").read_bytes()
        for file in filter(Path.is_file, console.rglob("[!.]*")):
            served = anyone.get(f"/console/{file.relative_to(console)}")
            assert served.content == file.read_bytes()
        assert "/v1/responses" in anyone.get("/openapi.json").json()["paths"]
        assert 'id="createResponse"' in anyone.get("/docs").text
        shared = anyone.get(share(wire, ask("**Hello**")), headers=BROWSER)
        assert "<strong>Hello</strong>" in shared.text


def test_it_runs_an_acp_agent(from_wheel, tmp_path):
    agent = [str(from_wheel / "python"), shutil.copy(acp_stand_in.__file__, tmp_path)]
    usage = {"inputTokens": 10, "outputTokens": 5, "totalTokens": 15}
    with serving(from_wheel, tmp_path, "--acp", shlex.join(agent)) as ask:
        response = ask(acts(("say", "High tide."), ("end", {"usage": usage})))
    assert (response["status"], text_of(response)) == ("completed", "High tide.")
    assert response["usage"]["total_tokens"] == 15


def test_it_runs_a_command_in_the_sandbox(from_wheel, tmp_path):
    (outside := tmp_path / "outside.txt").write_text("seen")
    with serving(from_wheel, tmp_path, "--command", "sh") as ask:
        response = ask(f"cat {shlex.quote(str(outside))} || echo hidden")
    assert text_of(response).strip() == "hidden"
