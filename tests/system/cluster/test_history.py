"""Clients race across replicas while processes are killed and paused, in a seeded order.

What each was told is recorded, and that history is then checked against the store.
"""

import itertools
import random
import signal
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import httpx2
import pytest

from tests.support.cluster import Cluster
from tests.support.generating import uhpkit
from tests.support.postgres import PostgresServer, query
from tests.support.processes import KEY
from tests.support.serving import wait_for
from tests.support.store_steps import WRONG_COUNTERS
from tests.support.tasks import session_of
from tests.support.wire import text_of

SEED, CLIENTS = 16, 10
WEIGHTS = {
    "start": 5,
    "repeat": 4,
    "continue": 8,
    "read": 4,
    "cancel": 3,
    "delete": 1,
    "delete_session": 1,
}
REFUSALS = {
    "response_not_found",
    "session_not_found",
    "session_busy",
    "rate_limited",
    "harness_unavailable",
    "uhpkit_storage_failed",
}


class Entry(NamedTuple):
    """One request. `status` is None if no answer came, so that it may have had its effect."""

    operation: str
    token: str
    subject: object
    status: int | None
    answer: dict


class Load:
    """Clients that share what they know, so that they pick the same sessions and keys."""

    def __init__(self, replicas, tokens, journal):
        self.history, self.stop = [], threading.Event()
        self._replicas, self._tokens, self._journal = replicas, tokens, journal
        self._known = {token: [] for token in tokens}

    def client(self, number):
        chance = random.Random(SEED + number)
        token = self._tokens[number % len(self._tokens)]
        headers = {"authorization": f"Bearer {token}"}
        with httpx2.Client(headers=headers, timeout=2) as client:
            while not self.stop.wait(chance.uniform(0, 0.02)):
                (operation,) = chance.choices([*WEIGHTS], [*WEIGHTS.values()])
                recent = self._known[token][-3:]
                operation = operation if recent else "start"
                target = chance.choice(recent) if recent else None
                subject, method, path, options = self._request(
                    operation, target, chance
                )
                url = chance.choice(self._replicas).url + path
                try:
                    reply = client.request(method, url, **options)
                    status, answer = reply.status_code, reply.json()
                except httpx2.TransportError:
                    status, answer = None, {}
                self.history.append(Entry(operation, token, subject, status, answer))
                if status == 200 and path == "/v1/responses":
                    self._known[token].append(answer)

    def _request(self, operation, target, chance):
        body = {
            "input": f"{self._journal}#{chance.randrange(1, 12)}",
            "background": chance.random() < 0.5,
        }
        if operation == "start":
            return None, "POST", "/v1/responses", {"json": body}
        if operation == "repeat":
            key = str(len(self.history) // 40)
            options = {"json": body, "headers": {"idempotency-key": key}}
            return key, "POST", "/v1/responses", options
        if operation == "continue":
            body["previous_response_id"] = target["id"]
            return target["id"], "POST", "/v1/responses", {"json": body}
        if operation == "delete_session":
            return target["metadata"]["session_id"], "DELETE", session_of(target), {}
        path = f"/v1/responses/{target['id']}"
        if operation == "cancel":
            return target["id"], "POST", f"{path}/cancel", {}
        return target["id"], "GET" if operation == "read" else "DELETE", path, {}


def disturb(members, postgres):
    chance = random.Random(SEED)
    faults = [*itertools.product(["kill", "pause"], members), ("restart", None)]
    chance.shuffle(faults)
    for fault, member in faults:
        time.sleep(chance.uniform(0.5, 1.5))
        if fault == "restart":
            with postgres.crashed():
                time.sleep(chance.uniform(0, 1))
        elif fault == "kill":
            member.kill()
            member.launch().ready()
        else:
            member.process.send_signal(signal.SIGSTOP)
            time.sleep(chance.uniform(0.5, 2))
            member.process.send_signal(signal.SIGCONT)


class Run(NamedTuple):
    history: list[Entry]
    journal: list[list[str]]
    """The session, the response and the step of each moment of each task, in order."""
    replica: object
    url: str
    database_log: str

    def responses(self):
        """Each entry whose answer is a response."""
        return [
            each for each in self.history if each.answer.get("object") == "response"
        ]

    def deleted(self, *, surely):
        """The ids of the responses and sessions that were deleted, or else may have been."""
        return {
            each.subject
            for each in self.history
            if each.operation.startswith("delete")
            and (each.status == 200 or not surely)
        }

    def read(self, entry):
        url = f"{self.replica.url}/v1/responses/{entry.answer['id']}"
        headers = {"authorization": f"Bearer {entry.token}"}
        return self.replica.wire.get(url, headers=headers)


def ids_of(response):
    return {response["id"], response["metadata"]["session_id"]}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    with PostgresServer("fsync=off") as postgres:
        url = postgres.new_database()
        with Cluster(folder, url, "tests.support.journal:agent") as cluster:
            members = cluster.start(2, 2, max_running_tasks=40)
            guest = uhpkit("token", "create", "guest", *cluster.store).stdout.strip()
            load = Load(members[:2], [KEY, guest], folder / "journal")
            with ThreadPoolExecutor(CLIENTS) as pool:
                clients = pool.map(load.client, range(CLIENTS))
                try:
                    disturb(members, postgres)
                finally:
                    load.stop.set()
                list(clients)
            wait_for(lambda: not query(url, "SELECT 1 FROM dispatches"), 60)
            lines = (folder / "journal").read_text().splitlines()
            journal = [line.split() for line in lines]
            yield Run(load.history, journal, members[0], url, postgres.log)


def test_the_history_has_every_kind_of_race(run):
    done = Counter(each.operation for each in run.history if each.status == 200)
    codes = Counter(
        e.answer["error"]["code"] for e in run.history if (e.status or 0) > 200
    )
    print(len(run.history), done, codes)
    assert done.keys() == WEIGHTS.keys() and min(done.values()) >= 5
    assert {"session_busy", "response_not_found"} <= codes.keys()
    assert any(each.status is None for each in run.history)


def test_no_deadlock_or_other_fault_reaches_a_caller(run):
    refused = [each for each in run.history if (each.status or 0) > 200]
    assert [e for e in refused if e.answer["error"]["code"] not in REFUSALS] == []
    assert "deadlock detected" not in run.database_log


def test_no_task_runs_twice(run):
    moments = Counter((response_id, step) for _, response_id, step in run.journal)
    assert set(moments.values()) == {1}


def test_no_two_tasks_run_in_one_session(run):
    by_session = defaultdict(list)
    for session_id, response_id, _ in run.journal:
        by_session[session_id].append(response_id)
    for moments in by_session.values():
        turns = [response_id for response_id, _ in itertools.groupby(moments)]
        assert len(turns) == len(set(turns))
    assert max(len(set(each)) for each in by_session.values()) > 1


def test_a_key_starts_one_task(run):
    started = defaultdict(set)
    for each in run.responses():
        if each.operation == "repeat":
            started[each.token, each.subject].add(each.answer["id"])
    assert set(map(len, started.values())) == {1}


def test_nothing_that_was_seen_is_lost(run):
    deleted = run.deleted(surely=False)
    kept = [each for each in run.responses() if not ids_of(each.answer) & deleted]
    assert len(kept) > 50
    for entry in kept:
        seen, now = entry.answer, run.read(entry).json()
        if seen["status"] == "in_progress":
            assert now["status"] != "in_progress"
            assert text_of(now).startswith(text_of(seen))
        else:
            assert now == seen


def test_nothing_that_was_deleted_comes_back(run):
    deleted = run.deleted(surely=True)
    gone = [each for each in run.responses() if ids_of(each.answer) & deleted]
    assert {run.read(each).status_code for each in gone} == {404}


def test_the_counters_are_exact(run):
    assert [row for each in WRONG_COUNTERS for row in query(run.url, each)] == []
    assert query(run.url, "SELECT DISTINCT running FROM principals") == [(0,)]
    wait_for(lambda: not query(run.url, "TABLE uhpkit_jobs"))
