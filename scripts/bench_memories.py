"""Measures how well and how fast memories are searched, through the HTTP API.

Usage: .venv/bin/python scripts/bench_memories.py path/to/locomo10.zip [options]

The archive is LoCoMo's (snap-research/locomo). Each turn becomes a record.
"""

import argparse
import itertools
import json
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import httpx2
import psycopg
from bench_cluster import KEY, start_process
from measure import report_target

SMALL, BATCH, ROUNDS = 1000, 100, 300
ADVERSARIAL = 5  # This category's questions have no answer.


class Conversation(NamedTuple):
    """Turns, and questions with the places of the turns that answer them."""

    texts: list[str]
    questions: list[str]
    evidence: list[set[int]]


def read_locomo(archive: Path) -> list[Conversation]:
    """Return the conversations, with each question whose evidence exists."""
    with zipfile.ZipFile(archive) as files:
        names = sorted(each for each in files.namelist() if each.endswith(".json"))
        return [_conversation(json.loads(files.read(name))) for name in names]


def _conversation(data: dict[str, Any]) -> Conversation:
    sessions = (v for k, v in data.items() if k.removeprefix("session_").isdigit())
    turns = list(itertools.chain.from_iterable(sessions))
    places = {turn["dia_id"]: place for place, turn in enumerate(turns)}
    asked = [
        each
        for each in data["qa"]
        if each["category"] != ADVERSARIAL
        and each.get("evidence")
        and places.keys() >= set(each["evidence"])
    ]
    return Conversation(
        [f"{turn['speaker']}: {turn['text']}" for turn in turns],
        [each["question"] for each in asked],
        [{places[name] for name in each["evidence"]} for each in asked],
    )


class Memory:
    """A new memory on a server."""

    def __init__(self, client: httpx2.Client) -> None:
        self._client, self._path = client, "/v1/memories"
        self._path += "/" + self.post("", name=secrets.token_hex(4))["id"]

    def post(self, path: str, **body: object) -> Any:
        """Send a request about this memory, and return its answer."""
        response = self._client.post(self._path + path, json=body)
        assert response.is_success, response.text
        return response.json()

    def fill(self, texts: Sequence[str]) -> None:
        """Keep each text as an episode that knows its place."""
        for start in range(0, len(texts), BATCH):
            batch = enumerate(texts[start : start + BATCH], start)
            episodes = [{"content": t, "attributes": {"place": n}} for n, t in batch]
            self.post("/observe", episodes=episodes)

    def wait_until_complete(self, signal: str) -> None:
        """Wait until a search is not degraded, as it is while vectors are being made."""
        for _ in range(3600):
            if not (degraded := self.post("/recall", **{signal: "ready"})["degraded"]):
                return
            if f"{signal}:not_supported" in degraded:
                break
            time.sleep(1)
        sys.exit(f"searches by {signal} are degraded: {degraded}")

    def milliseconds(self, path: str, **body: object) -> float:
        """Return how long a request takes."""
        start = time.perf_counter()
        self.post(path, **body)
        return (time.perf_counter() - start) * 1000


@contextmanager
def new_database(url: str) -> Iterator[str]:
    """Make a database beside the one that is named, and drop it afterwards."""
    name = f"bench_{secrets.token_hex(4)}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(url)._replace(path=name).geturl()
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def new_server(options: argparse.Namespace) -> Iterator[httpx2.Client]:
    """Start a server on an empty store."""
    with ExitStack() as stack:
        data = stack.enter_context(tempfile.TemporaryDirectory())
        words = ["--port", "0", "--data-dir", data]
        words += [f"--set={each}" for each in options.set]
        if options.database:
            words += ["--database", stack.enter_context(new_database(options.database))]
        server = stack.enter_context(start_process("serve", *words))
        yield stack.enter_context(
            httpx2.Client(
                base_url=f"http://127.0.0.1:{server.port}",
                headers={"authorization": f"Bearer {KEY}", "uhp-version": "2026-10-19"},
                timeout=120,
                trust_env=False,
            )
        )


def share_found(data: list[Conversation], rankings: list[list[int]]) -> float:
    """Return the mean share of a question's evidence that its ranking has."""
    evidence = [each for conversation in data for each in conversation.evidence]
    pairs = zip(evidence, rankings, strict=True)
    return statistics.mean(len(want & set(got)) / len(want) for want, got in pairs)


def peers_share(python: Path, data: list[Conversation]) -> float:
    """Print what bm25s finds, and return that of its best setting."""
    printed = subprocess.run(
        [python, Path(__file__).with_name("bench_memories_peer.py")],
        input=json.dumps([each[:2] for each in data]).encode(),
        stdout=subprocess.PIPE,
        check=True,
    ).stdout
    shares = {name: share_found(data, r) for name, r in json.loads(printed).items()}
    for label, name in (("default", next(iter(shares))), ("best", _best(shares))):
        print(f"bm25s, {label} of {len(shares)} ({name}): {shares[name]:.4f}")
    return max(shares.values())


def _best(shares: dict[str, float]) -> str:
    return max(shares, key=shares.__getitem__)


def measure_recall(options: argparse.Namespace, data: list[Conversation]) -> list[bool]:
    """Print the share of the evidence in the first ten results, for each signal."""
    rankings: dict[str, list[list[int]]] = {each: [] for each in options.signals}
    degraded = Counter[str]()
    with new_server(options) as client:
        for conversation in data:
            memory = Memory(client)
            memory.fill(conversation.texts)
            for signal, found in rankings.items():
                memory.wait_until_complete(signal)
                for question in conversation.questions:
                    answer = memory.post("/recall", limit=10, **{signal: question})
                    degraded.update(answer["degraded"])
                    records = [each["record"] for each in answer["results"]]
                    found.append([each["attributes"]["place"] for each in records])
    shares = {signal: share_found(data, found) for signal, found in rankings.items()}
    for signal, share in shares.items():
        print(f"By {signal}, {len(rankings[signal])} questions: {share:.4f}")
    met = [report_target("Degraded searches", degraded.total(), 0)]
    if options.peer:
        ratio = peers_share(options.peer, data) / shares["text"]
        met.append(report_target("Evidence of bm25s, as a ratio to ours", ratio, 1))
    if "query" in shares:
        lack = shares["text"] + 0.05 - shares["query"]
        met.append(report_target("What merging lacks of a gain of 0.05", lack, 0))
    return met


def measure_speed(options: argparse.Namespace, data: list[Conversation]) -> list[bool]:
    """Compare a large memory with a small one in another store, by turns."""
    texts = [text for each in data for text in each.texts]
    questions = [question for each in data for question in each.questions]
    questions = questions[:: len(questions) // ROUNDS]
    met = []
    with new_server(options) as one, new_server(options) as other:
        small, large = Memory(one), Memory(other)
        for memory, count in ((small, SMALL), (large, options.records)):
            memory.fill(list(itertools.islice(itertools.cycle(texts), count)))
            memory.wait_until_complete(options.signals[-1])

        def compare(label: str, path: str, bodies: list[Any]) -> list[float]:
            times = [
                [m.milliseconds(path, **b) for m in (small, large)] for b in bodies
            ]
            medians = []
            sizes = (SMALL, options.records)
            for count, each in zip(sizes, zip(*times, strict=True), strict=True):
                medians.append(statistics.median(each))
                print(
                    f"{label} at {count} records: median {medians[-1]:.1f} ms,"
                    f" mean {statistics.mean(each):.1f},"
                    f" 95th percentile {statistics.quantiles(each, n=20)[-1]:.1f}"
                )
            return medians

        for signal in options.signals:
            bodies = [{signal: each, "limit": 10} for each in questions]
            label, repeats = f"Search by {signal}", range(options.repeats)
            median = min(compare(label, "/recall", bodies)[1] for _ in repeats)
            met.append(report_target("Milliseconds for a search", median, 50))
        notes = [{"type": "note", "content": each} for each in texts[-ROUNDS:]]
        before, after = compare("Write", "/records", notes)
        met.append(report_target("A write, as a ratio", after / before, 1.2))
        for memory, count in ((small, SMALL), (large, options.records)):
            ids = [memory.post("/records", **each)["id"] for each in notes[:9]]
            times = [memory.milliseconds("/erase", record_ids=[each]) for each in ids]
            print(f"Erasure at {count} records: {statistics.median(times):.0f} ms")
    return met


def main() -> bool:
    """Print each figure, and return whether all meet their targets."""
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("locomo", type=Path)
    add("--peer", type=Path, help="a Python that has bm25s and PyStemmer")
    add("--database", help="a PostgreSQL URL, whose user may create databases")
    add("--set", action="append", default=[], help="a server's setting: NAME=VALUE")
    add("--merged", action="store_true", help="also search by `query`")
    add("--records", type=int, default=100_000, help="the size of the large memory")
    add(
        "--repeats", type=int, default=1, help="time searches this often; keep the best"
    )
    add("--only", choices=["recall", "speed"])
    options = parser.parse_args()
    options.signals = ["text", "query"] if options.merged else ["text"]
    data = read_locomo(options.locomo)
    met = [] if options.only == "speed" else measure_recall(options, data)
    met += [] if options.only == "recall" else measure_speed(options, data)
    return all(met)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
