"""The first release's cluster is upgraded, under load, by the steps in docs/deployment.md."""

import subprocess
from collections import Counter

from tests.support import first_release
from tests.support.cluster import Cluster
from tests.support.generating import uhpkit
from tests.support.postgres import query
from tests.support.processes import UHPKIT
from tests.support.store_steps import WRONG_COUNTERS
from tests.support.tasks import ended, failure_of, reread, running
from tests.support.wire import cited, text_of


def test_no_task_is_lost_or_run_twice(tmp_path, database_url):
    journal = tmp_path / "journal"
    with Cluster(tmp_path, database_url, "tests.support.journal:agent") as cluster:
        cluster.program = earlier = first_release.program(tmp_path / "first")
        replica, worker = cluster.start(1, 1, concurrency=2, drain_seconds=5)
        wire = replica.wire
        done = wire.run(f"{journal}#2", key="done")
        refused = uhpkit("token", "list", *cluster.store)
        assert refused.exit_code == 2 and "stop all" in refused.stderr

        long, short = (running(wire, f"{journal}#{steps}") for steps in (9000, 200))
        queued = [wire.run(f"{journal}#3", background=True) for _ in range(4)]
        queued.append(
            wire.run(f"{journal}#3", background=True, previous_response_id=done["id"])
        )
        for each in (replica, worker):
            each.process.terminate()
        assert [each.process.wait(30) for each in (replica, worker)] == [0, 0]
        assert len(query(database_url, "SELECT 1 FROM dispatches")) == len(queued)

        cluster.program = [UHPKIT]
        wire = cluster.start(1, 1)[0].wire
        assert wire.run("again", key="done") == done
        assert reread(wire, short)["status"] == "completed"
        assert failure_of(reread(wire, long)) == ("failed", "uhpkit_interrupted")
        for each in queued:
            final = ended(wire, each)
            assert (text_of(final), [*cited(final)]) == ("0 1 2 ", ["steps.txt"])
        after = wire.run(f"{journal}#2", previous_response_id=long["id"])
        assert after["status"] == "completed"

        assert set(Counter(journal.read_text().splitlines()).values()) == {1}
        assert [
            row for each in WRONG_COUNTERS for row in query(database_url, each)
        ] == []
        again = subprocess.run(
            [*earlier, "worker", *cluster.store],
            capture_output=True,
            check=False,
            timeout=60,
        )
        assert again.returncode == 2 and b"upgrade uhpkit" in again.stderr
