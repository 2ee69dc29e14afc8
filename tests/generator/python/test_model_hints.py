"""The hints of models, and the order in which they are declared."""

import pytest
from pydantic import BaseModel, ValidationError

from tests.support.generating import generate, openapi, ref
from tests.support.tools import assert_clean


def holding(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


MEMBERS = [name for name in dir(BaseModel) if not name.startswith("_")]
SCHEMAS = {
    "Members": holding(**{name: {"type": "string"} for name in MEMBERS}),
    "Node": holding(
        children={"type": "array", "items": ref("Node"), "minItems": 1},
        either={
            "anyOf": [{"type": "null"}, ref("Node"), {"const": "a"}, {"const": "b"}]
        },
        counts={"anyOf": [ref("Node"), {"type": "integer"}]},
        shape=ref("Shape"),
    ),
    "Shape": {"oneOf": [ref("Group"), ref("Dot")]},
    "Group": holding(["kind"], kind={"const": "group"}, of=ref("Shapes")),
    "Dot": holding(["kind"], kind={"const": "dot"}, owner=ref("Node")),
    "Shapes": {"type": "array", "items": ref("Shape")},
    "Lists": {"type": "array", "items": ref("Maps")},
    "Maps": {"type": "object", "additionalProperties": ref("Lists")},
    "Limits": holding(
        ratio={"type": "number", "exclusiveMinimum": 0, "maximum": 1},
        count={"type": ["integer", "null"], "minimum": 1, "exclusiveMaximum": 3},
        word={"type": "string", "minLength": 1, "maxLength": 2, "pattern": "^'"},
    ),
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("hints"), openapi(SCHEMAS))


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("Node", {"children": [{"children": [{}]}]}, {"children": [{"children": []}]}),
        ("Node", {"either": {"either": "b"}}, {"either": {"either": "c"}}),
        ("Node", {"counts": {"counts": 1}}, {"counts": {"counts": True}}),
        (
            "Shape",
            {"kind": "group", "of": [{"kind": "dot", "owner": {"either": None}}]},
            {"kind": "group", "of": [{"kind": "dot", "owner": {"shape": None}}]},
        ),
        ("Lists", [{"a": [{}]}], [{"a": [[]]}]),
        ("Limits", {"ratio": 1}, {"ratio": 0}),
        ("Limits", {"ratio": 0.5}, {"ratio": 1.5}),
        ("Limits", {"count": None}, {"count": 0}),
        ("Limits", {"count": 2}, {"count": 3}),
        ("Limits", {"word": "'a"}, {"word": "'ab"}),
        ("Limits", {"word": "'"}, {"word": "a"}),
    ],
)
def test_cycles_and_limits_are_exact(package, name, good, bad):
    model = getattr(package.models, name)
    assert model.model_validate(good).model_dump() == good
    with pytest.raises(ValidationError):
        model.model_validate(bad)


def test_no_field_hides_a_member_of_the_installed_base_model(package):
    assert list(package.models.Members.model_fields) == [f"{name}_" for name in MEMBERS]


def test_names_that_occur_only_in_quotes_are_imported(tmp_path):
    members = [ref("Node"), {"type": "integer"}, {"const": "a"}, {"type": "array"}]
    schemas = {"Node": holding(next={"anyOf": members})}
    models = generate(tmp_path, openapi(schemas)).models
    assert models.Node.model_validate({"next": {"next": 1}}).next.next == 1


def test_the_output_is_clean(package):
    assert_clean(package.folder)
