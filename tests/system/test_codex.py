"""Real agents, in the sandbox, against a scripted model.

It runs Codex, or those named as in `TEST_AGENTS="codex claude" scripts/test THIS_FILE`.
"""

import os

import pytest

from tests.system.agents.isolation import run_scenarios


@pytest.mark.parametrize(
    "agent", os.environ.get("TEST_AGENTS", "").split() or ["codex"]
)
def test_a_real_agent_passes_the_scenarios(agent, tmp_path):
    finished = run_scenarios(agent, tmp_path, "--verbose", "--durations=0")
    print(finished.stdout)
    assert finished.returncode == 0
