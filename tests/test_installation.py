"""uhpkit works when it is installed away from its checkout."""

import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT


def run(*command, cwd):
    subprocess.run([str(each) for each in command], cwd=cwd, check=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_generates(source, tmp_path):
    ignored = shutil.ignore_patterns(".*", "__pycache__")
    copy = shutil.copytree(ROOT, tmp_path / "source", ignore=ignored)
    pip = (sys.executable, "-m", "pip", "--quiet")
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, copy, cwd=tmp_path)
        (requirement,) = tmp_path.glob("uhpkit-*.whl")
        shutil.rmtree(copy)
    else:
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        for command in (["init"], ["add", "."], [*identity, "commit", "-qm", "Test"]):
            run("git", *command, cwd=copy)
        requirement = f"git+file://localhost{copy}"
    run(sys.executable, "-m", "venv", "--without-pip", "env", cwd=tmp_path)
    programs = tmp_path / "env" / "bin"
    install = ("--python", programs / "python", "install", "--no-compile", requirement)
    run(*pip, *install, cwd=tmp_path)

    run(programs / "uhpkit", "generate", cwd=tmp_path)
    committed = ROOT / "generated" / "uhpkit_api" / "models.py"
    assert (tmp_path / "uhp_api" / "models.py").read_text() == committed.read_text()
    run(
        programs / "python",
        "-c",
        "import uhp_api.client, uhp_api.server, uhpkit",
        cwd=tmp_path,
    )
