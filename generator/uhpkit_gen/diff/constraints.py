"""Compares what two branches say about a value itself, apart from its members."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from uhpkit_gen.diff.branches import Branch
from uhpkit_gen.diff.changes import (
    BREAKING,
    HARMLESS,
    NARROWED,
    WIDENED,
    Difference,
    Effect,
    effect_of,
    list_values,
)
from uhpkit_gen.diff.equivalence import are_alike, canonical_json, wire_keywords
from uhpkit_gen.openapi import analysis, keywords

_VALUE_LIMITS = ("minimum", "maximum")
_LIMITS_BY_TYPE = {
    "string": keywords.LENGTH_LIMITS,
    "array": keywords.ITEM_LIMITS,
    "object": keywords.PROPERTY_LIMITS,
    "integer": _VALUE_LIMITS,
    "number": _VALUE_LIMITS,
}
# Groups of keywords, with the types that they apply to. Each group can only refuse
# values, but what a changed one refuses cannot be told.
_RESTRICTIONS = {
    ("pattern",): ("string",),
    ("format",): ("string", "integer", "number"),
    ("not",): analysis.JSON_TYPES,
    ("if", "then", "else"): analysis.JSON_TYPES,
    ("contains", "minContains", "maxContains"): ("array",),
    ("unevaluatedItems",): ("array",),
    ("propertyNames",): ("object",),
    ("dependentRequired",): ("object",),
    ("dependentSchemas",): ("object",),
    ("unevaluatedProperties",): ("object",),
}
# A change to any other keyword is reported as breaking.
_UNDERSTOOD = set(keywords.LIMITS).union(
    *_RESTRICTIONS,
    ("$ref", "$anchor", "allOf", *keywords.UNIONS),
    ("type", "enum", "const", "default", "items", "uniqueItems"),
    ("properties", "required", "additionalProperties", "readOnly", "writeOnly"),
)


class _Bound(NamedTuple):
    tightness: tuple[float, bool]
    """Greater for a bound that allows less: its signed limit, and if it is exclusive."""
    text: str


def compare_enumerations(
    old: frozenset[str] | None, new: frozenset[str] | None
) -> Iterator[Difference]:
    """Compare two sets of allowed values, where None allows every value."""
    if old is None and new is not None:
        yield Difference(NARROWED, f"must now be one of {list_values(new)}")
    elif new is None and old is not None:
        yield Difference(WIDENED, f"is no longer limited to {list_values(old)}")
    elif old is not None and new is not None:
        if new - old:
            yield Difference(WIDENED, f"may now also be {list_values(new - old)}")
        if old - new:
            yield Difference(NARROWED, f"can no longer be {list_values(old - new)}")


def compare(old: Branch, new: Branch, json_type: str) -> Iterator[Difference]:
    """Compare the limits, defaults and other constraints for values of one type."""
    for keyword in _LIMITS_BY_TYPE.get(json_type, ()):
        was, now = _bound(old, keyword, json_type), _bound(new, keyword, json_type)
        if was.tightness != now.tightness:
            effect = NARROWED if now.tightness > was.tightness else WIDENED
            yield Difference(effect, f"{keyword} changes from {was.text} to {now.text}")
    if json_type in ("integer", "number"):
        yield from _compare_multiples(
            old.values("multipleOf"), new.values("multipleOf")
        )
    is_unique = any(new.values("uniqueItems"))
    if json_type == "array" and is_unique != any(old.values("uniqueItems")):
        if is_unique:
            yield Difference(NARROWED, "its items must now be unique")
        else:
            yield Difference(WIDENED, "its items must no longer be unique")
    yield from _compare_defaults(old, new)
    yield from _compare_restrictions(old, new, json_type)


def _bound(branch: Branch, keyword: str, json_type: str) -> _Bound:
    """The tightest of a branch's lower bounds, or of its upper ones."""
    sign = 1 if keyword.startswith("min") else -1
    is_least_count = sign == 1 and keyword not in _VALUE_LIMITS
    bounds = [_Bound((0 if is_least_count else -math.inf, False), "none")]
    for limit in branch.values(keyword):
        bounds.append(_Bound((sign * limit, False), str(limit)))
    for limit in branch.values(f"exclusive{keyword.title()}"):
        bounds.append(_Bound((sign * limit, True), f"{limit} (exclusive)"))
    tightest = max(bounds)
    limit, is_exclusive = tightest.tightness
    if json_type == "integer" and limit != -math.inf:  # Above 0 is the same as from 1.
        limit = math.floor(limit) + 1 if is_exclusive else math.ceil(limit)
        return _Bound((limit, False), tightest.text)
    return tightest


def _compare_multiples(old: list[float], new: list[float]) -> Iterator[Difference]:
    def implies(some: list[float], others: list[float]) -> bool:
        exact = [Fraction(str(each)) for each in some]
        return all(any(e % Fraction(str(o)) == 0 for e in exact) for o in others)

    effect = effect_of(narrowed=not implies(old, new), widened=not implies(new, old))
    if effect:
        was, now = (list_values(map(str, each)) or "none" for each in (old, new))
        yield Difference(effect, f"multipleOf changes from {was} to {now}")


def _compare_defaults(old: Branch, new: Branch) -> Iterator[Difference]:
    was, now = (
        [canonical_json(v) for v in b.values("default")[:1]] for b in (old, new)
    )
    if now and not was:
        yield Difference(HARMLESS, f"now has the default {list_values(now)}")
    elif was != now:
        change = f"from {list_values(was)} to {list_values(now) or 'none'}"
        yield Difference(BREAKING, f"the default changes {change}")


def _compare_restrictions(
    old: Branch, new: Branch, json_type: str
) -> Iterator[Difference]:
    unknown = "changes, with an unknown effect"
    verbs = {NARROWED: "is added", WIDENED: "is removed", BREAKING: unknown}
    for group, types in _RESTRICTIONS.items():
        effect = _effect_of_group(old, new, group) if json_type in types else HARMLESS
        if effect:
            yield Difference(effect, f"{group[0]!r} {verbs[effect]}")
    present = {key for part in (*old.parts, *new.parts) for key in wire_keywords(part)}
    for keyword in sorted(present - _UNDERSTOOD):
        if _effect_of_group(old, new, (keyword,)):
            yield Difference(BREAKING, f"{keyword!r} {unknown}")


def _effect_of_group(old: Branch, new: Branch, group: tuple[str, ...]) -> Effect:
    """Judge keywords by their text alone: a new use narrows, and a lost one widens."""

    def has_all_uses(branch: Branch, other: Branch) -> bool:
        uses = [part for part in other.parts if group[0] in part]
        return all(
            any(
                all(are_alike(use, part, key) for key in group) for part in branch.parts
            )
            for use in uses
        )

    return effect_of(
        narrowed=not has_all_uses(old, new), widened=not has_all_uses(new, old)
    )
