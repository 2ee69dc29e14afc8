import copy
import json
import random

import jsonschema
import pytest

from tests.support import ROOT
from uhpkit_api import plugins

MANIFEST = {
    "$schema": plugins.MANIFEST_SCHEMA,
    "name": "a.b-c",
    "author": {"name": "n"},
    "keywords": ["k"],
    "extensions": {"x.y": {}},
}
MCP = {
    "$schema": plugins.MCP_SCHEMA,
    "mcpServers": {
        "a": {
            "type": "stdio",
            "command": "c",
            "args": ["x"],
            "env": {"A": "b"},
            "cwd": "./",
        },
        "b": {"type": "sse", "url": "u", "headers": {"H": "v"}},
    },
}
KEYS = ["name", "type", "url", "command", "cwd", "PLUGIN_ROOT", "version", "a/b~"]
VALUES = [None, True, 1, [], [1], {}, {"a": 1}, "", "ok", "a--b", "A", "é", "x" * 65]
VALUES += ["ok\n", "stdio", "streamable-http", "${PLUGIN_ROOT}", "${PLUGIN_DATA}\n"]


def mangled(rng, document):
    document = copy.deepcopy(document)
    for _ in range(rng.randint(1, 2)):
        node = document
        while rng.random() < 0.7 and (
            inner := [v for v in node.values() if isinstance(v, dict)]
        ):
            node = rng.choice(inner)
        key = rng.choice([*node, *node, *node, *KEYS])
        node[key] = copy.deepcopy(rng.choice(VALUES))
        if rng.random() < 0.15:
            del node[key]
    return document


@pytest.mark.parametrize(
    ("name", "valid", "validate"),
    [
        ("plugin", MANIFEST, plugins.validate_manifest),
        ("mcp", MCP, plugins.validate_mcp),
    ],
)
def test_validators_agree_with_jsonschema(name, valid, validate):
    text = (
        ROOT / f"spec/uhpkit_spec/agent_plugins/1.0.0/{name}.schema.json"
    ).read_text()
    # jsonschema uses Python's `$`, which also matches before a final newline.
    text = text.replace('?$"', '?\\\\Z"').replace("|$)", "|\\\\Z)")
    oracle = jsonschema.Draft202012Validator(json.loads(text))
    rng = random.Random(1)
    verdicts = []
    for _ in range(3000):
        document = mangled(rng, valid)
        expected = [tuple(error.path) for error in oracle.iter_errors(document)]
        found = [fault.path for fault in validate(document)]
        # Ours are at or below jsonschema's places, as we name the key or the branch.
        assert all(any(f[: len(e)] == e for f in found) for e in expected), document
        assert all(any(f[: len(e)] == e for e in expected) for f in found), document
        verdicts.append(not found)
    assert 100 < sum(verdicts) < 2900


def test_every_fault_has_its_pointer():
    faults = plugins.validate_manifest({"name": "ok\n", "keywords": ["a", 1], "a/b": 1})
    assert [(fault.pointer, fault.keyword) for fault in faults] == [
        ("", "required"),
        ("/name", "pattern"),
        ("/keywords/1", "type"),
        ("/a~1b", "additionalProperties"),
    ]


def test_one_server_is_checked_as_the_kind_that_it_claims_to_be():
    faults = plugins.validate_mcp_server({"type": "stdio", "env": {"PLUGIN_ROOT": ""}})
    assert [(fault.pointer, fault.keyword) for fault in faults] == [
        ("", "required"),
        ("/env/PLUGIN_ROOT", "propertyNames"),
    ]
    (fault,) = plugins.validate_mcp_server({"type": "http", "url": "u"})
    assert fault.expected == ("stdio", "streamable-http", "sse")
