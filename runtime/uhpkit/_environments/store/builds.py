"""The SQL for builds. A build that is `ready` is a version of its environment."""

import time
from typing import Literal, NamedTuple

from uhpkit._environments.store import environments, sources
from uhpkit._store import principals
from uhpkit._store.database import Essential, Sql
from uhpkit_api import errors

BuildStatus = Literal["building", "ready", "failed"]


class BuildKey(NamedTuple):
    """Names one build of one environment."""

    environment_id: str
    version: int


class BuildRow(NamedTuple):
    """A build as it is stored, without its log and its list of packages."""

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
    """A build with its log, and its packages as JSON."""

    row: BuildRow
    packages: bytes | None
    log: bytes | None


class EnvironmentOverview(NamedTuple):
    """An environment with its builds, and its active version's packages as JSON."""

    environment: environments.EnvironmentRow
    builds: list[BuildRow]
    active_packages: bytes | None


class PendingBuild(NamedTuple):
    """An environment's slug, and its configuration when a build was accepted."""

    slug: str
    config: bytes


class BuildResult(NamedTuple):
    """What a build came to. It succeeded unless it has an error."""

    error: str = ""
    files: int = 0
    size: int = 0
    package_count: int = 0
    packages: bytes | None = None


class FinishedBuild(NamedTuple):
    """How a build stands in the store once someone has tried to end it."""

    status: BuildStatus | None
    """None if its environment has been deleted."""
    is_first: bool
    """False if the build had ended already."""
    unused_blobs: list[str]


_COLUMNS = ", ".join(BuildRow._fields)
_WHERE_KEY = "WHERE environment_id = ? AND version = ?"
_WHERE_RUNNING = f"{_WHERE_KEY} AND status = 'building'"


def start(
    sql: Sql, principal: str, environment_id: str, allowance: int, max_running: int
) -> BuildKey:
    """Record a new build of an environment, if the principal's limits allow it."""
    row = environments.get_locked(sql, principal, environment_id)
    row.check_idle()
    sql.lock(f"builds {principal}")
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


def pending(sql: Sql, key: BuildKey) -> PendingBuild | None:
    """Return what a build is to be made from, or None if it has ended."""
    found = sql.execute(f"SELECT config FROM builds {_WHERE_RUNNING}", key).fetchone()
    if not found:
        return None
    return PendingBuild(environments.by_id(sql, key.environment_id).slug, found[0])


def save_progress(sql: Sql, key: BuildKey, stage: str, log: bytes) -> bool:
    """Store a build's stage and log, and say whether it is still running."""
    saved = sql.execute(
        f"UPDATE builds SET stage = ?, log = ? {_WHERE_RUNNING}", (stage, log, *key)
    )
    return bool(saved.rowcount)


@Essential
def finish(
    sql: Sql,
    key: BuildKey,
    result: BuildResult,
    log: bytes,
    allowance_of: principals.AllowanceOf,
) -> FinishedBuild:
    """Record how a build ended. Without a `log`, the one that is stored stays.

    ENV-9: only the first ending counts, and only a success changes the active version.
    """
    sql.lock(key.environment_id)
    found = sql.execute(f"SELECT status, log FROM builds {_WHERE_KEY}", key).fetchone()
    old_status, stored_log = found or (None, None)
    if old_status != "building":
        return FinishedBuild(old_status, is_first=False, unused_blobs=[])
    row = environments.by_id(sql, key.environment_id)
    allowance = allowance_of(row.principal)
    log = log or stored_log or b""
    used = principals.usage(sql, row.principal).stored_bytes
    unused_blobs, freed = sources.drop_retired(sql, row)
    if result.size and used - freed + result.size > allowance:
        result = BuildResult("The version does not fit in the storage allowance.")
    elif result.size:
        principals.confirm_usage(sql, row.principal, allowance - result.size)
    status: BuildStatus = "failed" if result.error else "ready"
    sql.execute(
        "UPDATE builds SET status = ?, stage = '', finished_at = ?, log = ?, error = ?,"
        f" files = ?, bytes = ?, package_count = ?, packages = ? {_WHERE_KEY}",
        (status, int(time.time()), log, *result, *key),
    )
    sql.execute(
        "UPDATE environments SET is_building = 0, active = ? WHERE id = ?",
        (row.active if result.error else key.version, row.id),
    )
    environments.charge(sql, row, result.size + len(log) + len(result.packages or b""))
    return FinishedBuild(status, is_first=True, unused_blobs=unused_blobs)


def unfinished(sql: Sql) -> list[BuildKey]:
    """Return the builds that have not ended."""
    rows = sql.execute("SELECT id, latest FROM environments WHERE is_building = 1")
    return [BuildKey(*row) for row in rows.fetchall()]


def every(sql: Sql, environment_id: str) -> list[BuildRow]:
    """Return an environment's builds, oldest first."""
    rows = sql.execute(
        f"SELECT {_COLUMNS} FROM builds WHERE environment_id = ? ORDER BY version",
        (environment_id,),
    )
    return [BuildRow(*row) for row in rows.fetchall()]


def find(sql: Sql, principal: str, key: BuildKey) -> BuildDetails | None:
    """Return a build of a principal's environment, if there is one of that number."""
    latest = environments.get(sql, principal, key.environment_id).latest
    if not 0 < key.version <= latest:
        return None
    *row, packages, log = sql.execute(
        f"SELECT {_COLUMNS}, packages, log FROM builds {_WHERE_KEY}", key
    ).fetchone()
    return BuildDetails(BuildRow(*row), packages, log)


def activate(sql: Sql, principal: str, key: BuildKey) -> None:
    """Make a finished build the version that new sessions mount."""
    sql.lock(key.environment_id)
    found = find(sql, principal, key)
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
    active = sql.execute(
        f"SELECT packages FROM builds {_WHERE_KEY}", (row.id, row.active)
    )
    found = active.fetchone()
    return EnvironmentOverview(row, every(sql, row.id), found[0] if found else None)


def overview(sql: Sql, principal: str, environment_id: str) -> EnvironmentOverview:
    """Return all that a reply says of one environment."""
    return _overview(sql, environments.get(sql, principal, environment_id))


def overviews(sql: Sql, principal: str) -> list[EnvironmentOverview]:
    """Return all that a reply says of each of a principal's environments."""
    return [_overview(sql, row) for row in environments.every(sql, principal)]
