"""All that uhpkit knows of Procrastinate's internals, together with `queue.sql`.

Procrastinate's worker runs our jobs, limits their number, aborts them and sends heartbeats.
We replace what its public interface cannot do: fetch several jobs at once and in a fair order,
and queue or remove them within a statement of ours. `tests/store/test_procrastinate.py` fails
when a release changes what this relies on.
"""

import asyncio
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import procrastinate
import psycopg
from procrastinate.connector import BaseAsyncConnector, Notify
from procrastinate.jobs import Job, Status
from procrastinate.manager import JobManager
from procrastinate.schema import SchemaManager
from psycopg.sql import SQL, Identifier, Literal

from uhpkit._store.postgres.statements import Statement

if TYPE_CHECKING:
    from uhpkit._store.postgres.database import Postgres

HEARTBEAT_SECONDS = 2
_SHARED_SCHEMA_FORMAT = 1
"""In this cluster format, Procrastinate's tables were beside ours."""
_PARAMETER = re.compile(r"%\((\w+)\)s")
_MOVABLE = """
    SELECT 'TABLE', oid::regclass::text FROM pg_class WHERE relkind = 'r'
        AND relnamespace = %(here)s AND starts_with(relname, 'procrastinate_')
    UNION ALL
    SELECT 'FUNCTION', oid::regprocedure::text FROM pg_proc
    WHERE pronamespace = %(here)s AND starts_with(proname, 'procrastinate_')
    UNION ALL
    SELECT 'TYPE', oid::regtype::text FROM pg_type
    WHERE typnamespace = %(here)s AND starts_with(typname, 'procrastinate_job_')
"""


def schema_name(connection: psycopg.Connection[Any]) -> str:
    """Return the name of the schema for Procrastinate's tables, which also names a channel."""
    [(ours,)] = connection.execute("SELECT current_schema()")
    return "uhpkit_queue" if ours == "public" else f"uhpkit_queue_{ours}"[:63]


def has_live_workers(
    connection: psycopg.Connection[Any], schema: str, cluster_format: int
) -> bool:
    """Say whether a worker is sending heartbeats to a store that has this format."""
    if not cluster_format:
        return False
    place = [] if cluster_format == _SHARED_SCHEMA_FORMAT else [schema]
    latest = SQL(
        "SELECT max(last_heartbeat) FROM {} WHERE last_heartbeat > now() - interval '10 s'"
    ).format(Identifier(*place, "procrastinate_workers"))
    [(before,)] = connection.execute(latest)
    if not before:
        return False
    connection.execute("SELECT pg_sleep(%s)", (1.5 * HEARTBEAT_SECONDS,))
    [(after,)] = connection.execute(latest)
    return bool(after and after > before)


def install(
    connection: psycopg.Connection[Any], schema: str, cluster_format: int
) -> None:
    """Bring the queue of a store that has this format up to date."""
    names = {"queue": Identifier(schema), "channel": Literal(schema)}

    def run(template: str, **more: SQL) -> None:
        connection.execute(SQL(template).format(**names, **more))

    if cluster_format <= _SHARED_SCHEMA_FORMAT:
        run("CREATE SCHEMA {queue}")
        [(path, here)] = connection.execute(
            "SELECT current_setting('search_path'), oid FROM pg_namespace"
            " WHERE nspname = current_schema()"
        )
        if cluster_format:
            # A function's name holds those of its types, so types go last.
            for kind, name in connection.execute(_MOVABLE, {"here": here}).fetchall():
                run("ALTER {what} SET SCHEMA {queue}", what=SQL(f"{kind} {name}"))
        else:
            run("SET LOCAL search_path = {queue}")
            connection.execute(SchemaManager.get_schema())
            connection.execute("SELECT set_config('search_path', %s, true)", (path,))
        # They keep a history that we never read, and notify on channels of the whole
        # database, where another program's worker would take our aborts for its own.
        run("ALTER TABLE {queue}.procrastinate_jobs DISABLE TRIGGER USER")
    run(Path(__file__).with_suffix(".sql").read_text(encoding="utf-8"))


class JobSource(Protocol):
    """Where a worker's jobs come from."""

    async def take(self, worker_id: int) -> tuple[int, str, str] | None:
        """Return the id, the kind and the key of the next job, if there is one."""

    async def remove(self, job_id: int, key: str) -> None:
        """Make sure that a job which has run is out of the queue."""

    def wake(self) -> None:
        """Note that a job has been queued."""


def app_for(database: "Postgres", source: JobSource) -> procrastinate.App:
    """Return an app whose worker uses our connections, and takes its jobs from a source."""
    connector = _Connector(database, source)
    app = procrastinate.App(connector=connector)
    app.job_manager = _JobManager(connector, source)
    return app


class _JobManager(JobManager):
    def __init__(self, connector: "_Connector", source: JobSource) -> None:
        super().__init__(connector)
        self._source = source

    async def fetch_job(
        self, queues: Iterable[str] | None, worker_id: int
    ) -> Job | None:
        taken = await self._source.take(worker_id)
        if not taken:
            return None
        job_id, kind, key = taken
        return Job(
            id=job_id,
            queue="uhpkit",
            lock=None,
            queueing_lock=None,
            task_name=kind,
            task_kwargs={"key": key},
        )

    async def finish_job(self, job: Job, status: Status, delete_job: bool) -> None:
        assert job.id
        await self._source.remove(job.id, str(job.task_kwargs["key"]))


class _Connector(BaseAsyncConnector):
    """Runs Procrastinate's own queries in its schema, and waits outages out as we do."""

    def __init__(self, database: "Postgres", source: JobSource) -> None:
        self._database = database
        self._source = source
        self._connection = database.new_connection()
        path = Identifier(database.queue_schema).as_string()
        self._enter_schema = Statement(f"SET LOCAL search_path = {path}")

    async def execute_query_all_async(
        self, query: str, **arguments: Any
    ) -> list[dict[str, Any]]:
        values = [arguments[name] for name in _PARAMETER.findall(query)]
        text = _PARAMETER.sub("?", query).rstrip("; \n")
        as_json = Statement(f"SELECT to_json(found) FROM ({text}) AS found", values)
        # The driver would answer a cancellation by waiting for the database.
        running = self._connection.run(self._enter_schema, as_json)
        _, result = await asyncio.shield(running)
        return [row[0] for row in result.rows]

    async def execute_query_one_async(
        self, query: str, **arguments: Any
    ) -> dict[str, Any]:
        return (await self.execute_query_all_async(query, **arguments))[0]

    async def execute_query_async(self, query: str, **arguments: Any) -> None:
        await self.execute_query_all_async(query, **arguments)

    async def listen_notify(
        self, on_notification: Notify, channels: Iterable[str]
    ) -> None:
        channel = self._database.queue_schema
        async for payload in self._database.listen(channel):
            if "job_inserted" in payload:
                self._source.wake()
            await on_notification(channel=channel, payload=payload)
