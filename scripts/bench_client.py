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
from bench_serve import start_server
from measure import report_target

import uhpkit

EVENTS, MANY_EVENTS, ROUNDS = 20_000, 200_000, 5
DELTA, WORD = "response.output_text.delta", "word "
# Reads a stream of so many deltas, and gives the number that it saw.
Reader = Callable[[int], Awaitable[int]]


class MemoryUse(NamedTuple):
    """The memory that reading one stream took, in kB.

    `output` is the size of the text, `deltas` the peak up to the last delta, `peak`
    that of the whole stream, and `kept` what is still held at the end.
    """

    output: float
    deltas: float
    peak: float
    kept: float


def blocking_reader(open_stream: Callable[[str], Any]) -> Reader:
    """Make a `Reader` from a blocking client's way to open a stream."""

    async def read(count: int) -> int:
        with open_stream(str(count)) as events:
            return sum(event.type == DELTA for event in events)

    return read


def async_reader(open_stream: Callable[[str], Awaitable[Any]]) -> Reader:
    """Make a `Reader` from an asyncio client's way to open a stream."""

    async def read(count: int) -> int:
        seen = 0
        async with await open_stream(str(count)) as events:
            async for event in events:
                seen += event.type == DELTA
        return seen

    return read


async def measure_cpu(read: Reader) -> float:
    """Return the CPU milliseconds that reading one long stream takes."""
    before = time.process_time()
    assert await read(EVENTS) == EVENTS
    return (time.process_time() - before) * 1000


async def compare(label: str, ours: Reader, peer_reader: Reader) -> bool:
    """Measure both readers in turn, and report the ratio of their CPU times."""
    await ours(10), await peer_reader(10)  # Both build their validators on first use.
    pairs = [
        (await measure_cpu(ours), await measure_cpu(peer_reader)) for _ in range(ROUNDS)
    ]
    our_cost, peer_cost = map(statistics.median, zip(*pairs, strict=True))
    print(f"{label}, CPU ms: uhpkit {our_cost:.0f}, OpenAI {peer_cost:.0f}")
    return report_target(f"{label} ratio", our_cost / peer_cost, 1)


def measure_memory(client: uhpkit.Client, count: int) -> MemoryUse:
    """Trace the memory of reading a stream of `count` deltas."""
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
    found = MemoryUse(
        *(each / 1000 for each in (len(WORD) * count, deltas, peak, kept))
    )
    figures = (f"{name} {value:.0f}" for name, value in found._asdict().items())
    print(f"kB at {count} events: {', '.join(figures)}")
    return found


async def main() -> bool:
    """Run the benchmark, and return whether it met every target."""
    async with start_server("uhpkit") as server:
        url, key = f"http://127.0.0.1:{server.port}", server.token.decode()
        ours, async_ours = uhpkit.Client(url, key), uhpkit.AsyncClient(url, key)
        peer = openai.OpenAI(base_url=f"{url}/v1", api_key=key).responses
        async_peer = openai.AsyncOpenAI(base_url=f"{url}/v1", api_key=key).responses

        async def async_stream(prompt: str) -> uhpkit.AsyncStream:
            return async_ours.stream(prompt)

        # `create` is the SDK's cheapest way to read: its `stream` also builds the response.
        targets_met = [
            await compare(
                "blocking",
                blocking_reader(ours.stream),
                blocking_reader(lambda prompt: peer.create(input=prompt, stream=True)),
            ),
            await compare(
                "asynchronous",
                async_reader(async_stream),
                async_reader(lambda text: async_peer.create(input=text, stream=True)),
            ),
        ]
        short, long = measure_memory(ours, EVENTS), measure_memory(ours, MANY_EVENTS)
    added = long.output - short.output
    print(f"peak for a byte of output: {(long.peak - short.peak) / added:.2f}")
    return all(
        [
            *targets_met,
            report_target("growth during deltas", long.deltas / short.deltas, 1.5),
            report_target(
                "kept for a byte of output", (long.kept - short.kept) / added, 1.1
            ),
        ]
    )


if __name__ == "__main__":
    sys.exit(not asyncio.run(main()))
