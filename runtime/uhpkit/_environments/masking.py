"""Keeps the operator's secrets out of what a build shows its caller (AUTH-3)."""

from collections.abc import Iterable

from uhpkit._environments.sandbox.registries import RegistryAccess
from uhpkit._plugins import secrets

# Shorter text is no secret, and would be found everywhere.
_SHORTEST = 6


class Mask:
    """Replaces known secrets. It catches accidents, and not a script that encodes them."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        kept = {v.encode(errors="replace") for v in values if len(v) >= _SHORTEST}
        self._values = sorted(kept, key=len, reverse=True)
        self.longest = max(map(len, kept), default=0)

    @classmethod
    def of(cls, access: RegistryAccess) -> "Mask":
        variables = [
            value
            for name, value in access.env.items()
            if name.upper().endswith(("_KEY", "_PASS", "_PAT"))
            # Of a URL, only the login is secret, and the rest explains a failure.
            or ("://" not in value and secrets.is_likely(name, value))
        ]
        return cls([*access.secrets(), *variables])

    def over_bytes(self, content: bytes) -> bytes:
        for value in self._values:
            content = content.replace(value, b"<hidden>")
        return content

    def over(self, text: str) -> str:
        return self.over_bytes(text.encode(errors="replace")).decode(errors="replace")
