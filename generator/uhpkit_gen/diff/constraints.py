"""Compares what two branches say about a value itself, apart from its members."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from uhpkit_gen.diff import changes
from uhpkit_gen.diff.branches import Branch
from uhpkit_gen.diff.changes import (
    BREAKING,
    EDITORIAL,
    HARMLESS,
    NARROWED,
    WIDENED,
    list_values,
)
from uhpkit_gen.diff.equivalence import are_alike, canonical_json
from uhpkit_gen.errors import shorten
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
    ("not",): analysis.JSON_TYPES,
    ("then", "if"): analysis.JSON_TYPES,
    ("else", "if"): analysis.JSON_TYPES,
    ("contains",): ("array",),
    ("unevaluatedItems",): ("array",),
    ("propertyNames",): ("object",),
    ("dependentRequired",): ("object",),
    ("dependentSchemas",): ("object",),
    ("unevaluatedProperties",): ("object",),
}
_LABELS = {
    "string": ("format", "contentMediaType", "contentEncoding"),
    "integer": ("format",),
    "number": ("format",),
}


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
    """Compare the limits and other constraints for values of one type."""
    limits: tuple[str, ...] = _LIMITS_BY_TYPE.get(json_type, ())
    if json_type == "array" and old.values("contains") and new.values("contains"):
        limits += ("minContains", "maxContains")
    for keyword in limits:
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
    yield from _compare_restrictions(old, new, json_type)


def _bound(branch: Branch, keyword: str, json_type: str) -> _Bound:
    """The tightest of a branch's lower bounds, or of its upper ones."""
    sign = 1 if keyword.startswith("min") else -1
    is_least_count = sign == 1 and keyword not in _VALUE_LIMITS
    bounds = [_Bound((0 if is_least_count else -math.inf, False), "none")]
    usual = [1] if keyword == "minContains" else []
    for limit in branch.values(keyword) or usual:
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


def compare_labels(old: Branch, new: Branch, json_type: str) -> Iterator[str]:
    """The keywords that changed among those that say what a text or a number stands for."""
    for keyword in _LABELS.get(json_type, ()):
        if set(old.values(keyword)) != set(new.values(keyword)):
            yield keyword


def compare_defaults(old: Branch, new: Branch) -> _Differences:
    """Compare what an absent value reads as."""
    if _written_default(old) == _written_default(new):
        return
    was, now = _usable_default(old), _usable_default(new)
    if was == now:
        yield EDITORIAL, "a default that is not used changes"
    elif was is None:
        yield HARMLESS, f"now has the default {shorten(str(now))}"
    else:
        message = f"the default changes from {shorten(was)} to {shorten(now or 'none')}"
        yield BREAKING, message


def _written_default(branch: Branch) -> str:
    return canonical_json(next(iter(branch.values("default")), None))


def _usable_default(branch: Branch) -> str | None:
    """The default as JSON, unless it is null or breaks its schema."""
    # Its library takes longer to load than most comparisons take to run.
    from uhpkit_gen.ir.defaults import field_default

    owner = next((part for part in branch.parts if "default" in part), None)
    value = field_default(owner) if owner else None
    return None if value is None else canonical_json(value)


def _compare_restrictions(old: Branch, new: Branch, json_type: str) -> _Differences:
    """Judge keywords by their text alone: a new use narrows, and a lost one widens."""
    for group, types in _RESTRICTIONS.items():
        # An unknown member's `not` only follows the tags of the other members.
        is_derived = group == ("not",) and any(new.values("x-uhp-unknown"))
        if json_type not in types or is_derived:
            continue
        is_added, is_removed = _uses_more(new, old, group), _uses_more(old, new, group)
        if is_added and is_removed:
            yield BREAKING, f"{group[0]!r} changes, with an unknown effect"
        elif is_added:
            yield NARROWED, f"{group[0]!r} is added"
        elif is_removed:
            yield WIDENED, f"{group[0]!r} is removed"


def _uses_more(branch: Branch, other: Branch, group: tuple[str, ...]) -> bool:
    """Whether a branch uses a group of keywords in a way that the other does not."""
    return not all(
        any(all(are_alike(use, part, key) for key in group) for part in other.parts)
        for use in branch.parts
        if group[0] in use
    )
