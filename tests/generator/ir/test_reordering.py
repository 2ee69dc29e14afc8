"""Neither the order of a document nor the names of its schemas change what is accepted."""

import inspect
import itertools
import json
import os
import random

import httpx2
import pytest
from jsonschema import Draft202012Validator
from pydantic import ValidationError

from tests.support import BUNDLED, SPEC, random_schemas
from tests.support.generating import generate, json_content, openapi, ref
from tests.support.reordering import AWKWARD_NAMES, renamed, shuffled
from tests.support.serving import serving
from tests.support.stub import exercise

SEEDS = range(int(os.environ.get("UHPKIT_SEEDS", "3")))
REFUSED = object()


def loaded(model, value):
    try:
        return model.model_validate(value).model_dump()
    except ValidationError:
        return REFUSED


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", SEEDS)
def test_random_schemas_in_any_order_and_under_any_names(seed, tmp_path):
    rng = random.Random(seed)
    document = random_schemas.document(rng, 25)
    schemas = document["$defs"]
    names = dict(zip(schemas, rng.sample(AWKWARD_NAMES, 25), strict=True))
    written = renamed(document, names)
    # Through this, each schema is reached without knowing what its class is called.
    properties = {old: {"$ref": f"#/$defs/{new}"} for old, new in names.items()}
    written["$defs"]["Every"] = {"type": "object", "properties": properties}
    every = generate(tmp_path, shuffled(written, rng)).models.Every
    for name, schema in schemas.items():
        oracle = Draft202012Validator(document | {"$ref": f"#/$defs/{name}"})
        for _ in range(20):
            value = random_schemas.value(rng, schema, schemas)
            expected = {name: value} if oracle.is_valid(value) else REFUSED
            assert loaded(every, {name: value}) == expected, (names[name], schema)


@pytest.fixture(scope="module")
def protocol(tmp_path_factory):
    document = json.loads((SPEC / "uhp" / BUNDLED[0] / "openapi.json").read_text())
    return document, generate(tmp_path_factory.mktemp("ordered"), document)


@pytest.mark.parametrize("seed", SEEDS[:2])
def test_the_protocol_in_any_order(seed, protocol, tmp_path):
    rng, (document, ordered) = random.Random(seed), protocol
    package = generate(tmp_path, shuffled(document, rng))
    assert vars(package.models).keys() == vars(ordered.models).keys()
    schemas, accepted = document["components"]["schemas"], 0
    for name, schema in schemas.items():
        for _ in range(20):
            value = random_schemas.value(rng, schema, schemas)
            expected = loaded(getattr(ordered.models, name), value)
            assert loaded(getattr(package.models, name), value) == expected
            accepted += expected is not REFUSED
    assert 0 < accepted < 20 * len(schemas)
    exercise(package, BUNDLED[0])


def test_a_first_schema_called_model_keeps_its_name_and_text_stays_text(tmp_path):
    model = {
        "properties": {"kind": {"enum": ["Type0", "Typex0"]}},
        "required": ["kind"],
    }
    catalog = {"properties": {"first": ref("Model")}}
    models = generate(tmp_path, openapi({"Model": model, "Catalog": catalog})).models
    for kind in ("Type0", "Typex0"):
        parsed = models.Catalog.model_validate({"first": {"kind": kind}})
        assert parsed.first == models.Model(kind=kind)


@pytest.mark.parametrize("order", [*itertools.permutations(["Tree", "Branch", "Wood"])])
def test_another_name_for_a_recursive_schema_in_any_order(order, tmp_path):
    schemas = {
        "Tree": {"oneOf": [ref("Branch")]},
        "Branch": {"type": "object", "properties": {"next": ref("Tree")}},
        "Wood": {"type": "object", "properties": {"tree": ref("Tree")}},
    }
    models = generate(tmp_path, openapi({name: schemas[name] for name in order})).models
    for name in order:
        value = {"tree": {"next": {}}, "next": {"next": {}}}
        assert loaded(getattr(models, name), value) == value
        assert loaded(getattr(models, name), {"tree": 1, "next": 1}) is REFUSED


def test_a_property_may_have_an_empty_name(tmp_path):
    schema = {"type": "object", "properties": {"": {"type": "integer"}}}
    model = generate(tmp_path, openapi({"Blank": schema})).models.Blank
    assert [loaded(model, each) for each in ({}, {"": 1}, {"": "a"})] == [
        {},
        {"": 1},
        REFUSED,
    ]


@pytest.mark.parametrize("order", [("gz", "tar.gz"), ("tar.gz", "gz")])
def test_the_longer_template_answers_in_any_order(order, tmp_path):
    name = {
        "name": "name",
        "in": "path",
        "required": True,
        "schema": {"type": "string"},
    }
    reply = {"200": {"description": "", **json_content({"type": "string"})}}
    paths = {
        f"/{{name}}.{suffix}": {
            "get": {"operationId": suffix, "parameters": [name], "responses": reply}
        }
        for suffix in order
    }
    server = generate(tmp_path, openapi(paths=paths)).server

    class Files(server.DefaultApi):
        async def gz(self, call, *, name):
            return f"gz of {name}"

        async def tar_gz(self, call, *, name):
            return f"tar of {name}"

    with serving(server.create_app(server.Services(default=Files()))) as url:
        assert httpx2.get(f"{url}/a.tar.gz").json() == "tar of a"
        assert httpx2.get(f"{url}/a.gz").json() == "gz of a"


# Names that the generated client and server use themselves.
WORDS = [
    "abstractmethod",
    "unimplemented",
    "not_served",
    "errors",
    "models",
    "field",
    "dataclass",
    "operation",
    "self",
    "cls",
    "call",
    "body",
    "api",
    "close",
    "str",
    "class",
    "None",
    "handlers",
    "services",
    "arguments",
    "Call",
    "Upload",
    "mro",
]


@pytest.mark.parametrize("words", [WORDS, WORDS[::-1]])
def test_operations_tags_and_parameters_under_any_names(words, tmp_path):
    words = list({word.lower(): word for word in words}.values())
    reply = {"200": {"description": "", **json_content({"type": "string"})}}
    parameters = [
        {"name": w, "in": "query", "schema": {"type": "string"}} for w in words
    ]
    operation = {"parameters": parameters, "responses": reply}
    paths = {
        f"/{group}/{word}": {
            "get": {"operationId": prefix + word, "tags": [tag or word], **operation}
        }
        for group, prefix, tag in (("one", "", "One"), ("own", "get ", None))
        for word in words
    }
    package = generate(tmp_path, openapi(paths=paths))
    server = package.server

    async def answer(self, call, **arguments):
        return " ".join(sorted(arguments.values()))

    names = [name for name in vars(server.OneApi) if not name.startswith("_")]
    handlers = type("One", (server.OneApi,), dict.fromkeys(names, answer))
    app = server.create_app(server.Services(one=handlers()))
    assert len(names) == len(words)
    with serving(app) as url, package.client.Client(url) as client:
        for name in names:
            method = getattr(client, name)
            arguments = {each: each for each in inspect.signature(method).parameters}
            assert method(**arguments) == " ".join(sorted(arguments))
        assert httpx2.get(f"{url}/own/self").status_code == 404
