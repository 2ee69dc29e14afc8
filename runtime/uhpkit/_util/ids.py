"""Identifiers for stored objects."""

import os
import time

_unused: list[str] = []
if hasattr(os, "register_at_fork"):  # Windows cannot fork.
    os.register_at_fork(after_in_child=_unused.clear)


def random_hex() -> str:
    """72 bits from the system, which is asked for many at a time."""
    while True:
        try:
            return _unused.pop()
        except IndexError:
            _unused.extend(os.urandom(9 * 512).hex(" ", 9).split())


def new_id(prefix: str) -> str:
    # Time comes first so that indexes grow at their end, at any size of store.
    return f"{prefix}{time.time_ns() // 1000:014x}{random_hex()}"


def container_of(session_id: str) -> str:
    return f"cntr_{session_id.removeprefix('hsess')}"


def session_of(container_id: str) -> str:
    return f"hsess{container_id.removeprefix('cntr_')}"
