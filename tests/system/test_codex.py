"""Real agents, in the sandbox, against a scripted model.

It runs Codex, or those named as in `TEST_AGENTS="codex claude" scripts/test THIS_FILE`.
"""

import os

import pytest

from tests.system.agents.isolation import (
    MEMORY_SCENARIOS,
    QUESTION_SCENARIOS,
    SCENARIOS,
    run_scenarios,
)


@pytest.mark.parametrize(
    "agent", os.environ.get("TEST_AGENTS", "").split() or ["codex"]
)
@pytest.mark.parametrize(
    "file", [SCENARIOS, QUESTION_SCENARIOS, MEMORY_SCENARIOS], ids=lambda f: f.stem
)
def test_a_real_agent_passes_the_scenarios(agent, file, tmp_path):
    finished = run_scenarios(agent, tmp_path, "--verbose", "--durations=0", file=file)
    print(finished.stdout)
    assert finished.returncode == 0
