"""The SQL for environments."""

import time
from typing import Literal, NamedTuple

from uhpkit._store import principals
from uhpkit._store.database import Essential, Sql
from uhpkit._util.ids import new_id
from uhpkit_api import errors

Phase = Literal["live", "deleting"]
"""An environment is `deleting` from its deletion until its files are gone."""

OVERHEAD_BYTES = 512
"""What a row counts for in its principal's allowance, beside its configuration."""
_SOURCES_PER_STEP = 2000


class EnvironmentRow(NamedTuple):
    """An environment as it is stored."""

    id: str
    principal: str
    slug: str
    config: bytes
    """An `EnvironmentConfig`, as JSON."""
    active: int | None
    """The version that new sessions mount."""
    latest: int
    """The number of the newest build, or 0."""
    is_building: int
    entries: int
    """The source's files and folders."""
    files: int
    file_bytes: int
    bytes: int
    """All that it counts for in its principal's allowance."""
    created_at: int
    updated_at: int

    @property
    def status(self) -> Literal["empty", "building", "ready", "failed"]:
        if self.is_building:
            return "building"
        if self.active:  # ENV-9: a later build that failed does not change this.
            return "ready"
        return "failed" if self.latest else "empty"

    def check_idle(self) -> None:
        """Refuse the request if a build is running."""
        if self.is_building:
            raise errors.EnvironmentBusyError("A build is running.")


_SELECT = f"SELECT {', '.join(EnvironmentRow._fields)} FROM environments"


def _now_ms() -> int:
    return time.time_ns() // 1_000_000


def get(
    sql: Sql, principal: str, environment_id: str, param: str | None = None
) -> EnvironmentRow:
    """Return a principal's environment, or refuse the request, naming the field `param`."""
    row = sql.execute(
        f"{_SELECT} WHERE id = ? AND principal = ? AND phase = 'live'",
        (environment_id, principal),
    ).fetchone()
    if not row:
        raise errors.EnvironmentNotFoundError(
            "There is no such environment.", param=param
        )
    return EnvironmentRow(*row)


def get_locked(sql: Sql, principal: str, environment_id: str) -> EnvironmentRow:
    """Return a principal's environment, for a step that changes it or its parts."""
    sql.lock(environment_id)
    return get(sql, principal, environment_id)


def _mounting(environment_id: str) -> str:
    """Name the lock between deletion and new tasks, which thus wait for no import."""
    return f"mounting {environment_id}"


def by_id(sql: Sql, environment_id: str) -> EnvironmentRow:
    """Return an environment that is known to exist, whoever owns it."""
    row = sql.execute(f"{_SELECT} WHERE id = ?", (environment_id,)).fetchone()
    return EnvironmentRow(*row)


def every(sql: Sql, principal: str) -> list[EnvironmentRow]:
    """Return a principal's environments, in the order of their ids."""
    rows = sql.execute(
        f"{_SELECT} WHERE principal = ? AND phase = 'live' ORDER BY id", (principal,)
    )
    return [EnvironmentRow(*row) for row in rows.fetchall()]


def charge(sql: Sql, row: EnvironmentRow, size: int) -> None:
    """Count `size` more bytes for an environment and its owner, and mark it updated."""
    principals.charge(sql, row.principal, size)
    sql.execute(
        "UPDATE environments SET bytes = bytes + ?, updated_at = ? WHERE id = ?",
        (size, _now_ms(), row.id),
    )


def create(sql: Sql, principal: str, slug: str, config: bytes, allowance: int) -> str:
    """Add an environment, and return its id."""
    sql.lock(f"slug {principal} {slug}")
    taken = sql.execute(
        "SELECT 1 FROM environments WHERE principal = ? AND slug = ? AND phase = 'live'",
        (principal, slug),
    )
    if taken.fetchone():
        raise errors.EnvironmentExistsError(
            f"Another environment has the slug '{slug}'.", param="name"
        )
    environment_id = new_id("henv_")
    now = _now_ms()
    size = OVERHEAD_BYTES + len(config)
    principals.reserve(sql, principal, size, allowance)
    sql.execute(
        "INSERT INTO environments (id, principal, slug, phase, config, bytes,"
        " created_at, updated_at) VALUES (?, ?, ?, 'live', ?, ?, ?, ?)",
        (environment_id, principal, slug, config, size, now, now),
    )
    return environment_id


def configure(
    sql: Sql, principal: str, environment_id: str, config: bytes, allowance: int
) -> None:
    """Replace an environment's configuration."""
    row = get_locked(sql, principal, environment_id)
    growth = len(config) - len(row.config)
    principals.require_room(sql, principal, growth, allowance)
    sql.execute("UPDATE environments SET config = ? WHERE id = ?", (config, row.id))
    charge(sql, row, growth)


def attach(
    sql: Sql,
    principal: str,
    session_id: str,
    environment_id: str | None,
    version: int | None,
) -> None:
    """Record the version that a session's newest task mounts, or that it mounts none."""
    if environment_id:  # It may have been deleted since it was chosen.
        sql.lock(_mounting(environment_id), is_shared=True)
        get(sql, principal, environment_id)
    sql.execute(
        "UPDATE sessions SET environment_id = ?, environment_version = ? WHERE id = ?",
        (environment_id, version, session_id),
    )


@Essential
def begin_deletion(sql: Sql, principal: str, environment_id: str) -> None:
    """Hide an environment and free its allowance. The row outlasts the files."""
    row = get_locked(sql, principal, environment_id)
    row.check_idle()
    sql.lock(_mounting(row.id))
    charge(sql, row, -row.bytes)
    sql.execute(
        "UPDATE environments SET phase = 'deleting', config = ? WHERE id = ?",
        (b"", row.id),
    )
    sql.execute("DELETE FROM builds WHERE environment_id = ?", (row.id,))


@Essential
def forget_some_sources(sql: Sql, environment_id: str) -> bool:
    """Remove part of a deleted environment's tree. Return True if there may be more."""
    sql.lock(environment_id)
    removed = sql.execute(
        "DELETE FROM sources WHERE (environment_id, is_retired, path) IN"
        " (SELECT environment_id, is_retired, path FROM sources"
        "  WHERE environment_id = ? LIMIT ?)",
        (environment_id, _SOURCES_PER_STEP),
    )
    return removed.rowcount == _SOURCES_PER_STEP


def phases(sql: Sql) -> dict[str, Phase]:
    """Return the phase of every environment, by id."""
    return dict(sql.execute("SELECT id, phase FROM environments").fetchall())


def phase(sql: Sql, environment_id: str) -> Phase | None:
    """Return an environment's phase, or None if it is gone."""
    rows = sql.execute("SELECT phase FROM environments WHERE id = ?", (environment_id,))
    row = rows.fetchone()
    return row[0] if row else None


def versions_in_use(sql: Sql, environment_id: str) -> set[int]:
    """Return the versions that running tasks read."""
    rows = sql.execute(
        "SELECT environment_version FROM sessions"
        " WHERE environment_id = ? AND status = 'in_progress'",
        (environment_id,),
    )
    return {row[0] for row in rows.fetchall()}


@Essential
def finish_deletion(sql: Sql, environment_id: str) -> None:
    """Remove the row of an environment whose files are gone."""
    sql.execute("DELETE FROM environments WHERE id = ?", (environment_id,))
