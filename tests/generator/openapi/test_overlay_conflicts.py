"""An overlay that meets something that a newer version has added."""

import json

import pytest

from tests.support import BUNDLED, SPEC, needs_upstream, official
from tests.support.generating import generate, json_content, openapi, ref, save, uhpkit
from uhpkit_gen.bundle import Bundle
from uhpkit_gen.errors import SpecError

TEXT = {"type": "string"}
SCHEMAS = "$.components.schemas"
REQUEST = f"{SCHEMAS}.CreateResponseRequest.properties"
REPLIES = {"200": {"description": "", **json_content(TEXT)}}
NEXT = "2027-01-01"


def update(target, value):
    return {"target": target, "update": value}


def remove(target):
    return {"target": target, "remove": True}


def operation(name):
    return {"operationId": name, "responses": REPLIES}


def event(tag):
    member = {"type": "object", "properties": {"type": TEXT | {"const": tag}}}
    return update(SCHEMAS, {"Ours": member, "StreamEvent": {"oneOf": [ref("Ours")]}})


def overlay_of(folder, *actions):
    return save(folder, {"overlay": "1.0.0", "actions": actions}, "mine.json")


def next_version(folder, edit):
    document = json.loads((SPEC / "uhp" / BUNDLED[-1] / "openapi.json").read_text())
    document["info"]["version"] = NEXT
    edit(document["components"]["schemas"], document["paths"])
    return save(folder, document, "next.json")


@pytest.fixture
def load(tmp_path):
    """Applies overlays as `generate` does, without the time that rendering takes."""

    def load(*actions, source=BUNDLED[-1]):
        overlays = [overlay_of(tmp_path, *actions)] if actions else []
        return Bundle.current().load_unchecked(source, overlays)

    return load


def refusals(load, *actions, **options):
    with pytest.raises(SpecError) as raised:
        load(*actions, **options)
    return [str(each) for each in raised.value.errors]


CLASHES = {
    "the field 'branch' of version 2026-10-19": update(REQUEST, {"branch": TEXT}),
    "the field 'plugins' of version 2026-09-12": update(
        SCHEMAS, {"Harness": {"properties": {"plugins": {"enum": ["ours"]}}}}
    ),
    "the schema 'Memory' of version 2026-10-04": update(
        SCHEMAS, {"Memory": {"type": "object", "properties": {"ours": TEXT}}}
    ),
    "the operation GET /v1/memories of version 2026-10-04": update(
        "$.paths", {"/v1/memories": {"get": operation("listOurs")}}
    ),
    "the operation GET /v1/memories/{} of version 2026-10-04": update(
        "$.paths", {"/v1/memories/{ours}": {"get": operation("getOurs")}}
    ),
    "the operationId 'listMemories' of version 2026-10-04": update(
        "$.paths", {"/v1/ours": {"get": operation("listMemories")}}
    ),
    "the parameter 'If-Match' of version 2026-10-19": update(
        "$.paths['/v1/harnesses/{harness_id}'].put",
        {
            "parameters": [
                {"name": "if-match", "in": "header", "schema": {"type": "integer"}}
            ]
        },
    ),
    "the error code 'harness_busy' of version 2026-10-19": update(
        "$", {"x-uhp-errors": {"harness_busy": {"status": 503, "type": "server_error"}}}
    ),
    "the type 'response.created' of version 2026-08-11": event("response.created"),
}


@pytest.mark.parametrize("words", CLASHES)
def test_another_definition_is_an_error_that_names_both(words, load, tmp_path):
    message = refusals(load, CLASHES[words])[0]
    assert message.startswith(f"{tmp_path / 'mine.json'}:")
    assert f"would replace {words} ({SPEC}" in message and "rename yours" in message


def test_generate_lists_each_conflict_and_writes_nothing(tmp_path):
    overlay = overlay_of(tmp_path, update(REQUEST, {"branch": TEXT}), event("error"))
    result = uhpkit("generate", "--overlay", overlay, "--out", tmp_path / "api")
    assert result.exit_code == 2 and not (tmp_path / "api").exists()
    first, second = result.stderr.splitlines()
    assert first.startswith(f"error: {overlay}:7: ") and "type 'error'" in second
    assert "#/components/schemas/CreateResponseRequest/properties/branch" in first


def test_a_version_that_lacks_it_takes_the_overlay(tmp_path):
    overlay = overlay_of(tmp_path, update(REQUEST, {"branch": TEXT}))
    options = ["--protocol-version", "2026-10-04", "--overlay", overlay]
    request = generate(tmp_path, options).models.CreateResponseRequest
    assert request(input="Hello", branch="main").branch == "main"


# The actions, and what the request's field or the schema then has.
DELIBERATE = {
    "targeted": ([update(f"{REQUEST}.branch", TEXT)], "branch", TEXT),
    "removed first": (
        [remove(f"{REQUEST}.branch"), update(REQUEST, {"branch": TEXT})],
        *("branch", TEXT),
    ),
    "its own, twice": (
        [update(REQUEST, {"ours": {"type": "null"}}), update(REQUEST, {"ours": TEXT})],
        *("ours", TEXT),
    ),
    "as old as the target": (
        [update(REQUEST, {"stream": TEXT})],
        *("stream", TEXT),
    ),
    "described": (
        [update(REQUEST, {"branch": {"description": "A."}})],
        *("branch", {"description": "A.", "type": "boolean"}),
    ),
    "named": (
        [update(SCHEMAS, {"Memory": {"x-uhp-name": "Ours"}})],
        *("Memory", {"x-uhp-name": "Ours"}),
    ),
    "limited": (
        [update(SCHEMAS, {"Memory": {"maxProperties": 50}})],
        *("Memory", {"maxProperties": 50}),
    ),
    "extended": (
        [update(SCHEMAS, {"Memory": {"properties": {"ours": TEXT}}})],
        *("Memory", {"type": "object"}),
    ),
}


@pytest.mark.parametrize("name", DELIBERATE)
def test_a_deliberate_change_is_applied_in_silence(name, load):
    actions, key, expected = DELIBERATE[name]
    document = load(*actions)
    schemas = document.data["components"]["schemas"]
    changed = schemas.get(key) or schemas["CreateResponseRequest"]["properties"][key]
    assert expected.items() <= changed.items() and document.warnings == []


def test_the_same_definition_changes_nothing_but_prose(load):
    plain = load().data
    same = plain["components"]["schemas"]["Memory"] | {"description": "Ours."}
    listing = plain["paths"]["/v1/memories"]["get"]
    document = load(
        update(SCHEMAS, {"Memory": same}),
        update("$.paths", {"/v1/memories": {"get": listing}}),
    )
    plain["components"]["schemas"]["Memory"] = same
    assert document.data == plain
    assert [each.message.split(" of ")[0] for each in document.warnings] == [
        "this repeats the schema 'Memory'",
        "this repeats the operation GET /v1/memories",
    ]


def add_fields(schemas, _):
    schemas["Usage"]["properties"]["description"] = TEXT | {"maxLength": 9}
    schemas["Usage"]["properties"]["total_tokens"]["maximum"] = 9
    schemas["Event"]["properties"]["type"]["examples"].append("progress")


def test_a_file_is_newer_than_every_bundled_version(load, tmp_path):
    file = next_version(tmp_path, add_fields)
    usage = f"{SCHEMAS}.Usage.properties"

    def field(most):
        return update(usage, {"description": TEXT | {"maxLength": most}})

    [message] = refusals(load, field(10), source=file)
    assert f"the field 'description' of version {NEXT} ({file}:" in message
    [warning] = load(field(8), source=file).warnings
    assert "this narrows the field 'description'" in warning.message

    [message] = refusals(
        load, update(f"{usage}.total_tokens", {"maximum": 10}), source=file
    )
    assert f"the value of 'maximum' of version {NEXT}" in message
    assert not load(
        update(f"{usage}.total_tokens", {"maximum": 8}), source=file
    ).warnings

    [warning] = load(event("progress"), source=file).warnings
    assert f"the type 'progress' of version {NEXT}" in warning.message


def add_schema(schemas, _):
    schemas["SessionDeleted"] = {
        "type": "object",
        "properties": {"id": {"type": "integer"}},
    }


def add_parameter(_, paths):
    stream = {"name": "stream", "in": "query", "schema": TEXT}
    paths["/v1/responses/{response_id}"]["get"]["parameters"] = [stream]


def change_reference(schemas, _):
    schemas["Response"]["properties"]["output"]["items"] = ref("Usage")


@pytest.mark.parametrize("edit", [add_schema, add_parameter, change_reference])
def test_a_bundled_overlay_does_not_replace_what_a_file_has_added(edit, load, tmp_path):
    file = next_version(tmp_path, edit)
    [message] = refusals(load, source=file)
    assert message.startswith(str(SPEC / "overlays")) and f"({file}:" in message


def test_a_user_can_settle_a_bundled_overlays_conflict(load, tmp_path):
    document = load(
        remove(f"{SCHEMAS}.SessionDeleted"),
        update(SCHEMAS, {"SessionDeleted": {"type": "object"}}),
        source=next_version(tmp_path, add_schema),
    )
    assert document.data["components"]["schemas"]["SessionDeleted"] == {
        "type": "object"
    }


def test_a_bundled_overlay_that_removes_something_new_says_so(load, tmp_path):
    def edit(schemas, _):
        items = schemas["CreateResponseRequest"]["properties"]["input"]["oneOf"][1][
            "items"
        ]
        items["minProperties"] = 1

    [warning] = load(source=next_version(tmp_path, edit)).warnings
    assert f"removes the value of 'minProperties' of version {NEXT}" in warning.message


@needs_upstream
@pytest.mark.parametrize("version", BUNDLED)
def test_the_official_files_meet_no_conflict(version, load):
    warnings = load(source=official(version)).warnings
    assert [each for each in warnings if " of version " in each.message] == []


def test_another_apis_overlay_may_replace_anything(load, tmp_path):
    file = save(tmp_path, openapi({"A": {"type": "integer"}}))
    document = load(update(SCHEMAS, {"A": TEXT}), source=file)
    assert document.data["components"]["schemas"] == {"A": TEXT}
