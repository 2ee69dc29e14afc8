"""This process's Prometheus metrics. No label names a principal or an object."""

import collections
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from itertools import accumulate

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Metric,
    ProcessCollector,
)
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

_BOUNDS = (0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 300)


class _Frequent(Collector):
    """What every request counts. One thread does so, and needs none of the usual locks."""

    def __init__(self) -> None:
        self.ended_tasks: collections.Counter[str] = collections.Counter()
        # A count for each bucket, and then the sum.
        self._requests: dict[tuple[str, int], list[float]] = collections.defaultdict(
            lambda: [0] * (len(_BOUNDS) + 2)
        )

    def time_request(self, operation: str, status: int, seconds: float) -> None:
        row = self._requests[operation, status]
        row[bisect_left(_BOUNDS, seconds)] += 1
        row[-1] += seconds

    def collect(self) -> Iterator[Metric]:
        requests = HistogramMetricFamily(
            "uhpkit_request_seconds",
            "Time until an answer starts.",
            labels=["operation", "status"],
        )
        for labels, (*counts, total) in self._requests.items():
            buckets = zip([*map(str, _BOUNDS), "+Inf"], accumulate(counts), strict=True)
            requests.add_metric([*map(str, labels)], list(buckets), total)
        tasks = CounterMetricFamily(
            "uhpkit_tasks", "Tasks that this process ended.", labels=["status"]
        )
        for status, count in self.ended_tasks.items():
            tasks.add_metric([status], count)
        yield from (requests, tasks)


REGISTRY = CollectorRegistry()
REGISTRY.register(FREQUENT := _Frequent())
ProcessCollector(registry=REGISTRY)
BUILDS = Counter(
    "uhpkit_builds", "Builds that this process ended.", ["status"], registry=REGISTRY
)
OPEN_REQUESTS = Gauge(
    "uhpkit_requests_open", "Requests being answered, streams too.", registry=REGISTRY
)
RUNNING_TASKS = Gauge(
    "uhpkit_tasks_running", "Tasks that run in this process.", registry=REGISTRY
)
STORAGE_FAILURES = Counter(
    "uhpkit_storage_failures", "Steps that the database failed.", registry=REGISTRY
)


@cache
def cluster() -> tuple[Gauge, Gauge]:
    """Made on first use, as a single server has neither."""
    return (
        Gauge(
            "uhpkit_workers_alive", "Workers with a fresh heartbeat.", registry=REGISTRY
        ),
        Gauge("uhpkit_jobs_waiting", "Jobs that no worker has yet.", registry=REGISTRY),
    )
