"""What a harness logs itself while it holds a secret answer."""

import subprocess
import sys

PROGRAM = """
import asyncio, logging
from uhpkit import Ask, Text, testing
from uhpkit._telemetry import logs

log = logging.getLogger("mine")

async def agent(task):
    if not task.answer:
        yield Ask("Password?", kind="secret")
        return
    secret = task.answer.value
    log.warning("plain %s", secret)
    log.warning("no placeholder", secret)
    await asyncio.to_thread(log.warning, "thread %r", secret)
    try:
        raise ValueError(secret)
    except ValueError:
        log.exception("caught")
    yield Text("done")

logs.to_standard_error("json", "info")
print(testing.run(agent, "Log in", answers=['c0rrect "horse"']).output_text)
"""


def test_a_harnesss_own_logging_is_masked(tmp_path):
    result = subprocess.run(
        [sys.executable, "-c", PROGRAM],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=60,
        check=True,
    )
    assert result.stdout == "done\n"
    assert "c0rrect" not in result.stderr
    for line in ("plain <hidden>", "('<hidden>',)", "thread '<hidden>'"):
        assert line in result.stderr
    assert "ValueError: <hidden>" in result.stderr
