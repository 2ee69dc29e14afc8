"""Finds what a reference names: by a file's path, an `$id`, an anchor or a pointer."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias
from urllib.parse import unquote, urljoin

from uhpkit_gen.openapi import drafts
from uhpkit_gen.openapi.documents import Document, Node, NodePath
from uhpkit_gen.openapi.references.files import SourceFiles

Location: TypeAlias = tuple[Document, NodePath]

_DATA_KEYS = ("const", "default", "enum", "example", "examples")
_MAPS_OF_NAMES = ("properties", "$defs", "definitions", "schemas", "responses")


def location(node: Node) -> Location:
    """What tells a value from every other, in any file."""
    return node.document, node.path


class Scope(NamedTuple):
    """What the `$id` and `$schema` around a value say about it."""

    resource: Node
    """The nearest schema with an `$id`, or else the file. A bare `#` names it."""
    base_uri: str
    dialect: str

    def enter(self, node: Node) -> "Scope":
        """The scope within a value that lies in this one."""
        scope = self
        if isinstance(node.get("$schema"), str) and "openapi" not in node:
            scope = scope._replace(dialect=drafts.identify(node.get("$schema")))
        identifier = node.get("$id")
        is_ignored = scope.dialect == drafts.DRAFT_7 and node.path and "$ref" in node
        if isinstance(identifier, str) and not is_ignored:
            address = identifier.partition("#")[0]
            if address:
                return Scope(node, _join(scope.base_uri, address), scope.dialect)
        return scope


@dataclass
class _Index:
    """The names that schemas give themselves, in the files that have been searched."""

    resources: dict[str, list[Node]] = field(default_factory=dict)
    anchors: dict[tuple[Location, str], list[Node]] = field(default_factory=dict)
    with_unevaluated_items: bool = False


class Locator:
    """Follows references among a document's files, and loads those that they name."""

    def __init__(self, files: SourceFiles) -> None:
        self._files = files
        self._file_scopes: dict[Document, Scope] = {}
        self._index = _Index()
        self._unsearched: list[Document] = []
        self._add_file(files.first, drafts.DRAFT_2020_12)

    def scope_around(self, node: Node) -> Scope:
        """The scope that a value lies in, before its own `$id` and `$schema`."""
        scope = self._file_scopes[node.document]
        ancestor = node.document.root
        for step in node.path:
            scope = scope.enter(ancestor)
            ancestor = ancestor / step
        return scope

    def locate(self, reference: str, scope: Scope) -> Node:
        """Find the value that a reference names, or raise LookupError with the reason."""
        address, _, fragment = reference.partition("#")
        resource = self._resource(address, scope) if address else scope.resource
        try:
            return self._within(resource, fragment)
        except LookupError:
            if address or not resource.path:
                raise
            # Tools that give each component an `$id` still write `#/components/...`.
            return self._within(resource.document.root, fragment)

    def anchors(self, resource: Location, name: str) -> list[Node]:
        """The schemas of a resource that declare an anchor."""
        return self._searched().anchors.get((resource, name), [])

    def has_unevaluated_items(self) -> bool:
        """Whether any file that has been loaded uses that keyword."""
        return self._searched().with_unevaluated_items

    def _resource(self, address: str, scope: Scope) -> Node:
        known = self._searched().resources.get(_join(scope.base_uri, address))
        if known:
            # Tools repeat a schema, with its `$id`, wherever it is used.
            if any(each.value != known[0].value for each in known[1:]):
                raise LookupError("names an $id that two schemas have; change one")
            return known[0]
        document = self._files.load(address, scope.resource.document)
        if document not in self._file_scopes:
            self._add_file(document, scope.dialect)
        return document.root

    def _within(self, resource: Node, fragment: str) -> Node:
        if unquote(fragment)[:1] in ("", "/"):
            node = resource.follow(fragment)
            if node.value is None:
                raise LookupError("leads to an empty file; fill it or correct it")
            return node
        found = self.anchors(location(resource), unquote(fragment))
        if len(found) > 1:
            raise LookupError("names an anchor that is declared twice; rename one")
        if not found:
            raise LookupError("leads nowhere; declare that $anchor or correct it")
        return found[0]

    def _add_file(self, document: Document, referrer_dialect: str) -> None:
        root = document.root
        uri = self._files.paths[document].as_uri()
        dialect = referrer_dialect
        if "openapi" in root:
            uri = _join(uri, str(root.get("$self", "")))
            dialect = drafts.identify(
                root.get("jsonSchemaDialect", drafts.DRAFT_2020_12)
            )
        self._file_scopes[document] = Scope(root, uri, dialect)
        self._unsearched.append(document)

    def _searched(self) -> _Index:
        """The index of all loaded files. Most documents never need it."""
        while self._unsearched:
            document = self._unsearched.pop()
            scope = self._file_scopes[document]
            self._index.resources.setdefault(scope.base_uri, []).append(document.root)
            self._search(document.root, scope)
        return self._index

    def _search(self, node: Node, outer: Scope) -> None:
        scope = outer.enter(node)
        if scope.resource is not outer.resource:
            self._index.resources.setdefault(scope.base_uri, []).append(node)
        for name in _anchor_names(node, scope.dialect):
            key = (location(scope.resource), name)
            self._index.anchors.setdefault(key, []).append(node)
        if "unevaluatedItems" in node:
            self._index.with_unevaluated_items = True
        for child in _possible_schemas(node):
            self._search(child, scope)


def _anchor_names(node: Node, dialect: str) -> set[str]:
    identifier = node.get("$id")
    names = [identifier.partition("#")[2]] if isinstance(identifier, str) else []
    if dialect != drafts.DRAFT_7:
        names += [node.get("$anchor"), node.get("$dynamicAnchor")]
    return {name for name in names if name and isinstance(name, str)}


def _possible_schemas(node: Node) -> Iterator[Node]:
    """The children that are not data. Only references say what another file holds."""
    holds_names = bool(node.path) and node.path[-1] in _MAPS_OF_NAMES
    members = (c for key, c in node.members() if holds_names or key not in _DATA_KEYS)
    for child in (*members, *node.elements()):
        if isinstance(child.value, dict | list):
            yield child


def _join(base: str, address: str) -> str:
    try:
        return urljoin(base, address)
    except ValueError:
        return address
