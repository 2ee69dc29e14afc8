"""Ways to call a store's steps directly, and a check of its counters."""

from types import SimpleNamespace

from uhpkit._cluster import dispatches
from uhpkit._cluster.batches import AdmissionWriter, ProgressWriter
from uhpkit._store import tasks
from uhpkit._store.encryption import Keyring
from uhpkit._store.postgres.database import Postgres

NOW, DAY = 1_000_000, 24 * 3600
LIMITS = tasks.AdmissionLimits(
    max_storage_bytes=10**6, max_running_tasks=100, expiry_cutoff=0, is_draining=False
)
# Each query finds the rows whose counters are wrong.
WRONG_COUNTERS = (
    """SELECT name, running FROM principals WHERE running != (
        SELECT count(*) FROM sessions WHERE principal = name AND status = 'in_progress'
    )""",
    """SELECT name, bytes FROM principals AS p WHERE bytes != (
        SELECT coalesce(sum(size), 0) FROM (
            SELECT principal, bytes + workspace_bytes AS size FROM sessions
            UNION ALL SELECT principal, length(config) FROM harnesses
            UNION ALL SELECT principal, bytes FROM contents
            UNION ALL SELECT principal, bytes FROM environments
            UNION ALL SELECT principal, bytes FROM memories
        ) AS stored WHERE principal = p.name
    )""",
    """SELECT id, bytes FROM sessions WHERE phase = 'live' AND bytes != (
        SELECT coalesce(sum(bytes), 0) FROM responses WHERE session_id = sessions.id
    )""",
    """SELECT name, holders FROM contents AS c WHERE holders != (
        SELECT count(*) FROM content_holders WHERE principal = c.principal AND name = c.name
    )""",
)


class BatchedPostgres(Postgres):
    """Admits and ends tasks as a cluster does, with a worker and the harness `h` in place."""

    def __init__(self, url):
        super().__init__(url)
        self._admissions, self._progress = AdmissionWriter(self), ProgressWriter(self)

    async def prepare(self):
        await self.execute(
            "INSERT INTO uhpkit_workers (last_heartbeat) VALUES ('infinity')"
        )
        await self.execute("INSERT INTO harnesses VALUES ('h', '', '', 1, 0, '')")

    def write(self, step, *args, **kwargs):
        if step is tasks.finish:
            return self._progress.finish(*args)
        if step is not tasks.admit:
            return super().write(step, *args, **kwargs)
        admission, opening, limits = args
        task = SimpleNamespace(
            admission=admission,
            builder=SimpleNamespace(events=opening),
            spec=SimpleNamespace(
                ref=admission.ref, harness_id="h", seconds=60, config=None
            ),
        )
        return self._admissions.admit(
            task, b"{}", dispatches.AdmissionTerms(limits, 0, Keyring())
        )


def admit(database, name, *, after=None, who="ann", limits=LIMITS, **fields):
    """A response called `name`, in a session that is called after its first one."""
    admission = tasks.Admission(
        ref=tasks.TaskRef(name, after or name, who),
        harness_id="h",
        harness_revision=1,
        previous_id=after,
        title=b"t",
        exchanges=b"[]",
        input=b'""',
        **{"key": None, "store": True, "now": NOW, "attached_bytes": 0} | fields,
    )
    return database.write(tasks.admit, admission, [b"0"], limits)


def finish(database, name, status="completed", *, session=None, who="ann", **fields):
    ending = tasks.Ending(
        tasks.EventBatch(1, [b"1"]), status, status.encode(), 9, None, NOW
    )
    ref = tasks.TaskRef(name, session or name, who)
    return database.write(tasks.finish, ref, ending._replace(**fields))


def rows(database, query):
    return database.read(lambda sql: sql.execute(query).fetchall())


async def wrong_counters(database):
    return [row for each in WRONG_COUNTERS for row in await rows(database, each)]
