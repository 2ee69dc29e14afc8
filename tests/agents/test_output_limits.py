"""No more of a program's output is held than `max_output_bytes`."""

import asyncio
import json
import sys

import pytest

import uhpkit
from tests.support.acp import COMMAND, acts, call, progress
from tests.support.wire import text_of
from uhpkit._agents import message_lines
from uhpkit._sandbox.processes import LineTooLong

LIMIT = 50_000
TOO_LONG = "The agent sent a message that is too long."


def printing(stdout, stderr):
    return ["sh", "-c", f"yes | head -c {stdout}; yes | head -c {stderr} >&2"]


def test_a_task_made_by_hand_counts_both_streams(tmp_path, monkeypatch):
    monkeypatch.setenv("UHPKIT_SANDBOX", "false")
    monkeypatch.setenv("UHPKIT_MAX_OUTPUT_BYTES", "1000")
    task = uhpkit.Task("", tmp_path)
    done = asyncio.run(task.run(printing(600, 400)))
    assert (done.stdout, done.stderr) == ("y\n" * 300, "y\n" * 200)
    with pytest.raises(uhpkit.TaskFailed, match="max_output_bytes"):
        asyncio.run(task.run(printing(600, 401)))


@pytest.mark.parametrize("script", ["yes", "yes >&2"])
def test_an_endless_program_is_stopped(start, script):
    async def harness(task):
        yield uhpkit.Text((await task.run(["sh", "-c", script])).stdout)

    error = start(harness, max_output_bytes=LIMIT).run("go")["error"]
    assert error["code"] == "uhpkit_limit_exceeded"
    assert error["detail"] == {"reason": "max_output_bytes"}


def test_an_endless_command_ends_its_task(start):
    response = start(uhpkit.command_harness("yes"), max_output_bytes=LIMIT).run("go")
    assert response["incomplete_details"] == {"reason": "max_output_bytes"}


def test_an_agents_endless_line_fails_its_task(start):
    agent = uhpkit.acp_harness([sys.executable, "-c", "while 1: print(end='x' * 999)"])
    response = start(agent, max_output_bytes=LIMIT).run("go")
    assert response["error"]["message"] == TOO_LONG


def test_what_an_agents_open_calls_print_is_bounded(start):
    wire = start(uhpkit.acp_harness(COMMAND), max_output_bytes=LIMIT)
    printed = progress("a", _meta={"terminal_output_delta": {"data": "x" * 9000}})
    error = wire.run(acts(call("a", status="in_progress"), *[printed] * 6))["error"]
    assert error["detail"] == {"reason": "max_output_bytes"}


def test_an_agent_may_send_more_than_is_ever_held(start):
    wire = start(uhpkit.acp_harness(COMMAND), max_output_bytes=LIMIT)
    noise = ("update", "weather", {"report": "x" * 20_000})
    steps = [step for n in range(10) for step in (noise, ("say", str(n)))]
    assert text_of(wire.run(acts(*steps))) == "0123456789"


async def lines_of(output):
    stream = asyncio.StreamReader()
    stream.feed_data(output)
    stream.feed_eof()
    async for line in message_lines.read(stream, len(output)):
        yield line


def test_a_flood_of_short_lines_lets_other_work_run():
    async def count_until_other_work_runs():
        other, count = asyncio.create_task(asyncio.Event().wait()), 0
        other.cancel()
        async for _ in lines_of(b"y\n" * 10_000):
            count += not other.done()
        return count

    assert asyncio.run(count_until_other_work_runs()) < 100


@pytest.mark.parametrize("padding", range(5))
def test_a_message_is_bounded_in_values_and_not_by_what_its_strings_hold(padding):
    def read(value):
        line = b" " * padding + json.dumps(value).encode()
        return json.loads(asyncio.run(anext(lines_of(line))))

    text = '\\",' * 300_000
    assert read([text, text]) == [text, text]
    with pytest.raises(LineTooLong):
        read([text, *[1] * 200_001])
