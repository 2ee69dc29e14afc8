"""Requests to the server under test. Every request of a run goes through here."""

import asyncio
from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from typing import Any, Self

import httpx2
from pydantic import BaseModel

from uhpkit._check.assertions import assume
from uhpkit._check.client import paths
from uhpkit._check.client.created_resources import CreatedResources
from uhpkit._check.client.replies import HttpReply, Json, StreamReply
from uhpkit._check.responses import expect_not_stopped

Headers = Mapping[str, str] | None

_TASKS = "/v1/responses"
_LONGEST_POLL_SECONDS = 1


@dataclass(frozen=True)
class ServerUnderTest:
    """The server that is being checked, as seen with one key and one protocol version.

    `get`, `post`, `put` and `delete` return the reply, whatever its status.
    """

    http: httpx2.AsyncClient
    created_resources: CreatedResources
    base_url: str
    key: str | None = field(repr=False)
    second_key: str | None = field(repr=False)
    harness_id: str | None
    version: str | None = None
    discovery: Json = field(default_factory=dict)

    def has(self, capability: str) -> bool:
        """Tell whether discovery reports a capability."""
        capabilities = self.discovery.get("capabilities")
        return isinstance(capabilities, dict) and capabilities.get(capability) is True

    def with_key(self, key: str | None) -> Self:
        """The same server for another caller, who does not have the chosen harness."""
        return replace(self, key=key, harness_id=None)

    def with_version(self, version: str | None) -> Self:
        """The same server under another version. With None, no version is asked for."""
        return replace(self, version=version)

    @property
    def anonymous(self) -> Self:
        """The same server for a caller with no key."""
        return self.with_key(None)

    @property
    def other_principal(self) -> Self:
        """The same server for the holder of the second key."""
        return self.with_key(self.second_key)

    def resolve_link(self, url: str) -> str:
        """Turn a URL from a reply into a path or URL to request.

        A link to another origin skips the check, so that no key is sent there.
        """
        link = httpx2.URL(url)
        if not (link.scheme or link.host):
            return f"/{url.lstrip('/')}"
        base = httpx2.URL(self.base_url)
        found = base.join(link)
        origins = {(u.scheme, u.userinfo, u.host, u.port) for u in (base, found)}
        assume(len(origins) == 1, f"the link is on another origin: {found.host}")
        return str(found)

    async def request(
        self, method: str, path: str, *, headers: Headers = None, **content: Any
    ) -> HttpReply:
        """Send a request. `content` is passed on to `httpx2.Request`."""
        reply = HttpReply(f"{method} {path}")
        sending = self._send(reply, method, path, headers, content)
        if method == "POST":
            await self.created_resources.shield(sending)
        else:
            await sending
        return reply

    async def get(self, path: str) -> HttpReply:
        return await self.request("GET", path)

    async def post(self, path: str, body: Json | None = None) -> HttpReply:
        return await self.request("POST", path, json=body)

    async def put(self, path: str, body: Json) -> HttpReply:
        return await self.request("PUT", path, json=body)

    async def delete(self, path: str) -> HttpReply:
        return await self.request("DELETE", path)

    async def read(self, path: str, model: type[BaseModel] | None = None) -> Json:
        """Get an object that must exist, and must fit `model` if one is given."""
        return (await self.get(path)).expect_ok(model)

    async def list_harnesses(self) -> list[Json]:
        """Get the harnesses that this caller can use."""
        harnesses: list[Json] = (await self.read("/v1/harnesses"))["harnesses"]
        return harnesses

    async def submit(
        self, task_input: object, *, headers: Headers = None, **fields: Any
    ) -> HttpReply:
        """Ask for a task, which the server may refuse. `fields` go in the body."""
        body = self._task_body(task_input, fields)
        return await self.request("POST", _TASKS, headers=headers, json=body)

    async def run(self, task_input: object, **fields: Any) -> Json:
        """Run a task that must be accepted and complete, and return its response."""
        response = (await self.submit(task_input, **fields)).expect_ok()
        expect_not_stopped(response)
        return response

    async def stream(
        self, task_input: object, *, headers: Headers = None, **fields: Any
    ) -> StreamReply:
        """Start a streamed task, and return at its first event or its refusal."""
        body = self._task_body(task_input, fields) | {"stream": True}
        opening = self._open_stream("POST", _TASKS, headers, body)
        return await self.created_resources.shield(opening)

    async def follow(self, response: Json, after: int) -> StreamReply:
        """Re-attach to a task's stream, after the event with that sequence number."""
        path = f"{paths.of_response(response)}?stream=true"
        return await self._open_stream("GET", path, {"Last-Event-ID": str(after)}, None)

    async def reread(self, response: Json) -> Json:
        """Get a response as the server has it now."""
        return await self.read(paths.of_response(response))

    async def wait_for_task(self, response: Json) -> Json:
        """Wait until a task has ended, and return its response."""
        return await self.poll(paths.of_response(response), "in_progress")

    async def poll(self, path: str, while_status: str) -> Json:
        """Get an object until its status is no longer `while_status`, and return it."""
        pause = 0.05
        while (found := await self.read(path))["status"] == while_status:
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, _LONGEST_POLL_SECONDS)
        return found

    def _task_body(self, task_input: object, fields: Json) -> Json:
        body = {"input": task_input, **fields}
        if self.harness_id:
            chosen = {"harness_id": self.harness_id}
            body["metadata"] = chosen | fields.get("metadata", {})
        return body

    async def _open_stream(
        self, method: str, path: str, headers: Headers, body: Json | None
    ) -> StreamReply:
        def record(event: Json) -> None:
            self.created_resources.record(path, event.get("response"), self.request)

        async def read() -> None:
            try:
                await self._send(stream, method, path, headers, {"json": body})
            except Exception as error:  # noqa: BLE001 - its check judges it
                stream.read_error = f"{type(error).__name__}: {error}"

        stream = StreamReply(f"{method} {path}", record)
        stream.reader = self.created_resources.start_reader(read())
        await stream.wait_until(lambda: stream.events)
        return stream

    async def _send(
        self, reply: HttpReply, method: str, path: str, headers: Headers, content: Json
    ) -> None:
        sent = {"User-Agent": "uhpkit-check", **(headers or {})}
        if self.key:
            sent["Authorization"] = f"Bearer {self.key}"
        if self.version:
            sent["UHP-Version"] = self.version
        url = self.base_url + path if path.startswith("/") else self.resolve_link(path)
        # Not built by the client, whose cookies would pass from caller to caller.
        request = httpx2.Request(method, url, headers=sent, **content)
        async with aclosing(await self.http.send(request, stream=True)) as response:
            await reply.read(response)
        if method == "POST" and reply.is_success:
            self.created_resources.record(path, reply.json, self.request)
