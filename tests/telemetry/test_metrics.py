"""A server's Prometheus metrics, and who may read them."""

import httpx2
from prometheus_client import generate_latest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.processes import KEY, SCRIPTED, ServerProcess
from tests.support.scripted import script
from uhpkit._telemetry.metrics import ClusterStats, Metrics


def samples(text):
    families = text_string_to_metric_families(text)
    return {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}


def test_metrics_are_off_the_public_port(tmp_path):
    with ServerProcess(tmp_path, SCRIPTED, metrics_port=0) as server:
        server.wire.run("hi")
        server.wire.run(script(["sleep", 60]), background=True)
        assert server.wire.probe("/metrics").status_code == 404
        port = server.log_records(1, message="serving metrics")[0]["port"]
        found = samples(httpx2.get(f"http://127.0.0.1:{port}/metrics").text)
    assert found["uhpkit_request_seconds_count", "createResponse", "200"] == 2
    assert (
        found["uhpkit_tasks_total", "completed"] == found["uhpkit_tasks_running",] == 1
    )


def test_each_app_in_a_process_has_its_own_metrics(start, tmp_path):
    busy = start(metrics_token="scraper")
    idle = start(metrics_token="scraper", data_dir=tmp_path / "other")
    busy.run("hi")
    with busy.streamed(script(["sleep", 60])):
        counted = [
            samples(each.probe("/metrics", authorization="Bearer scraper").text)
            for each in (busy, idle)
        ]
    names = [("uhpkit_tasks_running",), ("uhpkit_requests_open",)]
    names += [("uhpkit_tasks_total", "completed")]
    assert [[each.get(name, 0) for name in names] for each in counted] == [
        [1] * 3,
        [0] * 3,
    ]


def test_metrics_on_the_public_port_need_their_own_token(start):
    wire = start(metrics_token="scraper")
    for token, status in (("", 401), (KEY, 401), ("scraper", 200)):
        answer = wire.probe("/metrics", authorization=f"Bearer {token}".strip())
        assert (answer.status_code, "uhpkit_tasks" in answer.text) == (
            status,
            status == 200,
        )


def test_a_scrape_has_just_the_released_series():
    metrics = Metrics(lambda: 3)
    metrics.request_seconds("getResponse", 200).observe(2.5)
    metrics.ended_tasks("completed").inc()
    metrics.ended_builds("failed").inc()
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
        'uhpkit_tokens_total{kind="input"} 0.0',
        'uhpkit_tokens_total{kind="output"} 0.0',
        "uhpkit_requests_open 0.0",
        "uhpkit_tasks_running 0.0",
        "uhpkit_tasks_waiting 0.0",
        "uhpkit_storage_failures_total 3.0",
        "uhpkit_workers_alive 2.0",
        "uhpkit_jobs_waiting 5.0",
    }
