"""Tokens, and keeping principals apart."""

import json

from tests.support.generating import uhpkit as command
from tests.support.processes import KEY
from tests.support.scripted import script
from tests.support.wire import Wire, refusal, text_of
from uhpkit_api.plugins import MANIFEST_SCHEMA
from uhpkit_api.server import OPERATIONS

SLOW = script(["text", "started"], ["sleep", 60])
# These two have access tests of their own.
APART = ("environments", "memories")
SERVED = [each for each in OPERATIONS if not (each.public or each.capability in APART)]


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
        listing = command("token", "list", "--data-dir", data_dir).output
        assert "guest" in listing and token not in listing
        assert command("token", "revoke", token, "--data-dir", data_dir).exit_code == 0
        assert refusal(guest.submit("hi")) == (401, "invalid_credential")
    stored = b"".join(f.read_bytes() for f in data_dir.rglob("*") if f.is_file())
    assert b"guest" in stored
    assert token.encode() not in stored and KEY.encode() not in stored
