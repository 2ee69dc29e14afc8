"""Measures what a turn's checkpoint adds, beside a release that keeps none. Linux only.

Usage: .venv/bin/python scripts/bench_checkpoints.py path/to/earlier/uhpkit
"""

import asyncio
import json
import statistics
import sys
import time
from pathlib import Path

from bench_serve import ServerProcess, cpu_per_task, start_server
from measure import report_target

FILES, ROUNDS, CPU_ROUNDS = 10_000, 21, 15


class Session:
    """A session whose workspace has many files, of which each turn changes one."""

    def __init__(self, server: ServerProcess) -> None:
        self._server = server
        self._previous_id: str | None = None

    async def turn(self, files: int) -> float:
        """Return the milliseconds that a turn takes to write so many files."""
        connection = await self._server.connect()
        body = {"input": f"write {files}", "previous_response_id": self._previous_id}
        start = time.perf_counter()
        response = json.loads(await self._server.post(connection, body))
        elapsed = time.perf_counter() - start
        connection[1].close()
        assert response["status"] == "completed"
        self._previous_id = response["id"]
        return elapsed * 1000

    def stored_contents(self) -> int:
        """Return how many different contents the server has stored."""
        return sum(1 for _ in self._server.data.glob("content/*/*"))


async def main(earlier: Path) -> bool:
    """Print each figure, and return whether all meet their targets."""
    async with start_server("uhpkit") as ours, start_server("uhpkit", earlier) as peer:
        costs = [
            (await cpu_per_task(ours), await cpu_per_task(peer))
            for _ in range(CPU_ROUNDS)
        ]
        session, peers = Session(ours), Session(peer)
        for each in (session, peers):
            await each.turn(FILES)
        before = session.stored_contents()
        times = [(await session.turn(1), await peers.turn(1)) for _ in range(ROUNDS)]
        stored = (session.stored_contents() - before) / ROUNDS
    time_ours, time_peer = map(statistics.median, zip(*times, strict=True))
    print(f"A turn among {FILES} files: {time_ours:.0f} ms; peer {time_peer:.0f} ms")
    ratio = statistics.median(new / old for new, old in costs)
    met = [
        report_target("Milliseconds added", time_ours - time_peer, 50),
        report_target("Files stored for each turn", stored, 1),
        report_target("CPU for a trivial task, as a ratio to the peer's", ratio, 1.05),
    ]
    return all(met)


if __name__ == "__main__":
    sys.exit(0 if asyncio.run(main(Path(sys.argv[1]).absolute())) else 1)
