"""OpenAPI that UHP does not use yet."""

import httpx2
import pytest
from pydantic import ValidationError

from tests.support.generating import generate, json_content, openapi, ref
from tests.support.serving import serving
from tests.support.tools import assert_clean

PATTERNS = [
    (r"^a$", "a", "a\n"),
    (r"^\d+$", "12", "٣"),
    (r"^[\w-]+$", "a-_", "é"),
    (r"^[^\S\n]$", "\u00a0", "\x1c"),
    (r"^.$", "é", "\r"),
    (r"^[$.]\$$", "$$", "a$"),
    (r"^(?<x>a)\k<x>\u{1F600}$", "aa😀", "ab😀"),
]


def answer(schema):
    return {"description": "", **json_content(schema)}


def query(name, schema, **rest):
    return {"name": name, "in": "query", "schema": schema, **rest}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    integers = {"type": "array", "items": {"type": "integer"}}
    tree = {"anyOf": [{"type": "string"}, {"type": "array", "items": ref("Tree")}]}
    node = {"type": "object", "properties": {"next": ref("Node"), "list": integers}}
    schemas = {
        f"P{i}": {"type": "string", "pattern": p[0]} for i, p in enumerate(PATTERNS)
    }
    paths = {
        "/search/{term}.json": {
            "get": {
                "operationId": "list",
                "parameters": [
                    {"name": "term", "in": "path", "required": True, "schema": {}},
                    query("ids", integers),
                    query("sizes", integers, explode=False),
                    query("exact", {"type": "boolean", "default": False}),
                    {"name": "X-Ratio", "in": "header", "schema": {"type": "number"}},
                ],
                "responses": {"200": answer({"type": "array"})},
            }
        },
        "/jobs": {
            "patch": {
                "requestBody": {
                    "content": {"application/merge-patch+json": {"schema": ref("Tree")}}
                },
                "responses": {
                    "200": answer(ref("Node")),
                    "202": answer({"type": "integer"}),
                    "204": {"description": ""},
                },
            }
        },
    }
    document = openapi(schemas | {"Tree": tree, "Node": node}, paths)
    return generate(tmp_path_factory.mktemp("constructs"), document)


@pytest.fixture(scope="module")
def url(package):
    class Service(package.server.DefaultApi):
        async def list_(self, call, **arguments):
            return list(arguments.values())

        async def patch_jobs(self, call, *, body=None):
            if body == "node":
                return package.models.Node(next=package.models.Node(list_=[1]))
            return body and len(body)

    with serving(
        package.server.create_app(package.server.Services(default=Service()))
    ) as url:
        yield url


@pytest.mark.parametrize("index", range(len(PATTERNS)))
def test_patterns_are_read_as_ecma_262(package, index):
    _, good, bad = PATTERNS[index]
    model = getattr(package.models, f"P{index}")
    assert model.model_validate(good).root == good
    with pytest.raises(ValidationError):
        model.model_validate(bad)


def test_parameters_keep_their_types(package, url):
    with package.client.Client(url) as client:
        sent = client.list_("7", ids=[1, 2], sizes=[3, 4], exact=True, x_ratio=0.5)
        assert sent == ["7", [1, 2], [3, 4], True, 0.5]
        assert client.list_("a") == ["a", None, None, False, None]
    assert (
        httpx2.get(f"{url}/search/a.json?sizes=1,x").json()["error"]["param"] == "sizes"
    )


def test_each_success_status_has_its_own_type(package, url):
    with package.client.Client(url) as client:
        assert client.patch_jobs("node").model_dump() == {"next": {"list": [1]}}
        assert client.patch_jobs(["a", ["b"]]) == 2
        assert client.patch_jobs() is None
    assert httpx2.patch(f"{url}/jobs", json=["a"]).status_code == 202


def test_the_output_is_clean(package):
    assert_clean(package.folder)


def test_a_default_is_found_through_references_and_inheritance(tmp_path):
    def holding(schema):
        return {"type": "object", "properties": {"d": schema}}

    schemas = {
        "Word": {"type": "string", "default": "x"},
        "Parent": holding(ref("Word")),
        "Same": {"allOf": [ref("Parent"), holding({"description": "Restated."})]},
        "Other": {"allOf": [ref("Parent"), holding({"default": "y"})]},
    }
    models = generate(tmp_path, openapi(schemas)).models
    assert (models.Parent().d, models.Same().d, models.Other().d) == ("x", "x", "y")


def test_names_never_hide_what_the_server_module_uses(tmp_path):
    parameters = [query(name, {}) for name in ("not_served", "errors", "call")]
    item = {"get": {"tags": ["api"], "parameters": parameters}}
    item["put"] = {"tags": ["unimplemented"]}
    server = generate(tmp_path, openapi(paths={"/a": item})).server
    with serving(server.create_app(server.Services())) as url:
        assert httpx2.get(f"{url}/a").json()["error"]["message"].endswith("get_a.")
        assert httpx2.put(f"{url}/a").status_code == 404
