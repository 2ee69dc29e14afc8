"""Hides known secrets in text that a log or a caller will see (AUTH-3)."""

import json
from collections.abc import Iterable

HIDDEN = "<hidden>"


def written_forms(secret: str) -> set[str]:
    """Return a secret as it is, and as it looks inside JSON and Python literals."""
    escaped = (json.dumps(secret), json.dumps(secret, ensure_ascii=False), repr(secret))
    return {secret, secret.strip() or secret, *(each[1:-1] for each in escaped)}


class Redactor:
    """Replaces known secrets. It catches accidents, and not a program that encodes them."""

    def __init__(self, secrets: Iterable[str] = (), *, shortest: int = 8) -> None:
        # Shorter text is no secret, and would be found everywhere.
        kept = {each for each in secrets if len(each) >= shortest}
        # The longest goes first, as it may contain another.
        self._secrets = sorted(kept, key=len, reverse=True)

    def redact(self, text: str) -> str:
        """Return the text with each secret replaced by `HIDDEN`."""
        for secret in self._secrets:
            text = text.replace(secret, HIDDEN)
        return text
