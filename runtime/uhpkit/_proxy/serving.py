"""Answers one connection from a sandboxed program."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass

import h11

from uhpkit._proxy import model_requests, relaying
from uhpkit._proxy.access import MODEL_ADDRESS, ModelEndpoint
from uhpkit._proxy.dialing import Dialer, Route
from uhpkit._proxy.policy import HostPolicy, Refusal
from uhpkit._proxy.relaying import Headers, HttpPeer, Stream
from uhpkit._util import addresses, destinations
from uhpkit._util.destinations import Destination

HEAD_SECONDS = 30.0
_LINGER_SECONDS = 1
_SHORTEST_MASKED_KEY = 8
_HTTP_URL = re.compile(r"http://([^/?#@]*)([/?].*)?", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Gateway:
    """One program's ways out. Each public method serves a connection to one of its ports."""

    policy: HostPolicy
    dialer: Dialer
    model: ModelEndpoint | None
    on_refusal: Callable[[str], None]

    async def serve_proxy(self, stream: Stream) -> None:
        """Act as an HTTP proxy, which tunnels HTTPS and never looks inside it."""
        await self._serve_http(stream, is_for_model=False)

    async def serve_model(self, stream: Stream) -> None:
        """Pass a request on to the model's endpoint, with the real key."""
        await self._serve_http(stream, is_for_model=True)

    async def serve_port(self, destination: Destination, stream: Stream) -> None:
        """Join a port of the sandbox's loopback to the same one of the server's."""
        try:
            route = Route(destination, await self.policy.addresses(destination))
            async with self.dialer.connect(
                route, None, stream.on_activity, tunnels=True
            ) as remote:
                await relaying.tunnel(stream, remote)
        except Refusal as refusal:
            self.on_refusal(str(refusal))

    async def _serve_http(self, stream: Stream, *, is_for_model: bool) -> None:
        program = HttpPeer(stream, h11.SERVER)
        try:
            request = await _read_request(program)
            if not request:
                return
            if is_for_model:
                await self._call_model(program, request, request.target.decode())
            elif request.method == b"CONNECT":
                await self._tunnel(program, request)
            else:
                await self._forward(program, request)
        except Refusal as refusal:
            self.on_refusal(str(refusal))
            await _refuse(program, refusal)
        except (ConnectionError, h11.ProtocolError):
            await _refuse(program, Refusal("the exchange broke off", 502))

    async def _tunnel(self, program: HttpPeer, request: h11.Request) -> None:
        destination = destinations.of_authority(request.target.decode())
        if not destination or not isinstance(await program.receive(), h11.EndOfMessage):
            raise Refusal("CONNECT takes a host with a port, and no body", 400)
        stream = program.stream
        connected = h11.Response(status_code=200, reason="OK", headers=[])
        if self.model and destination == MODEL_ADDRESS:
            await program.send(connected)
            return await self.serve_model(stream)
        route = Route(destination, await self.policy.addresses(destination))
        upstream = self.dialer.upstream(route, "https")
        async with self.dialer.connect(
            route, upstream, stream.on_activity, tunnels=True
        ) as remote:
            await program.send(connected)
            await remote.write(program.state.trailing_data[0])
            await relaying.tunnel(stream, remote)

    async def _forward(self, program: HttpPeer, request: h11.Request) -> None:
        url = _HTTP_URL.fullmatch(request.target.decode())
        destination = destinations.of_authority(url[1], 80) if url else None
        if not (url and destination):
            raise Refusal("this proxy takes CONNECT, or a whole http:// URL", 400)
        target = "/" + (url[2] or "").removeprefix("/")
        if self.model and destination == MODEL_ADDRESS:
            return await self._call_model(program, request, target)
        route = Route(destination, await self.policy.addresses(destination))
        headers = relaying.passed_on(request.headers)
        await self._exchange(program, route, "http", request.method, target, headers)

    async def _call_model(
        self, program: HttpPeer, request: h11.Request, target: str
    ) -> None:
        model = self.model
        destination = destinations.of_url(model.url) if model else None
        if not (model and destination):
            raise Refusal("the model's base URL is no http or https URL", 502)
        model_requests.check(model, request, target)
        # The operator chose this URL, so it may lead anywhere.
        route = Route(destination, await addresses.addresses_of(destination.host))
        headers = model_requests.with_keys(model, relaying.passed_on(request.headers))
        scheme = model.url.partition(":")[0].lower()
        keys = (key.strip().encode() for key in model.keys.values())
        secrets = [key for key in keys if len(key) >= _SHORTEST_MASKED_KEY]
        await self._exchange(
            program, route, scheme, request.method, target, headers, *secrets
        )

    async def _exchange(
        self,
        program: HttpPeer,
        route: Route,
        scheme: str,
        method: bytes,
        target: str,
        headers: Headers,
        *secrets: bytes,
    ) -> None:
        is_https = scheme == "https"
        host = str(route.destination).removesuffix(":443" if is_https else ":80")
        headers = [(b"host", host.encode()), *headers]
        upstream = self.dialer.upstream(route, scheme)
        if upstream and not is_https:
            target, headers = f"http://{host}{target}", [*headers, *upstream.login]
        request = h11.Request(method=method, target=target, headers=headers)
        on_activity = program.stream.on_activity
        async with self.dialer.connect(
            route, upstream, on_activity, tunnels=is_https, encrypts=is_https
        ) as stream:
            remote = HttpPeer(stream, h11.CLIENT)
            await relaying.exchange(program, remote, request, secrets)


async def _read_request(program: HttpPeer) -> h11.Request | None:
    """Return the head of the program's request, or None if it sends none."""
    try:
        async with asyncio.timeout(HEAD_SECONDS):
            event = await program.receive()
    except TimeoutError:
        return None
    except h11.RemoteProtocolError as error:
        status = error.error_status_hint
        problem = "has too large a head" if status == 431 else "is not valid HTTP"
        raise Refusal(f"the request {problem}", status) from None
    return event if isinstance(event, h11.Request) else None


async def _refuse(program: HttpPeer, refusal: Refusal) -> None:
    """Tell the program why, unless its answer has begun."""
    if program.state.our_state not in (h11.IDLE, h11.SEND_RESPONSE):
        return
    body = f"The sandbox's proxy: {refusal}.\n".encode()
    headers = [
        ("content-type", "text/plain"),
        ("content-length", str(len(body))),
        ("connection", "close"),
    ]
    # Of a refused tunnel, most clients show only the status line.
    head = h11.Response(
        status_code=refusal.status, reason=str(refusal), headers=headers
    )
    await program.send(head)
    await program.send(h11.Data(body), h11.EndOfMessage())
    # Closing on unread bytes would reset the connection, and could lose the answer.
    async with asyncio.timeout(_LINGER_SECONDS):
        while await program.stream.read():
            pass
