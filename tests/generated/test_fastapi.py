"""A generated package inside a FastAPI app, starting from the example in the docs."""

import asyncio
import json
import runpy
import subprocess
import sys
import threading
from typing import Annotated

import httpx2
import jsonschema
import openapi_spec_validator
import pydantic
import pytest
from fastapi import (
    APIRouter,
    BackgroundTasks,
    Depends,
    FastAPI,
    Form,
    Header,
    HTTPException,
    Query,
)
from fastapi.exceptions import RequestValidationError
from fastapi.security import APIKeyHeader
from starlette.exceptions import HTTPException as StarletteHTTPException

import uhpkit_api
from tests.support import ROOT
from tests.support.generating import generate, json_content, openapi, ref, save, uhpkit
from tests.support.serving import serving
from tests.test_examples import files_shown
from uhpkit import create_app
from uhpkit_api import errors, models, server

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

TOKEN = {"Authorization": "Bearer secret"}
DEFAULT, OLDEST = "2026-09-28", "2026-08-11"


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    file = tmp_path_factory.mktemp("fastapi") / "uhp.json"
    assert uhpkit("spec", "export", "--out", file).exit_code == 0
    return file


@pytest.fixture(scope="module")
def example(export):
    file = export.with_name("app.py")
    file.write_text(files_shown(ROOT / "docs" / "fastapi.md")["app.py"])
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(export.parent)
        patch.setitem(sys.modules, "uhp_api", uhpkit_api)
        app = runpy.run_path(str(file))["app"]
    with serving(app) as url, httpx2.Client(base_url=url) as client:
        yield client


def check_document(document, folder):
    openapi_spec_validator.validate(document)
    checked = uhpkit("spec", "check", save(folder, document))
    assert checked.exit_code == 0, checked.output


def listed(document):
    return {f"{m} {path}" for path, item in document["paths"].items() for m in item}


def reply_schema(document, method, path):
    reply = document["paths"][path][method]["responses"]["200"]
    return reply["content"]["application/json"]["schema"]


def test_the_example_shows_what_it_serves_in_one_document(example, tmp_path):
    document = example.get("/openapi.json").json()

    assert "/openapi.json" in example.get("/docs").text
    assert listed(document) == {
        "post /drafts",
        "get /greeting",
        "get /agents/v1/uhp",
        "get /agents/v1/harnesses",
    }
    check_document(document, tmp_path)
    assert "Memory" not in document["components"]["schemas"]
    assert "security" not in document and '"422"' not in json.dumps(document)
    assert document["paths"]["/agents/v1/harnesses"]["get"]["security"]
    assert document["paths"]["/agents/v1/uhp"]["get"]["security"] == []


def test_our_routes_have_the_examples_lifespan_and_middleware(example):
    origin = "https://app.example.com"

    reply = example.get("/agents/v1/harnesses", headers=TOKEN | {"Origin": origin})

    assert [each["name"] for each in reply.json()["harnesses"]] == ["Writer"]
    assert reply.headers["access-control-allow-origin"] == origin
    assert example.get("/agents/v1/harnesses").status_code == 401


def test_a_call_has_the_requests_headers_in_any_case(example):
    reply = example.get("/agents/v1/harnesses", headers=TOKEN | {"x-BASE": "other"})

    assert reply.json() == {"harnesses": []}


def test_a_call_made_by_hand_has_no_headers_and_takes_none():
    call = server.Call(principal="", version=DEFAULT, base_url="", discovery={})

    assert dict(call.headers) == {}
    with pytest.raises(TypeError):
        call.headers["a"] = "b"


@pytest.mark.parametrize("sent", [None, OLDEST])
def test_the_examples_own_routes_negotiate(example, sent):
    headers = {"UHP-Version": sent} if sent else {}

    draft = example.post("/drafts", json={"base": "echo"}, headers=headers)
    stream = example.get("/greeting?name=Zoë", headers=headers)

    version = sent or DEFAULT
    name = f"Draft for {version}"
    assert draft.json() == {"id": "chrn_2", "name": name, "base": "echo"}
    assert draft.headers.get_list("uhp-version") == [version]
    assert stream.headers.get_list("uhp-version") == [version]
    assert stream.headers["content-type"].startswith("text/event-stream")
    assert stream.text.split("\n\n")[1] == (
        'id: 1\ndata: {"type":"response.output_text.delta",'
        '"sequence_number":1,"delta":"Zoë"}'
    )


class Harnesses(server.UnimplementedHarnesses):
    async def create_harness(self, call, *, body):
        raise errors.RateLimitError("Slow down.", retry_after=1.5)

    async def get_harness(self, call, *, harness_id):
        return models.Harness(id="chrn_1", name="ours", base="echo")

    async def delete_harness(self, call, *, harness_id):
        raise errors.HarnessNotFoundError("No such harness.")


async def authenticate(token):
    return "team-a"


def ours():
    services = server.Services(harnesses=Harnesses())
    return server.create_app(services, authenticate=authenticate)


def host_app():
    app = FastAPI()
    kinds = errors.APIError, RequestValidationError, StarletteHTTPException, Exception
    for kind in kinds:
        app.add_exception_handler(kind, server.handle_error)
    return app


@pytest.fixture(scope="module")
def noticed():
    return {"closed": threading.Event(), "background": threading.Event()}


@pytest.fixture(scope="module")
def client(noticed):
    app = host_app()

    @app.post("/v1/harnesses", dependencies=[Depends(server.negotiate_version)])
    def refuse(body: models.HarnessCreate):
        raise errors.RateLimitError("Slow down.", retry_after=1.5)

    @app.post("/harness")
    def harness(body: models.Harness) -> models.Harness:
        return body

    @app.post("/task")
    def task(body: models.CreateResponseRequest) -> models.CreateResponseRequest:
        return body

    @app.post("/event")
    def event(body: models.StreamEvent) -> models.StreamEvent:
        return body

    @app.post("/status")
    def root_model(body: models.ResponseStatus) -> models.ResponseStatus:
        return body

    @app.post("/parameters")
    def parameters(
        sizes: Annotated[list[int], Query()],
        x_team: Annotated[str, Header()],
        count: Annotated[int, Form()],
    ):
        return None

    @app.get("/status/{status}")
    def status(status: int, structured: bool = False):
        detail = {"why": 1} if structured else "No."
        raise HTTPException(status, detail, headers={"X-Mine": "1"})

    @app.get("/bad-reply")
    def bad_reply() -> models.Harness:
        return {"id": "a secret"}

    @app.get("/bad-model")
    def bad_model():
        models.Harness(id="a secret")

    @app.get("/silent")
    def silent():
        async def events():
            try:
                await asyncio.Event().wait()
                yield
            finally:
                noticed["closed"].set()

        return server.EventStreamResponse(events(), keep_alive=0.01)

    @app.get("/mixed")
    def mixed(tasks: BackgroundTasks):
        async def events():
            yield {"type": "a", "sequence_number": 4}
            yield server.RecordedEvents([b"1", b"2"], first_id=5)

        tasks.add_task(noticed["background"].set)
        reply = server.EventStreamResponse(events(), 201, {"Cache-Control": "no-store"})
        reply.set_cookie("a", "1")
        reply.set_cookie("b", "2")
        return reply

    @app.get("/yielded", response_class=server.EventStreamResponse)
    async def yielded():
        yield models.ErrorEvent(sequence_number=0, message="m")

    app.mount("/ours", ours())
    # A crash ends its connection, so none is kept.
    headers = TOKEN | {"Connection": "close"}
    with serving(app) as url, httpx2.Client(base_url=url, headers=headers) as client:
        yield client


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        ({"base": "echo"}, {"UHP-Version": OLDEST}),
        ({"base": "echo"}, {"UHP-Version": "1999-01-01"}),
        ({}, {}),
        ([], {}),
        ({"base": 1}, {}),
        ({"base": "echo", "mcp_servers": [{"name": "a"}]}, {}),
        ({"base": "echo", "mcp_servers": ["a"]}, {}),
    ],
)
def test_a_hosts_route_refuses_exactly_as_ours_does(client, body, headers):
    theirs = client.post("/v1/harnesses", json=body, headers=headers)
    own = client.post("/ours/v1/harnesses", json=body, headers=headers)

    del theirs.headers["date"], own.headers["date"]
    assert own.is_error
    assert (theirs.status_code, theirs.json()) == (own.status_code, own.json())
    assert dict(theirs.headers) == dict(own.headers)


JSON = {"Content-Type": "application/json"}
TEAM = {"X-Team": "a"}


@pytest.mark.parametrize(
    ("path", "options", "param", "message"),
    [
        ("/task", {}, None, "The request body is required."),
        ("/task", {"content": "{", "headers": JSON}, None, "is not valid JSON"),
        ("/task", {"content": "text"}, None, "should be an object"),
        ("/task", {"json": {"input": "", "model": None}}, "model", "string"),
        ("/task", {"json": {"input": [{"type": "input_text"}]}}, "input.0.text", "req"),
        ("/parameters", {}, "sizes", "'sizes' is required."),
        ("/parameters?sizes=1&sizes=a", {}, "sizes", "valid integer"),
        ("/parameters?sizes=1", {}, "x-team", "is required"),
        (
            "/parameters?sizes=1",
            {"headers": TEAM, "data": {"count": "a"}},
            "count",
            "int",
        ),
    ],
)
def test_fastapis_validation_errors_name_the_fault(
    client, path, options, param, message
):
    reply = client.post(path, **options)

    error = reply.json()["error"]
    assert (reply.status_code, error["code"]) == (400, "invalid_input")
    assert error["param"] == param and message in error["message"]


@pytest.mark.parametrize(
    ("path", "status", "kind", "code"),
    [
        ("/nowhere", 404, "invalid_request_error", "uhpkit_no_such_route"),
        ("/task", 405, "invalid_request_error", "uhpkit_method_not_allowed"),
        ("/status/404", 404, "invalid_request_error", "uhpkit_not_found"),
        ("/status/401", 401, "authentication_error", "invalid_credential"),
        ("/status/403", 403, "permission_error", "insufficient_scope"),
        ("/status/503", 503, "server_error", "uhpkit_http_503"),
        ("/bad-reply", 500, "server_error", "uhpkit_internal_error"),
        ("/bad-model", 500, "server_error", "uhpkit_internal_error"),
    ],
)
def test_other_exceptions_get_the_envelope(client, path, status, kind, code):
    reply = client.get(path)

    error = models.ErrorEnvelope.model_validate(reply.json()).error
    assert (reply.status_code, error.type, error.code) == (status, kind, code)
    assert reply.headers["uhp-version"] == DEFAULT
    assert "secret" not in reply.text


def test_an_http_exception_keeps_its_headers_and_detail(client):
    conflict = client.get("/status/409?structured=true")
    unchanged = client.get("/status/304")

    assert conflict.json()["error"]["detail"] == {"why": 1}
    assert client.get("/status/409").json()["error"]["message"] == "No."
    assert (unchanged.status_code, unchanged.content) == (304, b"")
    assert conflict.headers["x-mine"] == unchanged.headers["x-mine"] == "1"


def test_an_app_chooses_its_default_version():
    app = host_app()
    app.state.uhp_default_version = OLDEST

    @app.get("/")
    def version(version: Annotated[str, Depends(server.negotiate_version)]):
        return version

    with serving(app) as url:
        assert httpx2.get(url).json() == OLDEST
        assert httpx2.get(f"{url}/nowhere").headers["uhp-version"] == OLDEST


HARNESS = {"id": "chrn_1", "name": "a", "base": "b"}


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/harness", HARNESS),
        ("/status", "completed"),
        ("/harness", HARNESS | {"maxStep": None, "defaultModel": "m", "later": None}),
        ("/task", {"input": [{"role": "user", "content": "a"}, {"type": "later"}]}),
        (
            "/event",
            {"type": "error", "sequence_number": 0, "message": "", "code": None},
        ),
        ("/event", {"type": "later", "sequence_number": 0}),
    ],
)
def test_models_round_trip_and_fit_fastapis_schema(client, path, body):
    document = client.get("/openapi.json").json()

    assert client.post(path, json=body).json() == body
    schema = reply_schema(document, "post", path)
    jsonschema.validate(body, schema | {"components": document["components"]})


def test_fastapis_schema_of_a_model_has_its_limits(client):
    document = client.get("/openapi.json").json()

    openapi_spec_validator.validate(document)
    properties = document["components"]["schemas"]["ErrorEvent"]["properties"]
    assert properties["sequence_number"]["minimum"] == 0


def test_a_silent_stream_is_kept_alive_and_closed_when_its_client_leaves(
    client, noticed
):
    with client.stream("GET", "/silent") as reply:
        assert next(reply.iter_lines()) == ": keep-alive"

    assert noticed["closed"].wait(20)


def test_a_stream_is_an_ordinary_response(client, noticed):
    reply = client.get("/mixed")

    assert reply.text == (
        'id: 4\ndata: {"type":"a","sequence_number":4}\n\n'
        "id: 5\ndata: 1\n\nid: 6\ndata: 2\n\n"
    )
    assert (reply.status_code, reply.headers["cache-control"]) == (201, "no-store")
    assert dict(reply.cookies) == {"a": "1", "b": "2"}
    assert noticed["background"].wait(20)


def test_a_route_may_yield_its_events(client):
    assert client.get("/yielded").text.startswith('id: 0\ndata: {"type":"error"')


def test_the_hosts_names_and_routes_stay_its_own(export, tmp_path):
    class Harness(pydantic.BaseModel):
        straps: int

    key = APIKeyHeader(name="X-Key", scheme_name="bearerAuth")
    router = APIRouter(dependencies=[Depends(key)])

    @router.get("/v1/harnesses/{id}", operation_id="createHarness")
    def theirs(id: str) -> Harness:
        return Harness(straps=2)

    app = FastAPI()
    app.include_router(router)
    app.router.routes.extend(ours().routes)
    server.include_in_openapi(app, json.loads(export.read_text()))
    assert "/later" not in app.openapi()["paths"]
    app.get("/later")(lambda: None)
    app.get("/v1/models")(lambda: None)  # Ours comes first, and refuses.

    document = app.openapi()

    check_document(document, tmp_path)
    assert listed(document) == {
        "get /later",
        "get /v1/harnesses/{id}",
        "delete /v1/harnesses/{id}",
        "post /v1/harnesses",
        "get /v1/uhp",
    }
    assert reply_schema(document, "get", "/v1/harnesses/{id}") == ref("Harness")
    assert reply_schema(document, "post", "/v1/harnesses") == ref("UhpHarness")
    assert "straps" in document["components"]["schemas"]["Harness"]["properties"]
    created = document["paths"]["/v1/harnesses"]["post"]
    assert created["security"] == [{"UhpbearerAuth": []}]
    with serving(app) as url:
        reply = httpx2.get(f"{url}/v1/harnesses/a", headers={"X-Key": "k"})
        assert reply.json() == {"straps": 2}


def test_a_whole_server_under_nested_mounts_is_described(export, tmp_path):
    app, inner = FastAPI(), FastAPI()
    inner.mount("/uhp", create_app(data_dir=tmp_path / "data", sandbox=False))
    app.mount("/teams/{team}", inner)

    @app.post("/errors")
    def report(body: models.ErrorEvent):
        return None

    server.include_in_openapi(app, export)

    document = app.openapi()

    check_document(document, tmp_path)
    assert "post /teams/{team}/uhp/v1/responses" in listed(document)
    union = document["components"]["schemas"]["StreamEvent"]
    assert union["discriminator"]["mapping"]["error"] == ref("UhpErrorEvent")["$ref"]


def test_another_api_keeps_all_that_its_operations_refer_to(tmp_path):
    cat = {"type": "object", "properties": {"kind": {"type": "string"}}}
    pet = {"oneOf": [ref("Cat")]}
    pet["discriminator"] = {"propertyName": "kind", "mapping": {"cat": "Cat"}}
    elsewhere = "#/paths/~1pets/get/responses/200/content/application~1json/schema"

    def operation(name, schema):
        reply = {"description": "", **json_content(schema)}
        return {"operationId": name, "responses": {"200": reply}}

    copy = {"COPY": operation("copy", {"$ref": elsewhere})}
    paths = {
        "/pets": {"get": operation("all", {"type": "array", "items": ref("Pet")})},
        "/copies": {"additionalOperations": copy},
    }
    source = openapi({"Cat": cat, "Pet": pet}, paths) | {"openapi": "3.2.0"}
    pets = generate(tmp_path, source).server

    class Default(pets.UnimplementedDefault):
        async def copy(self, call):
            return []

    class Cat(pydantic.BaseModel):
        lives: int

    app = FastAPI()
    app.get("/cat", response_model=Cat)(lambda: None)
    app.mount("/", pets.create_app(pets.Services(default=Default())))
    pets.include_in_openapi(app, source)

    document = app.openapi()

    check_document(document, tmp_path)
    assert list(document["paths"]) == ["/cat", "/copies"]
    mapping = document["components"]["schemas"]["Pet"]["discriminator"]["mapping"]
    assert mapping == {"cat": ref("UhpCat")["$ref"]}


def test_an_export_that_does_not_fit_is_refused_at_once(export, tmp_path):
    app = FastAPI()
    document = json.loads(export.read_text())
    with pytest.raises(errors.ArgumentError, match="mount that first"):
        server.include_in_openapi(app, export)
    app.mount("/", ours())

    del document["paths"]["/v1/harnesses"]
    with pytest.raises(errors.ArgumentError, match="lacks POST /v1/harnesses"):
        server.include_in_openapi(app, document)
    document["info"]["version"] = "1999-01-01"
    with pytest.raises(errors.ArgumentError, match="1999-01-01"):
        server.include_in_openapi(app, document)
    (tmp_path / "uhp.yaml").write_text("openapi: 3.1.0")
    with pytest.raises(errors.ArgumentError, match="no JSON object"):
        server.include_in_openapi(app, tmp_path / "uhp.yaml")


def test_the_package_does_not_import_fastapi():
    program = "import sys, uhpkit_api.server; sys.exit('fastapi' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
