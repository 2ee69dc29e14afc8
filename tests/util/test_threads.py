"""Each principal has a share of the server's threads."""

import asyncio
import contextvars
import threading

import pytest

from uhpkit._util import threads


async def as_principal(name, work):
    threads.work_for(name)
    return await work


@pytest.mark.parametrize(
    "run",
    [threads.run_step, threads.run_bulk, threads.run_computation, threads.run_lookup],
)
def test_one_principals_backlog_makes_no_other_wait(run):
    async def main():
        gate = threading.Event()
        backlog = asyncio.gather(
            *(as_principal("busy", run(gate.wait, 30)) for _ in range(300))
        )
        await asyncio.create_task(as_principal("other", run(gate.set)))
        return await backlog

    assert asyncio.run(main()) == [True] * 300


def test_a_principals_short_steps_do_not_wait_for_its_copies():
    async def main():
        gate = threading.Event()
        copies = asyncio.gather(*(threads.run_bulk(gate.wait, 30) for _ in range(50)))
        await asyncio.create_task(threads.run_step(gate.set))
        return await copies

    assert all(asyncio.run(main()))


def test_failed_and_cancelled_calls_give_their_places_back():
    gate, ran = threading.Event(), []
    with threads.FairExecutor("test", share=1, total=4) as executor:
        executor.submit(gate.wait, 30)
        failing = executor.submit(int, "not a number")
        assert executor.submit(ran.append, "cancelled").cancel()
        kept = [executor.submit(ran.append, number) for number in range(3)]
        gate.set()
        kept[-1].result(30)
    assert isinstance(failing.exception(), ValueError)
    assert ran == [0, 1, 2]


def test_work_sees_its_callers_context():
    variable = contextvars.ContextVar("variable")

    async def main():
        variable.set("the caller's")
        return await threads.run_bulk(variable.get)

    assert asyncio.run(main()) == "the caller's"
