"""Injects faults into our real app, by changing its requests and replies."""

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
    """An HTTP request, which a fault can copy with changes."""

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
class InjectedReply:
    """An HTTP reply that a fault can change, with a body or a stream of events."""

    status: int
    body: dict | bytes = b""
    headers: dict = field(default_factory=dict)
    events: AsyncIterator[dict] | None = None


class FaultInjector:
    """An ASGI app that passes each request to the current fault, or to the real app.

    A fault is an async function of the request and this object, which returns the
    reply. It can call `forward`, and keep what it likes in `state`.
    """

    def __init__(self, app):
        self._app = app
        self.set_fault(None)

    def set_fault(self, fault):
        self._fault = fault
        self.state = {}
        self.requests = []
        self.task_ids = set()

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        self._scope = scope
        given = requests.Request(scope, receive)
        headers = {k: v for k, v in given.headers.items() if k != "content-length"}
        path, query = scope["raw_path"].decode(), scope["query_string"].decode()
        request = Request(given.method, path, query, headers, await given.body())
        self.requests.append(request)
        if self._fault:
            reply = await self._fault(request, self)
        else:
            reply = await self.forward(request)
        if reply.events:
            lines = (f"data: {json.dumps(each)}\n\n" async for each in reply.events)
            response = StreamingResponse(lines, reply.status, reply.headers)
        else:
            body = reply.body
            content = json.dumps(body) if isinstance(body, dict) else body
            response = Response(content, reply.status, reply.headers)
        await response(scope, receive, send)

    async def forward(self, request):
        """Send a request to the real app, and return its reply."""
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
        reply = InjectedReply(start["status"], headers=headers)
        if headers["content-type"].startswith("text/event-stream"):
            reply.events = self._events(request, chunks())
            return reply
        reply.body = b"".join([each async for each in chunks()])
        if headers["content-type"] == "application/json":
            reply.body = json.loads(reply.body)
            self._record_task(request, reply.body)
        return reply

    async def _events(self, request, chunks):
        async for chunk in chunks:
            for data in re.findall(rb"^data: ?(.*)$", chunk, re.MULTILINE):
                event = json.loads(data)
                self._record_task(request, event.get("response", {}))
                yield event

    def _record_task(self, request, value):
        # An imported turn can be read as a response too, but was never a task.
        if request.method == "POST" and value.get("object") == "response":
            self.task_ids.add(value["id"])


def on(route):
    """Limit a fault to one route."""

    def limit(fault):
        async def limited(request, app):
            is_hit = request.matches(route)
            return await (fault(request, app) if is_hit else app.forward(request))

        return limited

    return limit


def changing_reply(route, change):
    @on(route)
    async def fault(request, app):
        reply = await app.forward(request)
        change(reply)
        return reply

    return fault


def changing_json(route, change):
    def apply(reply):
        if reply.status == 200 and isinstance(reply.body, dict):
            change(reply.body)

    return changing_reply(route, apply)


def setting(route, **fields):
    return changing_json(route, lambda body: body.update(fields))


def dropping(route, name):
    return changing_json(route, lambda body: body.pop(name))


def setting_header(route, name, value):
    return changing_reply(route, lambda reply: reply.headers.update({name: value}))


def changing_error(route, change):
    def apply(reply):
        if reply.status >= 400:
            change(reply.body["error"])

    return changing_reply(route, apply)


def setting_error(route, **fields):
    return changing_error(route, lambda error: error.update(fields))


def changing_request(route, change):
    return on(route)(lambda request, app: app.forward(change(request)))


def ignoring(route, name):
    """A fault in which the server never sees one field of the request's body."""

    def without(request):
        return request.with_json({k: v for k, v in request.json.items() if k != name})

    return changing_request(route, without)


def answering(route, status, body=b""):
    @on(route)
    async def fault(request, app):
        return InjectedReply(status, body)

    return fault


def changing_events(change, route="POST /responses"):
    """A fault that replaces each event with the list that `change` returns."""

    async def changed(events):
        async for event in events:
            for each in change(event):
                yield each

    def apply(reply):
        if reply.events:
            reply.events = changed(reply.events)

    return changing_reply(route, apply)


def replacing_event(kind, change):
    return changing_events(lambda e: change(e) if e["type"] == kind else [e])
