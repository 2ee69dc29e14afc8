"""Backs up a SQLite store, whose server may be running.

The database is copied first, as it stood at one instant, and then the files that its rows
name. The server may delete some of those in between. A session or an upload is then
deleted from the copy too. For an environment, the database is copied again.
"""

import os
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from uhpkit._settings import Settings
from uhpkit._store import migrations
from uhpkit._store.database import StoreError
from uhpkit._store.folder import DataFolder
from uhpkit._util import filesystem
from uhpkit._util.tree_copy import TreeCopier

_ATTEMPTS = 10
_FORMAT_WITH_ENVIRONMENTS = 2
_FORMAT_WITH_MEMORIES = 5
_FORMAT_WITH_CONTENTS = 3
_LIVE_SESSIONS = "SELECT id FROM sessions WHERE phase = 'live'"
_POSTGRESQL_STEPS = (
    "this store is on PostgreSQL. Back it up in two steps, in this order:\n"
    '  pg_dump --format=custom --file=store.dump "$UHPKIT_DATABASE"\n'
    "  tar --create --sparse --file=data.tar --directory=DATA_DIR ."
)


def back_up(settings: Settings, destination: Path) -> list[Path]:
    """Make a new data folder that holds the store. Return what could not be read."""
    source = DataFolder(settings.data_dir)
    if settings.database or source.cluster_id():
        raise StoreError(_POSTGRESQL_STEPS)
    source.require_store()
    destination = destination.expanduser().resolve()
    try:
        _check_destination(source, destination)
        destination.parent.mkdir(parents=True, exist_ok=True)
        # It gets its name only when it is whole. Only its owner may enter it.
        draft = Path(tempfile.mkdtemp(".partial", ".backup-", destination.parent))
        try:
            with closing(sqlite3.connect(source.database_file, timeout=30)) as live:
                skipped = _Backup(source, live, DataFolder(draft)).make()
            os.sync()
            draft.rename(destination)
        finally:
            with suppress(OSError):
                filesystem.remove(draft)
    except (OSError, sqlite3.Error) as error:
        raise StoreError(f"no backup was made: {error}") from None
    return skipped


def _check_destination(source: DataFolder, destination: Path) -> None:
    if destination.is_relative_to(source.root):
        raise StoreError(f"{destination} is inside the data folder; name another place")
    if destination.is_mount():
        raise StoreError(f"{destination} is a mount point; name a new folder in it")
    if destination.exists() and (
        not destination.is_dir() or any(destination.iterdir())
    ):
        raise StoreError(f"{destination} already exists; name a new or empty folder")


class _Backup:
    """One copy of a store. It keeps the store's format, as it may precede an upgrade."""

    def __init__(
        self, source: DataFolder, live: sqlite3.Connection, target: DataFolder
    ) -> None:
        self._source = source
        self._live = live
        self._target = target
        self._copier = TreeCopier()
        self._format = migrations.refuse_newer(live)

    def make(self) -> list[Path]:
        self._target.create()
        (self._target.root / ".gitignore").write_text("*\n")
        for _ in range(_ATTEMPTS):
            with closing(self._copy_database()) as copy, copy:
                if self._copy_environments(copy) and self._copy_record_files(copy):
                    self._copy_uploads(copy)
                    self._copy_sessions(copy)
                    self._copy(self._relative(self._source.contents))
                    return self._copier.skipped
        raise StoreError("no backup was made: stored files kept changing; try again")

    def _copy(self, path: Path) -> bool:
        """Copy something from the data folder, and say whether the backup now has it."""
        self._copier.copy(self._source.root / path, self._target.root / path)
        return os.path.lexists(self._target.root / path)

    def _copy_database(self) -> sqlite3.Connection:
        file = self._target.database_file
        file.unlink(missing_ok=True)
        file.touch(mode=0o600)
        # One read transaction. The backup API would start again after each commit.
        self._live.execute("VACUUM INTO ?", (str(file),))
        return sqlite3.connect(file)

    def _copy_environments(self, copy: sqlite3.Connection) -> bool:
        """Copy the sources and builds. Return False if some were removed too soon."""
        if self._format < _FORMAT_WITH_ENVIRONMENTS:
            return True
        blobs, versions = self._blobs(copy), self._versions(copy)
        missing = {path for path in blobs | versions if not self._copy(path)}
        # A build that is being removed may have been copied in part.
        is_whole = versions <= self._versions(self._live)
        return is_whole and missing <= self._blobs(self._live) | versions

    def _blobs(self, database: sqlite3.Connection) -> set[Path]:
        rows = database.execute(
            "SELECT id, blob FROM sources JOIN environments ON id = environment_id"
            " WHERE phase = 'live' AND blob IS NOT NULL"
        )
        return {self._relative(self._source.blobs(each) / blob) for each, blob in rows}

    def _versions(self, database: sqlite3.Connection) -> set[Path]:
        rows = database.execute(
            "SELECT environment_id, version FROM builds WHERE status = 'ready'"
        )
        return {self._relative(self._source.version(*row)) for row in rows}

    def _copy_record_files(self, copy: sqlite3.Connection) -> bool:
        """Copy the files in memories. Return False if some were erased too soon."""
        if self._format < _FORMAT_WITH_MEMORIES:
            return True
        query = "SELECT id FROM record_files WHERE record_id IS NOT NULL"
        folder = self._relative(self._source.record_files)
        missing = {
            row for row in copy.execute(query) if not self._copy(folder / row[0])
        }
        return missing <= set(self._live.execute(query))

    def _copy_uploads(self, copy: sqlite3.Connection) -> None:
        uploads = copy.execute("SELECT id FROM files WHERE session_id IS NULL")
        for (file_id,) in uploads.fetchall():
            if not self._copy(self._relative(self._source.file(file_id, None))):
                # It was deleted meanwhile. The first server to open the backup finds it
                # expired, and refunds whatever content it alone held.
                copy.execute("UPDATE files SET created_at = 0 WHERE id = ?", (file_id,))

    def _copy_sessions(self, copy: sqlite3.Connection) -> None:
        copied = {each for (each,) in copy.execute(_LIVE_SESSIONS)}
        for session_id in copied & {
            each.name for each in self._source.sessions.glob("*")
        }:
            self._copy(self._relative(self._source.sessions / session_id))
        remaining = {each for (each,) in self._live.execute(_LIVE_SESSIONS)}
        for session_id in copied - remaining:
            # The first server to open the backup finishes this deletion.
            copy.execute(
                "UPDATE sessions SET phase = 'deleting' WHERE id = ?", (session_id,)
            )
            filesystem.remove(self._target.sessions / session_id)

    def _relative(self, path: Path) -> Path:
        return path.relative_to(self._source.root)
