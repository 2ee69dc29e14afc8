"""Replies that grow with a caller's data, encoded off the loop and piece by piece."""

from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from typing import Any, TypeAlias, TypeVar

from pydantic import BaseModel

from uhpkit._util import threads
from uhpkit._util.long_json import dumps
from uhpkit_api._support.replying import ChunkedJson
from uhpkit_api.server import RecordedJson

T = TypeVar("T")

Reply: TypeAlias = Any
"""A model's JSON. Any operation may answer so, though its interface names only the model."""

Page: TypeAlias = bytes | AsyncIterator[bytes]
"""Some items of a list, or the chunks of one that is large."""

_BYTES_PER_PAGE = 1024 * 1024
# Making and encoding a small item takes about as long as parsing this much does.
_BYTES_PER_ROW = 1024
_CLOSING = b"]}"


def encode(items: Iterable[object]) -> bytes:
    """Return a page: the JSON of some items of a list, with commas between them."""
    return b",".join([dumps(each) for each in items])


async def of_model(size: int, make: Callable[[], BaseModel]) -> Reply:
    """Return the model that `make` builds from about `size` bytes."""
    return RecordedJson(await threads.compute(size, lambda: dumps(make())))


async def of_rows(
    envelope: BaseModel,
    field: str,
    rows: Sequence[T],
    show: Callable[[T], object],
    *,
    size: int = 0,
) -> Reply:
    """Return `envelope` with an item for each row in its list `field`.

    `size` is about how many bytes all the rows hold, if they are not small.
    """
    bytes_each = _BYTES_PER_ROW + size // max(len(rows), 1)
    count = max(_BYTES_PER_PAGE // bytes_each, 1)

    async def pages() -> AsyncIterator[bytes]:
        for start in range(0, len(rows), count):
            some = rows[start : start + count]
            yield await threads.compute(len(some) * bytes_each, encode, map(show, some))

    return await of_pages(envelope, field, pages())


async def of_pages(
    envelope: BaseModel, field: str, pages: AsyncIterator[Page]
) -> Reply:
    """Return `envelope` with the items of `pages` in its list `field`.

    A short reply is sent whole. A long one is made only as fast as its caller reads it.
    """
    rest = envelope.model_dump(mode="json", exclude={field})
    opening = dumps(rest | {field: []}).removesuffix(_CLOSING)
    first: list[bytes] = []
    async for page in pages:
        if not isinstance(page, bytes):
            start = opening + b",".join([*first, b""])
            return ChunkedJson(chunks=_chunks(start, page, pages))
        if page:
            first.append(page)
        if sum(map(len, first)) > _BYTES_PER_PAGE:
            return ChunkedJson(chunks=_chunks(opening, b",".join(first), pages))
    return RecordedJson(opening + b",".join(first) + _CLOSING)


async def _chunks(
    start: bytes, page: Page | None, pages: AsyncIterator[Page]
) -> AsyncIterator[bytes]:
    while page is not None:
        if page:
            yield start
            start = b","
            if isinstance(page, bytes):
                yield page
            else:
                async for chunk in page:
                    yield chunk
        page = await anext(pages, None)
    yield _CLOSING
