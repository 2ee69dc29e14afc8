"""A task's code that exits costs only that task."""

import asyncio
import signal
import sys

import pytest

import uhpkit
from tests.support import exiting
from tests.support.processes import ServerProcess
from tests.support.tasks import failure_of
from tests.support.wire import text_of

EXITING = "tests.support.exiting:agent"
WITHOUT_UVLOOP = (
    "import runpy, sys; sys.modules['uvloop'] = None; del sys.argv[0];"
    " runpy.run_path(sys.argv[0], run_name='__main__')"
)


def check_each_exit(wire):
    for place in ("subtask", "group", "thread"):
        for name in ("exit", "interrupt"):
            assert failure_of(wire.run(f"{place} {name}")) == (
                "failed",
                "harness_error",
            )
    assert text_of(wire.run("nowhere exit")) == "survived"


@pytest.mark.parametrize(
    "python", [[], [sys.executable, "-c", WITHOUT_UVLOOP]], ids=["uvloop", "asyncio"]
)
def test_a_served_process_goes_on_until_a_real_signal(tmp_path, python):
    server = ServerProcess(tmp_path, EXITING)
    server.command[:0] = python
    with server:
        check_each_exit(server.wire)
        for name in ("exit", "interrupt"):
            assert text_of(server.wire.run(f"callback {name}")) == "survived"
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(20) == 0


@pytest.mark.cluster
def test_a_worker_goes_on(tmp_path, postgres):
    from tests.support.cluster import Cluster

    with Cluster(tmp_path, postgres.new_database(), EXITING) as cluster:
        replica, _ = cluster.start(replicas=1, workers=1)
        check_each_exit(replica.wire)
        assert text_of(replica.wire.run("callback exit")) == "survived"


def test_a_hosts_loop_goes_on(start):
    check_each_exit(start(exiting.agent))


def test_a_hosts_own_task_factory_is_used_and_put_back(data_dir):
    made = []

    def factory(loop, work, **options):
        made.append(work)
        return asyncio.Task(work, loop=loop, **options)

    async def host():
        loop = asyncio.get_running_loop()
        loop.set_task_factory(factory)
        async with uhpkit.create_app(data_dir=data_dir, sandbox=False).lifespan():
            await asyncio.create_task(work := asyncio.sleep(0))
        assert work in made and loop.get_task_factory() is factory

    asyncio.run(host())
