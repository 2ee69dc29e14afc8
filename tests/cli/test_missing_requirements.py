"""What a machine lacks is named at start-up, with its remedy."""

import os
import sqlite3
import subprocess
import sys

import pytest

from tests.support.generating import uhpkit
from tests.support.issuer import running_issuer
from tests.support.processes import SCRIPTED, UHPKIT, ServerProcess
from tests.support.serving import wait_for
from uhpkit._sandbox import diagnosis

RESTRICTED = {"proc/sys/kernel/apparmor_restrict_unprivileged_userns": "1\n"}
DENIED = "bwrap: setting up uid map: Permission denied"


def refusal(*command, cwd, env=None):
    done = subprocess.run(
        command,
        cwd=cwd,
        env=env,
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
    assert done.returncode == 2 and "Traceback" not in done.stderr, done.stderr
    return done.stderr


def test_single_sign_on_without_its_extra(tmp_path):
    program = (
        "import sys; sys.modules['jwt'] = None\n"
        "from uhpkit_cli.main import main; main()"
    )
    with running_issuer() as issuer:
        settings = [f"--set={name}={value}" for name, value in issuer.settings.items()]
        command = (sys.executable, "-c", program, "serve", "--port", "0", *settings)
        assert 'pip install ".[oidc]"' in refusal(*command, cwd=tmp_path)


def test_an_old_sqlite(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    result = uhpkit("token", "create", "a", "--data-dir", tmp_path)
    assert result.exit_code == 2
    assert "SQLite 3.34.1, and the store needs 3.35 or later" in result.stderr
    assert not (tmp_path / "store.sqlite3").exists()


def test_a_python_built_without_sqlite(tmp_path):
    program = (
        "import sys; sys.modules['_sqlite3'] = None\n"
        "from uhpkit_cli.main import main; main()"
    )
    command = (sys.executable, "-c", program)
    said = refusal(*command, "serve", "--port", "0", cwd=tmp_path)
    assert "needs the sqlite3 module" in said
    assert "generate" in subprocess.check_output([*command, "--help"], text=True)


@pytest.mark.parametrize(
    ("files", "said", "expected", "unexpected"),
    [
        (RESTRICTED, DENIED, ["AppArmor", "userns=0`"], "container"),
        (
            {**RESTRICTED, ".dockerenv": ""},
            DENIED,
            ["seccomp=unconfined", "AppArmor", "on the host"],
            "turned off",
        ),
        ({"run/.containerenv": ""}, DENIED, ["seccomp=unconfined"], "AppArmor"),
        (
            {"proc/sys/kernel/unprivileged_userns_clone": "0\n"},
            "bwrap: No permissions to create new namespace",
            ["sysctl kernel.unprivileged_userns_clone=1"],
            "on the host",
        ),
        (RESTRICTED, "bwrap: Unknown option --clearenv", ["0.5 or later"], "AppArmor"),
        (dict.fromkeys(RESTRICTED, "0\n"), DENIED, ["docs/installing.md"], "AppArmor"),
    ],
)
def test_the_remedy_fits_the_machine(tmp_path, files, said, expected, unexpected):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    message = diagnosis.why_failing(said, tmp_path)
    assert all(each in message for each in [said, *expected]), message
    assert unexpected not in message


@pytest.fixture
def failing_bubblewrap(tmp_path, monkeypatch):
    """It fails only when it is given its options in a file, as a task gives them."""
    program = tmp_path / "bin" / "bwrap"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\n[ "$1" != --args ] || ! echo {DENIED} >&2\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")


def test_the_probe_starts_a_program_as_a_task_does(failing_bubblewrap, tmp_path):
    said = refusal(UHPKIT, "serve", "--port=0", "--command=cat", cwd=tmp_path)
    assert DENIED in said and "--no-sandbox" in said


def test_a_python_harness_starts_and_the_log_says_what_is_off(
    failing_bubblewrap, tmp_path
):
    with ServerProcess(tmp_path, SCRIPTED) as server:
        wait_for(lambda: DENIED in server.log.read_text())
        greeting, warning, *_ = server.log.read_text().splitlines()
    assert greeting.startswith("Serving UHP at ")
    assert "Environments and plugins' stdio servers are off" in warning
