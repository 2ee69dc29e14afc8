"""Lets one test drive both clients of a generated package."""

import asyncio
import inspect
from contextlib import AbstractContextManager, contextmanager


@contextmanager
def either_client(flavour, package, url, *arguments, **options):
    """Yield a function that calls a method by name, and reads a stream or download whole."""
    if flavour == "blocking":
        with package.client.Client(url, *arguments, timeout=20, **options) as client:
            yield lambda name, /, *a, **k: _take(getattr(client, name)(*a, **k))
        return
    client = package.client.AsyncClient(url, *arguments, timeout=20, **options)
    with asyncio.Runner() as runner:
        try:
            yield lambda name, /, *a, **k: runner.run(
                _async_take(getattr(client, name)(*a, **k))
            )
        finally:
            runner.run(client.aclose())


def _take(result):
    if not isinstance(result, AbstractContextManager):
        return result
    with result as source:
        return source.read() if hasattr(source, "read") else list(source)


async def _async_take(result):
    if inspect.isawaitable(result):
        return await result
    async with result as source:
        if hasattr(source, "read"):
            return await source.read()
        return [each async for each in source]
