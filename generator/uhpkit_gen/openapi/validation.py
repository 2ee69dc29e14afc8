"""Checks that a document is valid, and uses nothing that we would have to loosen."""

from collections.abc import Iterator
from pathlib import Path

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
        if not (isinstance(version, str) and version.startswith(("3.1.", "3.2."))):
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

    Routes and loops of schemas are checked only when all else is valid.
    """
    while True:
        errors = objects.find_errors(document) if document.is_openapi else []
        errors = _add_node_errors(document, errors)
        if not unused.remove_flawed_parts(document, errors):
            return errors or list(routes.find_errors(document))


def mend(document: Document) -> None:
    """Mend the harmless flaws outside a document's schemas, and pass over the others."""
    if document.is_openapi:
        unused.remove_flawed_parts(document, objects.find_errors(document))


def validate_schemas(document: Document) -> None:
    """Validate only the schemas, which is quick, and enough for them to be walked."""
    while True:
        errors = _add_node_errors(document, [], only="schema")
        if not errors:
            return
        if not unused.remove_flawed_parts(document, errors):
            raise errors[0]


def _add_node_errors(
    document: Document, earlier: list[SpecError], only: NodeKind | None = None
) -> list[SpecError]:
    """Add the errors of each node, and of each schema that a reference leads to."""
    nodes = list(structure.walk(document, with_prose=only is None))
    kinds = {node.path: kind for kind, node in nodes}
    errors = list(earlier)
    covered: set[NodePath] = set()
    for kind, node in nodes:
        if only not in (None, kind):
            continue
        if kind == "document":
            errors += schemas.check_dialect(node / "jsonSchemaDialect")
        if kind == "schema":
            if node.path not in covered:
                errors += schemas.metaschema_errors(node)
            covered.update(each.path for _, each in structure.children(kind, node))
            errors += schemas.keyword_errors(node)
        errors += extensions.find_errors(node)
        if "$ref" in node:
            try:
                for found_kind, found in _follow(kind, node, kinds):
                    kinds[found.path] = found_kind
                    nodes.append((found_kind, found))
            except SpecError as error:
                errors.append(error)
    if not errors:
        return composition.find_errors(n for kind, n in nodes if kind == "schema")
    first_at_each_place = {error.path: error for error in reversed(errors)}
    return list(reversed(first_at_each_place.values()))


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
