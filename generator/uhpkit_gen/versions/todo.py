"""Lists what a maintainer has left to do after adding a version."""

import ast
from collections.abc import Collection, Iterator, Mapping, Sequence

from uhpkit_gen.ir.identifiers import snake_case
from uhpkit_gen.ir.operation_names import operation_id
from uhpkit_gen.openapi import structure
from uhpkit_gen.openapi.documents import Document, Node


def left_to_write(
    new: Document, old: Document | None, package: Mapping[str, str]
) -> Iterator[str]:
    """List new operations, and what overlays lack. Only `new` has its overlays applied."""
    old_operations = structure.operations(old) if old else ()
    old_routes = {(each.method, each.path_pattern) for each in old_operations}
    for operation in structure.operations(new):
        is_new = (operation.method, operation.path_pattern) not in old_routes
        if is_new and not operation.node.overlay_source():
            yield f"new operation: {snake_case(operation_id(operation))} ({operation})"
        lacking = [k for k in ("summary", "x-uhp-class") if k not in operation.node]
        if lacking:
            yield f"no {' or '.join(lacking)} in an overlay: {operation}"
    for statement in ast.parse(package["models.py"]).body:
        if isinstance(statement, ast.ClassDef) and not ast.get_docstring(statement):
            yield f"schema with no docstring: {statement.name}"
    error = new.root / "components" / "schemas" / "Error"
    for code in (error / "properties" / "code").get("examples", ()):
        if code not in new.root / "x-uhp-errors":
            yield f"error code with no entry in x-uhp-errors: {code}"


def unneeded_actions(
    unmatched: Sequence[Node], known: Collection[str]
) -> Iterator[str]:
    """List the overlay actions that match nothing, unless their targets are `known` to."""
    for action in unmatched:
        target = action.get("target")
        if target not in known:
            yield f"erratum or overlay action no longer needed: {action.problem(target)}"
