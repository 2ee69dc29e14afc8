"""Makes the proxy's outgoing connections, through the server's own proxy if it has one."""

import asyncio
import base64
import ssl
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import NamedTuple
from urllib import request as urllib_request
from urllib.parse import unquote_to_bytes

import h11

from uhpkit._proxy.policy import Refusal
from uhpkit._proxy.relaying import Headers, HttpPeer, Stream
from uhpkit._util import destinations, threads
from uhpkit._util.addresses import parse_address
from uhpkit._util.destinations import Destination

_CONNECT_SECONDS = 30
# So that one dead address, often of IPv6, leaves time for the next.
_SECONDS_BEFORE_NEXT = 4
_CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS")


class Route(NamedTuple):
    """A destination that has been allowed, and the addresses that were checked."""

    destination: Destination
    addresses: Sequence[str]


class Upstream(NamedTuple):
    """A proxy through which the server itself must go."""

    destination: Destination
    login: Headers


def basic_login(url: str, header: bytes) -> Headers:
    """Return the header that carries a URL's user and password, if it has them."""
    login = url.partition("://")[2].partition("/")[0].rpartition("@")[0]
    pair = unquote_to_bytes(login if ":" in login else f"{login}:")
    return [(header, b"Basic " + base64.b64encode(pair))] if login else []


class Dialer:
    """Connects as the operator's variables for proxies and certificates say."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._variables = variables
        self._tls: ssl.SSLContext | None = None

    def _variable(self, name: str) -> str:
        return self._variables.get(name, self._variables.get(name.upper(), ""))

    def upstream(self, route: Route, scheme: str) -> Upstream | None:
        """Return the proxy that leads to a destination, or None to connect directly."""
        url = self._variable(f"{scheme}_proxy") or self._variable("all_proxy")
        if not url or any(map(_is_loopback, route.addresses)):
            return None
        bypasses = urllib_request.proxy_bypass_environment  # type: ignore[attr-defined]
        if bypasses(str(route.destination), {"no": self._variable("no_proxy")}):
            return None
        url = url if "://" in url else f"http://{url}"
        destination = destinations.of_url(url)
        if not destination or not url.lower().startswith("http://"):
            problem = "the server's own proxy has no http:// URL"
            raise Refusal(f"{route.destination} cannot be reached: {problem}", 502)
        return Upstream(destination, basic_login(url, b"proxy-authorization"))

    @asynccontextmanager
    async def connect(
        self,
        route: Route,
        upstream: Upstream | None,
        on_activity: Callable[[], None],
        *,
        tunnels: bool,
        encrypts: bool = False,
    ) -> AsyncIterator[Stream]:
        """Connect to one of a route's addresses, or to `upstream`, or raise `Refusal`.

        With `tunnels`, the upstream proxy is asked for a connection to the destination.
        """
        destination, stream = route.destination, None
        if upstream:
            route = Route(upstream.destination, [upstream.destination.host])
        try:
            try:
                async with asyncio.timeout(_CONNECT_SECONDS):
                    stream = Stream(*await _open(route), on_activity)
                    if upstream and tunnels:
                        await _ask_for_tunnel(stream, destination, upstream)
                    if encrypts:
                        await stream.writer.start_tls(
                            await self._tls_context(), server_hostname=destination.host
                        )
            except (OSError, h11.ProtocolError) as error:
                cause = _cause(error)
                raise Refusal(
                    f"{destination} cannot be reached: {cause}", 502
                ) from None
            # So that no bytes are left unsent when the connection is dropped.
            stream.writer.transport.set_write_buffer_limits(None if encrypts else 0)
            yield stream
        finally:
            if stream:
                stream.writer.transport.abort()

    async def _tls_context(self) -> ssl.SSLContext:
        if not self._tls:
            self._tls = await threads.run_step(self._load_certificates)
        return self._tls

    def _load_certificates(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        for file in filter(None, map(self._variables.get, _CERTIFICATE_VARIABLES)):
            context.load_verify_locations(file)
        return context


def _is_loopback(host: str) -> bool:
    address = parse_address(host)
    return address.is_loopback if address else host == "localhost"


def _cause(error: Exception) -> str:
    """Say why a connection failed, without the address, which a caller should not learn."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return "its certificate is not trusted"
    if isinstance(error, TimeoutError):
        return "it does not answer"
    return "the connection failed"


async def _open(route: Route) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    if not route.addresses:
        raise Refusal(f"{route.destination} was not found", 502)
    *others, last = route.addresses
    for address in others:
        try:
            async with asyncio.timeout(_SECONDS_BEFORE_NEXT):
                return await asyncio.open_connection(address, route.destination.port)
        except OSError:
            continue
    return await asyncio.open_connection(last, route.destination.port)


async def _ask_for_tunnel(
    stream: Stream, destination: Destination, upstream: Upstream
) -> None:
    peer, target = HttpPeer(stream, h11.CLIENT), str(destination).encode()
    headers = [(b"host", target), *upstream.login]
    request = h11.Request(method="CONNECT", target=target, headers=headers)
    await peer.send(request, h11.EndOfMessage())
    # Only the head, as what follows it belongs to the tunnel.
    try:
        peer.state.receive_data(await stream.reader.readuntil(b"\r\n\r\n"))
    except (asyncio.IncompleteReadError, asyncio.LimitOverrunError):
        raise ConnectionResetError from None
    status = getattr(await peer.receive(), "status_code", 0)
    if not 200 <= status < 300:
        problem = f"the server's own proxy answered {status}"
        raise Refusal(f"{destination} cannot be reached: {problem}", 502)
