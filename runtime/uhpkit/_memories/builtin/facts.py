"""Places a fact that holds one value among the others of its subject (MEM-56 to MEM-59)."""

import hashlib
import json
import re
from typing import NamedTuple

from uhpkit._memories.records import Draft
from uhpkit._store.database import Sql

# As in the index `record_versions_by_match`.
_END = "coalesce(valid_to, 9000000000000000000)"
_RIVALS = f"FROM record_versions WHERE match_key = ? AND invalidated_at IS NULL AND {_END} >= ?"


class Keys(NamedTuple):
    """Digests by which equal things find each other."""

    match: str | None = None
    """That of a fact's subject and predicate, or of a whole episode."""
    value: str | None = None


class Placement(NamedTuple):
    """What a new fact does to the others, and they to it."""

    closed: list[str]
    conflicts: list[str]
    valid_to: int | None


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def _normalised(value: object) -> object:
    if isinstance(value, str):
        return " ".join(re.split(r"[\s_]+", value.strip().casefold()))
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def holds_one(draft: Draft) -> bool:
    """Say whether a record is a fact of which its subject has one at a time."""
    return draft.type == "fact" and draft.body.attributes.get("holds") == "one"


def keys_of_fact(memory_id: str, draft: Draft) -> Keys:
    """Return a record's keys. With no subject or no predicate, it has no rivals."""
    body = draft.body
    subjects = [each.target for each in draft.references if each.rel == "subject"]
    predicate = body.attributes.get("predicate")
    if not (holds_one(draft) and subjects and predicate):
        return Keys()
    objects = [each.target for each in draft.references if each.rel == "object"]
    value = body.attributes.get("value", objects or body.text)
    match = _digest(memory_id, subjects, _normalised(predicate))
    return Keys(match, _digest(_normalised(value)))


def keys_of_episode(memory_id: str, draft: Draft) -> Keys:
    """Return the key that an episode shares with a repeat of it (MEM-64)."""
    body = draft.body
    return Keys(_digest(memory_id, body.content, body.attributes, draft.valid_from))


def repeat_of(sql: Sql, keys: Keys) -> str | None:
    """Return the id of the active episode that has these keys."""
    row = sql.execute(f"SELECT record_id {_RIVALS}", (keys.match, -(2**62))).fetchone()
    return row[0] if row else None


def place(sql: Sql, keys: Keys, start: int, valid_to: int | None) -> Placement:
    """Compare a fact that holds from `start` with its rivals."""
    if not keys.match:
        return Placement([], [], valid_to)
    differing = sql.execute(
        f"SELECT record_id, valid_from, valid_to {_RIVALS} AND value_key != ?"
        " AND coalesce(valid_from, ?) <= ? ORDER BY record_id",
        (keys.match, start, keys.value, start, start),
    )
    later = sql.execute(
        f"SELECT min(valid_from) {_RIVALS} AND valid_from > ?",
        (keys.match, start, start),
    )
    rivals = differing.fetchall()
    ends = [each for each in (valid_to, later.fetchone()[0]) if each is not None]
    return Placement(
        closed=[name for name, since, until in rivals if start not in (since, until)],
        conflicts=[name for name, since, _ in rivals if since == start],
        valid_to=min(ends, default=None),
    )
