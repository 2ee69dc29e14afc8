"""Runs the examples in the README and the docs."""

import doctest
import os
import re
import shlex
import subprocess
import sys

import click
import pytest

from tests.support import ROOT, packages
from tests.support.clients import scripted_server
from tests.support.processes import KEY, UHPKIT
from uhpkit import testing
from uhpkit_cli.main import main

README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
FRAMEWORKS = ROOT / "docs" / "frameworks.md"
# These pages' examples use others' agents and clients, so tests/system runs them.
RUN_ELSEWHERE = [FRAMEWORKS, ROOT / "docs" / "openai.md"]
# This one needs a package of its own, so tests/generator/test_extending.py runs it.
RUN_ELSEWHERE += [ROOT / "docs" / "extending.md"]
# This one needs an export, so tests/generated/test_fastapi.py runs it.
RUN_ELSEWHERE += [ROOT / "docs" / "fastapi.md"]
# Each harness that an example defines answers a task, and each test is called.
EPILOGUE = """
import asyncio, inspect, pathlib, uhpkit

async def answer(harness):
    assert [each async for each in harness(uhpkit.Task("a b", pathlib.Path("work")))]

for name, value in list(globals().items()):
    if inspect.isasyncgenfunction(value):
        asyncio.run(answer(value))
    elif name.startswith("test_"):
        fixtures = {"url": url, "key": key, "tmp_path": pathlib.Path("work")}
        result = value(*(fixtures[each] for each in inspect.signature(value).parameters))
        if inspect.iscoroutine(result):
            asyncio.run(result)
"""


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE
    )


def files_shown(page):
    """The page's blocks that start with a file's name as a comment, by that name."""
    files = {}
    for block in blocks(page, "(?:python|yaml)"):
        comment = re.match(r"# (\S+\.\w+)\n", block)
        if comment:
            files[comment[1]] = block
    return files


def console_commands(page):
    """Each command in the page's console blocks, with the output that is shown for it."""
    text = "".join(blocks(page, "console")).replace("\\\n", "")
    return [
        each.split("\n", 1) for each in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]
    ]


def pages_with(language, but=()):
    found = [page for page in PAGES if blocks(page, language) and page not in but]
    return pytest.mark.parametrize("page", found, ids=lambda page: page.name)


@pytest.fixture
def run(tmp_path):
    """Runs Python among the files and programs that the examples name."""
    (tmp_path / "report.pdf").write_text("%PDF-")
    (tmp_path / "agent.py").write_text(files_shown(README)["agent.py"])
    (tmp_path / "uhp_api").symlink_to(ROOT / "generated" / "uhpkit_api")
    packages.write(tmp_path, packages.package()).rename(tmp_path / "my-plugin")
    (tmp_path / "prompt.md").write_text("Be brief.")
    style = {"house-style/SKILL.md": packages.skill("house-style")}
    packages.write(tmp_path, style).rename(tmp_path / "skills")
    crm = packages.under("crm", packages.package())
    packages.write(tmp_path, crm).rename(tmp_path / "plugins")
    for program in ("codex-acp", "claude-agent-acp", "gemini", "opencode"):
        (tmp_path / program).touch(0o755)  # Only found, never started.
    path = os.pathsep.join(map(str, (tmp_path, UHPKIT.parent, os.defpath)))

    def run(program):
        result = subprocess.run(
            [sys.executable, "-c", program],
            cwd=tmp_path,
            env={"PATH": path, "UHPKIT_SANDBOX": "false", "TICKETS_TOKEN": "secret"},
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == 0, result.stderr

    return run


@pages_with("python", but=RUN_ELSEWHERE)
def test_python_examples_run(page, run, tmp_path):
    with scripted_server(tmp_path / "served") as url:
        code = "\n".join(blocks(page, "python")).replace("http://127.0.0.1:8000", url)
        code = re.sub('"(KEY|secret)"', repr(KEY), code)
        run(f"url, key = {url!r}, {KEY!r}\n{code}{EPILOGUE}")


@pytest.fixture
def readme_server():
    """A server for the harness that the README shows."""
    module = {}
    exec(files_shown(README)["agent.py"], module)  # noqa: S102
    with testing.Server(module["agent"], sandbox=False) as server:
        yield server


@pages_with("console")
def test_console_examples_print_what_is_shown(page, readme_server, tmp_path):
    for name, text in {"report.pdf": "%PDF-", **files_shown(page)}.items():
        (tmp_path / name).write_text(text)
    environment = {
        "PATH": os.pathsep.join([str(UHPKIT.parent), os.defpath]),
        "UHP_BASE_URL": readme_server.url,
        "UHP_API_KEY": readme_server.api_key,
    }

    for command, shown in console_commands(page):
        printed = subprocess.run(
            ["sh", "-c", command],
            cwd=tmp_path,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        ).stdout
        matches = doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS)
        assert matches, f"$ {command}\n{printed}"


def test_the_docs_show_each_example_file_as_it_is():
    files = list((ROOT / "examples").glob("*.py"))
    code = {file.read_text().partition('"""\n\n')[2] for file in files}
    assert files and code <= set(blocks(FRAMEWORKS, "python"))


@pages_with("toml")
def test_settings_examples_load(page, run, tmp_path):
    for block in blocks(page, "toml"):
        if block.startswith("# uhpkit-plugins.toml"):
            (tmp_path / "uhpkit-plugins.toml").write_text(block)
            (tmp_path / "tides").mkdir()
            skill = "---\nname: tides\ndescription: Tells the tides.\n---\nLook.\n"
            (tmp_path / "tides" / "SKILL.md").write_text(skill)
            subprocess.run([UHPKIT, "skill", "validate", tmp_path], check=True)
        else:
            (tmp_path / "uhpkit.toml").write_text(block)
            run("import uhpkit; uhpkit.create_app(config='uhpkit.toml')")


@pages_with("sh")
def test_commands_and_their_flags_exist(page):
    text = "".join(blocks(page, "sh")).replace("\\\n", "")
    for line in re.findall(r"^uhpkit (.*)", text, re.MULTILINE):
        command, words = main, shlex.split(line, comments=True)
        while isinstance(command, click.Group):
            command = command.get_command(click.Context(command), words.pop(0))
        assert command, line
        known = {flag for each in command.params for flag in each.opts}
        assert {w.split("=")[0] for w in words if w.startswith("--")} <= known, line
