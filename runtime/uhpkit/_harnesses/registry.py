"""The bases that a server offers, and each principal's harnesses on them."""

from collections import OrderedDict
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from uhpkit._harness_api.base import Base
from uhpkit._store import harnesses
from uhpkit._store.database import Database
from uhpkit._util.json import dumps
from uhpkit_api import errors, models

_CACHED_CONFIGS = 64
_CACHED_NAMES = 10_000


class ConfiguredHarness(NamedTuple):
    """A harness with its configuration and its base."""

    row: harnesses.HarnessRow
    config: models.HarnessCreate
    base: Base | None
    """None when the server no longer offers the harness's base."""


class HarnessRegistry:
    """Finds principals' harnesses, and keeps the recent ones parsed."""

    def __init__(self, database: Database, bases: Mapping[str, Base]) -> None:
        self.bases = bases
        self._database = database
        self._default_configs = {
            name: dumps({"base": name, "name": base.label or name})
            for name, base in bases.items()
        }
        self._seeded: set[str] = set()
        self._cache: OrderedDict[harnesses.HarnessRow, ConfiguredHarness] = (
            OrderedDict()
        )
        self._names: OrderedDict[harnesses.HarnessRow, str] = OrderedDict()

    async def ensure_defaults(self, principal: str) -> None:
        """Give a principal its first harness on each base, once."""
        if principal not in self._seeded:
            await self._database.write(harnesses.seed, principal, self._default_configs)
            self._seeded.add(principal)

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
        parsed = models.HarnessCreate.model_validate_json(config)
        return ConfiguredHarness(row, parsed, self.bases.get(row.base))

    async def _load(
        self, principal: str, row: harnesses.HarnessRow
    ) -> ConfiguredHarness:
        found = self._cache.get(row)
        if not found:
            stored = await self._database.read(harnesses.with_config, principal, row.id)
            found = self._cache[stored[0]] = self._parsed(*stored)
            if len(self._cache) > _CACHED_CONFIGS:
                self._cache.popitem(last=False)
        return found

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
        found = {}
        for row in await self._database.read(harnesses.rows, principal):
            with suppress(errors.HarnessNotFoundError):  # It has just been deleted.
                found[row] = await self._name(principal, row)
        return found

    async def _name(self, principal: str, row: harnesses.HarnessRow) -> str:
        name = self._names.get(row)
        if name is None:
            harness = await self._load(principal, row)
            name = self._names[row] = harness.config.name or ""
            if len(self._names) > _CACHED_NAMES:
                self._names.popitem(last=False)
        return name

    async def every(self, principal: str) -> list[ConfiguredHarness]:
        """Return a principal's harnesses: the default first, any with no base last."""
        rank = {name: index for index, name in enumerate(self.bases)}
        stored = await self._database.read(harnesses.every, principal)
        found = [self._parsed(*each) for each in stored]
        return sorted(found, key=lambda each: rank.get(each.row.base, len(rank)))
