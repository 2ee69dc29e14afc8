"""The app as a Starlette app that its owner adds to, and the types of its settings."""

import inspect
import typing

import httpx2
import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

import uhpkit
from tests.support import scripted
from tests.support.processes import KEY
from tests.support.scripted import script
from tests.support.serving import serving
from tests.support.wire import Wire, refusal, text_of
from uhpkit._settings import Settings
from uhpkit_api import server


async def anyone(token):
    return "anyone"


@pytest.fixture(params=["runtime", "generated"])
def app(request, data_dir):
    if request.param == "generated":
        return server.create_app(server.Services(), authenticate=anyone)
    return uhpkit.create_app(scripted.agent, data_dir=data_dir, api_key=KEY)


@pytest.fixture
def pages(tmp_path):
    (tmp_path / "index.html").write_text("A page")
    return StaticFiles(directory=tmp_path, html=True)


def test_added_routes_and_mounts_are_served(app, pages):
    app.add_route("/hello", lambda request: PlainTextResponse("Hello"))
    app.add_route("/v1/mine", lambda request: PlainTextResponse("Mine"))
    app.mount("/ui", pages)
    with serving(app) as url, httpx2.Client(base_url=url, trust_env=False) as http:
        assert http.get("/hello").text == "Hello"
        assert http.get("/v1/mine").text == "Mine"
        assert http.post("/hello").status_code == 405
        assert http.get("/ui", follow_redirects=True).text == "A page"
        assert http.get("/v1/uhp").json()["protocol"] == "uhp"
        for path in ("/absent", "/v1/absent", "/v1/uhp/"):
            assert refusal(http.get(path)) == (404, "uhpkit_no_such_route")


def test_a_mount_at_the_root_hides_no_operation(pages, data_dir):
    app = uhpkit.create_app(scripted.agent, data_dir=data_dir, api_key=KEY)
    app.mount("/", pages)
    with serving(app) as url, Wire(url, KEY) as wire:
        assert wire.probe("/").text == "A page"
        assert text_of(wire.run("Hi")) == "Hi"
        models = wire.probe("/openai/v1/models", authorization=f"Bearer {KEY}")
        assert models.json()["data"][0]["id"] == "agent"


def test_every_setting_is_a_typed_argument():
    hint = inspect.signature(uhpkit.create_app).parameters["settings"].annotation
    [arguments] = typing.get_args(hint)
    assert typing.get_type_hints(arguments).keys() == Settings.model_fields.keys()


def test_a_mounted_app_cites_files_under_its_prefix(data_dir):
    app = uhpkit.create_app(scripted.agent, data_dir=data_dir, api_key=KEY)
    host = Starlette(routes=[Mount("/uhp", app)], lifespan=app.lifespan)
    with serving(host) as url, Wire(f"{url}/uhp", KEY) as wire:
        response = wire.run(script(["write", "a", "x"]))
        [citation] = response["output"][-1]["content"][0]["annotations"]
        assert citation["download_url"].startswith(f"{url}/uhp/v1/")
        assert wire.get(citation["download_url"]).text == "x"


def test_a_mounted_app_without_its_lifespan_says_what_to_do(data_dir):
    app = uhpkit.create_app(scripted.agent, data_dir=data_dir, api_key=KEY)
    host = Starlette(routes=[Mount("/uhp", app)])
    with serving(host) as url, Wire(f"{url}/uhp", KEY) as wire:
        for answer in (wire.get("/v1/uhp"), wire.submit("x")):
            assert refusal(answer) == (503, "uhpkit_not_started")
            assert "lifespan=app.lifespan" in answer.text
