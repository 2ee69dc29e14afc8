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


class Evaluation:
    """The state of a check at one position in a value.

    It holds the faults so far, and which members there a rule has looked here.
    """

    def __init__(self, path: Path, faults: list[Fault]) -> None:
        self.path = path
        self.faults = faults
        self.evaluated: set[str | int] = set()

    def fail(self, keyword: str, message: str, *expected: object) -> None:
        """Record a fault at this position."""
        self.faults.append(Fault(self.path, keyword, message, expected))

    def enter(self, step: str | int) -> "Evaluation":
        """Move to a member of the value, which now counts as evaluated."""
        self.evaluated.add(step)
        return Evaluation((*self.path, step), self.faults)

    def passes(self, rule: "Rule", value: object) -> bool:
        """Try a rule without recording its faults."""
        trial = Evaluation(self.path, [])
        rule(value, trial)
        if not trial.faults:
            self.evaluated |= trial.evaluated
        return not trial.faults


Rule: TypeAlias = Callable[[Any, Evaluation], None]
"""Checks a JSON value, and records its faults."""


def check(rule: Rule, value: object) -> list[Fault]:
    """Every fault that a rule finds in a JSON value."""
    here = Evaluation((), [])
    rule(value, here)
    return here.faults


def anything(value: object, here: Evaluation) -> None:
    """The schema `true`."""


def nothing(value: object, here: Evaluation) -> None:
    """The schema `false`."""
    here.fail("false", "is not allowed")


def ref(target: Callable[[], Rule]) -> Rule:
    """`$ref`: the rule is looked up when it is used, so that schemas can be recursive."""
    return lambda value, here: target()(value, here)


def all_of(*rules: Rule) -> Rule:
    """`allOf`: every rule applies."""

    def rule(value: object, here: Evaluation) -> None:
        for each in rules:
            each(value, here)

    return rule


def _assertion(
    keyword: str, holds: Callable[[Any], object], message: str, *expected: object
) -> Rule:
    def rule(value: object, here: Evaluation) -> None:
        if not holds(value):
            here.fail(keyword, message, *expected)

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
    """`type`: the value is of one of these JSON types."""
    return _assertion(
        "type",
        lambda value: any(_TYPES[name](value) for name in names),
        f"must be of type {' or '.join(names)}",
        *names,
    )


def _equality_key(value: object) -> Hashable:
    """A key that is equal when JSON values are: 1 is 1.0, and is not true."""
    if isinstance(value, dict):
        return frozenset((key, _equality_key(item)) for key, item in value.items())
    if isinstance(value, list):
        return ("array", *map(_equality_key, value))
    return (isinstance(value, bool), value)


def enum(*values: object, keyword: str = "enum") -> Rule:
    """`enum`: the value is one of these."""
    allowed = {_equality_key(value) for value in values}
    message = f"must be {' or '.join(map(repr, values))}"
    return _assertion(keyword, lambda v: _equality_key(v) in allowed, message, *values)


def const(value: object) -> Rule:
    """`const`: the value is this one."""
    return enum(value, keyword="const")


def _is_multiple(value: float, divisor: float) -> bool:
    # Few schemas need it, and it would add 2 ms to every start of a validator.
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
    """A keyword such as `minimum` or `maxItems`, which bounds one type of value."""
    kind, within, wording = _LIMITS[keyword]
    return _assertion(
        keyword,
        lambda value: not _TYPES[kind](value) or within(value, bound),
        f"must {wording.format(bound)}",
        bound,
    )


def pattern(expression: str) -> Rule:
    """`pattern`: a string has a match for the expression."""
    search = re.compile(expression).search
    return _assertion(
        "pattern",
        lambda value: not isinstance(value, str) or search(value),
        f"must match {expression}",
    )


unique_items: Rule = _assertion(
    "uniqueItems",
    lambda v: not isinstance(v, list) or len(set(map(_equality_key, v))) == len(v),
    "must not repeat an item",
)


def items(prefix: list[Rule], rest: Rule | None = None) -> Rule:
    """`prefixItems` and `items`: the rules for an array's first items and for the rest."""

    def rule(value: object, here: Evaluation) -> None:
        for index, item in enumerate(value if isinstance(value, list) else ()):
            item_rule = prefix[index] if index < len(prefix) else rest
            if item_rule:
                item_rule(item, here.enter(index))

    return rule


def contains(wanted: Rule, least: float, most: float | None) -> Rule:
    """`contains`: an array has a number of items that pass a rule."""

    def rule(value: object, here: Evaluation) -> None:
        if not isinstance(value, list):
            return
        found = [index for index, item in enumerate(value) if not check(wanted, item)]
        here.evaluated.update(found)
        if len(found) < least or (most is not None and len(found) > most):
            here.fail("contains", "has the wrong number of matching items")

    return rule


def required(*keys: str) -> Rule:
    """`required`: an object has these keys."""

    def rule(value: object, here: Evaluation) -> None:
        if isinstance(value, dict):
            for key in keys:
                if key not in value:
                    here.fail("required", f"must have the key {key!r}", key)

    return rule


def properties(
    named: Mapping[str, Rule],
    *,
    patterns: Sequence[tuple[str, Rule]] = (),
    others: Rule | None = None,
) -> Rule:
    """`properties`, `patternProperties` and `additionalProperties` of one schema."""
    searches = [(re.compile(key).search, each) for key, each in patterns]

    def rule(value: object, here: Evaluation) -> None:
        for key, item in value.items() if isinstance(value, dict) else ():
            matching = [each for search, each in searches if search(key)]
            if key in named:
                matching.append(named[key])
            if matching:
                all_of(*matching)(item, here.enter(key))
            elif others is nothing:
                here.enter(key).fail("additionalProperties", "is not allowed", *named)
            elif others:
                others(item, here.enter(key))

    return rule


def property_names(names: Rule) -> Rule:
    """`propertyNames`: every key of an object passes a rule."""

    def rule(value: object, here: Evaluation) -> None:
        for key in value if isinstance(value, dict) else ():
            if check(names, key):
                member = Evaluation((*here.path, key), here.faults)
                member.fail("propertyNames", "is not allowed as a key")

    return rule


def when_present(key: str, dependent: Rule) -> Rule:
    """`dependentSchemas`: a rule that applies to an object with this key."""

    def rule(value: object, here: Evaluation) -> None:
        if isinstance(value, dict) and key in value:
            dependent(value, here)

    return rule


def any_of(*branches: Rule) -> Rule:
    """`anyOf`: at least one branch passes."""

    def rule(value: object, here: Evaluation) -> None:
        # Every branch is tried, as each that passes marks members as evaluated.
        passed = [branch for branch in branches if here.passes(branch, value)]
        if not passed:
            here.fail("anyOf", "matches none of the allowed forms")

    return rule


def one_of(*branches: Rule) -> Rule:
    """`oneOf`: exactly one branch passes."""

    def rule(value: object, here: Evaluation) -> None:
        matches = len([branch for branch in branches if here.passes(branch, value)])
        if matches != 1:
            here.fail("oneOf", f"must match exactly one form, and matches {matches}")

    return rule


def tagged(key: str, branches: Mapping[str, Rule]) -> Rule:
    """A union whose branch one key selects, so that faults are that branch's own."""
    selector = all_of(
        of_type("object"), required(key), properties({key: enum(*branches)})
    )

    def rule(value: object, here: Evaluation) -> None:
        tag = value.get(key) if isinstance(value, dict) else None
        branch = branches.get(tag, selector) if isinstance(tag, str) else selector
        branch(value, here)

    return rule


def negation(forbidden: Rule) -> Rule:
    """`not`: the value fails a rule."""
    return _assertion("not", lambda value: check(forbidden, value), "is not allowed")


def condition(test: Rule, then: Rule, otherwise: Rule) -> Rule:
    """`if`, `then` and `else`."""

    def rule(value: object, here: Evaluation) -> None:
        branch = then if here.passes(test, value) else otherwise
        branch(value, here)

    return rule


def unevaluated(
    siblings: Rule, *, keys: Rule | None = None, indexes: Rule | None = None
) -> Rule:
    """Apply `siblings`, then check the members that they did not look at."""

    def rule(value: object, here: Evaluation) -> None:
        inner = Evaluation(here.path, here.faults)
        siblings(value, inner)
        if keys and isinstance(value, dict):
            for key in [key for key in value if key not in inner.evaluated]:
                keys(value[key], inner.enter(key))
        if indexes and isinstance(value, list):
            for index in [i for i in range(len(value)) if i not in inner.evaluated]:
                indexes(value[index], inner.enter(index))
        here.evaluated |= inner.evaluated

    return rule
