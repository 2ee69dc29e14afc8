# uhpkit generated this rules.py. Do not edit it.
"""JSON Schema keywords as plain functions, from which validators are composed.

Messages never quote the value at fault: it may be a secret.
"""

import math
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

Path: TypeAlias = tuple[str | int, ...]


class Fault(NamedTuple):
    """One way in which a value breaks its schema."""

    path: Path
    keyword: str
    message: str
    expected: tuple[object, ...] = ()
    """The keys, types or values that the schema wants here, if it lists them."""

    @property
    def pointer(self) -> str:
        """The JSON pointer of the value at fault."""
        steps = (str(step).replace("~", "~0").replace("/", "~1") for step in self.path)
        return "".join(f"/{step}" for step in steps)


class Place:
    """A position in a value, with the faults so far and the members seen there."""

    __slots__ = ("evaluated", "faults", "path")

    def __init__(self, path: Path, faults: list[Fault]) -> None:
        self.path = path
        self.faults = faults
        self.evaluated: set[str | int] = set()

    def fail(self, keyword: str, message: str, *expected: object) -> None:
        self.faults.append(Fault(self.path, keyword, message, expected))

    def enter(self, step: str | int) -> "Place":
        self.evaluated.add(step)
        return Place((*self.path, step), self.faults)

    def passes(self, rule: "Rule", value: object) -> bool:
        """Try a rule without recording its faults."""
        trial = Place(self.path, [])
        rule(value, trial)
        if not trial.faults:
            self.evaluated |= trial.evaluated
        return not trial.faults


Rule: TypeAlias = Callable[[Any, Place], None]


def check(rule: Rule, value: object) -> list[Fault]:
    """Every fault that a rule finds in a JSON value."""
    place = Place((), [])
    rule(value, place)
    return place.faults


def anything(value: object, place: Place) -> None:
    """The schema `true`."""


def nothing(value: object, place: Place) -> None:
    """The schema `false`."""
    place.fail("false", "is not allowed")


def ref(target: Callable[[], Rule]) -> Rule:
    return lambda value, place: target()(value, place)


def all_of(*rules: Rule) -> Rule:
    def rule(value: object, place: Place) -> None:
        for each in rules:
            each(value, place)

    return rule


def _assertion(
    keyword: str, holds: Callable[[Any], object], message: str, *expected: object
) -> Rule:
    def rule(value: object, place: Place) -> None:
        if not holds(value):
            place.fail(keyword, message, *expected)

    return rule


def _is_number(value: object) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


_TYPES: Mapping[str, Callable[[Any], bool]] = {
    "null": lambda value: value is None,
    "boolean": lambda value: isinstance(value, bool),
    "string": lambda value: isinstance(value, str),
    "array": lambda value: isinstance(value, list),
    "object": lambda value: isinstance(value, dict),
    "number": _is_number,
    "integer": lambda value: _is_number(value) and value % 1 == 0,
}


def of_type(*names: str) -> Rule:
    return _assertion(
        "type",
        lambda value: any(_TYPES[name](value) for name in names),
        f"must be of type {' or '.join(names)}",
        *names,
    )


def _identity(value: object) -> Hashable:
    """A key that is equal when JSON values are: 1 is 1.0, and is not true."""
    if isinstance(value, dict):
        return frozenset((key, _identity(item)) for key, item in value.items())
    if isinstance(value, list):
        return ("array", *map(_identity, value))
    return (isinstance(value, bool), value)


def enum(*values: object, keyword: str = "enum") -> Rule:
    allowed = {_identity(value) for value in values}
    message = f"must be {' or '.join(map(repr, values))}"
    return _assertion(keyword, lambda v: _identity(v) in allowed, message, *values)


def const(value: object) -> Rule:
    return enum(value, keyword="const")


def _is_multiple(value: float, divisor: float) -> bool:
    from fractions import Fraction

    # JSON numbers are decimal: 0.3 is a multiple of 0.1, though not in binary.
    return Fraction(str(value)) % Fraction(str(divisor)) == 0


_LIMITS: Mapping[str, tuple[str, Callable[[Any, Any], bool], str]] = {
    "minimum": ("number", lambda v, n: v >= n, "be at least {}"),
    "maximum": ("number", lambda v, n: v <= n, "be at most {}"),
    "exclusiveMinimum": ("number", lambda v, n: v > n, "be more than {}"),
    "exclusiveMaximum": ("number", lambda v, n: v < n, "be less than {}"),
    "multipleOf": ("number", _is_multiple, "be a multiple of {}"),
    "minLength": ("string", lambda v, n: len(v) >= n, "have {} or more characters"),
    "maxLength": ("string", lambda v, n: len(v) <= n, "have at most {} characters"),
    "minItems": ("array", lambda v, n: len(v) >= n, "have {} or more items"),
    "maxItems": ("array", lambda v, n: len(v) <= n, "have at most {} items"),
    "minProperties": ("object", lambda v, n: len(v) >= n, "have {} or more keys"),
    "maxProperties": ("object", lambda v, n: len(v) <= n, "have at most {} keys"),
}


def limit(keyword: str, bound: float) -> Rule:
    kind, within, wording = _LIMITS[keyword]
    return _assertion(
        keyword,
        lambda value: not _TYPES[kind](value) or within(value, bound),
        f"must {wording.format(bound)}",
        bound,
    )


def pattern(expression: str) -> Rule:
    search = re.compile(expression).search
    return _assertion(
        "pattern",
        lambda value: not isinstance(value, str) or search(value),
        f"must match {expression}",
    )


unique_items: Rule = _assertion(
    "uniqueItems",
    lambda v: not isinstance(v, list) or len(set(map(_identity, v))) == len(v),
    "must not repeat an item",
)


def items(prefix: list[Rule], rest: Rule | None = None) -> Rule:
    def rule(value: object, place: Place) -> None:
        for index, item in enumerate(value if isinstance(value, list) else ()):
            if each := prefix[index] if index < len(prefix) else rest:
                each(item, place.enter(index))

    return rule


def contains(wanted: Rule, least: float, most: float | None) -> Rule:
    def rule(value: object, place: Place) -> None:
        if not isinstance(value, list):
            return
        found = [index for index, item in enumerate(value) if not check(wanted, item)]
        place.evaluated.update(found)
        if len(found) < least or (most is not None and len(found) > most):
            place.fail("contains", "has the wrong number of matching items")

    return rule


def required(*keys: str) -> Rule:
    def rule(value: object, place: Place) -> None:
        if isinstance(value, dict):
            for key in keys:
                if key not in value:
                    place.fail("required", f"must have the key {key!r}", key)

    return rule


def properties(
    named: Mapping[str, Rule],
    *,
    patterns: Sequence[tuple[str, Rule]] = (),
    others: Rule | None = None,
) -> Rule:
    searches = [(re.compile(key).search, by) for key, by in patterns]

    def rule(value: object, place: Place) -> None:
        for key, item in value.items() if isinstance(value, dict) else ():
            matching = [each for search, each in searches if search(key)]
            if key in named:
                matching.append(named[key])
            if matching:
                all_of(*matching)(item, place.enter(key))
            elif others is nothing:
                place.enter(key).fail("additionalProperties", "is not allowed", *named)
            elif others:
                others(item, place.enter(key))

    return rule


def property_names(names: Rule) -> Rule:
    def rule(value: object, place: Place) -> None:
        for key in value if isinstance(value, dict) else ():
            if check(names, key):
                member = Place((*place.path, key), place.faults)
                member.fail("propertyNames", "is not allowed as a key")

    return rule


def when_present(key: str, dependent: Rule) -> Rule:
    def rule(value: object, place: Place) -> None:
        if isinstance(value, dict) and key in value:
            dependent(value, place)

    return rule


def any_of(*branches: Rule) -> Rule:
    def rule(value: object, place: Place) -> None:
        # Every branch is tried, as each that passes marks members as evaluated.
        if sum(place.passes(branch, value) for branch in branches) == 0:
            place.fail("anyOf", "matches none of the allowed forms")

    return rule


def one_of(*branches: Rule) -> Rule:
    def rule(value: object, place: Place) -> None:
        matches = sum(place.passes(branch, value) for branch in branches)
        if matches != 1:
            place.fail("oneOf", f"must match exactly one form, and matches {matches}")

    return rule


def tagged(key: str, branches: Mapping[str, Rule]) -> Rule:
    """A union whose branch one key selects, so that faults are that branch's own."""
    selector = all_of(
        of_type("object"), required(key), properties({key: enum(*branches)})
    )

    def rule(value: object, place: Place) -> None:
        tag = value.get(key) if isinstance(value, dict) else None
        branch = branches.get(tag, selector) if isinstance(tag, str) else selector
        branch(value, place)

    return rule


def negation(forbidden: Rule) -> Rule:
    return _assertion("not", lambda value: check(forbidden, value), "is not allowed")


def condition(test: Rule, then: Rule, otherwise: Rule) -> Rule:
    def rule(value: object, place: Place) -> None:
        (then if place.passes(test, value) else otherwise)(value, place)

    return rule


def unevaluated(
    siblings: Rule, *, keys: Rule | None = None, indexes: Rule | None = None
) -> Rule:
    """Apply `siblings`, then check the members that they did not look at."""

    def rule(value: object, place: Place) -> None:
        inner = Place(place.path, place.faults)
        siblings(value, inner)
        if keys and isinstance(value, dict):
            for key in [key for key in value if key not in inner.evaluated]:
                keys(value[key], inner.enter(key))
        if indexes and isinstance(value, list):
            for index in [i for i in range(len(value)) if i not in inner.evaluated]:
                indexes(value[index], inner.enter(index))
        place.evaluated |= inner.evaluated

    return rule
