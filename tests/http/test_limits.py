"""Limits on a request's size, and on what a principal may use."""

import json

from tests.support.scripted import script
from tests.support.wire import Wire, refusal, text_of

SLOW = script(["text", "started"], ["sleep", 60])


def test_a_large_body_is_refused_with_or_without_a_length(start):
    wire = start(max_body_bytes=1000)
    body = json.dumps({"input": "x" * 1000}).encode()
    for content in (body, iter([body[:600], body[600:]])):
        assert wire.post("/v1/responses", content=content).status_code == 413
    assert wire.run("x" * 900)["status"] == "completed"


def test_deep_json_is_refused(start):
    wire = start(max_json_depth=8)
    for depth, status in ((4, 200), (9, 400), (100_000, 400)):
        body = '{"input": "x", "metadata": {"a": ' + "[" * depth + "]" * depth + "}}"
        assert wire.post("/v1/responses", content=body).status_code == status


def test_a_large_file_is_refused_whole(start, data_dir):  # FILE-2 AUTH-5
    wire = start(max_upload_bytes=100)
    for answer in (
        wire.post("/v1/files", files={"file": ("a", b"x" * 101)}),
        wire.submit([{"type": "input_file", "file_data": "data:," + "x" * 101}]),
    ):
        assert refusal(answer) == (413, "file_too_large")
        assert answer.json()["error"]["detail"]["max_bytes"] == 100
    assert not list((data_dir / "uploads").iterdir())
    assert (
        wire.ok("POST", "/v1/files", files={"file": ("a", b"x" * 100)})["bytes"] == 100
    )


def test_too_much_output_ends_a_task_and_keeps_the_start(start):
    response = start(max_output_bytes=5000).run(script(["count", 100_000, 0]))
    assert response["incomplete_details"]["reason"] == "max_output_bytes"
    assert text_of(response).startswith("0 1 2 ")
    assert len(text_of(response)) <= 5000


def test_a_request_cannot_raise_the_time_limit(start):  # AUTH-5
    response = start(max_task_seconds=0.5).run(SLOW, timeout_seconds=600)
    assert (response["status"], text_of(response)) == ("incomplete", "started")


def test_running_tasks_are_limited_for_each_principal(start, token):
    wire = start(max_running_tasks=1)
    live = wire.run(SLOW, background=True, key="once")
    refused = wire.submit("x")
    assert refusal(refused) == (429, "rate_limited")
    assert int(refused.headers["retry-after"]) >= 1
    assert wire.run(SLOW, background=True, key="once")["id"] == live["id"]
    with Wire(wire.base_url, token) as guest:
        assert guest.run("x")["status"] == "completed"
    wire.ok("POST", f"/v1/responses/{live['id']}/cancel")
    assert wire.run("x")["status"] == "completed"


def test_the_request_rate_is_limited_for_each_principal(start, token):
    wire = start(max_requests_per_minute=2)
    *allowed, refused = (wire.get("/v1/models") for _ in range(3))
    assert [each.status_code for each in allowed] == [200, 200]
    assert refusal(refused) == (429, "rate_limited")
    assert 1 <= int(refused.headers["retry-after"]) <= 30
    with Wire(wire.base_url, token) as guest:
        assert guest.get("/v1/models").status_code == 200


def test_deleting_a_session_frees_its_storage(start):
    wire = start(max_storage_bytes=100_000)
    file = [{"type": "input_file", "file_data": "data:," + "x" * 30_000}]
    session = wire.run(file)["metadata"]["session_id"]
    upload = {"file": ("a", b"x" * 80_000)}
    for answer in (wire.submit("x" * 80_000), wire.post("/v1/files", files=upload)):
        assert refusal(answer) == (429, "quota_exhausted")
    wire.ok("DELETE", f"/v1/sessions/{session}")
    assert wire.ok("POST", "/v1/files", files=upload)["bytes"] == 80_000
