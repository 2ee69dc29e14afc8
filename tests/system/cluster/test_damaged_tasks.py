"""The reaper ends a task whatever its stored events and its job have become."""

from tests.support.postgres import query
from tests.support.scripted import script
from tests.support.serving import wait_for
from tests.support.tasks import FOREVER, ended, failure_of, running
from tests.support.wire import text_of


def test_a_damaged_task_costs_only_itself(cluster):
    replica, worker = cluster.start(1, 1)
    wire, database = replica.wire, cluster.database
    corrupt, jobless, sound = (
        running(wire, script(["text", "so"], FOREVER)) for _ in range(3)
    )
    worker.kill()
    damage = (
        "UPDATE events SET payloads = '[' WHERE response_id = %s AND first_number > 0"
    )
    query(database, damage, corrupt["id"])
    query(database, "UPDATE dispatches SET brief = '[' WHERE key = %s", jobless["id"])
    query(database, "UPDATE dispatches SET verdict = 'interrupted'")
    wait_for(lambda: not query(database, "SELECT key FROM dispatches"), 30)
    finals = [ended(wire, each, 30) for each in (corrupt, jobless, sound)]
    assert {failure_of(each) for each in finals} == {("failed", "uhpkit_interrupted")}
    assert [text_of(each) for each in finals] == ["", "so", "so"]
    assert query(database, "SELECT running FROM principals") == [(0,)]
