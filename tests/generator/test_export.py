"""`uhpkit spec export`. tests/system/clients gives its output to TypeScript's tools."""

import json

import jsonschema
import openapi_spec_validator
import pytest
import yaml
from ruamel.yaml import YAML

from tests.support import ROOT
from tests.support.generating import openapi, ref, save, uhpkit

VENDOR = ROOT / "tests" / "fixtures" / "export" / "vendor.yaml"
VERSIONS = sorted(each.name for each in (ROOT / "spec/uhpkit_spec/uhp").iterdir())


def export(out, *options):
    result = uhpkit("spec", "export", *options, "--out", out)
    assert (result.exit_code, result.output) == (0, f"wrote {out}\n")
    return out


def package(folder, *options):
    result = uhpkit("generate", *options, "--out", folder)
    assert result.exit_code == 0 and "warning" not in result.output, result.output
    return {f.relative_to(folder): f.read_text() for f in folder.rglob("*.py")}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return export(tmp_path_factory.mktemp("export") / "uhp.json", "--overlay", VENDOR)


@pytest.fixture(scope="module")
def document(file):
    return json.loads(file.read_text())


def resolved(document, value):
    while "$ref" in value:
        _, _, kind, name = value["$ref"].split("/")
        value = document["components"][kind][name]
    return value


def is_valid(document, name, value):
    schema = ref(name) | {"components": document["components"]}
    return jsonschema.Draft202012Validator(schema).is_valid(value)


def test_it_is_the_newest_version_and_valid(file, document):
    assert document["info"]["version"] == VERSIONS[-1]
    openapi_spec_validator.validate(document)
    assert uhpkit("spec", "check", file).output == f"{file} is valid\n"


def test_it_generates_the_package_that_its_source_does(file, tmp_path):
    source = "--protocol-version", VERSIONS[-1], "--overlay", VENDOR

    assert package(tmp_path / "a", "--spec", file) == package(tmp_path / "b", *source)


def test_an_old_version_as_yaml_takes_an_overlay_as_its_source_does(tmp_path):
    source = "--protocol-version", VERSIONS[0]
    file = export(tmp_path / "old.yaml", *source)

    assert package(tmp_path / "a", "--spec", file, "--overlay", VENDOR) == package(
        tmp_path / "b", *source, "--overlay", VENDOR
    )


def test_an_export_of_an_export_is_the_same(file, tmp_path):
    again = export(tmp_path / "again.json", "--spec", file)

    assert again.read_text() == file.read_text()


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("StreamEvent", {"type": "later", "sequence_number": 1}, True),
        ("StreamEvent", {"type": "error", "sequence_number": 1}, False),
        (
            "StreamEvent",
            {"type": "acme.inline", "note": "", "sequence_number": 1},
            True,
        ),
        ("StreamEvent", {"type": "acme.progress", "percent": 1}, False),
        ("InputItem", {"role": "user", "content": "Hello"}, True),
        ("InputItem", {"type": "later"}, True),
        ("InputItem", {"type": "input_text"}, False),
        ("Error", {"type": "later", "code": "later", "message": ""}, True),
        ("Annotation", {"type": "later"}, True),
    ],
)
def test_plain_json_schema_judges_as_our_models_do(document, name, value, expected):
    assert is_valid(document, name, value) == expected


def test_a_discriminator_maps_every_member(document):
    union = document["components"]["schemas"]["StreamEvent"]
    mapping = union["discriminator"]["mapping"]

    assert len(mapping) == len(union["oneOf"])
    assert mapping["acme.progress"] == ref("AcmeProgressEvent")["$ref"]
    assert mapping["<unknown>"] == ref("UnknownEvent")["$ref"]


def test_every_operation_has_the_version_header_and_the_envelope(document):
    operations = {
        operation["operationId"]: operation
        for item in document["paths"].values()
        for method, operation in item.items()
        if method != "parameters"
    }

    assert "getAcmeQuota" in operations
    for operation in operations.values():
        names = [resolved(document, each)["name"] for each in operation["parameters"]]
        assert names.count("UHP-Version") == 1
        replies = {k: resolved(document, v) for k, v in operation["responses"].items()}
        assert all("UHP-Version" in each["headers"] for each in replies.values())
        for statuses in ("4XX", "5XX"):
            media = replies[statuses]["content"]["application/json"]
            assert media["schema"] == ref("ErrorEnvelope")
    assert media["examples"]["session_busy"]["summary"] == "409 session_busy"
    for example in media["examples"].values():
        assert is_valid(document, "ErrorEnvelope", example["value"])
    assert "`stream`" in operations["createResponse"]["responses"]["200"]["description"]


def test_a_document_that_is_not_uhp_gets_none_of_its_rules(tmp_path):
    source = openapi(paths={"/a": {"get": {"responses": {"204": {"description": ""}}}}})

    file = export(tmp_path / "out.json", "--spec", save(tmp_path, source))

    assert json.loads(file.read_text()) == source | {"x-uhp-exported": True}


def test_several_files_become_one_and_none_is_overwritten(tmp_path):
    other = save(tmp_path, {"type": "object", "required": ["a"]}, "Kiln.json")
    source = save(tmp_path, openapi({"Kilns": {"items": {"$ref": "Kiln.json"}}}))
    expected = package(tmp_path / "a", "--spec", source)

    assert uhpkit("spec", "export", "--spec", source, "--out", other).exit_code == 2
    file = export(tmp_path / "out.yaml", "--spec", source)

    other.unlink()
    assert package(tmp_path / "b", "--spec", file) == expected


def test_flaws_that_other_tools_refuse_are_mended(tmp_path):
    parameter = {"name": "a", "in": "query", "schema": {"type": "string"}}
    stream = {"content": {"application/jsonl": {"itemSchema": ref("A")}}}
    operation = {"parameters": [parameter, parameter], "responses": {"200": stream}}
    defaults = {"broken": None, "wrong": 1, "good": "a"}
    properties = {k: {"type": "string", "default": v} for k, v in defaults.items()}
    source = openapi({"A": {"properties": properties}}, {"/a": {"get": operation}})
    out = tmp_path / "out.json"

    result = uhpkit("spec", "export", "--spec", save(tmp_path, source), "--out", out)

    assert result.stderr.count("is left out") == 2 and "not valid" not in result.stderr
    openapi_spec_validator.validate(json.loads(out.read_text()))
    assert out.read_text().count('"default"') == 1
    assert uhpkit("spec", "check", out).output == f"{out} is valid\n"


def test_a_flaw_that_stays_is_named(tmp_path):
    hiding = ref("Size") | {"default": None}
    schemas = {"A b": {}, "Size": {"type": "integer", "default": 1}, "Hiding": hiding}
    source = save(tmp_path, openapi(schemas))

    result = uhpkit("spec", "export", "--spec", source, "--out", tmp_path / "out.json")

    assert result.exit_code == 0
    assert result.stderr.count("the export is not valid OpenAPI") == 2


def test_yaml_reads_the_same_under_both_versions(tmp_path):
    texts = ["y", "N", "on", "No", "~", "null", "", "=", "<<", "1_000", "0o17", "017"]
    texts += ["1e3", "12:30", "2026-10-19", ".inf", "0b1", "a: b", "a #b", " a", "é🙂"]
    texts += [
        "a\nb\n",
        "a \n\n b",
        "\n",
        "a\r\nb",
        "a\x85b",
        "a\u2028b",
        "a\tb",
        "\x00",
    ]
    values = [*texts, dict.fromkeys(texts, 1), 1e20, 1e-7, 2.0, 10**30, True, None]
    source = save(tmp_path, openapi({"A": {"examples": values}}))

    text = export(tmp_path / "out.YML", "--spec", source).read_text(encoding="utf-8")

    readings = [yaml.safe_load(text)]
    for version in ("1.1", "1.2"):
        readings.append(
            YAML(typ="safe", pure=True).load(f"%YAML {version}\n---\n{text}")
        )
    for reading in readings:
        assert repr(reading["components"]["schemas"]["A"]["examples"]) == repr(values)


@pytest.mark.parametrize("out", ["api.json", "link.json", "mine.json", "a/../api.json"])
def test_it_never_overwrites_an_input(tmp_path, out):
    source = save(tmp_path, openapi())
    action = {"target": "$.info", "update": {"title": "Mine"}}
    overlay = save(tmp_path, {"overlay": "1.0.0", "actions": [action]}, "mine.json")
    (tmp_path / "link.json").symlink_to(source)
    before = source.read_text(), overlay.read_text()

    result = uhpkit(
        "spec",
        "export",
        "--spec",
        source,
        "--overlay",
        overlay,
        "--out",
        tmp_path / out,
    )

    assert result.exit_code == 2 and "choose another --out" in result.stderr
    assert (source.read_text(), overlay.read_text()) == before


@pytest.mark.parametrize(
    ("options", "out", "message"),
    [
        ([], "old.txt", "end it in .json"),
        (["--protocol-version", "1999-01-01"], "old.json", "not a bundled version"),
        (["--spec", "missing.yaml"], "old.json", "cannot be read"),
        (["--spec", "a", "--protocol-version", "b"], "old.json", "not both"),
    ],
)
def test_a_refusal_leaves_the_old_file(tmp_path, options, out, message):
    (tmp_path / out).write_text("old")

    result = uhpkit("spec", "export", *options, "--out", tmp_path / out)

    assert result.exit_code == 2 and message in result.stderr
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
