"""Both clients against our own server, through a proxy that breaks their requests."""

import asyncio
import json
import os
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import httpx2
import pytest

import uhpkit
from tests.support import scripted
from tests.support.faulty_proxy import KINDS, Trial, proxying
from tests.support.processes import KEY, ServerProcess

SEEDS = range(1000)
AT_ONCE = 32
# Looking for certificates and proxies would cost more than the run itself.
PLAIN = {"timeout": 60, "verify": False, "trust_env": False}
ENDINGS = {
    "completed": [],
    "failed": [["fail", "It broke."]],
    "incomplete": [["incomplete", "max_steps"]],
}


class Job:
    """What a seed asks of the client, and what should come of it."""

    def __init__(self, seed):
        rng = random.Random(seed)
        self.trial = Trial(seed)
        self.is_streamed = rng.random() < 0.7
        self.store = rng.random() < 0.85
        self.status = rng.choice(["completed", "completed", *ENDINGS])
        count, opening = rng.randint(1, 12), f"Trial {seed}: naïve 🌊\n"
        self.text = opening + "".join(f"{number} " for number in range(count))
        self.prompt = scripted.script(
            ["text", opening],
            *rng.choice([[], [["call", "look", "c1"], ["result", "seen", "c1"]]]),
            # A slow task is still running when its client comes back.
            ["count", count, rng.choice([0, 0.02])],
            *ENDINGS[self.status],
        )


class Outcome(NamedTuple):
    final: object
    events: list | None


def blocking(url, jobs):
    def carry_out(job):
        hooks = {"request": [job.trial.mark]}
        with httpx2.Client(event_hooks=hooks, **PLAIN) as http:
            client = uhpkit.Client(url, KEY, backoff=0.002, http_client=http)
            if not job.is_streamed:
                return Outcome(client.run(job.prompt, store=job.store), None)
            with client.stream(job.prompt, store=job.store) as stream:
                events = list(stream)
                return Outcome(stream.final_response(), events)

    with ThreadPoolExecutor(AT_ONCE) as pool:
        return list(pool.map(carry_out, jobs))


def asynchronous(url, jobs):
    room = asyncio.Semaphore(AT_ONCE)

    async def carry_out(job):
        hooks = {"request": [job.trial.async_mark]}
        http = httpx2.AsyncClient(event_hooks=hooks, **PLAIN)
        async with room, http:
            client = uhpkit.AsyncClient(url, KEY, backoff=0.002, http_client=http)
            if not job.is_streamed:
                return Outcome(await client.run(job.prompt, store=job.store), None)
            async with client.stream(job.prompt, store=job.store) as stream:
                events = [event async for event in stream]
                return Outcome(await stream.final_response(), events)

    async def carry_out_all():
        return await asyncio.gather(*map(carry_out, jobs))

    return asyncio.run(carry_out_all())


def stored_events(http, job):
    """Read by key, which also leads to a response that has no address."""
    [key] = job.trial.keys
    body = {"input": job.prompt, "stream": True, "store": job.store}
    answer = http.post("/v1/responses", json=body, headers={"idempotency-key": key})
    lines = answer.text.split("\n")
    return [json.loads(line[5:]) for line in lines if line.startswith("data:")]


def note_start(prompt):
    with open(os.environ["STARTS_FILE"], "a") as starts:
        starts.write(f"{prompt}\n")


async def counting_agent(task):
    note_start(task.prompt)
    async for update in scripted.agent(task):
        yield update


@pytest.mark.parametrize("client", [blocking, asynchronous])
def test_every_task_runs_once_and_arrives_whole(client, tmp_path, monkeypatch):
    monkeypatch.setenv("STARTS_FILE", str(starts := tmp_path / "starts"))
    jobs = [Job(seed) for seed in SEEDS]
    with ServerProcess(tmp_path, "tests.client.test_faults:counting_agent") as server:
        with proxying(server.url) as proxy:
            outcomes = client(proxy.url, jobs)
        counts = Counter(starts.read_text().splitlines())
        assert [job.trial.seed for job in jobs if counts[job.prompt] != 1] == []
        headers = {"authorization": f"Bearer {KEY}"}
        with httpx2.Client(base_url=server.url, headers=headers, **PLAIN) as http:
            records = [stored_events(http, job) for job in jobs]

    for job, (final, events), stored in zip(jobs, outcomes, records, strict=True):
        seed = f"seed {job.trial.seed}"
        assert (final.status, final.output_text) == (job.status, job.text), seed
        assert final.model_dump(mode="json") == stored[-1]["response"], seed
        if job.is_streamed:
            assert [each.model_dump(mode="json") for each in events] == stored, seed
    for kind in KINDS:
        assert proxy.occurred["tasks", kind] >= 100, kind
        assert proxy.occurred["discovery", kind], kind
