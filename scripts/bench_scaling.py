"""Measures what limits a cluster: round trips, distance to the database, and its own work.

Each cluster has two replicas and two workers, and a new database. PostgreSQL must run on this
machine with `max_connections` of 150, and the role must be a superuser. Linux only.

Usage: .venv/bin/python scripts/bench_scaling.py postgresql://... [EARLIER_UHPKIT_PROGRAM]
"""

import asyncio
import os
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Coroutine, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import psycopg
from bench_cluster import CLOCK, measure_event_lags, start_process
from bench_serve import ServerProcess
from delay_proxy import Proxy, delaying
from measure import BIN_DIR, report_target

CLIENTS, SECONDS, ROUNDS = 32, 4, 3
DELAY_SECONDS = 0.005
SLOTS, QUEUED, TASK_SECONDS = 5, 25, 1


class Cluster(NamedTuple):
    """A running cluster."""

    replicas: list[ServerProcess]
    workers: list[ServerProcess]
    url: str
    data_dir: str
    proxy: Proxy | None


def query(url: str, statement: str) -> list[Any]:
    """Run one statement, and return its rows."""
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else []


def _new_token(program: Path, principal: str, url: str, data_dir: str) -> bytes:
    store = (f"--database={url}", f"--data-dir={data_dir}")
    return subprocess.check_output(
        [program, "token", "create", principal, *store]
    ).strip()


@contextmanager
def start_cluster(
    server_url: str,
    arguments: Sequence[str] = ("bench_apps:agent",),
    program: Path = BIN_DIR / "uhpkit",
    delay: float | None = None,
    workers: int = 2,
) -> Iterator[Cluster]:
    """Start a cluster. With a `delay`, it reaches its database through a proxy."""
    name = f"bench_{secrets.token_hex(4)}"
    address = urlsplit(server_url)._replace(path=f"/{name}")
    url, proxy = address.geturl(), None
    with ExitStack() as stack:
        query(server_url, f"CREATE DATABASE {name}")
        stack.callback(query, server_url, f"DROP DATABASE {name} WITH (FORCE)")
        if delay is not None:
            target = (address.hostname or "127.0.0.1", address.port or 5432)
            proxy = stack.enter_context(delaying(target, delay))
            login = address.netloc.rpartition("@")[0]
            address = address._replace(netloc=f"{login}@127.0.0.1:{proxy.port}")
        data_dir = stack.enter_context(tempfile.TemporaryDirectory())
        shared = (f"--database={address.geturl()}", f"--data-dir={data_dir}")

        def start(*words: str) -> ServerProcess:
            words += (*shared, "--set=drain_seconds=0", *arguments)
            return stack.enter_context(start_process(*words, program=program))

        replicas = [start("serve", "--port=0") for _ in range(2)]
        started = [start("worker") for _ in range(workers)]
        token = _new_token(program, "busy", url, data_dir)
        for replica in replicas:
            replica.token = token
        yield Cluster(replicas, started, url, data_dir, proxy)


async def run_tasks(cluster: Cluster, clients: int, seconds: float) -> int:
    """Have one principal's clients run trivial tasks for a time, and count the tasks."""
    deadline = time.monotonic() + seconds

    async def client(replica: ServerProcess) -> int:
        connection, count = await replica.connect(), 0
        while time.monotonic() < deadline:
            assert b'"completed"' in await replica.post(connection, {"input": "1"})
            count += 1
        connection[1].close()
        return count

    replicas = (cluster.replicas[n % 2] for n in range(clients))
    return sum(await asyncio.gather(*map(client, replicas)))


def throughput(cluster: Cluster) -> float:
    """Return the tasks a second that the clients complete."""
    start = time.monotonic()
    return asyncio.run(run_tasks(cluster, CLIENTS, SECONDS)) / (
        time.monotonic() - start
    )


def round_trips(cluster: Cluster) -> float:
    """Return a task's round trips when it is alone, with all background work counted in."""
    assert cluster.proxy
    asyncio.run(run_tasks(cluster, 2, 1))
    before = cluster.proxy.round_trips.value
    count = asyncio.run(run_tasks(cluster, 1, SECONDS))
    return (cluster.proxy.round_trips.value - before) / count


def report_cost(cluster: Cluster, label: str, load: Coroutine[Any, Any, int]) -> None:
    """Print what each of the things that a load counts costs PostgreSQL, and our processes."""

    def cpu_seconds(pids: list[int]) -> float:
        ticks = 0
        for pid in pids:
            with suppress(OSError):
                stat = Path(f"/proc/{pid}/stat").read_text()
                ticks += sum(map(int, stat.rpartition(")")[2].split()[11:13]))
        return ticks / os.sysconf("SC_CLK_TCK")

    def totals() -> list[float]:
        backends = [
            pid for (pid,) in query(cluster.url, "SELECT pid FROM pg_stat_activity")
        ]
        groups = [backends]
        groups += [
            [each.pid for each in kind] for kind in (cluster.replicas, cluster.workers)
        ]
        [stored] = query(
            cluster.url,
            "SELECT (pg_current_wal_lsn() - '0/0') / 1000,"
            " pg_database_size(current_database()) / 1000.0, txid_current()",
        )
        return [*(cpu_seconds(pids) * 1000 for pids in groups), *map(float, stored)]

    before, start = totals(), time.monotonic()
    count = asyncio.run(load)
    rate = count / (time.monotonic() - start)
    database, replica, worker, log, size, commits = (
        (new - old) / count for old, new in zip(before, totals(), strict=True)
    )
    print(
        f"{label} ({rate:.0f} a second): CPU ms in PostgreSQL"
        f" {database:.2f}, replica {replica:.2f}, worker {worker:.2f};"
        f" {commits:.2f} commits, {log:.1f} kB of WAL, {size:.1f} kB stored"
    )


async def stream_events(cluster: Cluster) -> int:
    """Follow 100 tasks that each send 50 events a second, and count the events."""
    return len(await measure_event_lags(cluster.replicas))


async def slots_waited_for(cluster: Cluster) -> float:
    """Return a principal's wait behind another's queue, in lengths of the other's tasks."""
    busy, other = cluster.replicas
    other.token = _new_token(BIN_DIR / "uhpkit", "other", cluster.url, cluster.data_dir)
    connection = await busy.connect()
    for _ in range(SLOTS + QUEUED):
        # That harness yields 50 times a second.
        await busy.post(
            connection, {"input": str(50 * TASK_SECONDS), "background": True}
        )
    start = time.monotonic()
    assert b'"completed"' in await other.post(await other.connect(), {"input": "0"})
    return (time.monotonic() - start) / TASK_SECONDS


def main(url: str, earlier_program: str | None = None) -> bool:
    """Run the benchmark, and return whether it met every target."""
    with start_cluster(url, delay=0) as cluster:
        results = [report_target("round trips for a task", round_trips(cluster), 12)]
    with ExitStack() as stack:
        clusters = {
            "near": stack.enter_context(start_cluster(url)),
            "far": stack.enter_context(start_cluster(url, delay=DELAY_SECONDS)),
        }
        if earlier_program:
            earlier = start_cluster(url, program=Path(earlier_program))
            clusters["earlier"] = stack.enter_context(earlier)
        # The first round only warms up.
        _, *rounds = [[*map(throughput, clusters.values())] for _ in range(ROUNDS + 1)]
        rates = dict(
            zip(
                clusters, map(statistics.median, zip(*rounds, strict=True)), strict=True
            )
        )
        print("tasks a second:", ", ".join(f"{k} {v:.0f}" for k, v in rates.items()))
        for clients in (1, CLIENTS, 8 * CLIENTS):
            load = run_tasks(clusters["near"], clients, SECONDS)
            report_cost(clusters["near"], f"a task, with {clients} clients", load)
    slowdown = rates["near"] / rates["far"]
    results.append(
        report_target("slowdown with 5 ms to the database", slowdown, 1 / 0.6)
    )
    if earlier_program:
        share = rates["earlier"] / rates["near"]
        results.append(
            report_target("the earlier release's share of that", share, 1 / 3)
        )
    with start_cluster(url, [CLOCK]) as cluster:
        report_cost(cluster, "an event", stream_events(cluster))
    with start_cluster(url, [CLOCK, f"--concurrency={SLOTS}"], workers=1) as cluster:
        waited = asyncio.run(slots_waited_for(cluster))
    results.append(report_target(f"wait behind {QUEUED} tasks, in tasks", waited, 1.1))
    return all(results)


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
