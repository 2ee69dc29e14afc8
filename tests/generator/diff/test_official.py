"""The diff of neighbouring versions, against a plain comparison of their files."""

import json
import random
import re
from functools import cache
from itertools import pairwise

import pytest
from ruamel.yaml import YAML

from tests.support import BUNDLED, SPEC, needs_upstream, official
from tests.support.generating import save, uhpkit
from uhpkit_api import models
from uhpkit_api.client import Client

PAIRS = list(pairwise(BUNDLED))
SOURCES = ["bundled", pytest.param("official", marks=needs_upstream)]


@cache
def read(version, source="bundled"):
    if source == "bundled":
        return json.loads((SPEC / "uhp" / version / "openapi.json").read_text())
    yaml = YAML(typ="safe", pure=True)
    yaml.allow_duplicate_keys = True
    return yaml.load(official(version))


@cache
def changes(old, new, source="bundled"):
    names = [official(each) if source == "official" else each for each in (old, new)]
    result = uhpkit("spec", "diff", *names, "--format", "json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)["changes"]


def added(old, new, path=()):
    """The path of each key and list item that only `new` has."""
    if isinstance(old, dict) and isinstance(new, dict):
        if "properties" in new:
            old = {"properties": {}} | old
        for key, value in new.items():
            if key in old:
                yield from added(old[key], value, (*path, key))
            elif path == ("paths",):
                yield from (
                    (*path, key, each) for each in value if each != "parameters"
                )
            elif key == "oneOf":
                for member in value:
                    yield from added(old, member, path)
            elif key in ("headers", "parameters"):
                yield from added(type(value)(), value, (*path, key))
            else:
                yield (*path, key)
    elif isinstance(old, list) and isinstance(new, list):
        yield from ((*path, each) for each in new if each not in old)


def additions(old, new):
    """What a reader of the two files would list, in the terms of `reported`."""
    for path in added(old, new):
        match path:
            case ("paths", route, method):
                yield "operation", f"{method.upper()} {route}"
            case ("paths", route, method, "parameters", each):
                where = f"{each['in']} {each['name']}"
                yield "parameter", f"{method.upper()} {route} {where}"
            case ("paths", route, method, "responses", status):
                yield "answer", f"{method.upper()} {route} {status}"
            case ("paths", route, method, "responses", status, "headers", name):
                yield "header", f"{method.upper()} {route} {status} header {name}"
            case ("components", "schemas", name):
                yield "schema", name
            case (*_, "properties", name):
                yield "field", name
            case (*_, "examples", value):
                yield "value", value


def reported(found, verb):
    for each in found:
        if each["message"].startswith("the known values now include"):
            yield from (("value", v) for v in re.findall('"(.*?)"', each["message"]))
        elif each["severity"] != "editorial":
            what = re.fullmatch(rf".* (\w+) is {verb}", each["message"])
            assert what, each
            last = re.split(r"[ .]", each["location"])[-1]
            yield what[1], last if what[1] == "field" else each["location"]


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(("old", "new"), PAIRS)
def test_all_that_is_added_is_reported_and_nothing_else(old, new, source):
    expected = sorted(additions(read(old, source), read(new, source)))
    found = changes(old, new, source)
    assert expected and sorted(reported(found, "added")) == expected
    assert {each["severity"] for each in found} == {"additive", "editorial"}


@pytest.mark.parametrize(("old", "new"), PAIRS)
def test_going_back_breaks_all_that_was_added(old, new):
    # A schema counts through its uses, and no client relies on a refusal or an example.
    kinds = ("operation", "parameter", "header", "field")
    expected = [each for each in additions(read(old), read(new)) if each[0] in kinds]
    breaking = [each for each in changes(new, old) if each["severity"] == "breaking"]
    found = [each for each in reported(breaking, "removed") if each[0] != "schema"]
    assert expected and sorted(found) == sorted(expected)


@pytest.mark.parametrize(("old", "new"), PAIRS)
def test_each_python_name_is_in_the_generated_package(old, new):
    for each in changes(old, new):
        if each["severity"] == "editorial":
            continue
        match re.findall(r"\w+", each["python"]):
            case ["Client", method, *arguments]:
                assert set(arguments) <= set(getattr(Client, method).__annotations__)
            case ["models", model, field]:
                wire = getattr(models, model).model_fields[field].alias or field
                assert each["location"].endswith(wire)
            case words:
                assert words[0] == "models" and hasattr(models, words[1])


@needs_upstream
def test_a_bundled_version_equals_the_file_it_was_taken_from():
    assert changes(BUNDLED[-1], official(BUNDLED[-1])) == []


def rewritten(value, schemas, chance, inside=()):
    """With half of the references inlined, and all orders shuffled."""
    if isinstance(value, list):
        items = [rewritten(each, schemas, chance, inside) for each in value]
        return chance.sample(items, len(items))
    if not isinstance(value, dict):
        return value
    name = str(value.get("$ref")).removeprefix("#/components/schemas/")
    if len(value) == 1 and name in schemas.keys() - inside and chance.random() < 0.5:
        return rewritten(schemas[name], schemas, chance, (*inside, name))
    keys = chance.sample(list(value), len(value))
    return {key: rewritten(value[key], schemas, chance, inside) for key in keys}


def test_inlining_and_reordering_a_whole_version_changes_no_meaning(tmp_path):
    document = read(BUNDLED[-1])
    schemas = document["components"]["schemas"]
    file = save(tmp_path, rewritten(document, schemas, random.Random(1)))
    for pair in ((BUNDLED[-1], file), (file, BUNDLED[-1])):
        assert [
            each for each in changes(*pair) if each["severity"] != "editorial"
        ] == []
