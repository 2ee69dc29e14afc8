"""Replies that hold a list which may be long, encoded piece by piece off the loop."""

from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from typing import TypeAlias, TypeVar

from pydantic import BaseModel

from uhpkit._util import threads
from uhpkit._util.json import dumps
from uhpkit_api.server import RecordedJson

T = TypeVar("T")

Reply: TypeAlias = RecordedJson
"""Any operation may answer with it, though the generated interfaces name only a model."""

_ITEMS_PER_PAGE = 1000
# Making and encoding a small item takes about as long as this much text does.
_BYTES_PER_ITEM = 1024


def encode(items: Iterable[object]) -> bytes:
    """Return the JSON of some items of a list, with commas between them."""
    return b",".join([dumps(each) for each in items])


async def of_pages(
    envelope: BaseModel, field: str, pages: AsyncIterator[bytes]
) -> Reply:
    """Return `envelope` with its empty list `field` filled from pages that `encode` made."""
    rest = envelope.model_dump(mode="json", exclude={field})
    opening = dumps(rest | {field: []}).removesuffix(b"]}")
    items = b",".join([page async for page in pages if page])
    return RecordedJson(b"".join([opening, items, b"]}"]))


async def of_rows(
    envelope: BaseModel, field: str, rows: Sequence[T], show: Callable[[T], object]
) -> Reply:
    """Return `envelope` with its empty list `field` filled with an item for each row."""

    async def pages() -> AsyncIterator[bytes]:
        for start in range(0, len(rows), _ITEMS_PER_PAGE):
            some = rows[start : start + _ITEMS_PER_PAGE]
            size = len(some) * _BYTES_PER_ITEM
            yield await threads.compute(size, encode, map(show, some))

    return await of_pages(envelope, field, pages())
