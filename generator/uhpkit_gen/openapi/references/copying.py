"""Copies the parts of a document's files for its bundle, and notes their references.

A copy is in JSON Schema 2020-12. It has in place whatever its file refers to where
OpenAPI has no component to refer to, such as an operation or a description.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

from uhpkit_gen.openapi import drafts, structure
from uhpkit_gen.openapi.documents import Node, NodePath
from uhpkit_gen.openapi.limits import MAX_COPIED_VALUES, MAX_DEPTH, TOO_DEEP
from uhpkit_gen.openapi.references import dynamic
from uhpkit_gen.openapi.references.files import SourceFiles
from uhpkit_gen.openapi.references.locating import Location, Locator, Scope, location
from uhpkit_gen.openapi.structure import NodeKind

_REFERABLE = structure.SECTIONS.keys() - {"path", "media"}
# Once every reference is a pointer, these would only mislead.
_IDENTIFIERS = ("$id", "$anchor", "$dynamicAnchor", "$recursiveAnchor")
_FILE_ENDINGS = (".json", ".yaml", ".yml")
_CODE_SAMPLES = ("x-codeSamples", "x-code-samples")


class Place(NamedTuple):
    """Where a value goes in the bundle."""

    component: int | None
    """The number of the added component that holds it, whose name is chosen last."""
    path: NodePath

    def below(self, *steps: str | int) -> "Place":
        return Place(self.component, self.path + steps)


@dataclass
class Reference:
    """A reference in a copy, whose text is `holder[key]`."""

    kind: NodeKind
    node: Node
    scope: Scope
    holder: dict[str, Any]
    key: str
    place: Place
    """That of the holder."""


class Copier:
    """Makes copies, and records where each value went and where it came from."""

    def __init__(self, files: SourceFiles, locator: Locator) -> None:
        self.places: dict[Location, Place] = {}
        self.origins: dict[Place, Node] = {}
        self.references: list[Reference] = []
        """Those that the copies hold, for the caller to take."""
        self.resources = dynamic.ResourceGraph(files.first, locator)
        self._files = files
        self._locator = locator

    def move(
        self,
        kind: NodeKind,
        node: Node,
        place: Place,
        into: dict[str, Any] | None = None,
    ) -> Any:
        """Copy a value from anywhere. Members that `into` already has are kept."""
        self.origins[place] = node
        scope = self._locator.scope_around(node)
        copy = self._copy(kind, node, place, scope, into)
        if (
            kind == "schema"
            and isinstance(copy, dict)
            and not drafts.is_read(scope.dialect)
        ):
            copy.setdefault("$schema", scope.dialect)  # For validation to refuse.
        return copy

    def _copy(
        self,
        kind: NodeKind,
        node: Node,
        place: Place,
        scope: Scope,
        into: dict[str, Any] | None = None,
    ) -> Any:
        if self.places.setdefault(location(node), place) is not place:
            self._check_repeat(node, place)
        if not isinstance(node.value, dict):
            return node.value
        copy = {} if into is None else into
        if kind == "schema":
            self._copy_schema(node, place, scope, copy)
        elif kind in _REFERABLE and "$ref" in node:
            # OpenAPI ignores any other key beside a reference.
            kept = ("$ref", "summary", "description")
            copy |= {k: v for k, v in node.value.items() if k in kept} | copy
            self._note(kind, node / "$ref", scope, copy, place)
        else:
            self._copy_object(kind, node, place, scope, copy)
        return copy

    def _check_repeat(self, node: Node, place: Place) -> None:
        if len(place.path) > MAX_DEPTH:
            raise node.error(TOO_DEEP)
        self._files.usage.copied_values += 1
        if self._files.usage.copied_values > MAX_COPIED_VALUES:
            limit = f"the limit of {MAX_COPIED_VALUES} values"
            raise node.error(f"references repeat this past {limit}; use components")

    def _note(
        self,
        kind: NodeKind,
        text: Node,
        scope: Scope,
        holder: dict[str, Any],
        place: Place,
    ) -> None:
        if isinstance(text.value, str):
            key = str(text.path[-1])
            self.references.append(Reference(kind, text, scope, holder, key, place))

    def _copy_object(
        self,
        kind: NodeKind,
        node: Node,
        place: Place,
        scope: Scope,
        copy: dict[str, Any],
    ) -> None:
        """Copy a part of OpenAPI. What stands beside a `$ref` goes over its target's."""
        seen = {location(node)}
        while True:
            target = self._target_to_inline(kind, node, scope)
            is_inlined = target is not None and location(target) not in seen
            for key, child in node.members():
                if key in copy or (key == "$ref" and is_inlined):
                    continue
                if is_inlined:
                    self.origins[place.below(key)] = child
                slot = structure.slot(kind, key)
                copy[key] = self._copy_member(
                    kind, slot, child, place.below(key), scope
                )
            if target is None or not is_inlined:
                break
            node, scope = target, self._locator.scope_around(target)
            seen.add(location(node))
            self.origins[place] = node
            if node.document is not self._files.first:
                self.places.setdefault(location(node), place)
        self._note(kind, node / "$ref", scope, copy, place)

    def _target_to_inline(
        self, kind: NodeKind, node: Node, scope: Scope
    ) -> Node | None:
        if not isinstance(node.get("$ref"), str):
            return None
        try:
            target = self._locator.locate(node.get("$ref"), scope)
        except LookupError:
            return None  # It stays a reference, for validation to report.
        if not isinstance(target.value, dict):
            return None
        is_local = target.document is self._files.first
        if kind == "path":
            has_place = is_local or location(target) in self.places
            return None if has_place and len(node.value) == 1 else target
        return None if is_local and kind != "media" else target

    def _copy_schema(
        self, schema: Node, place: Place, outer: Scope, copy: dict[str, Any]
    ) -> None:
        scope = outer.enter(schema)
        if scope.resource is not outer.resource:
            self.resources.add(outer.resource, scope.resource)
        is_local = schema.document is self._files.first
        is_root = is_local and not schema.path
        for path, node, slot in self._members(schema, scope.dialect):
            key = str(path[0])
            if key in copy and len(path) == 1:
                continue
            if key in ("$defs", "definitions") and not is_local:
                continue  # Those that are used become components, under their own names.
            is_dialect = key == "$schema" and drafts.is_read(
                drafts.identify(node.value)
            )
            if (is_dialect or key in _IDENTIFIERS) and not (
                is_root and key in ("$schema", "$id")
            ):
                continue
            if path != node.path[len(schema.path) :]:
                self.origins[place.below(*path)] = node
            if key == "discriminator":
                copy[key] = self._copy_discriminator(node, place.below(key), scope)
            elif slot or isinstance(node.value, dict):
                value = self._copy_member(
                    "schema", slot, node, place.below(*path), scope
                )
                _put(copy, path, value)
            else:
                _put(copy, path, node.value)
            if key == "$ref" or key in dynamic.KEYWORDS:
                self._note("schema", node, scope, copy, place)

    def _members(self, schema: Node, dialect: str) -> list[drafts.Member]:
        if drafts.is_older(dialect):
            matters = "contains" in schema and self._locator.has_unevaluated_items()
            return list(drafts.restate(schema, dialect, has_unevaluated=matters))
        return [
            drafts.Member((key,), node, structure.slot("schema", key))
            for key, node in schema.members()
        ]

    def _copy_discriminator(self, node: Node, place: Place, scope: Scope) -> Any:
        if not isinstance(node.value, dict):
            return node.value
        copy = dict(node.value)
        if _is_reference(copy.get("defaultMapping")):
            self._note("schema", node / "defaultMapping", scope, copy, place)
        if isinstance(copy.get("mapping"), dict):
            mapping = copy["mapping"] = dict(copy["mapping"])
            for _, entry in (node / "mapping").members():
                if _is_reference(entry.value):
                    self._note("schema", entry, scope, mapping, place.below("mapping"))
        return copy

    def _copy_member(
        self,
        owner: NodeKind,
        slot: structure.Slot | None,
        node: Node,
        place: Place,
        scope: Scope,
    ) -> Any:
        key = str(place.path[-1])
        if slot is None:
            return self._copy_plain(owner, key, node, place, scope)
        container, kind = slot
        if container == "one":
            return self._copy(kind, node, place, scope)
        node, scope = self._in_other_file(node, place, scope)
        if container == "list" and isinstance(node.value, list):
            items = enumerate(node.elements())
            return [self._copy(kind, e, place.below(i), scope) for i, e in items]
        if container == "list" or not isinstance(node.value, dict):
            return node.value
        has_extensions = structure.allows_extensions(owner, key)
        return {
            name: (
                child.value
                if has_extensions and name.startswith("x-")
                else self._copy(kind, child, place.below(name), scope)
            )
            for name, child in node.members()
        }

    def _copy_plain(
        self, owner: NodeKind, key: str, node: Node, place: Place, scope: Scope
    ) -> Any:
        """Copy a value that holds no parts. It is shared, as nothing reads the file again."""
        if key in ("description", "summary"):
            return self._text(node, scope)
        if key in _CODE_SAMPLES and isinstance(node.value, list):
            return [
                (
                    each.value | {"source": self._text(each / "source", scope)}
                    if "source" in each
                    else each.value
                )
                for each in node.elements()
            ]
        if key in ("servers", "security", "externalDocs") and owner != "schema":
            return self._in_other_file(node, place, scope)[0].value
        return node.value

    def _in_other_file(
        self, node: Node, place: Place, scope: Scope
    ) -> tuple[Node, Scope]:
        """A whole map or list that its file only refers to, or else the node itself."""
        seen = set()
        while isinstance(node.get("$ref"), str) and len(node.value) == 1:
            reference = node.get("$ref")
            if location(node) in seen:
                raise node.error("these references form a loop; define one in place")
            seen.add(location(node))
            if reference.startswith("#") and node.document is self._files.first:
                break
            try:
                node = self._locator.locate(reference, scope)
            except LookupError as reason:
                raise (node / "$ref").error(f"$ref {reference!r} {reason}") from None
            scope = self._locator.scope_around(node)
            self.origins[place] = node
        return node, scope

    def _text(self, node: Node, scope: Scope) -> Any:
        """Prose, which may be kept in a file of its own."""
        reference = node.get("$ref")
        if not isinstance(reference, str):
            return node.value
        try:
            if "#" not in reference:
                return self._files.read_text(reference, node.document)
            text = self._locator.locate(reference, scope).value
            return text if isinstance(text, str) else node.value
        except LookupError as reason:
            node.warn(f"this text is left out, as $ref {reference!r} {reason}")
            return ""


def _is_reference(mapped: object) -> bool:
    """Whether a discriminator's value is a reference, and not the name of a component."""
    text = str(mapped).lower()
    return "/" in text or "#" in text or text.endswith(_FILE_ENDINGS)


def _put(schema: dict[str, Any], path: NodePath, value: Any) -> None:
    """Set a value within a schema, and make the objects on the way to it."""
    holder: Any = schema
    for step in path[:-1]:
        if isinstance(step, int):
            if not isinstance(holder, list):
                return  # The schema's own `allOf` is no list, which validation reports.
            holder += [{}] if step == len(holder) else []
            holder = holder[step]
        else:
            holder = holder.setdefault(step, [] if step == "allOf" else {})
    holder[path[-1]] = value
