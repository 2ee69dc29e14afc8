"""The first release, taken from this project's own history."""

import subprocess
import sys

from tests.support import ROOT

COMMIT = "5838f36"
_FOLDERS = ("generator", "generated", "runtime", "templates", "spec")


def is_in_history():
    """False in a shallow clone, or in a copy that is no clone."""
    found = subprocess.run(
        ["git", "cat-file", "-e", COMMIT], cwd=ROOT, capture_output=True, check=False
    )
    return found.returncode == 0


def program(folder):
    """Unpacks it into a new folder, and returns the words that run its command line."""
    folder.mkdir()
    archive = subprocess.check_output(["git", "archive", COMMIT, *_FOLDERS], cwd=ROOT)
    subprocess.run(["tar", "--extract"], input=archive, cwd=folder, check=True)
    paths = [str(folder / each) for each in _FOLDERS]
    start = (
        f"import sys; sys.path[:0] = {paths}; from uhpkit_cli.main import main; main()"
    )
    return [sys.executable, "-c", start]
