"""The SQL for source trees. A file's bytes are a blob on disk, which never changes.

A build reads the tree as it was when the build was accepted. So an entry that a running
build needs is only retired when it is replaced, and goes when the build ends.
"""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from uhpkit._environments.store import environments
from uhpkit._environments.store.environments import EnvironmentRow
from uhpkit._store import principals
from uhpkit._store.database import Sql, placeholders
from uhpkit_api import errors

_OVERHEAD_BYTES = 128
_PATHS_PER_QUERY = 500


class SourceEntry(NamedTuple):
    """A file or a folder in a source tree."""

    path: str
    blob: str | None = None
    """None for a folder."""
    bytes: int = 0
    is_program: int = 0
    modified_at: int = 0
    after_version: int = 0
    """The newest build when it was written. Only later builds have it."""


_COLUMNS = ", ".join(SourceEntry._fields)


class SourceLimits(NamedTuple):
    """How much a source tree may hold, and how much its owner may store in all."""

    entries: int
    bytes: int
    allowance: int

    def check(self, entries: int, size: int) -> None:
        """Refuse a tree that has more entries or bytes than it may."""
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
    """A tree's totals after a change, and the blobs that it no longer needs."""

    files: int
    bytes: int
    unused_blobs: list[str]


def parents(path: str) -> Iterator[str]:
    """Yield the folders above a path, nearest first."""
    while "/" in path:
        path = path.rpartition("/")[0]
        yield path


def count_files(entries: Sequence[SourceEntry]) -> int:
    """Return how many of the entries are not folders."""
    return sum(1 for each in entries if each.blob)


def count_bytes(entries: Sequence[SourceEntry]) -> int:
    """Return the size of all the entries' files."""
    return sum(each.bytes for each in entries)


def _select(
    sql: Sql, environment_id: str, where: str, *values: object
) -> list[SourceEntry]:
    rows = sql.execute(
        f"SELECT {_COLUMNS} FROM sources WHERE environment_id = ? AND {where}",
        (environment_id, *values),
    )
    return [SourceEntry(*row) for row in rows.fetchall()]


def _by_path(entries: list[SourceEntry]) -> list[SourceEntry]:
    return sorted(entries, key=lambda each: each.path)


def _at(sql: Sql, environment_id: str, paths: Sequence[str]) -> Iterator[SourceEntry]:
    for start in range(0, len(paths), _PATHS_PER_QUERY):
        some = paths[start : start + _PATHS_PER_QUERY]
        where = f"is_retired = 0 AND path IN ({placeholders(len(some))})"
        yield from _select(sql, environment_id, where, *some)


def tree(sql: Sql, principal: str, environment_id: str) -> list[SourceEntry]:
    """Return all of an environment's files and folders, sorted by path."""
    environments.get(sql, principal, environment_id)
    return _by_path(_select(sql, environment_id, "is_retired = 0"))


def find(
    sql: Sql, principal: str, environment_id: str, path: str
) -> SourceEntry | None:
    """Return what is at a path, if anything."""
    environments.get(sql, principal, environment_id)
    return next(_at(sql, environment_id, [path]), None)


def get(sql: Sql, principal: str, environment_id: str, path: str) -> SourceEntry:
    """Return what is at a path, or refuse the request."""
    entry = find(sql, principal, environment_id, path)
    if not entry:
        raise errors.FileNotFoundError("There is no such file.", param="path")
    return entry


def snapshot(sql: Sql, environment_id: str, version: int) -> list[SourceEntry]:
    """Return the tree as it was when a build was accepted, sorted by path."""
    return _by_path(_select(sql, environment_id, "after_version < ?", version))


def blobs(sql: Sql, environment_id: str) -> set[str | None]:
    """Return the names of the blobs that the tree or a running build needs."""
    return {each.blob for each in _select(sql, environment_id, "blob IS NOT NULL")}


def write(
    sql: Sql,
    row: EnvironmentRow,
    entries: Sequence[SourceEntry],
    limits: SourceLimits,
    *,
    replace: bool = False,
) -> SourceChange:
    """Add entries with their folders, over what is there or in place of all of it."""
    new = {path: SourceEntry(path) for each in entries for path in parents(each.path)}
    new |= {each.path: each for each in entries}
    if replace:
        return _swap(sql, row, _select(sql, row.id, "is_retired = 0"), new, limits)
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
    return _swap(sql, row, old, new, limits)


def delete(sql: Sql, environment_id: str, entry: SourceEntry) -> SourceChange:
    """Delete an entry and, if it is a folder, all that is in it."""
    old = [entry]
    if not entry.blob:
        prefix = f"{entry.path}/"
        below = "is_retired = 0 AND substr(path, 1, ?) = ?"
        old += _select(sql, environment_id, below, len(prefix), prefix)
    return _swap(sql, environments.by_id(sql, environment_id), old, {}, None)


def _charged_bytes(entries: Sequence[SourceEntry]) -> int:
    return sum(_OVERHEAD_BYTES + len(each.path) + each.bytes for each in entries)


def _swap(
    sql: Sql,
    row: EnvironmentRow,
    old: list[SourceEntry],
    new: dict[str, SourceEntry],
    limits: SourceLimits | None,
) -> SourceChange:
    """Put the `new` entries in place of the `old` ones, and update the totals."""
    added = list(new.values())
    now = int(time.time())
    being_built = row.latest if row.is_building else 0
    retired = [each for each in old if each.after_version < being_built]
    dropped = [each for each in old if each.after_version >= being_built]
    entries = row.entries + len(added) - len(old)
    files = row.files + count_files(added) - count_files(old)
    size = row.file_bytes + count_bytes(added) - count_bytes(old)
    growth = _charged_bytes(added) - _charged_bytes(dropped)
    if limits:
        limits.check(entries, size)
        principals.require_room(sql, row.principal, growth, limits.allowance)

    where = "WHERE environment_id = ? AND is_retired = 0 AND path = ?"
    retire = f"UPDATE sources SET is_retired = 1 {where}"
    sql.executemany(retire, ((row.id, each.path) for each in retired))
    sql.executemany(f"DELETE FROM sources {where}", ((row.id, e.path) for e in dropped))
    sql.executemany(
        f"INSERT INTO sources (environment_id, is_retired, {_COLUMNS})"
        " VALUES (?, 0, ?, ?, ?, ?, ?, ?)",
        (
            (row.id, e.path, e.blob, e.bytes, e.is_program, now, row.latest)
            for e in added
        ),
    )
    sql.execute(
        "UPDATE environments SET entries = ?, files = ?, file_bytes = ? WHERE id = ?",
        (entries, files, size, row.id),
    )
    environments.charge(sql, row, growth)
    return SourceChange(files, size, [each.blob for each in dropped if each.blob])


def drop_retired(sql: Sql, row: EnvironmentRow) -> tuple[list[str], int]:
    """Delete what only a running build needed. Return its blobs, and the bytes freed."""
    retired = _select(sql, row.id, "is_retired = 1")
    sql.execute(
        "DELETE FROM sources WHERE environment_id = ? AND is_retired = 1", (row.id,)
    )
    freed = _charged_bytes(retired)
    environments.charge(sql, row, -freed)
    return [each.blob for each in retired if each.blob], freed
