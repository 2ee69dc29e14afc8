"""References may use anchors and ids, and lead to any part of a document."""

import pytest

from tests.support.documents import accepts, exported, refusals, write_files
from tests.support.generating import generate, json_content, openapi, ref, save

INTEGER = {"type": "integer"}
DRAFT_2019 = "https://json-schema.org/draft/2019-09/schema"


def holder(schema, **rest):
    return {"type": "object", "properties": {"a": schema}, **rest}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    reply = {"description": "", **json_content(INTEGER)}
    schemas = {
        "Size": {"$anchor": "size", **INTEGER},
        "ByAnchor": holder({"$ref": "#size"}),
        "Named": {"$id": "urn:kiln:size", **INTEGER},
        "ById": holder({"$ref": "urn:kiln:size"}),
        "WithinId": holder(
            {"$ref": "#/$defs/Own"}, **{"$id": "within", "$defs": {"Own": INTEGER}}
        ),
        "PastId": holder(ref("Size"), **{"$id": "past"}),
        "IntoPaths": holder(
            {"$ref": "#/paths/~1a/get/responses/200/content/application~1json/schema"}
        ),
        "IntoExtension": holder({"$ref": "#/x-shared/size"}),
        "Recursive": holder({"$recursiveRef": "#"}, **{"$recursiveAnchor": True}),
        "OtherRecursive": holder({"$recursiveRef": "#"}, **{"$recursiveAnchor": True}),
        "Dynamic": holder({"$dynamicRef": "#node"}, **{"$dynamicAnchor": "node"}),
    }
    paths = {"/a": {"get": {"responses": {"200": reply}}}}
    document = openapi(schemas, paths, **{"x-shared": {"size": {"$ref": "#size"}}})
    return generate(tmp_path_factory.mktemp("references"), document).models


@pytest.mark.parametrize(
    "name", ["ByAnchor", "ById", "WithinId", "PastId", "IntoPaths", "IntoExtension"]
)
def test_a_reference_finds_its_schema(models, name):
    model = getattr(models, name)
    assert accepts(model, {"a": 1}) and not accepts(model, {"a": "1"})


@pytest.mark.parametrize("name", ["Recursive", "OtherRecursive", "Dynamic"])
def test_a_dynamic_reference_with_one_target_is_followed(models, name):
    model = getattr(models, name)
    assert type(model.model_validate({"a": {}}).a) is model


def test_the_first_file_overrides_a_dynamic_anchor(tmp_path):
    shared = {"$schema": DRAFT_2019, "$recursiveAnchor": True}
    files = {
        "strict.json": {**shared, "title": "Strict", "$ref": "tree.json", "required": ["n"]},
        "tree.json": holder({"$recursiveRef": "#"}, **shared),
    }  # fmt: skip
    strict = generate(tmp_path, write_files(tmp_path, files)).models.Strict
    assert accepts(strict, {"n": 1, "a": {"n": 2}})
    assert not accepts(strict, {"n": 1, "a": {}})


def test_a_dynamic_reference_with_two_targets_is_refused(tmp_path):
    anchor = {"$dynamicAnchor": "node"}
    schemas = {
        "Tree": holder({"$dynamicRef": "#node"}, **{"$id": "tree", **anchor}),
        "Strict": {"$id": "strict", **anchor, "$ref": "tree", "required": ["a"]},
    }
    (message,) = refusals(save(tmp_path, openapi(schemas)))
    assert "depends on the schema that uses it" in message


@pytest.mark.parametrize(
    ("key", "reference"), [("$anchor", "#same"), ("$id", "same")], ids=["anchor", "id"]
)
def test_a_name_that_two_schemas_have_is_refused(key, reference, tmp_path):
    schemas = {
        "A": {key: "same"},
        "B": {key: "same", **INTEGER},
        "C": {"$ref": reference},
    }
    (message,) = refusals(save(tmp_path, openapi(schemas)))
    assert f"$ref '{reference}' names an" in message


def test_parameters_and_path_items_may_be_anywhere(tmp_path):
    shelf = {"name": "shelf", "in": "query", "schema": INTEGER}
    paths = {
        "/a": {"get": {"parameters": [{"$ref": "#/x-shared/shelf"}]}},
        "/b": {"$ref": "#/paths/~1a", "put": {}},
    }
    file = save(tmp_path, openapi(paths=paths, **{"x-shared": {"shelf": shelf}}))
    document = exported(file)
    assert document["components"]["parameters"] == {"shelf": shelf}
    assert document["paths"]["/b"] == document["paths"]["/a"] | {"put": {}}
