"""Identifiers for stored objects."""

import secrets
import time


def random_hex() -> str:
    """Return 72 random bits, in hexadecimal."""
    return secrets.token_hex(9)


def new_id(prefix: str) -> str:
    """Return a new id that nobody can guess, and that sorts after earlier ones."""
    # Time comes first so that indexes grow at their end, at any size of store.
    return f"{prefix}{time.time_ns() // 1000:014x}{random_hex()}"


def container_of(session_id: str) -> str:
    """Return the id of the container that holds a session's files."""
    return f"cntr_{session_id.removeprefix('hsess')}"


def session_of(container_id: str) -> str:
    """Return the id of the session whose files a container holds."""
    return f"hsess{container_id.removeprefix('cntr_')}"
