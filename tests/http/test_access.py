import json

from starlette.applications import Starlette
from starlette.routing import Mount

from tests.support.generating import uhpkit
from tests.support.processes import KEY
from tests.support.scripted import agent, script
from tests.support.serving import serving
from tests.support.wire import Wire, refusal, text_of
from uhpkit import create_app
from uhpkit_api.plugins import MANIFEST_SCHEMA
from uhpkit_api.server import OPERATIONS

SLOW = script(["text", "started"], ["sleep", 60])
ABSENT = ("environments", "memories")
SERVED = [each for each in OPERATIONS if not (each.public or each.capability in ABSENT)]


def call(wire, operation, ids):
    body = {"base": "agent"} if operation.method == "PUT" else None
    return wire.request(operation.method, operation.path.format(**ids), json=body)


def ids_of(wire):
    """One of everything, in a session whose second task is still running."""
    config = {"base": "agent", "skills": [{"name": "s", "content": "# S"}]}
    manifest = json.dumps({"$schema": MANIFEST_SCHEMA, "name": "p"})
    config["plugins"] = [{"files": [{"path": "plugin.json", "content": manifest}]}]
    harness = {"harness_id": wire.ok("POST", "/v1/harnesses", json=config)["id"]}
    first = wire.run(script(["write", "a", "x"]), metadata=harness)
    session = first["metadata"]["session_id"]
    wire.ok("POST", f"/v1/sessions/{session}/share")
    [file] = wire.ok("GET", f"/v1/sessions/{session}/files")["files"]
    live = wire.run(SLOW, background=True, previous_response_id=first["id"])
    return harness | {
        "skill_name": "s",
        "plugin_name": "p",
        "session_id": session,
        "response_id": live["id"],
        "container_id": file["container_id"],
        "file_id": file["id"],
    }


def test_discovery_is_public_and_claims_what_works(wire):  # VER-3 VER-4 VER-5
    with Wire(wire.base_url) as anonymous:
        found = anonymous.ok("GET", "/v1/uhp")
    assert found == wire.ok("GET", "/v1/uhp")
    assert found["conformance_class"] == "full"
    needed = "streaming sessions cancellation files_input files_output session_listing"
    for name in (
        *needed.split(),
        "harness_management",
        "session_sharing",
        "idempotency",
    ):
        assert found["capabilities"][name] is True
    assert found["capabilities"]["plugins"] is True
    assert found["capabilities"]["environments"] is False


def test_each_listed_version_is_served_and_no_other(wire):  # VER-1 VER-2
    found = wire.ok("GET", "/v1/uhp")
    assert wire.get("/v1/absent").headers["uhp-version"] == found["default_version"]
    for version in found["versions"]:
        wire.headers["uhp-version"] = version
        for answer in (
            wire.get("/v1/uhp"),
            wire.get("/v1/harnesses"),
            wire.submit("x"),
        ):
            assert (answer.status_code, answer.headers["uhp-version"]) == (200, version)
    wire.headers["uhp-version"] = "1999-01-01"
    for answer in (wire.get("/v1/uhp"), wire.submit("x")):
        assert refusal(answer) == (400, "unsupported_protocol_version")
        assert answer.json()["error"]["detail"]["supported"] == found["versions"]


def test_every_private_operation_needs_a_good_token(wire):  # AUTH-1
    ids = ids_of(wire)
    for token, code in ((None, "missing_credential"), ("wrong", "invalid_credential")):
        with Wire(wire.base_url, token) as caller:
            for operation in SERVED:
                assert refusal(call(caller, operation, ids)) == (401, code), operation


def test_another_principals_objects_look_absent(wire, token):  # AUTH-2
    ids = ids_of(wire)
    absent = {name: f"{value[:-4]}zzzz" for name, value in ids.items()}
    upload = wire.ok("POST", "/v1/files", files={"file": ("a", b"x")})
    live = f"/v1/responses/{ids['response_id']}"
    with Wire(wire.base_url, token) as guest:
        for operation in (each for each in SERVED if "{" in each.path):
            theirs, nothing = call(guest, operation, ids), call(
                guest, operation, absent
            )
            assert (theirs.status_code, theirs.text) == (404, nothing.text), operation
        for answer in (
            guest.get(live, params={"stream": "true"}),
            guest.submit("x", previous_response_id=ids["response_id"]),
            guest.submit("x", metadata={"harness_id": ids["harness_id"]}),
            guest.submit([{"type": "input_file", "file_id": upload["id"]}]),
            guest.submit([{"type": "input_file", "file_id": ids["file_id"]}]),
        ):
            assert answer.status_code == 404
        assert guest.ok("GET", "/v1/sessions")["sessions"] == []
        assert ids["harness_id"] not in guest.get("/v1/harnesses").text
    assert wire.ok("GET", live)["status"] == "in_progress"
    assert wire.ok("GET", f"/v1/sessions/{ids['session_id']}/share")["enabled"]


def test_a_token_is_kept_nowhere_and_revoked_at_once(wire, token, data_dir):  # AUTH-3
    with Wire(wire.base_url, token) as guest:
        assert text_of(guest.run("hi")) == text_of(wire.run("hi")) == "hi"
        listing = uhpkit("token", "list", "--data-dir", data_dir).output
        assert "guest" in listing and token not in listing
        assert uhpkit("token", "revoke", token, "--data-dir", data_dir).exit_code == 0
        assert refusal(guest.submit("hi")) == (401, "invalid_credential")
    stored = b"".join(f.read_bytes() for f in data_dir.rglob("*") if f.is_file())
    assert b"guest" in stored
    assert token.encode() not in stored and KEY.encode() not in stored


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


def test_a_mounted_app_cites_files_under_its_prefix(data_dir):
    app = create_app(agent, data_dir=data_dir, api_key=KEY)
    host = Starlette(routes=[Mount("/uhp", app)], lifespan=app.lifespan)
    with serving(host) as url, Wire(f"{url}/uhp", KEY) as wire:
        response = wire.run(script(["write", "a", "x"]))
        [citation] = response["output"][-1]["content"][0]["annotations"]
        assert citation["download_url"].startswith(f"{url}/uhp/v1/")
        assert wire.get(citation["download_url"]).text == "x"


def test_a_mounted_app_without_its_lifespan_says_what_to_do(data_dir):
    app = create_app(agent, data_dir=data_dir, api_key=KEY)
    host = Starlette(routes=[Mount("/uhp", app)])
    with serving(host) as url, Wire(f"{url}/uhp", KEY) as wire:
        for answer in (wire.get("/v1/uhp"), wire.submit("x")):
            assert refusal(answer) == (503, "uhpkit_not_started")
            assert "lifespan=app.lifespan" in answer.text
