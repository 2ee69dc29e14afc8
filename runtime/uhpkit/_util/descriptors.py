"""The process's limit on open files, which is raised for us and not for our programs."""

from contextlib import suppress

# macOS refuses more than the second, unless it has been told otherwise.
_WANTED_LIMITS = (65_536, 10_240)
_original_limit: int | None = None


def raise_limit() -> int:
    """Raise the soft limit as far as is useful and allowed, and return it."""
    global _original_limit
    import resource  # Windows has none, and runs the client.

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY:
        return _WANTED_LIMITS[0]
    for wanted in _WANTED_LIMITS:
        limit = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        if limit <= soft:
            break
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
            _original_limit = _original_limit or soft
            return limit
    return soft


def with_original_limit(script: str) -> str:
    """Return a shell script that runs under the limit that we were started with.

    Some programs fail on a descriptor above 1,023, and others loop over all of them.
    """
    if _original_limit is None:
        return script
    return f"ulimit -S -n {_original_limit}; {script}"
