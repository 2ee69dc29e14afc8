"""A server's Prometheus metrics. No label names a principal or an object."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate
from typing import NamedTuple

from prometheus_client import PROCESS_COLLECTOR, Metric
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
)
from prometheus_client.registry import Collector

_BOUNDS = (0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 300)


class ClusterStats(NamedTuple):
    workers_alive: int
    jobs_waiting: int


class Metrics(Collector):
    """The numbers of one app or worker, of which a process can have several.

    Only its event loop counts, so the library's locked metrics would be wasted time.
    """

    def __init__(self, storage_failures: Callable[[], int]) -> None:
        self.open_requests = 0
        self.running_tasks = 0
        self.ended_tasks: Counter[str] = Counter()
        self.ended_builds: Counter[str] = Counter()
        self.cluster: ClusterStats | None = None
        """Only a replica has these."""
        self._storage_failures = storage_failures
        # A count for each bucket, and then the sum.
        self._requests: dict[tuple[str, int], list[float]] = defaultdict(
            lambda: [0] * (len(_BOUNDS) + 2)
        )

    def time_request(self, operation: str, status: int, seconds: float) -> None:
        row = self._requests[operation, status]
        row[bisect_left(_BOUNDS, seconds)] += 1
        row[-1] += seconds

    def collect(self) -> Iterator[Metric]:
        yield self._request_seconds()
        yield _by_status("uhpkit_tasks", "Tasks that ended here.", self.ended_tasks)
        yield _by_status("uhpkit_builds", "Builds that ended here.", self.ended_builds)
        yield GaugeMetricFamily(
            "uhpkit_requests_open",
            "Requests being answered, streams too.",
            self.open_requests,
        )
        yield GaugeMetricFamily(
            "uhpkit_tasks_running", "Tasks that run here.", self.running_tasks
        )
        yield CounterMetricFamily(
            "uhpkit_storage_failures",
            "Steps that the database failed.",
            self._storage_failures(),
        )
        if self.cluster:
            alive, waiting = self.cluster
            yield GaugeMetricFamily(
                "uhpkit_workers_alive", "Workers with a fresh heartbeat.", alive
            )
            yield GaugeMetricFamily(
                "uhpkit_jobs_waiting", "Jobs that no worker has yet.", waiting
            )
        yield from PROCESS_COLLECTOR.collect()

    def _request_seconds(self) -> Metric:
        requests = HistogramMetricFamily(
            "uhpkit_request_seconds",
            "Time until an answer starts.",
            labels=["operation", "status"],
        )
        for labels, (*counts, total) in self._requests.items():
            buckets = zip([*map(str, _BOUNDS), "+Inf"], accumulate(counts), strict=True)
            requests.add_metric([*map(str, labels)], list(buckets), total)
        return requests


def _by_status(name: str, doc: str, counts: Mapping[str, int]) -> Metric:
    family = CounterMetricFamily(name, doc, labels=["status"])
    for status, count in counts.items():
        family.add_metric([status], count)
    return family
