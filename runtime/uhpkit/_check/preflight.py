"""What is settled before any check runs: usable arguments, and the version to speak."""

import math
from dataclasses import replace

import httpx2

from uhpkit._check.client import ServerUnderTest, paths
from uhpkit_api.errors import ArgumentError

# The versions whose rules the checks know, which may be fewer than our server has.
_KNOWN_VERSIONS = ("2026-08-11", "2026-09-12", "2026-09-28", "2026-10-04", "2026-10-19")


def validate_arguments(
    base_url: str, key: str | None, second_key: str | None, timeout: float
) -> None:
    """Raise `ArgumentError` for an argument that could work on no server."""
    if not _is_base_url(base_url):
        raise ArgumentError("the base URL must be http(s)://HOST[:PORT][/PREFIX]")
    for each in filter(None, (key, second_key)):
        if not (each.isascii() and each.isprintable() and each == each.strip()):
            raise ArgumentError("a key must be printable ASCII with no outer spaces")
    if second_key and second_key == key:
        raise ArgumentError("the second key must belong to another principal")
    if not 0 < timeout < math.inf:
        raise ArgumentError("the timeout must be a positive number of seconds")


def _is_base_url(text: str) -> bool:
    try:
        url = httpx2.URL(text)
        is_http = url.scheme in ("http", "https") and bool(url.host)
    except (httpx2.InvalidURL, ValueError):
        return False
    has_extras = bool(url.userinfo) or "?" in text or "#" in text
    return is_http and (url.port or 0) < 2**16 and not has_extras


async def discover(server: ServerUnderTest) -> ServerUnderTest:
    """Return the server with a negotiated version and its discovery document.

    If discovery is broken it has neither, and the checks of discovery report that.
    """
    listed = (await server.get("/v1/uhp")).json.get("versions")
    offered = listed if isinstance(listed, list) else []
    known = [version for version in _KNOWN_VERSIONS if version in offered]
    server = server.with_version(max(known, default=None))
    # Capabilities differ by version.
    return replace(server, discovery=(await server.get("/v1/uhp")).json)


async def verify_access(server: ServerUnderTest) -> None:
    """Raise `ArgumentError` if the server refuses a key, or lacks the chosen harness."""
    if (await server.get("/v1/harnesses")).status == 401:
        problem = "refuses the API key" if server.key else "needs an API key"
        raise ArgumentError(f"the server {problem}")
    if server.second_key:
        reply = await server.other_principal.get("/v1/harnesses")
        if reply.status == 401:
            raise ArgumentError("the server refuses the second API key")
    if server.harness_id:
        reply = await server.get(paths.of_harness({"id": server.harness_id}))
        if reply.status == 404:
            raise ArgumentError("the server has no harness with that id")
