"""This process's Prometheus metrics. No label names a principal or an object."""

from collections.abc import Callable
from functools import cache

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
)

REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)

_REQUESTS = Histogram(
    "uhpkit_request_seconds",
    "Time until an answer starts.",
    ["operation", "status"],
    buckets=(0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 300),
    registry=REGISTRY,
)
_TASKS = Counter(
    "uhpkit_tasks", "Tasks that this process ended.", ["status"], registry=REGISTRY
)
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
def request_timer(operation: str, status: int) -> Callable[[float], None]:
    return _REQUESTS.labels(operation, status).observe


@cache
def ended_tasks(status: str) -> Counter:
    return _TASKS.labels(status)


@cache
def cluster() -> tuple[Gauge, Gauge]:
    """Made on first use, as a single server has neither."""
    return (
        Gauge(
            "uhpkit_workers_alive", "Workers with a fresh heartbeat.", registry=REGISTRY
        ),
        Gauge("uhpkit_jobs_waiting", "Jobs that no worker has yet.", registry=REGISTRY),
    )
