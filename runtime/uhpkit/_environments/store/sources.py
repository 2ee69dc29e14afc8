"""An environment's source tree. A file's bytes are a blob on disk, which never changes.

A build reads the tree as it was when the build was accepted. So an entry that a running
build needs is only retired when it is replaced, and goes when the build ends.
"""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from uhpkit._environments.store import environments
from uhpkit._store import principals
from uhpkit._store.database import Sql
from uhpkit_api import errors

_OVERHEAD_BYTES = 128
_PATHS_PER_QUERY = 500


class SourceEntry(NamedTuple):
    path: str
    blob: str | None = None
    """None for a folder."""
    bytes: int = 0
    is_program: int = 0
    modified_at: int = 0
    after_version: int = 0


class SourceLimits(NamedTuple):
    entries: int
    bytes: int
    allowance: int

    def check(self, entries: int, size: int) -> None:
        if size > self.bytes:
            raise errors.FileTooLargeError(
                f"An environment may hold {self.bytes} bytes.",
                detail={"max_bytes": self.bytes},
            )
        if entries > self.entries:
            raise errors.FileTooLargeError(
                f"An environment may hold {self.entries} files and folders.",
                detail={"max_bytes": self.bytes, "max_files": self.entries},
            )


class SourceChange(NamedTuple):
    files: int
    bytes: int
    loose_blobs: list[str]


def parents(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def _select(
    sql: Sql, environment_id: str, where: str, *values: object
) -> list[SourceEntry]:
    rows = sql.execute(
        f"SELECT {', '.join(SourceEntry._fields)} FROM sources"
        f" WHERE environment_id = ? AND {where}",
        (environment_id, *values),
    )
    return [SourceEntry(*row) for row in rows.fetchall()]


def _at(sql: Sql, environment_id: str, paths: Sequence[str]) -> Iterator[SourceEntry]:
    for start in range(0, len(paths), _PATHS_PER_QUERY):
        some = paths[start : start + _PATHS_PER_QUERY]
        where = f"is_retired = 0 AND path IN ({', '.join('?' * len(some))})"
        yield from _select(sql, environment_id, where, *some)


def tree(sql: Sql, principal: str, environment_id: str) -> list[SourceEntry]:
    environments.get(sql, principal, environment_id)
    return sorted(_select(sql, environment_id, "is_retired = 0"))


def get(sql: Sql, principal: str, environment_id: str, path: str) -> SourceEntry:
    environments.get(sql, principal, environment_id)
    if not (entry := next(_at(sql, environment_id, [path]), None)):
        raise errors.FileNotFoundError("There is no such file.", param="path")
    return entry


def snapshot(sql: Sql, environment_id: str, version: int) -> list[SourceEntry]:
    return sorted(_select(sql, environment_id, "after_version < ?", version))


def blobs(sql: Sql, environment_id: str) -> set[str | None]:
    return {each.blob for each in _select(sql, environment_id, "blob IS NOT NULL")}


def write(
    sql: Sql,
    principal: str,
    environment_id: str,
    entries: Sequence[SourceEntry],
    limits: SourceLimits,
    *,
    replace: bool = False,
) -> SourceChange:
    """Add entries with their folders, over what is there or in place of all of it."""
    row = environments.get(sql, principal, environment_id)
    new = {up: SourceEntry(up) for each in entries for up in parents(each.path)}
    new |= {each.path: each for each in entries}
    if replace:
        return _exchange(sql, row, _select(sql, row.id, "is_retired = 0"), new, limits)
    old = []
    for found in _at(sql, row.id, list(new)):
        if bool(found.blob) != bool(new[found.path].blob):
            kind = "file" if found.blob else "folder"
            raise errors.EnvironmentInvalidError(
                f"{found.path!r} is a {kind}; delete it first.", param="path"
            )
        if found.blob:
            old.append(found)
        else:
            del new[found.path]
    return _exchange(sql, row, old, new, limits)


def delete(sql: Sql, principal: str, environment_id: str, path: str) -> SourceChange:
    old = [entry := get(sql, principal, environment_id, path)]
    if not entry.blob:
        below = "is_retired = 0 AND substr(path, 1, ?) = ?"
        old += _select(sql, environment_id, below, len(path) + 1, f"{path}/")
    return _exchange(sql, environments.by_id(sql, environment_id), old, {}, None)


def _cost(entries: Sequence[SourceEntry]) -> int:
    return sum(_OVERHEAD_BYTES + len(each.path) + each.bytes for each in entries)


def _exchange(
    sql: Sql,
    row: environments.EnvironmentRow,
    old: list[SourceEntry],
    new: dict[str, SourceEntry],
    limits: SourceLimits | None,
) -> SourceChange:
    added, now = list(new.values()), int(time.time())
    being_built = row.latest if row.is_building else 0
    retired = [each for each in old if each.after_version < being_built]
    dropped = [each for each in old if each.after_version >= being_built]
    entries = row.entries + len(added) - len(old)
    files = (
        row.files + sum(bool(e.blob) for e in added) - sum(bool(e.blob) for e in old)
    )
    size = row.file_bytes + sum(e.bytes for e in added) - sum(e.bytes for e in old)
    growth = _cost(added) - _cost(dropped)
    if limits:
        limits.check(entries, size)
        principals.require_room(sql, row.principal, growth, limits.allowance)

    which = "WHERE environment_id = ? AND is_retired = 0 AND path = ?"
    for action, some in (
        ("UPDATE sources SET is_retired = 1", retired),
        ("DELETE FROM sources", dropped),
    ):
        sql.executemany(f"{action} {which}", ((row.id, each.path) for each in some))
    sql.executemany(
        f"INSERT INTO sources (environment_id, is_retired, {', '.join(SourceEntry._fields)})"
        " VALUES (?, 0, ?, ?, ?, ?, ?, ?)",
        ((row.id, *each[:4], now, row.latest) for each in added),
    )
    sql.execute(
        "UPDATE environments SET entries = ?, files = ?, file_bytes = ? WHERE id = ?",
        (entries, files, size, row.id),
    )
    environments.charge(sql, row, growth)
    return SourceChange(files, size, [each.blob for each in dropped if each.blob])


def drop_retired(sql: Sql, row: environments.EnvironmentRow) -> list[str]:
    """The blobs that nothing needs any more."""
    retired = _select(sql, row.id, "is_retired = 1")
    sql.execute(
        "DELETE FROM sources WHERE environment_id = ? AND is_retired = 1", (row.id,)
    )
    environments.charge(sql, row, -_cost(retired))
    return [each.blob for each in retired if each.blob]
