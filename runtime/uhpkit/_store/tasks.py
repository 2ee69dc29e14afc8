"""The three writes of a task: its admission, its progress and its ending.

A row of `events` holds a batch of events as JSON Lines. Those of a large response are
skeletons, which refer to its shared output.

On PostgreSQL, the functions in `postgres/functions/` do the usual case for many tasks at
once, and leave every other to these steps. A change here may need its like there.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from uhpkit._store import (
    files,
    idempotency_keys,
    ledger,
    principals,
    responses,
    running_totals,
    sessions,
    shared_output,
)
from uhpkit._store.database import Sql
from uhpkit._store.statuses import Status, Visibility
from uhpkit_api import errors

# What a task's rows and index entries take beyond their content.
OVERHEAD_BYTES = 512


class TaskRef(NamedTuple):
    """The ids that name a task."""

    response_id: str
    session_id: str
    principal: str


class EventBatch(NamedTuple):
    """What a task commits at once: consecutive events, and any new state or totals."""

    first_number: int
    events: list[bytes]
    state: bytes | None = None
    totals: bytes | None = None
    output: bytes = b""
    """More of the shared output."""
    output_start: int | None = None
    """Where that begins. None if the task is known to have stored none."""


class AdmissionLimits(NamedTuple):
    """What can refuse a new task."""

    max_storage_bytes: int
    max_running_tasks: int
    expiry_cutoff: float
    is_draining: bool
    max_tokens_per_day: int | None = None


@dataclass(slots=True, kw_only=True)
class Admission:
    """What is stored of a task when it is admitted."""

    ref: TaskRef
    harness_id: str
    harness_revision: int
    previous_id: str | None
    key: str | None
    """Its idempotency key."""
    store: bool
    now: float
    title: bytes
    exchanges: bytes
    input: bytes
    attached_bytes: int
    steps: Sequence[Callable[[Sql], None]] = ()
    """What sub-protocols store with it."""
    bytes_in_parts: int = 0
    """The size of `exchanges` and `input`, if they were stored beforehand."""
    seen_turns: int | None = None
    """How many turns of its session had ended when the request was resolved."""
    conflict: errors.APIError | None = None
    """What to raise if the session has gone on since then, in place of `session_busy`."""
    imported_turns: int = 0
    """How many turns go before it in its new session."""
    is_branch: bool = False
    """Whether its new session has been prepared for it."""

    @property
    def visibility(self) -> Visibility:
        if self.store:
            return "kept"
        return "unstored" if self.key else "passing"

    def size_with(self, opening: bytes) -> int:
        """Return what it counts against an allowance, with its opening events."""
        content = len(self.exchanges) + len(self.input) + self.bytes_in_parts
        return OVERHEAD_BYTES + content + len(opening)


class NewArtifacts(NamedTuple):
    """The files that a task made, and the size of its session's folders afterwards."""

    artifacts: Sequence[files.FileRow]
    workspace_bytes: int


class Ending(NamedTuple):
    """What is stored of a task when it ends."""

    batch: EventBatch
    status: Status
    body: bytes
    event_bytes: int
    new_artifacts: NewArtifacts | None
    now: float
    answer: bytes | None = None
    question: bytes | None = None
    """The item with which it asks for input."""
    checkpoint: str | None = None
    """The name of its workspace's checkpoint, which is empty if there were no files."""
    used: ledger.TaskUsage = ledger.TaskUsage()

    @property
    def size(self) -> int:
        """What it counts against an allowance, apart from files."""
        texts = len(self.body) + len(self.answer or b"") + len(self.question or b"")
        return self.event_bytes + texts


def admit(
    sql: Sql, task: Admission, opening: list[bytes], limits: AdmissionLimits
) -> str:
    """Store a new task with its opening events, or raise the reason why it may not run.

    Return the id of the response that answers the request: an earlier one for a known key.
    """
    response_id, session_id, principal = task.ref
    # TASK-13: the key is looked at first, so that no limit can refuse a retry.
    if task.key:
        sql.lock(idempotency_keys.lock_name(principal, task.key))
        if earlier := idempotency_keys.find(sql, principal, task.key, task.now):
            return earlier
    turn = _next_turn(sql, task, limits.expiry_cutoff)
    lines = b"\n".join(opening)
    size = task.size_with(lines)
    _claim_capacity(sql, task, size, limits)
    created_at = int(task.now)
    if task.previous_id is None and not task.is_branch:
        sql.execute(
            "INSERT INTO sessions (id, principal, harness_id, phase, status, turns,"
            " created_at, updated_at, bytes)"
            " VALUES (?, ?, ?, 'live', 'in_progress', ?, ?, ?, ?)",
            (session_id, principal, task.harness_id, turn, created_at, task.now, size),
        )
    else:
        sql.execute(
            "UPDATE sessions SET phase = 'live', status = 'in_progress', turns = ?,"
            " updated_at = ?, bytes = bytes + ? WHERE id = ?",
            (turn, task.now, size, session_id),
        )
    content = (task.title, task.exchanges, task.input)
    sql.execute(
        "INSERT INTO responses (id, session_id, turn, status, visibility, created_at,"
        " bytes, title, exchanges, input) VALUES (?, ?, ?, 'in_progress', ?, ?, ?, ?, ?, ?)",
        (response_id, session_id, turn, task.visibility, created_at, size, *content),
    )
    sql.execute("INSERT INTO events VALUES (?, 0, ?)", (response_id, lines))
    if task.key:
        idempotency_keys.add(
            sql, principal, task.key, response_id, session_id, task.now
        )
    for step in task.steps:
        step(sql)
    return response_id


def _next_turn(sql: Sql, task: Admission, cutoff: float) -> int:
    if task.is_branch:
        sessions.renew_preparation(sql, task.ref.session_id, task.now)
    if task.previous_id is None:
        return task.imported_turns + 1
    sql.lock(task.ref.session_id)
    session = responses.get(
        sql,
        task.ref.principal,
        task.previous_id,
        cutoff,
        param="previous_response_id",
    ).session
    # If a turn ran meanwhile, what the request answers or voids may no longer be open.
    if session.status == "in_progress" or task.seen_turns not in (None, session.turns):
        busy = errors.SessionBusyError("A task is already running in this session.")
        raise task.conflict or busy
    return session.turns + 1


def _claim_capacity(
    sql: Sql, task: Admission, size: int, limits: AdmissionLimits
) -> None:
    _, session_id, principal = task.ref
    needed, allowance = size + task.attached_bytes, limits.max_storage_bytes
    if limits.is_draining:
        raise errors.HarnessUnavailableError("The server is stopping.", retry_after=5)
    if limits.max_tokens_per_day:
        ledger.require_budget(sql, principal, limits.max_tokens_per_day, task.now)
    stored, running = principals.usage(sql, principal)
    if stored + needed <= allowance and running < limits.max_running_tasks:
        principals.confirm_usage(
            sql, principal, allowance - needed, limits.max_running_tasks - 1
        )
        sql.last.execute(
            "UPDATE principals SET bytes = bytes + ?, running = running + 1,"
            " storage_ceiling = NULL WHERE name = ?",
            (size, principal),
        )
        return
    if not task.attached_bytes and principals.admit_over_allowance(
        sql, principal, session_id, size, allowance
    ):
        return
    principals.check_room(stored, needed, allowance)
    raise errors.RateLimitedError(
        f"{running} tasks are running already, which is the limit.",
        detail={"max_running_tasks": limits.max_running_tasks},
        retry_after=1,
    )


def append(sql: Sql, ref: TaskRef, batch: EventBatch) -> bool:
    """Store a running task's progress. Return False if the task has ended."""
    sql.lock(ref.session_id)
    running = sql.execute(
        "SELECT 1 FROM responses WHERE id = ? AND status = 'in_progress'",
        (ref.response_id,),
    )
    if not running.fetchone():
        return False
    insert_batch(sql, ref, batch)
    if batch.totals:
        running_totals.save(sql, ref.response_id, batch.totals)
    return True


def insert_batch(sql: Sql, ref: TaskRef, batch: EventBatch) -> None:
    """Store a batch's events, shared output and state."""
    if batch.events:
        sql.execute(
            "INSERT INTO events VALUES (?, ?, ?)",
            (ref.response_id, batch.first_number, b"\n".join(batch.events)),
        )
    if batch.output_start is not None:
        shared_output.insert(sql, ref.response_id, batch.output_start, batch.output)
    if batch.state is not None:
        sql.execute(
            "UPDATE sessions SET state = ? WHERE id = ?",
            (batch.state, ref.session_id),
        )


def finish(sql: Sql, ref: TaskRef, ending: Ending, *, purges: bool = True) -> bool:
    """Store a task's ending, and return True. A later ending has no effect (TASK-9).

    With `purges`, a response that no one may read afterwards is removed at once.
    """
    response_id, session_id, principal = ref
    sql.lock(session_id)
    size = ending.size
    update = (
        "UPDATE responses SET status = ?, completed_at = ?, body = ?, answer = ?,"
        " question = ?, checkpoint = ?, bytes = bytes + ? WHERE id = ? AND status = 'in_progress'"
    )
    values = (
        ending.status,
        int(ending.now),
        ending.body,
        ending.answer,
        ending.question,
        ending.checkpoint,
        size,
        response_id,
    )
    # Two tries, as RETURNING would double the cost of the usual one.
    is_kept = sql.execute(
        f"{update} AND (visibility = 'kept' OR visibility = 'unstored')", values
    ).rowcount
    if not (is_kept or sql.execute(update, values).rowcount):
        return False
    growth = 0
    if ending.new_artifacts:
        artifacts, workspace_bytes = ending.new_artifacts
        found = sql.execute(
            "SELECT workspace_bytes FROM sessions WHERE id = ?", (session_id,)
        )
        growth = workspace_bytes - found.fetchone()[0]
        files.insert(sql, principal, artifacts)
    if ending.batch.output_start is not None:
        shared_output.truncate(sql, response_id, ending.batch.output_start)
    insert_batch(sql, ref, ending.batch)
    sql.execute(
        "UPDATE sessions SET status = ?, updated_at = ?, bytes = bytes + ?,"
        " workspace_bytes = workspace_bytes + ? WHERE id = ?",
        (ending.status, ending.now, size, growth, session_id),
    )
    principals.charge(sql, principal, size + growth, running=-1)
    ledger.add(sql, principal, ending.used, ending.now)
    if purges and not is_kept:
        responses.purge(sql, [response_id])
    return True


def unfinished(sql: Sql) -> list[TaskRef]:
    """Return the tasks that have no ending yet."""
    rows = sql.execute(
        "SELECT responses.id, sessions.id, principal FROM sessions"
        " JOIN responses ON session_id = sessions.id AND turn = turns"
        " WHERE sessions.status = 'in_progress'"
    )
    return [TaskRef(*row) for row in rows.fetchall()]
