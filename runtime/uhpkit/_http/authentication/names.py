"""The names that principals may have, where they come from outside the store."""

DEFAULT_PRINCIPAL = "default"
AGENT_PREFIX = "chrn_"
"""In Memories, principals and agents share one set of names, and agents' start so."""

# OpenID Connect allows a subject 255 characters. With a prefix, a grant can still name it.
MAX_LENGTH = 290


def fault_in(name: str) -> str | None:
    """Say why a principal cannot have this name, or return None if it can."""
    if not 0 < len(name) <= MAX_LENGTH:
        return f"must have from 1 to {MAX_LENGTH} characters"
    if not name.isprintable() or name != name.strip():
        return "must be printable, with no space at either end"
    if name.startswith(AGENT_PREFIX):
        return f"must not start with {AGENT_PREFIX}, as agents' names do"
    return None
