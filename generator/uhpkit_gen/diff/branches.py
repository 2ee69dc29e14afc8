"""Expands a schema's unions into branches, and pairs the branches of two versions.

Branches do not depend on how a schema was split among `$ref`, `allOf` and unions.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

from uhpkit_gen.diff.equivalence import Pairing, are_alike, canonical_json, pair_up
from uhpkit_gen.openapi import analysis, keywords, patterns
from uhpkit_gen.openapi.documents import Node, NodePath

MAX_BRANCHES = 256
MAX_UNIONS = 64

_FINITE_TYPES = {"boolean": frozenset(("true", "false")), "null": frozenset(["null"])}


@dataclass(frozen=True, eq=False)
class Branch:
    """One way to satisfy a schema, with one member chosen from each of its unions."""

    parts: Sequence[Node]
    """All the schemas that then apply."""
    members: Sequence[Node]
    """The members that were chosen or, with no union, the schemas themselves."""

    def nodes(self, keyword: str) -> list[Node]:
        """A keyword's node in each part that has it."""
        return [part / keyword for part in self.parts if keyword in part]

    def values(self, keyword: str) -> list[Any]:
        """A keyword's value in each part that has it."""
        return [part.get(keyword) for part in self.parts if keyword in part]

    @property
    def types(self) -> set[str]:
        """The JSON types that a value can have."""
        if any(part.value is False for part in self.parts):
            return set()
        declared = analysis.declared_types(*self.parts)
        return {each for each in declared if self.enumeration(each) != frozenset()}

    def enumeration(self, json_type: str) -> frozenset[str] | None:
        """The values of one type that are allowed, as JSON, or None if all are."""
        allowed = _FINITE_TYPES.get(json_type)
        for listed in (analysis.closed_values([part]) for part in self.parts):
            if listed is not None:
                of_type = (v for v in listed if analysis.type_of(v) == json_type)
                own = frozenset(map(canonical_json, of_type))
                allowed = own if allowed is None else allowed & own
        return allowed

    @property
    def required(self) -> set[str]:
        return {key for keys in self.values("required") for key in keys}

    @cached_property
    def properties(self) -> dict[str, list[Node]]:
        """The schemas of each key that is named or required, the most specific first."""
        found: dict[str, list[Node]] = {key: [] for key in sorted(self.required)}
        for part in _bases_first(self.parts):
            for key, schema in (part / "properties").members():
                found.setdefault(key, []).insert(0, schema)
        return found

    @property
    def is_unknown(self) -> bool:
        """Whether this is the member of a union that takes the tags of later versions."""
        schemas = (each for listed in self.properties.values() for each in listed)
        return any(each.get("x-uhp-unknown") for each in schemas)

    def additional_properties(self, key: str | None = None) -> list[Node]:
        """The schemas that apply to a key by a pattern, or in parts that do not name it."""
        found = []
        for part in self.parts:
            matching = [
                schema
                for pattern, schema in (part / "patternProperties").members()
                if key is not None and re.search(patterns.to_python(pattern), key)
            ]
            is_named = bool(matching) or key in part.get("properties", ())
            if "additionalProperties" in part and not is_named:
                matching.append(part / "additionalProperties")
            found += matching
        return found

    @property
    def pattern_properties(self) -> dict[str, list[Node]]:
        """The schemas of the keys that match each pattern."""
        found: dict[str, list[Node]] = {}
        for patterned in self.nodes("patternProperties"):
            for pattern, schema in patterned.members():
                found.setdefault(pattern, []).append(schema)
        return found

    def item_schemas(self, index: int) -> list[Node]:
        """The schemas of an array's item at one position."""
        found = []
        for part in self.parts:
            if index < len(part.get("prefixItems", ())):
                found.append(part / "prefixItems" / index)
            elif "items" in part:
                found.append(part / "items")
        return found

    @cached_property
    def tags(self) -> dict[str, str]:
        """The properties that can have only one value, with that value as JSON."""
        found = {}
        for key, schemas in self.properties.items():
            values = analysis.closed_values(analysis.all_of(*schemas)) or ()
            if len(values) == 1:
                found[key] = canonical_json(values[0])
        return found

    @property
    def references(self) -> list[str]:
        """The members' references, if they tell it from the others of an inner union."""
        found = [each.get("$ref") for each in self.members if "$ref" in each]
        return found if "$ref" in self.members[-1] else []

    def describe(self, json_type: str) -> str:
        """Name the branch for a message, by its reference or else by its tag."""
        names = [each.target().path[-1] for each in self.members if "$ref" in each]
        tags = [f"{key} = {value}" for key, value in self.tags.items()]
        return f"one form of {json_type} ({(names or tags or ['unnamed'])[-1]})"


def _bases_first(parts: Sequence[Node]) -> list[Node]:
    """Put each schema after those that it extends, as a model's fields are."""
    ordered = []
    seen: set[NodePath] = set()

    def visit(part: Node) -> None:
        if part.path not in seen:
            seen.add(part.path)
            bases = [part.target()] if "$ref" in part else []
            for base in bases + (part / "allOf").elements():
                visit(base)
            ordered.append(part)

    for part in parts:
        visit(part)
    return ordered


def expand(schemas: Sequence[Node]) -> list[Branch] | None:
    """List every way to satisfy all the schemas, or return None if there are too many."""

    def choose(members: list[Node], decided: set[NodePath]) -> Iterator[Branch | None]:
        parts = analysis.all_of(*schemas, *members)
        unions = (p / key for p in parts for key in keywords.UNIONS if key in p)
        union = next((each for each in unions if each.path not in decided), None)
        if len(decided) > MAX_UNIONS:
            yield None
        elif union:
            for member in union.elements():
                yield from choose([*members, member], decided | {union.path})
        else:
            yield Branch(parts, members or schemas)

    found: list[Branch] = []
    for branch in choose([], set()):
        if branch is None or len(found) == MAX_BRANCHES:
            return None
        found.append(branch)
    return found


def by_type(branches: list[Branch]) -> dict[str, list[Branch]]:
    """Group branches under each type that they allow, in the types' usual order."""
    found: dict[str, list[Branch]] = {each: [] for each in analysis.JSON_TYPES}
    for branch in branches:
        for json_type in branch.types:
            found[json_type].append(branch)
    return {json_type: members for json_type, members in found.items() if members}


def enumeration(branches: list[Branch], json_type: str) -> frozenset[str] | None:
    """The values of one type that any of the branches allows, or None if all are."""
    lists = [each.enumeration(json_type) for each in branches]
    return None if None in lists else frozenset().union(*filter(None, lists))


def common_parts(branches: list[Branch]) -> Branch:
    """A branch of only the parts that all the branches have."""
    paths = set.intersection(*({part.path for part in b.parts} for b in branches))
    return Branch([part for part in branches[0].parts if part.path in paths], ())


def are_exclusive(branches: list[Branch]) -> bool:
    """Whether a value could be refused for fitting two of the branches."""
    tags = {canonical_json(each.tags) for each in branches if each.tags}
    are_disjoint = len(tags) == len(branches)
    in_one_of = (each.members[-1].path[-2:-1] == ("oneOf",) for each in branches)
    return not are_disjoint and any(in_one_of)


def _have_same_members(old: Branch, new: Branch) -> bool:
    """Whether each member has the same reference as the one in its place, or is alike."""
    return len(old.members) == len(new.members) and all(
        ours.value == theirs.value if "$ref" in ours else are_alike(ours, theirs)
        for ours, theirs in zip(old.members, new.members, strict=True)
    )


def _have_alike_members(old: Branch, new: Branch) -> bool:
    return len(old.members) == len(new.members) > 1 and all(
        any(are_alike(ours, theirs) for theirs in new.members) for ours in old.members
    )


# From the surest sign that two branches are the same one, to the weakest.
_LIKENESS_TESTS: Sequence[Callable[[Branch, Branch], bool]] = (
    _have_same_members,
    _have_alike_members,
    lambda a, b: bool(a.references) and a.references == b.references,
    lambda a, b: are_alike(a.members[-1], b.members[-1]),
    lambda a, b: bool(a.tags) and a.tags == b.tags,
    lambda a, b: bool(a.required) and a.required == b.required and a.tags == b.tags,
)


def pair_branches(old: list[Branch], new: list[Branch]) -> Pairing[Branch]:
    """Find which branch of the new schema each branch of the old one became."""
    # A missing schema has one branch, with no member to recognise it by.
    is_recognisable = all(each.members for each in old + new)
    pairing = pair_up(old, new, _LIKENESS_TESTS if is_recognisable else ())
    if not pairing.pairs and 1 in (len(old), len(new)):
        # One branch is split into several, or the reverse.
        return Pairing(list(product(old, new)), [], [])
    return pairing
