"""A model arrives as its own class, and without its secrets, or is not sent."""

import httpx2
import pytest

from tests.support.generating import generate, json_content, openapi, ref
from tests.support.serving import serving
from tests.support.tools import assert_clean

TEXT = {"type": "string"}
SCHEMAS = {
    "Pet": {
        "type": "object",
        "required": ["kind"],
        "properties": {"kind": TEXT},
        "discriminator": {"propertyName": "kind"},
    },
    "Cat": {"allOf": [ref("Pet"), {"properties": {"pin": TEXT | {"writeOnly": True}}}]},
    "Kit": {"allOf": [ref("Cat"), {"properties": {"key": TEXT | {"writeOnly": True}}}]},
    "Cup": {"type": "object", "properties": {"form": TEXT}},
    "Tile": {"type": "object", "properties": {"cm": {"type": "integer"}}},
    "Ware": {
        "oneOf": [ref("Cup"), ref("Tile")],
        "discriminator": {
            "propertyName": "form",
            "mapping": {"cup": "Cup", "mug": "Cup", "tile": "Tile"},
        },
    },
    "Home": {
        "type": "object",
        "properties": {
            "pets": {"type": "array", "items": ref("Pet")},
            "cat": ref("Cat"),
            "ware": ref("Ware"),
            "other": {},
        },
    },
}
SAVE = {
    "operationId": "save",
    "requestBody": {"required": True, **json_content(ref("Home"))},
    "responses": {"200": {"description": "", **json_content(ref("Home"))}},
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    document = openapi(SCHEMAS, {"/home": {"post": SAVE}})
    return generate(tmp_path_factory.mktemp("sent_tags"), document)


@pytest.fixture(scope="module")
def service(package):
    class Homes(package.server.DefaultApi):
        async def save(self, call, *, body):
            return self.reply

    homes = Homes()
    app = package.server.create_app(package.server.Services(default=homes))
    with serving(app) as homes.url:
        yield homes


@pytest.mark.parametrize(
    "build",
    [
        lambda m: m.Home(pets=[m.Cat(kind="cat", pin="SECRET")]),
        lambda m: m.Home(pets=[m.Kit(kind="Cat", key="SECRET")]),
        lambda m: m.Home(ware=m.Cup(form="tile")),
    ],
)
def test_a_model_whose_tag_chooses_another_class_is_not_sent(package, service, build):
    service.reply = build(package.models)
    response = httpx2.post(f"{service.url}/home", json={})
    assert response.status_code == 500
    assert "SECRET" not in response.text
    with (
        package.client.Client(service.url) as client,
        pytest.raises(package.errors.ArgumentError, match="would be read as"),
    ):
        client.save(service.reply)


def test_other_models_are_sent_without_their_write_only_fields(package, service):
    models = package.models
    service.reply = models.Home(
        pets=[models.Kit(pin="1", key="2"), models.Pet(kind="Dog")],
        cat=models.Cat(kind="cat", pin="1"),
        ware=models.Cup(form="mug"),
        other=models.Cat(pin="1"),
    )
    assert httpx2.post(f"{service.url}/home", json={}).json() == {
        "pets": [{"kind": "Kit"}, {"kind": "Dog"}],
        "cat": {"kind": "cat"},
        "ware": {"form": "mug"},
        "other": {"kind": "Cat"},
    }


def test_the_package_is_clean(package):
    assert_clean(package.folder)
