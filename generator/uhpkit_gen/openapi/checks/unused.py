"""Excuses the errors in parts of a document from which nothing is generated."""

from contextlib import suppress

from uhpkit_gen.errors import NodePath, SpecError
from uhpkit_gen.openapi import structure
from uhpkit_gen.openapi.checks.repairs import Repairs
from uhpkit_gen.openapi.documents import Document, Node
from uhpkit_gen.openapi.structure import NodeKind

_NEVER_GENERATED = ("header", "example", "link")


def remove_flawed_parts(document: Document, errors: list[SpecError]) -> bool:
    """Remove each such part that holds an error, and return whether there was any."""
    if not errors or not document.is_openapi:
        return False
    needed = _needed_paths(document)
    unused = {
        node.path: node
        for kind, node in structure.walk(document, with_prose=True)
        if _is_optional(kind, node) and node.path not in needed
    }
    repairs = Repairs(document)
    for error in errors:
        path = error.path or ()
        holders = (unused.get(path[:length]) for length in range(len(path), 0, -1))
        part = next(filter(None, holders), None)
        if part:
            repairs.remove_part(part, error.problem)
    return repairs.apply()


def _is_optional(kind: NodeKind, node: Node) -> bool:
    """Whether a part counts only if something that is generated refers to it."""
    is_component = len(node.path) == 3 and node.path[0] == "components"
    return kind in _NEVER_GENERATED or (is_component and kind != "schema")


def _needed_paths(document: Document) -> set[NodePath]:
    """The paths of all that is generated or referred to, and of what holds it."""
    needed: set[NodePath] = set()
    seen: set[NodePath] = set()
    schemes = document.root / "components" / "securitySchemes"
    pending: list[tuple[NodeKind, Node]] = [("document", document.root)]
    for kind, node in pending:
        if node.path in seen:
            continue
        seen.add(node.path)
        pending += [c for c in structure.children(kind, node) if not _is_optional(*c)]
        targets: list[tuple[NodeKind, Node]] = []
        if "$ref" in node:
            with suppress(SpecError):
                targets.append((kind, node.target()))
        if kind in ("document", "operation"):
            for requirement in (node / "security").elements():
                targets += [("scheme", schemes / n) for n, _ in requirement.members()]
        pending += targets
        for _, target in targets:
            needed.update(target.path[: n + 1] for n in range(len(target.path)))
    return needed
