"""Tells the definitions in an overlay's update from its amendments, and compares them.

A definition could stand alone, as `{type: string}` could. An amendment, such as
`{maxLength: 5}`, means something only when it is merged into what is there. These
documents have not been validated yet.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from uhpkit_gen.errors import SpecError
from uhpkit_gen.openapi import analysis, keywords, overlays, structure
from uhpkit_gen.openapi.documents import Document, Node, NodePath
from uhpkit_gen.openapi.structure import NodeKind

_ERROR_CODES = ("x-uhp-errors",)
# For each kind of node, the keys of which one makes an update a definition.
_DEFINING_KEYS: Mapping[NodeKind | None, tuple[str, ...]] = {
    "schema": ("$ref", "type", *keywords.UNIONS),
    "parameter": ("$ref", "schema", "content"),
    "header": ("$ref", "schema", "content"),
    "body": ("$ref", "content"),
    "response": ("$ref", "content"),
    "scheme": ("$ref", "type"),
    "path": ("$ref",),
}
_NOUNS: Mapping[NodeKind | None, str] = {
    "body": "request body",
    "scheme": "security scheme",
    None: "error code",
}


def collisions(existing: Node, update: Node) -> Iterator[tuple[Node, Node]]:
    """Each child that is there already, with the child of the update that meets it."""
    for key, new in update.members():
        if key in existing:
            yield existing / key, new
    if existing.path[-1:] == ("parameters",) and isinstance(existing.value, list):
        for new in overlays.items_to_append(update):
            old = find_parameter(existing, new)
            if old:
                yield old, new


def find_parameter(parameters: Node, wanted: Node) -> Node | None:
    """The item of a list that has the same name and location as another."""

    def key(item: Node) -> tuple[str, str]:
        found = _behind_reference(item, parameters.document)
        location, name = str(found.get("in")), str(found.get("name"))
        return location, name.lower() if location == "header" else name

    return next((p for p in parameters.elements() if key(p) == key(wanted)), None)


def is_annotation(node: Node) -> bool:
    """Whether a node is prose or an extension, which an overlay may always replace."""
    key = node.path[-1] if node.path else None
    if not isinstance(key, str) or node.path == _ERROR_CODES:
        return False
    if node.path[:1] == _ERROR_CODES:
        return node.path[2:] == ("doc",)
    is_named_so = key in keywords.PROSE or key == "deprecated" or key.startswith("x-")
    # Under `properties`, say, these are names like any other.
    return is_named_so and _kind_of(node.document.at(node.path[:-1])) is not None


def is_definition(existing: Node, update: Node) -> bool:
    """Whether an update says all that a thing is, as it would for one that is not there."""
    if not isinstance(update.value, dict):
        return isinstance(update.value, bool) and _kind_of(existing) == "schema"
    if existing.path[:-1] == _ERROR_CODES:
        return "status" in update and "type" in update
    kind = _kind_of(existing)
    if kind == "operation":
        statuses = [status for status, _ in (update / "responses").members()]
        has_success = any(status.startswith("2") for status in statuses)
        return has_success or (bool(statuses) and "operationId" in update)
    if kind == "schema" and _lists_another_type(existing, update):
        return True
    return any(key in update for key in _DEFINING_KEYS.get(kind, ()))


def describe(node: Node) -> str:
    """Name a definition for a message, such as `the field 'branch'`."""
    kind, name = _kind_of(node), node.path[-1]
    if kind == "operation":
        return f"the operation {str(name).upper()} {node.path[-2]}"
    if kind == "parameter":
        name = _behind_reference(node, node.document).get("name", name)
    is_field = kind == "schema" and node.path[-2] == "properties"
    return f"the {'field' if is_field else _NOUNS.get(kind, kind)} {name!r}"


def differences(existing: Node, update: Node) -> Iterator[tuple[Node, Node]]:
    """Each place where an update says something new or different, apart from annotations."""
    if isinstance(existing.value, dict) and isinstance(update.value, dict):
        if existing.get("$ref") != update.get("$ref"):
            if "$ref" in update:
                update = _behind_reference(update, existing.document)
            existing = _behind_reference(existing, existing.document)
        for key, new in update.members():
            if not is_annotation(existing / key):
                yield from differences(existing / key, new)
    elif isinstance(existing.value, list) and isinstance(update.value, list):
        for new in update.elements():
            if all(any(differences(old, new)) for old in existing.elements()):
                yield existing, new
    elif not overlays.contains(existing, update):
        yield existing, update


def tightens(existing: Node, update: Node) -> bool:
    """Whether a value is a limit that is new, or stricter than the one that it replaces."""
    keyword, old, new = str(existing.path[-1]), existing.value, update.value
    if keyword in ("pattern", "multipleOf"):
        return old is None and isinstance(new, str | int | float)
    if keyword not in keywords.LIMITS or not isinstance(new, int | float):
        return False
    if not isinstance(old, int | float):
        return True
    return new > old if "min" in keyword.lower() else new < old


def list_paths(update: Node) -> Iterator[NodePath]:
    """The place of each outermost list in an update, and its own if it is a list's item."""
    if isinstance(update.value, list) or isinstance(update.path[-1], int):
        yield update.path
    else:
        for _, child in update.members():
            yield from list_paths(child)


def identities(document: Document) -> Iterator[tuple[NodePath, str, Node]]:
    """What must be unique: its scope, its description, and the node that has it."""
    with suppress(SpecError):  # Validation reports a reference that leads nowhere.
        for operation in structure.operations(document):
            node = operation.node
            yield (), f"the operation {operation.method} {operation.path_pattern}", node
            if "operationId" in node:
                name = node / "operationId"
                yield (), f"the operationId {name.value!r}", name
    for union in structure.named_schemas(document).values():
        members = (union / "oneOf").elements()
        open_keys = {
            key
            for member in members
            for key, schema in _properties(member)
            if schema.get("x-uhp-unknown")
        }
        for member in members:
            for key, tag in tags(member):
                if key in open_keys:
                    yield union.path, f"the {key} {tag!r}", member


def tags(member: Node) -> Iterator[tuple[str, str]]:
    """Each property that a union's member limits to listed texts, with each of them."""
    for key, schema in _properties(member):
        values = analysis.listed_values(schema)
        for value in values if isinstance(values, list) else ():
            if isinstance(value, str):
                yield key, value


def _properties(schema: Node) -> Iterator[tuple[str, Node]]:
    with suppress(SpecError):
        for part in analysis.all_of(schema):
            yield from (part / "properties").members()


def _lists_another_type(existing: Node, update: Node) -> bool:
    """Whether a schema with no `type` lists values that the existing one cannot have."""
    values, written = analysis.listed_values(update), existing.get("type")
    if not isinstance(values, list) or not isinstance(written, str):
        return False
    allowed = analysis.declared_types(existing)
    return any(analysis.type_of(value) not in allowed for value in values)


def _behind_reference(node: Node, document: Document) -> Node:
    """What a node refers to in a document, though the node may be an overlay's."""
    with suppress(LookupError, SpecError):
        if isinstance(node.get("$ref"), str):
            return document.resolve(node.get("$ref")).resolved()
    return node


def _kind_of(node: Node) -> NodeKind | None:
    """What a node is in its document, or None if it is a keyword or a mere container."""
    kind: NodeKind = "document" if node.document.is_openapi else "schema"
    current = node.document.root
    while current.path != node.path:
        on_the_way = (
            (child_kind, child)
            for child_kind, child in structure.children(kind, current)
            if node.path[: len(child.path)] == child.path
        )
        found = next(on_the_way, None)
        if found is None:
            return None
        kind, current = found
    return kind
