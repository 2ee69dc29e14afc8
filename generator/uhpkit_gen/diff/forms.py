"""A schema in a form that does not depend on how it was written."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from uhpkit_gen import analysis, structure
from uhpkit_gen.documents import Node, Steps

MAX_BRANCHES = 256
MAX_UNIONS = 64
UNIONS = ("anyOf", "oneOf")
_SILENT = structure.PROSE | {"$defs", "definitions", "$schema", "$id", "deprecated"}


@dataclass(frozen=True, eq=False)
class Branch:
    """One way to satisfy a schema."""

    parts: Sequence[Node]
    """All that apply."""
    members: Sequence[Node]
    """The members of unions that were chosen."""

    def stated(self, keyword: str) -> list[Node]:
        return [part / keyword for part in self.parts if keyword in part]

    def numbers(self, keyword: str) -> list[Any]:
        return [each.value for each in self.stated(keyword)]

    @property
    def kinds(self) -> frozenset[str]:
        kinds = analysis.ALL_KINDS
        for part in self.parts:
            kinds &= analysis.declared_kinds(part) if part.value is not False else set()
        return frozenset(k for k in kinds if self.values(k) != frozenset())

    def values(self, kind: str) -> frozenset[str] | None:
        """The listed values of one kind, as JSON; None if any is allowed."""
        every = {"boolean": ("true", "false"), "null": ("null",)}.get(kind)
        allowed = frozenset(every) if every else None
        for listed in map(analysis.listed_values, self.parts):
            if listed is not None:
                own = frozenset(text(v) for v in listed if analysis.kind_of(v) == kind)
                allowed = own if allowed is None else allowed & own
        return allowed

    @property
    def required(self) -> set[str]:
        return {key for each in self.stated("required") for key in each.value}

    @property
    def properties(self) -> dict[str, list[Node]]:
        found: dict[str, list[Node]] = {key: [] for key in sorted(self.required)}
        for properties in self.stated("properties"):
            for key, schema in properties.members():
                found.setdefault(key, []).append(schema)
        return found

    def others(self, key: str | None = None) -> list[Node]:
        """What applies to a key through not being named."""
        return [
            part / "additionalProperties"
            for part in self.parts
            if "additionalProperties" in part and key not in part.get("properties", ())
        ]

    @property
    def tags(self) -> dict[str, str]:
        """The properties that have a single value."""
        found: dict[str, str] = {}
        for key, schemas in self.properties.items():
            values = analysis.closed_values(analysis.conjuncts(*schemas)) or ()
            found |= {key: text(values[0])} if len(values) == 1 else {}
        return found


def text(value: object) -> str:
    whole = int(value) if isinstance(value, float) and value.is_integer() else value
    return json.dumps(whole, sort_keys=True, ensure_ascii=False)


def branches(schemas: Sequence[Node]) -> list[Branch] | None:
    """None if there are too many."""

    def expand(members: list[Node], spent: set[Steps]) -> Iterator[Branch | None]:
        parts = analysis.conjuncts(*schemas, *members)
        unions = (part / key for part in parts for key in UNIONS if key in part)
        if len(spent) > MAX_UNIONS:
            yield None
        elif union := next((each for each in unions if each.path not in spent), None):
            for member in union.elements():
                yield from expand([*members, member], spent | {union.path})
        else:
            yield Branch(parts, members or schemas)

    found: list[Branch] = []
    for branch in expand([], set()):
        if branch is None or len(found) == MAX_BRANCHES:
            return None
        found.append(branch)
    return found


def has_flag(schemas: Sequence[Node], keyword: str) -> bool:
    return any(part.get(keyword) is True for part in analysis.conjuncts(*schemas))


def keywords(schema: Node) -> set[str]:
    """Those that may mean something on the wire."""
    present = {key for key, _ in schema.members() if not key.startswith("x-")}
    return present - _SILENT - set(structure.junk_keys(schema))


def identity(schemas: Sequence[Node]) -> tuple[Steps, ...]:
    """The same for every reference to one schema."""
    parts = analysis.conjuncts(*schemas)
    return tuple(p.path for p in parts if p.value is False or keywords(p) - {"$ref"})


def same(old: Node, new: Node, keyword: str | None = None) -> bool:
    """Whether two schemas, or one keyword of each, are written alike but for prose."""
    pending, seen = [(old, new, keyword)], set()
    for left, right, only in pending:
        pair = [each if only else _behind_references(each) for each in (left, right)]
        if (key := (pair[0].path, pair[1].path, only)) in seen:
            continue
        seen.add(key)
        outlines = [_outline(each, only) for each in pair]
        if outlines[0].keys() != outlines[1].keys():
            return False
        for step, ours in outlines[0].items():
            theirs = outlines[1][step]
            if isinstance(ours, Node) and isinstance(theirs, Node):
                pending.append((ours, theirs, None))
            elif ours != theirs:
                return False
    return True


def _behind_references(schema: Node) -> Node:
    while keywords(schema) == {"$ref"}:
        schema = schema.target()
    return schema


def _outline(schema: Node, only: str | None) -> dict[Steps, object]:
    """Its subschemas and its other values, by their paths within it."""
    wanted = keywords(schema) if only is None else keywords(schema) & {only}
    found: dict[Steps, object] = {(): schema.value is False}
    for _, child in structure.children("schema", schema):
        if (steps := child.path[len(schema.path) :])[0] in wanted:
            found[steps] = child
    for key in wanted - {steps[0] for steps in found if steps}:
        value = schema.get(key)
        is_set = key in ("required", "enum", "type") and isinstance(value, list)
        found[key,] = sorted(map(text, value)) if is_set else text(value)
    return found | ({("$ref",): schema.target()} if "$ref" in wanted else {})
