"""No name of a schema or of a field, and no order of them, breaks a package."""

import builtins
import keyword
import random

import pytest
from pydantic import BaseModel

from tests.support import FIXTURES
from tests.support.generating import generate, json_content, openapi, ref
from tests.support.tools import assert_clean
from uhpkit_gen.python.names import RESERVED_FOR_TYPES

KEPT_NAMES = sorted(
    RESERVED_FOR_TYPES
    | {
        "Model",
        "Root",
        "Config",
        "Type",
        "List",
        "Self",
        "Exception",
        "Ellipsis",
        "Warning",
    }
    | {"TypedDict", "NotRequired", "Upload", "Call", "OneWay", "JsonCodec"}
    | {"FieldModel", "ListValue", "AnyModel", "I", "O"}
)
CHANGED_NAMES = ["None", "True", "class", "str", "_checks", "1st", "a.b", "a-b", "_"]
KEYS = sorted(
    {*keyword.kwlist, *keyword.softkwlist, *dir(BaseModel), *dir(builtins)}
    | {"", " ", "1", "root", "cls", "self", "attributes", "Config", "Model", "_rule"}
    | {"__tags__", "_checks", "fooBar", "foo_bar", "FooBar", "é", "名前", "a\nb", "'\\"}
)


def schemas_named(names):
    """A parent, a subtype, a union and a list under each name by turns."""
    schemas = {}
    for index, name in enumerate(names):
        parent, child = (ref(names[index - index % 4 + n]) for n in (0, index % 4 > 0))
        tag = {"propertyName": "kind"}
        texts = {"type": "array", "items": {"type": "string"}, "default": ["a"]}
        own = {"kind": {"type": "string"}, "texts": texts, name: ref(names[3])}
        schemas[name] = [
            {"type": "object", "properties": own, "discriminator": tag},
            {"allOf": [parent], "properties": {"id": {"readOnly": True}}},
            {"oneOf": [child, {"type": "null"}], "discriminator": tag},
            {"type": "array", "items": parent, "uniqueItems": True},
        ][index % 4]
    return schemas


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("names")
    generated = []
    for seed in range(3):
        rng = random.Random(seed)
        names, keys = KEPT_NAMES + CHANGED_NAMES, list(KEYS)
        rng.shuffle(names)
        rng.shuffle(keys)
        schemas = schemas_named(names)
        limited = {"type": "array", "items": {"type": "integer"}, "minItems": 1}
        schemas["Keys"] = {"type": "object", "properties": dict.fromkeys(keys, limited)}
        members = {"properties": {f"m{n}": ref(name) for n, name in enumerate(names)}}
        responses = {"200": {"description": "", **json_content(members)}}
        paths = {"/all": {"get": {"operationId": "all", "responses": responses}}}
        shuffled = dict(rng.sample(list(schemas.items()), len(schemas)))
        generated.append(generate(folder, openapi(shuffled, paths)))
    return generated


def test_schemas_keep_their_names_and_their_models_build(packages):
    for package in packages:
        for name in KEPT_NAMES:
            assert getattr(package.models, name).model_json_schema()
            assert getattr(package.typed_dicts, name)


def test_every_key_round_trips(packages):
    value = {key: [number] for number, key in enumerate(KEYS)}
    for package in packages:
        assert package.models.Keys.model_validate(value).model_dump() == value
        assert package.models.Keys().model_dump() == {}


def test_the_packages_are_typed(packages):
    assert_clean(*(package.folder for package in packages))


def test_a_schema_in_a_cycle_may_have_the_name_of_a_built_in(tmp_path):
    schemas = {
        "Warning": {"type": "object", "properties": {"note": ref("Note")}},
        "Note": {"type": "object", "properties": {"about": ref("Warning")}},
    }
    models = generate(tmp_path, openapi(schemas)).models
    assert type(models.Note.model_validate({"about": {}}).about) is models.Warning


def test_a_schema_may_be_named_model(tmp_path):
    file = FIXTURES / "operations" / "schema-named-model.json"
    assert generate(tmp_path, file).models.Model(id="1").model_dump() == {"id": "1"}
