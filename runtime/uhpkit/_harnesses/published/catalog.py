"""The published harnesses of a running server, as each principal finds them."""

import hmac
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from uhpkit._harness_api.base import Base
from uhpkit._harnesses.configured import ConfiguredHarness
from uhpkit._harnesses.published import declarations
from uhpkit._harnesses.published.declarations import Declaration
from uhpkit._store import harnesses
from uhpkit._store.database import Database
from uhpkit._util import long_json, threads
from uhpkit._util.addresses import AddressPolicy


class _Entry(NamedTuple):
    harness: ConfiguredHarness
    secret: bytes

    def seen_by(self, principal: str) -> ConfiguredHarness:
        name = f"agent {principal}".encode(errors="surrogatepass")
        agent = "chrn_" + hmac.digest(self.secret, name, "sha256")[:16].hex()
        row = self.harness.row._replace(published_agent=agent)
        return self.harness._replace(row=row)


class Catalog:
    """Finds a published harness by its id or its name, with no query."""

    def __init__(self) -> None:
        self._by_id: dict[str, _Entry] = {}
        self._by_name: dict[str, _Entry] = {}

    async def publish(
        self,
        declared: Sequence[Declaration],
        bases: Mapping[str, Base],
        database: Database,
        addresses: AddressPolicy,
    ) -> None:
        """Offer these harnesses, or raise why one cannot be offered."""
        for each in declared:
            await declarations.check_addresses(each, addresses)
            record = await database.write(harnesses.publish, each.id)
            entry = await threads.run_computation(_entry, each, record, bases)
            self._by_id[each.id] = self._by_name[each.name] = entry

    def find(self, principal: str, id_or_name: str) -> ConfiguredHarness | None:
        """Return a published harness, with the agent that it has for this principal."""
        entry = self._by_id.get(id_or_name) or self._by_name.get(id_or_name)
        return entry.seen_by(principal) if entry else None

    def every(self, principal: str) -> Iterator[ConfiguredHarness]:
        """Yield each, in the order of the settings."""
        return (each.seen_by(principal) for each in self._by_id.values())


def _entry(
    declared: Declaration, record: harnesses.Publication, bases: Mapping[str, Base]
) -> _Entry:
    config, secret = declared.config, bytes.fromhex(record.secret)
    encoded = long_json.dumps(config)
    # Replicas with equal settings agree on it. It is keyed, as callers see it in the ETag.
    digest = hmac.digest(secret, b"revision " + encoded, "sha256")
    revision = -1 - (int.from_bytes(digest[:4]) >> 1)
    row = harnesses.HarnessRow(declared.id, config.base, revision, record.created_at)
    base = bases[config.base]
    harness = ConfiguredHarness(row, declared.shown, base, len(encoded), config)
    return _Entry(harness, secret)
