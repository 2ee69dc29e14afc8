"""Changes to what surrounds the operations: servers, webhooks, extensions and overlays."""

import json

import pytest

from tests.support import BUNDLED, ROOT, SPEC
from tests.support.generating import json_content, openapi, ref, save, uhpkit
from tests.test_examples import files_shown

BREAKING, ADDITIVE, EDITORIAL = "breaking", "additive", "editorial"
SAMPLES = ROOT / "tests" / "fixtures" / "operations"
TEXT = {"type": "string"}
SHORT = TEXT | {"maxLength": 5}
DONE = {"responses": {"204": {"description": ""}}}


def listed(*arguments):
    result = uhpkit("spec", "diff", *arguments, "--format", "json")
    assert result.exit_code == 0, result.output
    return [
        (c["severity"], c["location"]) for c in json.loads(result.stdout)["changes"]
    ]


@pytest.fixture
def changes(tmp_path):
    def changes(old, new, *options):
        files = save(tmp_path, old, "old.json"), save(tmp_path, new, "new.json")
        return listed(*files, *options)

    return changes


def worst(found):
    return found[0][0] if found else None


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("readonly-required", ADDITIVE),
        ("explode-scalar", None),
        ("server-base", BREAKING),
    ],
)
def test_the_samples(name, expected):
    files = [SAMPLES / f"diff-{name}.{age}.yaml" for age in ("old", "new")]
    assert worst(listed(*files)) == expected


def served(*urls, **variables):
    return {"servers": [{"url": url, "variables": variables} for url in urls]}


def operation(**keys):
    return {"paths": {"/a": {"get": DONE | keys}}}


def errors(**row):
    return {"x-uhp-errors": {"busy": {"status": 409, "type": "server_error"} | row}}


def scoped(*scopes, url="https://a.test/token"):
    flows = {"clientCredentials": {"tokenUrl": url, "scopes": {"a": "", "b": ""}}}
    schemes = {"login": {"type": "oauth2", "flows": flows}}
    return operation(security=[{"login": scopes}]) | {
        "components": {"securitySchemes": schemes}
    }


V1, EITHER = {"default": "v1"}, {"default": "v1", "enum": ["v1", "v2"]}
# Old, new, the worst severity, and that of going back.
DOCUMENTS = {
    "a base path": ({}, served("/v1"), BREAKING, BREAKING),
    "the root": ({}, served("https://a.test/"), EDITORIAL, EDITORIAL),
    "a host": (
        served("//a.test/v1"),
        served("https://b.test/v1/"),
        EDITORIAL,
        EDITORIAL,
    ),
    "a second base path": (served("/v1"), served("/v2", "/v1"), ADDITIVE, BREAKING),
    "a variable": (served("/v1"), served("/{v}", v=V1), EDITORIAL, EDITORIAL),
    "its default": (
        served("/{v}", v=V1),
        served("/{v}", v={"default": "v2"}),
        BREAKING,
        BREAKING,
    ),
    "its values": (served("/{v}", v=V1), served("/{v}", v=EITHER), ADDITIVE, BREAKING),
    "a variable in the host": (
        *(served("https://{v}.test/a", v={"default": each}) for each in "ab"),
        *(EDITORIAL, EDITORIAL),
    ),
    "an operation's own host": (
        operation(),
        operation(**served("https://b.test")),
        BREAKING,
        BREAKING,
    ),
    "the usual server, repeated": (
        served("/v1") | operation(),
        served("/v1") | operation(**served("/v1/")),
        None,
        None,
    ),
    "the spelling of an id": (
        operation(operationId="getA"),
        operation(operationId="get_a"),
        EDITORIAL,
        EDITORIAL,
    ),
    "a scope": (scoped("a"), scoped("a", "b"), BREAKING, ADDITIVE),
    "a flow": (scoped("a"), scoped("a", url="https://b.test"), EDITORIAL, EDITORIAL),
    "an error code": ({}, errors(), ADDITIVE, BREAKING),
    "its status": (errors(), errors(status=503), BREAKING, BREAKING),
    "its usual retry": (errors(), errors(retry="never"), None, None),
    "its text": (errors(), errors(doc="Busy."), EDITORIAL, EDITORIAL),
    "classes": ({}, {"x-uhp-classes": {"core": []}}, ADDITIVE, BREAKING),
    "the default version": (
        *({"x-uhp-default-version": each} for each in "12"),
        *(BREAKING, BREAKING),
    ),
    "a flag that is off": (
        operation(),
        operation(**{"x-uhp-optional": False}),
        None,
        None,
    ),
} | {
    key: (operation(), operation(**{key: value}), ADDITIVE, BREAKING)
    for key, value in {
        "x-uhp-class": "core",
        "x-uhp-capability": "files",
        "x-uhp-optional": True,
        "x-uhp-refusal": "busy",
        "x-uhp-invalid-body": "busy",
        "x-uhp-discovery": True,
        "x-uhp-stream-flag": "stream",
        "x-uhp-event-id": "number",
    }.items()
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_change_to_a_document(name, changes):
    *keys, forward, backward = DOCUMENTS[name]
    old, new = (openapi() | each for each in keys)
    assert (worst(changes(old, new)), worst(changes(new, old))) == (forward, backward)


def sending(schema=TEXT, **keys):
    return DONE | {"requestBody": json_content(schema)} | keys


def answered(schema, status="200"):
    return sending(responses={status: {"description": "", **json_content(schema)}})


def as_webhook(request):
    return openapi(webhooks={"ping": {"post": request}} if request else {})


def as_callback(request):
    callbacks = {"ping": {"{$request.query.url}": {"post": request}}} if request else {}
    return openapi() | operation(callbacks=callbacks)


SIGNATURE = {"name": "Signature", "in": "header", "required": True, "schema": TEXT}
TWO_TYPES = {"content": {"application/json": {"schema": TEXT}, "text/plain": {}}}
REVERSED = {
    "it is added": (None, sending(), ADDITIVE, BREAKING),
    "its body is narrowed": (sending(), sending(SHORT), ADDITIVE, BREAKING),
    "its reply is narrowed": (answered(TEXT), answered(SHORT), BREAKING, ADDITIVE),
    "it sends a header": (
        sending(),
        sending(parameters=[SIGNATURE]),
        ADDITIVE,
        BREAKING,
    ),
    "it may send text": (sending(), sending(requestBody=TWO_TYPES), BREAKING, BREAKING),
    "it takes another status": (
        sending(),
        sending(responses=DONE["responses"] | {"202": {"description": ""}}),
        *(ADDITIVE, BREAKING),
    ),
}


@pytest.mark.parametrize("declare", [as_webhook, as_callback])
@pytest.mark.parametrize("name", REVERSED)
def test_a_request_that_the_api_sends_is_judged_in_reverse(name, declare, changes):
    *requests, forward, backward = REVERSED[name]
    old, new = map(declare, requests)
    [there], [back] = changes(old, new), changes(new, old)
    assert (there[0], back[0]) == (forward, backward) and "ping" in there[1]


def test_a_read_only_field_of_an_unused_schema_is_judged_as_a_reply(changes):
    marked = {"required": ["id"], "properties": {"id": TEXT | {"readOnly": True}}}
    old, new = ({"$defs": {"A": {"type": "object"} | each}} for each in ({}, marked))
    assert changes(old, new) == [(ADDITIVE, "A: id")]


def test_a_union_whose_members_extend_it_is_compared(changes):
    def pets(name):
        union = {
            "oneOf": [ref("Cat"), ref("Dog")],
            "discriminator": {"propertyName": "kind"},
        }
        member = {"allOf": [ref("Pet")]}
        pet = union | {"type": "object", "properties": {"kind": TEXT, "name": name}}
        return openapi({"Pet": pet, "Cat": member, "Dog": member})

    assert changes(pets(TEXT), pets(TEXT)) == []
    assert worst(changes(pets(TEXT), pets(SHORT))) == BREAKING


def test_several_files_are_the_same_as_one(tmp_path):
    def kiln(schema):
        return openapi() | operation(responses=answered(schema)["responses"])

    whole = save(tmp_path, kiln(TEXT), "whole.json")
    split = save(tmp_path, kiln({"$ref": "name.json"}), "split.json")
    save(tmp_path, TEXT, "name.json")
    assert not any("GET" in location for _, location in listed(whole, split))
    save(tmp_path, {"type": "integer"}, "name.json")
    assert listed(whole, split)[0] == (BREAKING, "GET /a 200")


def test_an_older_draft_is_read_by_its_own_rules(changes):
    def draft_7(**schema):
        dialect = "http://json-schema.org/draft-07/schema#"
        return {"$schema": dialect, "definitions": {"Name": TEXT, "A": schema}}

    newer = {"$defs": {"Name": TEXT, "A": {"prefixItems": [TEXT], "items": False}}}
    assert changes(draft_7(items=[TEXT], additionalItems=False), newer) == []
    name = {"$ref": "#/definitions/Name"}
    assert changes(draft_7(**name), draft_7(**name, maxLength=1)) == []


def overlay(folder, *actions, name="overlay.json"):
    return ["--overlay", save(folder, {"overlay": "1.0.0", "actions": actions}, name)]


def test_overlays_apply_to_both_sides_in_order(changes, tmp_path):
    old, new = (
        openapi({"A": {"enum": list(each)} | TEXT, "B": ref("A")})
        for each in ("a", "ab")
    )
    assert worst(changes(old, new)) == BREAKING
    target = "$.components.schemas.A"
    first = overlay(tmp_path, {"target": target, "update": {"x-uhp-open": False}})
    second = overlay(
        tmp_path, {"target": target, "update": {"x-uhp-open": True}}, name="second.json"
    )
    assert changes(old, new, *first, *second) == [(ADDITIVE, "A")]
    assert worst(changes(old, new, *second, *first)) == BREAKING


def test_an_overlay_is_checked_against_the_new_side(tmp_path):
    old = save(tmp_path, openapi({"A": TEXT}), "old.json")
    new = save(tmp_path, openapi({"B": {"type": "integer"}}), "new.json")
    lost = overlay(tmp_path, {"target": "$.components.schemas.A", "update": SHORT})
    result = uhpkit("spec", "diff", old, new, *lost)
    assert result.exit_code == 0 and f"matches nothing in {new}" in result.stderr

    taken = overlay(tmp_path, {"target": "$.components.schemas", "update": {"B": TEXT}})
    result = uhpkit("spec", "diff", old, new, *taken)
    assert result.exit_code == 2 and "would replace the schema 'B'" in result.stderr


def test_an_extension_of_uhp_adds_nothing_to_the_diff_of_its_versions(tmp_path):
    file = tmp_path / "acme.yaml"
    file.write_text(files_shown(ROOT / "docs" / "extending.md")["acme.yaml"])
    found = listed("2026-10-04", "2026-10-19", "--overlay", file)
    assert (ADDITIVE, "error code harness_busy") in found and worst(found) == ADDITIVE
    assert not any("acme" in location for _, location in found)


def test_exports_differ_only_by_the_users_overlay(tmp_path):
    file = tmp_path / "acme.yaml"
    file.write_text(files_shown(ROOT / "docs" / "extending.md")["acme.yaml"])
    plain, extended = tmp_path / "plain.json", tmp_path / "extended.json"
    assert uhpkit("spec", "export", "--out", plain).exit_code == 0
    assert uhpkit("spec", "export", "--overlay", file, "--out", extended).exit_code == 0
    assert worst(listed(BUNDLED[-1], plain)) != BREAKING
    assert [each for each in listed(plain, extended) if each[0] != EDITORIAL] == [
        (ADDITIVE, "GET /v1/acme/quota"),
        (ADDITIVE, "ProgressEvent"),
        (ADDITIVE, "POST /v1/responses body: acme_priority"),
        (ADDITIVE, "POST /v1/responses 200"),
    ]


def test_a_file_that_moves_uhps_base_path_breaks_a_bundled_version(tmp_path):
    document = json.loads((SPEC / "uhp" / BUNDLED[-1] / "openapi.json").read_text())
    file = save(tmp_path, document | served("https://a.test/uhp"))
    assert listed(BUNDLED[-1], file) == [(BREAKING, "#/servers")]
