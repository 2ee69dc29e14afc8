"""A model works however long the paths of references from it are."""

import pytest
from pydantic import ValidationError

from tests.support.generating import generate, openapi, ref

LENGTH = 150


def link(number):
    following = {"anyOf": [{"type": "string"}, ref(f"Link{(number + 1) % LENGTH}")]}
    properties = {"size": {"type": "integer"}, "nextLink": following}
    return {"type": "object", "properties": properties}


def nested(last, depth):
    return {"nextLink": nested(last, depth - 1)} if depth else last


@pytest.mark.filterwarnings("error")
def test_a_long_cycle_of_models_validates_and_dumps_at_any_depth(tmp_path):
    schemas = {f"Link{number}": link(number) for number in range(LENGTH)}
    models = generate(tmp_path, openapi(schemas)).models
    value = nested({"size": 1}, 60)

    first = last = models.Link0.model_validate(value)
    while last.next_link:
        last = last.next_link

    assert type(last) is models.Link60
    assert first.model_dump() == value
    with pytest.raises(ValidationError, match="size"):
        models.Link0.model_validate(nested({"size": "one"}, 60))
