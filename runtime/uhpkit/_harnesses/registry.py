"""The bases that a server offers, and each principal's harnesses on them."""

from collections import OrderedDict
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import starmap
from typing import NamedTuple, TypeVar

from uhpkit._harness_api.base import Base
from uhpkit._harnesses.cache import Revision, RevisionCache
from uhpkit._store import harnesses
from uhpkit._store.database import Database
from uhpkit._util import threads
from uhpkit._util.long_json import dumps, loads
from uhpkit_api import errors, models

T = TypeVar("T")

_CACHED_NAMES = 50_000
_CACHED_PRINCIPALS = 50_000
_MAX_NAME_LENGTH = 1000
_HARNESSES_PER_PAGE = 256
_BYTES_PER_PAGE = 1024 * 1024
# Parsing and showing an empty harness takes about as long as this much text does.
_BYTES_PER_HARNESS = 4096


class ConfiguredHarness(NamedTuple):
    """A harness with its configuration and its base."""

    row: harnesses.HarnessRow
    config: models.HarnessCreate
    base: Base | None
    """None when the server no longer offers the harness's base."""
    size: int
    """The bytes of its stored configuration."""


class HarnessRegistry:
    """Finds principals' harnesses, and keeps the recent ones parsed."""

    def __init__(self, database: Database, bases: Mapping[str, Base]) -> None:
        self.bases = bases
        self._database = database
        self._default_configs = {
            name: dumps({"base": name, "name": base.label or name})
            for name, base in bases.items()
        }
        self._seeded: OrderedDict[str, None] = OrderedDict()
        self._cache: RevisionCache[ConfiguredHarness] = RevisionCache()
        self._names: OrderedDict[harnesses.HarnessRow, str] = OrderedDict()

    async def ensure_defaults(self, principal: str) -> None:
        """Give a principal its first harness on each base, once."""
        if principal not in self._seeded:
            await self._database.write(harnesses.seed, principal, self._default_configs)
            self._seeded[principal] = None
            if len(self._seeded) > _CACHED_PRINCIPALS:
                self._seeded.popitem(last=False)

    def base(self, name: str) -> Base:
        """Return the base that a request names, or refuse the request."""
        if name not in self.bases:
            raise errors.UnsupportedBaseError(
                "This server has no such base.",
                param="base",
                detail={"supported": list(self.bases)},
            )
        return self.bases[name]

    def _parsed(self, row: harnesses.HarnessRow, config: bytes) -> ConfiguredHarness:
        parsed = models.HarnessCreate.model_validate(loads(config))
        return ConfiguredHarness(row, parsed, self.bases.get(row.base), len(config))

    async def _load(
        self, principal: str, row: harnesses.HarnessRow
    ) -> ConfiguredHarness:
        found = self._cache.find(row.id, row.revision)
        found = found or await self._cache.load(
            row.id, row.revision, partial(self._read, principal, row.id)
        )
        if row.was_granted and not found.row.was_granted:  # A grant is no new revision.
            return found._replace(row=found.row._replace(was_granted=1))
        return found

    async def _read(
        self, principal: str, harness_id: str
    ) -> Revision[ConfiguredHarness]:
        read = self._database.read
        row, config = await read(harnesses.with_config, principal, harness_id)
        parsed = await threads.compute(len(config), self._parsed, row, config)
        return Revision(row.revision, len(config), parsed)

    async def get(
        self, principal: str, harness_id: str, param: str | None = None
    ) -> ConfiguredHarness:
        """Return one of a principal's harnesses. `param` is the field that named it."""
        row = await self._database.read(harnesses.get, principal, harness_id, param)
        return await self._load(principal, row)

    async def default(self, principal: str) -> ConfiguredHarness:
        """Return the oldest harness on the first base, made again if need be (TASK-3)."""
        base, config = next(iter(self._default_configs.items()))
        row = await self._database.read(harnesses.oldest, principal, base)
        row = row or await self._database.write(
            harnesses.ensure, principal, base, config
        )
        return await self._load(principal, row)

    async def names(self, principal: str) -> dict[harnesses.HarnessRow, str]:
        """Return the name of each harness, oldest first. Each revision is read only once."""
        sizes = await self._sizes(principal)
        found = {row: self._names[row] for row in sizes if row in self._names}
        unread = [(row, size) for row, size in sizes.items() if row not in found]
        for page in _pages(unread):
            for row, name in await self._map_page(page, _names_of):
                found[row] = self._names[row] = name
                if len(self._names) > _CACHED_NAMES:
                    self._names.popitem(last=False)
        return {row: found[row] for row in sorted(found)}

    async def map_pages(
        self, principal: str, work: Callable[[Iterator[ConfiguredHarness]], T]
    ) -> AsyncIterator[T]:
        """Yield the result of `work` on each page of a principal's harnesses.

        The default comes first, and any with no base last. `work` may run on a thread.
        """
        rank = {name: index for index, name in enumerate(self.bases)}
        sizes = await self._sizes(principal)
        ordered = sorted(
            sizes.items(),
            key=lambda each: (rank.get(each[0].base, len(rank)), each[0].id),
        )
        for page in _pages(ordered):
            yield await self._map_page(page, work)

    async def _sizes(self, principal: str) -> dict[harnesses.HarnessRow, int]:
        few = await self._database.read(harnesses.sizes, principal, _HARNESSES_PER_PAGE)
        if len(few) < _HARNESSES_PER_PAGE:
            return few
        return await self._database.read_large(harnesses.sizes, principal)

    async def _map_page(
        self, ids: list[str], work: Callable[[Iterator[ConfiguredHarness]], T]
    ) -> T:
        stored = await self._database.read_large(harnesses.with_configs, ids)
        size = sum(_BYTES_PER_HARNESS + len(config) for _, config in stored)
        return await threads.compute(size, work, starmap(self._parsed, stored))


def _pages(sizes: Iterable[tuple[harnesses.HarnessRow, int]]) -> Iterator[list[str]]:
    """Yield the ids of as many harnesses at a time as may be held in memory."""
    page: list[str] = []
    total = 0
    for row, size in sizes:
        page.append(row.id)
        total += size
        if total >= _BYTES_PER_PAGE or len(page) == _HARNESSES_PER_PAGE:
            yield page
            page, total = [], 0
    if page:
        yield page


def _names_of(
    page: Iterable[ConfiguredHarness],
) -> list[tuple[harnesses.HarnessRow, str]]:
    """Return each harness's name, or none if it is too long to be kept and looked up."""
    names = ((each.row, each.config.name or "") for each in page)
    return [(row, name if len(name) <= _MAX_NAME_LENGTH else "") for row, name in names]
