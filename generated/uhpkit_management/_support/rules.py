# uhpkit generated this rules.py. Do not edit it.
"""JSON Schema keywords as plain functions, from which validators are composed.

Messages never quote the value at fault: it may be a secret.
"""

import math
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

T = TypeVar("T")
Path: TypeAlias = tuple[str | int, ...]
Direction: TypeAlias = Literal["request", "reply"]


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


class Note(NamedTuple):
    """What a check learns of one key, apart from faults.

    A key is `excused` if it is required, but absent as its direction allows. It is
    `unsent` if it is present, though only for the other direction. A `tag` chose a schema.
    """

    kind: Literal["excused", "unsent", "tag"]
    path: Path


class Evaluation:
    """The state of a check at one position in a value.

    It holds the faults and notes so far, and which members a rule has looked at here.
    """

    unsent_keys: frozenset[str] = frozenset()
    """The keys of the object here that are only for the other direction."""

    def __init__(
        self,
        path: Path,
        faults: list[Fault],
        notes: list[Note],
        direction: Direction | None,
        max_faults: float = math.inf,
    ) -> None:
        self.path = path
        self.faults = faults
        self.notes = notes
        self.direction = direction
        self.max_faults = max_faults
        self.evaluated: set[str | int] = set()

    def fail(self, keyword: str, message: str, *expected: object) -> None:
        """Record a fault at this position."""
        self.faults.append(Fault(self.path, keyword, message, expected))

    def until_failed(self, members: Iterable[T]) -> Iterator[T]:
        """A value's members, for as long as more faults are wanted."""
        for member in members:
            if len(self.faults) >= self.max_faults:
                return
            yield member

    def enter(self, step: str | int) -> "Evaluation":
        """Move to a member of the value, which now counts as evaluated."""
        self.evaluated.add(step)
        path = (*self.path, step)
        return Evaluation(
            path, self.faults, self.notes, self.direction, self.max_faults
        )

    def attempt(self, rule: "Rule", value: object) -> "Evaluation":
        """Try a rule at this position, without recording what it finds."""
        trial = Evaluation(self.path, [], [], self.direction, max_faults=1)
        trial.unsent_keys = self.unsent_keys
        rule(value, trial)
        return trial

    def adopt(self, trial: "Evaluation") -> None:
        """Record what an attempt that passed has found."""
        self.evaluated |= trial.evaluated
        self.notes += trial.notes

    @property
    def is_exact(self) -> bool:
        """Whether the value has passed with no required key excused."""
        return not self.faults and all(note.kind != "excused" for note in self.notes)


Rule: TypeAlias = Callable[[Any, Evaluation], None]
"""Checks a JSON value, and records its faults."""


def evaluate(
    rule: Rule, value: object, direction: Direction | None, max_faults: float = math.inf
) -> Evaluation:
    """Apply a rule to a JSON value. With no direction, no one-way key is required."""
    here = Evaluation((), [], [], direction, max_faults)
    rule(value, here)
    return here


def check(rule: Rule, value: object) -> list[Fault]:
    """Every fault that a rule finds in a JSON value."""
    return evaluate(rule, value, None).faults


def first_fault(rule: Rule, value: object) -> Fault | None:
    """The first fault that a rule finds, without the cost of finding the others."""
    faults = evaluate(rule, value, None, max_faults=1).faults
    return faults[0] if faults else None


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
        members = value if isinstance(value, list) else ()
        for index, item in here.until_failed(enumerate(members)):
            item_rule = prefix[index] if index < len(prefix) else rest
            if item_rule:
                item_rule(item, here.enter(index))

    return rule


def contains(wanted: Rule, least: float, most: float | None) -> Rule:
    """`contains`: an array has a number of items that pass a rule."""

    def rule(value: object, here: Evaluation) -> None:
        if not isinstance(value, list):
            return
        found = 0
        for index, item in enumerate(value):
            trial = Evaluation(
                (*here.path, index), [], [], here.direction, max_faults=1
            )
            wanted(item, trial)
            if not trial.faults:
                found += 1
                here.evaluated.add(index)
                here.notes += trial.notes
        if found < least or (most is not None and found > most):
            here.fail("contains", "has the wrong number of matching items")

    return rule


def required(*keys: str) -> Rule:
    """`required`: an object has these keys."""

    def rule(value: object, here: Evaluation) -> None:
        if isinstance(value, dict):
            for key in keys:
                if key in value:
                    continue
                if key in here.unsent_keys:
                    here.notes.append(Note("excused", (*here.path, key)))
                else:
                    here.fail("required", f"must have the key {key!r}", key)

    return rule


def one_way(
    inner: Rule, *, read_only: Sequence[str] = (), write_only: Sequence[str] = ()
) -> Rule:
    """`readOnly` and `writeOnly`: apply a rule to an object that has such keys."""
    unsent_by_direction = {
        "request": frozenset(read_only),
        "reply": frozenset(write_only),
        None: frozenset((*read_only, *write_only)),
    }

    def rule(value: object, here: Evaluation) -> None:
        unsent = unsent_by_direction[here.direction]
        outer = here.unsent_keys
        here.unsent_keys = outer | unsent
        inner(value, here)
        here.unsent_keys = outer
        if isinstance(value, dict):
            here.notes += (
                Note("unsent", (*here.path, k)) for k in unsent if k in value
            )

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
        members = value.items() if isinstance(value, dict) else ()
        for key, item in here.until_failed(members):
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
        for key in here.until_failed(value if isinstance(value, dict) else ()):
            if check(names, key):
                member = Evaluation((*here.path, key), here.faults, [], None)
                member.fail("propertyNames", "is not allowed as a key")

    return rule


def when_present(key: str, dependent: Rule) -> Rule:
    """`dependentSchemas`: a rule that applies to an object with this key."""

    def rule(value: object, here: Evaluation) -> None:
        if isinstance(value, dict) and key in value:
            dependent(value, here)

    return rule


def _matches(
    branches: Sequence[Rule], value: object, here: Evaluation
) -> list[Evaluation]:
    """Try every branch of a union, and adopt and return the attempts that pass."""
    trials = [here.attempt(branch, value) for branch in branches]
    passed = [trial for trial in trials if not trial.faults]
    exact = [trial for trial in passed if trial.is_exact]
    for trial in passed:
        if exact:
            # A branch that needed an excuse gives way, but what it hides stays hidden.
            trial.notes = [note for note in trial.notes if note.kind != "excused"]
        here.adopt(trial)
    return exact or passed


def any_of(*branches: Rule) -> Rule:
    """`anyOf`: at least one branch passes."""

    def rule(value: object, here: Evaluation) -> None:
        if not _matches(branches, value, here):
            here.fail("anyOf", "matches none of the allowed forms")

    return rule


def one_of(*branches: Rule) -> Rule:
    """`oneOf`: exactly one branch passes."""

    def rule(value: object, here: Evaluation) -> None:
        passed = _matches(branches, value, here)
        # Until the direction is known, we cannot tell which keys are rightly absent.
        is_undecided = passed and here.direction is None and not passed[0].is_exact
        if len(passed) != 1 and not is_undecided:
            message = f"must match exactly one form, and matches {len(passed)}"
            here.fail("oneOf", message)

    return rule


def _by_tag(
    key: str, branches: Mapping[str, Rule], other: Rule, untagged: Rule
) -> Rule:
    """Apply the rule that an object's tag chooses, so that faults are that rule's own."""

    def rule(value: object, here: Evaluation) -> None:
        tag = value.get(key) if isinstance(value, dict) else None
        if isinstance(tag, str):
            here.notes.append(Note("tag", (*here.path, key)))
            branches.get(tag, other)(value, here)
        else:
            untagged(value, here)

    return rule


def tagged(key: str, branches: Mapping[str, Rule]) -> Rule:
    """A union in which each branch requires its own value of one key."""
    selector = all_of(
        of_type("object"),
        _assertion(
            "required",
            lambda value: not isinstance(value, dict) or key in value,
            f"must have the key {key!r}",
            key,
        ),
        properties({key: enum(*branches)}),
    )
    return _by_tag(key, branches, selector, selector)


def discriminated(
    key: str,
    union: Callable[..., Rule],
    *members: tuple[Rule, Sequence[str] | None],
    default: int | None = None,
) -> Rule:
    """`discriminator` on a union: a tag leaves only the members that it is listed for.

    A member with no list is tried for any tag. A value with no tag is for the member at
    the index `default`, or else for the plain `union`.
    """

    def among(rules: list[Rule]) -> Rule:
        return rules[0] if len(rules) == 1 else union(*rules)

    listed: dict[str, list[Rule]] = {}
    for rule, tags in members:
        for tag in tags or ():
            listed.setdefault(tag, []).append(rule)
    branches = {tag: among(rules) for tag, rules in listed.items()}
    unlisted = [rule for rule, tags in members if tags is None]
    if unlisted:
        other = among(unlisted)
        branches = {tag: any_of(rule, other) for tag, rule in branches.items()}
    else:
        other = properties({key: enum(*branches)})
    untagged = union(*(rule for rule, _ in members))
    if default is not None:
        untagged = condition(of_type("object"), members[default][0], untagged)
    return _by_tag(key, branches, other, untagged)


def subtypes(key: str, children: Mapping[str, Rule], parent: Rule) -> Rule:
    """`discriminator` on a parent: a tag may choose a schema that extends it."""
    return _by_tag(key, children, parent, parent)


def negation(forbidden: Rule) -> Rule:
    """`not`: the value fails a rule."""

    def rule(value: object, here: Evaluation) -> None:
        if here.attempt(forbidden, value).is_exact:
            here.fail("not", "is not allowed")

    return rule


def condition(test: Rule, then: Rule, otherwise: Rule) -> Rule:
    """`if`, `then` and `else`."""

    def rule(value: object, here: Evaluation) -> None:
        trial = here.attempt(test, value)
        if trial.is_exact:
            here.adopt(trial)
            then(value, here)
        else:
            otherwise(value, here)

    return rule


def unevaluated(
    siblings: Rule, *, keys: Rule | None = None, indexes: Rule | None = None
) -> Rule:
    """Apply `siblings`, then check the members that they did not look at."""

    def rule(value: object, here: Evaluation) -> None:
        inner = Evaluation(
            here.path, here.faults, here.notes, here.direction, here.max_faults
        )
        inner.unsent_keys = here.unsent_keys
        siblings(value, inner)
        if keys and isinstance(value, dict):
            for key in here.until_failed(
                [key for key in value if key not in inner.evaluated]
            ):
                keys(value[key], inner.enter(key))
        if indexes and isinstance(value, list):
            rest = [i for i in range(len(value)) if i not in inner.evaluated]
            for index in here.until_failed(rest):
                indexes(value[index], inner.enter(index))
        here.evaluated |= inner.evaluated

    return rule
