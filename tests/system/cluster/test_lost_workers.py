"""What becomes of tasks when their worker dies or falls silent."""

import json
import signal
import threading

import uhpkit
from tests.support.postgres import query
from tests.support.projects import Project
from tests.support.scripted import lag_until, script
from tests.support.serving import wait_for
from tests.support.tasks import DESCRIBE, ended, reread, resume, running
from tests.support.wire import refusal, text_of

AGE_HEARTBEATS = "UPDATE uhpkit_queue.procrastinate_workers SET last_heartbeat = now() - interval '1 min'"
# Until then, no replica takes a worker's silence for its death.
DATABASE_HAS_SETTLED = "SELECT now() - pg_postmaster_start_time() > interval '10 s'"


def give_to_a_new_worker(database, response):
    """Make it seem that a worker took this queued task long ago, and is still alive."""
    register = "INSERT INTO uhpkit_queue.procrastinate_workers (last_heartbeat) VALUES ('infinity')"
    [(worker,)] = query(database, f"{register} RETURNING id")
    query(
        database,
        "UPDATE dispatches SET taken_at = 'epoch' WHERE key = %s"
        " RETURNING uhpkit_start_jobs(ARRAY[job_id], %s)",
        response["id"],
        worker,
    )
    return worker


def silence(database, worker):
    age = "UPDATE uhpkit_queue.procrastinate_workers SET last_heartbeat = 'epoch' WHERE id = %s"
    query(database, age, worker)


def started(wire, *steps):
    return running(wire, script(["text", "started "], *steps))


def test_a_silent_workers_work_fails_and_it_cannot_write_late(cluster):
    replica, worker = cluster.start(1, 1)
    wire, project = replica.wire, Project(replica.wire)
    version = project.start_held()
    talking = started(wire, ["count", 10**4, 0.02])
    silent = started(wire, ["sleep", 999])
    doomed = started(wire, ["sleep", 999])
    worker.process.send_signal(signal.SIGSTOP)
    wire.ok("POST", f"/v1/responses/{doomed['id']}/cancel")
    waiting, unwanted = (wire.run("later", background=True) for _ in range(2))
    hurried = wire.run("never", background=True, timeout_seconds=1)
    cancelled = wire.ok("POST", f"/v1/responses/{unwanted['id']}/cancel")
    assert (cancelled["status"], cancelled["output"]) == ("cancelled", [])

    failures = [ended(wire, each, 30) for each in (talking, silent)]
    for each in failures:
        assert each["error"]["code"] == "uhpkit_interrupted"
        assert "started" in text_of(each)
    assert project.ended(version)["status"] == "failed"
    states = [reread(wire, each)["status"] for each in (waiting, hurried, doomed)]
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
    assert [reread(wire, each) for each in failures] == failures
    wait_for(lambda: wire.submit("on", previous_response_id=talking["id"]).is_success)


def test_usage_and_notices_survive_a_killed_worker(cluster):
    replica, worker = cluster.start(1, 1)
    wire = replica.wire
    steps = ["notice", "Slow."], ["usage", 10, 1], ["sleep", 0.05], ["usage", 20, 2]
    response = started(wire, *steps, ["text", "counted"], ["sleep", 999])
    wait_for(lambda: "counted" in text_of(reread(wire, response)))
    worker.process.kill()
    final = ended(wire, response, 60)
    assert final["error"]["code"] == "uhpkit_interrupted"
    assert final["usage"] == {
        "input_tokens": 30,
        "output_tokens": 3,
        "total_tokens": 33,
    }
    assert final["metadata"]["uhpkit_notices"][0]["message"] == "Slow."


def test_taking_a_task_shows_that_a_silent_worker_has_woken(cluster):
    replica, worker = cluster.start(1, 1)
    query(
        cluster.database,
        "CREATE OR REPLACE FUNCTION uhpkit_queue.procrastinate_update_heartbeat_v1(worker_id bigint)"
        " RETURNS void LANGUAGE sql AS 'SELECT pg_sleep(5)'",
    )
    worker.process.send_signal(signal.SIGSTOP)
    wire, may_finish = replica.wire, cluster.folder / "may-finish"
    steps = ["text", "taken"], ["await_file", str(may_finish)]
    response = wire.run(script(*steps), background=True)
    # The end of each of these shows that the replica has just judged silence.
    before, meanwhile = (wire.run("x", background=True) for _ in range(2))
    query(cluster.database, AGE_HEARTBEATS)
    first_lost = give_to_a_new_worker(cluster.database, before)
    second_lost = give_to_a_new_worker(cluster.database, meanwhile)
    silence(cluster.database, first_lost)
    assert ended(wire, before, 30)["status"] == "failed"

    worker.process.send_signal(signal.SIGCONT)
    wait_for(lambda: text_of(reread(wire, response)))
    silence(cluster.database, second_lost)
    assert ended(wire, meanwhile)["status"] == "failed"
    may_finish.touch()
    assert ended(wire, response)["status"] == "completed"


def test_a_job_whose_fetch_was_lost_still_runs(cluster):
    replica, worker = cluster.start(1, 1)
    worker.process.send_signal(signal.SIGSTOP)
    response = replica.wire.run("found", background=True)
    query(
        cluster.database,
        "SELECT uhpkit_take(id, 1, '{}') FROM uhpkit_workers",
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
        assert (
            query(database_url, "SELECT status FROM uhpkit_queue.procrastinate_jobs")
            == []
        )
    finally:
        is_checked.set()


def test_a_new_replica_gives_workers_time_to_report(cluster):
    old, worker = cluster.start(1, 1)
    wait_for(lambda: query(cluster.database, DATABASE_HAS_SETTLED) == [(True,)])
    response = started(old.wire, ["sleep", 60])
    worker.process.send_signal(signal.SIGSTOP)
    overdue = old.wire.run("never taken", background=True)
    old.kill()
    query(
        cluster.database,
        "UPDATE dispatches SET deadline = now() WHERE key = %s",
        overdue["id"],
    )
    query(cluster.database, AGE_HEARTBEATS)
    query(
        cluster.database,
        "UPDATE dispatches SET taken_at = 'epoch' WHERE taken_at IS NOT NULL",
    )
    (new,) = cluster.start(1)
    # The round of the reaper that ends this one has looked at the other too.
    assert ended(new.wire, overdue)["status"] == "incomplete"
    verdict = "SELECT verdict FROM dispatches WHERE key = %s"
    assert query(cluster.database, verdict, response["id"]) == [(None,)]
    assert reread(new.wire, response)["status"] == "in_progress"


def test_a_dead_workers_task_is_resumed_by_another(cluster):
    replica, worker = cluster.start(1, 1)
    wire = replica.wire
    cut = running(wire, script(["write", "a", "half"], ["text", "so"], ["sleep", 999]))
    worker.kill()
    cluster.start(0, 1)
    assert ended(wire, cut, 40)["error"]["detail"] == {
        "reason": "interrupted",
        "workspace": "kept",
        "effects_may_repeat": True,
    }
    given = json.loads(text_of(resume(wire, cut, DESCRIBE).json()))
    assert given["workspace"] == {"a": "half"}
