from prometheus_client import generate_latest

from uhpkit._telemetry.metrics import ClusterStats, Metrics


def test_a_scrape_has_just_the_released_series():
    metrics = Metrics(lambda: 3)
    metrics.request_seconds.labels("getResponse", 200).observe(2.5)
    metrics.ended_tasks.labels("completed").inc()
    metrics.ended_builds.labels("failed").inc()
    metrics.cluster = ClusterStats(workers_alive=2, jobs_waiting=5)
    lines = generate_latest(metrics).decode().splitlines()
    request = 'operation="getResponse",status="200"'
    counts = dict.fromkeys(["0.005", "0.025", "0.1", "0.5"], 0.0)
    counts |= dict.fromkeys(["2.5", "10", "60", "300", "+Inf"], 1.0)
    assert {each for each in lines if each.startswith("uhpkit_")} == {
        *(
            f'uhpkit_request_seconds_bucket{{le="{bound}",{request}}} {count}'
            for bound, count in counts.items()
        ),
        f"uhpkit_request_seconds_count{{{request}}} 1.0",
        f"uhpkit_request_seconds_sum{{{request}}} 2.5",
        'uhpkit_tasks_total{status="completed"} 1.0',
        'uhpkit_builds_total{status="failed"} 1.0',
        "uhpkit_requests_open 0.0",
        "uhpkit_tasks_running 0.0",
        "uhpkit_storage_failures_total 3.0",
        "uhpkit_workers_alive 2.0",
        "uhpkit_jobs_waiting 5.0",
    }
