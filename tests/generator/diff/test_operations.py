"""Each kind of change to an operation, both ways, written in place and by reference."""

import copy
import json
import random

import pytest

from tests.support.generating import json_content, openapi, save, uhpkit

BREAKING, ADDITIVE, EDITORIAL = "breaking", "additive", "editorial"
TEXT = {"type": "string"}
SHORT = TEXT | {"maxLength": 5}
LIST = {"type": "array", "items": TEXT}
DONE = {"description": ""}
SCHEMES = {
    "key": {"type": "http", "scheme": "bearer"},
    "login": {"type": "http", "scheme": "basic"},
}


def parameter(name="q", where="query", **rest):
    return {"parameters": [{"name": name, "in": where, "schema": TEXT} | rest]}


def body(**rest):
    return {"requestBody": json_content(TEXT) | rest}


def answers(*statuses, **rest):
    return {"responses": dict.fromkeys(("200", *statuses), DONE | rest)}


def header(name="ETag", **rest):
    return answers(headers={name: {"schema": TEXT} | rest})


def media(*types):
    return {each: {"schema": TEXT} for each in types}


def secured(*ways):
    return {"security": [{name: [] for name in way.split()} for way in ways]}


ONE, TWO = media("application/json"), media("application/json", "text/plain")
# Old, new, the severity, and that of going back; grouped by the end of the location.
MUTATIONS = {
    "query q": {
        "optional parameter is added": ({}, parameter(), ADDITIVE, BREAKING),
        "required parameter": ({}, parameter(required=True), BREAKING, BREAKING),
        "now required": (parameter(), parameter(required=True), BREAKING, ADDITIVE),
        "maxLength": (parameter(), parameter(schema=SHORT), BREAKING, ADDITIVE),
        "spelled": (
            parameter(schema=LIST),
            parameter(schema=LIST, explode=False),
            BREAKING,
            BREAKING,
        ),
        "description": (parameter(), parameter(description="A."), *[EDITORIAL] * 2),
    },
    "header X-A": {"added": ({}, parameter("X-A", "header"), ADDITIVE, BREAKING)},
    "body": {
        "optional body": ({}, body(), ADDITIVE, BREAKING),
        "required body": ({}, body(required=True), BREAKING, BREAKING),
        "now required": (body(), body(required=True), BREAKING, ADDITIVE),
        "text/plain": (body(), body(content=TWO), ADDITIVE, BREAKING),
    },
    "200": {
        "text/plain": (answers(content=ONE), answers(content=TWO), ADDITIVE, BREAKING),
        "description": ({}, answers(description="A."), EDITORIAL, EDITORIAL),
    },
    "202": {"added": ({}, answers("202"), BREAKING, BREAKING)},
    "409": {"added": ({}, answers("409"), ADDITIVE, ADDITIVE)},
    "default": {"added": ({}, answers("default"), ADDITIVE, ADDITIVE)},
    "200 header ETag": {
        "optional header": ({}, header(), ADDITIVE, BREAKING),
        "required header": ({}, header(required=True), ADDITIVE, BREAKING),
        "now required": (header(), header(required=True), ADDITIVE, BREAKING),
        "maxLength": (header(), header(schema=SHORT), ADDITIVE, BREAKING),
    },
    "": {
        "operationId": ({"operationId": "a"}, {"operationId": "b"}, *[BREAKING] * 2),
        "are needed": ({}, secured("key"), BREAKING, ADDITIVE),
        "other or more": (secured("key"), secured("login"), BREAKING, BREAKING),
        "are accepted": (secured("key"), secured("key", "login"), ADDITIVE, BREAKING),
        "servers": ({}, {"servers": [{"url": "/b"}]}, BREAKING, BREAKING),
        "summary": ({}, {"summary": "A."}, EDITORIAL, EDITORIAL),
        "deprecated": ({}, {"deprecated": True}, EDITORIAL, EDITORIAL),
    },
}


def document(parts, method="post", path="/a", shared=False):
    """With `shared`, all that can be is moved to `components`."""
    operation = copy.deepcopy(answers() | parts)
    result = openapi(paths={path: {method: operation}})
    result["components"]["securitySchemes"] = SCHEMES
    parameters = operation.get("parameters", [])
    holders = {
        "parameters": (parameters, range(len(parameters))),
        "requestBodies": (operation, operation.keys() & {"requestBody"}),
        "responses": (operation["responses"], list(operation["responses"])),
    }
    for section, (holder, keys) in holders.items() if shared else ():
        for key in keys:
            result["components"].setdefault(section, {})[f"C{key}"] = holder[key]
            holder[key] = {"$ref": f"#/components/{section}/C{key}"}
    return result


@pytest.fixture
def changes(tmp_path):
    def changes(old, new):
        files = save(tmp_path, old, "old.json"), save(tmp_path, new, "new.json")
        result = uhpkit("spec", "diff", *files, "--format", "json")
        assert result.exit_code == 0, result.output
        found = json.loads(result.stdout)["changes"]
        return [(c["severity"], c["location"], c["message"]) for c in found]

    return changes


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize(
    ("where", "words"), [(key, each) for key in MUTATIONS for each in MUTATIONS[key]]
)
def test_a_change_is_judged_by_its_direction(where, words, shared, changes):
    *parts, forward, backward = MUTATIONS[where][words]
    method = random.Random(where + words).choice(["post", "put", "patch"])
    old, new = (document(each, method, shared=shared) for each in parts)
    location = f"{method.upper()} /a {where}".strip()
    [there], [back] = changes(old, new), changes(new, old)
    assert (there[:2], back[:2]) == ((forward, location), (backward, location))
    assert words in there[2]


def test_an_operation_is_known_by_its_method_and_path(changes):
    assert changes(document({}, "post"), document({}, "put")) == [
        (BREAKING, "POST /a", "the operation is removed"),
        (ADDITIVE, "PUT /a", "the operation is added"),
    ]


def test_the_name_of_a_path_parameter_is_not_on_the_wire(changes):
    old, new = (
        document(parameter(name, "path", required=True), path=f"/a/{{{name}}}")
        for name in "xy"
    )
    assert changes(old, new) == [
        (EDITORIAL, "POST /a/{y}", "the path was written /a/{x}")
    ]


def test_the_same_operation_in_other_words_is_no_change(changes):
    first = parameter("a", description="A.", schema={"examples": ["x", "y"]})
    second = parameter("X-B", "header", schema={"examples": ["x", "y", "z"]})
    listed = first["parameters"] + second["parameters"]
    parts = {"parameters": listed} | body() | header() | secured("key")
    old = document(parts)

    moved = document(parts)
    item = moved["paths"]["/a"]
    item["parameters"] = item["post"].pop("parameters")
    item["parameters"][1]["name"] = "x-b"
    moved["security"] = item["post"].pop("security")
    for new in (
        moved,
        document(parts, shared=True),
        document(parts | {"parameters": listed[::-1]} | header("etag")),
    ):
        assert changes(old, new) == changes(new, old) == []


def test_prose_is_compared_by_name_whatever_the_order(changes):
    old = openapi(tags=[{"name": "A", "description": "Old."}, {"name": "B"}])
    new = openapi(tags=[{"name": "B"}, {"name": "A", "description": "New."}])
    assert changes(old, new) == [(EDITORIAL, "tag A", "'description' changes")]


def test_an_answer_that_cannot_be_read_may_stay_but_not_change(changes):
    old, new = (document({"responses": {"200": {"$ref": f"{n}.yaml"}}}) for n in "ab")
    assert changes(old, old) == []
    assert [each[:2] for each in changes(old, new)] == [(BREAKING, "POST /a 200")]
