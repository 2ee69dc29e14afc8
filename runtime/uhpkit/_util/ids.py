"""Identifiers for stored objects."""

import os
import time

# A task needs three ids, and a system call for each would be a hundredth of its cost.
_unused: list[str] = []
if hasattr(os, "register_at_fork"):  # Windows cannot fork.
    os.register_at_fork(after_in_child=_unused.clear)


def random_hex() -> str:
    """Return 72 random bits, in hexadecimal."""
    while True:
        try:
            return _unused.pop()
        except IndexError:
            _unused.extend(os.urandom(9 * 512).hex(" ", 9).split())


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
