"""Bundles a document's files into one, in which every reference is a local pointer."""

import heapq
import posixpath
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any
from urllib.parse import quote

from uhpkit_gen.openapi import drafts, keywords, structure
from uhpkit_gen.openapi.documents import Document, Node, NodePath, pointer
from uhpkit_gen.openapi.references import dynamic, naming
from uhpkit_gen.openapi.references.copying import Copier, Place, Reference
from uhpkit_gen.openapi.references.files import SourceFiles
from uhpkit_gen.openapi.references.locating import Locator, location
from uhpkit_gen.openapi.structure import NodeKind


def bundle(files: SourceFiles) -> Document:
    """Make one document of the first file and all that it refers to.

    A reference that cannot be followed stays, since an overlay may yet remove it.
    """
    return _Bundler(files).run()


@dataclass
class _Component:
    """A part of another file, which is added to the bundle under a name."""

    section: NodePath
    candidates: list[str]
    value: Any
    name: str = ""


class _Bundler:
    def __init__(self, files: SourceFiles) -> None:
        self._files = files
        self._locator = Locator(files)
        self._copier = Copier(files, self._locator)
        first = files.first
        self._bundle = Document(first.name, None, first.find_line, first.warnings)
        self._components: list[_Component] = []
        self._copied_in_place: dict[NodePath, Any] = {}
        self._unplaced: list[tuple[tuple[int, int, int], Reference, Node]] = []
        self._arrivals = count()
        self._found: list[tuple[Reference, Node]] = []
        self._broken: list[tuple[Reference, str]] = []

    def run(self) -> Document:
        first = self._files.first
        kind: NodeKind = "document" if first.is_openapi else "schema"
        self._bundle.data = self._copier.move(kind, first.root, Place(None, ()))
        file_count = 0
        # A file that was loaded later may have the `$id` that a reference names.
        while file_count < len(self._files.paths):
            file_count = len(self._files.paths)
            self._copier.references += [reference for reference, _ in self._broken]
            self._broken.clear()
            self._follow_references()
        self._add_components()
        self._write_references()
        self._finish()
        return self._bundle

    def _follow_references(self) -> None:
        self._locate_new_references()
        while self._unplaced:
            _, reference, target = heapq.heappop(self._unplaced)
            if location(target) in self._copier.places:
                self._found.append((reference, target))
            elif self._takes_target(reference, target):
                self._fill(reference, target)
            else:
                self._place(reference.kind, target)
                self._found.append((reference, target))
            self._locate_new_references()

    def _locate_new_references(self) -> None:
        references, self._copier.references = self._copier.references, []
        for reference in references:
            try:
                target = self._target(reference)
            except LookupError as reason:
                self._broken.append((reference, str(reason)))
                continue
            if location(target) in self._copier.places:
                self._found.append((reference, target))
                continue
            # Components claim their files first, and a whole goes before its parts.
            if self._takes_target(reference, target):
                rank = (0, int(reference.place.path[-1] != self._candidates(target)[0]))
            else:
                rank = (1, len(target.path))
            order = (*rank, next(self._arrivals))
            heapq.heappush(self._unplaced, (order, reference, target))

    def _target(self, reference: Reference) -> Node:
        if reference.key in dynamic.KEYWORDS:
            target = dynamic.starting_point(
                reference.node, reference.scope, self._locator
            )
        else:
            target = self._behind_index(
                self._locator.locate(reference.node.value, reference.scope)
            )
        is_local = target.document is self._files.first
        if not is_local and not target.path and "openapi" in target:
            raise LookupError(
                "names a whole OpenAPI document; add a pointer to its part"
            )
        resource = self._locator.scope_around(target).enter(target).resource
        self._copier.resources.add(reference.scope.resource, resource)
        return target

    def _behind_index(self, target: Node) -> Node:
        """Pass over an entry of another file that only refers to its namesake."""
        is_entry = isinstance(target.get("$ref"), str) and len(target.value) == 1
        if is_entry and target.document is not self._files.first:
            with suppress(LookupError):
                scope = self._locator.scope_around(target)
                behind = self._locator.locate(target.get("$ref"), scope)
                if self._candidates(behind)[0] == self._candidates(target)[0]:
                    return behind
        return target

    def _candidates(self, target: Node) -> list[str]:
        return naming.candidates(
            self._files.relative_path(target.document), target.path
        )

    def _section(self, kind: NodeKind) -> NodePath:
        if not self._files.first.is_openapi:
            return ("$defs",)
        return ("components", structure.SECTIONS[kind])

    def _takes_target(self, reference: Reference, target: Node) -> bool:
        """Whether a reference is all there is to a component, which then holds the target."""
        if reference.kind not in structure.SECTIONS or reference.key != "$ref":
            return False
        place = reference.place
        sections = (self._section(reference.kind), ("definitions",))
        others = (key for key in reference.holder if key != "$ref")
        return (
            place.component is None
            and place.path[:-1] in sections
            and target.document is not self._files.first
            and isinstance(target.value, dict)
            and all(key in keywords.PROSE or key.startswith("x-") for key in others)
        )

    def _fill(self, reference: Reference, target: Node) -> None:
        holder, place = reference.holder, reference.place
        del holder["$ref"]
        if reference.kind != "schema":
            holder.pop("summary", None)  # Few kinds of component may have one.
        written = reference.node.document.at(reference.node.path[:-1])
        for key in holder:
            self._copier.origins.setdefault(place.below(key), written / key)
        self._copier.move(reference.kind, target, place, into=holder)

    def _place(self, kind: NodeKind, target: Node) -> None:
        """Copy a target that the bundle does not have yet."""
        is_local = target.document is self._files.first
        is_kept = is_local and self._bundle.at(target.path).value is target.value
        if kind not in structure.SECTIONS or (is_kept and kind == "schema"):
            # A schema under an extension, say, stays there and is named after its path.
            value = self._copier.move(kind, target, Place(None, target.path))
            if is_kept:
                self._copied_in_place[target.path] = value
            return
        value = self._copier.move(kind, target, Place(len(self._components), ()))
        candidates = self._candidates(target)
        self._components.append(_Component(self._section(kind), candidates, value))

    def _add_components(self) -> None:
        for path in sorted(self._copied_in_place, key=len, reverse=True):
            self._bundle.at(path[:-1]).value[path[-1]] = self._copied_in_place[path]
        for section in sorted({each.section for each in self._components}):
            holder = self._holder(section)
            added = [each for each in self._components if each.section == section]
            taken = [*holder, *dict((self._bundle.root / "definitions").members())]
            names = naming.choose([each.candidates for each in added], taken)
            for component, name in zip(added, names, strict=True):
                component.name = name
            holder |= {e.name: e.value for e in sorted(added, key=lambda e: e.name)}

    def _holder(self, section: NodePath) -> dict[str, Any]:
        node = self._bundle.root
        for key in section:
            if (node / key).value is None:
                node.value[key] = {}
            node = node / key
            if not isinstance(node.value, dict):
                raise node.error("this must be an object; correct it")
        holder: dict[str, Any] = node.value
        return holder

    def _path(self, place: Place) -> NodePath:
        if place.component is None:
            return place.path
        component = self._components[place.component]
        return (*component.section, component.name, *place.path)

    def _write_references(self) -> None:
        for reference, target in self._found:
            if reference.key in dynamic.KEYWORDS:
                self._write_dynamic(reference, target)
            else:
                reference.holder[reference.key] = self._pointer(reference, target)
        reasons = self._bundle.broken_references
        for reference, reason in self._broken:
            text = reference.node.value
            if reference.node.document is self._files.first:
                if text.startswith("#/"):
                    continue  # An overlay may yet add its target.
            elif text.startswith("#") or reasons.get(text, reason) != reason:
                text = reference.holder[reference.key] = self._from_first_file(
                    reference
                )
            reasons[text] = reason

    def _pointer(self, reference: Reference, target: Node) -> str:
        path = self._path(self._copier.places[location(target)])
        written: str = reference.node.value
        return (
            written if written == pointer(path) and "%" not in written else _uri(path)
        )

    def _write_dynamic(self, reference: Reference, start: Node) -> None:
        """Make a plain reference of one whose target is certain. Validation refuses others."""
        resources = self._copier.resources
        target = resources.certain_target(reference.node, reference.scope, start)
        schema = reference.holder
        if target is None or location(target) not in self._copier.places:
            return
        plain = {"$ref": self._pointer(reference, target)}
        del schema[reference.key]
        if "$ref" not in schema:
            schema |= plain
        elif isinstance(schema.setdefault("allOf", []), list):
            schema["allOf"].append(plain)

    def _from_first_file(self, reference: Reference) -> str:
        """A reference of another file, as the first file would write it."""
        file = self._files.relative_path(reference.node.document).as_posix()
        text: str = reference.node.value
        if text.startswith("#"):
            return file + text
        return posixpath.join(posixpath.dirname(file), text)

    def _finish(self) -> None:
        document = self._bundle
        document.other_files = list(self._files.paths.values())[1:]
        document.origins = {
            self._path(place): node for place, node in self._copier.origins.items()
        }
        key = "jsonSchemaDialect" if document.is_openapi else "$schema"
        if drafts.is_older(drafts.identify(document.root.get(key))):
            document.data[key] = drafts.DRAFT_2020_12
        own_names = {
            _uri((*each.section, each.name)): each.candidates[0]
            for each in self._components
            if each.name != each.candidates[0]
        }
        for schema in structure.schemas(document) if own_names else ():
            _keep_tags(schema, own_names)


def _uri(path: NodePath) -> str:
    return quote(pointer(path), safe="#/$")


def _keep_tags(schema: Node, own_names: dict[str, str]) -> None:
    """Map the tags of renamed members, as a discriminator's default tag is the name."""
    discriminator = schema.get("discriminator")
    if not isinstance(discriminator, dict):
        return
    members = [each for key in keywords.UNIONS for each in (schema / key).elements()]
    for reference in (str(each.get("$ref")) for each in members):
        if reference in own_names:
            mapping = discriminator.setdefault("mapping", {})
            if isinstance(mapping, dict) and reference not in mapping.values():
                mapping.setdefault(own_names[reference], reference)
