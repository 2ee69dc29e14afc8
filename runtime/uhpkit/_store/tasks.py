"""The three writes of a task: its admission, its progress and its ending."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from uhpkit._store import builds, environments, files, principals, responses
from uhpkit._store.database import Sql
from uhpkit_api import errors

# What a task's rows and index entries take beyond their content.
_OVERHEAD_BYTES = 512
TOTALS_ROW = -1
"""The `first_number` under which a running task's usage and model lie beside its events.

No event has them until the last, and a crash must not lose them. Readers start at 0.
"""


class TaskRef(NamedTuple):
    response_id: str
    session_id: str
    principal: str


class EventBatch(NamedTuple):
    first_number: int
    payloads: Sequence[bytes]
    state: bytes | None = None
    totals: bytes | None = None


class AdmissionLimits(NamedTuple):
    allowance: int
    max_running: int
    cutoff: float
    is_draining: bool


@dataclass(slots=True, kw_only=True)
class Admission:
    owner: TaskRef
    harness_id: str
    previous_id: str | None
    key: str | None
    store: bool
    now: float
    title: bytes
    exchanges: bytes
    input: bytes
    attached_bytes: int
    environment: builds.BuildKey | None = None


class NewArtifacts(NamedTuple):
    artifacts: Sequence[files.FileRow]
    workspace_bytes: int


def admit(
    sql: Sql, task: Admission, opening: EventBatch, terms: AdmissionLimits
) -> str:
    """The id of the response that answers the request: an earlier one for a known key."""
    response_id, session_id, principal = task.owner
    # TASK-13: the key is looked at first, so that no limit can refuse a retry.
    if task.key and (earlier := responses.for_key(sql, principal, task.key, task.now)):
        return earlier
    turn = _next_turn(sql, task, terms.cutoff)
    if task.environment:  # It may have been deleted since it was chosen.
        environments.get(sql, principal, task.environment.environment_id)
    mounted = task.environment or (None, None)
    payloads = b"\n".join(opening.payloads)
    size = _OVERHEAD_BYTES + len(task.exchanges) + len(task.input) + len(payloads)
    _claim_capacity(sql, principal, size, size + task.attached_bytes, terms)
    if turn == 1:
        sql.execute(
            "INSERT INTO sessions (id, principal, harness_id, phase, status, turns,"
            " created_at, updated_at, bytes, environment_id, environment_version)"
            " VALUES (?, ?, ?, 'live', 'in_progress', 1, ?, ?, ?, ?, ?)",
            (
                *(session_id, principal, task.harness_id),
                *(int(task.now), task.now, size, *mounted),
            ),
        )
    else:
        sql.execute(
            "UPDATE sessions SET status = 'in_progress', turns = ?, updated_at = ?,"
            " bytes = bytes + ?, environment_id = ?, environment_version = ?"
            " WHERE id = ?",
            (turn, task.now, size, *mounted, session_id),
        )
    visibility = "kept" if task.store else "unstored" if task.key else "passing"
    sql.execute(
        "INSERT INTO responses (id, session_id, turn, status, visibility, created_at,"
        " bytes, title, exchanges, input) VALUES (?, ?, ?, 'in_progress', ?, ?, ?, ?, ?, ?)",
        (
            *(response_id, session_id, turn, visibility, int(task.now), size),
            *(task.title, task.exchanges, task.input),
        ),
    )
    sql.execute("INSERT INTO events VALUES (?, 0, ?)", (response_id, payloads))
    if task.key:
        responses.expire_keys(sql, task.now)  # This key may be one of them.
        sql.execute(
            "INSERT INTO idempotency_keys VALUES (?, ?, ?, ?)",
            (principal, task.key, response_id, int(task.now)),
        )
    return response_id


def _next_turn(sql: Sql, task: Admission, cutoff: float) -> int:
    if task.previous_id is None:
        return 1
    session = responses.get(
        sql,
        task.owner.principal,
        task.previous_id,
        cutoff,
        param="previous_response_id",
    ).session
    if session.status == "in_progress":
        raise errors.SessionBusyError("A task is already running in this session.")
    return session.turns + 1


def _claim_capacity(
    sql: Sql, principal: str, size: int, needed: int, terms: AdmissionLimits
) -> None:
    if terms.is_draining:
        raise errors.HarnessUnavailableError("The server is stopping.", retry_after=5)
    claimed = sql.execute(
        "UPDATE principals SET bytes = bytes + ?, running = running + 1"
        " WHERE name = ? AND bytes <= ? AND running < ?",
        (size, principal, terms.allowance - needed, terms.max_running),
    )
    if claimed.rowcount:
        return
    stored, running = principals.usage(sql, principal)
    principals.check_room(stored, needed, terms.allowance)
    raise errors.RateLimitedError(
        f"{running} tasks are running already, which is the limit.",
        detail={"max_running_tasks": terms.max_running},
        retry_after=1,
    )


def append(sql: Sql, owner: TaskRef, batch: EventBatch) -> bool:
    running = sql.execute(
        "SELECT 1 FROM responses WHERE id = ? AND status = 'in_progress'",
        (owner.response_id,),
    )
    if is_running := bool(running.fetchone()):
        _insert(sql, owner, batch)
        if batch.totals:
            sql.execute(
                "INSERT INTO events VALUES (?, ?, ?) ON CONFLICT (response_id, first_number)"
                " DO UPDATE SET payloads = excluded.payloads",
                (owner.response_id, TOTALS_ROW, batch.totals),
            )
    return is_running


def totals(sql: Sql, response_id: str) -> bytes | None:
    """The usage and model that a task last committed, if it did."""
    row = sql.execute(
        "SELECT payloads FROM events WHERE response_id = ? AND first_number = ?",
        (response_id, TOTALS_ROW),
    ).fetchone()
    return row[0] if row else None


def _insert(sql: Sql, owner: TaskRef, batch: EventBatch) -> None:
    if batch.payloads:
        sql.execute(
            "INSERT INTO events VALUES (?, ?, ?)",
            (owner.response_id, batch.first_number, b"\n".join(batch.payloads)),
        )
    if batch.state is not None:
        sql.execute(
            "UPDATE sessions SET state = ? WHERE id = ?",
            (batch.state, owner.session_id),
        )


class Ending(NamedTuple):
    batch: EventBatch
    status: str
    body: bytes
    output_bytes: int
    harvest: NewArtifacts | None
    now: float


def finish(sql: Sql, owner: TaskRef, ending: Ending, *, purges: bool = True) -> bool:
    """TASK-9: only the first ending of a task has any effect. Is this the first?"""
    response_id, session_id, principal = owner
    size = ending.output_bytes + len(ending.body)
    update = (
        "UPDATE responses SET status = ?, completed_at = ?, body = ?, bytes = bytes + ?"
        " WHERE id = ? AND status = 'in_progress'"
    )
    values = ending.status, int(ending.now), ending.body, size, response_id
    # Two tries, as RETURNING would double the cost of the usual one.
    is_kept = sql.execute(
        f"{update} AND (visibility = 'kept' OR visibility = 'unstored')", values
    ).rowcount
    if not (is_kept or sql.execute(update, values).rowcount):
        return False
    _insert(sql, owner, ending.batch)
    growth = 0
    if ending.harvest:
        artifacts, workspace_bytes = ending.harvest
        files.insert(sql, principal, artifacts)
        size += sum(each.bytes for each in artifacts)
        found = sql.execute(
            "SELECT workspace_bytes FROM sessions WHERE id = ?", (session_id,)
        )
        growth = workspace_bytes - found.fetchone()[0]
    sql.execute(
        "UPDATE sessions SET status = ?, updated_at = ?, bytes = bytes + ?,"
        " workspace_bytes = workspace_bytes + ? WHERE id = ?",
        (ending.status, ending.now, size, growth, session_id),
    )
    principals.charge(sql, principal, size + growth, running=-1)
    if purges and not is_kept:
        responses.purge(sql, response_id)
    return True


def unfinished(sql: Sql) -> list[TaskRef]:
    rows = sql.execute(
        "SELECT responses.id, sessions.id, principal FROM sessions"
        " JOIN responses ON session_id = sessions.id AND turn = turns"
        " WHERE sessions.status = 'in_progress'"
    )
    return [TaskRef(*row) for row in rows.fetchall()]
