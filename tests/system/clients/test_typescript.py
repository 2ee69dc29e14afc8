"""The export under openapi-typescript and tsc. Needs scripts/install-clients."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import ROOT
from tests.support.generating import uhpkit
from tests.support.processes import KEY, SCRIPTED, ServerProcess
from tests.support.scripted import script
from tests.test_examples import blocks

INSTALLED = ROOT / ".tools" / "clients"
PAGE = ROOT / "docs" / "typescript.md"
VENDOR = ROOT / "tests" / "fixtures" / "export" / "vendor.yaml"


def node(folder, *arguments, **environment):
    program = INSTALLED / "bin" / "node"
    assert program.exists(), "run scripts/install-clients first"
    return subprocess.run(
        [program, *arguments],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )


def as_documented(tool):
    """The page's command for a tool, with the installed program in place of npx."""
    (line,) = re.findall(rf"^npx {tool} (.*)", PAGE.read_text(), re.MULTILINE)
    return [INSTALLED / "node_modules" / ".bin" / tool, *shlex.split(line)]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("typescript")
    (folder / "node_modules").symlink_to(INSTALLED / "node_modules")
    (example,) = blocks(PAGE, "ts")
    (folder / "stream.mts").write_text(example)
    shutil.copy(Path(__file__).with_name("narrowing.mts"), folder)
    done = uhpkit("spec", "export", "--overlay", VENDOR, "--out", folder / "uhp.json")
    assert done.exit_code == 0, done.output
    done = node(folder, *as_documented("openapi-typescript"))
    assert (done.returncode, done.stderr) == (0, "")
    return folder


def test_the_example_compiles_and_unions_narrow_on_type(project):
    done = node(project, *as_documented("tsc"), "narrowing.mts")

    assert done.returncode == 0, done.stdout


def test_wrong_uses_of_a_union_do_not_compile(project):
    lines = [
        'import type { components } from "./uhp.js";',
        'declare const event: components["schemas"]["StreamEvent"];',
        "event.delta;",
        'if (event.type === "response.completed") event.delta;',
        'if (event.type === "response.output_text.delta") event.delta satisfies number;',
        'if (event.type === "response.output_text.detla") {}',
        '({ type: "input_text" }) satisfies components["schemas"]["InputItem"];',
    ]
    (project / "wrong.mts").write_text("\n".join(lines))

    done = node(project, *as_documented("tsc"), "wrong.mts")

    refused = re.findall(r"^wrong\.mts\((\d+),", done.stdout, re.MULTILINE)
    assert refused == ["3", "4", "5", "6", "7"], done.stdout


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with ServerProcess(folder, SCRIPTED, sandbox="false") as server:
        yield server


def run_example(project, server, prompt, key=KEY):
    return node(project, "stream.mts", prompt, UHP_BASE_URL=server.url, UHP_API_KEY=key)


@pytest.mark.parametrize(
    ("ending", "status"), [(["usage", 1, 2], "completed"), (["fail", "No."], "failed")]
)
def test_the_example_streams_a_task(project, server, ending, status):
    prompt = script(["reason", "Hm."], ["text", "Déjà "], ["text", "vu"], ending)

    done = run_example(project, server, prompt)

    assert done.stdout == f"Déjà vu\n{status}\n", done.stderr


def test_the_example_reports_a_refusal(project, server):
    done = run_example(project, server, "Hello", key="wrong")

    assert done.returncode == 1
    assert "The bearer token is not valid." in done.stderr
