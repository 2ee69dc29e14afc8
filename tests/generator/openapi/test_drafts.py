"""Each draft of JSON Schema is read by its own rules, and patterns by ECMA-262's."""

import json

import jsonschema_rs
import pytest

from tests.support import FIXTURES
from tests.support.documents import accepts, refusals, write_files
from tests.support.generating import generate, openapi, save, uhpkit

DRAFT_7 = "http://json-schema.org/draft-07/schema#"
DRAFT_2019 = "https://json-schema.org/draft/2019-09/schema"
INTEGER = {"type": "integer"}
PAIR = {"items": [INTEGER, {"type": "string"}], "additionalItems": False}
SCHEMAS = {
    "Size": INTEGER,
    "Siblings": {"$ref": "#/definitions/Size", "maximum": 1},
    "Pair": PAIR,
    "IntoPair": {"$ref": "#/definitions/Pair/items/1"},
    "List": {"items": INTEGER, "additionalItems": False},
    "Prefix": {"prefixItems": [{"type": "string"}], "items": INTEGER},
    "Required": {"dependentRequired": {"a": ["b"]}},
    "Closed": {"patternProperties": {"a": True}, "unevaluatedProperties": False},
    "Counted": {"contains": INTEGER, "minContains": 2},
}
OWN_SCHEMAS = {
    DRAFT_7: {
        "Depends": {"dependencies": {"a": ["b"], "b": {"required": ["a"]}}},
        "Anchored": {"$id": "#flag", "type": "boolean"},
        "ByAnchor": {"$ref": "#flag"},
    },
    DRAFT_2019: {"Anchored": {"$anchor": "flag", "type": "boolean"}, "ByAnchor": {"$ref": "#flag"}},
}  # fmt: skip
VALUES = [
    *(1, 2, "x", True, [], [1], [1, 2], [1, "x"], ["x", 1], [1, "x", 3]),
    *({}, {"a": 1}, {"b": 1}, {"a": 1, "b": 1}),
]


@pytest.mark.parametrize("draft", OWN_SCHEMAS)
def test_models_agree_with_a_validator_of_the_draft(draft, tmp_path):
    schemas = SCHEMAS | OWN_SCHEMAS[draft]
    document = {"$schema": draft, "definitions": schemas}
    package = generate(tmp_path, document)
    for name in schemas:
        whole = document | {"allOf": [{"$ref": f"#/definitions/{name}"}]}
        expected = [v for v in VALUES if jsonschema_rs.is_valid(whole, v)]
        model = getattr(package.models, name)
        assert repr([v for v in VALUES if accepts(model, v)]) == repr(expected), name
    assert "'prefixItems' is no keyword in draft" in package.warnings
    assert ("ignores 'maximum' beside $ref" in package.warnings) == (draft == DRAFT_7)


def test_contains_evaluates_no_item_before_2020_12(tmp_path):
    schema = {"allOf": [{"contains": INTEGER}], "unevaluatedItems": {"minimum": 5}}
    model = generate(tmp_path, {"$schema": DRAFT_2019, "$defs": {"A": schema}}).models.A
    assert [v for v in ([1], [5], ["x"]) if accepts(model, v)] == [[5]]


def test_the_sample_of_draft_7_gives_models(tmp_path):
    pot = generate(tmp_path, FIXTURES / "operations" / "draft-07.json").models.Pot
    assert accepts(pot, {"glaze": "ash"}) and not accepts(pot, {"glaze": 1})


@pytest.mark.parametrize(
    "files",
    [
        {"api.json": openapi({"Pair": PAIR}, jsonSchemaDialect=DRAFT_7)},
        {"api.json": openapi({"Pair": PAIR | {"$schema": DRAFT_2019}})},
        {
            "api.json": openapi({"Pair": {"$ref": "old.json#/definitions/Pair"}}),
            "old.json": {"$schema": DRAFT_7, "definitions": {"Pair": PAIR}},
        },
        {
            "api.json": {
                "$schema": DRAFT_7,
                "definitions": {"Pair": {"$ref": "p.json"}},
            },
            "p.json": PAIR,
        },
    ],
    ids=["dialect", "inner", "other file", "inherited"],
)
def test_the_draft_may_be_named_anywhere(files, tmp_path):
    command = [
        "spec",
        "validate",
        "--spec",
        write_files(tmp_path, files),
        "--as",
        "Pair",
    ]
    for value, status in (([1, "x"], 0), ([1, 2], 1), ([1, "x", 3], 1)):
        assert uhpkit(*command, "-", stdin=json.dumps(value)).exit_code == status


def test_the_same_schema_in_two_drafts_has_no_difference(tmp_path):
    old = {"$schema": DRAFT_7, "definitions": {"Pair": PAIR}}
    new = {"$defs": {"Pair": {"prefixItems": PAIR["items"], "items": False}}}
    files = save(tmp_path, old, "old.json"), save(tmp_path, new, "new.json")
    assert uhpkit("spec", "diff", *files, "--fail-on", "additive").exit_code == 0


def test_a_restated_keyword_keeps_its_line(tmp_path):
    text = f"$schema: '{DRAFT_7}'\nitems:\n  - true\n  - minimum: x\n"
    (message,) = refusals(write_files(tmp_path, {"a.yaml": text}))
    assert message.startswith("a.yaml:4: ")


def test_a_file_in_another_draft_is_refused(tmp_path):
    old = {
        "$schema": "http://json-schema.org/draft-04/schema#",
        "definitions": {"A": {}},
    }
    files = {
        "api.json": openapi({"A": {"$ref": "old.json#/definitions/A"}}),
        "old.json": old,
    }
    (message,) = refusals(write_files(tmp_path, files))
    assert message.startswith("old.json:4: only JSON Schema")


PATTERNS = {
    "Letters": (r"^\p{L}+$", ["é", "Ж中", "𝒜"], ["1", "a b"]),
    "Mixed": (r"^[\p{Lu}\p{Nd}_-]+$", ["É৪_-"], ["é"]),
    "Negated": (r"^[^\P{Letter}a]\P{gc=C}$", ["b!"], ["a!", "1!", "b\0"]),
    "Hyphen": (r"^[\w-.][+-\d]$", ["--", ".1", "a+"], ["a,", "/1"]),
    "Pair": (r"^\uD83D\uDE00$", ["😀"], ["x"]),
}


def test_patterns_may_name_unicode_categories(tmp_path):
    schemas = {
        name: {"type": "string", "pattern": p[0]} for name, p in PATTERNS.items()
    }
    schemas["Keys"] = {"patternProperties": {r"^\p{Ll}$": INTEGER}}
    file = save(tmp_path, openapi(schemas))
    models = generate(tmp_path, file).models
    for name, (_, good, bad) in PATTERNS.items():
        assert [v for v in good + bad if accepts(getattr(models, name), v)] == good
    command = ["spec", "validate", "--spec", file, "--as", "Keys", "-"]
    assert uhpkit(*command, stdin='{"É": "x"}').exit_code == 0
    assert uhpkit(*command, stdin='{"é": "x"}').exit_code == 1
