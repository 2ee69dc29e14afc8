"""Which addresses a caller may send the server's programs to (AUTH-4)."""

import asyncio
import ipaddress
import re
import socket
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeAlias
from urllib.parse import urlsplit

from uhpkit._util import threads
from uhpkit_api.errors import ArgumentError

Address: TypeAlias = ipaddress.IPv4Address | ipaddress.IPv6Address
Resolve: TypeAlias = Callable[[str], Awaitable[Sequence[str]]]

_NAME = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*")
# URL parsers disagree about anything else, so the agent might read another host.
_AUTHORITY = re.compile(r"(\[[0-9a-f:.]+\]|[a-z0-9_.-]+)(:[0-9]*)?", re.IGNORECASE)
_HOLDS_IPV4 = tuple(map(ipaddress.IPv6Network, ("::ffff:0:0/96", "64:ff9b::/96")))
_RESERVED_NAMES = {"localhost": ("127.0.0.1",), "invalid": ()}  # By RFC 6761.
_LOOKUP_SECONDS = 3


class AddressDecision(NamedTuple):
    """Whether a URL may be used, and where it leads."""

    refusal: str | None = None
    """Why the URL may not be used, as the rest of a sentence about it."""
    addresses: Sequence[str] = ()
    """Those that were checked. A host that is listed by name has none."""
    is_unresolved: bool = False


async def _look_up(host: str) -> Sequence[str]:
    """Return a host's addresses, or none if the lookup fails or is slow."""
    with suppress(OSError, UnicodeError):
        async with asyncio.timeout(_LOOKUP_SECONDS):
            found = await threads.run_lookup(
                socket.getaddrinfo, host, None, socket.AF_UNSPEC, socket.SOCK_STREAM
            )
            return [str(each[4][0]) for each in found]
    return []


def parse_address(host: str) -> Address | None:
    """Read an IP address in any spelling, taking out an IPv4 one that IPv6 holds."""
    with suppress(OSError):  # It also reads 2130706433 and 0x7f.1, as clients do.
        return ipaddress.IPv4Address(socket.inet_aton(host))
    with suppress(ValueError):
        address = ipaddress.IPv6Address(host)
        if any(address in each for each in _HOLDS_IPV4):
            return ipaddress.IPv4Address(address.packed[-4:])
        return address.sixtofour or address
    return None


def _host_of(url: str) -> str | None:
    """Return the host of an HTTP URL, if every parser would read the same one."""
    with suppress(ValueError):
        parts = urlsplit(url)
        is_http = parts.scheme in ("http", "https") and parts.port != 0
        if is_http and url.isprintable() and _AUTHORITY.fullmatch(parts.netloc):
            return (parts.hostname or "").removesuffix(".")
    return None


def is_public(address: Address) -> bool:
    """Whether an address is an ordinary one on the internet."""
    is_site_local = getattr(address, "is_site_local", False)
    is_special = address.is_multicast or address.is_reserved or is_site_local
    return address.is_global and not is_special


async def addresses_of(host: str, resolve: Resolve = _look_up) -> Sequence[str]:
    """Return the addresses that a name or an address stands for."""
    if parse_address(host):
        return [host]
    top_level = host.rpartition(".")[2]
    if top_level in _RESERVED_NAMES:
        return _RESERVED_NAMES[top_level]
    return await resolve(host)


class AddressPolicy:
    """Allows the listed hosts and networks, and with `public` the internet too."""

    def __init__(
        self, allowed: Iterable[str], *, public: bool, resolve: Resolve = _look_up
    ) -> None:
        self._allows_public = public
        self._resolve = resolve
        self._networks = []
        self._names = []
        for entry in allowed:
            try:
                self._networks.append(ipaddress.ip_network(entry, strict=False))
            except ValueError:
                name = entry.lower().removesuffix(".")
                self._names.append(name)
                if not _NAME.fullmatch(name.removeprefix("*.")):
                    raise ArgumentError(
                        f"setting allow_hosts: {entry!r} is no host name or network"
                    ) from None

    def is_listed(self, host: str) -> bool:
        """Whether a host is listed by its name, or by a `*.` pattern."""
        return any(
            host.endswith(name[1:]) if name.startswith("*.") else host == name
            for name in self._names
        )

    def allows(self, address: Address | None) -> bool:
        """Whether an address is allowed as a public one, or is in a listed network."""
        return address is not None and (
            (self._allows_public and is_public(address))
            or any(address in network for network in self._networks)
        )

    async def check(self, url: str) -> AddressDecision:
        """Decide whether a URL may be used. Its host is looked up, and not connected to."""
        host = _host_of(url)
        if host is None:
            refusal = "must be an http or https URL with a plain ASCII host"
            return AddressDecision(refusal)
        if self.is_listed(host):
            return AddressDecision()
        found = await self.addresses_of(host)
        if not found:
            refusal = "names a host that was not found"
            return AddressDecision(refusal, is_unresolved=True)
        if not all(self.allows(parse_address(each)) for each in found):
            refusal = "leads to an address that this server's operator forbids, and could list in the setting allow_hosts"
            return AddressDecision(refusal)
        return AddressDecision(addresses=found)

    async def addresses_of(self, host: str) -> Sequence[str]:
        """Return the addresses that a host stands for."""
        return await addresses_of(host, self._resolve)
