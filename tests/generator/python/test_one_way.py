"""A request needs no `readOnly` field, and a reply no `writeOnly` one."""

import json

import httpx2
import pytest
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Mount

from tests.support.generating import generate, json_content, openapi, ref, uhpkit
from tests.support.serving import serving
from tests.support.tools import assert_clean

TEXT = {"type": "string"}
SCHEMAS = {
    "Id": TEXT | {"readOnly": True},
    "Stored": {"type": "object", "properties": {"id": ref("Id")}},
    "Potter": {
        "allOf": [ref("Stored")],
        "required": ["id", "name", "pin"],
        "properties": {
            "name": TEXT,
            "pin": TEXT | {"writeOnly": True},
            "key": {"anyOf": [TEXT | {"writeOnly": True}, {"type": "null"}]},
        },
    },
    "Tool": {
        "type": "object",
        "required": ["kind"],
        "properties": {"kind": TEXT | {"readOnly": True}},
        "discriminator": {"propertyName": "kind"},
    },
    "Safe": {
        "allOf": [ref("Tool")],
        "properties": {"code": TEXT | {"writeOnly": True}},
    },
    "Kiln": {
        "type": "object",
        "required": ["object"],
        "properties": {"object": {"const": "kiln", "readOnly": True}},
    },
    "Studio": {
        "type": "object",
        "properties": {
            "staff": {"type": "array", "items": ref("Potter")},
            "shelf": ref("Stored") | {"required": ["id"]},
            "owner": {
                "oneOf": [ref("Potter"), {"type": "object", "required": ["firm"]}]
            },
            "tool": ref("Tool"),
            "kiln": ref("Kiln"),
        },
        "additionalProperties": ref("Potter"),
    },
}
SAVE = {
    "operationId": "save",
    "requestBody": {"required": True, **json_content(ref("Studio"))},
    "responses": {"200": {"description": "", **json_content(ref("Studio"))}},
}
SENT = {"name": "Ada", "pin": "1234"}
RETURNED = {"id": "p1", "name": "Ada"}
PLACES = [
    lambda potter: {"staff": [potter]},
    lambda potter: {"owner": potter},
    lambda potter: {"guest": potter},
]


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    document = openapi(SCHEMAS, {"/studio": {"post": SAVE}})
    return generate(tmp_path_factory.mktemp("one_way"), document)


@pytest.fixture(scope="module")
def service(package):
    class Studios(package.server.DefaultApi):
        async def save(self, call, *, body):
            self.received = body.model_dump()
            return package.models.Studio.model_validate(self.reply)

    studios = Studios()
    app = package.server.create_app(package.server.Services(default=studios))
    with serving(app) as url:
        studios.url = url
        yield studios


def post(service, body, reply):
    service.reply = reply
    return httpx2.post(f"{service.url}/studio", json=body)


def test_one_class_serves_both_directions(package):
    potter = package.models.Potter
    assert potter(**SENT).model_dump() == SENT
    assert potter.model_validate(RETURNED).model_dump() == RETURNED
    with pytest.raises(ValidationError, match="name"):
        potter(id="p1", pin="1234")


@pytest.mark.parametrize("place", PLACES)
def test_a_server_ignores_read_only_fields_and_withholds_write_only_ones(
    service, place
):
    whole = place(SENT | RETURNED | {"key": "k"})
    assert post(service, whole, whole).json() == place(RETURNED)
    assert service.received == place(SENT | {"key": "k"})


@pytest.mark.parametrize("place", PLACES)
def test_a_server_holds_each_direction_to_its_own_fields(service, place):
    assert post(service, place(RETURNED), {}).status_code == 400
    assert post(service, place(SENT), place(SENT)).status_code == 500


@pytest.mark.parametrize(("potter", "status"), [(SENT, 0), (RETURNED, 0), ({}, 1)])
def test_spec_validate_takes_either_direction(package, potter, status):
    options = ["--spec", package.folder.parent / "api.json", "--as", "Potter", "-"]
    result = uhpkit("spec", "validate", *options, stdin=json.dumps(potter))
    assert result.exit_code == status


def test_a_read_only_constant_is_filled_in(package, service):
    assert package.models.Kiln().model_dump() == {"object": "kiln"}
    assert post(service, {"kiln": {}}, {"kiln": {}}).json() == {
        "kiln": {"object": "kiln"}
    }


def test_a_refusal_names_the_missing_field(service):
    error = post(service, {"staff": [RETURNED]}, {}).json()["error"]
    assert error["param"] == "staff.0.pin"


def test_required_beside_a_reference_knows_the_direction(service):
    assert post(service, {"shelf": {}}, {"shelf": {"id": "s"}}).status_code == 200
    assert post(service, {}, {"shelf": {}}).status_code == 500


def test_a_tag_is_kept_and_its_subtype_hides_its_own_fields(service):
    studio = {"tool": {"kind": "Safe", "code": "77"}}
    assert post(service, studio, studio).json() == {"tool": {"kind": "Safe"}}
    assert service.received == studio


def test_a_client_holds_each_direction_to_its_own_fields(package):
    requests = []

    async def app(scope, receive, send):
        if scope["type"] == "http":
            requests.append((await receive())["body"])
            headers = [(b"content-type", b"application/json")]
            await send(
                {"type": "http.response.start", "status": 200, "headers": headers}
            )
            await send({"type": "http.response.body", "body": requests[-1]})

    models, errors = package.models, package.errors
    with serving(app) as url, package.client.Client(url) as client:
        with pytest.raises(errors.ArgumentError, match="pin"):
            client.save(models.Studio(staff=[models.Potter(**RETURNED)]))
        with pytest.raises(errors.ProtocolError):
            client.save(models.Studio(staff=[models.Potter(**SENT | RETURNED)]))
    assert requests == [b'{"staff":[{"name":"Ada","pin":"1234"}]}']


def test_the_package_is_typed(package):
    assert_clean(package.folder)


@pytest.mark.parametrize("extra", [{}, {"discriminator": {"propertyName": "kind"}}])
def test_a_reply_needs_a_unions_read_only_tag(extra, tmp_path):
    hen, dog = (
        {"type": "object", "required": ["kind"], "properties": {"kind": kind}}
        for kind in ({"const": "hen", "readOnly": True}, {"const": "dog"})
    )
    reply = {"description": "", **json_content({"oneOf": [hen, dog], **extra})}
    operation = {"operationId": "pet", "responses": {"200": reply}}
    package = generate(tmp_path, openapi(paths={"/pet": {"get": operation}}))
    bodies = [b'{"kind": "hen"}', b"{}"]

    async def app(scope, receive, send):
        response = Response(bodies.pop(0), media_type="application/json")
        await response(scope, receive, send)

    server = serving(Starlette(routes=[Mount("/", app)]))
    with server as url, package.client.Client(url) as client:
        assert client.pet().kind == "hen"
        with pytest.raises(package.errors.ProtocolError):
            client.pet()
