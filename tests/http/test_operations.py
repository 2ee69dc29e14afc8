"""Probes, logs, metrics and CORS."""

import json
import re
import subprocess

import httpx2
import pytest
from prometheus_client.parser import text_string_to_metric_families

import uhpkit
from tests.support.generating import uhpkit as command
from tests.support.processes import KEY, SCRIPTED, ServerProcess
from tests.support.scripted import script
from tests.support.serving import wait_for
from tests.support.wire import Wire

ORIGIN = "https://app.example"


async def careless(task):
    yield uhpkit.Text("a private answer")
    raise ValueError(f"cannot do {task.prompt}")


def lines_of(server, count, **wanted):
    def found():
        text = server.log.read_text().rpartition("\n")[0]
        lines = [json.loads(each) for each in text.splitlines() if each.startswith("{")]
        lines = [each for each in lines if wanted.items() <= each.items()]
        return len(lines) >= count and lines

    return wait_for(found)


def samples(text):
    families = text_string_to_metric_families(text)
    return {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}


def test_a_draining_server_is_alive_and_not_ready(tmp_path):
    with ServerProcess(tmp_path, SCRIPTED) as server:
        wire = server.wire
        assert [wire.probe(p).status_code for p in ("/healthz", "/readyz")] == [
            200,
            200,
        ]
        wire.run(script(["sleep", 60]), background=True)
        server.process.terminate()
        wait_for(lambda: wire.probe("/readyz").json() == {"status": "draining"})
        assert [wire.probe(p).status_code for p in ("/healthz", "/readyz")] == [
            200,
            503,
        ]


def test_logs_have_ids_and_no_secrets_or_content(tmp_path):
    with ServerProcess(tmp_path, "tests.http.test_operations:careless") as server:
        wire, body = server.wire, {"input": "a private prompt"}
        response = wire.ok(
            "POST", "/v1/responses", json=body, headers={"x-request-id": "r-1"}
        )
        session = response["metadata"]["session_id"]
        link = wire.ok("POST", f"/v1/sessions/{session}/share")
        odd = wire.get(link["url"], headers={"x-request-id": 'a"b c'}).headers[
            "x-request-id"
        ]
        assert lines_of(server, 1, request_id=odd)[0]["operation"] == "getSharedSession"
        error, ending, request = lines_of(
            server, 3, request_id="r-1", response_id=response["id"], session_id=session
        )
        assert "ValueError: cannot do <prompt>" in error["exception"]
        assert (ending["status"], request["status"]) == ("failed", 200)
        assert not re.search(f"private|{KEY}|{link['id']}", server.log.read_text())


def test_text_logs_hold_no_terminal_escape(tmp_path):
    with ServerProcess(tmp_path, log_format="text") as server:
        server.wire.get("/v1/sessions/a%1B[2J%0Ab")
        wait_for(lambda: r"session_id=a\x1b[2J\nb" in server.log.read_text())


def test_a_log_that_nobody_reads_stalls_no_request(tmp_path):
    server = ServerProcess(tmp_path, SCRIPTED)
    command_line = [*server.command, f"--set=api_key={KEY}"]
    with subprocess.Popen(command_line, stderr=subprocess.PIPE, text=True) as process:
        try:
            with Wire(process.stderr.readline().split()[-1], KEY) as wire:
                for _ in range(30):
                    assert wire.run(script(["raise", "x" * 5000]))["status"] == "failed"
        finally:
            process.kill()


def test_metrics_are_off_the_public_port(tmp_path):
    with ServerProcess(tmp_path, SCRIPTED, metrics_port=0) as server:
        server.wire.run("hi"), server.wire.run(script(["sleep", 60]), background=True)
        assert server.wire.probe("/metrics").status_code == 404
        port = lines_of(server, 1, message="serving metrics")[0]["port"]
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


@pytest.mark.parametrize(
    ("listed", "allowed"),
    [("", None), ("https://b.example", None), (ORIGIN, ORIGIN), ("*", "*")],
)
def test_only_listed_origins_may_call_from_a_browser(start, listed, allowed):
    wire = start(cors_origins=listed)
    asking = {"origin": ORIGIN, "access-control-request-method": "POST"}
    asking["access-control-request-headers"] = "authorization, uhp-version"
    preflight = httpx2.options(wire.base_url.join("/v1/responses"), headers=asking)
    refused = wire.get("/v1/sessions/absent", headers={"origin": ORIGIN})
    for answer in (preflight, refused):
        assert answer.headers.get("access-control-allow-origin") == allowed
    if allowed:
        assert "authorization" in preflight.headers["access-control-allow-headers"]
        assert "UHP-Version" in refused.headers["access-control-expose-headers"]


def test_a_worker_needs_a_database(tmp_path):
    result = command("worker", "--data-dir", tmp_path)
    assert result.exit_code == 2 and "--database" in result.stderr
