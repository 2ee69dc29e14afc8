"""`uhpkit spec add`, on a copy of the checkout. Each run that generates takes seconds."""

import errno
import hashlib
import json
import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import BUNDLED, ROOT, SPEC
from tests.support.generating import json_content, openapi, ref, save, uhpkit
from tests.support.packages import LOCAL, manifest, mcp, under, write
from tests.support.processes import UHPKIT
from tests.support.reordering import shuffled
from uhpkit_gen.python import output
from uhpkit_gen.versions import public_names

FIRST, NEXT = "2026-09-12", "2026-09-20"
STORED = Path("spec/uhpkit_spec/uhp")
OVERLAYS = Path("spec/uhpkit_spec/overlays")
OUT = Path("generated/uhpkit_api")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A checkout of one early version alone, which is quick to generate."""
    folder = tmp_path_factory.mktemp("checkout")
    ignored = shutil.ignore_patterns("__pycache__", *BUNDLED[2:])
    shutil.copytree(SPEC, folder / STORED.parent, ignore=ignored)
    shutil.rmtree(folder / STORED / BUNDLED[0])
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert uhpkit("generate").exit_code == 0
    return folder


@pytest.fixture(autouse=True)
def checkout(original, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(original, tmp_path / "checkout"))


def artifact(version=FIRST):
    document = json.loads((SPEC / "uhp" / FIRST / "openapi.json").read_text())
    document["info"]["version"] = version
    return document


def schemas(document):
    return document["components"]["schemas"]


def publish(folder, document, twin=None):
    text = json.dumps({"$defs": schemas(twin or document)})
    (folder / "uhp.schema.json").write_text(text.replace("components/schemas", "$defs"))
    return save(folder, document, "uhp.openapi.json")


def sha256(file):
    return hashlib.sha256(file.read_bytes()).hexdigest()


def snapshot():
    return {p: p.is_file() and p.read_bytes() for p in Path().rglob("*")}


def test_a_new_version_is_stored_and_generated_with_a_to_do_list(tmp_path):
    document = artifact(NEXT)
    schemas(document)["Tide"] = {"type": "object", "description": "Upstream's words."}
    schemas(document)["Error"]["properties"]["code"]["examples"].append("low_tide")
    reply = {"description": "The tide.", **json_content(ref("Tide"))}
    operation = {"operationId": "getTide", "responses": {"200": reply}}
    document["paths"]["/v1/tide"] = {"get": operation}
    # Upstream catches up with an erratum.
    schemas(document)["Usage"]["properties"]["tide"] = {"type": "integer"}
    target = "$.components.schemas.Usage[?@.input_tokens && !@.tide]"
    action = {"target": target, "update": {"tide": {"type": "integer"}}}
    save(OVERLAYS / FIRST, {"overlay": "1.0.0", "actions": [action]}, "9-tide.json")
    file = publish(tmp_path, document)

    result = uhpkit("spec", "add", file)
    assert (result.exit_code, result.stderr) == (0, ""), result.output
    report, todo = result.stdout.split("Left to do:\n")
    assert report.startswith(f"{NEXT} is new. Compared with {FIRST}:\n")
    assert "GET /v1/tide: the operation is added  [Client.get_tide]" in report
    assert [line.strip() for line in todo.splitlines()] == [
        "new operation: get_tide (GET /v1/tide)",
        "no summary or x-uhp-class in an overlay: GET /v1/tide",
        "schema with no docstring: Tide",
        "error code with no entry in x-uhp-errors: low_tide",
        f"erratum or overlay action no longer needed: {OVERLAYS / FIRST}/9-tide.json:4: {target}",
    ]
    stored = {f.name: json.loads(f.read_text()) for f in (STORED / NEXT).iterdir()}
    del schemas(document)["Tide"]["description"]
    reply["description"] = ""
    twin = tmp_path / "uhp.schema.json"
    assert stored == {
        "openapi.json": document,
        "sources.json": {"openapi": sha256(file), "schema": sha256(twin)},
        "unneeded.json": [target],
    }
    assert "def get_tide(" in (OUT / "client.py").read_text()
    assert uhpkit("generate", "--check").exit_code == 0


def test_a_patch_replaces_its_version_and_adding_it_again_does_nothing(tmp_path):
    document = artifact()
    schemas(document)["Usage"]["properties"]["tideTokens"] = {"type": "integer"}
    file = publish(tmp_path, document)
    lines = uhpkit("spec", "add", file).stdout.splitlines()
    assert lines[0] == f"This is a patch of {FIRST}. Compared with what is stored:"
    assert lines[-4:] == [
        "0 breaking, 1 additive, 0 editorial.",
        "",
        f"Stored. Files changed in {OUT}: 2.",
        "Nothing is left to do.",
    ]
    assert [each.name for each in STORED.iterdir()] == [FIRST]
    assert "tide_tokens" in (OUT / "models.py").read_text()
    assert sha256(file) in (STORED / FIRST / "sources.json").read_text()

    before = snapshot()
    (tmp_path / "uhp.schema.json").unlink()
    again = uhpkit("spec", "add", file)
    assert again.stdout.startswith(f"{FIRST} is stored already")
    assert "has no JSON Schema twin" in again.stderr
    assert snapshot() == before


def test_a_breaking_change_stops_it_unless_accepted(tmp_path):
    document, before = artifact(NEXT), snapshot()
    del schemas(document)["Usage"]["properties"]["total_tokens"]
    # Not a new operation, but it renames a keyword argument.
    text = json.dumps(document).replace("container_id", "box_id")
    file = publish(tmp_path, json.loads(text))
    stopped = uhpkit("spec", "add", file)
    assert stopped.exit_code == 1 and "--accept-breaking" in stopped.stderr
    assert "usage.total_tokens: the field is removed" in stopped.stdout
    assert "models.Usage.total_tokens: is no longer generated\n" in stopped.stdout
    assert ".container_id: is no longer generated" in stopped.stdout
    assert snapshot() == before

    accepted = uhpkit("spec", "add", file, "--accept-breaking")
    assert accepted.exit_code == 0 and "new operation" not in accepted.stdout
    assert (STORED / NEXT / "openapi.json").is_file()
    assert "total_tokens" not in (OUT / "models.py").read_text()


def refusal(file):
    before = snapshot()
    result = uhpkit("spec", "add", file, "--accept-breaking")
    assert result.exit_code == 2 and snapshot() == before
    [line] = result.stderr.splitlines()
    return line


XML = {
    "name": "a",
    "in": "query",
    "content": {"text/xml": {"schema": {"type": "array"}}},
}
FAULTS = {
    "neither a dated": lambda d: d["info"].update(version="2026-13-45"),
    "use 'uhpkit generate": lambda d: d["info"].update(version="../../a"),
    "#/info/title": lambda d: d["info"].pop("title"),
    "must be an object": lambda d: d["paths"]["/v1/uhp"]["get"].update(responses=[]),
    "leads nowhere": lambda d: schemas(d).update(A=ref("Absent")),
    "text/xml": lambda d: d["paths"]["/v1/uhp"]["get"].update(parameters=[XML]),
}


@pytest.mark.parametrize("words", FAULTS)
def test_a_faulty_artifact_changes_nothing(words, tmp_path):
    document = artifact(NEXT)
    FAULTS[words](document)
    assert words in refusal(publish(tmp_path, document))


def test_twins_must_agree(tmp_path):
    twin = artifact()
    schemas(twin)["Usage"]["maxProperties"] = 1
    schemas(twin)["Tide"] = {}
    line = refusal(publish(tmp_path, artifact(NEXT), twin))
    assert f"Usage/maxProperties is only in {tmp_path / 'uhp.schema.json'}" in line
    assert line.endswith("'uhpkit spec check' lists all 2 differences")


def test_a_disk_that_fills_at_the_last_file_changes_nothing(tmp_path, monkeypatch):
    write, stored = Path.write_text, (STORED / NEXT).resolve()

    def write_text(path, *arguments, **options):
        if path.parent == stored and "sources" in path.name:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, *arguments, **options)

    monkeypatch.setattr(Path, "write_text", write_text)
    assert "No space left" in refusal(publish(tmp_path, artifact(NEXT)))


def test_a_plugin_schema_is_compared_with_its_predecessor(tmp_path):
    text = (SPEC / "agent_plugins/1.0.0/plugin.schema.json").read_text()
    schema = json.loads(text.replace("1.0.0/plugin", "1.1.0/plugin"))
    result = uhpkit("spec", "add", save(tmp_path, schema), "--accept-breaking")
    assert result.stdout.startswith("1.1.0 is new. Compared with 1.0.0:\n")
    stored = STORED.parent / "agent_plugins/1.1.0/plugin.schema.json"
    assert json.loads(stored.read_text()) == schema


def test_a_second_version_of_plugins_is_loaded_beside_the_first(tmp_path):
    for name in ("plugin", "mcp"):
        text = (SPEC / f"agent_plugins/1.0.0/{name}.schema.json").read_text()
        schema = json.loads(text.replace("/1.0.0/", "/1.1.0/"))
        schema["properties"]["displayName"] = {"type": "string"}
        added = uhpkit("spec", "add", save(tmp_path, schema))
        assert added.exit_code == 0, added.output
    old = {"plugin.json": manifest(), "mcp.json": mcp({"a": LOCAL})}
    new = {name: text.replace("/1.0.0/", "/1.1.0/") for name, text in old.items()}
    new["plugin.json"] = new["plugin.json"].replace("{", '{"displayName": "A",', 1)
    mixed = new | {"mcp.json": old["mcp.json"]}
    root = write(
        tmp_path, under("old", old) | under("new", new) | under("mixed", mixed)
    )
    done = subprocess.run(
        [UHPKIT, "plugin", "validate", root, "--format=json"],
        env=os.environ | {"PYTHONPATH": "generated"},
        capture_output=True,
        check=False,
    )
    found = [
        ([each["rule"] for each in package["diagnostics"]], package["mcp_servers"])
        for package in json.loads(done.stdout)["packages"]
    ]
    assert found == [(["mcp-version"], []), ([], ["a"]), ([], ["a"])]


@pytest.mark.parametrize("version", BUNDLED[:-1])
def test_every_name_of_an_earlier_version_is_still_generated(version, monkeypatch):
    out = Path("earlier").resolve()
    monkeypatch.chdir(ROOT)
    uhpkit("generate", "--protocol-version", version, "--out", out)
    then, now = (
        public_names.names_in(output.existing_files(p)) for p in (out, ROOT / OUT)
    )
    assert {"models.Usage.total_tokens", "client.Client.get_harness.harness_id"} < then
    assert then - now == set()


def left_to_do(file):
    result = uhpkit("spec", "add", file)
    assert result.exit_code == 0, result.output
    todo = result.stdout.partition("Left to do:\n")[2]
    return [line.strip() for line in todo.splitlines()]


TIDES = """\
overlay: 1.0.0
actions:
  - target: $.components.schemas.Usage.properties
    update: {tide: {type: integer}}
  - target: $.components.schemas.Usage.properties
    update:
      ebb: {type: integer, minimum: 0}
      flood: {type: integer}
      neap: {const: 1}
  - target: $.paths['/v1/models'].get
    update:
      parameters:
        - {name: port, in: query, schema: {type: string}}
        - {name: depth, in: query, schema: {type: integer}}
  # Upstream's prose is not stored.
  - target: $.components.schemas.Usage.properties.tide
    update: {description: Metres.}
  # Only one of its targets has this.
  - target: $.components.schemas['Usage', 'Model']
    update: {deprecated: false}
  # It puts back what the one before took out.
  - target: $.components.schemas.Usage.properties.total_tokens
    remove: true
  - target: $.components.schemas.Usage.properties
    update: {total_tokens: {type: integer}}
"""


def with_tides(version):
    document = artifact(version)
    usage = schemas(document)["Usage"]
    usage["deprecated"] = False
    usage["properties"] |= {
        "tide": {"type": "integer", "description": "Metres."},
        "ebb": {"type": "integer"},
        "flood": {"type": "integer"},
        "neap": {"const": True},
    }
    port = {"name": "port", "in": "query", "schema": {"type": "string"}}
    document["components"]["parameters"]["Port"] = port | {"description": "A port."}
    listed = [{"$ref": "#/components/parameters/Port"}]
    document["paths"]["/v1/models"]["get"]["parameters"] = listed
    return document


@pytest.mark.parametrize(
    ("version", "advice"), [(FIRST, "remove it"), (NEXT, f"keep it for {FIRST}")]
)
def test_actions_that_a_revision_makes_redundant_are_named(tmp_path, version, advice):
    overlay = OVERLAYS / FIRST / "tides.yaml"
    overlay.write_text(TIDES)
    file = publish(tmp_path, with_tides(version))
    whole = f"overlay action that {version} makes redundant: {overlay}"
    expected = [
        f"{whole}:3: $.components.schemas.Usage.properties; {advice}",
        f"part of an {whole}:7: update.ebb.type; {advice}",
        f"part of an {whole}:8: update.flood; {advice}",
        f"part of an {whole}:13: update.parameters.0; {advice}",
    ]
    assert left_to_do(file) == expected
    assert left_to_do(file) == (expected[:1] if version == FIRST else [])


def test_the_order_of_a_revision_changes_nothing(tmp_path):
    file = publish(tmp_path, shuffled(artifact(), random.Random(1)))
    before = public_names.names_in(output.existing_files(OUT))
    result = uhpkit("spec", "add", file)
    assert result.exit_code == 0 and "Nothing is left to do." in result.stdout
    assert public_names.names_in(output.existing_files(OUT)) == before


def test_add_works_only_in_a_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = uhpkit("spec", "add", save(tmp_path, openapi()))
    assert result.exit_code == 2 and "generate --spec" in result.stderr
