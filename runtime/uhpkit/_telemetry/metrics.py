"""A server's Prometheus metrics. No label names a principal or an object."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from prometheus_client import PROCESS_COLLECTOR, Counter, Histogram, Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector, CollectorRegistry

_BUCKETS = (0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 300)


class ClusterStats(NamedTuple):
    """The whole cluster, as a replica last saw it."""

    workers_alive: int
    jobs_waiting: int


class Metrics(Collector):
    """The numbers of one app or worker, of which a process can have several."""

    def __init__(self, storage_failures: Callable[[], int]) -> None:
        self._storage_failures = storage_failures
        self._registry = CollectorRegistry()
        histogram = Histogram(
            "uhpkit_request_seconds",
            "Time until an answer starts.",
            ["operation", "status"],
            buckets=_BUCKETS,
            registry=self._registry,
        )
        # Every task counts here, so labels are looked up once, and gauges take no lock.
        self.request_seconds = cache(histogram.labels)
        self.ended_tasks = self._by_status("uhpkit_tasks", "Tasks that ended here.")
        self.ended_builds = self._by_status("uhpkit_builds", "Builds that ended here.")
        self.input_tokens = self.output_tokens = 0
        self.open_requests = 0
        self.open_tasks = 0
        self.waiting_tasks = 0
        """Those of the open tasks that wait for their turn."""
        self.cluster: ClusterStats | None = None
        """Only a replica has these."""

    def _by_status(self, name: str, description: str) -> Callable[[str], Counter]:
        counter = Counter(name, description, ["status"], registry=self._registry)
        return cache(counter.labels)

    def collect(self) -> Iterator[Metric]:
        """Yield every metric, for a scrape."""
        yield from map(_keep_released_series, self._registry.collect())
        yield GaugeMetricFamily(
            "uhpkit_requests_open",
            "Requests being answered, streams too.",
            self.open_requests,
        )
        yield GaugeMetricFamily(
            "uhpkit_tasks_running",
            "Tasks that run here.",
            self.open_tasks - self.waiting_tasks,
        )
        yield GaugeMetricFamily(
            "uhpkit_tasks_waiting",
            "Tasks that wait here for their turn.",
            self.waiting_tasks,
        )
        yield CounterMetricFamily(
            "uhpkit_storage_failures",
            "Steps that the database failed.",
            self._storage_failures(),
        )
        tokens = CounterMetricFamily(
            "uhpkit_tokens", "Tokens of the tasks that ended here.", labels=["kind"]
        )
        tokens.add_metric(["input"], self.input_tokens)
        tokens.add_metric(["output"], self.output_tokens)
        yield tokens
        if self.cluster:
            alive, waiting = self.cluster
            yield GaugeMetricFamily(
                "uhpkit_workers_alive", "Workers with a fresh heartbeat.", alive
            )
            yield GaugeMetricFamily(
                "uhpkit_jobs_waiting", "Jobs that no worker has yet.", waiting
            )
        yield from PROCESS_COLLECTOR.collect()


def _keep_released_series(metric: Metric) -> Metric:
    """Drop the library's `_created` series, and keep `le="10"`, which queries may name."""
    metric.samples = [s for s in metric.samples if not s.name.endswith("_created")]
    for sample in metric.samples:
        if "le" in sample.labels:
            sample.labels["le"] = sample.labels["le"].removesuffix(".0")
    return metric
