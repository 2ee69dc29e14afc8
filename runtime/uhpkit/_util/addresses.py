"""Which addresses a caller may send the server's programs to (AUTH-4)."""

import asyncio
import ipaddress
import re
import socket
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeAlias
from urllib.parse import urlsplit

from uhpkit_api.errors import ArgumentError

Address: TypeAlias = ipaddress.IPv4Address | ipaddress.IPv6Address
Resolve: TypeAlias = Callable[[str], Awaitable[Sequence[str]]]

_NAME = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*")
# URL parsers disagree about anything else, so the agent might read another host.
_AUTHORITY = re.compile(r"(\[[0-9a-f:.]+\]|[a-z0-9_.-]+)(:[0-9]*)?", re.IGNORECASE)
_HOLDS_IPV4 = tuple(map(ipaddress.IPv6Network, ("::ffff:0:0/96", "64:ff9b::/96")))
_LOOKUP_SECONDS = 3


class AddressDecision(NamedTuple):
    refusal: str | None = None
    addresses: Sequence[str] = ()
    is_unresolved: bool = False


async def _look_up(host: str) -> Sequence[str]:
    with suppress(OSError, UnicodeError):
        async with asyncio.timeout(_LOOKUP_SECONDS):
            found = await asyncio.get_running_loop().getaddrinfo(
                host, None, type=socket.SOCK_STREAM
            )
            return [str(each[4][0]) for each in found]
    return []


def _literal(host: str) -> Address | None:
    with suppress(OSError):  # It also reads 2130706433 and 0x7f.1, as clients do.
        return ipaddress.IPv4Address(socket.inet_aton(host))
    with suppress(ValueError):
        address = ipaddress.IPv6Address(host)
        if any(address in each for each in _HOLDS_IPV4):
            return ipaddress.IPv4Address(address.packed[-4:])
        return address.sixtofour or address
    return None


def _is_public(address: Address) -> bool:
    is_site_local = getattr(address, "is_site_local", False)
    is_special = address.is_multicast or address.is_reserved or is_site_local
    return address.is_global and not is_special


class AddressPolicy:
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
                self._names.append(name := entry.lower().removesuffix("."))
                if not _NAME.fullmatch(name.removeprefix("*.")):
                    raise ArgumentError(
                        f"setting allow_hosts: {entry!r} is no host name or network"
                    ) from None

    def _is_listed(self, host: str) -> bool:
        return any(
            host.endswith(name[1:]) if name.startswith("*.") else host == name
            for name in self._names
        )

    def _allows(self, address: Address | None) -> bool:
        return address is not None and (
            (self._allows_public and _is_public(address))
            or any(address in network for network in self._networks)
        )

    async def judge(self, url: str) -> AddressDecision:
        """A name is only looked up. Nothing is connected to."""
        try:
            parts = urlsplit(url)
            host = (parts.hostname or "").removesuffix(".")
            is_http = parts.scheme in ("http", "https") and parts.port != 0
        except ValueError:
            is_http = False
        if not (is_http and url.isprintable() and _AUTHORITY.fullmatch(parts.netloc)):
            return AddressDecision(
                "must be an http or https URL with a plain ASCII host"
            )
        if self._is_listed(host):
            return AddressDecision()
        if _literal(host):
            found: Sequence[str] = [host]
        elif host.rpartition(".")[2] == "localhost":
            found = ["127.0.0.1"]
        elif host.rpartition(".")[2] == "invalid":  # RFC 6761 reserves both names.
            found = []
        else:
            found = await self._resolve(host)
        if not found:
            return AddressDecision(
                "names a host that was not found", is_unresolved=True
            )
        if not all(self._allows(_literal(each)) for each in found):
            return AddressDecision(
                "leads to an address that this server's operator forbids"
            )
        return AddressDecision(addresses=found)
