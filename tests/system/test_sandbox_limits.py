"""The limits on a task's programs, in a real sandbox."""

import asyncio
import subprocess
import sys

import pytest

import uhpkit
from tests.support.programs import PYTHON
from tests.support.projects import Project
from tests.support.wire import text_of
from tests.support.wire_plugins import mcp, package

MB = 1024 * 1024
WAIT = "import time; time.sleep(20)"
LINGER = "import time; time.sleep(0.1)"  # So that the monitor has a look.
HOLD_30_MB = f"held = b'x' * {30 * MB}; {WAIT}"


@pytest.fixture
def serve(start):
    def serve(harness=None, **limits):
        settings = {f"max_sandbox_{name}": value for name, value in limits.items()}
        harness = harness or uhpkit.command_harness(PYTHON)
        return start(harness, sandbox=True, **settings)

    return serve


def stopped_at(response):
    error = response["error"]
    assert error["code"] == "uhpkit_limit_exceeded", error
    assert error["detail"]["reason"] in error["message"]
    return error["detail"]["reason"]


def test_memory_is_a_total_of_processes_however_they_detach(serve):
    wire = serve(memory_bytes=64 * MB)
    detached = f"""
import os
for _ in range(3):
    if not os.fork():
        os.setsid()
        if os.fork(): os._exit(0)
        {HOLD_30_MB}
{WAIT}"""
    assert stopped_at(wire.run(detached)) == "max_sandbox_memory_bytes"
    assert text_of(wire.run("print('next')")) == "next\n"


def test_memory_that_forks_share_or_only_reserve_is_not_counted_again(serve):
    program = f"""
import mmap, os, time
held, reserved = b'x' * {30 * MB}, mmap.mmap(-1, {512 * MB}, mmap.MAP_PRIVATE)
for _ in range(4):
    if not os.fork(): time.sleep(20)
time.sleep(0.3)
os.execvp("node", ["node", "-p", "6 * 7"])"""
    assert text_of(serve(memory_bytes=96 * MB).run(program)) == "42\n"


def test_the_programs_of_a_task_share_a_limit_that_other_tasks_do_not(serve):
    async def harness(task):
        if task.prompt == "bystander":
            async with task.spawn(["cat"]) as process:
                yield uhpkit.Text("started")
                await is_over.wait()
                process.stdin.close()
                yield uhpkit.Text(f" {await process.wait()}")
            return
        try:
            hog = [sys.executable, "-c", HOLD_30_MB]
            await asyncio.gather(*(task.run(hog) for _ in range(3)))
        finally:
            is_over.set()

    is_over = asyncio.Event()
    wire = serve(harness, memory_bytes=64 * MB)
    body = {"input": "bystander", "stream": True}
    with wire.events("POST", "/v1/responses", json=body) as events:
        next(each for each in events if each.get("delta"))
        assert stopped_at(wire.run("hogs")) == "max_sandbox_memory_bytes"
        assert text_of(list(events)[-1]["response"]) == "started 0"


def test_processes_are_counted_for_one_task(serve):
    wire = serve(processes=4)
    forks = "import os, time\nfor _ in range({}):\n if not os.fork(): time.sleep(20)\n"
    assert text_of(wire.run(forks.format(3) + "time.sleep(0.2); print(4)")) == "4\n"
    # The kernel refuses the fork, except to root, whose programs the monitor kills.
    error = wire.run(forks.format(4) + WAIT)["error"]
    assert "max_sandbox_processes" in error["message"]


def test_a_file_cannot_grow_past_its_limit(serve, data_dir):
    wire = serve(file_bytes=4096)
    written = wire.run("open('big', 'wb').write(bytes(100_000))")
    assert "max_sandbox_file_bytes" in written["error"]["message"]
    assert [f.stat().st_size for f in data_dir.glob("sessions/*/workspace/big")] == [
        4096
    ]
    shell = "import subprocess as s; exit(s.call('head -c 9999 /dev/zero >f; exit $?', shell=True))"
    assert stopped_at(wire.run(shell)) == "max_sandbox_file_bytes"


def test_every_folder_in_memory_is_bounded(serve):
    wire = serve(tmp_bytes=MB)
    write = "open({!r}, 'wb').write(bytes({}))\n".format
    assert (
        wire.run(write("/tmp/a", MB) + write("/dev/null", 1) + LINGER)["status"]
        == "completed"
    )
    for path in ("/tmp/a", "/dev/shm/a"):
        assert (
            "max_sandbox_tmp_bytes" in wire.run(write(path, 2 * MB))["error"]["message"]
        )
    for path in ("/dev/a", "/a"):
        assert wire.run(write(path, 1))["status"] == "failed"
    both = write("/tmp/a", MB) + write("/dev/shm/a", MB) + WAIT
    empty_files = f"for n in range(1100): open(f'/tmp/{{n}}', 'w')\n{WAIT}"
    for program in (both, empty_files):
        assert stopped_at(wire.run(program)) == "max_sandbox_tmp_bytes"
    own_namespace = "import os; print(os.system('unshare --user true') != 0)"
    assert text_of(wire.run(own_namespace)) == "True\n"


def test_a_stdio_server_that_a_harness_starts_is_limited(serve, caplog):
    async def harness(task):
        (server,) = task.mcp_servers
        done = await asyncio.to_thread(subprocess.run, [server.command, *server.args])
        yield uhpkit.Text(str(done.returncode))

    wire = serve(harness, memory_bytes=20 * MB)
    server = {"type": "stdio", "command": "python3", "args": ["-c", HOLD_30_MB]}
    body = {"name": "h", "base": "harness", "plugins": [package(mcp(hog=server))]}
    made = wire.ok("POST", "/v1/harnesses", json=body)
    assert text_of(wire.run("go", metadata={"harness_id": made["id"]})) == "-9"
    assert "max_sandbox_memory_bytes" in caplog.text


def test_a_build_has_each_limit_but_that_on_files(serve):
    script = f'head -c 9999 /dev/zero >big && python3 -c "{HOLD_30_MB}"'
    wire = serve(memory_bytes=20 * MB, file_bytes=4096)
    failed = Project(wire, files={"setup.sh": script}).build("failed")
    assert "max_sandbox_memory_bytes" in failed["error"]


def test_a_server_with_no_sandbox_says_that_limits_do_not_hold(start, caplog):
    start(sandbox=False, max_sandbox_processes=5)
    assert "not enforced: max_sandbox_processes" in caplog.text
