"""Checks a search's filter, and turns it into plain data (MEM-78, GAP-21)."""

from collections.abc import Sequence
from itertools import count
from typing import Any, Literal, NamedTuple, TypeAlias

from uhpkit._memories import instants
from uhpkit._memories.faults import check_finite, invalid

_MAX_PARTS = 50
# SQLite's parser has a small stack, of which each level takes some.
_MAX_LEVELS = 10
_MAX_VALUES = 100
_MAX_LENGTH = 1000
_OPERATORS = ("eq", "in", "gt", "gte", "lt", "lte", "contains")
_TIMES = ("time.valid_from", "time.valid_to", "time.written_at", "time.invalidated_at")

Value: TypeAlias = str | int | float | bool | None


class Comparison(NamedTuple):
    """Holds if the field compares so with any of the values. `in` has become `eq`."""

    field: str
    operator: str
    values: Sequence[Value]
    """For a time, each is an instant."""


class Combination(NamedTuple):
    """Holds if all or any of its parts do."""

    operator: Literal["and", "or"]
    parts: "Sequence[Filter]"


Filter: TypeAlias = Comparison | Combination


def parse(given: dict[str, Any]) -> Filter:
    """Return a request's filter, or raise what is wrong with it."""
    numbers = count(1)

    def part(value: object, param: str) -> Filter:
        if next(numbers) > _MAX_PARTS:
            raise invalid("filters", f"may have {_MAX_PARTS} conditions")
        match value:
            case {"and": [_, *_] as parts, **rest} if not rest:
                return Combination("and", each_of(parts, f"{param}.and"))
            case {"or": [_, *_] as parts, **rest} if not rest:
                return Combination("or", each_of(parts, f"{param}.or"))
            case {"field": str(name), "value": wanted, **rest} if rest.keys() <= {"op"}:
                return _comparison(param, name, rest.get("op", "eq"), wanted)
        raise invalid(param, "must be {field, op, value}, {and: [...]} or {or: [...]}")

    def each_of(parts: Sequence[object], param: str) -> list[Filter]:
        if param.count(".and") + param.count(".or") > _MAX_LEVELS:
            raise invalid("filters", f"may nest {_MAX_LEVELS} levels deep")
        return [part(each, f"{param}.{index}") for index, each in enumerate(parts)]

    return part(given, "filters")


def _comparison(param: str, field: str, operator: Any, wanted: Any) -> Comparison:
    is_attribute = field.startswith("attributes.") and len(field) <= _MAX_LENGTH
    if not (is_attribute or field == "type" or field in _TIMES):
        known = ", ".join(("type", "attributes.NAME", *_TIMES))
        raise invalid(f"{param}.field", f"must be one of {known}")
    if operator not in _OPERATORS:
        raise invalid(f"{param}.op", f"must be one of {', '.join(_OPERATORS)}")
    if operator == "contains" and field in _TIMES:
        raise invalid(f"{param}.op", "cannot be contains for a time")
    param, values = f"{param}.value", [wanted]
    if operator == "in":
        if not (isinstance(wanted, list) and 0 < len(wanted) <= _MAX_VALUES):
            raise invalid(param, f"must be a list of 1 to {_MAX_VALUES} values")
        operator, values = "eq", wanted
    for value in values:
        _check_value(param, field, operator, value)
    if field in _TIMES:
        values = [instants.parse(param, each) for each in values]
    return Comparison(field, operator, values)


def _check_value(param: str, field: str, operator: str, value: object) -> None:
    check_finite(param, value)
    if isinstance(value, list | dict):
        raise invalid(param, "must be text, a number, true, false or null")
    if isinstance(value, str) and len(value) > _MAX_LENGTH:
        raise invalid(param, f"may have {_MAX_LENGTH} characters")
    if field == "type" and not isinstance(value, str):
        raise invalid(param, "must be text")
    if operator not in ("eq", "contains") and isinstance(value, bool | None):
        raise invalid(param, f"must be text or a number for {operator}")
