"""A repeated idempotency key gives the first task's result (TASK-13)."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.scripted import Gate
from tests.support.servers import on_each_deployment, under_each_version
from tests.support.serving import wait_for
from tests.support.tasks import ENDLESS
from tests.support.wire import refusal, text_of

pytestmark = [on_each_deployment, under_each_version]


@pytest.mark.parametrize("store", [True, False])
def test_repeats_of_a_key_share_one_run(start, store):  # TASK-13
    gate = Gate()
    wire = start(gate.agent)
    with ThreadPoolExecutor(6) as pool:
        calls = [pool.submit(wire.run, "a", key="k", store=store) for _ in range(6)]
        wait_for(lambda: gate.runs)
        gate.set()
    later = wire.run("b", key="k")
    assert [call.result() for call in calls] == [later] * 6
    assert (text_of(later), gate.runs) == ("a", 1)
    assert wire.run("a", key="another")["id"] != later["id"]


def test_a_repeat_is_answered_at_the_task_limit(start):  # TASK-13
    wire = start(max_running_tasks=1)
    first = wire.run(ENDLESS, key="k", background=True)
    assert refusal(wire.submit("hi", key="other")) == (429, "rate_limited")
    assert wire.run(ENDLESS, key="k", background=True)["id"] == first["id"]
    wire.ok("POST", f"/v1/responses/{first['id']}/cancel")
    assert text_of(wire.run("hi", key="other")) == "hi"
