"""A server's validators accept what the models' own do, and stop at the first faults."""

import copy
import importlib
import random

import pytest
from pydantic import ValidationError

from tests.support import random_schemas
from tests.support.generating import generate, json_content, openapi, ref
from uhpkit_api._support import fail_fast

TEXT = {"type": "string"}
TEXTS = {"type": "array", "items": TEXT}
SCHEMAS = {
    "Closed": {
        "type": "object",
        "properties": {"a-b": TEXT},
        "additionalProperties": False,
    },
    "Pet": {
        "type": "object",
        "required": ["kind"],
        "properties": {"kind": TEXT},
        "discriminator": {"propertyName": "kind"},
    },
    "Cat": {"allOf": [ref("Pet"), {"type": "object", "properties": {"toys": TEXTS}}]},
    "Body": {
        "type": "object",
        "properties": {
            "closed": ref("Closed"),
            "pet": ref("Pet"),
            "map": {"type": "object", "additionalProperties": TEXTS},
            "either": {"anyOf": [TEXTS, {"type": "array", "items": ref("Closed")}]},
            "ruled": {"type": "object", "patternProperties": {"^": TEXT}},
        },
    },
}
KEYS = {str(number): 1 for number in range(1000)}


def outcome(validator, value):
    try:
        return repr(validator.validate_python(copy.deepcopy(value)))
    except ValidationError:
        return None


def test_random_schemas_get_the_same_verdicts(tmp_path):
    rng = random.Random(0)
    document = random_schemas.document(rng, 60)
    models = generate(tmp_path, document).models
    verdicts = set()
    for name, schema in document["$defs"].items():
        model = getattr(models, name, None)
        if not hasattr(model, "model_rebuild"):
            continue
        model.model_rebuild()
        for _ in range(40):
            value = random_schemas.value(rng, schema, document["$defs"])
            expected = outcome(model.__pydantic_validator__, value)
            assert outcome(fail_fast.validator_for(model), value) == expected, name
            verdicts.add(expected is None)
    assert verdicts == {True, False}


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    operation = {
        "requestBody": json_content(ref("Body")),
        "responses": {"204": {"description": ""}},
    }
    document = openapi(SCHEMAS, {"/bodies": {"post": operation}})
    package = generate(tmp_path_factory.mktemp("validators"), document)
    api = importlib.import_module(f"{package.folder.name}._support.api")
    codec = api.JsonCodec(package.models.Body)
    return lambda data: codec.load_with(fail_fast.validator_for, data, "1")


def test_a_good_body_keeps_its_classes(load):
    body = load({"closed": {"a-b": "c"}, "pet": {"kind": "Cat", "toys": ["ball"]}})
    assert (body.closed.a_b, body.pet.toys) == ("c", ["ball"])


@pytest.mark.parametrize(
    "data",
    [
        {"closed": KEYS},
        {"pet": {"kind": "Cat", "toys": [1] * 1000}},
        {"map": KEYS},
        {"either": [1] * 1000},
        {"ruled": KEYS},
    ],
    ids=lambda data: next(iter(data)),
)
def test_a_thousand_faults_make_a_few_errors(load, data):
    with pytest.raises(ValidationError) as raised:
        load(data)
    assert raised.value.error_count() <= 16
