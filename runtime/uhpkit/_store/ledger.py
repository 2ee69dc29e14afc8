"""The ledger: what each principal's tasks have used, by day, harness and model.

It holds no content, and nothing is ever removed from it. A task is added in the commit that
ends it. `postgres/functions/5_finish.sql` does the same for many tasks at once.
"""

import re
import time
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from uhpkit._store.database import Sql
from uhpkit._util import likely_secrets
from uhpkit_api import errors

OTHER = "(other)"
"""Stands for a harness or a model whose name is unknown, or is not kept."""
MAX_ROWS = 1000
"""A principal's tasks of one day have this many rows, and then one for all the rest."""
MAX_COUNT = 10**15
"""A count stays here once it gets here, so a harness's absurd report overflows no sum."""

_DAY_SECONDS = 24 * 3600
_MAX_MODEL_LENGTH = 100
_MODEL_NAME = re.compile(r"[A-Za-z0-9@][A-Za-z0-9_.:/@+\[\]-]*")


class TaskUsage(NamedTuple):
    """What one task has used."""

    harness: str = OTHER
    model: str = OTHER
    milliseconds: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class DailyUsage(NamedTuple):
    """What a principal's tasks used of one harness and model in one day."""

    day: str
    principal: str
    harness: str
    model: str
    tasks: int
    seconds: float
    input_tokens: int
    output_tokens: int


def usage_of(
    harness: object, totals: Mapping[str, Any], milliseconds: int
) -> TaskUsage:
    """Return what to keep of the `model` and `usage` in a response, or in its totals."""
    model, usage = totals.get("model"), totals.get("usage") or {}
    is_short = isinstance(model, str) and len(model) <= _MAX_MODEL_LENGTH
    return TaskUsage(
        str(harness or OTHER),
        _kept_name(model) if is_short else OTHER,
        milliseconds,
        min(usage.get("input_tokens", 0), MAX_COUNT),
        min(usage.get("output_tokens", 0), MAX_COUNT),
    )


@lru_cache(maxsize=256)
def _kept_name(model: str) -> str:
    """A caller can send any text as a model, so only what looks like a model's id is kept."""
    if not _MODEL_NAME.fullmatch(model):
        return OTHER
    return OTHER if likely_secrets.first_line_with_one("", model.encode()) else model


def day_of(instant: float) -> str:
    """Return the date in UTC, such as 2026-01-31."""
    return _date(int(instant // _DAY_SECONDS))


@lru_cache(maxsize=1)
def _date(days: int) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(days * _DAY_SECONDS))


def _sum(column: str) -> str:
    total = f"ledger.{column} + excluded.{column}"
    return (
        f"{column} = CASE WHEN {total} < {MAX_COUNT} THEN {total} ELSE {MAX_COUNT} END"
    )


_OF_THE_DAY = "FROM ledger WHERE principal = ? AND day = ?"
_ADD = f"""
    INSERT INTO ledger
    SELECT ?, ?, CASE WHEN has_room THEN ? ELSE '{OTHER}' END,
        CASE WHEN has_room THEN ? ELSE '{OTHER}' END, 1, ?, ?, ?
    FROM (
        SELECT CASE WHEN EXISTS (SELECT 1 {_OF_THE_DAY} AND harness = ? AND model = ?)
        THEN true ELSE (SELECT count(*) {_OF_THE_DAY}) < {MAX_ROWS} END AS has_room
    ) AS room WHERE true
    ON CONFLICT (principal, day, harness, model) DO UPDATE SET tasks = ledger.tasks + 1,
        {_sum("milliseconds")}, {_sum("input_tokens")}, {_sum("output_tokens")}
"""


def add(sql: Sql, principal: str, used: TaskUsage, now: float) -> None:
    """Count a task that has ended.

    The step must have charged the principal first, as the lock on its counters covers
    its rows here too.
    """
    day = (principal, day_of(now))
    sql.last.execute(_ADD, (*day, *used, *day, used.harness, used.model, *day))


def require_budget(sql: Sql, principal: str, max_tokens: int, now: float) -> None:
    """Refuse a new task if those that have ended today used up the principal's tokens."""
    found = sql.execute(
        f"SELECT coalesce(sum(input_tokens + output_tokens), 0) {_OF_THE_DAY}",
        (principal, day_of(now)),
    )
    used = int(found.fetchone()[0])
    if used >= max_tokens:
        raise errors.QuotaExhaustedError(
            f"Today's budget of {max_tokens} tokens is used up. It is renewed at 00:00 UTC.",
            detail={"max_tokens_per_day": max_tokens, "used_tokens": used},
            retry_after=_DAY_SECONDS - now % _DAY_SECONDS,
        )


def report(
    sql: Sql, principal: str | None, since: str | None, until: str | None
) -> list[DailyUsage]:
    """Return a principal's rows, or everyone's, oldest first. Both days are included."""
    filters = {"principal = ?": principal, "day >= ?": since, "day <= ?": until}
    given = {text: value for text, value in filters.items() if value is not None}
    rows = sql.execute(
        "SELECT day, principal, harness, model, tasks, milliseconds, input_tokens,"
        f" output_tokens FROM ledger WHERE {' AND '.join(['true', *given])}"
        " ORDER BY day, principal, harness, model",
        list(given.values()),
    )
    return [
        DailyUsage(day, name, harness, model, tasks, milliseconds / 1000, read, written)
        for day, name, harness, model, tasks, milliseconds, read, written in rows.fetchall()
    ]
