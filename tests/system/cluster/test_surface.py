"""The released routes and metrics that need a sandbox or a cluster."""

from tests.support import surface
from tests.support.projects import Project
from tests.support.serving import wait_for
from tests.support.surface import server


def test_the_routes_and_metrics_are_as_released(check_surface, cluster):
    replica, worker = cluster.start(1, 1, metrics_token="scraper")
    replica.wire.run("hi")
    Project(replica.wire, files={"a": "a"}).build()
    # A replica counts the workers in the background.
    bearer = {"authorization": "Bearer scraper"}
    wait_for(lambda: "workers_alive" in replica.wire.probe("/metrics", **bearer).text)

    of_any_server = surface.read_record(surface.RECORDS / "server.txt")
    of_replica = server.entries(replica.url, "scraper")
    of_worker = server.operator_entries(worker.url, "scraper")
    assert of_any_server <= of_replica | of_worker
    entries = [f"replica: {each}" for each in of_replica - of_any_server]
    check_surface("cluster", entries + [f"worker: {each}" for each in of_worker])
