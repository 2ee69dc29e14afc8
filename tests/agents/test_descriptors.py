"""Starting programs neither leaks a descriptor nor closes another thread's."""

import asyncio
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import uvloop

import uhpkit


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
