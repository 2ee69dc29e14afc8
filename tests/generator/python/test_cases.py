"""Small documents, each of a kind that other generators get wrong."""

import json

import pytest
from pydantic import ValidationError

from tests.support import FIXTURES
from tests.support.generating import generate
from tests.support.serving import serving

CASES = json.loads((FIXTURES / "openapi" / "cases.json").read_text())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_case_round_trips_and_refuses(case, tmp_path):
    package = generate(tmp_path, FIXTURES / "openapi" / case["file"])
    model = getattr(package.models, case["schema"])
    for value in case["accept"]:
        assert model.model_validate(value).model_dump() == value
        loaded = model.model_validate_json(json.dumps(value))
        assert json.loads(loaded.model_dump_json()) == value
    for value in case["reject"]:
        with pytest.raises(ValidationError):
            model.model_validate(value)


def test_path_parameters_are_escaped_and_arrive_whole(tmp_path):
    (case,) = [case for case in CASES if "requests" in case]
    (request,) = case["requests"]
    package = generate(tmp_path, FIXTURES / "openapi" / case["file"])
    raw_paths = []

    class Notes(package.server.DefaultApi):
        async def read_note(self, call, *, shelf_id, from_):
            return package.models.Note(title=json.dumps([shelf_id, from_]))

    app = package.server.create_app(package.server.Services(default=Notes()))

    async def recording(scope, receive, send):
        raw_paths.append(scope.get("raw_path"))
        await app(scope, receive, send)

    with serving(recording) as url, package.client.Client(url) as client:
        for values in (["..", "."], ["é\n", "%2F"], [*request["path_params"].values()]):
            assert json.loads(client.read_note(*values).title) == values
    assert raw_paths[-1] == request["raw_path"].encode()


def test_a_schema_keeps_its_name_when_an_import_has_it_too(tmp_path):
    models = generate(tmp_path, FIXTURES / "openapi/schema-shadows-import.yaml").models
    farm = models.Farm(plots=[models.Field(acre_count=2)], misc=models.Any(note="n"))
    assert farm.model_dump() == {"plots": [{"acreCount": 2}], "misc": {"note": "n"}}
    assert models.BaseModel(make="m").make == "m"
