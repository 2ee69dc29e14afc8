"""A worker or a replica that is told to stop finishes its work first."""

from tests.support.scripted import script
from tests.support.serving import wait_for
from tests.support.tasks import ended, reread, running
from tests.support.wire import refusal, text_of


def started(wire, *steps):
    return running(wire, script(["text", "started "], *steps))


def test_a_draining_worker_finishes_its_tasks_and_takes_no_more(cluster):
    replica, worker = cluster.start(1, 1)
    wire = replica.wire
    may_finish = cluster.folder / "may-finish"
    short = started(wire, ["await_file", str(may_finish)])
    long = started(wire, ["sleep", 60])
    stuck = started(wire, ["sleep", 60])
    worker.process.terminate()
    wait_for(lambda: worker.probe_status("/readyz") == 503)
    waiting = wire.run("next", background=True)
    may_finish.touch()
    wire.ok("POST", f"/v1/responses/{long['id']}/cancel")
    assert [ended(wire, e)["status"] for e in (short, long)] == [
        "completed",
        "cancelled",
    ]
    worker.process.terminate()
    assert worker.process.wait(20) == 0
    assert [reread(wire, e)["status"] for e in (stuck, waiting)] == [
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
        wait_for(lambda: replica.probe_status("/readyz") == 503)
        *_, last = events
    assert (last["response"]["status"], replica.process.wait(20)) == ("completed", 0)
