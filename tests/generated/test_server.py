"""The generated routing, under stubs."""

import asyncio
import os
import threading
import time

import httpx2
import pytest
from starlette.applications import Starlette
from starlette.routing import Mount

import uhpkit_api.client
import uhpkit_api.errors
import uhpkit_api.server
from tests.support.serving import serving
from tests.support.stub import authenticate, exercise
from uhpkit_api import models, server

stream_closed, download_closed = threading.Event(), threading.Event()


class Environments(server.UnimplementedEnvironments):
    async def list_environment_runtimes(self, call):
        return models.EnvironmentRuntimes(apt=False)

    async def get_environment(self, call, *, environment_id):
        raise RuntimeError("secret at /srv/data")

    async def put_environment_file(self, call, *, environment_id, path, body):
        return models.EnvironmentFileWritten(path=path, bytes=len(body.file.read()))

    async def import_environment(self, call, *, environment_id, replace, body):
        return models.EnvironmentImportResult(kind=type(body).__name__, count=replace)


class Tasks(server.UnimplementedTasks):
    async def create_response(self, call, *, body):
        async def events():
            try:
                yield models.OutputTextDeltaEvent(sequence_number=0, delta="a")
                await asyncio.Event().wait()
            finally:
                stream_closed.set()

        return events()


class Plugins(server.UnimplementedPlugins):
    async def get_plugin_files(self, call, **arguments):
        return models.FileList(files=[])

    export_harness_plugin = get_plugin_files


class Files(server.UnimplementedFiles):
    async def upload_file(self, call, *, file):
        return models.File(
            id="file_1", filename=file.filename, bytes=len(file.file.read())
        )

    async def download_session_archive(self, call, *, session_id):
        def slow():
            try:
                while True:
                    yield b"a"
                    time.sleep(0.1)
            finally:
                download_closed.set()

        # Held, so that nothing but the server can close it.
        self.content = slow()
        return server.Download(self.content)


@pytest.fixture(scope="module")
def http():
    app = server.create_app(
        server.Services(
            environments=Environments(), tasks=Tasks(), plugins=Plugins(), files=Files()
        ),
        authenticate=authenticate,
        features=["streaming"],
        limits=server.RequestLimits(body_bytes=1000, upload_bytes=2000, json_depth=8),
        keep_alive=0.05,
    )
    with (
        serving(Starlette(routes=[Mount("/a b", app)])) as url,
        httpx2.Client(
            base_url=f"{url}/a%20b", headers={"authorization": "Bearer key"}
        ) as http,
    ):
        yield http


def refusal(response):
    error = response.json()["error"]
    assert error.keys() == {"type", "code", "message", "param", "detail"}  # ERR-1
    assert response.headers["uhp-version"]  # VER-1
    return response.status_code, error["code"], error["param"]


def test_the_committed_package_works():
    exercise(uhpkit_api, "2026-09-28")


def test_routing_errors_are_envelopes(http):
    assert refusal(http.get("/v1/nothing")) == (404, "uhpkit_no_such_route", None)
    wrong = http.patch("/v1/uhp")
    assert refusal(wrong)[0] == 405 and wrong.headers["allow"] == "GET, HEAD"


def test_a_crash_is_logged_and_not_shown(http, caplog):  # ERR-2
    response = http.get("/v1/environments/henv_1")
    assert refusal(response) == (500, "uhpkit_internal_error", None)
    assert "secret" not in response.text and "secret" in caplog.text
    assert response.json()["error"]["detail"]["correlation_id"] in caplog.text


@pytest.mark.parametrize(
    ("header", "code"),
    [("", "missing"), ("Bearer no", "invalid"), ("Basic key", "invalid")],
)
def test_tokens(http, header, code):  # AUTH-1
    response = http.get("/v1/models", headers={"authorization": header})
    assert refusal(response) == (401, f"{code}_credential", None)


def test_an_older_version_has_only_its_own_operations(http):  # VER-2
    old = {"uhp-version": "2026-08-11"}
    assert http.get("/v1/environments/runtimes").json() == {"apt": False}
    assert http.get("/v1/environments/runtimes", headers=old).status_code == 404
    discovery = http.get("/v1/uhp", headers=old)
    assert discovery.headers["uhp-version"] == "2026-08-11"
    assert "plugins" not in discovery.json()["capabilities"]
    unknown = http.get("/v1/uhp", headers={"uhp-version": "1999-01-01"})
    assert refusal(unknown) == (400, "unsupported_protocol_version", None)
    assert (
        unknown.json()["error"]["detail"]["supported"] == discovery.json()["versions"]
    )


def test_capabilities_follow_what_is_implemented(http):  # VER-4
    capabilities = http.get("/v1/uhp").json()["capabilities"]
    assert {name for name in capabilities if capabilities[name]} == {
        "files_input",
        "plugins",
        "streaming",
    }


def test_the_unimplemented_refuse_as_the_protocol_says(http):  # ENV-1, FILE-6
    assert http.post("/v1/environments", content=b"{").status_code == 404
    assert refusal(http.get("/v1/containers/c/files/f/pdf"))[:2] == (
        501,
        "preview_unavailable",
    )


def test_an_interface_cannot_be_half_implemented():
    class Forgetful(server.TasksApi):
        pass

    with pytest.raises(TypeError, match="create_response"):
        Forgetful()


@pytest.mark.parametrize(
    ("body", "param"),
    [
        (b"", None),
        (b"[]", None),
        (b'{"input": "\xff"}', None),
        (b'{"input": "a", "b": NaN}', None),
        (b'{"input": "a", "b": [[[[[[[[1]]]]]]]]}', None),
        (b"{}", "input"),
        (b'{"input": "a", "stream": 1}', "stream"),
        (b'{"input": "a", "metadata": {"harness_id": 1}}', "metadata.harness_id"),
        (b'{"input": [{"role": "user", "content": [{"type": "input_text"}]}]}', "input.0.content.0.text"),
    ],
)  # fmt: skip
def test_a_bad_body_names_its_field(http, body, param):
    assert refusal(http.post("/v1/responses", content=body)) == (
        400,
        "invalid_input",
        param,
    )


def test_limits_hold_with_and_without_a_length(http):  # AUTH-5
    for content in (b" " * 1001, iter([b" " * 600] * 2)):
        assert refusal(http.post("/v1/responses", content=content))[0] == 413
    assert http.post("/v1/files", files={"file": b"x" * 2000}).status_code == 200
    too_large = http.post("/v1/files", files={"file": b"x" * 2001})
    assert too_large.json()["error"]["detail"] == {"max_bytes": 2000}


def test_a_bad_form_is_refused(http):
    assert refusal(http.post("/v1/files", files={"other": b"x"}))[2] == "file"
    assert refusal(http.post("/v1/files", json={}))[0] == 400
    broken = {"content-type": "multipart/form-data; boundary=x"}
    assert refusal(http.post("/v1/files", headers=broken, content=b"junk"))[0] == 400


def test_a_form_takes_a_file_from_a_pipe(http):
    reading, writing = os.pipe()
    os.write(writing, b"piped")
    os.close(writing)
    client = uhpkit_api.client.Client(str(http.base_url), "key")
    with client, open(reading, "rb") as pipe:
        assert client.upload_file(file=server.Upload(pipe)).bytes == 5


def test_raw_bodies_and_paths_with_slashes(http):  # ENV-5
    async def use(url):
        async with uhpkit_api.client.AsyncClient(url, "key") as client:
            archive = server.Upload(b"abc")
            return [
                await client.put_environment_file("henv_1", "a/é %/../c", archive),
                await client.import_environment("henv_1", archive, replace=1),
                await client.import_environment("henv_1", models.EnvironmentImport()),
            ]

    assert [each.model_dump() for each in asyncio.run(use(str(http.base_url)))] == [
        {"path": "a/é %/../c", "bytes": 3},
        {"kind": "Upload", "count": 1},
        {"kind": "EnvironmentImport", "count": 0},
    ]


def test_a_stream_is_live_kept_alive_and_closed_when_the_client_leaves(http):  # STRM-7
    with http.stream(
        "POST", "/v1/responses", content=b'\xef\xbb\xbf{"input": "a"}'
    ) as response:
        lines = response.iter_lines()
        first = [next(lines) for _ in range(4)]
    assert first[0] == "id: 0" and first[3] == ": keep-alive"
    assert stream_closed.wait(10)


def test_a_download_is_closed_when_the_client_leaves_during_a_read(http):
    with http.stream("GET", "/v1/sessions/s/files/archive") as response:
        assert next(response.iter_bytes()).startswith(b"a")
    assert download_closed.wait(10)
