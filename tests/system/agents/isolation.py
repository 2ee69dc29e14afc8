"""Runs a file of tests where loopback is the only network, with an empty environment."""

import os
import subprocess
import sys

from tests.support import ROOT

SCENARIOS = ROOT / "tests" / "system" / "agents" / "scenarios.py"
QUESTION_SCENARIOS = SCENARIOS.with_name("question_scenarios.py")
MEMORY_SCENARIOS = SCENARIOS.with_name("memory_scenarios.py")
FAR_HOST = "192.0.2.1"
"""A second address of that loopback, which an agent takes for another machine's."""
# Bringing loopback up takes a capability. An ordinary user has it only as the root of a
# user namespace, and a second one gives the user's own identity back.
_LOOPBACK_UP = f'ip link set lo up && ip address add {FAR_HOST} dev lo && exec "$@"'


def isolated(*command):
    """Return a command line that runs the command in a network namespace of its own."""
    loopback_up = ["sh", "-c", _LOOPBACK_UP, "sh"]
    if os.geteuid() == 0:
        return ["unshare", "--net", *loopback_up, *command]
    as_user = ["unshare", f"--map-user={os.geteuid()}", f"--map-group={os.getegid()}"]
    return ["unshare", "--net", "--map-root-user", *loopback_up, *as_user, *command]


def run_scenarios(agent, folder, *options, file=SCENARIOS):
    """Run the scenarios against one installed agent, and return pytest's process."""
    programs = ROOT / ".agents" / agent / "node_modules" / ".bin"
    assert programs.is_dir(), f"first run: scripts/install-agents {agent}"
    node = subprocess.check_output(
        [ROOT / "scripts" / "install-node"], text=True
    ).strip()
    folders = [str(programs), node, os.environ["PATH"], "/usr/sbin", "/sbin"]
    path = os.pathsep.join(folders)
    pytest = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider"]
    return subprocess.run(
        isolated(*pytest, file, f"--basetemp={folder / 'tests'}", *options),
        cwd=ROOT,
        env={"PATH": path, "HOME": str(folder), "AGENT": agent},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
        check=False,
    )
