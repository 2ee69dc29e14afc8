"""The ledger counts each task once, however it ends and whatever is deleted afterwards."""

import json
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

import uhpkit
from tests.support import scripted
from tests.support.cluster import Cluster
from tests.support.processes import SCRIPTED, ServerProcess
from tests.support.scripted import script
from tests.support.servers import on_each_deployment
from tests.support.serving import wait_for
from tests.support.usage import BOTH_STORES, counted, ledger, spend
from tests.support.wire import Wire, text_of
from uhpkit._store import tasks
from uhpkit._store.database import StorageFailed


def reported(responses):
    total = Counter(tasks=len(responses))
    for usage in filter(None, (each["usage"] for each in responses)):
        total.update({name: usage[name] for name in ("input_tokens", "output_tokens")})
    return total


def read(wire, response):
    return wire.ok("GET", f"/v1/responses/{response['id']}")


def ended(wire, response):
    wait_for(lambda: read(wire, response)["status"] != "in_progress", 60)
    return read(wire, response)


def running(wire, tokens, then=("sleep", 600), **fields):
    """A task that has committed its usage, and goes on."""
    steps = script(["usage", tokens, 1], ["text", "so far"], then)
    response = wire.run(steps, background=True, **fields)
    wait_for(lambda: text_of(read(wire, response)))
    return response | {"usage": {"input_tokens": tokens, "output_tokens": 1}}


def scrape(wire):
    return wire.probe("/metrics", authorization="Bearer m").text


def delete_session(wire, response):
    wire.ok("DELETE", f"/v1/sessions/{response['metadata']['session_id']}")


def end_tasks_in_every_way(wire, folder):
    """Return their responses. Each has its own power of two, so a sum tells what is off."""
    history = [{"role": role, "content": "x"} for role in ("user", "assistant") * 2]
    own_turn = {"role": "user", "content": script(["usage", 2, 1])}
    first = spend(wire, 1, key="once")
    responses = [
        first,
        wire.run([*history, own_turn]),
        wire.run(script(["usage", 4, 1], ["fail", "no"])),
        wire.run(script(["usage", 8, 1], ["sleep", 600]), timeout_seconds=1),
        spend(wire, 16, store=False),
        spend(wire, 32, previous_response_id=first["id"]),
        wire.run(script(["usage", 64, 1], ["text", "large " * 100_000])),
        wire.run(script(["usage", 128, 1], ["ask", {"question": "Which?"}])),
        wire.run("no usage"),
    ]
    assert spend(wire, 1, key="once") == first
    cancelled = running(wire, 256)
    wire.ok("POST", f"/v1/responses/{cancelled['id']}/cancel")
    responses.append(ended(wire, cancelled))
    responses.append(running(wire, 512, ("await_file", str(folder / "go"))))
    wire.ok("DELETE", f"/v1/responses/{responses[-1]['id']}")
    (folder / "go").touch()
    responses.append(running(wire, 1024))
    delete_session(wire, responses[-1])
    wire.ok("DELETE", f"/v1/responses/{responses[1]['id']}")
    delete_session(wire, first)
    statuses = {each["status"] for each in responses}
    assert statuses >= {"completed", "failed", "incomplete", "cancelled"}
    wait_for(lambda: counted(wire)["tasks"] >= len(responses))
    assert counted(wire) == reported(responses)
    return responses


def test_it_equals_the_responses_after_deletions_and_kills(tmp_path):
    with ServerProcess(tmp_path, SCRIPTED) as server:
        responses = end_tasks_in_every_way(server.wire, tmp_path)
        killed, deleted = running(server.wire, 2048), running(server.wire, 4096)
        server.wire.ok("DELETE", f"/v1/responses/{deleted['id']}")
        server.kill()
        responses += [read(server.start().wire, killed), deleted]
        [line] = server.log_records(1, message="task ended", response_id=killed["id"])
        assert (line["principal"], line["model"]) == ("default", killed["model"])
        assert (line["input_tokens"], line["output_tokens"]) == (2048, 1)
        assert line["error_code"] == responses[-2]["error"]["code"]
        delete_session(server.wire, killed)
        server.kill()
        assert counted(server.start().wire) == reported(responses)
        assert reported(responses)["input_tokens"] == 8191


def test_it_equals_the_responses_after_a_cluster_loses_its_processes(
    tmp_path, postgres
):
    with Cluster(tmp_path, postgres.new_database()) as cluster:
        replica, worker = cluster.start(replicas=1, workers=1)
        responses = end_tasks_in_every_way(replica.wire, tmp_path)
        lost = running(replica.wire, 2048)
        replica.kill()
        wire = replica.launch().ready().wire
        worker.kill()
        responses.append(ended(wire, lost))
        delete_session(wire, lost)
        assert counted(wire) == reported(responses)
        assert reported(responses)["input_tokens"] == 4095
        lines = wait_for(
            lambda: [x for x in replica.log.open() if '"task ended"' in x and "\n" in x]
        )
        line = json.loads(lines[-1])
        assert (line["response_id"], line["input_tokens"]) == (lost["id"], 2048)
        assert line["error_code"] == responses[-1]["error"]["code"]


def test_a_task_whose_events_are_unreadable_keeps_its_usage(tmp_path):
    with ServerProcess(tmp_path, SCRIPTED) as server:
        killed = running(server.wire, 5)
        server.kill()
        with closing(sqlite3.connect(server.data / "store.sqlite3")) as store, store:
            store.execute("UPDATE events SET payloads = x'ff' WHERE first_number >= 0")
        response = read(server.start().wire, killed)
        assert response["output"] == []
        assert counted(server.wire) == reported([response]) == reported([killed])
        assert ledger(server.wire)[0]["harness"] == killed["metadata"]["harness_id"]


@pytest.mark.parametrize("is_deleted_meanwhile", [False, True])
def test_an_ending_that_the_storage_refuses_counts_once(
    start, monkeypatch, tmp_path, is_deleted_meanwhile
):
    def finish(sql, *arguments):
        is_first = working(sql, *arguments)
        if not (tmp_path / "mended").exists():
            raise StorageFailed
        return is_first

    working = tasks.finish
    monkeypatch.setattr(tasks, "finish", finish)
    wire = start(metrics_token="m")
    response = wire.run(script(["usage", 5, 1], ["text", "a"], ["sleep", 0.2]))
    assert response["error"]["code"] == "uhpkit_storage_failed"
    assert not ledger(wire)
    if is_deleted_meanwhile:
        delete_session(wire, response)
    (tmp_path / "mended").touch()
    wait_for(lambda: "uhpkit_tasks_running 0" in scrape(wire))
    assert counted(wire) == reported([response])
    assert response["usage"]["input_tokens"] == 5


@on_each_deployment
def test_a_row_has_the_harness_the_model_and_the_seconds(wire):
    response = wire.run(script(["usage", 3, 4], ["sleep", 0.2]))
    [row] = ledger(wire)
    assert row["harness"] == response["metadata"]["harness_id"]
    assert (row["principal"], row["model"]) == ("default", response["model"])
    assert 0.19 <= row["seconds"] < 100


def test_a_killed_task_keeps_the_seconds_that_it_had_stored(tmp_path):
    with ServerProcess(tmp_path, SCRIPTED) as server:
        steps = script(["sleep", 1.1], ["text", "late"], ["sleep", 600])
        response = server.wire.run(steps, background=True)
        wait_for(lambda: text_of(read(server.wire, response)))
        server.kill()
        assert ledger(server.start().wire)[0]["seconds"] >= 1


@BOTH_STORES
def test_text_that_a_caller_sends_as_a_model_is_not_kept(start):
    wire = start(uhpkit.Base(scripted.agent, name="any", any_model=True))
    kept = ["gpt-5.1", "us.anthropic.claude-v1:0", "@cf/meta/llama", "opus[1m]"]
    others = ["my secret plan", "x" * 101, "=1+1", "a\x1b[2J", "sk-" + "aB3dE6g9" * 4]
    for model in kept + others:
        assert spend(wire, 1, model=model)["model"] == model
    tasks_by_model = {row["model"]: row["tasks"] for row in ledger(wire)}
    assert tasks_by_model == dict.fromkeys(kept, 1) | {"(other)": len(others)}


@BOTH_STORES
def test_an_absurd_count_stops_no_later_task(start):
    wire = start()
    for _ in range(2):
        steps = script(*[["usage", 2**63 - 1, 1]] * 2)
        assert wire.run(steps)["status"] == "completed"
    assert counted(wire) == {"tasks": 2, "input_tokens": 10**15, "output_tokens": 4}


def test_metrics_count_tokens(start):
    wire = start(metrics_token="m")
    spend(wire, 3), spend(wire, 4, store=False)
    lines = scrape(wire).splitlines()
    assert [each for each in lines if each.startswith("uhpkit_tokens")] == [
        'uhpkit_tokens_total{kind="input"} 7.0',
        'uhpkit_tokens_total{kind="output"} 2.0',
    ]


@BOTH_STORES
def test_a_published_harness_is_counted_under_its_id_for_each_principal(start, token):
    wire = start(harnesses={"company": {"base": "agent"}})
    with Wire(str(wire.base_url), token) as guest:
        for caller, tokens in ((wire, 3), (guest, 4)):
            response = spend(caller, tokens, metadata={"harness_id": "company"})
            [row] = ledger(caller)
            assert row["harness"] == response["metadata"]["harness_id"]
            assert row["input_tokens"] == tokens
