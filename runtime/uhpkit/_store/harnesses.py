"""Configured harnesses."""

import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from uhpkit._store import principals
from uhpkit._store.database import Sql, frequent, placeholders
from uhpkit._util.ids import new_id
from uhpkit_api import errors

_COLUMNS = "id, base, revision, created_at, was_granted"


class HarnessRow(NamedTuple):
    """A harness without its configuration.

    `revision` counts the writes to it. A published harness has no row in the store, and
    its revision is a negative digest of its configuration.
    """

    id: str
    base: str
    revision: int
    created_at: int
    was_granted: int = 0
    """Whether its agent has ever had a grant. If not, its tasks look for no memory."""
    published_agent: str | None = None
    """For a published harness, the name that its agent has for the principal who asked."""


class Publication(NamedTuple):
    """All that is stored of a published harness. It stays when the harness is withdrawn."""

    secret: str
    """Keys the names of its agents, so that no principal can work out another's."""
    created_at: int


def publish(sql: Sql, harness_id: str) -> Publication:
    """Return a published harness's record, which is made the first time."""
    sql.lock(harness_id)
    sql.execute(
        "INSERT INTO published_harnesses VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
        (harness_id, secrets.token_hex(32), time.time_ns() // 1_000_000),
    )
    found = sql.execute(
        "SELECT secret, created_at FROM published_harnesses WHERE id = ?", (harness_id,)
    )
    return Publication(*found.fetchone())


def was_published(sql: Sql, harness_id: str) -> bool:
    """Say whether an id is that of a harness which is or has been published."""
    found = sql.execute("SELECT 1 FROM published_harnesses WHERE id = ?", (harness_id,))
    return bool(found.fetchone())


def create(
    sql: Sql, principal: str, base: str, config: bytes, allowance: int
) -> HarnessRow:
    """Store a new harness, if its principal has room for it."""
    principals.reserve(sql, principal, len(config), allowance)
    return _insert(sql, principal, base, config)


class CreationKey(NamedTuple):
    """An idempotency key, and the digest of the request that it came with."""

    key: str
    request_digest: str


def for_key(sql: Sql, principal: str, key: CreationKey) -> HarnessRow | None:
    """Return the harness that a key made, if it did and that still exists (HKEY-4)."""
    row = sql.execute(
        f"SELECT {_COLUMNS}, request_digest FROM harnesses WHERE principal = ? AND key = ?",
        (principal, key.key),
    ).fetchone()
    if row and row[-1] != key.request_digest:  # HKEY-3
        raise errors.IdempotencyKeyReusedError(
            "This Idempotency-Key came with another request before."
        )
    return HarnessRow(*row[:-1]) if row else None


def create_once(
    sql: Sql, principal: str, base: str, config: bytes, allowance: int, key: CreationKey
) -> HarnessRow:
    """Store a new harness, unless the key has made one already (HKEY-1)."""
    sql.lock(f"harness key {principal} {key.key}")
    if earlier := for_key(sql, principal, key):
        return earlier
    principals.reserve(sql, principal, len(config), allowance)
    return _insert(sql, principal, base, config, key)


def _insert(
    sql: Sql, principal: str, base: str, config: bytes, key: CreationKey | None = None
) -> HarnessRow:
    row = HarnessRow(new_id("chrn_"), base, 1, time.time_ns() // 1_000_000)
    sql.execute(
        f"INSERT INTO harnesses ({_COLUMNS}, principal, config, key, request_digest)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (*row[:5], principal, config, *(key or (None, None))),
    )
    return row


def seed(sql: Sql, principal: str, configs: Mapping[str, bytes]) -> None:
    """Give a principal one harness on each base that it has not met before."""
    sql.lock(f"harnesses {principal}")
    principals.enrol(sql, principal)
    for base, config in configs.items():
        is_new = sql.execute(
            "INSERT INTO seeded_bases VALUES (?, ?) ON CONFLICT DO NOTHING",
            (principal, base),
        ).rowcount
        if is_new:
            ensure(sql, principal, base, config)


def ensure(sql: Sql, principal: str, base: str, config: bytes) -> HarnessRow:
    """Return a principal's oldest harness on a base, making one if there is none."""
    sql.lock(f"harnesses {principal}")
    if row := oldest(sql, principal, base):
        return row
    principals.charge(sql, principal, len(config))
    return _insert(sql, principal, base, config)


@frequent
def oldest(sql: Sql, principal: str, base: str) -> HarnessRow | None:
    """Return a principal's oldest harness on a base."""
    row = sql.execute(
        f"SELECT {_COLUMNS} FROM harnesses WHERE principal = ? AND base = ?"
        " ORDER BY id LIMIT 1",
        (principal, base),
    ).fetchone()
    return HarnessRow(*row) if row else None


@frequent
def get(
    sql: Sql, principal: str, harness_id: str, param: str | None = None
) -> HarnessRow:
    """Return one of a principal's harnesses. `param` is the field that named it."""
    row = sql.execute(
        f"SELECT {_COLUMNS} FROM harnesses WHERE id = ? AND principal = ?",
        (harness_id, principal),
    ).fetchone()
    if not row:
        raise errors.HarnessNotFoundError("There is no such harness.", param=param)
    return HarnessRow(*row)


def get_locked(sql: Sql, principal: str, harness_id: str) -> HarnessRow:
    """Return one of a principal's harnesses, for a step that changes it."""
    sql.lock(harness_id)
    return get(sql, principal, harness_id)


def with_config(sql: Sql, principal: str, harness_id: str) -> tuple[HarnessRow, bytes]:
    """Return a harness and the stored form of its configuration."""
    row = get(sql, principal, harness_id)
    found = sql.execute("SELECT config FROM harnesses WHERE id = ?", (harness_id,))
    return row, found.fetchone()[0]


def sizes(sql: Sql, principal: str, limit: int = 2**31) -> dict[HarnessRow, int]:
    """Return a principal's harnesses in no order, each with its configuration's size."""
    found = sql.execute(
        f"SELECT {_COLUMNS}, length(config) FROM harnesses WHERE principal = ? LIMIT ?",
        (principal, limit),
    )
    return {HarnessRow(*row[:-1]): row[-1] for row in found.fetchall()}


def with_configs(sql: Sql, ids: Sequence[str]) -> list[tuple[HarnessRow, bytes]]:
    """Return those of some harnesses that still exist, with their configurations."""
    found = sql.execute(
        f"SELECT {_COLUMNS}, config FROM harnesses"
        f" WHERE id IN ({placeholders(len(ids))})",
        ids,
    )
    by_id = {row[0]: (HarnessRow(*row[:-1]), row[-1]) for row in found.fetchall()}
    return [by_id[each] for each in ids if each in by_id]


def replace(
    sql: Sql, principal: str, read: HarnessRow, config: bytes, allowance: int
) -> HarnessRow | None:
    """Store a new configuration. Return None if the harness has changed since `read`."""
    row = get_locked(sql, principal, read.id)
    if row.revision != read.revision:
        return None
    principals.reserve(sql, principal, len(config) - _size(sql, row.id), allowance)
    sql.execute(
        "UPDATE harnesses SET config = ?, revision = revision + 1 WHERE id = ?",
        (config, row.id),
    )
    return row._replace(revision=row.revision + 1)


def ids_after(sql: Sql, harness_id: str, count: int) -> list[str]:
    """Return the next ids among all principals' harnesses."""
    found = sql.execute(
        "SELECT id FROM harnesses WHERE id > ? ORDER BY id LIMIT ?", (harness_id, count)
    )
    return [row[0] for row in found.fetchall()]


def recode(sql: Sql, harness_id: str, change: Callable[[str, bytes], bytes]) -> bool:
    """Store what `change` makes of a harness's base and configuration, if that differs.

    It stays the same revision, so that its ETag and its queued jobs hold.
    """
    sql.lock(harness_id)
    row = sql.execute(
        "SELECT principal, base, config FROM harnesses WHERE id = ?", (harness_id,)
    ).fetchone()
    if not row:
        return False
    principal, base, old = row
    new = change(base, old)
    if new != old:
        sql.execute("UPDATE harnesses SET config = ? WHERE id = ?", (new, harness_id))
        principals.charge(sql, principal, len(new) - len(old))
    return bool(new != old)


def delete(sql: Sql, principal: str, harness_id: str) -> None:
    """Remove a harness, and give its bytes back to its principal."""
    size = _size(sql, get_locked(sql, principal, harness_id).id)
    sql.execute("DELETE FROM harnesses WHERE id = ?", (harness_id,))
    principals.charge(sql, principal, -size)


def _size(sql: Sql, harness_id: str) -> int:
    found = sql.execute(
        "SELECT length(config) FROM harnesses WHERE id = ?", (harness_id,)
    )
    return int(found.fetchone()[0])
