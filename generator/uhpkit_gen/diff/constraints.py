"""Compares what two branches say about a value itself, apart from its members."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from uhpkit_gen.diff import changes
from uhpkit_gen.diff.branches import Branch
from uhpkit_gen.diff.changes import BREAKING, HARMLESS, NARROWED, WIDENED, list_values
from uhpkit_gen.diff.equivalence import are_alike, canonical_json, wire_keywords
from uhpkit_gen.openapi import analysis, keywords

_Differences: TypeAlias = Iterator[tuple[changes.Effect, str]]
"""The effect and the message of each change."""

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
) -> _Differences:
    """Compare two sets of allowed values, where None allows every value."""
    if old is None and new is not None:
        yield NARROWED, f"must now be one of {list_values(new)}"
    elif new is None and old is not None:
        yield WIDENED, f"is no longer limited to {list_values(old)}"
    elif old is not None and new is not None:
        if new - old:
            yield WIDENED, f"may now also be {list_values(new - old)}"
        if old - new:
            yield NARROWED, f"can no longer be {list_values(old - new)}"


def compare(old: Branch, new: Branch, json_type: str) -> _Differences:
    """Compare the limits, defaults and other constraints for values of one type."""
    for keyword in _LIMITS_BY_TYPE.get(json_type, ()):
        was, now = _bound(old, keyword, json_type), _bound(new, keyword, json_type)
        if was.tightness != now.tightness:
            effect = NARROWED if now.tightness > was.tightness else WIDENED
            yield effect, f"{keyword} changes from {was.text} to {now.text}"
    if json_type in ("integer", "number"):
        yield from _compare_multiples(old, new)
    is_unique = any(new.values("uniqueItems"))
    if json_type == "array" and is_unique != any(old.values("uniqueItems")):
        if is_unique:
            yield NARROWED, "its items must now be unique"
        else:
            yield WIDENED, "its items must no longer be unique"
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


def _compare_multiples(old: Branch, new: Branch) -> _Differences:
    def implies(some: list[float], others: list[float]) -> bool:
        exact = [Fraction(str(each)) for each in some]
        return all(any(e % Fraction(str(o)) == 0 for e in exact) for o in others)

    before, after = old.values("multipleOf"), new.values("multipleOf")
    narrowed, widened = not implies(before, after), not implies(after, before)
    if narrowed or widened:
        was, now = (list_values(map(str, each)) or "none" for each in (before, after))
        effect = changes.effect_of(narrowed=narrowed, widened=widened)
        yield effect, f"multipleOf changes from {was} to {now}"


def _compare_defaults(old: Branch, new: Branch) -> _Differences:
    was = [canonical_json(each) for each in old.values("default")[:1]]
    now = [canonical_json(each) for each in new.values("default")[:1]]
    if now and not was:
        yield HARMLESS, f"now has the default {list_values(now)}"
    elif was != now:
        message = f"the default changes from {list_values(was)}"
        yield BREAKING, f"{message} to {list_values(now) or 'none'}"


def _compare_restrictions(old: Branch, new: Branch, json_type: str) -> _Differences:
    """Judge keywords by their text alone: a new use narrows, and a lost one widens."""
    for group, types in _RESTRICTIONS.items():
        if json_type not in types:
            continue
        is_added, is_removed = _uses_more(new, old, group), _uses_more(old, new, group)
        if is_added and is_removed:
            yield BREAKING, f"{group[0]!r} changes, with an unknown effect"
        elif is_added:
            yield NARROWED, f"{group[0]!r} is added"
        elif is_removed:
            yield WIDENED, f"{group[0]!r} is removed"
    present = {key for part in (*old.parts, *new.parts) for key in wire_keywords(part)}
    for keyword in sorted(present - _UNDERSTOOD):
        if _uses_more(new, old, (keyword,)) or _uses_more(old, new, (keyword,)):
            yield BREAKING, f"{keyword!r} changes, with an unknown effect"


def _uses_more(branch: Branch, other: Branch, group: tuple[str, ...]) -> bool:
    """Whether a branch uses a group of keywords in a way that the other does not."""
    return not all(
        any(all(are_alike(use, part, key) for key in group) for part in other.parts)
        for use in branch.parts
        if group[0] in use
    )
