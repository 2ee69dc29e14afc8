"""Harnesses are created, read, replaced and deleted, and configure their tasks."""

import json
import time

import pytest

import uhpkit
from tests.support.scripted import agent, script
from tests.support.wire import refusal, text_of

# Only ever handed to the scripted harness, which connects to nothing.
URL = "https://tools.invalid/mcp"
SERVER = {"name": "my tools", "url": URL, "auth": "s3cret", "headers": {"K": "s3cret2"}}
MANIFEST = {"path": "SKILL.md", "content": "# Notes\r\n"}
FILES = [MANIFEST, {"path": "data/raw.bin", "content_b64": "AP8="}]
CONFIG = {
    "name": "Full",
    "system_prompt": "Be brief.",
    "mcp_servers": [SERVER, {"name": "off", "url": f"{URL}/off", "enabled": False}],
    "skills": [
        {"name": "notes", "files": FILES},
        {"name": "unused", "enabled": False, "files": [MANIFEST]},
    ],
    "disabled_tools": ["shell"],
    "max_step": 7,
    "timeout_seconds": 90,
}


def create(wire, **config):
    harness = wire.ok("POST", "/v1/harnesses", json={"base": "agent", **config})
    return harness, f"/v1/harnesses/{harness['id']}"


def given_to(wire, harness):
    response = wire.run(script(["describe"]), metadata={"harness_id": harness["id"]})
    return json.loads(text_of(response))


def test_a_harness_needs_only_a_base(wire):  # HARN-1 HARN-2 HARN-3
    harness, path = create(wire)
    assert harness["id"].startswith("chrn_")
    assert harness["createdAt"] == pytest.approx(time.time() * 1000, rel=0.01)
    assert not [key for key in harness if "_" in key]
    nulls = {key for key, value in harness.items() if value is None}
    assert nulls <= {"maxStep", "timeoutSeconds"}
    assert wire.ok("GET", path) == harness
    assert harness in wire.ok("GET", "/v1/harnesses")["harnesses"]


def test_an_unknown_base_is_refused_with_the_known_ones(wire):  # HARN-3
    answer = wire.post("/v1/harnesses", json={"base": "other"})
    assert refusal(answer) == (422, "unsupported_base")
    assert answer.json()["error"]["detail"] == {"supported": ["agent"]}


def test_put_replaces_everything_but_identity(start):  # HARN-4
    wire = start(agent, uhpkit.Base(agent, name="other"))
    (plain, _), (full, path) = create(wire), create(wire, **CONFIG)
    body = {"base": "agent", "id": "chrn_other", "createdAt": 1}
    expected = plain | {"id": full["id"], "createdAt": full["createdAt"]}
    assert wire.ok("PUT", path, json=body) == expected
    assert wire.put(path, json={"base": "other"}).status_code == 422
    assert wire.ok("GET", path) == expected


def test_deleting_a_harness_keeps_its_work_readable(wire):  # HARN-5
    harness, path = create(wire)
    response = wire.run("hi", metadata={"harness_id": harness["id"]})
    assert wire.ok("DELETE", path) == {"id": harness["id"], "deleted": True}
    for answer in (wire.get(path), wire.delete(path), wire.put(path, json=harness)):
        assert refusal(answer) == (404, "harness_not_found")
    assert wire.ok("GET", f"/v1/responses/{response['id']}") == response
    session = wire.ok("GET", f"/v1/sessions/{response['metadata']['session_id']}")
    assert session["harness_id"] == harness["id"]


def test_models_are_available_only_while_they_can_run(start):  # HARN-6 HARN-7
    up = {"a"}
    base = uhpkit.Base(
        agent, name="agent", models=("a", "b"), available=up.__contains__
    )
    wire = start(base)
    harness, path = create(wire, default_model="b")
    backend = wire.ok("GET", "/v1/models")["backends"]["agent"]
    assert backend["default"] == "a"
    assert {m["id"]: m["available"] for m in backend["models"]} == {
        "a": True,
        "b": False,
    }
    up.add("b")
    own = wire.ok("GET", f"{path}/models")
    assert (own["harness_id"], own["default"]) == (harness["id"], "b")
    assert [model["available"] for model in own["models"]] == [True, True]
    assert given_to(wire, harness)["model"] == "b"


def test_the_task_gets_only_what_is_enabled(wire):  # HARN-9 HARN-11
    task = given_to(wire, create(wire, **CONFIG)[0])
    notes = {"SKILL.md": "# Notes\r\n", "data/raw.bin": "\x00\xff"}
    assert (task["skills"], task["disabled_skills"]) == ({"notes": notes}, ["unused"])
    [server] = task["mcp_servers"]
    assert (server["name"], server["url"]) == ("my_tools", URL)
    assert server["headers"] == {"K": "s3cret2", "Authorization": "Bearer s3cret"}


@pytest.mark.parametrize("blocks", [True, False])
def test_a_disabled_tool_is_blocked_or_else_forbidden(start, blocks):  # HARN-13
    wire = start(uhpkit.Base(agent, name="agent", blocks_tools=blocks))
    task = given_to(wire, create(wire, **CONFIG)[0])
    assert task["disabled_tools"] == ["shell"]
    assert task["instructions"].startswith("Be brief.")
    assert ("shell" in task["instructions"]) is not blocks


def test_writing_what_was_read_loses_nothing(wire):  # HARN-12 GAP-14
    harness, path = create(wire, **CONFIG)
    before = given_to(wire, harness)
    renamed = wire.ok("GET", path) | {"name": "Renamed"}
    assert wire.ok("PUT", path, json=renamed) == renamed
    assert (renamed["maxStep"], renamed["timeoutSeconds"]) == (7, 90)
    assert given_to(wire, harness) == before
    assert wire.ok("GET", f"{path}/skills/notes/files")["files"] == FILES
    assert wire.get(f"{path}/skills/absent/files").status_code == 404


def test_credentials_are_never_returned(wire):  # HARN-8 AUTH-3
    harness, path = create(wire, **CONFIG)
    bad = {"base": "agent", "mcp_servers": [SERVER | {"auth": ["s3cret"]}]}
    answers = [wire.get(path), wire.get("/v1/harnesses"), wire.put(path, json=harness)]
    answers.append(wire.put(path, json=bad))
    assert [each.status_code for each in answers] == [200, 200, 200, 400]
    assert "s3cret" not in str([harness, *(each.text for each in answers)])


def test_credentials_do_not_follow_a_changed_address(wire):  # HARN-8
    harness, path = create(wire, mcp_servers=[SERVER])
    [server] = harness["mcpServers"]
    server["url"] = "https://other.invalid/mcp"
    assert refusal(wire.put(path, json=harness)) == (422, "invalid_input")
    del server["headers"]
    wire.ok("PUT", path, json=harness)
    assert given_to(wire, harness)["mcp_servers"][0]["headers"] == {}


def test_an_unusable_mcp_entry_fails_the_write(wire):  # HARN-8
    harness, path = create(wire)
    for servers in (
        [SERVER | {"url": "file:tools"}],
        [SERVER | {"url": "https://me:s3cret@tools.invalid"}],
        [SERVER | {"headers": {"K": "a\r\nb"}}],
        [{"name": "local", "transport": "stdio", "command": "tool"}],
        [SERVER, SERVER | {"name": "my_tools"}],
    ):
        answer = wire.put(path, json={"base": "agent", "mcp_servers": servers})
        assert answer.status_code in (400, 422), servers
        assert "s3cret" not in answer.text
    assert wire.ok("GET", path) == harness


def test_an_unusable_skill_fails_the_write(wire):  # HARN-10
    harness, path = create(wire)
    paths = ("../x", "a/../../x", "/x", "..\\x", "", "SKILL.md", "SKILL.md/x")
    extras = [{"path": each, "content": ""} for each in paths]
    extras.append({"path": "x", "content_b64": "!"})
    skills = [{"name": "s", "files": [MANIFEST, extra]} for extra in extras]
    skills += [{"name": name, "files": FILES} for name in ("..", "a/b")]
    for skill in (*skills, {"name": "s", "files": FILES[1:]}):
        answer = wire.put(path, json={"base": "agent", "skills": [skill]})
        assert answer.status_code in (400, 422), skill
    assert wire.ok("GET", path) == harness
