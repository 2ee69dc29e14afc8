"""What an operator's token can do, and what it cannot."""

import json
import logging

import pytest

from tests.support.identities import ask
from tests.support.processes import KEY, ServerProcess
from tests.support.servers import on_each_deployment
from tests.support.tasks import ENDLESS, reread, running
from tests.support.wire import Wire, refusal

TASKS = "/uhpkit/v1/tasks"


@pytest.fixture
def operator(new_token):
    return new_token("ops", "--operator")


def ids(wire, operator, **filters):
    page = ask(wire, operator, "GET", TASKS, params=filters).json()
    return [each["id"] for each in page["tasks"]]


@on_each_deployment
def test_everyones_tasks_are_listed_in_pages(wire, token, operator):
    with Wire(wire.base_url, token) as guest:
        made = [caller.run("private") for caller in (wire, guest, wire, guest)]
        made.append(running(guest))
    wire.run("unstored", store=False)
    wire.ok("DELETE", f"/v1/responses/{wire.run('deleted')['id']}")
    newest_first = [each["id"] for each in reversed(made)]

    pages, query = [], {"limit": 2}
    while not pages or query["cursor"]:
        page = ask(wire, operator, "GET", TASKS, params=query).json()
        pages.append(page["tasks"])
        query["cursor"] = page["next_cursor"]
    assert [len(page) for page in pages] == [2, 2, 1]
    assert [each["id"] for page in pages for each in page] == newest_first
    [oldest] = pages[-1]
    assert oldest.pop("completed_at") >= oldest.pop("created_at")
    assert oldest == {
        "id": made[0]["id"],
        "principal": "default",
        "session_id": made[0]["metadata"]["session_id"],
        "harness_id": wire.ok("GET", "/v1/harnesses")["harnesses"][0]["id"],
        "status": "completed",
    }
    assert ids(wire, operator, status="in_progress") == newest_first[:1]
    assert ids(wire, operator, principal="default") == newest_first[2::2]


@on_each_deployment
def test_anyones_task_can_be_cancelled(wire, operator):
    def cancel(response_id):
        return ask(wire, operator, "POST", f"{TASKS}/{response_id}/cancel")

    live, done = running(wire), wire.run("hi")
    for _ in range(2):
        assert cancel(live["id"]).json()["status"] == "cancelled"
    assert reread(wire, live)["status"] == "cancelled"
    assert cancel(done["id"]).json()["status"] == "completed"
    assert refusal(cancel("resp_0")) == (404, "response_not_found")

    # Deleting a response does not stop its task, so it must not hide it.
    hidden = running(wire)
    wire.ok("DELETE", f"/v1/responses/{hidden['id']}")
    with wire.streamed(ENDLESS, store=False) as events:
        unstored = next(events)["response"]
        assert ids(wire, operator, status="in_progress") == [
            unstored["id"],
            hidden["id"],
        ]
        for each in (hidden, unstored):
            assert cancel(each["id"]).json()["status"] == "cancelled"
    assert ids(wire, operator, status="in_progress") == []


def test_only_an_operator_may_and_it_gains_nothing_else(wire, token, operator):
    live = running(wire)
    for other in (KEY, token):
        for method, path in (("GET", TASKS), ("POST", f"{TASKS}/{live['id']}/cancel")):
            answer = ask(wire, other, method, path)
            assert refusal(answer) == (403, "insufficient_scope")
    with Wire(wire.base_url, operator) as ops:
        path = f"/v1/responses/{live['id']}"
        answers = ops.get(path), ops.post(f"{path}/cancel"), ops.delete(path)
        assert [each.status_code for each in answers] == [404] * 3
        assert ops.ok("GET", "/v1/sessions")["sessions"] == []
    assert reread(wire, live)["status"] == "in_progress"


def test_each_use_is_logged_at_any_level(wire, operator, listed, caplog):
    response = wire.run("hi")
    assert not logging.getLogger("uhpkit").isEnabledFor(logging.INFO)
    ask(wire, operator, "GET", f"{TASKS}?principal=default")
    ask(wire, operator, "POST", f"{TASKS}/{response['id']}/cancel")
    ask(wire, operator, "GET", "/v1/sessions")
    listing, cancelling = (
        json.loads(each.getMessage().removeprefix("operator "))
        for each in caplog.records
        if each.name == "uhpkit.audit"
    )
    assert (listing["action"], listing["subject"]) == ("list_tasks", "default")
    assert cancelling["response_id"] == response["id"]
    assert listing["token_id"] == cancelling["token_id"] == listed()["ops"]["id"]
    assert operator not in caplog.text  # AUTH-3


def test_a_server_process_logs_it_with_routine_lines_off(tmp_path, operator, listed):
    with ServerProcess(tmp_path, log_level="warning", sandbox=False) as server:
        assert ask(server.wire, operator, "GET", TASKS).status_code == 200
        [line] = server.log_records(1, level="info")
    assert (line["message"], line["token_id"]) == ("operator", listed()["ops"]["id"])


@on_each_deployment
def test_bad_parameters_are_named(wire, operator):
    for query in ("limit=0", "limit=1001", "status=x", "cursor=%00", "principal=%00"):
        answer = ask(wire, operator, "GET", f"{TASKS}?{query}")
        assert answer.status_code == 400
        assert answer.json()["error"]["param"] == query.partition("=")[0]
    assert ask(wire, operator, "POST", f"{TASKS}/%00/cancel").status_code in (400, 404)
