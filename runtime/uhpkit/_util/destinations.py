"""A host with a port, as a URL or an entry of `sandbox_hosts` names it."""

import re
from typing import NamedTuple

from uhpkit._util.addresses import parse_address

_PORTS = {"http": 80, "https": 443}
_NAME = r"(?:[a-z0-9_-]{1,63}\.){0,126}[a-z0-9_-]{1,63}"
_AUTHORITY = re.compile(
    rf"(?:\[([0-9a-f:.]+)\]|({_NAME})\.?)(?::([0-9]{{0,5}}))?", re.ASCII | re.IGNORECASE
)
_URL = re.compile(r"(https?)://(?:[^/?#]*@)?([^/?#]*)", re.ASCII | re.IGNORECASE)


class Destination(NamedTuple):
    """Where a connection goes. A name is in lower case, and an address in its usual form."""

    host: str
    port: int

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{host}:{self.port}"


def of_authority(text: str, default_port: int = 0) -> Destination | None:
    """Read HOST or HOST:PORT, or return None if it is neither."""
    found = _AUTHORITY.fullmatch(text)
    if not found:
        return None
    host, port = found[1] or found[2], int(found[3] or default_port)
    address = parse_address(host)
    if not 0 < port < 65536 or (found[1] and not address):
        return None
    return Destination(str(address or host.lower()), port)


def of_url(url: str) -> Destination | None:
    """Return where an HTTP or HTTPS URL leads, or None for any other text."""
    found = _URL.match(url)
    return of_authority(found[2], _PORTS[found[1].lower()]) if found else None


def of_entry(entry: str) -> set[Destination]:
    """Read an entry of `sandbox_hosts`. A host that is a pattern keeps its `*.`."""
    authority = entry.removeprefix("*.")
    wildcard = "*." if authority != entry else ""
    listed = set()
    for port in _PORTS.values():
        found = of_authority(authority, port)
        if not found or (wildcard and parse_address(found.host)):
            raise ValueError(
                f"{entry!r} is not like example.org, *.example.org or 127.0.0.1:9000"
            )
        listed.add(Destination(wildcard + found.host, found.port))
    return listed
