"""What a maintainer has left to write once a version is in."""

import ast
from collections.abc import Iterator, Mapping, Sequence

from uhpkit_gen import names, structure
from uhpkit_gen.documents import Document, Node


def of(
    new: Document,
    old: Document | None,
    unneeded: Sequence[Node],
    package: Mapping[str, str],
) -> Iterator[str]:
    """`new` has its overlays, and `old` has none."""
    earlier = {_route(*each[:2]) for each in structure.operations(old)} if old else ()
    for method, path, _, node in structure.operations(new):
        is_upstreams = not any(
            node.path[:length] in new.origins for length in range(len(node.path) + 1)
        )
        if is_upstreams and _route(method, path) not in earlier:
            name = names.snake(node.get("operationId") or f"{method} {path}")
            yield f"new operation: {name} ({method} {path})"
        if lacking := [key for key in ("summary", "x-uhp-class") if key not in node]:
            yield f"no {' or '.join(lacking)} in an overlay: {method} {path}"
    for each in ast.parse(package["models.py"]).body:
        if isinstance(each, ast.ClassDef) and not ast.get_docstring(each):
            yield f"schema with no docstring: {each.name}"
    error = new.root / "components" / "schemas" / "Error"
    for code in (error / "properties" / "code").get("examples", ()):
        if code not in new.root / "x-uhp-errors":
            yield f"error code with no entry in x-uhp-errors: {code}"
    for action in unneeded:
        problem = action.document.problem(action.path, action.get("target"))
        yield f"erratum or overlay action no longer needed: {problem}"


def _route(method: str, path: str) -> tuple[str, str]:
    return method, structure.PLACEHOLDER.sub("{}", path)
