"""Compares our clients with the OpenAI SDK's on one long stream from `uhpkit serve`.

Usage: .venv/bin/python scripts/bench_client.py
"""

import asyncio
import statistics
import sys
import time
import tracemalloc
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

import openai
from bench_serve import running
from measure import report

import uhpkit

EVENTS, MANY_EVENTS, ROUNDS = 20_000, 200_000, 5
DELTA, WORD = "response.output_text.delta", "word "
# Reads a stream of so many deltas, and gives the number that it saw.
Reader = Callable[[int], Awaitable[int]]


class Memory(NamedTuple):
    """In kB. `deltas` is the peak up to the last delta, and `peak` that of the whole."""

    output: float
    deltas: float
    peak: float
    kept: float


def blocking(open_stream: Callable[[str], Any]) -> Reader:
    async def read(count: int) -> int:
        with open_stream(str(count)) as events:
            return sum(event.type == DELTA for event in events)

    return read


def asynchronous(open_stream: Callable[[str], Awaitable[Any]]) -> Reader:
    async def read(count: int) -> int:
        seen = 0
        async with await open_stream(str(count)) as events:
            async for event in events:
                seen += event.type == DELTA
        return seen

    return read


async def cpu_of(read: Reader) -> float:
    before = time.process_time()
    assert await read(EVENTS) == EVENTS
    return (time.process_time() - before) * 1000


async def compare(label: str, ours: Reader, theirs: Reader) -> bool:
    await ours(10), await theirs(10)  # Both build their validators on first use.
    pairs = [(await cpu_of(ours), await cpu_of(theirs)) for _ in range(ROUNDS)]
    mine, peer = map(statistics.median, zip(*pairs, strict=True))
    print(f"{label}, CPU ms: uhpkit {mine:.0f}, OpenAI {peer:.0f}")
    return report(f"{label} ratio", mine / peer, 1)


def memory_of(client: uhpkit.Client, count: int) -> Memory:
    seen = deltas = 0
    tracemalloc.start()
    with client.stream(str(count)) as stream:
        for event in stream:
            seen += event.type == DELTA
            # The last reads already hold the closing events, and so the whole text.
            if seen < count - 1000:
                deltas = tracemalloc.get_traced_memory()[1]
        final = stream.final_response()
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert final.output_text == WORD * count
    found = Memory(*(each / 1000 for each in (len(WORD) * count, deltas, peak, kept)))
    figures = (f"{name} {value:.0f}" for name, value in found._asdict().items())
    print(f"kB at {count} events: {', '.join(figures)}")
    return found


async def main() -> bool:
    async with running("uhpkit") as server:
        url, key = f"http://127.0.0.1:{server.port}", server.token.decode()
        ours, async_ours = uhpkit.Client(url, key), uhpkit.AsyncClient(url, key)
        peer = openai.OpenAI(base_url=f"{url}/v1", api_key=key).responses
        async_peer = openai.AsyncOpenAI(base_url=f"{url}/v1", api_key=key).responses

        async def async_stream(prompt: str) -> uhpkit.AsyncStream:
            return async_ours.stream(prompt)

        # `create` is the SDK's cheapest way to read: its `stream` also folds the events.
        verdicts = [
            await compare(
                "blocking",
                blocking(ours.stream),
                blocking(lambda prompt: peer.create(input=prompt, stream=True)),
            ),
            await compare(
                "asynchronous",
                asynchronous(async_stream),
                asynchronous(lambda text: async_peer.create(input=text, stream=True)),
            ),
        ]
        short, long = memory_of(ours, EVENTS), memory_of(ours, MANY_EVENTS)
    added = long.output - short.output
    print(f"peak for a byte of output: {(long.peak - short.peak) / added:.2f}")
    return all(
        [
            *verdicts,
            report("growth during deltas", long.deltas / short.deltas, 1.5),
            report("kept for a byte of output", (long.kept - short.kept) / added, 1.1),
        ]
    )


if __name__ == "__main__":
    sys.exit(not asyncio.run(main()))
