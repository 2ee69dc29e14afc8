"""Checks that a document is valid, and uses nothing that we would have to loosen."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from uhpkit_gen.errors import NodePath, SpecError
from uhpkit_gen.openapi import keywords, structure
from uhpkit_gen.openapi.checks import (
    composition,
    extensions,
    objects,
    routes,
    schemas,
    unused,
)
from uhpkit_gen.openapi.documents import Document, Node
from uhpkit_gen.openapi.references import bundling
from uhpkit_gen.openapi.references.files import SourceFiles
from uhpkit_gen.openapi.structure import NodeKind

_SIGNS_OF_A_SCHEMA = ("$schema", "$defs", "definitions", *keywords.ASSERTIONS)


def load_spec(file: Path, ref_root: Path | None = None) -> Document:
    """Load an OpenAPI or JSON Schema file, bundled with the files that it refers to.

    Those may lie below its folder, or below `ref_root`. Little else is checked yet,
    since overlays may mend it.
    """
    files = SourceFiles(file, ref_root)
    root = files.first.root
    if "swagger" in root:
        raise (root / "swagger").error("this is Swagger 2; convert it to OpenAPI 3.1")
    if "openapi" in root:
        version = root.get("openapi")
        if not f"{version}.".startswith(("3.1.", "3.2.")):
            message = f"this is OpenAPI {version}; convert it to OpenAPI 3.1.0"
            raise (root / "openapi").error(message)
    elif not any(key in root for key in _SIGNS_OF_A_SCHEMA):
        raise root.error(
            "is neither OpenAPI 3.1 nor JSON Schema; it needs 'openapi' or '$schema'"
        )
    return bundling.bundle(files)


def validate(document: Document) -> None:
    """Raise a document's first error, if it has any."""
    for error in find_errors(document):
        raise error


def find_errors(document: Document) -> list[SpecError]:
    """Find every error, and mend or remove each flaw that cannot change the output.

    Routes are checked only when all else is valid.
    """
    errors = _check(document)
    return [*errors.outside_schemas, *errors.in_schemas] or list(
        routes.find_errors(document)
    )


def validate_schemas(document: Document) -> None:
    """Mend harmless flaws, and raise only an error that keeps schemas from being walked."""
    for error in _check(document).in_schemas:
        raise error


class _Errors(NamedTuple):
    outside_schemas: list[SpecError]
    in_schemas: list[SpecError]


def _check(document: Document) -> _Errors:
    while True:
        found = objects.find_errors(document) if document.is_openapi else []
        outside, inside = _node_errors(document)
        errors = _Errors(
            _one_for_each_place(found + outside), _one_for_each_place(inside)
        )
        # Removing a part may break the references of others that are not used either.
        if not unused.remove_flawed_parts(document, [*found, *outside, *inside]):
            return errors


def _one_for_each_place(errors: list[SpecError]) -> list[SpecError]:
    """Keep the last error about each value, which comes from the more particular check."""
    return list({error.path: error for error in errors}.values())


def _node_errors(document: Document) -> _Errors:
    """The errors of each node, and of each schema that only a reference leads to."""
    nodes = list(structure.walk(document, with_prose=True))
    kinds = {node.path: kind for kind, node in nodes}
    errors = _Errors(
        list(schemas.check_dialect(document.root / "jsonSchemaDialect")), []
    )
    covered: set[NodePath] = set()
    for kind, node in nodes:
        found = errors.in_schemas if kind == "schema" else errors.outside_schemas
        if kind == "schema":
            if node.path not in covered:
                found += schemas.metaschema_errors(node)
            covered.update(each.path for _, each in structure.children(kind, node))
            found += schemas.keyword_errors(node)
        found += extensions.find_errors(node)
        if "$ref" in node:
            try:
                for other_kind, other in _follow(kind, node, kinds):
                    kinds[other.path] = other_kind
                    nodes.append((other_kind, other))
            except SpecError as error:
                found.append(error)
    if not errors.in_schemas:
        every_schema = (node for kind, node in nodes if kind == "schema")
        errors.in_schemas.extend(composition.find_errors(every_schema))
    return errors


def _follow(
    kind: NodeKind, node: Node, kinds: dict[NodePath, NodeKind]
) -> Iterator[tuple[NodeKind, Node]]:
    """Check a reference, and yield the schemas that only it leads to."""
    target = node.target() if kind == "schema" else node.resolved()
    if kind not in structure.SECTIONS or kind == "media":
        raise (node / "$ref").error("this cannot be a reference; write it in place")
    if target.path in kinds:
        if kinds[target.path] != kind:
            raise node.error(f"$ref must lead to a {kind}; correct it")
    elif kind == "schema":
        yield from structure.descend(kind, target)
    else:
        raise node.error("$ref must lead into 'components'; move its target")
