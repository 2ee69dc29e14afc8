"""First contact: whether the arguments are usable, and which version to speak."""

import math
from dataclasses import replace

import httpx2

from uhpkit._check import paths
from uhpkit._check.server import Server
from uhpkit_api.errors import ArgumentError

# The versions whose rules the checks know, which may be fewer than our server has.
_KNOWN_VERSIONS = ("2026-08-11", "2026-09-12", "2026-09-28", "2026-10-04", "2026-10-19")


def validate(
    base_url: str, key: str | None, second_key: str | None, timeout: float
) -> None:
    try:
        url = httpx2.URL(base_url)
        is_http = url.scheme in ("http", "https") and url.host
        is_usable = is_http and (url.port or 0) < 2**16 and not url.userinfo
    except (httpx2.InvalidURL, ValueError):
        is_usable = False
    if not is_usable or {"?", "#"} & set(base_url):
        raise ArgumentError("the base URL must be http(s)://HOST[:PORT][/PREFIX]")
    for each in filter(None, (key, second_key)):
        if not (each.isascii() and each.isprintable() and each == each.strip()):
            raise ArgumentError("a key must be printable ASCII with no outer spaces")
    if second_key and second_key == key:
        raise ArgumentError("the second key must belong to another principal")
    if not 0 < timeout < math.inf:
        raise ArgumentError("the timeout must be a positive number of seconds")


async def greet(server: Server) -> Server:
    """The server with a version and its capabilities; none if discovery is broken."""
    listed = (await server.get("/v1/uhp")).json.get("versions")
    offered = listed if isinstance(listed, list) else []
    known = [version for version in _KNOWN_VERSIONS if version in offered]
    server = server.with_version(max(known, default=None))
    # Capabilities differ by version.
    server = replace(server, discovery=(await server.get("/v1/uhp")).json)
    if (await server.get("/v1/harnesses")).status == 401:
        problem = "refuses the API key" if server.key else "needs an API key"
        raise ArgumentError(f"the server {problem}")
    if server.second_key and (await server.stranger.get("/v1/harnesses")).status == 401:
        raise ArgumentError("the server refuses the second API key")
    if server.harness_id:
        found = await server.get(paths.of_harness({"id": server.harness_id}))
        if found.status == 404:
            raise ArgumentError("the server has no harness with that id")
    return server
