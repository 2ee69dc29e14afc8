"""The `typed_dicts` module of a generated package."""

import subprocess
import sys
from typing import get_args, get_type_hints

import pytest
from pydantic import TypeAdapter, ValidationError

from tests.support.generating import generate, openapi, ref, save, uhpkit
from uhpkit_api import models, typed_dicts
from uhpkit_openai import models as openai_models
from uhpkit_openai import typed_dicts as openai_typed_dicts

TEXT = {"type": "string"}
ODD_KEYS = ["class", "a-b", "", "__hidden", "ﬁ", 'say "hi"\n']
USAGE = """
from typing import assert_type

from .typed_dicts import Any, Cat, Dog, Odd, Pet, Shadows, TypedDict


def sound(pet: Pet) -> None:
    if pet["kind"] == "cat":
        assert_type(pet, Cat)
    else:
        assert_type(pet, Dog)


def read(shadows: Shadows, odd: Odd, outer: TypedDict) -> None:
    assert_type(shadows["list"], list[str])
    assert_type(odd["a-b"], str)
    assert_type(outer["next"], Any | None)
"""


def holding(required=(), **properties):
    return {"type": "object", "required": list(required), "properties": properties}


def pets(flat):
    other = {**TEXT, "x-uhp-unknown": True, "not": {"enum": ["cat", "dog"]}}
    return {
        "FlatPet": flat,
        "Pet": {
            "x-uhp-alias": True,
            "x-uhp-refines": "FlatPet",
            "oneOf": [ref("Cat"), ref("Dog"), ref("OtherPet")],
        },
        "Cat": holding(["kind"], kind={"const": "cat"}, name=TEXT),
        "Dog": holding(["kind"], kind={"const": "dog"}),
        "OtherPet": holding(["kind"], kind=other),
    }


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    owner = holding(["id"], id=TEXT)
    flat = holding(["kind", "name", "owner"], kind=TEXT, name=TEXT, owner=owner, a=TEXT)
    texts = {"type": "array", "items": TEXT}
    schemas = {
        **pets(flat),
        "Odd": {**holding(ODD_KEYS), "properties": dict.fromkeys(ODD_KEYS, TEXT)},
        "Shadows": holding(["list"], str=TEXT, list=texts, Cat=ref("Cat"), b=texts),
        "TypedDict": holding(["next"], next={"oneOf": [ref("Any"), {"type": "null"}]}),
        "Any": holding(back=ref("TypedDict"), free={}, tree=ref("Tree")),
        "Tree": {"anyOf": [TEXT, {"type": "array", "items": ref("Tree")}]},
    }
    return generate(tmp_path_factory.mktemp("typed"), openapi(schemas))


@pytest.mark.parametrize(
    ("classes", "dicts"), [(models, typed_dicts), (openai_models, openai_typed_dicts)]
)
def test_each_model_has_a_typed_dict_with_its_wire_keys(classes, dicts):
    declared = [
        each
        for each in vars(classes).values()
        if isinstance(each, type) and each.__module__ == classes.__name__
    ]
    objects = [each for each in declared if "root" not in each.model_fields]
    assert objects
    for model in objects:
        model.model_rebuild()
        fields = {f.alias or name: f for name, f in model.model_fields.items()}
        typed = getattr(dicts, model.__name__)
        assert get_type_hints(typed).keys() == fields.keys()
        assert typed.__required_keys__ == {k for k in fields if fields[k].is_required()}


def test_keys_keep_their_spelling(package):
    assert package.typed_dicts.Odd.__required_keys__ == set(ODD_KEYS)


def test_recursive_types_resolve(package):
    adapter = TypeAdapter(package.typed_dicts.TypedDict)
    value = {"next": {"back": {"next": None}, "tree": ["a", ["b"]]}}
    assert adapter.validate_python(value) == value
    with pytest.raises(ValidationError):
        adapter.validate_python({"next": {"tree": [1]}})


def test_a_union_holds_its_known_members(package):
    dicts = package.typed_dicts
    assert get_args(dicts.Pet.__value__) == (dicts.Cat, dicts.Dog)


def test_the_type_checker_narrows_and_reads_every_key(package):
    (package.folder / "usage.py").write_text(USAGE)
    command = [sys.executable, "-m", "mypy", "--strict", package.folder / "usage.py"]
    subprocess.run(command, cwd=package.folder.parent, check=True)


@pytest.mark.parametrize("member", ["Cat", "Dog", "OtherPet"])
def test_a_member_requires_what_its_flat_schema_does(package, member):
    wanted = {"kind", "name", "owner"}
    assert getattr(package.typed_dicts, member).__required_keys__ == wanted
    model = getattr(package.models, member)
    model.model_rebuild()
    assert model.model_fields.keys() == wanted
    assert all(each.is_required() for each in model.model_fields.values())
    assert model.model_fields["owner"].annotation is package.models.FlatPetOwner


def test_a_union_that_refines_no_schema_is_refused(tmp_path):
    schemas = pets(TEXT)
    del schemas["FlatPet"]
    spec = save(tmp_path, openapi(schemas))
    result = uhpkit("generate", "--spec", spec, "--out", tmp_path / "out")
    assert result.exit_code == 2
    assert "x-uhp-refines names another schema" in result.stderr
