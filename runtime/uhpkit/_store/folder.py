"""A data folder: the database, the lock, and the places for files."""

import hashlib
import sqlite3
from collections.abc import AsyncIterator, Iterator
from contextlib import (
    AsyncExitStack,
    asynccontextmanager,
    closing,
    contextmanager,
    nullcontext,
)
from pathlib import Path

from uhpkit._store import migrations
from uhpkit._store.content_folder import ContentFolder
from uhpkit._store.database import Database, StoreError
from uhpkit._store.sqlite import Sqlite
from uhpkit._util.ids import new_id
from uhpkit._util.requirements import require_posix

_CLUSTER_ID = "cluster-id"
_MIGRATION_REFUSED = (
    "the store needs a migration, but a server is using it; "
    "restart that server with this release first"
)


class DataFolder:
    """The paths under a server's `data_dir`. Their names are part of the stored format."""

    def __init__(self, root: Path) -> None:
        require_posix()
        self.root = root.expanduser().resolve()
        self.sessions = self.root / "sessions"
        self.uploads = self.root / "uploads"
        self.contents = self.root / "content"
        self.environments = self.root / "environments"
        self.record_files = self.root / "memories"
        self.scratch = self.root / "scratch"
        self.database_file = self.root / "store.sqlite3"

    def create(self) -> None:
        """Make the folder and its parts, if they are not there."""
        try:
            if not self.root.exists():
                self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
                (self.root / ".gitignore").write_text("*\n")
            for folder in (
                self.sessions,
                self.uploads,
                self.environments,
                self.record_files,
                self.scratch,
            ):
                folder.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise StoreError(f"{error.filename}: {error.strerror}") from None

    def require_store(self) -> None:
        """Refuse a folder that no server has used, which is likely the wrong one."""
        if not self.database_file.exists():
            raise StoreError(f"{self.root} holds no store; name one with --data-dir")

    @contextmanager
    def locked(self, refusal: str = "another server is using it") -> Iterator[None]:
        """Keep other servers out. The system drops the lock however the process ends."""
        import fcntl  # Not above, so that this module can be imported on Windows.

        self.create()
        with (self.root / "server.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise StoreError(f"{self.root} is locked: {refusal}") from None
            yield

    @asynccontextmanager
    async def database(self) -> AsyncIterator[Database]:
        """Open the folder's SQLite store, and migrate it. The caller holds the lock."""
        self.create()
        database = Sqlite(self.database_file)
        try:
            yield database
        finally:
            await database.close()

    @asynccontextmanager
    async def database_beside_server(self) -> AsyncIterator[Database]:
        """Open the SQLite store for a command, whether or not its server runs.

        Only a migration takes the lock, as an earlier release cannot use the new format.
        """
        async with AsyncExitStack() as stack:
            with self.locked(_MIGRATION_REFUSED) if self._is_old() else nullcontext():
                database = await stack.enter_async_context(self.database())
            yield database

    def _is_old(self) -> bool:
        if not self.database_file.exists():
            return False
        try:
            with closing(sqlite3.connect(self.database_file)) as connection:
                # A store that is still being made has format 0.
                return 0 < migrations.refuse_newer(connection) < migrations.FORMAT
        except (sqlite3.Error, StoreError):
            return False  # Opening it says what is wrong.

    def cluster_id(self) -> str | None:
        """Return the id of the PostgreSQL store that these files belong to, if any."""
        file = self.root / _CLUSTER_ID
        return file.read_text().strip() if file.exists() else None

    def join(self, cluster_id: str) -> None:
        """Mark these files as belonging to a PostgreSQL store."""
        # Others that start at this moment must not read half of it.
        draft = self.scratch / new_id("")
        draft.write_text(cluster_id)
        draft.replace(self.root / _CLUSTER_ID)

    def file(self, file_id: str, session_id: str | None) -> Path:
        """Return where the bytes of an artifact, or of an upload, are."""
        if session_id:
            return self.sessions / session_id / "artifacts" / file_id
        return self.uploads / file_id

    def content(self, principal: str) -> ContentFolder:
        """Return where a principal's files find equal bytes to share."""
        # A principal's name may be anything, and a folder's may not.
        name = hashlib.sha256(principal.encode(errors="surrogatepass")).hexdigest()
        return ContentFolder(self.contents / name)

    def blobs(self, environment_id: str) -> Path:
        """Return where the bytes of an environment's source files are."""
        return self.environments / environment_id / "blobs"

    def version(self, environment_id: str, version: int) -> Path:
        """Return where a build of an environment is."""
        return self.environments / environment_id / str(version)
