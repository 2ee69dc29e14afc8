"""`max_tokens_per_day`"""

import time

from tests.support.scripted import script
from tests.support.usage import BOTH_STORES, counted, spend
from tests.support.wire import Wire, refusal

DAY = 24 * 3600
EXHAUSTED = (429, "quota_exhausted")


@BOTH_STORES
def test_a_principal_past_its_budget_is_refused_until_midnight(start, token):
    wire = start(max_tokens_per_day=10)
    first = spend(wire, 8, key="first")
    spend(wire, 0)
    before = time.time()
    refused = wire.submit("more", key="second")
    assert refusal(refused) == EXHAUSTED
    detail = refused.json()["error"]["detail"]
    assert detail == {"max_tokens_per_day": 10, "used_tokens": 10}
    midnight, wait = before - before % DAY + DAY, int(refused.headers["retry-after"])
    assert midnight - time.time() <= wait <= midnight - before + 1
    assert refusal(wire.submit("more", previous_response_id=first["id"])) == EXHAUSTED
    assert spend(wire, 8, key="first") == first  # TASK-13
    wire.ok("DELETE", f"/v1/sessions/{first['metadata']['session_id']}")
    assert refusal(wire.submit("more")) == EXHAUSTED
    assert counted(wire)["tasks"] == 2
    with Wire(str(wire.base_url), token) as guest:
        assert spend(guest, 1)["status"] == "completed"


@BOTH_STORES
def test_a_running_task_is_not_stopped_by_the_budget(start, tmp_path):
    wire = start(principals={"default": {"max_tokens_per_day": 10}})
    steps = script(["await_file", str(tmp_path / "go")], ["usage", 99, 1])
    with wire.streamed(steps) as events:
        next(events)
        spend(wire, 99)
        assert refusal(wire.submit("more")) == EXHAUSTED
        (tmp_path / "go").touch()
        assert list(events)[-1]["type"] == "response.completed"
    assert counted(wire)["input_tokens"] == 198
