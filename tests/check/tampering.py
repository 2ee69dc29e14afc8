"""Wraps our real app so that a fault can change its requests and answers."""

import asyncio
import json
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

from starlette import requests
from starlette.responses import Response, StreamingResponse


@dataclass
class Request:
    method: str
    path: str
    query: str = ""
    headers: dict = field(default_factory=dict)
    body: bytes = b""

    @property
    def json(self):
        try:
            return dict(json.loads(self.body))
        except ValueError:
            return {}

    def matches(self, route):
        """A route is a pattern for the method and the path after /v1; * is a segment."""
        pattern = route.replace("*", "[^/]+").replace(" ", " /v1", 1)
        return re.fullmatch(pattern, f"{self.method} {self.path}")

    def with_json(self, value):
        return replace(self, body=json.dumps(value).encode())

    def with_header(self, name, value):
        others = {k: v for k, v in self.headers.items() if k != name}
        return replace(self, headers=others | ({name: value} if value else {}))

    def to(self, method, path):
        return replace(self, method=method, path=path, query="", body=b"")


@dataclass
class Answer:
    status: int
    body: dict | bytes = b""
    headers: dict = field(default_factory=dict)
    events: AsyncIterator[dict] | None = None


class Tampered:
    """`fault` is an async function of a request and this object, giving the answer."""

    def __init__(self, app):
        self._app = app
        self.set_fault(None)

    def set_fault(self, fault):
        self._fault = fault
        self.memory = {}
        self.requests = []
        self.response_ids = set()

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        self._scope = scope
        given = requests.Request(scope, receive)
        headers = {k: v for k, v in given.headers.items() if k != "content-length"}
        path, query = scope["raw_path"].decode(), scope["query_string"].decode()
        request = Request(given.method, path, query, headers, await given.body())
        self.requests.append(request)
        answer = await (
            self._fault(request, self) if self._fault else self.forward(request)
        )
        if answer.events:
            lines = (f"data: {json.dumps(each)}\n\n" async for each in answer.events)
            response = StreamingResponse(lines, answer.status, answer.headers)
        else:
            body = answer.body
            content = json.dumps(body) if isinstance(body, dict) else body
            response = Response(content, answer.status, answer.headers)
        await response(scope, receive, send)

    async def forward(self, request):
        scope = self._scope | {
            "method": request.method,
            "path": unquote(request.path),
            "raw_path": request.path.encode(),
            "query_string": request.query.encode(),
            "headers": [(k.encode(), v.encode()) for k, v in request.headers.items()],
        }
        incoming, outgoing = asyncio.Queue(), asyncio.Queue()
        incoming.put_nowait({"type": "http.request", "body": request.body})
        running = asyncio.create_task(self._app(scope, incoming.get, outgoing.put))

        async def chunks():
            try:
                while (message := await outgoing.get()).get("more_body"):
                    yield message["body"]
                yield message.get("body", b"")
            finally:
                running.cancel()

        start = await outgoing.get()
        headers = {k.decode(): v.decode() for k, v in start["headers"]}
        headers.pop("content-length", None)
        answer = Answer(start["status"], headers=headers)
        if headers["content-type"].startswith("text/event-stream"):
            answer.events = self._events(chunks())
            return answer
        answer.body = b"".join([each async for each in chunks()])
        if headers["content-type"] == "application/json":
            answer.body = json.loads(answer.body)
            self._count(answer.body)
        return answer

    async def _events(self, chunks):
        async for chunk in chunks:
            for data in re.findall(rb"^data: ?(.*)$", chunk, re.MULTILINE):
                event = json.loads(data)
                self._count(event.get("response", {}))
                yield event

    def _count(self, value):
        if value.get("object") == "response":
            self.response_ids.add(value["id"])


def on(route):
    """Limits a fault to one route."""

    def limit(fault):
        async def limited(request, app):
            is_hit = request.matches(route)
            return await (fault(request, app) if is_hit else app.forward(request))

        return limited

    return limit


def changing_answer(route, change):
    @on(route)
    async def fault(request, app):
        answer = await app.forward(request)
        change(answer)
        return answer

    return fault


def changing_json(route, change):
    def apply(answer):
        if answer.status == 200 and isinstance(answer.body, dict):
            change(answer.body)

    return changing_answer(route, apply)


def setting(route, **fields):
    return changing_json(route, lambda body: body.update(fields))


def dropping(route, name):
    return changing_json(route, lambda body: body.pop(name))


def setting_header(route, name, value):
    return changing_answer(route, lambda answer: answer.headers.update({name: value}))


def changing_error(route, change):
    def apply(answer):
        if answer.status >= 400:
            change(answer.body["error"])

    return changing_answer(route, apply)


def setting_error(route, **fields):
    return changing_error(route, lambda error: error.update(fields))


def changing_request(route, change):
    return on(route)(lambda request, app: app.forward(change(request)))


def ignoring(route, name):
    """The server never sees this field of the body."""

    def without(request):
        return request.with_json({k: v for k, v in request.json.items() if k != name})

    return changing_request(route, without)


def answering(route, status, body=b""):
    @on(route)
    async def fault(request, app):
        return Answer(status, body)

    return fault


def changing_events(change, route="POST /responses"):
    """`change` gives the events that replace one."""

    async def changed(events):
        async for event in events:
            for each in change(event):
                yield each

    def apply(answer):
        answer.events = answer.events and changed(answer.events)

    return changing_answer(route, apply)


def replacing_event(kind, change):
    return changing_events(lambda e: change(e) if e["type"] == kind else [e])
