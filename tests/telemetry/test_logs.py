"""What a server logs, and what it keeps out of its logs."""

import logging
import os
import re
import subprocess
import traceback

import uhpkit
from tests.support.processes import KEY, SCRIPTED, ServerProcess
from tests.support.scripted import script
from tests.support.serving import wait_for
from tests.support.wire import Wire
from uhpkit import Text


async def careless(task):
    yield uhpkit.Text("a private answer")
    raise ValueError(f"cannot do {task.prompt}")


def test_logs_have_ids_and_no_secrets_or_content(tmp_path):
    with ServerProcess(tmp_path, f"{__name__}:{careless.__name__}") as server:
        wire, body = server.wire, {"input": "a private prompt"}
        response = wire.ok(
            "POST", "/v1/responses", json=body, headers={"x-request-id": "r-1"}
        )
        session = response["metadata"]["session_id"]
        link = wire.ok("POST", f"/v1/sessions/{session}/share")
        odd = wire.get(link["url"], headers={"x-request-id": 'a"b c'}).headers[
            "x-request-id"
        ]
        assert (
            server.log_records(1, request_id=odd)[0]["operation"] == "getSharedSession"
        )
        error, ending, request = server.log_records(
            3, request_id="r-1", response_id=response["id"], session_id=session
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


def test_a_hosts_log_handlers_get_no_credentials(start, caplog, monkeypatch):  # AUTH-3
    async def agent(task):
        yield Text("So far")
        cause = OSError(f"refused {task.mcp_servers[0].headers}")
        raise RuntimeError(f"bad key {os.environ['MODEL_API_KEY']}") from cause

    monkeypatch.setenv("MODEL_API_KEY", "secret-of-the-server")
    headers = {"authorization": "Bearer secret-of-the-caller"}
    server = {"name": "pier", "url": "https://a.invalid", "headers": headers}
    wire = start(agent)
    harness = wire.ok(
        "POST", "/v1/harnesses", json={"base": "agent", "mcp_servers": [server]}
    )
    wire.run("Hi", metadata={"harness_id": harness["id"]})
    [record] = [each for each in caplog.records if each.levelno == logging.ERROR]
    seen = "".join(traceback.format_exception(*record.exc_info)) + repr(vars(record))
    assert "RuntimeError: bad key <hidden>" in seen and "OSError: refused" in seen
    assert "secret-of" not in seen
