"""The revisions of harnesses that jobs refer to.

`retired_configs` has each configuration that a job names and the table of harnesses lacks.
A trigger puts one there when its harness is changed or deleted, and an admission does so
for a published harness. The sweeper removes it once no job names it.
"""

from collections.abc import Callable
from functools import partial

from uhpkit._harnesses import stored_form
from uhpkit._harnesses.cache import Revision, RevisionCache
from uhpkit._store.database import Database, Sql
from uhpkit._store.encryption import Keyring
from uhpkit._util import threads
from uhpkit_api import models

_LOCK = "retired configs"
_ONE = "harness_id = ? AND revision = ?"


def keep(
    sql: Sql,
    harness_id: str,
    revision: int,
    config: models.HarnessCreate,
    keyring: Keyring,
) -> None:
    """See that a revision is stored, and stays so until the job that names it is committed."""
    key = (harness_id, revision)
    sql.lock(harness_id, is_shared=True)
    current = sql.execute("SELECT 1 FROM harnesses WHERE id = ? AND revision = ?", key)
    if current.fetchone():
        return
    sql.lock(_LOCK, is_shared=True)
    if not sql.execute(f"SELECT 1 FROM retired_configs WHERE {_ONE}", key).fetchone():
        sql.execute(
            "INSERT INTO retired_configs VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
            (*key, stored_form.encode(config, keyring)),
        )


def forget_unused(sql: Sql, now: float) -> bool:
    """Remove the retired configurations that no job names. One step does for all."""
    sql.lock(_LOCK)
    sql.execute(
        "DELETE FROM retired_configs AS retired WHERE NOT EXISTS (SELECT FROM dispatches"
        " WHERE harness_id = retired.harness_id AND harness_revision = revision)"
    )
    return False


def retired(sql: Sql) -> list[tuple[str, int]]:
    """Return the harness and the revision of each retired configuration."""
    return sql.execute("SELECT harness_id, revision FROM retired_configs").fetchall()


def recode(sql: Sql, key: tuple[str, int], change: Callable[[bytes], bytes]) -> None:
    """Store what `change` makes of a retired configuration, if it is still there."""
    row = sql.execute(
        f"SELECT config FROM retired_configs WHERE {_ONE}", key
    ).fetchone()
    if row:
        update = f"UPDATE retired_configs SET config = ? WHERE {_ONE}"
        sql.execute(update, (change(row[0]), *key))


def count_jobs_with_configs(sql: Sql) -> int:
    """Count the tasks whose jobs an earlier release wrote with a whole configuration."""
    found = sql.execute(
        "SELECT count(*) FROM dispatches WHERE harness_revision IS NULL AND brief != ''"
    )
    return int(found.fetchone()[0])


def _stored(sql: Sql, harness_id: str, revision: int) -> bytes:
    found = sql.execute(
        "SELECT config FROM harnesses WHERE id = ? AND revision = ? UNION ALL"
        f" SELECT config FROM retired_configs WHERE {_ONE}",
        (harness_id, revision) * 2,
    )
    config: bytes = found.fetchone()[0]
    return config


class JobConfigs:
    """Gives a worker the configurations that its jobs name, and reads each only once."""

    def __init__(self, database: Database, keyring: Keyring) -> None:
        self._database = database
        self._keyring = keyring
        self._cache: RevisionCache[models.HarnessCreate] = RevisionCache()

    async def get(self, harness_id: str, revision: int) -> models.HarnessCreate:
        """Return a harness's configuration as it was at a revision."""
        return self._cache.find(harness_id, revision) or await self._cache.load(
            harness_id, revision, partial(self._read, harness_id, revision)
        )

    async def _read(
        self, harness_id: str, revision: int
    ) -> Revision[models.HarnessCreate]:
        stored = await self._database.read_large(_stored, harness_id, revision)
        size = len(stored)
        parsed = await threads.compute(size, stored_form.decode, stored, self._keyring)
        return Revision(revision, size, parsed)
