"""Replicas behind nginx, with the configuration that the docs offer."""

import httpx2

from tests.support.cluster import Cluster
from tests.support.generating import uhpkit
from tests.support.nginx import is_ready, nginx
from tests.support.postgres import lasting_port
from tests.support.processes import KEY
from tests.support.serving import wait_for
from tests.support.wire import Wire

HOSTS = ["127.0.0.2", "127.0.0.3"]


def test_check_passes_through_nginx(tmp_path, database_url):
    with Cluster(tmp_path, database_url, "--set=keep_alive_seconds=5") as cluster:
        cluster.start(workers=2)
        replicas = cluster.start_at(HOSTS, port := lasting_port())
        second = uhpkit("token", "create", "other", *cluster.store).stdout.strip()
        with nginx(tmp_path, HOSTS, port) as url:
            options = ("--base-url", url, "--api-key", KEY, "--second-api-key", second)
            result = uhpkit("check", *options)
        assert result.exit_code == 0, result.output
        assert all("createResponse" in each.log.read_text() for each in replicas)


def test_a_dead_replica_is_passed_over_and_a_new_one_is_found(cluster, tmp_path):
    port, addresses = lasting_port(), list(HOSTS)
    first, second, _ = cluster.start_at([*HOSTS, "127.0.0.4"], port)
    with nginx(tmp_path, addresses, port) as url, Wire(url, KEY) as wire:
        first.kill()
        for number in range(10):
            wire.ok(
                "POST", "/v1/harnesses", json={"base": "agent", "name": f"{number}"}
            )
        second.kill()
        assert not is_ready(url)
        addresses[:] = ["127.0.0.4"]
        wait_for(lambda: is_ready(url), 30)


def test_a_failure_is_logged_without_the_share_link(cluster, tmp_path):
    [replica] = cluster.start_at(HOSTS[:1], port := lasting_port())
    with nginx(tmp_path, HOSTS[:1], port) as url:
        link = f"{url}/v1/shares/a-secret-link"
        with httpx2.Client(headers={"Referer": link}, trust_env=False) as browser:
            assert browser.get(link).status_code == 404
            replica.kill()
            assert browser.get(link).status_code == 502
        wait_for(lambda: "status=502" in (tmp_path / "access.log").read_text())
    logs = "".join((tmp_path / n).read_text() for n in ("access.log", "error.log"))
    assert f"{HOSTS[0]}:{port}" in logs and "a-secret-link" not in logs
