"""What becomes of tasks when a worker, a replica or the database goes away."""

import signal
import threading
import time

import pytest

import uhpkit
from tests.support.postgres import query
from tests.support.projects import Project
from tests.support.scripted import lag_until, script
from tests.support.serving import wait_for
from tests.support.wire import refusal, text_of

AGE_HEARTBEATS = (
    "UPDATE procrastinate_workers SET last_heartbeat = now() - interval '1 min'"
)


def read(wire, response):
    return wire.ok("GET", f"/v1/responses/{response['id']}")


def started(wire, *steps):
    response = wire.run(script(["text", "started "], *steps), background=True)
    wait_for(lambda: text_of(read(wire, response)))
    return response


def ended(wire, response, seconds=20):
    wait_for(lambda: read(wire, response)["status"] != "in_progress", seconds)
    return read(wire, response)


def status_of(member, path):
    return member.wire.probe(path).status_code


def test_a_silent_workers_work_fails_and_it_cannot_write_late(cluster):
    replica, worker = cluster.start(1, 1)
    wire, project = replica.wire, Project(replica.wire)
    version = project.start_held()
    talking, silent = started(wire, ["count", 10**4, 0.02]), started(
        wire, ["sleep", 999]
    )
    doomed = started(wire, ["sleep", 999])
    worker.process.send_signal(signal.SIGSTOP)
    wire.ok("POST", f"/v1/responses/{doomed['id']}/cancel")
    waiting, unwanted = (wire.run("later", background=True) for _ in range(2))
    hurried = wire.run("never", background=True, timeout_seconds=1)
    cancelled = wire.ok("POST", f"/v1/responses/{unwanted['id']}/cancel")
    assert (cancelled["status"], cancelled["output"]) == ("cancelled", [])

    failures = [ended(wire, each, 30) for each in (talking, silent)]
    for each in failures:
        assert each["error"]["code"] == "uhpkit_interrupted" and "started" in text_of(
            each
        )
    assert project.ended(version)["status"] == "failed"
    states = [read(wire, each)["status"] for each in (waiting, hurried, doomed)]
    assert states == ["in_progress", "incomplete", "cancelled"]
    assert refusal(wire.submit("x")) == (503, "harness_unavailable")
    assert refusal(wire.post(f"{project.path}/build")) == (
        503,
        "environment_unavailable",
    )

    events = "SELECT * FROM events WHERE response_id != %s ORDER BY 1, 2"
    before = query(cluster.database, events, waiting["id"])
    worker.process.send_signal(signal.SIGCONT)
    assert text_of(ended(wire, waiting)) == "later"
    wait_for(lambda: "uhpkit_tasks_running 0" in worker.wire.probe("/metrics").text)
    assert query(cluster.database, events, waiting["id"]) == before
    assert [read(wire, each) for each in failures] == failures
    wait_for(lambda: wire.submit("on", previous_response_id=talking["id"]).is_success)


def test_usage_and_notices_survive_a_killed_worker(cluster):
    replica, worker = cluster.start(1, 1)
    wire = replica.wire
    steps = ["notice", "Slow."], ["usage", 10, 1], ["sleep", 0.05], ["usage", 20, 2]
    response = started(wire, *steps, ["text", "counted"], ["sleep", 999])
    wait_for(lambda: "counted" in text_of(read(wire, response)))
    worker.process.kill()
    final = ended(wire, response, 60)
    assert final["error"]["code"] == "uhpkit_interrupted"
    assert final["usage"] == {
        "input_tokens": 30,
        "output_tokens": 3,
        "total_tokens": 33,
    }
    assert final["metadata"]["uhpkit_notices"][0]["message"] == "Slow."


def test_a_task_outlasts_an_outage_and_service_resumes(cluster, postgres):
    replica, worker = cluster.start(1, 1)
    wire = replica.wire
    with wire.streamed(script(["count", 200, 0.02])) as events:
        seen = [next(events) for _ in range(10)]
        with postgres.crashed():
            for answer in (wire.submit("x"), wire.get("/v1/sessions")):
                assert refusal(answer) == (503, "uhpkit_storage_failed")
            for member in (replica, worker):
                assert [status_of(member, p) for p in ("/healthz", "/readyz")] == [
                    200,
                    503,
                ]
            time.sleep(3)  # Past a heartbeat and a poll.
        seen += events
    assert [each["sequence_number"] for each in seen] == list(range(len(seen)))
    assert text_of(seen[-1]["response"]).split() == list(map(str, range(200)))
    assert (text_of(wire.run("back")), status_of(replica, "/readyz")) == ("back", 200)


@pytest.mark.parametrize("outage", ["crashed", "frozen"])
def test_an_outage_does_not_count_as_a_workers_silence(cluster, postgres, outage):
    replica, worker = cluster.start(1, 1)
    wire, project = replica.wire, Project(replica.wire)
    worker.process.send_signal(signal.SIGSTOP)  # So the request beats its heartbeat.
    with getattr(postgres, outage)():
        time.sleep(10.5)
    response = wire.run("back", background=True)
    wire.ok("POST", f"{project.path}/build")
    query(cluster.database, AGE_HEARTBEATS)
    assert refusal(wire.submit("x")) == (503, "harness_unavailable")
    worker.process.send_signal(signal.SIGCONT)
    assert text_of(ended(wire, response)) == "back"


def test_taking_a_task_shows_that_a_silent_worker_has_woken(cluster):
    replica, worker = cluster.start(1, 1)
    query(
        cluster.database,
        "CREATE OR REPLACE FUNCTION procrastinate_update_heartbeat_v1(worker_id bigint)"
        " RETURNS void LANGUAGE sql AS 'SELECT pg_sleep(5)'",
    )
    worker.process.send_signal(signal.SIGSTOP)
    response = replica.wire.run(script(["sleep", 2]), background=True)
    query(cluster.database, AGE_HEARTBEATS)
    time.sleep(10)  # Until the replica judges silence.
    worker.process.send_signal(signal.SIGCONT)
    assert ended(replica.wire, response)["status"] == "completed"


def test_a_job_whose_fetch_was_lost_still_runs(cluster):
    replica, worker = cluster.start(1, 1)
    worker.process.send_signal(signal.SIGSTOP)
    response = replica.wire.run("found", background=True)
    query(
        cluster.database,
        "SELECT procrastinate_fetch_job_v2(NULL, id) FROM procrastinate_workers",
    )
    worker.process.send_signal(signal.SIGCONT)
    assert text_of(ended(replica.wire, response)) == "found"


def test_a_job_goes_with_its_ending_so_that_no_death_strands_it(start, database_url):
    is_checked = threading.Event()

    async def busy(task):
        lag_until(is_checked)
        yield uhpkit.Text("hi")

    try:
        assert start(busy).run("hi")["status"] == "completed"
        assert query(database_url, "SELECT status FROM procrastinate_jobs") == []
    finally:
        is_checked.set()


def test_a_draining_worker_finishes_its_tasks_and_takes_no_more(cluster):
    replica, worker = cluster.start(1, 1)
    wire = replica.wire
    short, long = started(wire, ["sleep", 2]), started(wire, ["sleep", 60])
    stuck = started(wire, ["sleep", 60])
    worker.process.terminate()
    wait_for(lambda: status_of(worker, "/readyz") == 503)
    waiting = wire.run("next", background=True)
    wire.ok("POST", f"/v1/responses/{long['id']}/cancel")
    assert [ended(wire, e)["status"] for e in (short, long)] == [
        "completed",
        "cancelled",
    ]
    worker.process.terminate()
    assert worker.process.wait(20) == 0
    assert [read(wire, e)["status"] for e in (stuck, waiting)] == [
        "failed",
        "in_progress",
    ]
    assert refusal(wire.submit("x")) == (503, "harness_unavailable")
    worker.launch()
    assert text_of(ended(wire, waiting)) == "next"


def test_a_draining_replica_finishes_its_streams(cluster):
    replica, _ = cluster.start(1, 1)
    with replica.wire.streamed(script(["sleep", 7])) as events:
        replica.process.terminate()
        wait_for(lambda: status_of(replica, "/readyz") == 503)
        *_, last = events
    assert (last["response"]["status"], replica.process.wait(20)) == ("completed", 0)


def test_a_new_replica_gives_workers_time_to_report(cluster):
    old, worker = cluster.start(1, 1)
    response = started(old.wire, ["sleep", 60])
    old.kill()
    worker.process.send_signal(signal.SIGSTOP)
    query(cluster.database, AGE_HEARTBEATS)
    query(cluster.database, "UPDATE procrastinate_events SET at = 'epoch'")
    (new,) = cluster.start(1)
    time.sleep(2)  # Two rounds of its reaper.
    assert read(new.wire, response)["status"] == "in_progress"


def test_a_cluster_recovers_from_errors_that_are_no_outage(cluster):
    replica, _ = cluster.start(1, 1)
    query(cluster.database, "ALTER TABLE dispatches RENAME TO away")
    wait_for(lambda: "loop failed" in replica.log.read_text())
    query(cluster.database, "ALTER TABLE away RENAME TO dispatches")
    response = started(replica.wire, ["sleep", 60])
    query(cluster.database, "DELETE FROM procrastinate_workers")
    assert ended(replica.wire, response)["status"] == "failed"
    wait_for(lambda: "has gone" in replica.log.read_text())
    wait_for(lambda: replica.wire.submit("again").is_success)


def test_a_frozen_database_keeps_no_process_from_stopping(cluster, postgres):
    members = cluster.start(1, 1, drain_seconds=0)
    started(members[0].wire, ["count", 10**4, 0.02])
    with postgres.frozen():
        assert [status_of(each, "/readyz") for each in members] == [503, 503]
        for each in members:
            each.process.terminate()
        assert [each.process.wait(40) for each in members] == [0, 0]


def test_a_process_on_another_folder_says_so(cluster):
    (first,) = cluster.start(workers=1)
    cluster.store = (*cluster.store[:-1], cluster.folder / "elsewhere")
    (second,) = cluster.start(workers=1)
    logs = [each.log.read_text() for each in (first, second)]
    assert ["not this database's volume" in each for each in logs] == [False, True]
