"""Ignored replies, versions that are only labels, and FastAPI's files."""

import asyncio
import itertools
import json

import httpx2
import pytest

from tests.support.generating import generate
from tests.support.serving import serving
from tests.support.tools import assert_clean


def operation(name, media_type, schema):
    reply = {"description": "Done", "content": {media_type: {"schema": schema}}}
    return {"operationId": name, "tags": ["Pots"], "responses": {"200": reply}}


def package(folder, version, **extensions):
    methods = {
        "delete": operation("smash", "text/plain", {"type": "string"}),
        "post": operation("fire", "text/event-stream", {"type": "object"}),
        "get": operation("photo", "application/json", {}),
    }
    info = {"title": "Studio", "version": version}
    document = {"openapi": "3.1.0", "info": info, "paths": {"/pot": methods}}
    file = folder / "studio.json"
    file.write_text(json.dumps(document | extensions))
    return generate(folder, file)


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    return package(tmp_path_factory.mktemp("studio"), "1.0 bêta")


ONE_CONNECTION = {"limits": httpx2.Limits(max_connections=1), "timeout": 5}


def test_a_bare_call_is_sent_and_frees_its_connection(studio, canned):
    with httpx2.Client(**ONE_CONNECTION) as http:
        call = studio.client.Client(canned.url, http_client=http).smash
        canned.answer(200, "text/plain", itertools.repeat(b": endless\n\n"))
        call()
        canned.answer(409)
        with pytest.raises(studio.errors.APIError) as caught:
            call()
        assert caught.value.status == 409


def test_an_asynchronous_download_cannot_be_awaited_by_mistake(studio, canned):
    async def call():
        await studio.client.AsyncClient(canned.url).smash()

    with pytest.raises(TypeError, match="await"):
        asyncio.run(call())


@pytest.mark.filterwarnings("error")
def test_with_gives_the_reply(studio, canned):
    async def read():
        async with (
            studio.client.AsyncClient(canned.url) as client,
            client.smash() as reply,
        ):
            return await reply.read()

    canned.answer(200, "text/plain", b"gone")
    with studio.client.Client(canned.url) as client, client.smash() as reply:
        assert reply.read() == asyncio.run(read()) == b"gone"


@pytest.mark.parametrize("version", [None, "7"])
def test_a_version_is_sent_only_if_it_is_given(studio, canned, version):
    canned.answer(200, "application/json", b"1")
    with studio.client.Client(canned.url, protocol_version=version) as client:
        client.photo()
    assert canned.headers.get("uhp-version") == version


def ask_for_a_photo(api, result, headers):
    class Pots(api.server.UnimplementedPots):
        async def photo(self, call):
            return result

    with serving(api.server.create_app(api.server.Services(pots=Pots()))) as url:
        return httpx2.get(f"{url}/pot", headers=headers)


@pytest.mark.parametrize("headers", [{}, {"UHP-Version": "0.9"}])
def test_a_server_accepts_any_version(studio, headers):
    reply = ask_for_a_photo(studio, {"a": 1}, headers)
    assert (reply.status_code, reply.json()) == (200, {"a": 1})
    assert reply.headers["uhp-version"] == "1.0 b%C3%AAta"


def test_a_document_can_ask_for_negotiation(tmp_path):
    api = package(tmp_path, "2", **{"x-uhp-default-version": "2"})
    assert ask_for_a_photo(api, {}, {"UHP-Version": "1"}).status_code == 400


def test_a_reply_of_any_json_may_be_a_file(studio, canned):
    with studio.client.Client(canned.url) as client:
        for media_type in ("image/png", "application/json", "text/plain"):
            canned.answer(200, media_type, b"[1]")
            assert client.photo() == [1]
            with client.photo_download() as file:
                assert file.read() == b"[1]"


def test_a_server_may_send_a_file_for_any_json(studio):
    file = studio.server.Download(b"\xff", media_type="image/png")
    reply = ask_for_a_photo(studio, file, {})
    assert (reply.content, reply.headers["content-type"]) == (b"\xff", "image/png")


def test_the_output_is_clean(studio):
    assert_clean(studio.folder)
