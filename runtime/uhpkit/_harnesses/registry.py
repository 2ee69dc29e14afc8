"""The bases that a server offers, and each principal's harnesses on them."""

from collections import OrderedDict
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import starmap
from typing import TypeVar

from uhpkit._harness_api.base import Base
from uhpkit._harnesses import stored_form
from uhpkit._harnesses.cache import Revision, RevisionCache
from uhpkit._harnesses.configured import ConfiguredHarness
from uhpkit._harnesses.published.catalog import Catalog
from uhpkit._settings import Settings
from uhpkit._store import harnesses
from uhpkit._store.database import Database
from uhpkit._store.encryption import Keyring
from uhpkit._util import threads
from uhpkit._util.long_json import dumps
from uhpkit_api import errors

T = TypeVar("T")

_CACHED_NAMES = 50_000
_CACHED_PRINCIPALS = 50_000
_MAX_NAME_LENGTH = 1000
_HARNESSES_PER_PAGE = 256
_BYTES_PER_PAGE = 1024 * 1024
# Parsing and showing an empty harness takes about as long as this much text does.
_BYTES_PER_HARNESS = 4096


class HarnessRegistry:
    """Finds the published harnesses and principals' own, and keeps the recent ones parsed."""

    def __init__(
        self,
        database: Database,
        bases: Mapping[str, Base],
        settings: Settings,
        keyring: Keyring,
    ) -> None:
        self.bases = bases
        self.published = Catalog()
        self._database = database
        self._keyring = keyring
        self._offers_own = settings.own_harnesses
        self._default_name = settings.default_harness
        self._default_configs = {}
        if self._offers_own:
            self._default_configs = {
                name: dumps({"base": name, "name": base.label or name})
                for name, base in bases.items()
            }
        else:
            self._default_name = self._default_name or next(iter(settings.harnesses))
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
        parsed = stored_form.decode(config, self._keyring)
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
        if published := self.published.find(principal, harness_id):
            return published
        if not self._offers_own:
            raise errors.HarnessNotFoundError("There is no such harness.", param=param)
        row = await self._database.read(harnesses.get, principal, harness_id, param)
        return await self._load(principal, row)

    def published_default(self, principal: str) -> ConfiguredHarness | None:
        """Return the published harness that the operator has made the default, if any."""
        name = self._default_name
        return self.published.find(principal, name) if name else None

    async def default(self, principal: str) -> ConfiguredHarness:
        """Return the harness for a request that names none (TASK-3).

        Unless a published one is chosen, it is the oldest on the first base, made if need be.
        """
        if published := self.published_default(principal):
            return published
        base, config = next(iter(self._default_configs.items()))
        row = await self._database.read(harnesses.oldest, principal, base)
        row = row or await self._database.write(
            harnesses.ensure, principal, base, config
        )
        return await self._load(principal, row)

    async def names(self, principal: str) -> dict[harnesses.HarnessRow, str]:
        """Return the name of each harness: its own, oldest first, and then the published.

        Each revision is read only once.
        """
        sizes = await self._sizes(principal)
        found = {row: self._names[row] for row in sizes if row in self._names}
        unread = [(row, size) for row, size in sizes.items() if row not in found]
        for page in _pages(unread):
            for row, name in await self._map_page(page, _names_of):
                found[row] = self._names[row] = name
                if len(self._names) > _CACHED_NAMES:
                    self._names.popitem(last=False)
        own = {row: found[row] for row in sorted(found)}
        return own | dict(_names_of(self.published.every(principal)))

    async def map_pages(
        self, principal: str, work: Callable[[Iterator[ConfiguredHarness]], T]
    ) -> AsyncIterator[T]:
        """Yield the result of `work` on each page of a principal's harnesses.

        The default comes first, then its own, and then the other published ones. Of its
        own, any with no base come last. `work` may run on a thread.
        """
        default = self.published_default(principal)
        if default:
            yield await threads.compute(default.size, work, iter([default]))
        rank = {name: index for index, name in enumerate(self.bases)}
        sizes = await self._sizes(principal)
        ordered = sorted(
            sizes.items(),
            key=lambda each: (rank.get(each[0].base, len(rank)), each[0].id),
        )
        for page in _pages(ordered):
            yield await self._map_page(page, work)
        for each in self.published.every(principal):
            if not default or each.row.id != default.row.id:
                yield await threads.compute(each.size, work, iter([each]))

    async def _sizes(self, principal: str) -> dict[harnesses.HarnessRow, int]:
        if not self._offers_own:
            return {}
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
