"""Lets one blocking test drive either client, against our server or a mock."""

import asyncio
import inspect
import json
from collections.abc import AsyncIterator
from contextlib import contextmanager

import httpx2
import pytest

import uhpkit
from tests.support import scripted
from tests.support.processes import KEY
from tests.support.stub import RESPONSE
from uhpkit.testing import Server

KINDS = ("blocking", "asyncio")
both_clients = pytest.mark.parametrize("kind", KINDS)


class _Awaited:
    """An asynchronous object, with the manners of its blocking twin."""

    def __init__(self, inner, runner):
        self._inner, self._runner = inner, runner

    def _settled(self, value):
        async def settle():
            return await value

        result = self._runner.run(settle()) if inspect.isawaitable(value) else value
        is_asynchronous = isinstance(result, uhpkit.AsyncConversation | AsyncIterator)
        if is_asynchronous or any(
            hasattr(type(result), each) for each in ("__aenter__", "__aiter__")
        ):
            return _Awaited(result, self._runner)
        return result

    def __getattr__(self, name):
        member = getattr(self._inner, name)
        if not callable(member):
            return member
        return lambda *args, **options: self._settled(member(*args, **options))

    def __enter__(self):
        return self._settled(self._inner.__aenter__())

    def __exit__(self, *exception):
        return self._settled(self._inner.__aexit__(*exception))

    def __iter__(self):
        values, end = aiter(self._inner), object()
        return iter(lambda: self._settled(anext(values, end)), end)


@contextmanager
def connected(kind, server, key=KEY, **options):
    """`server` is a URL or a `Mock`."""
    is_mock = isinstance(server, Mock)
    url = "http://127.0.0.1" if is_mock else server
    # Plain HTTP needs no certificates, and loading them is slow.
    http = {"verify": False, "trust_env": False, "timeout": 30}
    http |= {"transport": httpx2.MockTransport(server)} if is_mock else {}
    options = {"backoff": 0} | options
    if kind == "blocking":
        with httpx2.Client(**http) as own:
            yield uhpkit.Client(url, key, http_client=own, **options)
        return
    with asyncio.Runner() as runner:
        own = httpx2.AsyncClient(**http)
        with _Awaited(own, runner):
            client = uhpkit.AsyncClient(url, key, http_client=own, **options)
            yield _Awaited(client, runner)


@contextmanager
def scripted_server(folder):
    settings = {"data_dir": folder, "allow_hosts": "127.0.0.1", "sandbox": False}
    with Server(
        scripted.agent, api_key=KEY, raise_exceptions=False, **settings
    ) as server:
        yield server.url


def discovery(*versions, default=None, **capabilities):
    versions = versions or ("2026-09-28",)
    return {
        "object": "uhp.discovery",
        "protocol": "uhp",
        "versions": versions,
        "default_version": default or versions[0],
        "conformance_class": "core",
        "capabilities": capabilities,
    }


def message(text, *annotations):
    part = {"type": "output_text", "text": text, "annotations": annotations}
    return {"type": "message", "content": [part]}


def refusal(status, code, kind="invalid_request_error", **fields):
    error = {"type": kind, "code": code, "message": "No.", **fields}
    return httpx2.Response(status, json={"error": error})


def event_stream(*events):
    numbered = (each | {"sequence_number": n} for n, each in enumerate(events))
    text = "".join(f"data: {json.dumps(each)}\n\n" for each in numbered)
    return httpx2.Response(
        200, text=text, headers={"content-type": "text/event-stream"}
    )


class Mock:
    """Answers by path with JSON, a response, or a function of the request giving one."""

    def __init__(self, answers=()):
        self.answers = {"/v1/uhp": discovery(), "/v1/responses": RESPONSE}
        self.answers |= dict(answers)
        self.requests = []

    def __call__(self, request):
        self.requests.append(request)
        answer = self.answers.get(request.url.path, refusal(404, "no_route"))
        answer = answer(request) if callable(answer) else answer
        if isinstance(answer, httpx2.Response):
            return answer
        return httpx2.Response(200, json=answer)

    def sent_to(self, path):
        return [each for each in self.requests if each.url.path == path]
