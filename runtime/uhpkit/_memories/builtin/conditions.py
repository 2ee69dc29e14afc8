"""Turns a selection of records into an SQL condition on `record_versions AS v`."""

import sys
from collections.abc import Iterable
from typing import Any, NamedTuple

from uhpkit._memories.filters import Combination, Comparison, Filter, Value
from uhpkit._memories.provider import Selection
from uhpkit._store.database import placeholders

_OPERATORS = {"eq": "=", "gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
_INEXACT = 2**53


class Condition(NamedTuple):
    """SQL of our own, and a caller's values apart from it."""

    text: str
    values: tuple[Any, ...] = ()


class StoredValue(NamedTuple):
    """A plain value, as `record_attributes` has it."""

    kind: str
    string: str | None = None
    amount: float | None = None

    @classmethod
    def of(cls, value: Value) -> "StoredValue":
        if isinstance(value, str):
            return cls("string", string=storable(value))
        if value is None:
            return cls("null")
        largest = sys.float_info.max
        amount = float(max(min(value, largest), -largest))
        if isinstance(value, bool):
            return cls("boolean", amount=amount)
        # Long ids are often numbers, and only their digits tell them apart.
        digits = hex(int(value)) if abs(value) >= _INEXACT else None
        return cls("number", digits, amount)


def storable(text: str) -> str:
    """Return text as PostgreSQL can hold it."""
    return text.replace("\0", "\ufffd")


def current_at(as_of: int | None) -> Condition:
    """Return the condition for each record's newest version, now or at an instant."""
    if as_of is None:
        return Condition("v.invalidated_at IS NULL")
    return Condition(
        "v.written_at <= ? AND (v.invalidated_at IS NULL OR v.invalidated_at > ?)",
        (as_of, as_of),
    )


def of(selection: Selection) -> Condition:
    """Return the condition for a selection's versions, of which each record has one at most."""
    ids, types = selection.memory_ids, selection.types
    parts = [
        Condition(f"v.memory_id IN ({placeholders(len(ids))})", tuple(ids)),
        current_at(selection.as_of),
    ]
    if not selection.includes_forgotten:
        parts.append(Condition("v.is_forgotten = 0"))
    if types:
        parts.append(Condition(f"v.type IN ({placeholders(len(types))})", tuple(types)))
    if selection.filter:
        parts.append(_of_filter(selection.filter))
    return _joined("AND", parts)


def _joined(operator: str, conditions: Iterable[Condition]) -> Condition:
    parts = list(conditions)
    text = f" {operator} ".join(f"({each.text})" for each in parts)
    return Condition(text, tuple(value for each in parts for value in each.values))


def _of_filter(part: Filter) -> Condition:
    if isinstance(part, Combination):
        return _joined(part.operator.upper(), map(_of_filter, part.parts))
    if part.field.startswith("attributes."):
        return _of_attribute(part)
    column = f"v.{part.field.removeprefix('time.')}"  # One of five known names.
    return _joined("OR", (_compared(column, part.operator, v) for v in part.values))


def _compared(column: str, operator: str, value: Value) -> Condition:
    if value is None:
        return Condition(f"{column} IS NULL")
    if operator == "contains":
        return Condition(f"replace({column}, ?, '') != {column}", (value,))
    return Condition(f"{column} {_OPERATORS[operator]} ?", (value,))


def _of_attribute(comparison: Comparison) -> Condition:
    """`contains` finds an item of a list, or a part of a text. Null is also what is absent."""
    field, operator, values = comparison
    path = storable(field.removeprefix("attributes"))
    rows = (
        "SELECT 1 FROM record_attributes WHERE body_number = v.body_number AND path = ?"
    )
    tests, alternatives = [], []
    for value in dict.fromkeys(map(StoredValue.of, values)):
        if operator == "contains":
            tests.append(_attribute_is("eq", value, is_item=True))
            if value.kind == "string" and value.string:
                tests.append(_attribute_is(operator, value))
        elif value.kind == "null":
            absent = f"NOT EXISTS ({rows} AND kind != 'null')"
            alternatives.append(Condition(absent, (path,)))
        else:
            tests.append(_attribute_is(operator, value))
    if tests:
        text, wanted = _joined("OR", tests)
        alternatives.append(Condition(f"EXISTS ({rows} AND ({text}))", (path, *wanted)))
    return _joined("OR", alternatives)


def _attribute_is(
    operator: str, value: StoredValue, is_item: bool = False
) -> Condition:
    form = Condition("is_item = ? AND kind = ?", (int(is_item), value.kind))
    if value.kind != "string" and (value.string is None or operator != "eq"):
        return _joined("AND", [form, _compared("amount", operator, value.amount)])
    return _joined("AND", [form, _compared("string", operator, value.string)])
