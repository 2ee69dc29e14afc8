"""What becomes of tasks and processes when the database goes away."""

import signal
import time

import pytest

from tests.support.postgres import query
from tests.support.projects import Project
from tests.support.scripted import script
from tests.support.serving import wait_for
from tests.support.tasks import ended, running
from tests.support.wire import refusal, text_of

AGE_HEARTBEATS = "UPDATE uhpkit_queue.procrastinate_workers SET last_heartbeat = now() - interval '1 min'"
HEARTBEATS_SINCE_THE_RESTART = (
    "SELECT 1 FROM uhpkit_queue.procrastinate_workers"
    " WHERE last_heartbeat > pg_postmaster_start_time()"
)


def started(wire, *steps):
    return running(wire, script(["text", "started "], *steps))


def test_a_task_outlasts_an_outage_and_service_resumes(cluster, postgres):
    replica, worker = cluster.start(1, 1)
    wire = replica.wire
    with wire.streamed(script(["count", 200, 0.02])) as events:
        seen = [next(events) for _ in range(10)]
        with postgres.crashed():
            for answer in (wire.submit("x"), wire.get("/v1/sessions")):
                assert refusal(answer) == (503, "uhpkit_storage_failed")
            for member in (replica, worker):
                assert [member.probe_status(p) for p in ("/healthz", "/readyz")] == [
                    200,
                    503,
                ]
            time.sleep(3)  # The outage is longer than a heartbeat and a poll.
        seen += events
    assert [each["sequence_number"] for each in seen] == list(range(len(seen)))
    assert text_of(seen[-1]["response"]).split() == list(map(str, range(200)))
    assert (text_of(wire.run("back")), replica.probe_status("/readyz")) == ("back", 200)
    wait_for(lambda: query(cluster.database, HEARTBEATS_SINCE_THE_RESTART))


@pytest.mark.parametrize("outage", ["crashed", "frozen"])
def test_an_outage_does_not_count_as_a_workers_silence(cluster, postgres, outage):
    replica, worker = cluster.start(1, 1)
    wire, project = replica.wire, Project(replica.wire)
    worker.process.send_signal(signal.SIGSTOP)  # So the request beats its heartbeat.
    with getattr(postgres, outage)():
        time.sleep(10.5)  # Longer than a worker may be silent.
    response = wire.run("back", background=True)
    wire.ok("POST", f"{project.path}/build")
    query(cluster.database, AGE_HEARTBEATS)
    assert refusal(wire.submit("x")) == (503, "harness_unavailable")
    worker.process.send_signal(signal.SIGCONT)
    assert text_of(ended(wire, response)) == "back"


def test_a_cluster_recovers_from_errors_that_are_no_outage(cluster):
    replica, _ = cluster.start(1, 1)
    query(cluster.database, "ALTER TABLE dispatches RENAME TO away")
    wait_for(lambda: "loop failed" in replica.log.read_text())
    query(cluster.database, "ALTER TABLE away RENAME TO dispatches")
    response = started(replica.wire, ["sleep", 60])
    query(cluster.database, "DELETE FROM uhpkit_queue.procrastinate_workers")
    assert ended(replica.wire, response)["status"] == "failed"
    wait_for(lambda: "has gone" in replica.log.read_text())
    wait_for(lambda: replica.wire.submit("again").is_success)


def test_a_frozen_database_keeps_no_process_from_stopping(cluster, postgres):
    members = cluster.start(1, 1, drain_seconds=0)
    started(members[0].wire, ["count", 10**4, 0.02])
    with postgres.frozen():
        assert [each.probe_status("/readyz") for each in members] == [503, 503]
        for each in members:
            each.process.terminate()
        assert [each.process.wait(40) for each in members] == [0, 0]
