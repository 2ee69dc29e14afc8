"""After regenerating, the type checker names each new required field of a reply.

One field is added to every object that the server sends, the packages are generated
again in another folder, and mypy reads the server's code against them.
"""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT
from tests.support.generating import uhpkit
from tests.support.wire import BUNDLE, document
from uhpkit_gen.openapi import loading

NEWEST = BUNDLE.versions()[-1]
OPENAI = "openai/replies.schema.yaml"
# A client or a check that builds the same type must not stand in for the server.
SERVER_CODE = ["runtime", "templates", "--exclude", "/_(agents|check|client)/"]

# Unions refine these, and no operation names them any more.
FLAT_SCHEMAS = ["Event", "OutputItem"]
# Keywords whose schemas test an object, and describe none.
CONDITIONS = ("if", "not")
NOT_BUILT = {
    "UnknownEvent": "It stands for the events of later versions.",
    "UnknownItem": "It stands for the items of later versions.",
    "Capabilities": "Its keys are read from the schema, so each one is always sent.",
    "MemoryConsolidation": "The built-in provider does not consolidate.",
    "MemoryJob": "The built-in provider observes at once.",
    "MemoryOperationResult": "The built-in provider has no types with operations.",
    "MemoryType.operations.items": "The built-in provider has no types with operations.",
    "MemoryQuery": "The built-in provider has no named queries.",
    "MemoryRecord.follows": "No record of the built-in provider mirrors anything.",
    "PluginManifest": "It is a package's own plugin.json, passed on as it is.",
    "PluginManifest.author": "It is a part of a package's own plugin.json.",
}


def at(data, path):
    """The value at a path, or None."""
    for step in path:
        try:
            data = data[step]
        except (LookupError, TypeError):
            return None
    return data


def objects_under(data, path, seen):
    """The path of each object schema that can be reached from a path."""
    value = at(data, path)
    if path in seen or path[-1] in CONDITIONS or not isinstance(value, dict | list):
        return
    seen.add(path)
    if isinstance(value, dict) and path[-1] != "properties":
        if "properties" in value:
            yield path
        if "$ref" in value:
            yield from objects_under(data, tuple(value["$ref"].split("/")[1:]), seen)
    for step in value if isinstance(value, dict) else range(len(value)):
        yield from objects_under(data, (*path, step), seen)


def uhp_objects():
    data = document(NEWEST)
    starts = [("components", "schemas", name) for name in FLAT_SCHEMAS]
    starts += [
        ("paths", path, method, "responses")
        for path, item in data["paths"].items()
        for method, operation in item.items()
        if "responses" in operation
    ]
    seen = set()
    return [path for start in starts for path in objects_under(data, start, seen)]


def openai_schemas():
    return loading.load(BUNDLE.root / OPENAI).data


def label(path):
    """A readable name for a schema's path, such as `Response.metadata`."""
    if path[0] == "$defs":
        path = ("openai", *path[1:])
    syntax = {"components", "schemas", "paths", "properties", "responses", "content"}
    syntax |= {"application/json", "schema"}
    return ".".join(str(step) for step in path if step not in syntax)


UHP_OBJECTS = uhp_objects()
OPENAI_OBJECTS = list(objects_under(openai_schemas(), ("$defs",), set()))
FIELDS = {
    label(path): f"added_{number}_field"
    for number, path in enumerate([*UHP_OBJECTS, *OPENAI_OBJECTS])
}


def addition(path):
    field = FIELDS[label(path)]
    return {"required": [field], "properties": {field: {"type": "string"}}}


def require(data, path):
    schema, added = at(data, path), addition(path)
    schema["required"] = [*schema.get("required", ()), *added["required"]]
    schema["properties"] = schema.get("properties", {}) | added["properties"]


def add_fields(spec):
    """Change the protocol's own file, or an overlay for what only overlays define."""
    file = spec / "uhp" / NEWEST / "openapi.json"
    published = json.loads(file.read_bytes())
    actions = []
    for path in UHP_OBJECTS:
        if at(published, path):
            require(published, path)
        else:
            target = "$" + "".join(f"[{json.dumps(step)}]" for step in path)
            actions.append({"target": target, "update": addition(path)})
    file.write_text(json.dumps(published))
    (spec / "overlays" / NEWEST).mkdir(exist_ok=True)
    overlay = {"overlay": "1.0.0", "actions": actions}
    (spec / "overlays" / NEWEST / "zz-last.json").write_text(json.dumps(overlay))

    replies = openai_schemas()
    for path in OPENAI_OBJECTS:
        require(replies, path)
    (spec / OPENAI).write_text(json.dumps(replies))


@pytest.fixture(scope="module")
def named_fields(tmp_path_factory):
    """The added fields that mypy finds missing in hand-written code."""
    checkout = tmp_path_factory.mktemp("checkout")
    shutil.copytree(ROOT / "spec", checkout / "spec")
    add_fields(checkout / "spec" / "uhpkit_spec")
    with contextlib.chdir(checkout):
        result = uhpkit("generate")
    assert result.exit_code == 0, result.output
    sources = [checkout / "generated", ROOT / "runtime", ROOT / "templates"]
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", "--cache-dir", os.devnull, *SERVER_CODE],
        cwd=ROOT,
        env=os.environ | {"MYPYPATH": os.pathsep.join(map(str, sources))},
        capture_output=True,
        text=True,
        check=False,
    )
    assert checked.returncode == 1, checked.stdout + checked.stderr
    lines = checked.stdout.splitlines()
    missing = [
        each for each in lines if re.match("(runtime|templates).* Missing", each)
    ]
    return set(re.findall(r"added_\d+_field", "\n".join(missing)))


@pytest.mark.parametrize("schema", [each for each in FIELDS if each not in NOT_BUILT])
def test_a_new_required_field_is_named(named_fields, schema):
    assert FIELDS[schema] in named_fields, f"Build {schema} through a generated type."


def test_each_exclusion_still_holds(named_fields):
    assert not named_fields & {FIELDS[each] for each in NOT_BUILT}
