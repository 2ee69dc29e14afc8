"""Runs linters on generated code."""

import subprocess
import sys


def assert_clean(*folders):
    """Check packages that share a parent with Ruff and `mypy --strict`."""
    # The support modules are copies of our own source, which black formats.
    formatter = ["ruff", "format", "--diff", "--exclude", "_support"]
    for tool in (["ruff", "check"], formatter, ["mypy", "--strict"]):
        command = [sys.executable, "-m", *tool, *folders]
        subprocess.run(command, cwd=folders[0].parent, check=True)
