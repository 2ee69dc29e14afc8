"""Each kind of project installs into a fresh environment, and passes its own tests."""

import os
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import ROOT
from uhpkit_gen.bundle import Bundle

OLDEST, *_, NEWEST = Bundle.current().versions()
VARIANTS = {
    "python": ["--harness", "python"],
    "command": ["--harness", "command"],
    "acp": ["--harness", "acp"],
    "bare": ["--bare", "--protocol-version", OLDEST],
}
PIP = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")


def run(*command, cwd, env=None):
    done = subprocess.run(
        command,
        cwd=cwd,
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
        check=False,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def python_of(project):
    return project / ".venv" / "bin" / "python"


def run_its_tests(project, *, path=os.defpath):
    # With no `pythonpath`, what is tested is the installed copy.
    command = (python_of(project), "-m", "pytest", "-o", "pythonpath=")
    return run(*command, cwd=project, env={"PATH": path})


@pytest.fixture(scope="module")
def uhpkit(tmp_path_factory):
    """Runs uhpkit as installed from a wheel, which projects then depend on."""
    folder = tmp_path_factory.mktemp("wheel")
    run(*PIP, "wheel", "--no-deps", ROOT, cwd=folder)
    [wheel] = folder.glob("*.whl")
    run(*PIP, "install", "--no-deps", "--target", "site", wheel, cwd=folder)
    program = folder / "site" / "bin" / "uhpkit"
    env = {"PYTHONPATH": str(folder / "site")}
    return lambda *arguments, cwd: run(program, *arguments, cwd=cwd, env=env)


@pytest.fixture(scope="module")
def projects(uhpkit, tmp_path_factory):
    """A future for each variant. Installing is most of the time, so they overlap."""
    folder = tmp_path_factory.mktemp("projects")

    def install(variant):
        project = folder / f"My {variant} café"
        assert ".whl" in uhpkit("new", project, *VARIANTS[variant], cwd=folder)
        venv.create(project / ".venv", symlinks=True)
        command = ("--python", python_of(project), "install", "--no-compile")
        run(*PIP, *command, ".", "pytest", cwd=project)
        return project

    with ThreadPoolExecutor(2) as pool:
        yield {variant: pool.submit(install, variant) for variant in VARIANTS}


@pytest.mark.parametrize("variant", ["python", "command", "acp"])
def test_a_project_passes_with_nothing_but_python(projects, variant, tmp_path):
    output = run_its_tests(projects[variant].result(), path=str(tmp_path))
    assert " passed" in output and "skipped" not in output
    assert ("sandbox: OFF" in output) == (variant != "python")


@pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")
@pytest.mark.parametrize("variant", ["command", "acp"])
def test_a_project_passes_in_the_sandbox(projects, variant):
    output = run_its_tests(projects[variant].result(), path=os.environ["PATH"])
    assert "sandbox: on" in output, "install bubblewrap"


def test_a_bare_project_needs_no_uhpkit_and_survives_an_upgrade(projects, uhpkit):
    project = projects["bare"].result()
    assert "2 passed, 1 skipped" in run_its_tests(project)  # The one that needs uhpkit.

    [package] = (project / "src").iterdir()
    own = {file: file.read_bytes() for file in package.glob("*.py")}
    options = ("--protocol-version", NEWEST, "--out", package / "api")
    uhpkit("generate", *options, cwd=project)
    assert NEWEST in (package / "api" / "__init__.py").read_text()
    assert own == {file: file.read_bytes() for file in package.glob("*.py")}
    assert "2 passed" in run(python_of(project), "-m", "pytest", cwd=project)
    # Our environment has uhpkit and mypy, as one with the dev extra does.
    assert "3 passed" in run(sys.executable, "-m", "pytest", cwd=project)
    run(sys.executable, "-m", "mypy", cwd=project)
