"""Formats generated source with Ruff, in the same way on every machine."""

import os
import subprocess

from ruff import find_ruff_bin  # type: ignore[import-untyped]

# With `--isolated`, no configuration file of the user's has a say.
_ARGUMENTS = ("format", "--isolated", "--no-cache", "--target-version", "py311", "-")


def format_module(source: str) -> str:
    """Return a module's source in the standard style."""
    result = subprocess.run(
        [find_ruff_bin(), *_ARGUMENTS],
        input=source.encode(),
        capture_output=True,
        env={k: v for k, v in os.environ.items() if not k.startswith("RUFF_")},
        check=False,
    )
    if result.returncode:
        reason = result.stderr.decode(errors="replace").strip()
        raise ChildProcessError(f"ruff could not format the generated code: {reason}")
    return result.stdout.decode()
