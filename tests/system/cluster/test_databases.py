"""A cluster works on PostgreSQL as operators really set it up."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from procrastinate.schema import SchemaManager

from tests.support.cluster import Cluster
from tests.support.pgbouncer import pooled
from tests.support.postgres import PostgresServer, query
from tests.support.processes import UHPKIT
from tests.support.scripted import script
from tests.support.serving import wait_for
from tests.support.store_steps import WRONG_COUNTERS
from tests.support.tasks import ended, reread, running, session_of
from tests.support.wire import cited, text_of


def converse(wire, name):
    """Keys, files, a continuation, a cancel and a deletion."""
    first = wire.run(script(["write", "a.txt", name], ["text", name]), key=name)
    assert (text_of(first), list(cited(first))) == (name, ["a.txt"])
    assert wire.run("again", key=name) == first
    assert text_of(wire.run("next", previous_response_id=first["id"])) == "next"
    endless = running(wire)
    cancelled = wire.ok("POST", f"/v1/responses/{endless['id']}/cancel")
    assert cancelled["status"] == "cancelled"
    wire.ok("DELETE", session_of(first))


def put_under_load(replicas, url):
    with ThreadPoolExecutor(8) as pool:
        wires = [each.wire for each in replicas] * 12
        list(pool.map(converse, wires, map(str, range(len(wires)))))
    assert [row for each in WRONG_COUNTERS for row in query(url, each)] == []


def test_it_works_behind_a_pooler_in_transaction_mode(tmp_path, postgres, database_url):
    with pooled(postgres, database_url) as url, Cluster(tmp_path, url) as cluster:
        members = cluster.start(2, 2, direct_database=database_url)
        put_under_load(members[:2], database_url)


@pytest.mark.parametrize("command", [["serve", "--port=0"], ["worker"]])
def test_it_refuses_a_pooler_with_no_direct_address(
    data_dir, postgres, database_url, command
):
    with pooled(postgres, database_url) as url:
        done = subprocess.run(
            [UHPKIT, *command, "--database", url, "--data-dir", data_dir],
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )
    assert done.returncode == 2 and "set direct_database" in done.stderr
    assert "UHPKIT_DIRECT_DATABASE" in done.stderr
    assert "hunter2" not in done.stderr


@pytest.mark.parametrize("level", ["repeatable read", "serializable"])
def test_the_databases_default_isolation_does_not_matter(cluster, level):
    name = cluster.database.rpartition("/")[2]
    query(
        cluster.database,
        f"ALTER DATABASE {name} SET default_transaction_isolation = '{level}'",
    )
    put_under_load(cluster.start(2, 2)[:2], cluster.database)


def test_another_programs_procrastinate_is_left_alone(start, database_url):
    query(database_url, SchemaManager.get_schema())
    query(
        database_url,
        "INSERT INTO procrastinate_jobs (queue_name, task_name) VALUES ('uhpkit', 'theirs')",
    )
    before = query(database_url, "TABLE procrastinate_jobs")
    with psycopg.connect(database_url, autocommit=True) as their_worker:
        their_worker.execute("LISTEN procrastinate_any_queue_v1")
        converse(start(), "ours")
        assert list(their_worker.notifies(timeout=0.1)) == []
    assert query(database_url, "TABLE procrastinate_jobs") == before


def test_two_stores_share_a_database_by_schema(start, database_url, tmp_path):
    wires = []
    for name in ("one", "Two"):
        query(database_url, f'CREATE SCHEMA "{name}"')
        url = f'{database_url}?options=-csearch_path%3D"{name}"'
        wires.append(start(database=url, data_dir=tmp_path / name))
    bystander = running(wires[0])
    other = running(wires[1])  # Its job has the same number.
    wires[1].ok("POST", f"/v1/responses/{other['id']}/cancel")
    converse(wires[0], "one")
    assert reread(wires[0], bystander)["status"] == "in_progress"


def test_tasks_outlast_a_failover_to_a_promoted_standby(tmp_path):
    with PostgresServer("fsync=off") as primary, primary.standby() as standby:
        url = primary.new_database()
        both = url.replace(
            f":{primary.port}/", f":{primary.port},127.0.0.1:{standby.port}/"
        )
        with Cluster(tmp_path, both) as cluster:
            replica, _ = cluster.start(1, 1, concurrency=1)
            wire = replica.wire
            earlier = wire.run("earlier", key="k")
            with wire.streamed(script(["count", 200, 0.02])) as events:
                seen = [next(events) for _ in range(10)]
                queued = wire.run("queued", background=True)
                primary.crash()
                assert wire.submit("x").status_code == 503
                query(standby.url("postgres"), "SELECT pg_promote()")
                seen += events
            assert [each["sequence_number"] for each in seen] == [*range(len(seen))]
            assert text_of(seen[-1]["response"]).split() == [*map(str, range(200))]
            assert text_of(ended(wire, queued)) == "queued"
            assert wire.run("again", key="k") == earlier
            wait_for(lambda: replica.probe_status("/readyz") == 200)
            converse(wire, "after")
