"""Identifiers for stored objects."""

import os
import time


def new_id(prefix: str) -> str:
    # Time comes first so that indexes grow at their end, at any size of store.
    return f"{prefix}{time.time_ns() // 1000:014x}{os.urandom(9).hex()}"


def container_of(session_id: str) -> str:
    return f"cntr_{session_id.removeprefix('hsess')}"
