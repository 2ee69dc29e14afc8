"""A server that gives scripted answers, and both clients behind one face."""

import asyncio
import json
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

import uhpkit
from uhpkit._client import drivers

VERSION = "2026-09-28"
POST, GET = "POST /v1/responses", "GET /v1/responses/resp_1"
REATTACH = f"{GET}?stream=true"
WORDS = ["one ", "twö ", "three"]
TEXT = "".join(WORDS)


def response(status="completed", text=TEXT, **fields):
    part = {"type": "output_text", "text": text, "annotations": []}
    message = {"type": "message", "id": "msg_1", "role": "assistant", "content": [part]}
    usual = {"id": "resp_1", "object": "response", "created_at": 1, "model": "m"}
    return usual | {"status": status, "output": [message] if text else []} | fields


RUNNING = response("in_progress", "")


def story(words=WORDS, ending="response.completed", final=None):
    events = [
        {"type": "response.created", "response": RUNNING},
        *({"type": "response.output_text.delta", "delta": word} for word in words),
        {"type": ending, "response": final or response()},
    ]
    return [each | {"sequence_number": at} for at, each in enumerate(events)]


EVENTS = story()


def raw(status, content_type, content, headers=None, *, then_stall=False):
    def answer(handler):
        handler.send_response(status)
        for name, value in {"content-type": content_type, **(headers or {})}.items():
            handler.send_header(name, value)
        handler.end_headers()
        handler.wfile.write(content)
        if then_stall:
            stall(handler)

    return answer


def body(value, status=200, headers=None):
    return raw(status, "application/json", json.dumps(value).encode(), headers)


def wire_form(events, newline="\n"):
    lines = (json.dumps(each, ensure_ascii=False) for each in events)
    return "".join(f"data: {line}{newline * 2}" for line in lines).encode()


def sse(events, tail=b"", **options):
    """The stream ends tidily, so only its events can tell that it is not whole."""
    return raw(200, "text/event-stream", wire_form(events) + tail, **options)


def refusal(status, code, kind="invalid_request_error", after=None, **detail):
    error = {"type": kind, "code": code, "message": "No.", "detail": detail or None}
    return body({"error": error}, status, after and {"retry-after": after})


def hang_up(handler):
    pass


def stall(handler):
    handler.rfile.read()  # Until the client hangs up.


def limited(after):
    return refusal(429, "rate_limited", "rate_limit_error", after)


BROKEN = refusal(500, "acme_trouble", "server_error")
BAD_GATEWAY = raw(502, "text/html", b"<h1>Bad gateway</h1>")
NOT_FOUND = refusal(404, "response_not_found")
BUSY = refusal(409, "session_busy")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        mock = self.server.mock
        self.rfile.read(int(self.headers.get("content-length", 0)))
        if self.path == "/v1/uhp":
            answer = mock.discoveries.pop(0) if mock.discoveries else mock.discovery
        else:
            mock.requests.append(f"{self.command} {self.path}")
            mock.headers.append(self.headers)
            answer = mock.answers.pop(0) if mock.answers else refusal(400, "unscripted")
        with suppress(OSError):
            answer(self)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def serve():
    """Starts a server that gives these answers in turn, and notes what it is asked."""
    with ExitStack() as stack:

        def serve(*answers, discoveries=(), **capabilities):
            discovery = {
                "object": "uhp.discovery",
                "protocol": "uhp",
                "versions": [VERSION],
                "default_version": VERSION,
                "conformance_class": "core",
                "capabilities": {"streaming": True} | capabilities,
            }
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            server.mock = SimpleNamespace(
                url=f"http://127.0.0.1:{server.server_port}",
                answers=list(answers),
                discovery=body(discovery),
                discoveries=list(discoveries),
                requests=[],
                headers=[],
            )
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            stack.callback(server.shutdown)
            return server.mock

        yield serve


def sent(mock, header):
    return [each.get(header) for each in mock.headers]


class Blocking:
    def __init__(self, url, **settings):
        self.client = uhpkit.Client(url, "key", **settings)
        self.events, self.pieces = [], []

    def call(self, method, *arguments, **options):
        return getattr(self.client, method)(*arguments, **options)

    def stream(self, *, as_text=False, **options):
        with self.client.stream("Go.", **options) as stream:
            for each in stream.text() if as_text else stream:
                (self.pieces if as_text else self.events).append(each)
            return stream.final_response()

    def close(self):
        self.client.close()


class Asynchronous:
    def __init__(self, url, **settings):
        self.client = uhpkit.AsyncClient(url, "key", **settings)
        self.events, self.pieces = [], []
        self._runner = asyncio.Runner()

    def call(self, method, *arguments, **options):
        return self._runner.run(getattr(self.client, method)(*arguments, **options))

    def stream(self, *, as_text=False, **options):
        async def read():
            async with self.client.stream("Go.", **options) as stream:
                async for each in stream.text() if as_text else stream:
                    (self.pieces if as_text else self.events).append(each)
                return await stream.final_response()

        return self._runner.run(read())

    def close(self):
        self.call("aclose")
        self._runner.close()


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The clients' sleeps, which are noted instead of taken."""
    noted = []

    async def note(seconds):
        noted.append(seconds)

    monkeypatch.setattr(drivers, "time", SimpleNamespace(sleep=noted.append))
    monkeypatch.setattr(drivers, "asyncio", SimpleNamespace(sleep=note))
    return noted


@pytest.fixture(params=[Blocking, Asynchronous])
def connect(request):
    with ExitStack() as stack:

        def connect(mock, **settings):
            user = request.param(mock.url, **settings)
            stack.callback(user.close)
            return user

        yield connect


def seen(user):
    return [each.model_dump(mode="json") for each in user.events]


def assert_whole(user, final):
    """All the text once, in events with no gap, whoever made them."""
    assert (final.status, final.output_text) == ("completed", TEXT)
    events = seen(user)
    assert "".join(each.get("delta", "") for each in events) == TEXT
    assert [each["sequence_number"] for each in events] == list(range(len(events)))
    assert user.events[-1].response == final
