"""Stock clients send null for a field that is not set."""

import pytest

from tests.support.servers import on_each_deployment
from tests.support.wire import text_of

pytestmark = on_each_deployment


@pytest.mark.parametrize("version", ["2026-08-11", "2026-09-28", "2026-10-19"])
def test_null_leaves_any_option_unset(wire, version):
    wire.headers["uhp-version"] = version
    options = ("model", "instructions", "metadata", "store", "stream", "background")
    options += ("branch", "tools", "include", "max_step", "previous_response_id")
    answer = wire.run("Hi", **dict.fromkeys(options))
    assert (answer["status"], answer["store"]) == ("completed", True)
    assert answer["metadata"]["ignored_fields"] == []


def test_null_is_unset_at_any_depth_but_stays_in_the_callers_own_keys(wire):
    message = {"type": None, "role": "user", "content": "Hi", "status": None}
    metadata = {"harness_id": None, "environment": None, "mine": None}
    answer = wire.run([message], metadata=metadata)
    assert (text_of(answer), answer["metadata"]["mine"]) == ("Hi", None)

    skill = {"name": "a", "enabled": None, "content": "Be brief."}
    body = {"base": "agent", "name": None, "system_prompt": None, "skills": [skill]}
    assert wire.ok("POST", "/v1/harnesses", json=body)["skills"][0]["enabled"] is True


@pytest.mark.parametrize(
    ("body", "param"),
    [
        ({"input": None}, "input"),
        ({"input": [{"role": "user", "content": None}]}, "input.0.content"),
        ({"input": [None]}, "input.0"),
        ({"input": "Hi", "store": "no", "stream": None}, "store"),
    ],
)
def test_null_excuses_no_other_fault(wire, body, param):
    answer = wire.post("/v1/responses", json=body)
    assert (answer.status_code, answer.json()["error"]["param"]) == (400, param)
