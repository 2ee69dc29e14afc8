"""The revisions of harnesses that jobs refer to.

When a harness is changed or deleted, a trigger keeps its old configuration in
`retired_configs` if a job names that revision. The sweeper removes it once none does.
"""

from functools import partial

from uhpkit._harnesses.cache import Revision, RevisionCache
from uhpkit._store.database import Database, Sql
from uhpkit._util import long_json, threads
from uhpkit_api import models


def is_current(sql: Sql, harness_id: str, revision: int) -> bool:
    """Say whether a harness has this revision, which it then keeps until the commit."""
    sql.lock(harness_id, is_shared=True)
    found = sql.execute(
        "SELECT 1 FROM harnesses WHERE id = ? AND revision = ?", (harness_id, revision)
    )
    return bool(found.fetchone())


def forget_unused(sql: Sql, now: float) -> bool:
    """Remove the retired configurations that no job names. One step does for all."""
    sql.lock("retired configs")
    sql.execute(
        "DELETE FROM retired_configs AS retired WHERE NOT EXISTS (SELECT FROM dispatches"
        " WHERE harness_id = retired.harness_id AND harness_revision = revision)"
    )
    return False


def _stored(sql: Sql, harness_id: str, revision: int) -> bytes:
    found = sql.execute(
        "SELECT config FROM harnesses WHERE id = ? AND revision = ? UNION ALL"
        " SELECT config FROM retired_configs WHERE harness_id = ? AND revision = ?",
        (harness_id, revision) * 2,
    )
    config: bytes = found.fetchone()[0]
    return config


def _parse(config: bytes) -> models.HarnessCreate:
    return models.HarnessCreate.model_validate(long_json.loads(config))


class JobConfigs:
    """Gives a worker the configurations that its jobs name, and reads each only once."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._cache: RevisionCache[models.HarnessCreate] = RevisionCache()

    async def get(self, harness_id: str, revision: int) -> models.HarnessCreate:
        """Return a harness's configuration as it was at a revision."""
        return self._cache.find(harness_id, revision) or await self._cache.load(
            harness_id, revision, partial(self._read, harness_id, revision)
        )

    async def _read(
        self, harness_id: str, revision: int
    ) -> Revision[models.HarnessCreate]:
        config = await self._database.read_large(_stored, harness_id, revision)
        parsed = await threads.compute(len(config), _parse, config)
        return Revision(revision, len(config), parsed)
