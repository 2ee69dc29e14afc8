"""The official artibundled generate as published, and `spec/` says what they say."""

import ast
import codecs
import hashlib
import json
import re
import shutil

import pytest
from ruamel.yaml import YAML

from tests.support import BUNDLED, SPEC, UPSTREAM, needs_upstream, official
from tests.support.generating import generate, uhpkit
from tests.support.stub import exercise
from tests.support.tools import assert_clean

pytestmark = needs_upstream

OPERATION_COUNTS = {
    "2026-08-11": 25,
    "2026-09-12": 28,
    "2026-09-28": 46,
    "2026-10-04": 83,
    "2026-10-19": 83,
}
FROM_OVERLAYS = {
    ("DELETE", "/v1/files/{file_id}"),
    ("DELETE", "/v1/sessions/{session_id}"),
    ("DELETE", "/v1/traces/{session_id}"),
    ("GET", "/v1/harnesses/{harness_id}/events"),
    ("GET", "/v1/harnesses/{harness_id}/skills/{skill_name}/files"),
    ("GET", "/v1/shares/{share_id}"),
}


def read(file):
    yaml = YAML(typ="safe", pure=True)
    yaml.allow_duplicate_keys = True
    return yaml.load(file)


@pytest.mark.parametrize("version", OPERATION_COUNTS)
def test_every_operation_and_schema_is_generated_and_works(version, tmp_path):
    document = read(official(version))
    package = generate(tmp_path, official(version))
    declared = {
        (method.upper(), path)
        for path, item in document["paths"].items()
        for method in item.keys() - {"parameters"}
    }
    assert len(declared) == OPERATION_COUNTS[version]
    assert {
        (o.method, o.path) for o in package.server.OPERATIONS
    } == declared | FROM_OVERLAYS
    for name in document["components"]["schemas"]:
        assert getattr(package.models, name).model_json_schema()
    assert not [name for name in vars(package.models) if re.search(r"\d$", name)]
    assert "matches nothing" not in package.warnings
    exercise(package, version)


def test_output_from_the_newest_file_is_clean(tmp_path):
    folder = generate(tmp_path, official("2026-10-19")).folder
    assert_clean(folder)


def code_of(folder):
    trees = {file.name: ast.parse(file.read_text()) for file in folder.glob("*.py")}
    for node in [node for tree in trees.values() for node in ast.walk(tree)]:
        if isinstance(getattr(node, "body", None), list):
            node.body = [each for each in node.body if not isinstance(each, ast.Expr)]
    return {name: ast.dump(tree) for name, tree in trees.items()}


def test_the_official_file_gives_the_same_code_as_the_bundled_version(tmp_path):
    from_file = generate(tmp_path, official("2026-09-28"))
    from_bundle = generate(tmp_path, ["--protocol-version", "2026-09-28"])
    assert code_of(from_file.folder) == code_of(from_bundle.folder)


def structure(value, is_names=False):
    """A document less its prose and junk keys; `is_names` marks a `properties`."""
    if isinstance(value, list):
        return [structure(each) for each in value]
    if not isinstance(value, dict):
        return value
    prose = ("description", "summary", "title", "license", "contact", "servers")
    return {
        key: structure(child, key == "properties" and not is_names)
        for key, child in value.items()
        if is_names or (key not in prose and child is not None)
    }


@pytest.mark.parametrize("version", BUNDLED)
def test_bundled_version_equals_the_official_file(version):
    bundled = json.loads((SPEC / "uhp" / version / "openapi.json").read_text())
    assert structure(bundled) == structure(read(official(version)))
    assert set(re.findall(r'"description": "(.*)"', json.dumps(bundled, indent=0))) == {
        ""
    }
    sources = json.loads((SPEC / "uhp" / version / "sources.json").read_text())
    assert (
        sources["openapi"] == hashlib.sha256(official(version).read_bytes()).hexdigest()
    )


@pytest.mark.parametrize("name", ["plugin.schema.json", "mcp.schema.json"])
def test_bundled_plugin_schemas_equal_the_official_ones(name):
    bundled = json.loads((SPEC / "agent_plugins" / "1.0.0" / name).read_text())
    assert structure(bundled) == structure(
        read(UPSTREAM / "agent-plugins/1.0.0" / name)
    )


def test_spec_add_reproduces_what_is_bundled(tmp_path, monkeypatch):
    copy = shutil.copytree(SPEC, tmp_path / "spec" / "uhpkit_spec")
    shutil.rmtree(copy / "uhp" / "2026-09-28")
    monkeypatch.chdir(tmp_path)
    assert uhpkit("spec", "add", official("2026-09-28")).exit_code == 0
    for file in (SPEC / "uhp" / "2026-09-28").iterdir():
        assert (copy / file.relative_to(SPEC)).read_text() == file.read_text()


def from_windows(file, folder):
    saved = folder / file.name
    saved.write_bytes(codecs.BOM_UTF8 + file.read_bytes().replace(b"\n", b"\r\n"))
    return saved


@pytest.mark.parametrize("version", OPERATION_COUNTS)
def test_a_schema_file_alone_gives_models(version, tmp_path):
    file = UPSTREAM / "uhp" / f"uhp-{version}.schema.json"
    package = generate(tmp_path, from_windows(file, tmp_path))
    assert package.models.Usage(input_tokens=1).model_dump() == {"input_tokens": 1}
    assert not hasattr(package, "server")
    for name in read(file)["$defs"]:
        assert getattr(package.models, name).model_json_schema()


def test_a_file_saved_on_windows_gives_the_same_package(tmp_path):
    file = official("2026-08-11")
    folder = generate(tmp_path, file).folder
    saved = from_windows(file, tmp_path)
    assert (
        uhpkit("generate", "--spec", saved, "--out", folder, "--check").exit_code == 0
    )


def test_spec_check_reports_the_published_defects():
    result = uhpkit("spec", "check", official("2026-09-28"))
    assert result.exit_code == 1
    assert ":53: the key 'description' is repeated" in result.stdout
    assert "'#/components/responses/BadRequest' leads nowhere" in result.stdout
    assert "is no keyword" in result.stdout
    assert uhpkit("spec", "check", official("2026-09-12")).exit_code == 0
