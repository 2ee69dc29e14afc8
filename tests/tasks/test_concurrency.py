"""The cap on the tasks that run at once."""

import asyncio
import threading
from contextlib import suppress

import httpx2
import pytest

from tests.support.processes import SCRIPTED, ServerProcess
from tests.support.servers import on_each_deployment
from tests.support.serving import wait_for
from tests.support.tasks import ENDLESS, ended, failure_of, reread, session_of
from tests.support.wire import Wire, cited, text_of
from uhpkit import Text


class Gated:
    """A harness whose tasks each run until they are let go."""

    def __init__(self):
        self.started = []
        self.free = set()
        self.is_over = threading.Event()

    async def run(self, task):
        self.started.append(task.prompt)
        while task.prompt not in self.free and not self.is_over.is_set():
            with suppress(*[asyncio.CancelledError] * (task.prompt == "stubborn")):
                await asyncio.sleep(0.005)
        (task.workspace / task.prompt).write_text("done")
        yield Text("done")

    def next_after(self, prompt):
        """Lets a task end, and returns the one that takes its place."""
        count = len(self.started)
        self.free.add(prompt)
        return wait_for(lambda: self.started[count:])[0]


@pytest.fixture
def gated(start):
    yield (harness := Gated())
    harness.is_over.set()


def submit(wire, *prompts):
    return [wire.run(each, background=True) for each in prompts]


def gauges(wire):
    url = wire.base_url.join("/metrics")
    lines = httpx2.get(url, headers={"authorization": "Bearer m"}).text.splitlines()
    values = dict(line.split() for line in lines if line.startswith("uhpkit_tasks_"))
    return [float(values[f"uhpkit_tasks_{each}"]) for each in ("running", "waiting")]


def test_unset_it_caps_nothing(start, gated):
    submit(start(gated.run), *map(str, range(201)))
    wait_for(lambda: len(gated.started) == 201)


def test_the_rest_wait_in_order_and_are_counted(start, gated, monkeypatch):
    monkeypatch.setenv("UHPKIT_CONCURRENCY", "2")
    wire = start(gated.run, metrics_token="m")
    *_, last = submit(wire, "a", "b", "c", "d")
    wait_for(lambda: gauges(wire) == [2, 2])
    assert gated.started == ["a", "b"]
    assert reread(wire, last)["status"] == "in_progress"
    with wire.events("GET", f"/v1/responses/{last['id']}?stream=true") as events:
        assert next(events)["type"] == "response.created"
        assert [gated.next_after(each) for each in "ba"] == ["c", "d"]
        gated.is_over.set()
        assert text_of(list(events)[-1]["response"]) == "done"
    wait_for(lambda: gauges(wire) == [0, 0])


@on_each_deployment
@pytest.mark.parametrize(
    ("concurrency", "order"), [(1, ["b1", "a2", "b2"]), (2, ["b1", "a3", "b2"])]
)
def test_principals_take_turns(token, start, gated, concurrency, order):
    wire = start(gated.run, concurrency=concurrency)
    submit(wire, "a1", "a2", "a3", "a4")
    wait_for(lambda: len(gated.started) == concurrency)
    with Wire(wire.base_url, token) as guest:
        submit(guest, "b1", "b2")
    endings = ["a1", "b1", "a2"] if concurrency == 1 else ["a1", "a2", "b1"]
    assert [gated.next_after(each) for each in endings] == order


def test_a_waiting_task_can_end_without_starting(start, gated):
    wire = start(gated.run, concurrency=1)
    gated.free.add("earlier")
    earlier = wire.run("earlier")
    _, deleted, _ = submit(wire, "first", "deleted", "last")
    cancelled = wire.run("no", background=True, previous_response_id=earlier["id"])
    wire.ok("POST", f"/v1/responses/{cancelled['id']}/cancel")
    cancelled = ended(wire, cancelled)
    assert (cancelled["status"], cited(cancelled)) == ("cancelled", {})
    wire.ok("DELETE", session_of(deleted))
    late = wire.run("late", timeout_seconds=1)
    assert late["incomplete_details"] == {"reason": "timeout"}
    assert gated.next_after("first") == "last"
    assert gated.started == ["earlier", "first", "last"]


def test_a_harness_that_ignores_cancellation_loses_its_place(start, gated):
    wire = start(gated.run, concurrency=1)
    stubborn, _ = submit(wire, "stubborn", "next")
    wire.ok("POST", f"/v1/responses/{stubborn['id']}/cancel")
    wait_for(lambda: gated.started == ["stubborn", "next"])


@pytest.mark.parametrize("stop", ["terminate", "kill"])
def test_waiting_tasks_are_drained_or_recovered(tmp_path, stop):
    with ServerProcess(
        tmp_path, SCRIPTED, "--concurrency=1", drain_seconds=0
    ) as server:
        first, waiting = submit(server.wire, ENDLESS, ENDLESS)
        wait_for(lambda: text_of(reread(server.wire, first)))
        getattr(server.process, stop)()
        server.process.wait(20)
        waiting = reread(server.start().wire, waiting)
    assert failure_of(waiting) == ("failed", "uhpkit_interrupted")
    assert waiting["output"] == []
