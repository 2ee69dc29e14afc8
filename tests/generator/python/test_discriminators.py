"""A discriminator chooses a class, and a union's tag is always sent."""

import json

import pytest
from pydantic import ValidationError

from tests.support import FIXTURES
from tests.support.generating import (
    generate,
    json_content,
    openapi,
    ref,
    uhpkit,
)
from tests.support.serving import serving
from tests.support.tools import assert_clean

TEXT = {"type": "string"}
NUMBER = {"type": "integer"}


def record(required="", **properties):
    return {"type": "object", "required": required.split(), "properties": properties}


def extends(parent, required="", **properties):
    return {"allOf": [ref(parent), record(required, **properties)]}


def union(*members, keyword="oneOf", key="form", **mapping):
    discriminator = {"propertyName": key}
    if mapping:
        discriminator["mapping"] = mapping
    branches = [ref(each) if isinstance(each, str) else each for each in members]
    return {keyword: branches, "discriminator": discriminator}


def fixed(value):
    return {"type": "string", "const": value, "default": value}


TO_TILE = ref("Tile")["$ref"]
SCHEMAS = {
    "Cup": record("form", form=TEXT, ml=NUMBER),
    "Tile": record("form", form=TEXT, cm=NUMBER),
    "Mapped": union("Cup", "Tile", cup="Cup", mug="Cup", tile=TO_TILE),
    "Either": union("Cup", "Tile", keyword="anyOf", cup="Cup", tile="Tile"),
    "Nullable": union("Cup", "Tile", {"type": "null"}, cup="Cup", tile="Tile"),
    "Restated": record("form", form=TEXT)
    | union("Cup", "Tile", cup="Cup", tile="Tile"),
    "Shelf": record(wares={"items": union("Cup", "Tile", cup="Cup", tile="Tile")}),
    "Rack": record(ware=union("Cup", "Tile", cup="Cup", tile="Tile")),
    "Pot": record("form", form=TEXT),
    "Several": union("Pot", "Tile", pot="Pot", crock="Pot", tile="Tile"),
    "Jug": record("form", form=TEXT),
    "Urn": record("form", form=TEXT),
    "Implicit": union("Jug", "Urn"),
    "Form": {"enum": ["bowl", "dish", "vase"]},
    "Bowl": record("form", form=ref("Form")),
    "Dish": record("form", form=ref("Form")),
    "SharedEnum": union("Bowl", "Dish", bowl="Bowl", dish="Dish"),
    "Short": record("form text", form={"const": "note"}, text=TEXT),
    "Long": record("form pages", form={"const": "note"}, pages=NUMBER),
    "Untagged": record("id", id=TEXT),
    "Flawed": union("Short", "Long", "Untagged", lost="Nowhere"),
    "Ramp": record("rate", kind=fixed("ramp"), rate=NUMBER),
    "Hold": record("minutes", kind={"const": "hold"}, minutes=NUMBER),
    "Step": union("Ramp", "Hold", key="kind"),
    "Gas": record(fuel=fixed("gas")),
    "Wood": record(fuel=fixed("wood")),
    "Kiln": {"anyOf": [ref("Gas"), ref("Wood")]},
    "Old": record(v={"const": 1, "default": 1}),
    "New": record("v", v={"const": 2}),
    "Versioned": union("Old", "New", key="v", **{"1": "Old", "2": "New"}),
    "Matt": record(finish=fixed("matt")),
    "Gloss": record("finish", finish={"const": "gloss"}),
    "Finish": union("Matt", "Gloss", key="finish"),
    # A subtype comes before its parent, which refers to it.
    "Porcelain": extends("Stoneware", "white", white={"type": "boolean"}),
    "Clay": record("body", body=TEXT, mix={"type": "array", "items": ref("Clay")})
    | {"discriminator": {"propertyName": "body", "mapping": {"stone": "Stoneware"}}},
    "Stoneware": extends("Clay", cone=NUMBER, finer=ref("Porcelain")),
    "Raku": extends("Clay", body={"const": "raku"}, mix={"items": ref("Raku")}),
    "Fired": {"oneOf": [ref("Stoneware"), ref("Raku")]},
    "Bins": record(one=ref("Clay")) | {"additionalProperties": ref("Clay")},
    # Its members extend this union, which lists them.
    "Glaze": record("form", form=TEXT) | union("Ash", "Salt", ash="Ash", salt="Salt"),
    "Ash": extends("Glaze", wood=TEXT),
    "Salt": extends("Glaze", kilos=NUMBER),
    "Weight": {"oneOf": [NUMBER, {"type": "number"}]},
    "Idle": record(a=TEXT) | {"discriminator": {"propertyName": "a"}},
}
ECHO = {
    "operationId": "echo",
    "requestBody": {"required": True, **json_content(ref("Step"))},
    "responses": {"200": {"description": "", **json_content({"type": "object"})}},
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    document = openapi(SCHEMAS, {"/echo": {"post": ECHO}})
    return generate(tmp_path_factory.mktemp("discriminators"), document)


def validate(package, schema, value):
    """Run `spec validate`, which must agree with the models."""
    options = ["--spec", package.folder.parent / "api.json", "--as", schema]
    return uhpkit("spec", "validate", *options, "-", stdin=json.dumps(value))


@pytest.mark.parametrize(
    ("schema", "value", "chosen"),
    [
        ("Mapped", {"form": "tile"}, "Tile"),
        ("Mapped", {"form": "mug", "cm": 1}, "Cup"),
        ("Either", {"form": "tile", "ml": 1}, "Tile"),
        ("Nullable", {"form": "tile"}, "Tile"),
        ("Nullable", None, "NoneType"),
        ("Restated", {"form": "tile"}, "Tile"),
        ("Implicit", {"form": "Urn"}, "Urn"),
        ("SharedEnum", {"form": "dish"}, "Dish"),
        ("Flawed", {"form": "note", "pages": 2}, "Long"),
        ("Flawed", {"form": "note", "id": "1"}, "Untagged"),
        ("Flawed", {"id": "1"}, "Untagged"),
        ("Step", {"minutes": 5}, "Hold"),
        ("Step", {"kind": "ramp", "rate": 1, "minutes": 5}, "Ramp"),
        ("Versioned", {"v": 2}, "New"),
        ("Finish", {"finish": "matt"}, "Matt"),
        ("Finish", {}, "Matt"),
        ("Clay", {"body": "stone", "cone": 9}, "Stoneware"),
        ("Clay", {"body": "Porcelain", "white": True}, "Porcelain"),
        ("Clay", {"body": "raku"}, "Raku"),
        ("Clay", {"body": "later"}, "Clay"),
        ("Clay", {"body": "x", "mix": [{"body": "stone", "cone": 1}]}, "Clay"),
        ("Stoneware", {"body": "Porcelain", "white": True}, "Porcelain"),
        ("Glaze", {"form": "salt", "kilos": 2}, "Salt"),
        ("Fired", {"body": "raku"}, "Raku"),
        ("Bins", {"one": {"body": "stone", "cone": 1}, "b": {"body": "raku"}}, "Bins"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_the_tag_chooses_the_class(package, schema, value, chosen):
    assert validate(package, schema, value).exit_code == 0
    model = getattr(package.models, schema)
    for loaded in (
        model.model_validate(value),
        model.model_validate_json(json.dumps(value)),
    ):
        assert type(getattr(loaded, "root", loaded)).__name__ == chosen
        assert loaded.model_dump() == json.loads(loaded.model_dump_json()) == value


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ("Mapped", {"form": "vase"}),
        ("Mapped", {"form": "Tile"}),
        ("Mapped", {"form": "tile", "cm": "wide"}),
        ("Mapped", {"form": ["tile"]}),
        ("Mapped", {}),
        ("Either", {"form": "vase"}),
        ("Either", {"form": "tile", "cm": "wide"}),
        ("Shelf", {"wares": [{"form": "tile", "cm": "wide"}]}),
        ("Rack", {"ware": {"form": "vase"}}),
        ("Implicit", {"form": "urn"}),
        ("SharedEnum", {"form": "vase"}),
        ("Flawed", {"form": "note", "text": "", "pages": 2}),
        ("Step", {"rate": 1, "minutes": 5}),
        ("Clay", {"body": "stone", "cone": "hot"}),
        ("Clay", {"body": "Porcelain"}),
        ("Glaze", {"form": "tin"}),
        ("Ash", {"wood": "oak"}),
        ("Bins", {"other": {"body": "stone", "cone": "hot"}}),
    ],
)
def test_a_value_must_fit_the_schema_that_its_tag_chooses(package, schema, value):
    assert validate(package, schema, value).exit_code == 1
    with pytest.raises(ValidationError):
        getattr(package.models, schema).model_validate(value)


def test_spec_validate_reports_the_fault_of_the_chosen_member(package):
    result = validate(package, "Mapped", {"form": "tile", "cm": "wide"})
    assert "#/cm: 'wide' is not of type 'integer'" in result.output


def test_a_constructor_fills_in_the_tag(package):
    models = package.models
    assert models.Ramp(rate=5).model_dump() == {"kind": "ramp", "rate": 5}
    assert models.Hold(minutes=5).model_dump() == {"kind": "hold", "minutes": 5}
    assert models.Tile().model_dump() == {"form": "tile"}
    assert models.Dish().model_dump() == {"form": "dish"}
    assert models.Gas().model_dump() == {"fuel": "gas"}
    assert models.Old().model_dump() == {"v": 1}
    assert models.Stoneware().model_dump() == {"body": "stone"}
    assert models.Porcelain(white=True).body == "Porcelain"
    with pytest.raises(ValidationError, match="form"):
        models.Pot()  # It may be a pot or a crock.


@pytest.mark.filterwarnings("error")
def test_a_subtype_stands_for_its_parent(package):
    models = package.models
    clay = models.Clay(body="stone", cone=6, mix=[models.Stoneware(cone=1)])
    assert clay.model_dump() == {
        "body": "stone",
        "cone": 6,
        "mix": [{"body": "stone", "cone": 1}],
    }
    assert isinstance(models.Porcelain(white=True), models.Clay)
    with pytest.raises(ValidationError, match="cone"):
        models.Clay(body="stone", cone="hot")


def test_a_subclass_of_a_member_is_a_member(package):
    class Shiny(package.models.Gloss):
        pass

    assert package.models.Finish(Shiny()).model_dump() == {"finish": "gloss"}


def test_a_client_sends_the_tag_that_plain_data_lacks(package):
    class Echo(package.server.DefaultApi):
        async def echo(self, call, *, body):
            return body.model_dump()

    app = package.server.create_app(package.server.Services(default=Echo()))
    with serving(app) as url, package.client.Client(url) as client:
        assert client.echo({"rate": 5}).model_dump() == {"kind": "ramp", "rate": 5}


def test_flaws_are_warnings(package):
    assert "'lost' is mapped to no member" in package.warnings
    assert package.warnings.count("this discriminator has no effect") == 1
    assert package.warnings.count("so oneOf refuses it") == 1


def test_the_package_is_typed(package):
    assert_clean(package.folder)


@pytest.mark.parametrize("file", ["discriminator-mapping", "discriminator-parent"])
def test_samples(file, tmp_path):
    models = generate(tmp_path, FIXTURES / "operations" / f"{file}.yaml").models
    ware = models.Ware.model_validate({"form": "tile"})
    assert type(getattr(ware, "root", ware)) is models.Tile
