"""Runs linters on generated code."""

import subprocess
import sys


def assert_clean(*folders):
    """Check packages that share a parent with Ruff and `mypy --strict`."""
    for tool in (["ruff", "check"], ["ruff", "format", "--diff"], ["mypy", "--strict"]):
        command = [sys.executable, "-m", *tool, *folders]
        subprocess.run(command, cwd=folders[0].parent, check=True)
