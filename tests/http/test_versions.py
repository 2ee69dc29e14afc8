"""One server speaks every bundled version, each by its own rules."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import httpx2
import jsonschema_rs
import pytest

import uhpkit
from tests.support import BUNDLED, SPEC, scripted
from tests.support.generating import generate
from tests.support.processes import KEY
from tests.support.scripted import script
from tests.support.wire import refusal, text_of
from uhpkit_gen.openapi.structure import PLACEHOLDER

STRICT = "2026-10-19"
LENIENT = [each for each in BUNDLED if each < STRICT]


class Published:
    """Holds replies to a version's schemas as they were published, with no overlay."""

    def __init__(self, version):
        self.version, self.checked = version, []
        self.data = json.loads((SPEC / "uhp" / version / "openapi.json").read_text())

    def validate(self, value, schema):
        whole = schema | {"components": self.data["components"]}
        jsonschema_rs.Draft202012Validator(whole).validate(value)

    def __call__(self, response):
        assert response.headers["uhp-version"] == self.version
        body, request = response.read(), response.request
        if response.is_error:
            schema = {"$ref": "#/components/schemas/ErrorEnvelope"}
            return self.validate(json.loads(body), schema)
        if response.headers["content-type"] == "text/event-stream":
            for event in map(json.loads, re.findall(rb"(?m)^data: (.*)$", body)):
                self.validate(event, {"$ref": "#/components/schemas/Event"})
            return self.checked.append("events")
        for path, item in self.data["paths"].items():
            operation = item.get(request.method.lower())
            if operation and re.fullmatch(
                PLACEHOLDER.sub("[^/]+", path), request.url.path
            ):
                content = operation["responses"]["200"]["content"]
                self.validate(json.loads(body), content["application/json"]["schema"])
                self.checked.append(operation["operationId"])
        return None


@pytest.mark.parametrize("version", BUNDLED)
def test_a_client_generated_from_one_version_works(version, wire, tmp_path):
    package, published = generate(tmp_path, ["--protocol-version", version]), Published(
        version
    )
    http = httpx2.Client(event_hooks={"response": [published]})
    task = package.models.CreateResponseRequest
    with package.client.Client(str(wire.base_url), KEY, http_client=http) as client:
        assert version in client.get_discovery().versions
        assert client.list_harnesses().harnesses
        work = script(
            ["call", "ls", "c"],
            ["result", "a", "c"],
            ["write", "a", "b"],
            ["text", "hi"],
        )
        done = client.create_response(task(input=work))
        assert (done.status, done.output_text) == ("completed", "hi")
        session = done.metadata.session_id

        again = task(input=work, previous_response_id=done.id, max_step=0)
        with client.create_response_stream(again) as events:
            *_, last = events
        assert last.response.incomplete_details.reason == "max_steps"  # NEW-4
        assert len(client.get_session_turns(session).turns) == 2

        slow = client.create_response(
            task(input=script(["sleep", 60]), background=True)
        )
        assert client.cancel_response(slow.id).status == "cancelled"
        assert client.delete_response(slow.id).deleted
        assert client.delete_session(session).deleted
        with pytest.raises(package.errors.ResponseNotFoundError):
            client.get_response(done.id)
    expected = {"createResponse", "events", "cancelResponse", "deleteResponse"}
    assert expected < set(published.checked)


@pytest.fixture
def strict(start):
    wire = start(uhpkit.Base(scripted.agent, name="agent", models=["large", "small"]))
    wire.headers["uhp-version"] = STRICT
    return wire


@pytest.fixture
def path(strict):
    return (
        "/v1/harnesses/"
        + strict.ok("POST", "/v1/harnesses", json={"base": "agent"})["id"]
    )


def test_what_is_missing_is_reported_false(strict):  # NEW-1
    discovery = strict.ok("GET", "/v1/uhp")
    assert discovery["capabilities"]["harness_retirement"] is False
    assert (discovery["versions"], discovery["conformance_class"]) == (BUNDLED, "full")
    assert discovery["default_version"] == "2026-09-28"
    earlier = strict.ok("GET", "/v1/uhp", headers={"uhp-version": "2026-09-28"})
    assert "harness_retirement" not in earlier["capabilities"]


@pytest.mark.parametrize("version", BUNDLED)
def test_the_optional_features_are_reported_under_every_version(
    wire, version
):  # GAP-51
    discovery = wire.ok("GET", "/v1/uhp", headers={"uhp-version": version})
    features = ("input_requests", "input_history", "resume", "session_branching")
    for name in (*features, "harness_idempotency"):
        assert discovery["capabilities"][name] is True


@pytest.mark.parametrize(
    ("fields", "code", "words"),
    [
        ({"sytem_prompt": "x"}, "invalid_input", ("'sytem_prompt'", "'system_prompt'")),
        ({"colour": None}, "invalid_input", ("'colour'",)),
        ({"default_model": "huge"}, "model_not_available", ()),
        ({"defaultModel": "huge"}, "model_not_available", ()),
    ],
)
def test_only_the_strict_version_refuses_what_would_be_lost(  # NEW-2
    strict, path, fields, code, words
):
    body, before = {"base": "agent", **fields}, strict.ok("GET", "/v1/harnesses")
    for method, target in (("POST", "/v1/harnesses"), ("PUT", path)):
        refused = strict.request(method, target, json=body)
        assert refusal(refused) == (422, code)
        assert all(each in refused.json()["error"]["message"] for each in words)
    assert strict.ok("GET", "/v1/harnesses") == before
    for version in LENIENT:
        strict.ok("PUT", path, json=body, headers={"uhp-version": version})


def test_a_harness_as_read_can_be_saved(strict, path):  # NEW-3
    read = strict.ok("GET", path)
    assert strict.ok("PUT", path, json=read | {"id": "x", "createdAt": 1}) == read
    assert strict.ok("POST", "/v1/harnesses", json=read)["id"] != read["id"]


def test_turns_have_times_and_the_fallback_is_still_sent(strict, path):  # NEW-4, NEW-5
    done = strict.run("hi")
    assert done["incomplete_details"] is None
    strict.run(script(["sleep", 60]), background=True, previous_response_id=done["id"])
    session = done["metadata"]["session_id"]
    ended, running = strict.ok("GET", f"/v1/sessions/{session}/turns")["turns"]
    assert done["created_at"] == ended["created_at"] <= ended["completed_at"]
    assert running["completed_at"] is None
    assert strict.ok("GET", f"{path}/models")["fallback"] == "large"


def update(wire, path, tag, **fields):
    return wire.put(path, json={"base": "agent", **fields}, headers={"if-match": tag})


def test_an_update_needs_the_current_tag(strict, path):  # NEW-8
    first = strict.get(path).headers["etag"]
    assert re.fullmatch(r'"[^"]+"', first)
    second = update(strict, path, first, name="two").headers["etag"]
    assert first != second == strict.get(path).headers["etag"]
    for stale in (first, f"W/{second}", second.strip('"'), ""):
        assert refusal(update(strict, path, stale)) == (412, "precondition_failed")
    assert strict.ok("GET", path)["name"] == "two"
    assert update(strict, path, f"{first}, {second}").status_code == 200
    assert update(strict, path, "*").status_code == 200


def test_a_tag_is_judged_after_the_scope_and_before_the_body(strict, path):  # NEW-8
    assert update(strict, "/v1/harnesses/chrn_0", '"old"').status_code == 404
    for body in (b"{", b"{}", b'{"base": 1}', b'{"base": "agent", "colour": 1}'):
        answer = strict.put(path, content=body, headers={"if-match": '"old"'})
        assert answer.status_code == 412


def test_one_of_simultaneous_updates_wins(strict, path):  # NEW-8
    tag = strict.get(path).headers["etag"]
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda n: update(strict, path, tag, name=str(n)), range(8))
        assert sorted(each.status_code for each in answers) == [200] + [412] * 7


@pytest.mark.parametrize("value", [{"a": 1}, "staging", 7, None])
def test_a_key_stays_the_callers_own_under_a_version_that_lacks_it(start, value):
    async def agent(task):
        yield uhpkit.Text(json.dumps(dict(task.metadata)))

    wire, old = start(agent), {"uhp-version": "2026-08-11"}
    own = {"environment": value, "branched_from": value}
    body = {"input": "hi", "metadata": own}
    answer = wire.ok("POST", "/v1/responses", json=body, headers=old)
    assert json.loads(text_of(answer)) == own
    assert answer["metadata"].items() >= own.items()

    path = f"/v1/responses/{answer['id']}/cancel"
    assert wire.ok("POST", path, headers=old) == answer
    path = f"/v1/sessions/{answer['metadata']['session_id']}/turns"
    assert "environment" not in wire.ok("GET", path)["turns"][0]
    with uhpkit.Client(
        str(wire.base_url), KEY, protocol_version="2026-08-11"
    ) as client:
        metadata = client.run("hi", metadata=own).metadata
        assert metadata.model_dump().items() >= own.items()


@pytest.mark.parametrize(
    ("path", "body", "since"),
    [
        ("responses", {"input": "hi", "metadata": {"environment": {}}}, "2026-09-28"),
        ("responses", {"input": "hi", "branch": "main"}, "2026-08-11"),  # GAP-51
        ("harnesses", {"base": "agent", "plugins": 5, "maxStep": 1}, "2026-09-12"),
        ("harnesses", {"base": "agent", "environment": {}, "maxStep": 1}, "2026-09-28"),
    ],
)
def test_a_fields_type_holds_from_the_version_that_brought_it(wire, path, body, since):
    for version in BUNDLED:
        answer = wire.post(f"/v1/{path}", json=body, headers={"uhp-version": version})
        assert answer.status_code == (400 if version >= since else 200), version
