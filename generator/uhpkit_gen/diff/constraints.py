"""Compares what two branches say about a value itself, apart from its members."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import TypeAlias

from uhpkit_gen import analysis, structure
from uhpkit_gen.diff import forms
from uhpkit_gen.diff.changes import BREAKING, HARMLESS, NARROWED, WIDENED, Side
from uhpkit_gen.diff.forms import Branch
from uhpkit_gen.problems import brief

Findings: TypeAlias = Iterator[tuple[Side, str]]

_NUMBERS = ("minimum", "maximum")
_LIMITS = {
    "string": ("minLength", "maxLength"),
    "array": ("minItems", "maxItems"),
    "object": ("minProperties", "maxProperties"),
    "integer": _NUMBERS,
    "number": _NUMBERS,
}
# Each can only refuse values, but what a changed one refuses cannot be told.
_RESTRICTIONS = {
    ("pattern",): ("string",),
    ("format",): ("string", "integer", "number"),
    ("not",): analysis.KINDS,
    ("if", "then", "else"): analysis.KINDS,
    ("contains", "minContains", "maxContains"): ("array",),
    ("unevaluatedItems",): ("array",),
    ("propertyNames",): ("object",),
    ("dependentRequired",): ("object",),
    ("dependentSchemas",): ("object",),
    ("unevaluatedProperties",): ("object",),
}
_UNDERSTOOD = {
    *structure.LIMITS,
    *(keyword for group in _RESTRICTIONS for keyword in group),
    *("$ref", "$anchor", "allOf", *forms.UNIONS, "type", "enum", "const", "default"),
    *("properties", "required", "additionalProperties", "readOnly", "writeOnly"),
    *("items", "uniqueItems"),
}


def listing(values: Iterable[str]) -> str:
    return brief(", ".join(sorted(values)), 400)


def values(old: frozenset[str] | None, new: frozenset[str] | None) -> Findings:
    if old is None and new is not None:
        yield NARROWED, f"must now be one of {listing(new)}"
    elif new is None and old is not None:
        yield WIDENED, f"is no longer limited to {listing(old)}"
    elif old is not None and new is not None:
        if new - old:
            yield WIDENED, f"may now also be {listing(new - old)}"
        if old - new:
            yield NARROWED, f"can no longer be {listing(old - new)}"


def compare(old: Branch, new: Branch, kind: str) -> Findings:
    for keyword in _LIMITS.get(kind, ()):
        (before, was), (after, now) = (_bound(b, keyword, kind) for b in (old, new))
        if before != after:
            effect = NARROWED if after > before else WIDENED
            yield effect, f"{keyword} changes from {was} to {now}"
    if kind in ("integer", "number"):
        yield from _multiples(old.numbers("multipleOf"), new.numbers("multipleOf"))
    were_unique, are_unique = (any(b.numbers("uniqueItems")) for b in (old, new))
    if kind == "array" and were_unique != are_unique:
        effect, when = (NARROWED, "now") if are_unique else (WIDENED, "no longer")
        yield effect, f"its items must {when} be unique"
    yield from _default(old, new)
    for group, kinds in _RESTRICTIONS.items():
        if kind in kinds and (effect := _opaque(old, new, group)):
            verb = {NARROWED: "is added", WIDENED: "is removed"}.get(effect)
            yield effect, f"{group[0]!r} {verb or 'changes, with an unknown effect'}"
    present = {key for part in (*old.parts, *new.parts) for key in forms.keywords(part)}
    for keyword in sorted(present - _UNDERSTOOD):
        if _opaque(old, new, (keyword,)):
            yield BREAKING, f"{keyword!r} changes, with an unknown effect"


def _bound(branch: Branch, keyword: str, kind: str) -> tuple[tuple[float, bool], str]:
    """The tightest bound, as a key that grows with tightness, and in words."""
    sign = 1 if keyword.startswith("min") else -1
    is_count = sign == 1 and keyword not in _NUMBERS
    found = [((0 if is_count else -math.inf, False), "none")]
    found += [((sign * each, False), str(each)) for each in branch.numbers(keyword)]
    for each in branch.numbers(f"exclusive{keyword.title()}"):
        found.append(((sign * each, True), f"{each} (exclusive)"))
    (limit, is_exclusive), words = max(found)
    if kind == "integer" and limit != -math.inf:  # Above 0 is the same as from 1.
        limit = math.floor(limit) + 1 if is_exclusive else math.ceil(limit)
        return (limit, False), words
    return (limit, is_exclusive), words


def _multiples(old: list[float], new: list[float]) -> Findings:
    def implies(some: list[float], others: list[float]) -> bool:
        exact = [Fraction(str(each)) for each in some]
        return all(any(e % Fraction(str(o)) == 0 for e in exact) for o in others)

    effect = HARMLESS if implies(old, new) else NARROWED
    if effect := effect | (HARMLESS if implies(new, old) else WIDENED):
        was, now = (listing(map(str, each)) or "none" for each in (old, new))
        yield effect, f"multipleOf changes from {was} to {now}"


def _default(old: Branch, new: Branch) -> Findings:
    was, now = (list(map(forms.text, b.numbers("default")[:1])) for b in (old, new))
    if now and not was:
        yield HARMLESS, f"now has the default {listing(now)}"
    elif was != now:
        message = f"the default changes from {listing(was)} to {listing(now) or 'none'}"
        yield BREAKING, message


def _opaque(old: Branch, new: Branch, group: tuple[str, ...]) -> Side:
    def has_more(ours: Branch, theirs: Branch) -> bool:
        return any(
            not any(
                all(forms.same(part, other, keyword) for keyword in group)
                for other in theirs.parts
            )
            for part in ours.parts
            if group[0] in part
        )

    added = NARROWED if has_more(new, old) else HARMLESS
    return added | (WIDENED if has_more(old, new) else HARMLESS)
