"""Where the pages are, what is sent with them, and what comes before them."""

import re
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urljoin

import pytest
from fastapi import FastAPI
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Mount

import uhpkit
from tests.support import ROOT
from tests.support.pages import BROWSER, share, visitor
from tests.support.processes import KEY, ServerProcess
from tests.support.serving import serving
from tests.support.wire import Wire, refusal

CONSOLE = ROOT / "runtime" / "uhpkit" / "_http" / "pages" / "console"
NO_ROUTE = (404, "uhpkit_no_such_route")


@pytest.fixture
def app(data_dir):
    return uhpkit.create_app(data_dir=data_dir, api_key=KEY, sandbox=False)


@contextmanager
def visiting(app):
    with serving(app) as url, visitor(url) as client:
        yield client


def test_every_file_of_the_console_is_served_under_its_type(anyone):
    types = {
        ".html": "text/html; charset=utf-8",
        ".js": "text/javascript; charset=utf-8",
        ".css": "text/css; charset=utf-8",
        ".svg": "image/svg+xml",
    }
    files = [each for each in CONSOLE.rglob("[!.]*") if each.is_file()]
    assert CONSOLE / "index.html" in files
    for file in files:
        reply = anyone.get(f"/console/{file.relative_to(CONSOLE)}")
        assert reply.content == file.read_bytes()
        assert reply.headers["content-type"] == types[file.suffix]


@pytest.mark.parametrize("path", ["/console/", "/docs", "/openapi.json"])
def test_a_page_is_guarded_and_revalidated(anyone, path):
    headers = anyone.get(path).headers
    policy = headers["content-security-policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert not re.search(r"unsafe|http|\*", policy)
    assert headers["x-content-type-options"] == "nosniff"
    assert headers["referrer-policy"] == "no-referrer"
    assert headers["cache-control"] == "no-cache"
    for tag, status in [(headers["etag"], 304), (f'"a", W/{headers["etag"]}', 304)]:
        assert anyone.get(path, headers={"if-none-match": tag}).status_code == status
    assert anyone.get(path, headers={"if-none-match": '"a"'}).status_code == 200
    assert anyone.head(path).headers["content-length"] == headers["content-length"]
    assert refusal(anyone.post(path)) == NO_ROUTE


@pytest.mark.parametrize(
    "name", ["absent.js", "..%2Frouting.py", "%2E%2E/templates/page.css", "%00", "/"]
)
def test_nothing_else_is_under_the_console(anyone, name):
    assert refusal(anyone.get(f"/console/{name}")) == NO_ROUTE


def behind_a_proxy(app, *, root_path):
    """An app at `/a/b`, which is told so or else gets its paths without that."""

    async def proxy(scope, receive, send):
        if scope["type"] == "http" and root_path:
            scope = scope | {"root_path": "/a/b"}
        elif scope["type"] == "http":
            assert scope["path"].startswith("/a/b/")
            path = scope["path"].removeprefix("/a/b")
            scope = scope | {"path": path, "raw_path": path.encode()}
        await app(scope, receive, send)

    return proxy


@pytest.mark.parametrize("way", ["none", "mounted", "root_path", "stripped"])
def test_the_pages_work_under_a_prefix(app, way):
    prefix = "" if way == "none" else "/a/b"
    if way == "mounted":
        app = Starlette(routes=[Mount(prefix, app)], lifespan=app.lifespan)
    elif prefix:
        app = behind_a_proxy(app, root_path=way == "root_path")
    ends = {"/": "/console/", "/console": "/console/", "/docs/": "/docs"}
    if way != "stripped":
        ends[""] = "/console/"
    with visiting(app) as anyone:
        for path, end in ends.items():
            reply = anyone.get(prefix + path, follow_redirects=True)
            assert (reply.status_code, reply.url.path) == (200, prefix + end)
        document = anyone.get(f"{prefix}/openapi.json")
        [server] = document.json()["servers"]
        root = urljoin(str(document.url), server["url"]).rstrip("/")
        assert root == f"{anyone.base_url}{prefix}"
        with Wire(root, KEY) as wire:
            link = share(wire, wire.run("Hi"))
        assert "<h1" in anyone.get(prefix + link, headers=BROWSER).text


def test_a_users_routes_come_first(app):
    for path in ("/", "/docs", "/console/{name}"):
        app.add_route(path, lambda request: PlainTextResponse("Mine"))
    with visiting(app) as anyone:
        for path in ("/", "/docs", "/console/index.html"):
            assert anyone.get(path).text == "Mine"
        assert anyone.get("/openapi.json").json()["openapi"] == "3.1.0"
        assert "<h1" in anyone.get("/v1/shares/absent", headers=BROWSER).text
        assert refusal(anyone.get("/absent")) == NO_ROUTE


def test_a_users_middleware_guards_the_pages_too(app):
    app.add_middleware(lambda inner: lambda scope, *rest: choose(inner, scope, *rest))

    def choose(inner, scope, *rest):
        refuser = PlainTextResponse("No", 403)
        return (refuser if scope["type"] == "http" else inner)(scope, *rest)

    with visiting(app) as anyone:
        for path in ("/console/", "/docs", "/v1/shares/absent"):
            assert anyone.get(path, headers=BROWSER).status_code == 403


@pytest.mark.parametrize("way", ["mount", "routes"])
def test_a_host_keeps_its_own_pages(app, way):
    host = FastAPI(title="Host", lifespan=app.lifespan)
    if way == "routes":
        host.router.routes.extend(app.routes)
    host.get("/")(lambda: "Mine")
    if way == "mount":
        host.mount("/", app)
    with visiting(host) as anyone:
        assert anyone.get("/").json() == "Mine"
        assert anyone.get("/openapi.json").json()["info"]["title"] == "Host"
        assert "<title>Host" in anyone.get("/docs").text
        assert anyone.get("/v1/uhp").is_success


def test_one_setting_turns_them_all_off(start):
    wire = start(pages=False)
    link = share(wire, wire.run("Hi"))
    for path in ("/", "/console", "/console/", "/docs", "/openapi.json"):
        assert refusal(wire.get(path)) == NO_ROUTE
    assert refusal(wire.post("/uhpkit/v1/markdown", json={"texts": []})) == NO_ROUTE
    assert wire.get(link, headers=BROWSER).json()["turns"][0]["user"] == "Hi"


def test_a_server_starts_without_what_only_pages_need(data_dir):
    program = (
        "import sys, uhpkit; uhpkit.create_app(data_dir=sys.argv[1], sandbox=False);"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output(
        [sys.executable, "-c", program, data_dir], text=True
    )
    assert "uhpkit._http.pages.routing" in loaded.split()
    unwanted = {"jinja2", "markdown_it", "nh3", "uhpkit_management.openapi"}
    assert not unwanted & set(loaded.split())


@pytest.mark.parametrize(
    ("options", "root"),
    [
        ({"key": None}, None),
        ({"log_format": "text"}, None),
        ({"key": None, "public_url": "https://a.invalid/x/"}, "https://a.invalid/x"),
    ],
)
def test_serve_tells_a_person_where_the_console_is(tmp_path, options, root):
    with ServerProcess(tmp_path, **options) as server:
        server.wire.probe("/healthz")
        assert server.log.read_text().splitlines()[:2] == [
            f"Serving UHP at {server.url}",
            f"Open the console at {root or server.url}/console/",
        ]


def test_serve_keeps_a_json_log_json(tmp_path):
    with ServerProcess(tmp_path) as server:
        [record] = server.log_records(1, message="console")
        assert record["url"] == f"{server.url}/console/"
        assert all(line[0] == "{" for line in server.log.read_text().splitlines()[1:])


def test_serve_names_no_console_that_is_off(tmp_path):
    with ServerProcess(tmp_path, key=None, pages="false") as server:
        server.wire.probe("/healthz")
        assert "/console/" not in server.log.read_text()
