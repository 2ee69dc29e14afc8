"""Decides which destinations a program may reach, and at which addresses (AUTH-4)."""

from collections.abc import Iterable

from uhpkit._proxy.access import NetworkAccess
from uhpkit._util import destinations
from uhpkit._util.addresses import Address, AddressPolicy, is_public, parse_address
from uhpkit._util.destinations import Destination

# The metadata services that are not link-local, as most are.
_METADATA = (
    "100.100.100.200",
    "fd00:ec2::254",
    "fd20:ce::254",
    "fd00:c1::a9fe:a9fe",
    "192.0.0.192",
    "168.63.129.16",
)


class Refusal(Exception):
    """The proxy will not or cannot do what a program asks. The text is for both to read."""

    def __init__(self, message: str, status: int = 403) -> None:
        super().__init__(message)
        self.status = status


class HostPolicy:
    """The destinations of one program: the operator's, and those that a caller chose."""

    def __init__(
        self, listed: Iterable[str], access: NetworkAccess, callers: AddressPolicy
    ) -> None:
        self._listed = _of_urls(access.operator_urls).union(
            *map(destinations.of_entry, listed)
        )
        self._chosen = _of_urls(access.caller_urls)
        self._callers = callers

    @property
    def destinations(self) -> set[Destination]:
        """All that it names, patterns included."""
        return self._listed | self._chosen

    async def addresses(self, destination: Destination) -> list[str]:
        """Return the addresses at which a destination may be reached, or raise `Refusal`.

        There are none if the operator lists a name that was not found, which an upstream
        proxy may yet know. An unlisted name is never looked up, as that could carry data.
        """
        is_listed = destination in self._listed or self._has_pattern(destination)
        if not is_listed and destination not in self._chosen:
            raise Refusal(f"{destination} is not in this server's sandbox_hosts")
        found = await self._callers.addresses_of(destination.host)
        allowed = [a for a in found if self._allows(destination, parse_address(a))]
        if found and not allowed:
            setting = "sandbox_hosts" if is_listed else "allow_hosts"
            raise Refusal(
                f"{destination} leads to an address that is not in this server's {setting}"
            )
        if not (found or is_listed or self._callers.is_listed(destination.host)):
            raise Refusal(f"{destination} was not found", 502)
        return allowed

    def _has_pattern(self, destination: Destination) -> bool:
        return not parse_address(destination.host) and any(
            host.startswith("*.") and destination.host.endswith(host[1:])
            for host, port in self._listed
            if port == destination.port
        )

    def _allows(self, destination: Destination, address: Address | None) -> bool:
        if not address:
            return False
        if Destination(str(address), destination.port) in self._listed:
            return True
        if str(address) in _METADATA:
            return False
        if destination in self._listed and _suits_name(destination.host, address):
            return True
        # Whoever can add a name under a pattern chooses its address, as a caller does.
        if self._has_pattern(destination) and is_public(address):
            return True
        return self._callers.allows(address) or (
            self._callers.is_listed(destination.host)
            and _suits_name(destination.host, address)
        )


def _of_urls(urls: Iterable[str]) -> set[Destination]:
    return set(filter(None, map(destinations.of_url, urls)))


def _suits_name(host: str, address: Address) -> bool:
    """Whether an operator who trusts a name can have meant this address."""
    if host.rpartition(".")[2] == "localhost":
        return address.is_loopback
    is_local = address.is_loopback or address.is_unspecified or address.is_link_local
    return not (is_local or address.is_multicast)
