"""Compares what documents say without constraining anything: prose, examples, extensions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress

from uhpkit_gen.diff import extensions, servers
from uhpkit_gen.diff.changes import HARMLESS, Location, SpecChange, list_values
from uhpkit_gen.diff.equivalence import (
    WIRE_KEYWORDS,
    are_alike,
    canonical_json,
    pair_up,
)
from uhpkit_gen.errors import SpecError
from uhpkit_gen.openapi import analysis, keywords, structure
from uhpkit_gen.openapi.documents import Document, Node, NodePath, pointer
from uhpkit_gen.openapi.structure import NodeKind

_ANNOTATIONS = keywords.PROSE.union(
    ("deprecated", "tags", "info", "servers", "$id"),
    ("allowEmptyValue", "flows", "bearerFormat", "openIdConnectUrl"),
)
# Of a schema's keys, all but these are annotations, known to us or not.
_NOT_ANNOTATIONS = WIRE_KEYWORDS.union(("$schema", "$anchor", "$defs", "definitions"))
_COMPARED_ELSEWHERE = (
    ("document", "tags"),
    ("operation", "servers"),
    ("path", "servers"),
)
# From the surest sign that two members of a list are the same one, to the weakest.
_LIKENESS_TESTS: Sequence[Callable[[Node, Node], bool]] = (
    lambda a, b: a.value == b.value,
    are_alike,
    lambda a, b: a.get("type") == b.get("type")
    and set(a.get("properties", ())) == set(b.get("properties", ())),
)


def compare(
    old: Document,
    new: Document,
    locations: Mapping[NodePath, Location],
) -> Iterator[SpecChange]:
    """Report each changed annotation, at its node's entry in `locations` if it has one."""
    for kind, before, after in _counterparts(old, new):
        subject = f"tag {after.get('name')}" if kind == "tag" else pointer(after.path)
        where = locations.get(after.path) or Location("Document", subject)
        keys = dict(before.members()) | dict(after.members())
        if kind == "schema" and before.get("x-uhp-open") and after.get("x-uhp-open"):
            keys.pop("examples", None)
            yield from _compare_open_enums(before, after, where)
        for key in keys:
            if _is_annotation(kind, key) and before.get(key) != after.get(key):
                yield from _describe(kind, key, before / key, after / key, where)


def _is_annotation(kind: NodeKind, key: str) -> bool:
    if kind == "schema":
        return key not in _NOT_ANNOTATIONS
    is_extension = key.startswith("x-") and not extensions.is_compared(kind, key)
    return is_extension or key in _ANNOTATIONS


def _compare_open_enums(old: Node, new: Node, where: Location) -> Iterator[SpecChange]:
    """Compare the values that an open enum lists, which are only the known ones."""
    before, after = (
        set(
            map(
                canonical_json, analysis.listed_values(each) or each.get("examples", ())
            )
        )
        for each in (old, new)
    )
    if after - before:
        added = list_values(after - before)
        yield where.change(HARMLESS, f"the known values now include {added}")
    if before - after:
        lost = list_values(before - after)
        yield where.editorial(f"the known values no longer include {lost}")


def _counterparts(
    old: Document, new: Document
) -> Iterator[tuple[NodeKind, Node, Node]]:
    """The nodes that stand for the same thing in both documents, parents first."""
    root_kind: NodeKind = "document" if new.is_openapi else "schema"
    pending = [(root_kind, old.root, new.root)]
    seen = set()
    for kind, before, after in pending:
        if before.get("$ref") != after.get("$ref"):  # Inlined, extracted or renamed.
            before, after = _behind_reference(before), _behind_reference(after)
        if (before.path, after.path) in seen:
            continue
        seen.add((before.path, after.path))
        yield kind, before, after
        old_children = _children(kind, before)
        for (child_kind, name), nodes in _children(kind, after).items():
            old_nodes = old_children.get((child_kind, name), [])
            pairing = pair_up(old_nodes, nodes, _LIKENESS_TESTS)
            pending += [(child_kind, *pair) for pair in pairing.pairs]


def _behind_reference(node: Node) -> Node:
    with suppress(SpecError):
        if "$ref" in node and len(node.value) == 1:
            return node.resolved()
    return node


def _children(
    kind: NodeKind, node: Node
) -> dict[tuple[NodeKind, NodePath], list[Node]]:
    """A node's children by kind and name. A union's members have none, and share an entry."""
    found: dict[tuple[NodeKind, NodePath], list[Node]] = {}
    for child_kind, child in structure.children(kind, node):
        name = child.path[len(node.path) :]
        if isinstance(name[-1], int) and name[0] != "prefixItems":
            own_name = [child.get(key) for key in ("name", "in", "$ref")]
            name = (name[0], canonical_json(own_name))
        found.setdefault((child_kind, name), []).append(child)
    return found


def _describe(
    kind: NodeKind, key: str, old: Node, new: Node, where: Location
) -> Iterator[SpecChange]:
    if (kind, key) == ("schema", "examples") and _added_identifiers(old, new):
        # UHP lists its error codes and its types of events only as examples.
        added = list_values(_added_identifiers(old, new))
        yield where.change(HARMLESS, f"the known values now include {added}")
    elif key == "info":
        where = Location("Document", "info")
        was, now = old.get("version"), new.get("version")
        if was != now:
            yield where.editorial(f"the version changes from {was} to {now}")
        if old.value | {"version": ""} != new.value | {"version": ""}:
            yield where.editorial("the text changes")
    elif key == "deprecated":
        yield where.editorial(f"is {'now' if new.value else 'no longer'} deprecated")
    elif (kind, key) == ("document", "servers"):
        if not servers.compare_base_paths(old.document, new.document):
            yield where.editorial("'servers' changes")
    elif (kind, key) not in _COMPARED_ELSEWHERE:
        yield where.editorial(f"{key!r} changes")


def _added_identifiers(old: Node, new: Node) -> set[str]:
    """What a list of identifiers has gained, if it has lost none."""
    before = {canonical_json(each.value) for each in old.elements()}
    after = {canonical_json(each.value) for each in new.elements()}
    are_identifiers = all(each.startswith('"') and " " not in each for each in after)
    is_extended = len(before) > 1 and before < after
    return after - before if are_identifiers and is_extended else set()
