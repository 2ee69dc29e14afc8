"""One generated package, a server that answers as it is told, and both clients."""

from pathlib import Path

import pytest
from starlette.requests import Request
from starlette.responses import StreamingResponse

from tests.support.either_client import either_client
from tests.support.generating import generate
from tests.support.serving import serving


class CannedServer:
    """Sends the answer that a test has set, and remembers the request."""

    def answer(self, status, media_type=None, body=b"", **headers):
        chunks = [body] if isinstance(body, bytes | str) else body
        if media_type:
            headers["content-type"] = media_type
        self._answer = chunks, status, headers

    async def __call__(self, scope, receive, send):
        if scope["type"] == "http":
            request = Request(scope, receive)
            self.headers, self.body = request.headers, await request.body()
            await StreamingResponse(*self._answer)(scope, receive, send)


@pytest.fixture(scope="package")
def kiln(tmp_path_factory):
    return generate(
        tmp_path_factory.mktemp("kiln"), Path(__file__).parent / "kiln.yaml"
    )


@pytest.fixture(scope="package")
def canned():
    server = CannedServer()
    with serving(server) as server.url:
        yield server


@pytest.fixture(scope="package", params=["blocking", "asyncio"])
def take(request, kiln, canned):
    """Calls a client's method, and reads all of a stream or a download."""
    with either_client(request.param, kiln, canned.url) as take:
        yield take
