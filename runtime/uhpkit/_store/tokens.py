"""The tokens that the server has made, each kept as a hash."""

import hashlib
import secrets
import time
from typing import Literal, NamedTuple

from uhpkit._store import principals
from uhpkit._store.database import Sql, frequent


class Token(NamedTuple):
    """What is kept of a token, apart from its hash."""

    id: str
    principal: str
    created_at: int
    revoked_at: int | None
    label: str | None
    expires_at: float | None
    last_used_at: int | None
    is_read_only: int
    is_operator: int

    def state(self, now: float) -> Literal["active", "expired", "revoked"]:
        """Say whether the token is accepted at a time, or why not."""
        if self.revoked_at is not None:
            return "revoked"
        has_expired = self.expires_at is not None and self.expires_at <= now
        return "expired" if has_expired else "active"


class TokenOptions(NamedTuple):
    """What may be chosen for a new token."""

    label: str | None = None
    lifetime_seconds: float | None = None
    is_read_only: bool = False
    is_operator: bool = False


_SELECT = f"SELECT {', '.join(Token._fields)} FROM tokens"


def digest(token: str) -> str:
    """Return the hash under which a token is stored."""
    # Tokens are 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def may_be_stored(token: str) -> bool:
    """Whether a token is worth looking for. A JWT has dots, and ours never do."""
    return "." not in token


def create(sql: Sql, principal: str, options: TokenOptions) -> str:
    """Make a token and return it. Only its hash is kept."""
    principals.enrol(sql, principal)
    token = f"uhp_{secrets.token_urlsafe(32)}"
    now, lifetime = time.time(), options.lifetime_seconds
    sql.execute(
        "INSERT INTO tokens (hash, id, principal, created_at, label, expires_at,"
        " is_read_only, is_operator) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (
            digest(token),
            f"tok_{secrets.token_hex(6)}",
            principal,
            int(now),
            options.label,
            None if lifetime is None else now + lifetime,
            int(options.is_read_only),
            int(options.is_operator),
        ),
    )
    return token


def create_first(sql: Sql, principal: str) -> str | None:
    """Make a token and return it, if the store has never had one."""
    sql.lock("first token")
    has_any = sql.execute("SELECT 1 FROM tokens LIMIT 1").fetchone()
    return None if has_any else create(sql, principal, TokenOptions())


@frequent
def find(sql: Sql, token_digest: str) -> Token | None:
    """Return a token, even one that has expired or is revoked."""
    row = sql.execute(f"{_SELECT} WHERE hash = ?", (token_digest,)).fetchone()
    return Token(*row) if row else None


def every(sql: Sql) -> list[Token]:
    """Return every token, oldest first."""
    rows = sql.execute(f"{_SELECT} ORDER BY created_at, id")
    return [Token(*row) for row in rows.fetchall()]


def note_use(sql: Sql, token_id: str, now: int) -> None:
    """Record when a token was used, unless a later use is known."""
    sql.execute(
        "UPDATE tokens SET last_used_at = ?"
        " WHERE id = ? AND coalesce(last_used_at, 0) < ?",
        (now, token_id, now),
    )


def revoke(sql: Sql, which: str) -> int:
    """Revoke a token, given itself or its id, or else all of a principal's."""
    return sql.execute(
        "UPDATE tokens SET revoked_at = COALESCE(revoked_at, ?)"
        " WHERE id = ? OR hash = ? OR principal = ?",
        (int(time.time()), which, digest(which), which),
    ).rowcount
