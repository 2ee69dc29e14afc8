"""Generated models agree with jsonschema, on random schemas and values."""

import json
import os
import random

import pytest
from jsonschema import Draft202012Validator
from pydantic import ValidationError

from tests.support import random_schemas
from tests.support.generating import generate


def outcome(validate, value):
    try:
        return validate(value)
    except ValidationError:
        return None


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(int(os.environ.get("UHPKIT_SEEDS", "6"))))
def test_models_accept_what_the_schema_does_and_lose_nothing(seed, tmp_path):
    rng = random.Random(seed)
    document = random_schemas.document(rng, 40)
    models = generate(tmp_path, document).models
    results = []
    for name, schema in document["$defs"].items():
        model = getattr(models, name)
        oracle = Draft202012Validator(document | {"$ref": f"#/$defs/{name}"})
        for _ in range(60):
            value = random_schemas.value(rng, schema, document["$defs"])
            is_valid = oracle.is_valid(value)
            results.append(is_valid)
            for loaded in (
                outcome(model.model_validate, value),
                outcome(model.model_validate_json, json.dumps(value)),
            ):
                assert (loaded is not None) == is_valid, (
                    name,
                    json.dumps(schema),
                    value,
                )
                if is_valid:
                    assert loaded.model_dump() == value, (name, json.dumps(schema))
                    dumped = json.loads(loaded.model_dump_json())
                    assert dumped == value and oracle.is_valid(dumped)
    assert 0.2 < sum(results) / len(results) < 0.8
