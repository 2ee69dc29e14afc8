import asyncio

import httpx2
import pytest

import uhpkit
from tests.support.misbehaving import serve

__all__ = ["serve"]


@pytest.fixture
def opened(monkeypatch):
    """The HTTP clients that have been made."""
    made = []
    for kind in (httpx2.Client, httpx2.AsyncClient):

        def init(self, *, original=kind.__init__, **options):
            made.append(self)
            original(self, trust_env=False, **options)

        monkeypatch.setattr(kind, "__init__", init)
    return made


@pytest.mark.parametrize("uses", [0, 1])
def test_closing_opens_nothing_and_is_final(serve, opened, uses):
    with uhpkit.Client(serve().url, "key") as client:
        for _ in range(uses):
            client.get_discovery()
    with pytest.raises(RuntimeError, match="has been closed"):
        client.get_discovery()
    assert [each.is_closed for each in opened] == [True] * uses


@pytest.mark.parametrize("uses", [0, 1])
def test_closing_in_asyncio_opens_nothing_and_is_final(serve, opened, uses):
    async def use_and_close():
        async with uhpkit.AsyncClient(serve().url, "key") as client:
            for _ in range(uses):
                await client.get_discovery()
        with pytest.raises(RuntimeError, match="has been closed"):
            await client.get_discovery()

    asyncio.run(use_and_close())
    assert [each.is_closed for each in opened] == [True] * uses
