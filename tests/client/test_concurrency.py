"""A client's streams and files hold up neither its other calls nor the event loop."""

import asyncio
import io
import os
import sys
import threading
from contextlib import AsyncExitStack, ExitStack, contextmanager

import httpx2
import pytest

import uhpkit
import uhpkit_api.client
from tests.client.test_artifacts import citing, content_path
from tests.support import packages, scripted
from tests.support.clients import Mock, discovery
from tests.support.processes import KEY
from tests.support.scripted import script
from tests.support.serving import serving
from uhpkit_api import models
from uhpkit_api.client import Upload

PAST_THE_DEFAULT_POOL = 105
ENDLESS = script(["sleep", 600])
FILE_FUNCTIONS = {"open", "stat", "lstat", "fstat", "mkdir", "unlink", "scandir"}
FILE_FUNCTIONS |= {"listdir", "load_verify_locations", "set_default_verify_paths"}
FILE_TYPES = io.FileIO | io.BufferedReader | io.BufferedWriter | io.BufferedRandom


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    app = uhpkit.create_app(
        scripted.agent,
        data_dir=tmp_path_factory.mktemp("data"),
        api_key=KEY,
        drain_seconds=0,
        sandbox=False,
        allow_hosts="*.invalid",
    )
    with serving(app) as found:
        yield found


@pytest.mark.parametrize("kind", [uhpkit.Client, uhpkit_api.client.Client])
def test_a_cancel_goes_through_beside_any_number_of_streams(url, kind):
    with kind(url, KEY, timeout=30) as client, ExitStack() as stack:
        request = models.CreateResponseRequest(input=ENDLESS, background=True)
        task = client.create_response(request)
        streams = [
            stack.enter_context(client.get_response_stream(task.id))
            for _ in range(PAST_THE_DEFAULT_POOL)
        ]
        client.cancel_response(task.id)
        assert {list(each)[-1].response.status for each in streams} == {"cancelled"}


@pytest.mark.parametrize("kind", [uhpkit.AsyncClient, uhpkit_api.client.AsyncClient])
def test_and_so_it_does_in_asyncio(url, kind):
    async def endings():
        async with kind(url, KEY, timeout=30) as client, AsyncExitStack() as stack:
            request = models.CreateResponseRequest(input=ENDLESS, background=True)
            task = await client.create_response(request)
            streams = [
                await stack.enter_async_context(client.get_response_stream(task.id))
                for _ in range(PAST_THE_DEFAULT_POOL)
            ]
            await client.cancel_response(task.id)
            return [[event async for event in each][-1] for each in streams]

    assert {each.response.status for each in asyncio.run(endings())} == {"cancelled"}


@contextmanager
def noting_file_work():
    """Collects the calls on files that this thread makes."""
    calls = []

    def note(frame, event, function):
        if event == "c_call" and function.__name__ != "__enter__":
            is_method = isinstance(getattr(function, "__self__", None), FILE_TYPES)
            if is_method or function.__name__ in FILE_FUNCTIONS:
                calls.append(f"{function.__name__} in {frame.f_code.co_qualname}")

    sys.setprofile(note)
    try:
        yield calls
    finally:
        sys.setprofile(None)


def file_work_on_the_loop(use):
    asyncio.run(use())  # Modules that are imported on first use are read now.
    with noting_file_work() as calls:
        asyncio.run(use())
    return calls


def test_file_work_on_the_loop_is_noticed(tmp_path):
    async def write():
        (tmp_path / "a").write_bytes(b"a")

    assert "write in Path.write_bytes" in file_work_on_the_loop(write)


def test_files_and_plugins_are_read_and_saved_off_the_loop(url, tmp_path):
    small, large = tmp_path / "small.txt", tmp_path / "large"
    small.write_text("small")
    large.write_bytes(bytes(2 * 1024 * 1024))
    plugin = packages.write(tmp_path, packages.package())

    async def use():
        async with uhpkit.AsyncClient(url, KEY) as client:
            done = await client.run(script(["write", "a/b", "c"]), files=[small, large])
            [saved] = await client.download_artifacts(done, tmp_path / "out")
            assert saved.parent.name == "a"
            harness = await client.create_harness(models.HarnessCreate(base="agent"))
            assert (await client.install_plugin(harness.id, plugin)).files

    assert file_work_on_the_loop(use) == []


@pytest.mark.parametrize("kind", [uhpkit.AsyncClient, uhpkit_api.client.AsyncClient])
def test_uploads_are_read_off_the_loop(url, kind, tmp_path):
    (tmp_path / "a").write_bytes(b"12345")
    with ExitStack() as stack:
        files = []
        for _ in range(2):
            reading, writing = os.pipe()
            os.write(writing, b"54321")
            os.close(writing)
            files.append(stack.enter_context(open(reading, "rb")))
            files.append(stack.enter_context(open(tmp_path / "a", "rb")))

        async def use():
            async with kind(url, KEY) as client:
                for file in (files.pop(), files.pop()):
                    assert (await client.upload_file(file=Upload(file))).bytes == 5

        assert file_work_on_the_loop(use) == []


def mocked(mock):
    http = httpx2.AsyncClient(transport=httpx2.MockTransport(mock))
    return uhpkit.AsyncClient("http://127.0.0.1", KEY, http_client=http)


def test_a_folder_is_packed_and_sent_off_the_loop(tmp_path):
    (tmp_path / "app.py").write_text("print()")
    root, build = "/v1/environments", {"id": "henv_1", "version": 1, "status": "ready"}
    listed = {"id": "henv_1", "name": "app", "slug": "app", "mount": "/app"}
    mock = Mock(
        {
            "/v1/uhp": discovery(environments=True),
            root: {"environments": [listed | {"status": "empty"}]},
            f"{root}/henv_1/import": {"written": 1},
            f"{root}/henv_1/build": build,
            f"{root}/henv_1/builds/1": build,
        }
    )

    async def use():
        assert (await mocked(mock).push_environment(tmp_path, name="app")).version == 1

    assert file_work_on_the_loop(use) == []
    assert mock.sent_to(f"{root}/henv_1/import")[0].content.startswith(b"\x1f\x8b")


def test_a_cancelled_download_leaves_no_file(tmp_path):
    async def use():
        has_begun = asyncio.Event()

        async def stalling():
            yield b"half"
            has_begun.set()
            await asyncio.Event().wait()

        mock = citing("a.txt")
        mock.answers[content_path(0)] = httpx2.Response(200, content=stalling())
        client = mocked(mock)
        done = await client.run("hi")
        saving = asyncio.create_task(client.download_artifacts(done, tmp_path))
        await has_begun.wait()
        saving.cancel()
        await asyncio.wait([saving])
        assert saving.cancelled()

    assert file_work_on_the_loop(use) == []
    assert list(tmp_path.iterdir()) == []


def test_an_upload_from_a_silent_pipe_can_be_cancelled(url):
    is_reading, may_end = threading.Event(), threading.Event()

    class Silent(io.RawIOBase):
        def read(self, size):
            is_reading.set()
            may_end.wait(60)
            return b""

    async def use():
        async with uhpkit.AsyncClient(url, KEY) as client:
            sending = asyncio.create_task(client.upload_file(file=Upload(Silent())))
            assert await asyncio.to_thread(is_reading.wait, 30)
            sending.cancel()
            await asyncio.wait([sending], timeout=30)
            assert sending.cancelled()
            may_end.set()

    asyncio.run(use())
