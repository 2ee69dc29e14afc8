"""Stores the admissions, events and endings of many tasks in one round trip each.

The functions in `_store/postgres/functions/` do the usual case. What they leave out, and what
is too large for a batch, goes through the same steps as on SQLite.
"""

import logging
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from uhpkit._cluster import dispatches
from uhpkit._store import idempotency_keys, ledger, running_totals, shared_output, tasks
from uhpkit._store.database import StorageFailed
from uhpkit._store.postgres.async_connection import AsyncConnection
from uhpkit._store.postgres.batching import Batcher
from uhpkit._store.postgres.database import Postgres
from uhpkit._store.postgres.statements import Statement
from uhpkit._tasks.execution.finalizer import with_step
from uhpkit._tasks.spec import PendingTask
from uhpkit._util.json import dumps

log = logging.getLogger("uhpkit")

_MAX_BATCHED_BYTES = 256 * 1024
_BYTES_PER_ARTIFACT = 256

_Row = dict[str, Any]


class _NewTask(NamedTuple):
    row: _Row
    terms: dispatches.AdmissionTerms


class AdmissionWriter:
    """Admits a replica's tasks, and queues their jobs."""

    def __init__(self, database: Postgres) -> None:
        self._database = database
        self._connection = database.new_connection()
        self._batcher = Batcher(self._send)

    async def admit(
        self, task: PendingTask, payload: bytes, terms: dispatches.AdmissionTerms
    ) -> str:
        """Do as `dispatches.admit` does."""
        admission = task.admission
        opening = b"\n".join(task.builder.events)
        size = admission.size_with(opening) + len(payload)
        is_large = size > _MAX_BATCHED_BYTES
        if not (is_large or admission.steps or admission.is_branch):
            row = _admission_row(task, opening, payload) | _limits_row(terms.limits)
            if await self._batcher.ask(_NewTask(row, terms), size):
                return admission.ref.response_id
        write = self._database.write_large if is_large else self._database.write
        return await write(dispatches.admit, task, payload, terms)

    async def _send(self, batch: Sequence[_NewTask]) -> list[bool]:
        # Of those that share a session or a key, all but one are left to the step.
        rows = [each.row for each in batch]
        rows = [*{row["session_id"]: row for row in rows}.values()]
        rows = [*{row["key_lock"] or row["session_id"]: row for row in rows}.values()]
        terms = batch[-1].terms
        admitted = await _call(
            self._connection,
            "uhpkit_admit(?, ?, ?)",
            rows,
            terms.limits.expiry_cutoff,
            terms.allowed_silence,
        )
        return [each.row["response_id"] in admitted for each in batch]


class ProgressWriter:
    """Commits the events and the endings of a worker's tasks."""

    def __init__(self, database: Postgres) -> None:
        append = f"uhpkit_append(?, {running_totals.ROW})"
        self._events = Batcher(partial(_send, database.new_connection(), append))
        bounds = f"{ledger.MAX_ROWS}, {ledger.MAX_COUNT}, '{ledger.OTHER}'"
        finish = f"uhpkit_finish(?, {bounds})"
        self._endings = Batcher(partial(_send, database.new_connection(), finish))
        step = partial(dispatches.finish, is_fenced=False)
        self._finish_alone = with_step(database, step)

    async def append(self, ref: tasks.TaskRef, batch: tasks.EventBatch) -> bool:
        """Store a task's progress. Return False if the task is no longer this worker's."""
        row = _batch_row(ref, batch) | {
            "totals": _bytea(batch.totals),
            "piece_number": shared_output.row_number(batch.output_start or 0),
            "piece": _bytea(batch.output),
        }
        try:
            return await self._events.ask(row, _size_of(batch))
        except StorageFailed:  # The task is abandoned, and a replica ends it.
            log.exception("Events could not be stored")
            return False

    async def finish(self, ref: tasks.TaskRef, ending: tasks.Ending) -> bool:
        """Store a task's ending. Return False if someone else has ended the task."""
        artifacts = ending.new_artifacts.artifacts if ending.new_artifacts else ()
        size = _size_of(ending.batch) + len(ending.body)
        size += len(artifacts) * _BYTES_PER_ARTIFACT
        is_usual = size <= _MAX_BATCHED_BYTES and ending.batch.output_start is None
        if is_usual and await self._endings.ask(_ending_row(ref, ending), size):
            return True
        return await self._finish_alone(ref, ending)


async def _send(
    connection: AsyncConnection, function: str, rows: Sequence[_Row]
) -> list[bool]:
    done = await _call(connection, function, rows)
    return [row["response_id"] in done for row in rows]


async def _call(
    connection: AsyncConnection, function: str, rows: Sequence[_Row], *values: object
) -> set[str]:
    """Call a function with rows as its first argument, and return the ids that it gives."""
    # One JSON value, as the driver takes far longer to encode arrays.
    call = Statement(f"SELECT {function}", (dumps(rows).decode(), *values))
    [result] = await connection.run(call)
    return {response_id for (response_id,) in result.rows}


def _bytea(value: bytes | None) -> str | None:
    return None if value is None else f"\\x{value.hex()}"


def _size_of(batch: tasks.EventBatch) -> int:
    return sum(map(len, batch.events)) + len(batch.output) + len(batch.state or b"")


def _admission_row(task: PendingTask, opening: bytes, payload: bytes) -> _Row:
    admission = task.admission
    principal, key = admission.ref.principal, admission.key
    return admission.ref._asdict() | {
        "harness_id": admission.harness_id,
        "harness_revision": admission.harness_revision,
        "previous_id": admission.previous_id,
        "seen_turns": admission.seen_turns,
        "key": key,
        "key_digest": key and idempotency_keys.digest(key),
        "key_lock": key and idempotency_keys.lock_name(principal, key),
        "visibility": admission.visibility,
        "now": admission.now,
        "day": ledger.day_of(admission.now),
        "size": admission.size_with(opening),
        "attached_bytes": admission.attached_bytes,
        "seconds": min(task.spec.seconds, dispatches.MAX_SECONDS),
        "title": _bytea(admission.title),
        "exchanges": _bytea(admission.exchanges),
        "input": _bytea(admission.input),
        "opening": _bytea(opening),
        "payload": _bytea(payload),
    }


def _limits_row(limits: tasks.AdmissionLimits) -> _Row:
    return {
        "max_bytes": limits.max_storage_bytes,
        "max_running": limits.max_running_tasks,
        "max_tokens": limits.max_tokens_per_day,
    }


def _batch_row(ref: tasks.TaskRef, batch: tasks.EventBatch) -> _Row:
    return ref._asdict() | {
        "first_number": batch.first_number,
        "payloads": _bytea(b"\n".join(batch.events)),
        "state": _bytea(batch.state),
    }


def _ending_row(ref: tasks.TaskRef, ending: tasks.Ending) -> _Row:
    artifacts, workspace_bytes = ending.new_artifacts or ((), None)
    return _batch_row(ref, ending.batch) | {
        **ending.used._asdict(),
        "day": ledger.day_of(ending.now),
        "status": ending.status,
        "now": ending.now,
        "size": ending.size,
        "workspace_bytes": workspace_bytes,
        "artifacts": [each._asdict() for each in artifacts],
        "body": _bytea(ending.body),
        "answer": _bytea(ending.answer),
        "question": _bytea(ending.question),
        "checkpoint": ending.checkpoint,
    }
