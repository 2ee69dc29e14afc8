"""The pipes to a program: how they are closed, and how their lines are read."""

import asyncio
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import uvloop

import uhpkit
from uhpkit._sandbox import processes


def open_and_close_files(stop):
    while not stop.is_set():
        for descriptor in [os.open(os.devnull, os.O_RDONLY) for _ in range(12)]:
            os.close(descriptor)


@pytest.mark.parametrize("run", [asyncio.run, uvloop.run], ids=["asyncio", "uvloop"])
def test_each_pipe_is_closed_exactly_once(run, tmp_path, monkeypatch):
    monkeypatch.setenv("UHPKIT_SANDBOX", "false")
    task, stop = uhpkit.Task("", tmp_path), threading.Event()

    async def spawn_many():
        for _ in range(400):
            result = await asyncio.wait_for(task.run(["echo", "hi"]), 20)
            assert result.stdout == "hi\n"

    before = len(os.listdir("/dev/fd"))
    with ThreadPoolExecutor(1) as pool:
        bystander = pool.submit(open_and_close_files, stop)
        usual = sys.getswitchinterval()
        sys.setswitchinterval(1e-5)
        try:
            run(spawn_many())
        finally:
            sys.setswitchinterval(usual)
            stop.set()
        bystander.result()
    assert len(os.listdir("/dev/fd")) < before + 20


def read_lines(output, *, count, max_bytes):
    async def read():
        stream = asyncio.StreamReader(limit=4)
        stream.feed_data(output)
        stream.feed_eof()
        return [await processes.read_line(stream, max_bytes) for _ in range(count)]

    return asyncio.run(read())


def test_lines_are_read_whole_and_then_what_is_left():
    lines = read_lines(b"longer than the buffer\r\n\nend", count=4, max_bytes=30)
    assert lines == [b"longer than the buffer\r\n", b"\n", b"end", b""]


@pytest.mark.parametrize("end", [b"\n", b""])
def test_a_line_over_the_limit_is_refused(end):
    with pytest.raises(processes.LineTooLong):
        read_lines(b"x" * 31 + end, count=1, max_bytes=30)
