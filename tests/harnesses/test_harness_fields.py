"""Which fields a write of a harness may hold, at every depth (NEW-2, NEW-3, GAP-50)."""

import json
from contextlib import ExitStack

import pytest

import uhpkit
from tests.support import BUNDLED, scripted
from tests.support.servers import start_server
from tests.support.wire import refusal
from uhpkit_api.plugins import MANIFEST_SCHEMA

STRICT = {"uhp-version": "2026-10-19"}
LENIENT = [{}] + [{"uhp-version": each} for each in BUNDLED if each < "2026-10-19"]
NOTES = "---\nname: notes\ndescription: Takes notes\n---\n"
SKILL_FILE = {"path": "SKILL.md", "content": NOTES}
SKILL = {"name": "notes", "files": [SKILL_FILE]}
SERVER = {"name": "docs", "url": "https://docs.invalid/mcp"}
MANIFEST = {"$schema": MANIFEST_SCHEMA, "name": "kit", "extensions": {"a.b": {"c": 1}}}
PLUGIN_FILE = {"path": "plugin.json", "content": json.dumps(MANIFEST)}
PLUGIN = {"files": [PLUGIN_FILE]}


@pytest.mark.parametrize(
    ("fields", "param", "near"),
    [
        ({"skills": [SKILL | {"enabeld": False}]}, "skills.0.enabeld", "enabled"),
        ({"skills": [SKILL | {"files": [SKILL_FILE, {"path": "a", "content": "", "contentB64": ""}]}]}, "skills.0.files.1.contentB64", "content_b64"),
        ({"mcp_servers": [SERVER | {"header": {}}]}, "mcp_servers.0.header", "headers"),
        ({"mcpServers": [SERVER | {"colour": None}]}, "mcpServers.0.colour", None),
        ({"plugins": [PLUGIN | {"enable": False}]}, "plugins.0.enable", "enabled"),
        ({"plugins": [PLUGIN | {"mcp_servers": []}]}, "plugins.0.mcp_servers", "mcpServers"),
        ({"plugins": [{"files": [PLUGIN_FILE | {"pth": "a"}]}]}, "plugins.0.files.0.pth", "path"),
    ],
)  # fmt: skip
def test_an_unknown_field_is_refused_at_any_depth(wire, fields, param, near):
    body = {"base": "agent", **fields}
    for lenient in LENIENT:
        made = wire.ok("POST", "/v1/harnesses", json=body, headers=lenient)
    path, before = f"/v1/harnesses/{made['id']}", wire.ok("GET", "/v1/harnesses")
    for method, target in (("POST", "/v1/harnesses"), ("PUT", path)):
        refused = wire.request(method, target, json=body, headers=STRICT)
        assert refusal(refused) == (422, "invalid_input")
        error = refused.json()["error"]
        assert error["param"] == param and f"'{param}'" in error["message"]
        assert error["message"].endswith(f"close to '{near}'.") == bool(near)
    assert wire.ok("GET", "/v1/harnesses") == before

    # What a lenient version took does not keep the harness from being saved as read.
    read = wire.ok("GET", path)
    assert wire.ok("PUT", path, json=read, headers=STRICT) == read


def test_keys_that_the_schema_does_not_name_are_free(wire):
    server = SERVER | {"headers": {"X-Anything": "a"}}
    body = {"base": "agent", "mcp_servers": [server], "plugins": [PLUGIN]}
    made = wire.ok("POST", "/v1/harnesses", json=body, headers=STRICT)
    assert made["plugins"][0]["manifest"]["extensions"] == MANIFEST["extensions"]
    path = f"/v1/harnesses/{made['id']}"
    assert wire.ok("PUT", path, json=made, headers=STRICT) == made


def test_files_as_read_can_be_written(wire):
    skill = SKILL | {"files": [SKILL_FILE | {"mode": 1}]}
    plugin = {"files": [PLUGIN_FILE | {"mode": 1}]}
    body = {"base": "agent", "skills": [skill], "plugins": [plugin]}
    path = f"/v1/harnesses/{wire.ok('POST', '/v1/harnesses', json=body)['id']}"
    assert wire.ok("GET", f"{path}/skills/notes/files")["files"] == [SKILL_FILE]
    assert wire.ok("GET", f"{path}/plugins/kit/files")["files"] == [PLUGIN_FILE]
    copy = {"base": "agent", "plugins": [wire.ok("GET", f"{path}/plugin")]}
    wire.ok("POST", "/v1/harnesses", json=copy, headers=STRICT)


def test_a_harness_saves_with_a_default_model_that_has_gone(data_dir):
    def serving(stack, *models):
        base = uhpkit.Base(scripted.agent, name="agent", models=models)
        return start_server(stack, data_dir, base)

    body = {"base": "agent", "default_model": "old"}
    with ExitStack() as stack:
        wire = serving(stack, "old", "new")
        made = wire.ok("POST", "/v1/harnesses", json=body, headers=STRICT)
    with ExitStack() as stack:
        wire = serving(stack, "new")
        path = f"/v1/harnesses/{made['id']}"
        assert wire.ok("PUT", path, json=made, headers=STRICT) == made
        refused = wire.post("/v1/harnesses", json=made, headers=STRICT)
        assert refusal(refused) == (422, "model_not_available")
