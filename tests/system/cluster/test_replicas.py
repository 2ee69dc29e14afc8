"""Any replica serves any request."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.support.cluster import Cluster
from tests.support.generating import uhpkit
from tests.support.postgres import query
from tests.support.projects import Project
from tests.support.scripted import script
from tests.support.serving import wait_for
from tests.support.tasks import ENDLESS
from tests.support.wire import Wire, refusal, text_of

COUNTING = script(["count", 100, 0.01])


@pytest.fixture(scope="module")
def shared(postgres, tmp_path_factory):
    with Cluster(
        tmp_path_factory.mktemp("cluster"), postgres.new_database()
    ) as cluster:
        cluster.members = cluster.start(2, 2)
        yield cluster


@pytest.fixture
def wires(shared):
    return [each.wire for each in shared.members[:2]]


def following(wire, response, after=-1):
    path = f"/v1/responses/{response['id']}?stream=true"
    return wire.events(
        "GET", path, headers={"last-event-id": str(after)} if after >= 0 else {}
    )


def until_text(events):
    return next(each for each in events if "delta" in each)


def test_a_stream_moves_to_another_replica(wires):
    with wires[0].streamed(COUNTING) as events:
        seen = [next(events) for _ in range(20)]
    with following(wires[1], seen[0]["response"], after=19) as events:
        seen += events
    with following(wires[0], seen[0]["response"]) as events:
        assert list(events) == seen
    assert text_of(seen[-1]["response"]).split() == list(map(str, range(100)))


@pytest.mark.parametrize(
    "request_", ["POST responses/{id}/cancel", "DELETE sessions/{session_id}"]
)
def test_a_task_is_stopped_through_another_replica(wires, request_):
    with wires[0].streamed(ENDLESS) as events:
        response = next(events)["response"]
        until_text(events)
        method, path = request_.format(**response, **response["metadata"]).split()
        wires[1].ok(method, f"/v1/{path}")
        *_, last = events
    assert (last["response"]["status"], text_of(last["response"])) == (
        "cancelled",
        "so far",
    )


def test_racing_requests_are_decided_in_the_database(wires):
    with ThreadPoolExecutor(8) as pool:
        keyed = pool.map(lambda wire: wire.run("once", key="race")["id"], wires * 4)
        (first,) = set(keyed)
        turn = {"previous_response_id": first, "background": True}
        answers = list(pool.map(lambda wire: wire.submit(ENDLESS, **turn), wires * 4))
    assert Counter(each.status_code for each in answers) == {200: 1, 409: 7}


def test_a_revoked_token_stops_working_everywhere(shared):
    token = uhpkit("token", "create", "guest", *shared.store).stdout.strip()
    guests = [Wire(each.url, token) for each in shared.members[:2]]
    assert [each.get("/v1/harnesses").status_code for each in guests] == [200, 200]
    assert token not in str(query(shared.database, "SELECT * FROM tokens"))
    uhpkit("token", "revoke", "guest", *shared.store)
    assert [each.get("/v1/harnesses").status_code for each in guests] == [401, 401]


def test_lost_notifications_cost_no_event(shared, wires):
    harness = {
        "harness_id": wires[0].ok("POST", "/v1/harnesses", json={"base": "agent"})["id"]
    }
    hang_up = (
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
        " WHERE datname = current_database() AND query LIKE 'LISTEN%'"
    )
    with wires[1].events(
        "GET", f"/v1/harnesses/{harness['harness_id']}/events"
    ) as feed:
        assert len(query(shared.database, hang_up)) == 4
        with wires[0].streamed(
            script(["count", 20, 0.01]), metadata=harness, store=False
        ) as events:
            seen = [
                each for each in events if query(shared.database, hang_up) is not None
            ]
        heard = [next(feed) for _ in seen]
    assert [each["sequence_number"] for each in seen] == list(range(len(seen)))
    assert seen[-1]["response"]["status"] == "completed"
    assert all(a.items() <= b.items() for a, b in zip(seen, heard, strict=True))


def test_connections_do_not_grow_with_streams(shared, wires):
    count = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
    with ExitStack() as streams:
        for wire in wires * 30:
            until_text(streams.enter_context(wire.streamed(ENDLESS)))
        assert query(shared.database, count)[0][0] <= 2 * 6 + 2 * 9 + 1


def test_a_worker_builds_what_a_replica_was_sent(wires):
    project = Project(wires[0], files={"setup.sh": "echo built"})
    project.wire = wires[1]
    assert "built" in project.build()["log"]
    assert (
        "/env/studio" in json.loads(project.says(script(["describe"])))["instructions"]
    )


def test_a_request_can_be_traced_through_the_logs(shared, wires):
    answer = wires[0].post("/v1/responses", json={"input": "a private prompt"})
    wanted = (answer.headers["x-request-id"], answer.json()["id"])

    def traces():
        lines = [
            line for m in shared.members for line in m.log.read_text().splitlines()
        ]
        assert not [each for each in lines if "private" in each or "hunter2" in each]
        found = [
            json.loads(each) for each in lines if all(part in each for part in wanted)
        ]
        return sorted(each["message"] for each in found) == ["request", "task ended"]

    wait_for(traces)


def test_allowances_hold_across_replicas(cluster):
    *replicas, _ = cluster.start(2, 1, max_running_tasks=1, max_requests_per_minute=4)
    one, two = (each.wire for each in replicas)
    one.run(ENDLESS, background=True)
    assert two.submit("x").json()["error"]["detail"] == {"max_running_tasks": 1}
    answers = [wire.get("/v1/harnesses") for wire in (one, two, one, two)]
    assert [each.status_code for each in answers] == [200, 200, 429, 429]
    assert refusal(answers[-1])[1] == "rate_limited"
