"""Builds. One that is `ready` is a version, and an environment points at its active one."""

import time
from typing import Literal, NamedTuple

from uhpkit._environments.store import environments, sources
from uhpkit._store import principals
from uhpkit._store.database import Sql
from uhpkit_api import errors

BuildStatus = Literal["building", "ready", "failed"]


class BuildKey(NamedTuple):
    environment_id: str
    version: int


class BuildRow(NamedTuple):
    version: int
    status: BuildStatus
    stage: str
    started_at: int
    finished_at: int | None
    error: str
    files: int
    bytes: int
    package_count: int


class BuildDetails(NamedTuple):
    row: BuildRow
    packages: bytes | None
    log: bytes | None


class EnvironmentOverview(NamedTuple):
    environment: environments.EnvironmentRow
    builds: list[BuildRow]
    active_packages: bytes | None


class BuildResult(NamedTuple):
    """A build succeeded unless it has an error."""

    error: str = ""
    files: int = 0
    size: int = 0
    package_count: int = 0
    packages: bytes | None = None


class FinishedBuild(NamedTuple):
    status: str | None
    """None if its environment has been deleted."""
    is_first: bool
    loose_blobs: list[str]


_COLUMNS = ", ".join(BuildRow._fields)
_WHICH = "WHERE environment_id = ? AND version = ?"


def start(
    sql: Sql, principal: str, environment_id: str, allowance: int, max_running: int
) -> BuildKey:
    (row := environments.get(sql, principal, environment_id)).check_idle()
    running = sql.execute(
        "SELECT count(*) FROM environments"
        " WHERE principal = ? AND phase = 'live' AND is_building = 1",
        (principal,),
    ).fetchone()[0]
    if running >= max_running:
        raise errors.RateLimitedError(
            f"{running} builds are running already, which is the limit.",
            detail={"max_running_builds": max_running},
            retry_after=5,
        )
    size = environments.OVERHEAD_BYTES + len(row.config)
    principals.require_room(sql, principal, size + row.file_bytes, allowance)
    key = BuildKey(row.id, row.latest + 1)
    sql.execute(
        "INSERT INTO builds (environment_id, version, status, stage, started_at, config)"
        " VALUES (?, ?, 'building', 'starting', ?, ?)",
        (*key, int(time.time()), row.config),
    )
    sql.execute(
        "UPDATE environments SET latest = ?, is_building = 1 WHERE id = ?",
        (key.version, row.id),
    )
    environments.charge(sql, row, size)
    return key


def order(sql: Sql, key: BuildKey) -> environments.EnvironmentRow | None:
    """The environment as it was configured for a build, if that is still to be made."""
    found = sql.execute(
        f"SELECT config FROM builds {_WHICH} AND status = 'building'", key
    ).fetchone()
    if not found:
        return None
    return environments.by_id(sql, key.environment_id)._replace(config=found[0])


def report(sql: Sql, key: BuildKey, stage: str, log: bytes) -> bool:
    """False if the build has been ended."""
    saved = sql.execute(
        f"UPDATE builds SET stage = ?, log = ? {_WHICH} AND status = 'building'",
        (stage, log, *key),
    )
    return bool(saved.rowcount)


def finish(
    sql: Sql, key: BuildKey, result: BuildResult, log: bytes | None, allowance: int
) -> FinishedBuild:
    """ENV-9: only the first ending counts, and only a success moves the pointer."""
    found = sql.execute(f"SELECT status, log FROM builds {_WHICH}", key).fetchone()
    if not found or found[0] != "building":
        return FinishedBuild(found and found[0], False, [])
    row, log = environments.by_id(sql, key.environment_id), log or found[1] or b""
    loose_blobs = sources.drop_retired(sql, row)
    if (
        result.size
        and principals.usage(sql, row.principal)[0] + result.size > allowance
    ):
        result = BuildResult("The version does not fit in the storage allowance.")
    status = "failed" if result.error else "ready"
    sql.execute(
        "UPDATE builds SET status = ?, stage = '', finished_at = ?, log = ?, error = ?,"
        f" files = ?, bytes = ?, package_count = ?, packages = ? {_WHICH}",
        (status, int(time.time()), log, *result, *key),
    )
    sql.execute(
        "UPDATE environments SET is_building = 0, active = ? WHERE id = ?",
        (row.active if result.error else key.version, row.id),
    )
    environments.charge(sql, row, result.size + len(log) + len(result.packages or b""))
    return FinishedBuild(status, True, loose_blobs)


def unfinished(sql: Sql) -> list[BuildKey]:
    rows = sql.execute("SELECT id, latest FROM environments WHERE is_building = 1")
    return [BuildKey(*row) for row in rows.fetchall()]


def every(sql: Sql, environment_id: str) -> list[BuildRow]:
    rows = sql.execute(
        f"SELECT {_COLUMNS} FROM builds WHERE environment_id = ? ORDER BY version",
        (environment_id,),
    )
    return [BuildRow(*row) for row in rows.fetchall()]


def record(sql: Sql, principal: str, key: BuildKey) -> BuildDetails | None:
    if not 0 < key.version <= environments.get(sql, principal, key[0]).latest:
        return None
    *row, packages, log = sql.execute(
        f"SELECT {_COLUMNS}, packages, log FROM builds {_WHICH}", key
    ).fetchone()
    return BuildDetails(BuildRow(*row), packages, log)


def activate(sql: Sql, principal: str, key: BuildKey) -> None:
    found = record(sql, principal, key)
    if not found or found.row.status != "ready":  # ENV-10
        raise errors.EnvironmentNotReadyError(
            "That version has not been built.", param="version"
        )
    sql.execute(
        "UPDATE environments SET active = ? WHERE id = ?",
        (key.version, key.environment_id),
    )
    environments.charge(sql, environments.by_id(sql, key.environment_id), 0)


def _overview(sql: Sql, row: environments.EnvironmentRow) -> EnvironmentOverview:
    active = sql.execute(f"SELECT packages FROM builds {_WHICH}", (row.id, row.active))
    packages = (active.fetchone() or [None])[0]
    return EnvironmentOverview(row, every(sql, row.id), packages)


def overview(sql: Sql, principal: str, environment_id: str) -> EnvironmentOverview:
    return _overview(sql, environments.get(sql, principal, environment_id))


def overviews(sql: Sql, principal: str) -> list[EnvironmentOverview]:
    return [_overview(sql, row) for row in environments.every(sql, principal)]
