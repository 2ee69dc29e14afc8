"""What one program may reach besides the operator's `sandbox_hosts`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from uhpkit._util.destinations import Destination

# On the sandbox's own loopback, above the ports that Linux hands out by itself.
PROXY_ADDRESS = Destination("127.0.0.1", 61080)
MODEL_ADDRESS = Destination("127.0.0.1", 61081)


def placeholder(variable: str) -> str:
    """Return what a program finds in a variable whose key is kept from it."""
    return f"placeholder-for-{variable}"


@dataclass(frozen=True, kw_only=True)
class ModelEndpoint:
    """A model's API, which a program calls at an address of the proxy's, with no key."""

    url: str = field(repr=False)
    url_variable: str
    """The variable that tells the program the proxy's address for it."""
    keys: Mapping[str, str] = field(repr=False)
    """The real keys, by the variable in which the program has a placeholder."""

    @property
    def url_in_sandbox(self) -> str:
        """The base URL at which the program finds it."""
        real = urlsplit(self.url)
        return real._replace(scheme="http", netloc=str(MODEL_ADDRESS)).geturl()


@dataclass(frozen=True, kw_only=True)
class NetworkAccess:
    """The further destinations of one program. A shared network ignores them."""

    operator_urls: Sequence[str] = field(default=(), repr=False)
    """Their hosts count as listed, as a build's registries do."""
    caller_urls: Sequence[str] = field(default=(), repr=False)
    """Their hosts are subject to `allow_hosts` at each connection."""
    model: ModelEndpoint | None = None
    withheld: Sequence[str] = ()
    """The variables that hold a placeholder in place of their value."""
