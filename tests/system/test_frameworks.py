"""Runs agents of pydantic-ai and openai-agents where loopback is the only network."""

import os
import subprocess
import sys

import pytest

from tests.support import ROOT
from tests.system.agents.isolation import isolated

SCENARIOS = sorted((ROOT / "tests" / "system" / "frameworks").glob("*_scenarios.py"))
NO_TELEMETRY = {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "PYDANTIC_AI_NO_BANNER": "1",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
}


@pytest.mark.parametrize("file", SCENARIOS, ids=lambda file: file.stem)
def test_scenarios(file, tmp_path):
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin", "/sbin"])
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", file]
    result = subprocess.run(
        isolated(*command, f"--basetemp={tmp_path / 'tests'}"),
        cwd=ROOT,
        env={"PATH": path, "HOME": str(tmp_path), **NO_TELEMETRY},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=900,
        check=False,
    )
    assert result.returncode == 0, result.stdout + result.stderr
