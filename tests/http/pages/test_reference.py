"""`/openapi.json` and `/docs`"""

import re

import pytest
from openapi_spec_validator import validate

from tests.support import BUNDLED
from tests.support.pages import visitor
from tests.support.processes import KEY
from uhpkit._http.management import operations as management
from uhpkit_api._support.api import Operation
from uhpkit_api.server import OPERATIONS


def described(document):
    return {
        (method.upper(), path): operation
        for path, item in document["paths"].items()
        for method, operation in item.items()
    }


def test_the_document_is_valid(anyone):
    document = anyone.get("/openapi.json").json()
    validate(document)
    assert document["info"]["version"] == anyone.get("/v1/uhp").headers["uhp-version"]


@pytest.mark.parametrize(
    ("settings", "has_memories", "has_plugins"),
    [
        ({}, True, True),
        ({"memories": False}, False, True),
        ({"default_version": BUNDLED[0]}, True, False),
    ],
)
def test_it_lists_just_what_the_server_answers(
    start, settings, has_memories, has_plugins
):
    wire = start(**settings)
    document = wire.probe("/openapi.json").json()
    listed = described(document)
    assert (("GET", "/v1/memories") in listed) is has_memories
    assert ("Plugins" in [tag["name"] for tag in document["tags"]]) is has_plugins
    assert ("GET", "/v1/environments") not in listed  # There is no sandbox.
    with visitor(wire.base_url) as client:
        client.headers["authorization"] = f"Bearer {KEY}"
        for each in OPERATIONS:
            reply = client.request(each.method, re.sub(r"\{\w+\}", "1", each.path))
            is_answered = "uhpkit_no_such_route" not in reply.text
            assert ((each.method, each.path) in listed) is is_answered, each.id


def test_our_own_routes_are_described_as_they_are_declared(wire):
    document = wire.probe("/openapi.json").json()
    own = {k: v for k, v in described(document).items() if k[1].startswith("/uhpkit/")}
    declared = [each for each in vars(management).values() if type(each) is Operation]
    assert own.keys() == {(each.method, each.path) for each in declared}
    for each in declared:
        operation = own[each.method, each.path]
        assert operation["operationId"] == each.id
        assert {(p["in"], p["name"]) for p in operation["parameters"]} == {
            ("header", "UHP-Version"),
            *((p.location, p.name) for p in each.parameters),
        }
        assert ("requestBody" in operation) is bool(each.body)
        schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
        assert schema["$ref"].endswith(f"/Uhpkit{each.replies[0].codec.hint.__name__}")


def test_the_public_url_is_the_server(start):
    document = start(public_url="https://a.invalid/uhp/").probe("/openapi.json").json()
    assert document["servers"] == [{"url": "https://a.invalid/uhp"}]


def test_the_page_has_every_operation_and_schema_and_no_dead_anchor(anyone):
    document, page = anyone.get("/openapi.json").json(), anyone.get("/docs").text
    anchors = re.findall(r' id="([^"]+)"', page)
    assert len(anchors) == len(set(anchors))
    assert set(re.findall(r'href="#([^"]+)"', page)) <= set(anchors)
    assert {each["operationId"] for each in described(document).values()} < {*anchors}
    for name, schema in document["components"]["schemas"].items():
        card = page.partition(f' id="schema-{name}"')[2].partition("</article>")[0]
        assert card
        for field in schema.get("properties", ()):
            assert f"<code>{field}</code>" in card
