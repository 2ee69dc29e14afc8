"""A document may be split over local files, which are bundled when it is loaded."""

import os

import pytest

from tests.support.documents import (
    HEAD,
    accepts,
    exported,
    messages,
    refusals,
    write_files,
)
from tests.support.generating import generate, openapi, ref, uhpkit

KILN = {
    "api.yaml": """\
        openapi: 3.1.0
        info: {title: Kiln, version: '1', description: {$ref: about.md}}
        paths:
          /pots: {$ref: paths/pots.yaml}
          /pots/{id}:
            $ref: 'paths/pots_%7Bid%7D.yaml'
            delete: {$ref: paths/smash.yaml}
        components:
          schemas:
            Vessel: {$ref: ./schemas/pot.yaml, description: Holds things.}
            Shelf: {type: integer}
        """,
    "about.md": "Fires pots.",
    "paths/pots.yaml": """\
        get:
          operationId: listPots
          parameters: [{$ref: ../parameters.yaml#/Limit}]
          responses: {'200': {$ref: ../responses/Pots.yaml}}
          x-codeSamples: [{lang: sh, source: {$ref: ../about.md}}]
        """,
    "paths/pots_{id}.yaml": "parameters: [{$ref: '../parameters.yaml#/Id'}]",
    "paths/smash.yaml": "operationId: smashPot",
    "parameters.yaml": """\
        Limit: {name: limit, in: query, schema: {$ref: '#/Count'}}
        Id: {name: id, in: path, required: true, schema: {type: string}}
        Count: {type: integer, minimum: 1}
        """,
    "responses/Pots.yaml": """\
        description: Pots
        content:
          application/json:
            schema: {type: array, items: {$ref: ../paths/../schemas/pot.yaml}}
            examples: {none: {$ref: ../none.json}}
        """,
    "none.json": {"value": []},
    "schemas/pot.yaml": """\
        type: object
        properties:
          shelf: {$ref: '../api.yaml#/components/schemas/Shelf'}
          lid: {$ref: Lid.yaml}
          old_lid: {$ref: old/Lid.yaml}
          finish:
            oneOf: [{$ref: 'finishes.json#/$defs/Glaze'}, {$ref: matte café.yaml}]
            discriminator:
              propertyName: kind
              mapping: {g: 'finishes.json#/$defs/Glaze', m: ./matte%20caf%C3%A9.yaml}
        """,
    "schemas/Lid.yaml": "{type: object, properties: {pot: {$ref: pot.yaml}}}",
    "schemas/old/Lid.yaml": "{type: object, properties: {size: {type: integer}}}",
    "schemas/finishes.json": {
        "$defs": {"Glaze": {"type": "object", "properties": {"kind": {}}}, "Unused": {}}
    },
    "schemas/matte café.yaml": "{type: object, properties: {kind: {}}}",
}


@pytest.fixture(scope="module")
def kiln(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("kiln"), KILN)


def test_files_become_one_package(kiln):
    package = generate(kiln.parent, kiln)
    assert "warning" not in package.warnings
    assert {each.id for each in package.server.OPERATIONS} == {"listPots", "smashPot"}
    models = package.models
    pot = models.Vessel.model_validate(
        {"lid": {"pot": {}}, "old_lid": {}, "finish": {"kind": "m"}}
    )
    assert type(pot.lid) is models.Lid and type(pot.lid.pot) is models.Vessel
    assert type(pot.old_lid) is models.OldLid
    assert type(pot.finish) is models.MatteCafe
    assert models.Vessel.__doc__ == "Holds things."
    assert not accepts(models.Vessel, {"shelf": "top"})


def test_each_file_is_one_component_however_it_is_spelt(kiln):
    document = exported(kiln)
    assert {kind: list(each) for kind, each in document["components"].items()} == {
        "schemas": [
            "Vessel",
            "Shelf",
            "Count",
            "Glaze",
            "Lid",
            "matte_cafe",
            "old_Lid",
        ],
        "examples": ["none"],
        "parameters": ["Id", "Limit"],
        "responses": ["Pots"],
    }
    sample = document["paths"]["/pots"]["get"]["x-codeSamples"][0]
    assert document["info"]["description"] == sample["source"] == "Fires pots."


def test_an_overlay_applies_to_the_bundle(kiln):
    actions = [
        {"target": "$.paths['/pots'].get", "remove": True},
        {"target": "$.components.schemas.Lid", "update": {"required": ["pot"]}},
    ]
    files = {"overlay.json": {"overlay": "1.0.0", "actions": actions}}
    document = exported(kiln, "--overlay", write_files(kiln.parent, files))
    assert document["paths"]["/pots"] == {}
    assert document["components"]["schemas"]["Lid"]["required"] == ["pot"]


def test_an_export_never_replaces_one_of_the_files(kiln):
    out = kiln.parent / "parameters.yaml"
    assert uhpkit("spec", "export", "--spec", kiln, "--out", out).exit_code == 2


@pytest.mark.parametrize("order", [1, -1])
def test_names_do_not_depend_on_the_order_of_references(order, tmp_path):
    members = [{"$ref": "a/Cup.json"}, {"$ref": "b/Cup.json"}, {"$ref": "Mug.json"}]
    union = {"oneOf": members[::order]}
    files = {"api.json": openapi({"Mug": union})}
    files |= {each["$ref"]: {"const": each["$ref"]} for each in members}
    schemas = exported(write_files(tmp_path, files))["components"]["schemas"]
    assert {name: each.get("const") for name, each in schemas.items()} == {
        "Mug": None,
        "Mug2": "Mug.json",
        "a_Cup": "a/Cup.json",
        "b_Cup": "b/Cup.json",
    }


def test_a_renamed_member_keeps_its_tag(tmp_path):
    members = [{"$ref": "a/Cup.json"}, {"$ref": "Jug.json"}]
    union = {"oneOf": members, "discriminator": {"propertyName": "kind"}}
    member = {"type": "object", "properties": {"kind": {"type": "string"}}}
    files = {"api.json": openapi({"Cup": {}, "Ware": union})}
    files |= {"a/Cup.json": member, "Jug.json": member}
    models = generate(tmp_path, write_files(tmp_path, files)).models
    assert type(models.Ware.model_validate({"kind": "Cup"}).root) is models.ACup


def test_whole_sections_may_be_files(tmp_path):
    files = {
        "api.yaml": HEAD
        + "paths: {$ref: p.yaml}\ncomponents: {schemas: {$ref: s/i.yaml}}",
        "p.yaml": "/a: {get: {operationId: a}}",
        "s/i.yaml": "Alias: {$ref: '#/Pot'}\nPot: {$ref: pot.yaml}",
        "s/pot.yaml": "type: object",
    }
    document = exported(write_files(tmp_path, files))
    assert document["paths"] == {"/a": {"get": {"operationId": "a"}}}
    assert document["components"]["schemas"] == {
        "Alias": ref("Pot"),
        "Pot": {"type": "object"},
    }


def test_json_schema_files_refer_to_each_other_by_path_or_id(tmp_path):
    properties = {
        "first": {"$ref": "https://kiln.example/lid#size"},
        "second": {"$ref": "parts/lid.schema.json"},
    }
    files = {
        "pot.json": {"$id": "https://kiln.example/pot", "title": "Pot", "properties": properties},
        "parts/lid.schema.json": {
            "$id": "https://kiln.example/lid",
            "properties": {"pot": {"$ref": "pot"}},
            "$defs": {"Size": {"$anchor": "size", "type": "integer"}},
        },
    }  # fmt: skip
    models = generate(tmp_path, write_files(tmp_path, files)).models
    pot = models.Pot.model_validate({"first": 1, "second": {"pot": {}}})
    assert type(pot.second) is models.Lid and type(pot.second.pot) is models.Pot
    assert not accepts(models.Pot, {"first": "1"})


def test_each_message_names_the_file_and_line_of_its_fault(tmp_path):
    files = {
        "api.yaml": HEAD
        + "paths:\n  /a: {$ref: a/path.yaml}\n  /b: {$ref: broken.yaml}",
        "a/path.yaml": """\
            get:
              responses:
                '200':
                  description: x
                  content: {application/json: {schema: {$ref: 'all.json#/Pot'}}}
            put:
              requestBody: {$ref: '#/components'}
            """,
        "a/all.json": {"Other": {}, "Pot": {"nullable": True, "minLength": "x"}},
        "broken.yaml": "get:\n\tsummary: x",
    }
    file = write_files(tmp_path, files)
    first, second, third = refusals(file)
    assert first.startswith("a/all.json:5: this is not valid JSON Schema")
    assert second.startswith("a/path.yaml:7: $ref 'a/path.yaml#/components' leads now")
    assert third.startswith("api.yaml:5: ") and "broken.yaml:2: is not valid" in third
    warnings = messages(uhpkit("spec", "check", file).stdout, "warning", tmp_path)
    assert warnings[0].startswith("a/all.json:4: 'nullable'")


@pytest.mark.parametrize(
    "spelling", ["../pot.json", "%2e%2e/pot.json", "link.json", None]
)
def test_a_file_outside_the_folder_needs_ref_root(spelling, tmp_path):
    schemas = {"Pot": {"$ref": spelling or str(tmp_path / "pot.json")}}
    files = {"api/api.json": openapi(schemas), "pot.json": {"type": "integer"}}
    file = write_files(tmp_path, files)
    (file.parent / "link.json").symlink_to(tmp_path / "pot.json")
    (message,) = refusals(file)
    assert "--ref-root" in message
    wider = exported(file, "--ref-root", tmp_path)
    assert wider["components"]["schemas"] == {"Pot": {"type": "integer"}}


def test_every_command_that_reads_a_document_takes_ref_root(tmp_path):
    schemas = {"Pot": {"$ref": "../pot.json"}}
    files = {"api/api.json": openapi(schemas), "pot.json": {"type": "integer"}}
    file = write_files(tmp_path, files)
    for command in (
        ["generate", "--spec", file, "--out", tmp_path / "out"],
        ["spec", "check", file],
        ["spec", "diff", file, file],
        ["spec", "validate", "--spec", file, "--as", "Pot", "-"],
    ):
        refused = uhpkit(*command, stdin="1")
        assert refused.exit_code and "--ref-root" in refused.output
        assert uhpkit(*command, "--ref-root", tmp_path, stdin="1").exit_code == 0


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        ("file:///pot.json", "is a URL"),
        ("a\0.json", "not the name of a file"),
        ("pipe.json", "there is no file"),
        ("loop.json", "there is no file"),
        ("empty.yaml", "empty file"),
        ("self.json", "defined by itself"),
        ("other.json", "whole OpenAPI document"),
    ],
)
def test_what_is_no_schema_file_is_refused(reference, cause, tmp_path):
    files = {
        "api.json": openapi({"A": {"$ref": reference}}),
        "empty.yaml": "",
        "self.json": {"$ref": "self.json"},
        "other.json": openapi(),
    }
    os.mkfifo(tmp_path / "pipe.json")
    (tmp_path / "loop.json").symlink_to("loop.json")
    (message,) = refusals(write_files(tmp_path, files))
    assert cause in message


@pytest.mark.parametrize(
    ("padding", "limit"),
    [
        ("#" * 5_000_000, "larger than the limit"),
        (f"x-a: &a [{'1,' * 300}]\nx-b: [{'*a,' * 200}]", "limit of 100000"),
    ],
    ids=["bytes", "aliases"],
)
def test_limits_hold_for_all_files_together(padding, limit, tmp_path):
    text = f"type: string\n{padding}"
    schemas = {"A": {"$ref": "a.yaml"}, "B": {"$ref": "b.yaml"}}
    file = write_files(
        tmp_path, {"api.json": openapi(schemas), "a.yaml": text, "b.yaml": text}
    )
    (message,) = refusals(file, "--skip-unsupported")
    assert message.startswith("b.yaml") and limit in message


def test_parts_that_hold_each_other_are_refused(tmp_path):
    files = {
        "api.json": openapi(paths={"/a": {"get": {"$ref": "get.yaml"}}}),
        "get.yaml": "callbacks: {a: {b: {get: {$ref: get.yaml}}}}",
    }
    (message,) = refusals(write_files(tmp_path, files))
    assert "limit of 64" in message
