"""The server under test, as one caller sees it. Every request goes through here."""

import asyncio
from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from typing import Any, Self

import httpx2

from uhpkit._check import paths
from uhpkit._check.ledger import Ledger
from uhpkit._check.replies import Json, Reply, Stream
from uhpkit._check.verdicts import assume, expect_not_stopped

Headers = Mapping[str, str] | None

_TASKS = "/v1/responses"
_LONGEST_POLL_SECONDS = 1


@dataclass(frozen=True)
class Server:
    http: httpx2.AsyncClient
    ledger: Ledger
    base_url: str
    key: str | None = field(repr=False)
    second_key: str | None = field(repr=False)
    harness_id: str | None
    version: str | None = None
    discovery: Json = field(default_factory=dict)

    def has(self, capability: str) -> bool:
        capabilities = self.discovery.get("capabilities")
        return isinstance(capabilities, dict) and capabilities.get(capability) is True

    def with_key(self, key: str | None) -> Self:
        return replace(self, key=key, harness_id=None)

    def with_version(self, version: str | None) -> Self:
        return replace(self, version=version)

    @property
    def anonymous(self) -> Self:
        return self.with_key(None)

    @property
    def stranger(self) -> Self:
        return self.with_key(self.second_key)

    def link(self, url: str) -> str:
        """A URL from a reply, which is followed only within the server's origin."""
        given, base = httpx2.URL(url), httpx2.URL(self.base_url)
        if not (given.scheme or given.host):
            return f"/{url.lstrip('/')}"
        found = base.join(given)
        origins = {(u.scheme, u.userinfo, u.host, u.port) for u in (base, found)}
        assume(len(origins) == 1, f"the link is on another origin: {found.host}")
        return str(found)

    async def request(
        self, method: str, path: str, *, headers: Headers = None, **content: Any
    ) -> Reply:
        reply = Reply(f"{method} {path}")
        exchange = self._exchange(reply, method, path, headers, content)
        await (self.ledger.creating(exchange) if method == "POST" else exchange)
        return reply

    async def get(self, path: str) -> Reply:
        return await self.request("GET", path)

    async def post(self, path: str, body: Json | None = None) -> Reply:
        return await self.request("POST", path, json=body)

    async def put(self, path: str, body: Json) -> Reply:
        return await self.request("PUT", path, json=body)

    async def delete(self, path: str) -> Reply:
        return await self.request("DELETE", path)

    async def submit(
        self, given: object, *, headers: Headers = None, **fields: Any
    ) -> Reply:
        body = self._task(given, fields)
        return await self.request("POST", _TASKS, headers=headers, json=body)

    async def run(self, given: object, **fields: Any) -> Json:
        """The response of a task that has to be accepted, and to run to its end."""
        response = (await self.submit(given, **fields)).ok()
        expect_not_stopped(response)
        return response

    async def stream(
        self, given: object, *, headers: Headers = None, **fields: Any
    ) -> Stream:
        """Starts a streamed task, and returns at its first event or its refusal."""
        body = self._task(given, fields) | {"stream": True}
        return await self.ledger.creating(self._open("POST", _TASKS, headers, body))

    async def follow(self, response: Json, after: int) -> Stream:
        path = f"{paths.of_response(response)}?stream=true"
        return await self._open("GET", path, {"Last-Event-ID": str(after)}, None)

    async def reread(self, response: Json) -> Json:
        return (await self.get(paths.of_response(response))).ok()

    async def final(self, response: Json) -> Json:
        return await self.poll(paths.of_response(response), "in_progress")

    async def poll(self, path: str, passing_status: str) -> Json:
        """The object, once it has another status."""
        pause = 0.05
        while (found := (await self.get(path)).ok())["status"] == passing_status:
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, _LONGEST_POLL_SECONDS)
        return found

    def _task(self, given: object, fields: Json) -> Json:
        chosen = {"harness_id": self.harness_id} if self.harness_id else {}
        metadata = chosen | fields.get("metadata", {})
        return {"input": given, **fields} | ({"metadata": metadata} if metadata else {})

    async def _open(
        self, method: str, path: str, headers: Headers, body: Json | None
    ) -> Stream:
        def note(event: Json) -> None:
            self.ledger.note(path, event.get("response"), self.request)

        async def read() -> None:
            try:
                await self._exchange(stream, method, path, headers, {"json": body})
            except Exception as error:  # noqa: BLE001 - its check judges it
                stream.fault = f"{type(error).__name__}: {error}"

        stream = Stream(f"{method} {path}", note)
        stream.reader = self.ledger.reading(read())
        await stream.until(lambda: stream.events)
        return stream

    async def _exchange(
        self, reply: Reply, method: str, path: str, headers: Headers, content: Json
    ) -> None:
        sent = {"User-Agent": "uhpkit-check", **(headers or {})}
        if self.key:
            sent["Authorization"] = f"Bearer {self.key}"
        if self.version:
            sent["UHP-Version"] = self.version
        url = self.base_url + path if path.startswith("/") else self.link(path)
        # Not built by the client, whose cookies would pass from caller to caller.
        request = httpx2.Request(method, url, headers=sent, **content)
        async with aclosing(await self.http.send(request, stream=True)) as response:
            await reply.read(response)
        if method == "POST" and reply.is_success:
            self.ledger.note(path, reply.json, self.request)
