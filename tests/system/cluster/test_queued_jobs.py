"""Jobs that the first release queued are run, or ended, by today's processes."""

import json
import shutil

import pytest
from procrastinate.schema import SchemaManager

from tests.support import FIXTURES
from tests.support.postgres import query
from tests.support.serving import wait_for
from tests.support.tasks import ended, failure_of, replay, reread
from tests.support.wire import cited, text_of

SAVED = FIXTURES / "stores" / "queued-jobs-1"
PUBLIC_URL = "https://uhp.example"
QUEUED = ("files", "continued", "replayed", "environment", "one-step")
# Nothing has expired, and the old worker has been silent long enough to be forgotten.
BRING_UP_TO_DATE = """
    UPDATE dispatches SET deadline = now() + interval '10 min';
    UPDATE files SET created_at = extract(epoch FROM now());
    UPDATE idempotency_keys SET created_at = extract(epoch FROM now());
    DELETE FROM procrastinate_workers;
"""


@pytest.fixture
def tasks(cluster):
    """Restores the cluster's store, and gives its unfinished tasks by name."""
    query(cluster.database, SchemaManager.get_schema())
    query(cluster.database, (SAVED / "store.sql").read_text())
    query(cluster.database, BRING_UP_TO_DATE)
    shutil.copytree(SAVED / "data", cluster.data)
    update_file_index(cluster.data)
    rows = query(cluster.database, "SELECT key, response_id FROM idempotency_keys")
    return {name: {"id": response_id} for name, response_id in rows}


def update_file_index(data_dir):
    """A file counts as unchanged by its size, time and inode, which a copy does not keep."""
    (index,) = data_dir.glob("sessions/*/*.bequest")
    status = (index.parent / "workspace" / "notes.txt").stat()
    signature = [status.st_size, status.st_mtime_ns, status.st_ino]
    index.write_text(json.dumps({"notes.txt": signature}))


def ended_build(wire):
    environments = wire.ok("GET", "/v1/environments")["environments"]
    (later,) = (each for each in environments if each["slug"] == "later")
    path = f"/v1/environments/{later['id']}/builds/1"
    wait_for(lambda: wire.ok("GET", path)["status"] != "building", 60)
    return wire.ok("GET", path)


def check_nothing_is_left(cluster):
    for table in ("dispatches", "uhpkit_queue.procrastinate_jobs"):
        wait_for(lambda table=table: not query(cluster.database, f"TABLE {table}"))
    assert query(cluster.database, "SELECT running FROM principals") == [(0,)]


def download(wire, response, name):
    url = cited(response)[name]["download_url"]
    assert url.startswith(PUBLIC_URL)
    return wire.get(url.removeprefix(PUBLIC_URL)).text


def history_of(task):
    return [turn["output_text"] for turn in task["history"]]


def test_a_worker_runs_each_job_as_it_was_asked_for(cluster, tasks):
    replica, _ = cluster.start(1, 1)
    wire = replica.wire
    done = {name: ended(wire, tasks[name]) for name in QUEUED}
    statuses = {name: response["status"] for name, response in done.items()}
    assert statuses == dict.fromkeys(QUEUED, "completed") | {"one-step": "incomplete"}
    for response in done.values():
        events = replay(wire, response["id"])
        assert [each["sequence_number"] for each in events] == [*range(len(events))]
        assert events[-1]["response"] == response

    given = json.loads(text_of(done["files"]))
    assert given["files"] == ["données.bin", "uploaded.txt"]
    assert given["workspace"] == {
        "données.bin": bytes(range(256)).decode("latin-1"),
        "uploaded.txt": "An upload.\n",
    }

    given = json.loads(text_of(done["continued"]))
    assert (history_of(given), given["state"]) == (["one"], {"n": 1})
    assert given["workspace"] == {"notes.txt": "kept"}
    assert given["instructions"].startswith("Be exact.")
    assert "Be brief." in given["instructions"]
    assert given["skills"] == {"filing": {"SKILL.md": "# Filing"}}
    assert (given["disabled_tools"], given["mcp_servers"]) == (["rm"], [])
    assert cited(done["continued"]) == {}
    earlier = reread(wire, {"id": done["continued"]["previous_response_id"]})
    assert download(wire, earlier, "notes.txt") == "kept"

    assert history_of(json.loads(text_of(done["replayed"]))) == ["Yes."]
    assert done["replayed"]["metadata"]["ticket"] == "7"

    assert text_of(done["environment"]) == "Built before.\n"
    assert download(wire, done["environment"], "out.txt") == "made"

    assert done["one-step"]["incomplete_details"] == {"reason": "max_steps"}
    build = ended_build(wire)
    assert build["status"] == "ready" and "built after" in build["log"]
    check_nothing_is_left(cluster)


def test_a_replica_ends_the_jobs_that_no_worker_will(cluster, tasks):
    (replica,) = cluster.start(1)
    wire = replica.wire
    interrupted = ended(wire, tasks["running"])
    assert failure_of(interrupted) == ("failed", "uhpkit_interrupted")
    assert text_of(interrupted) == "so far"

    cancelled, *late = (tasks[name] for name in QUEUED)
    wire.ok("POST", f"/v1/responses/{cancelled['id']}/cancel")
    assert ended(wire, cancelled)["status"] == "cancelled"

    query(cluster.database, "UPDATE dispatches SET deadline = now()")
    for task in late:
        assert ended(wire, task)["incomplete_details"] == {"reason": "timeout"}
    assert ended_build(wire)["status"] == "failed"
    check_nothing_is_left(cluster)
