"""Replicas, workers and PostgreSQL are killed under load, in a seeded order."""

import itertools
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx2

from tests.support.cluster import Cluster
from tests.support.postgres import query
from tests.support.serving import wait_for
from tests.support.wire import TERMINAL, text_of

SEED, CLIENTS, ROUNDS = 9, 6, 2


def load(number, replicas, tally, stop):
    """The events that were delivered for each task, which it retries and re-attaches to."""
    chance, delivered = random.Random(SEED + number), {}
    for name in (f"{number}-{n}" for n in itertools.count()):
        if stop.is_set():
            return delivered
        seen = []
        for _ in range(40):
            if follow(chance.choice(replicas).wire, f"{tally}#{name}", name, seen):
                break
            time.sleep(0.05)
        if seen:
            delivered[name] = seen
    raise AssertionError


def follow(wire, prompt, key, seen):
    """True once there is no more to wait for."""
    headers = {"idempotency-key": key}
    headers |= {"last-event-id": str(len(seen) - 1)} if seen else {}
    body = {"input": prompt, "stream": True}
    try:
        with wire.stream(
            "POST", "/v1/responses", json=body, headers=headers, timeout=1.5
        ) as answer:
            if answer.status_code == 200:
                seen.extend(each.json() for each in httpx2.EventSource(answer))
            else:
                assert answer.status_code == 503, answer.text
    except httpx2.ReadTimeout:
        return True  # Its worker may be dead. The load goes on meanwhile.
    except httpx2.TransportError:
        pass
    return bool(seen) and seen[-1]["type"] in TERMINAL


def test_nothing_is_lost_nothing_runs_twice_and_everything_ends(tmp_path, postgres):
    url, tally = postgres.new_database(), tmp_path / "tally"
    chance, stop = random.Random(SEED), threading.Event()
    with (
        Cluster(tmp_path, url, "tests.support.start_counter:agent") as cluster,
        ThreadPoolExecutor(CLIENTS) as pool,
    ):
        members = cluster.start(2, 2)
        loads = [pool.submit(load, n, members[:2], tally, stop) for n in range(CLIENTS)]
        victims = [*members, postgres] * ROUNDS
        chance.shuffle(victims)
        try:
            for victim in victims:
                time.sleep(chance.uniform(0.5, 1.5))
                if victim is postgres:
                    with postgres.crashed():
                        time.sleep(chance.uniform(0, 2))
                else:
                    victim.kill()
                    victim.launch().ready()
        finally:
            stop.set()
        delivered = {
            name: seen for each in loads for name, seen in each.result().items()
        }

        running = "SELECT 1 FROM responses WHERE status = 'in_progress'"
        wait_for(lambda: not query(url, running), 45)
        starts, statuses = Counter(tally.read_text().split()), Counter()
        assert set(starts.values()) == {1}
        for name, seen in delivered.items():
            path = f"/v1/responses/{seen[0]['response']['id']}?stream=true"
            with members[0].wire.events("GET", path) as events:
                record = list(events)
            assert record[: len(seen)] == seen
            assert [each["sequence_number"] for each in record] == list(
                range(len(record))
            )
            final = record[-1]["response"]
            statuses[final["status"]] += 1
            if final["status"] == "completed":
                assert name in starts and len(text_of(final).split()) == 25
        print(dict(statuses))
        assert statuses.keys() == {"completed", "failed"} and statuses["completed"] > 20
        assert query(url, "SELECT running FROM principals") == [(0,)]
        assert (
            query(url, "SELECT status, args FROM uhpkit_queue.procrastinate_jobs") == []
        )
